package main

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	cdptarget "github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"
)

// A cdpConn routes the messages of the Chrome DevTools Protocol.
// Sending never blocks, so commands can be pipelined, and an event's handler can send.
type cdpConn struct {
	transport chromedp.Transport
	trace     bool
	closed    chan struct{} // closed when the browser is gone

	mu      sync.Mutex
	lastID  int64
	waiting map[int64]cdpWaiter
	outbox  []*cdproto.Message
	posted  broadcast
}

type cdpWaiter struct {
	session cdptarget.SessionID
	deliver func(*cdproto.Message)
}

// A cdpSession is the way to one target. Its id is empty for the browser itself.
type cdpSession struct {
	conn *cdpConn
	id   cdptarget.SessionID
}

var errBrowserGone = errors.New("the browser has ended, and its tabs with it; the next call starts it again")

func newCDPConn(transport chromedp.Transport, trace bool) *cdpConn {
	return &cdpConn{transport: transport, trace: trace, closed: make(chan struct{}), waiting: map[int64]cdpWaiter{}}
}

// serve handles events and replies one by one, in their order, until the browser is gone.
func (c *cdpConn) serve(handleEvent func(*cdproto.Message)) {
	ctx, cancel := context.WithCancel(context.Background())
	defer close(c.closed)
	defer cancel()
	go c.writeOutbox(ctx)
	for {
		var message cdproto.Message
		if err := c.transport.Read(ctx, &message); err != nil {
			logConnectionError("cannot read from the browser", err)
			return
		}
		c.traceMessage("received", &message)
		// A bug in one handler must not cost the browser and its tabs. The log has its cause.
		_ = recovering("handling a message from the browser", func() error {
			if message.ID == 0 {
				handleEvent(&message)
			} else {
				c.deliverReply(&message)
			}
			return nil
		})
	}
}

func (c *cdpConn) deliverReply(reply *cdproto.Message) {
	c.mu.Lock()
	waiter, ok := c.waiting[reply.ID]
	delete(c.waiting, reply.ID)
	c.mu.Unlock()
	if ok {
		waiter.deliver(reply)
	}
}

func (c *cdpConn) writeOutbox(ctx context.Context) {
	for {
		batch, err := c.takeOutbox(ctx)
		if err != nil {
			return
		}
		for _, message := range batch {
			c.traceMessage("sent", message)
			if err := c.transport.Write(ctx, message); err != nil {
				logConnectionError("cannot write to the browser", err)
				c.transport.Close() // which ends serve
			}
		}
	}
}

func (c *cdpConn) takeOutbox(ctx context.Context) ([]*cdproto.Message, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for len(c.outbox) == 0 {
		if err := c.posted.waitLocked(ctx, &c.mu); err != nil {
			return nil, err
		}
	}
	batch := c.outbox
	c.outbox = nil
	return batch, nil
}

// logConnectionError leaves out the ways in which a connection ordinarily ends.
func logConnectionError(what string, err error) {
	ordinary := []error{io.EOF, os.ErrClosed, net.ErrClosed, os.ErrDeadlineExceeded}
	if !slices.ContainsFunc(ordinary, func(ending error) bool { return errors.Is(err, ending) }) {
		slog.Warn(what, "error", err)
	}
}

// A pendingReply is the reply to a command, when it comes.
type pendingReply[R any] chan *cdproto.Message

func cdpSend[P, R any](s cdpSession, command cdp.Command[P, R], params P) pendingReply[R] {
	reply := make(pendingReply[R], 1)
	s.post(command.Method, params, func(message *cdproto.Message) { reply <- message })
	return reply
}

// post sends a command. The connection's own goroutine calls deliver with the reply, in order with the events.
func (s cdpSession) post(method string, params any, deliver func(*cdproto.Message)) {
	raw, err := jsonv2.Marshal(params, chromedp.DefaultMarshalOptions)
	if err != nil {
		go deliver(errorReply("the command cannot be encoded: " + err.Error()))
		return
	}
	c := s.conn
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastID++
	c.waiting[c.lastID] = cdpWaiter{s.id, deliver}
	message := &cdproto.Message{ID: c.lastID, SessionID: s.id, Method: cdproto.MethodType(method), Params: raw}
	c.outbox = append(c.outbox, message)
	c.posted.notifyLocked()
}

func errorReply(text string) *cdproto.Message {
	return &cdproto.Message{Error: &cdproto.Error{Message: text}}
}

const sessionGoneMessage = "the page or frame is gone"

// failPending fails the commands that wait on a session which has been detached.
func (s cdpSession) failPending() {
	var orphans []cdpWaiter
	s.conn.mu.Lock()
	for id, waiter := range s.conn.waiting {
		if waiter.session == s.id {
			orphans = append(orphans, waiter)
			delete(s.conn.waiting, id)
		}
	}
	s.conn.mu.Unlock()
	for _, waiter := range orphans {
		waiter.deliver(errorReply(sessionGoneMessage))
	}
}

func decodeReply[R any](reply *cdproto.Message) (result R, err error) {
	if reply.Error != nil {
		return result, reply.Error
	}
	return result, decodeCDP(reply.Result, &result)
}

func decodeCDP(raw []byte, into any) error {
	return jsonv2.Unmarshal(raw, into, chromedp.DefaultUnmarshalOptions)
}

// onEvent calls handle if message is the event.
func onEvent[E any](message *cdproto.Message, event cdp.Event[E], handle func(E)) {
	if string(message.Method) != event.Method {
		return
	}
	var params E
	if err := decodeCDP(message.Params, &params); err != nil {
		slog.Warn("cannot decode an event of the browser's", "event", event.Method, "error", err)
		return
	}
	handle(params)
}

// documentGoneMessages are how Chromium says that what a command was for is no longer there.
// They share one error code with every other failure, so only their text tells them apart.
var documentGoneMessages = []string{
	sessionGoneMessage,
	"Cannot find context with specified id",
	"Cannot find default execution context",
	"Could not find node with given id",
	"Could not find object with given id",
	"Execution context was destroyed",
	"Frame with the given id",
	"Inspected target navigated or closed",
	"No node found for given backend id",
	"No node with given id found",
	"Not attached to an active page",
	"Promise was collected",
	"Session with given id not found",
	"belong to the same JavaScript world",
	"does not belong to the document",
	"uniqueContextId not found",
}

// isDocumentGone reports whether a command failed because its document was replaced, or its frame removed.
func isDocumentGone(err error) bool {
	failure, ok := errors.AsType[*cdproto.Error](err)
	return ok && slices.ContainsFunc(documentGoneMessages, func(message string) bool {
		return strings.Contains(failure.Message, message)
	})
}
