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

// A runtimeConn is the MCP transport to a runtime. The SDK's own would hang up
// on a line that is not JSON, drop the empty content of an accept, and answer a
// malformed approval request with an error where it has to be cancel.
type runtimeConn struct {
	output io.ReadCloser
	lines  *bufio.Scanner
	decide func(elicitation) elicitationAnswer
	ended  atomic.Pointer[error]

	writing sync.Mutex
	input   io.WriteCloser
}

var errMessageTooLarge = errors.New("it sent a message over the limit of 64 MiB; print less")

func newRuntimeConn(output io.ReadCloser, input io.WriteCloser, decide func(elicitation) elicitationAnswer) *runtimeConn {
	return &runtimeConn{output: output, input: input, lines: scanLines(output, maxRuntimeMessage), decide: decide}
}

func (c *runtimeConn) Connect(context.Context) (mcp.Connection, error) { return c, nil }
func (c *runtimeConn) SessionID() string                               { return "" }
func (c *runtimeConn) Close() error                                    { return errors.Join(c.input.Close(), c.output.Close()) }

func (c *runtimeConn) Read(ctx context.Context) (jsonrpc.Message, error) {
	for c.lines.Scan() {
		message, err := jsonrpc.DecodeMessage(bytes.Clone(c.lines.Bytes()))
		if err != nil {
			continue
		}
		if req, ok := message.(*jsonrpc.Request); ok && req.Method == "elicitation/create" && req.IsCall() {
			go c.answer(ctx, req)
			continue
		}
		return message, nil
	}
	err := io.EOF
	if errors.Is(c.lines.Err(), bufio.ErrTooLong) {
		err = errMessageTooLarge
	}
	c.ended.Store(&err)
	return nil, err
}

func (c *runtimeConn) answer(ctx context.Context, req *jsonrpc.Request) {
	var asked elicitation
	if json.Unmarshal(req.Params, &asked) != nil {
		asked = elicitation{} // which is no known request
	}
	_ = c.Write(ctx, &jsonrpc.Response{ID: req.ID, Result: jsonLine(c.decide(asked))}) // a dead runtime shows in Read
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

func (c *runtimeConn) hungUp() bool { return c.ended.Load() != nil && c.failure() == nil }

// failure is why cuad, and not the runtime, ended the connection.
func (c *runtimeConn) failure() error {
	if err := c.ended.Load(); err != nil && !errors.Is(*err, io.EOF) {
		return *err
	}
	return nil
}
