package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"time"
)

// A connection carries one request, from a process of the daemon's own user.

const (
	// clientTimeout is how long a client has to write its request, or to take a reply.
	clientTimeout = 10 * time.Second

	// acceptRetryDelay gives clients time to leave when the daemon is out of descriptors.
	acceptRetryDelay = 100 * time.Millisecond

	// maxFollowUps is how many requests may follow a send or a wait: opCancel, opCannotAsk and opReceived.
	maxFollowUps = 3
)

// A peer is a client as the daemon sees it.
type peer struct {
	conn *jsonConn
	pid  int // It comes from the kernel, so it is right even if the client is in another pid namespace.
}

func (d *daemon) acceptClients(socket *net.UnixListener, ownsStateDir func() bool) {
	hello := greeting{Build: thisBuild(), Settings: launchSettings(), Proxy: new(proxyFromEnvironment())}
	for {
		conn, err := socket.AcceptUnix()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil:
			slog.Error("cannot accept a client", "error", err)
			time.Sleep(acceptRetryDelay)
		case !ownsStateDir(): // The client has found the socket in a folder that was moved.
			d.withLock(d.shutDownLocked)
			conn.Close()
		case !d.startServing(conn, hello):
			conn.Close() // A client that gets no greeting tries again.
		}
	}
}

// startServing returns false if the daemon is shutting down.
func (d *daemon) startServing(conn *net.UnixConn, hello greeting) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.shuttingDown {
		return false
	}
	d.clients++
	hello.Stay = d.stay
	d.serving.Go(func() {
		d.serve(conn, hello)
		d.memory.postpone()
		d.withLock(func() {
			d.clients--
			d.shutDownIfUnusedLocked()
		})
	})
	return true
}

func (d *daemon) serve(conn *net.UnixConn, hello greeting) {
	defer conn.Close()
	pid, uid, err := peerCredentials(conn)
	if err != nil || uid != os.Geteuid() {
		slog.Warn("refused a client of another user", "uid", uid, "error", err)
		return
	}
	p := peer{conn: newJSONConn(conn, maxRequestLine), pid: pid}
	if p.greet(hello) != nil {
		return
	}
	req, err := p.readRequest()
	if err == nil {
		err = d.route(p, req)
	}
	if err != nil {
		_ = p.send(daemonReply{Error: err.Error()}) // A client that has left needs no answer.
	}
}

// route serves a request. An error that it returns has yet to be sent to the client.
func (d *daemon) route(p peer, req daemonRequest) error {
	switch req.Op {
	case opSend:
		return d.serveSend(p, req)
	case opWait:
		return d.serveWait(p, req)
	case opKeepAlive:
		d.serveKeepAlive(p, req.Session)
		return nil
	}
	return d.serveControl(p, req)
}

// serveKeepAlive lasts as long as the client's connection. That lets an agent host keep the daemon up, and ends
// the host's sessions however the host itself ends.
func (d *daemon) serveKeepAlive(p peer, sessionName string) {
	unpin := d.guard.pinCaller(p.pid)
	defer unpin()
	select {
	case <-p.followUps():
		reason := endReason{summary: "its MCP connection closed"}
		stopping, _ := d.stopSessions(sessionsOf(sessionRef{Session: sessionName}), reason)
		waitForSessions(context.Background(), stopping)
	case <-d.shutdown:
	}
}

// greet also starts the time in which the client has to write its request.
func (p peer) greet(hello greeting) error {
	if err := p.conn.SetDeadline(time.Now().Add(clientTimeout)); err != nil {
		return err
	}
	return p.conn.write(hello)
}

func (p peer) readRequest() (daemonRequest, error) {
	var req daemonRequest
	if err := p.conn.read(&req); err != nil {
		return req, fmt.Errorf("a request is one line of JSON, with a script of at most 4 MiB: %w", err)
	}
	if err := p.conn.SetDeadline(time.Time{}); err != nil {
		return req, err
	}
	return req, req.check()
}

func (p peer) send(reply daemonReply) error {
	if err := p.conn.SetWriteDeadline(time.Now().Add(clientTimeout)); err != nil {
		return err
	}
	return p.conn.write(reply)
}

// followUps yields what a client says after its request. The channel is closed when the client has left.
func (p peer) followUps() <-chan requestOp {
	ops := make(chan requestOp, maxFollowUps)
	go func() {
		defer close(ops)
		var req daemonRequest
		for p.conn.read(&req) == nil && len(ops) < cap(ops) {
			ops <- req.Op
		}
	}()
	return ops
}
