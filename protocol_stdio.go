package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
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

// What cuad's two MCP servers, `cuad mcp` and the built-in runtime, have in common.

// serveStdio returns at the end of ctx or of the input. The SDK's own Run would
// first wait for running calls.
func serveStdio(ctx context.Context, server *mcp.Server) error {
	// A dead peer's pipe must not end the process before its cleanup. Children would inherit Ignore.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	useOneThread()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	stdin, restore := polledStdin()
	defer restore()
	session, err := server.Connect(context.Background(), &mcp.IOTransport{Reader: &endingReader{io.NopCloser(stdin), stop}, Writer: os.Stdout, MaxLineLength: maxRuntimeMessage}, nil)
	if err != nil {
		return err
	}
	go func() {
		if err := session.Wait(); err != nil && ctx.Err() == nil {
			slog.Warn("the MCP connection ended", "error", err)
		}
		stop()
	}()
	<-ctx.Done()
	return nil
}

// polledStdin spares each message the two thread switches of a blocking read.
// The mode is shared, so a terminal, or a socket that is also the output, keeps its own.
func polledStdin() (stdin *os.File, restore func()) {
	in, inErr := os.Stdin.Stat()
	out, outErr := os.Stdout.Stat()
	flags, err := unix.FcntlInt(uintptr(syscall.Stdin), unix.F_GETFL, 0)
	ownPipe := errors.Join(inErr, outErr, err) == nil && in.Mode()&(os.ModeNamedPipe|os.ModeSocket) != 0 && !os.SameFile(in, out)
	if polled := flags&unix.O_NONBLOCK != 0; !ownPipe || polled || syscall.SetNonblock(syscall.Stdin, true) != nil {
		return os.Stdin, func() {}
	}
	stdin = os.NewFile(uintptr(syscall.Stdin), os.Stdin.Name())
	return stdin, func() {
		_ = syscall.SetNonblock(syscall.Stdin, false) // for whoever reads it next
		runtime.KeepAlive(stdin)
	}
}

// An endingReader calls ended when its input is over.
type endingReader struct {
	io.ReadCloser
	ended func()
}

func (r *endingReader) Read(p []byte) (int, error) {
	n, err := r.ReadCloser.Read(p)
	if err != nil {
		r.ended()
	}
	return n, err
}

// addTool refuses an argument that the tool does not have, which would otherwise be ignored.
func addTool[A any](server *mcp.Server, name string, run func(context.Context, *mcp.CallToolRequest, A) (*mcp.CallToolResult, error)) {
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

func textResult(text string) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}
}

func errorResult(err error) *mcp.CallToolResult {
	r := textResult(err.Error())
	r.IsError = true
	return r
}
