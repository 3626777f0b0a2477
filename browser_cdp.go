package main

import (
	"context"
	"errors"
	"maps"
	"sync"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"
)

// A cdpConn routes DevTools messages. Sending never blocks, so commands can be
// pipelined, and event handlers can send.
type cdpConn struct {
	transport chromedp.Transport
	closed    chan struct{}

	mu      sync.Mutex
	lastID  int64
	waiting map[int64]cdpWaiter
	outbox  []*cdproto.Message
	posted  broadcast
}

type cdpWaiter struct {
	session target.SessionID
	deliver func(*cdproto.Message)
}

// A cdpSession is the way to one target. Its id is empty for the browser itself.
type cdpSession struct {
	conn *cdpConn
	id   target.SessionID
}

var errBrowserGone = errors.New("the browser has ended, and its tabs with it; the next call starts it again")

func newCDPConn(transport chromedp.Transport) *cdpConn {
	return &cdpConn{transport: transport, closed: make(chan struct{}), waiting: map[int64]cdpWaiter{}}
}

// serve handles events one by one, in order with the replies, until the browser is gone.
func (c *cdpConn) serve(handle func(*cdproto.Message)) {
	ctx, cancel := context.WithCancel(context.Background())
	defer close(c.closed)
	defer cancel()
	go c.write(ctx)
	for {
		var m cdproto.Message
		if c.transport.Read(ctx, &m) != nil {
			return
		}
		if m.ID == 0 {
			handle(&m)
			continue
		}
		c.mu.Lock()
		waiter, ok := c.waiting[m.ID]
		delete(c.waiting, m.ID)
		c.mu.Unlock()
		if ok {
			waiter.deliver(&m)
		}
	}
}

func (c *cdpConn) write(ctx context.Context) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for len(c.outbox) > 0 || c.posted.wait(ctx, &c.mu) == nil {
		batch := c.outbox
		c.outbox = nil
		c.mu.Unlock()
		for _, m := range batch {
			if c.transport.Write(ctx, m) != nil {
				c.transport.Close() // which ends serve
			}
		}
		c.mu.Lock()
	}
}

func (c *cdpConn) gone() bool {
	select {
	case <-c.closed:
		return true
	default:
		return false
	}
}

// abandon fails what waits on a session that has been detached.
func (s cdpSession) abandon() {
	s.conn.mu.Lock()
	var orphans []cdpWaiter
	maps.DeleteFunc(s.conn.waiting, func(_ int64, w cdpWaiter) bool {
		if w.session == s.id {
			orphans = append(orphans, w)
		}
		return w.session == s.id
	})
	s.conn.mu.Unlock()
	for _, w := range orphans {
		w.deliver(&cdproto.Message{Error: &cdproto.Error{Message: "the page or frame is gone"}})
	}
}

// A pending is the reply to a command, when it comes.
type pending[R any] chan *cdproto.Message

func send[P, R any](s cdpSession, command cdp.Command[P, R], params P) pending[R] {
	reply := make(pending[R], 1)
	s.post(command.Method, params, func(m *cdproto.Message) { reply <- m })
	return reply
}

func (s cdpSession) post(method string, params any, deliver func(*cdproto.Message)) {
	raw, err := jsonv2.Marshal(params, chromedp.DefaultMarshalOptions)
	if err != nil {
		panic(err) // cdproto's own types
	}
	c := s.conn
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastID++
	c.waiting[c.lastID] = cdpWaiter{s.id, deliver}
	c.outbox = append(c.outbox, &cdproto.Message{ID: c.lastID, SessionID: s.id, Method: cdproto.MethodType(method), Params: raw})
	c.posted.notify()
}

func decodeReply[R any](m *cdproto.Message) (result R, err error) {
	if m.Error != nil {
		return result, m.Error
	}
	return result, decodeCDP(m.Result, &result)
}

func decodeCDP(raw []byte, into any) error {
	return jsonv2.Unmarshal(raw, into, chromedp.DefaultUnmarshalOptions)
}

// on calls handle if m is the event.
func on[E any](m *cdproto.Message, event cdp.Event[E], handle func(E)) {
	var params E
	if string(m.Method) == event.Method && decodeCDP(m.Params, &params) == nil {
		handle(params)
	}
}
