package main

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// The tool calls of one conversation reach the daemon in the order of their arrival. The SDK serves each call in a
// goroutine of its own, so the order is taken here, where the messages are read.
//
// A script holds up the next call only until the daemon has queued it, so a reset can still interrupt it.

// A hostConn is the connection to the agent host. It knows each tool call from its arrival to its answer.
type hostConn struct {
	mcp.Connection
	sessionOf func(hostMeta, turnEnd) string

	mu       sync.Mutex // is never held over a wait
	calls    []*hostCall
	changed  broadcast // is notified when a call stops holding up others
	writeErr error
}

// A hostCall is a tool call that has not been answered.
type hostCall struct {
	id      jsonrpc.ID
	tag     *mcp.RequestExtra // the SDK hands this pointer to the call's handler
	session string
	conn    *hostConn

	// A repeated call carries a person's answer, for which earlier calls may be waiting. So it goes ahead of them.
	isRepeat bool
	holdsUp  bool       // later calls of its conversation have to wait; the connection's mutex guards this
	result   *jobResult // is settled when the answer is written
}

// Connect makes a hostConn its own transport.
func (h *hostConn) Connect(context.Context) (mcp.Connection, error) { return h, nil }

func (h *hostConn) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := h.Connection.Read(ctx)
	if req, ok := message.(*jsonrpc.Request); ok && req.IsCall() && req.Method == "tools/call" {
		h.addCall(req)
	}
	return message, err
}

func (h *hostConn) addCall(req *jsonrpc.Request) {
	var params struct {
		Meta         hostMeta `json:"_meta"`
		Arguments    turnEnd  `json:"arguments"`
		RequestState string   `json:"requestState"`
	}
	_ = json.Unmarshal(req.Params, &params) // the SDK or the tool refuses what is malformed
	call := &hostCall{
		id:       req.ID,
		tag:      &mcp.RequestExtra{},
		session:  h.sessionOf(params.Meta, params.Arguments),
		conn:     h,
		isRepeat: params.RequestState != "",
		holdsUp:  params.RequestState == "",
	}
	req.Extra = call.tag

	h.mu.Lock()
	defer h.mu.Unlock()
	// The SDK drops a call whose id is in use, so no answer would ever end it.
	if !slices.ContainsFunc(h.calls, func(other *hostCall) bool { return other.id == call.id }) {
		h.calls = append(h.calls, call)
	}
}

func (h *hostConn) Write(ctx context.Context, message jsonrpc.Message) error {
	var result *jobResult
	if response, ok := message.(*jsonrpc.Response); ok {
		result = h.removeCall(response.ID)
	}
	err := h.Connection.Write(ctx, message)
	result.settle(err == nil)
	if err != nil && result != nil && result.State != stateNotSent {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.writeErr = unwrittenError(result, fmt.Errorf("cannot answer the host: %w", err))
	}
	return err
}

// removeCall returns the result that the call's answer carries, or nil.
func (h *hostConn) removeCall(id jsonrpc.ID) *jobResult {
	h.mu.Lock()
	defer h.mu.Unlock()
	i := slices.IndexFunc(h.calls, func(call *hostCall) bool { return call.id == id })
	if i < 0 {
		return nil
	}
	result := h.calls[i].result
	h.calls = slices.Delete(h.calls, i, i+1)
	h.changed.notifyLocked()
	return result
}

// failure returns an error if a job's result could not be written.
func (h *hostConn) failure() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.writeErr == nil {
		return nil
	}
	return exitError{exitUnknown, h.writeErr}
}

func (h *hostConn) hasOpenCall(session string) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.ContainsFunc(h.calls, func(call *hostCall) bool { return call.session == session })
}

// callOf returns the call that a handler serves. One whose id was in use gets a call that has no place in the order.
func (h *hostConn) callOf(req *mcp.CallToolRequest) *hostCall {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, call := range h.calls {
		if call.tag == req.Extra {
			return call
		}
	}
	return &hostCall{conn: h}
}

// keepOrder is the middleware that makes each tool call wait for its turn.
func (h *hostConn) keepOrder(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		if toolCall, ok := req.(*mcp.CallToolRequest); ok {
			if err := h.callOf(toolCall).awaitTurn(ctx); err != nil {
				return nil, err
			}
		}
		return next(ctx, method, req)
	}
}

func (call *hostCall) awaitTurn(ctx context.Context) error {
	h := call.conn
	h.mu.Lock()
	defer h.mu.Unlock()
	for !call.isRepeat && call.isHeldUpLocked() {
		if err := h.changed.waitLocked(ctx, &h.mu); err != nil {
			return err
		}
	}
	return nil
}

func (call *hostCall) isHeldUpLocked() bool {
	calls := call.conn.calls
	earlier := calls[:max(0, slices.Index(calls, call))]
	return slices.ContainsFunc(earlier, func(other *hostCall) bool {
		return other.holdsUp && other.session == call.session
	})
}

// letNextBegin is for a call that has taken its place at the daemon, and goes on waiting there.
func (call *hostCall) letNextBegin() {
	h := call.conn
	h.mu.Lock()
	defer h.mu.Unlock()
	call.holdsUp = false
	h.changed.notifyLocked()
}
