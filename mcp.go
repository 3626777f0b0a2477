package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"os/signal"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// An mcpServer is `cuad mcp`, which an agent host starts outside the agent's sandbox. It is one more client of the
// daemon, so the queue, the approvals and the guard are not written a second time.
//
// One server may carry many conversations, and none of them ever waits for another.
type mcpServer struct {
	client         *client
	defaultSession string // for calls that name no conversation
	host           *hostConn

	mu            sync.Mutex               // guards only the maps, and is never held over a wait
	conversations map[string]*conversation // by the name of the session
	parked        map[string]*mcpJob       // by the request state that a repeated call brings back
}

func newMCPServer(c *client) *mcpServer {
	s := &mcpServer{
		client:         c,
		defaultSession: "mcp-" + newID(),
		conversations:  map[string]*conversation{},
		parked:         map[string]*mcpJob{},
	}
	s.host = &hostConn{sessionOf: s.sessionOfCall}
	return s
}

// Connect serves the one host at the other end of transport.
func (s *mcpServer) Connect(
	ctx context.Context, transport mcp.Transport, options *mcp.ServerSessionOptions,
) (*mcp.ServerSession, error) {
	conn, err := transport.Connect(ctx)
	if err != nil {
		return nil, err
	}
	s.host.Connection = conn
	return s.sdkServer().Connect(ctx, s.host, options)
}

type mcpCmd struct{}

func (*mcpCmd) Run(c *client) error {
	if err := c.requested.check(); err != nil {
		return usageErrorf("%w", err)
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	defer stop()
	_, _ = openOwnProgram() // without it, only the removal of the program cannot be survived
	s := newMCPServer(c)
	go c.keepDaemonUp(ctx)
	if err := serveStdio(ctx, s); err != nil {
		return err
	}
	s.endConversations()
	return s.host.failure()
}

// endConversations returns once the daemon has ended every session that is tied to this connection.
func (s *mcpServer) endConversations() {
	s.mu.Lock()
	all := slices.Collect(maps.Values(s.conversations))
	s.mu.Unlock()
	var ending sync.WaitGroup
	for _, conv := range all {
		ending.Go(conv.end)
	}
	ending.Wait()
}

const (
	// daemonRestartDelay lets `cuad stop --all` see that the daemon is gone, and lets a successor start.
	daemonRestartDelay = 2 * time.Second
	// daemonRetryDelay is for a place where no daemon can start.
	daemonRetryDelay = 30 * time.Second
)

// keepDaemonUp keeps a daemon running until ctx ends. That is what lets `cuad send` work in the same host's sandbox,
// where it could not start one.
func (c *client) keepDaemonUp(ctx context.Context) {
	for ctx.Err() == nil {
		held, err := c.takeLease("")
		if err != nil {
			sleep(ctx, daemonRetryDelay) // a tool call meets the same error, and reports it
			continue
		}
		<-held.ended
		sleep(ctx, daemonRestartDelay)
	}
}

// A daemonLease is a connection that keeps the daemon up. If it names a session, the daemon ends that session when
// the connection closes, however this process ends.
type daemonLease struct {
	conn  *daemonConn
	ended chan struct{} // closed when the daemon has hung up
}

func (c *client) takeLease(sessionName string) (*daemonLease, error) {
	conn, err := c.connect(time.Now().Add(controlTimeout))
	if err != nil {
		return nil, err
	}
	req := daemonRequest{Op: opKeepAlive, sessionRef: sessionRef{Session: sessionName}}
	if err := errors.Join(conn.write(req), conn.SetDeadline(time.Time{})); err != nil {
		conn.Close()
		return nil, err
	}
	held := &daemonLease{conn: conn, ended: make(chan struct{})}
	go func() {
		defer close(held.ended)
		defer conn.Close()
		_ = conn.read(&daemonReply{}) // the daemon says nothing, so this returns when it hangs up
	}()
	return held, nil
}

// release returns once the daemon has ended the session, or has had controlTimeout to do so.
func (l *daemonLease) release() {
	err := errors.Join(l.conn.CloseWrite(), l.conn.SetDeadline(time.Now().Add(controlTimeout)))
	if err != nil {
		l.conn.Close() // the daemon has hung up already
	}
	<-l.ended
}

// metaSession is the key of _meta by which the DSH plugin and this server name a conversation to each other.
const metaSession = "cuad/session"

// hostMeta is what agent hosts put in the _meta of a tool call.
type hostMeta struct {
	Session string       `json:"cuad/session"`          // from the DSH plugin
	Folder  string       `json:"cuad/folder"`           // from the DSH plugin
	Thread  string       `json:"threadId"`              // from Codex
	Turn    turnMetadata `json:"x-codex-turn-metadata"` // from Codex
}

// hostMetaOf leaves out any value that is not of the expected type, since another host may use the same key for
// something else.
func hostMetaOf(req *mcp.CallToolRequest) hostMeta {
	var meta hostMeta
	_ = json.Unmarshal(jsonLine(req.Params.Meta), &meta) // it skips such a value, and decodes the others
	return meta
}

// sessionOfCall returns the name of the session that a call means.
func (s *mcpServer) sessionOfCall(meta hostMeta, end turnEnd) string {
	// A hook names the conversation in the arguments. That conversation's first call may have only just arrived.
	if s.hasConversation(end.Session) || s.host.hasOpenCall(end.Session) {
		meta.Session = end.Session
	}
	return s.clientFor(meta).requested.Session
}

// clientFor returns a client of the session that a call means.
func (s *mcpServer) clientFor(meta hostMeta) *client {
	c := *s.client
	c.requested.Session = cmp.Or(c.requested.Session, meta.Session, meta.Thread, meta.Turn.Session, s.defaultSession)
	return &c
}
