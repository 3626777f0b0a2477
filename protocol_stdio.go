package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/sys/unix"
)

// This is what cuad's two MCP servers, `cuad mcp` and the built-in runtime, have in common.

// A connectable is the SDK's server, or something that stands in front of one.
type connectable interface {
	Connect(context.Context, mcp.Transport, *mcp.ServerSessionOptions) (*mcp.ServerSession, error)
}

// serveStdio returns as soon as ctx or the input has ended. The SDK's own Run would first wait for running calls.
func serveStdio(ctx context.Context, server connectable) error {
	// A write to a dead peer must not end the process before it has cleaned up.
	// SIGPIPE is caught rather than ignored, because children would inherit an ignored signal.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	useOneThread()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	stdin, restoreStdin := nonblockingStdin()
	defer restoreStdin()

	transport := &mcp.IOTransport{
		Reader:        io.NopCloser(endReportingReader{input: stdin, onEnd: stop}),
		Writer:        os.Stdout,
		MaxLineLength: maxRuntimeMessage,
	}
	connection, err := server.Connect(context.Background(), transport, nil)
	if err != nil {
		return err
	}
	go func() {
		if err := connection.Wait(); err != nil && ctx.Err() == nil {
			slog.Warn("the MCP connection ended", "error", err)
		}
		stop()
	}()
	<-ctx.Done()
	return nil
}

// nonblockingStdin lets Go's poller read standard input, which spares each message the two thread switches of a
// blocking read. Where the mode cannot safely be changed, it returns os.Stdin.
func nonblockingStdin() (stdin *os.File, restore func()) {
	if !stdinIsOwnBlockingPipe() || syscall.SetNonblock(syscall.Stdin, true) != nil {
		return os.Stdin, func() {}
	}
	stdin = os.NewFile(uintptr(syscall.Stdin), os.Stdin.Name())
	return stdin, func() {
		_ = syscall.SetNonblock(syscall.Stdin, false) // This is a courtesy to whoever reads the pipe next.
		runtime.KeepAlive(stdin)                      // If it were collected, the descriptor would be closed.
	}
}

// stdinIsOwnBlockingPipe is false for a terminal, and for a socket that is also standard output. All who use such
// a file share its mode, so that has to stay as it is.
func stdinIsOwnBlockingPipe() bool {
	input, inputErr := os.Stdin.Stat()
	output, outputErr := os.Stdout.Stat()
	flags, flagsErr := unix.FcntlInt(uintptr(syscall.Stdin), unix.F_GETFL, 0)
	if inputErr != nil || outputErr != nil || flagsErr != nil {
		return false
	}
	isPipe := input.Mode()&(os.ModeNamedPipe|os.ModeSocket) != 0
	return isPipe && !os.SameFile(input, output) && flags&unix.O_NONBLOCK == 0
}

// An endReportingReader calls onEnd when its input has ended or failed.
type endReportingReader struct {
	input io.Reader
	onEnd func()
}

func (r endReportingReader) Read(p []byte) (int, error) {
	n, err := r.input.Read(p)
	if err != nil {
		r.onEnd()
	}
	return n, err
}

// A toolFunc serves a call of an MCP tool whose arguments decode into an A.
type toolFunc[A any] = func(context.Context, *mcp.CallToolRequest, A) (*mcp.CallToolResult, error)

// addTool adds a tool that refuses any argument that it does not have. The SDK would ignore such an argument.
func addTool[A any](server *mcp.Server, name string, run toolFunc[A]) {
	tool := &mcp.Tool{Name: name, InputSchema: json.RawMessage(`{"type":"object"}`)}
	server.AddTool(tool, func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		var arguments A
		decoder := json.NewDecoder(bytes.NewReader(req.Params.Arguments))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&arguments); err != nil && len(req.Params.Arguments) > 0 {
			return errorResult(fmt.Errorf("nothing was run, as the arguments of %s are wrong: %w", name, err)), nil
		}
		return run(ctx, req, arguments)
	})
}

func textResult(message string) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: message}}}
}

func errorResult(err error) *mcp.CallToolResult {
	result := textResult(err.Error())
	result.IsError = true
	return result
}
