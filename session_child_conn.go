package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A runtimeConn is the MCP transport to a runtime. The SDK's own transport will not do, for three reasons. It hangs
// up on a line that is not JSON. It drops the empty content of an accept. And it answers a malformed approval
// request with an error, where the answer has to be cancel.
type runtimeConn struct {
	output io.ReadCloser
	lines  *bufio.Scanner
	answer elicitationHandler

	// One of these is set when reading ends.
	hungUp     atomic.Bool // The runtime closed its output.
	overflowed atomic.Bool // The runtime sent a message that is too large.

	writing sync.Mutex // It keeps messages whole. Closing input needs no lock, and ends a write that hangs.
	input   io.WriteCloser
}

// An elicitationHandler decides a runtime's request for approval. It may block while a person is asked.
type elicitationHandler func(elicitation) elicitationAnswer

var errMessageTooLarge = errors.New("it sent a message over the limit of 64 MiB; print less")

func newRuntimeConn(output io.ReadCloser, input io.WriteCloser, answer elicitationHandler) *runtimeConn {
	return &runtimeConn{output: output, input: input, lines: scanLines(output, maxRuntimeMessage), answer: answer}
}

func (c *runtimeConn) Connect(context.Context) (mcp.Connection, error) { return c, nil }

func (c *runtimeConn) SessionID() string { return "" }

func (c *runtimeConn) Close() error { return errors.Join(c.input.Close(), c.output.Close()) }

// Read returns the next message for the SDK. It skips lines that are not messages, and answers elicitations itself.
func (c *runtimeConn) Read(ctx context.Context) (jsonrpc.Message, error) {
	for c.lines.Scan() {
		message, err := jsonrpc.DecodeMessage(bytes.Clone(c.lines.Bytes()))
		if err != nil {
			continue
		}
		if req, ok := message.(*jsonrpc.Request); ok && req.Method == "elicitation/create" && req.IsCall() {
			go c.serveElicitation(ctx, req)
			continue
		}
		return message, nil
	}
	if errors.Is(c.lines.Err(), bufio.ErrTooLong) {
		c.overflowed.Store(true)
		return nil, errMessageTooLarge
	}
	c.hungUp.Store(true)
	return nil, io.EOF
}

func (c *runtimeConn) serveElicitation(ctx context.Context, req *jsonrpc.Request) {
	var asked elicitation
	if json.Unmarshal(req.Params, &asked) != nil {
		asked = elicitation{} // An empty request is of no known kind, so it is cancelled.
	}
	response := &jsonrpc.Response{ID: req.ID, Result: jsonLine(c.answer(asked))}
	_ = c.Write(ctx, response) // If the runtime has died, Read reports it.
}

func (c *runtimeConn) Write(_ context.Context, message jsonrpc.Message) error {
	line, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	c.writing.Lock()
	defer c.writing.Unlock()
	_, err = c.input.Write(append(line, '\n'))
	return err
}
