package main

import (
	"context"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A scriptedHost is an agent host in front of an mcpServer, whose daemon the test plays.
type scriptedHost struct {
	t      *testing.T
	daemon *scriptedDaemon
	conn   *mcp.ClientSession
}

func newScriptedHost(t *testing.T) *scriptedHost {
	t.Parallel()
	d := newScriptedDaemon(t)
	serverEnd, hostEnd := mcp.NewInMemoryTransports()
	_, err := newMCPServer(d.client).Connect(t.Context(), serverEnd, nil)
	must(t, err)
	conn, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), hostEnd, nil)
	must(t, err)
	t.Cleanup(func() { conn.Close() })
	return &scriptedHost{t: t, daemon: d, conn: conn}
}

// startJS calls the tool js in a conversation. The channel yields the text of the result, or of the error.
func (h *scriptedHost) startJS(ctx context.Context, name string) <-chan string {
	said := make(chan string, 1)
	go func() {
		arguments := mcpJSArguments{Code: "1"}
		params := &mcp.CallToolParams{Name: "js", Arguments: arguments, Meta: mcp.Meta{metaSession: name}}
		result, err := h.conn.CallTool(ctx, params)
		if err != nil {
			said <- err.Error()
			return
		}
		said <- result.Content[0].(*mcp.TextContent).Text
	}()
	return said
}

// completeJob answers the next request, which has to be a script of the named session, with the output "done".
func (h *scriptedHost) completeJob(name string) {
	h.t.Helper()
	conn := h.daemon.serve(h.daemon.accept(), opSend, name)
	must(h.t, conn.write(daemonReply{Result: &jobResult{OK: true, State: stateCompleted, Out: "done"}}))
}

func (h *scriptedHost) expectNewConversationToAnswer(name string) {
	h.t.Helper()
	said := h.startJS(h.t.Context(), name)
	h.daemon.serve(h.daemon.accept(), opKeepAlive, name)
	h.completeJob(name)
	if got := <-said; got != "done" {
		h.t.Fatalf("the conversation %s got %q", name, got)
	}
}

func TestMCPAnswersWhileAnotherConversationConnects(t *testing.T) {
	h := newScriptedHost(t)
	said := h.startJS(t.Context(), "stuck")
	ungreeted := h.daemon.accept()

	h.expectNewConversationToAnswer("other")

	// This fails if the other conversation was served only after the stuck one had given up.
	h.daemon.serve(ungreeted, opKeepAlive, "stuck")
	h.completeJob("stuck")
	if got := <-said; got != "done" {
		t.Errorf("the stuck conversation got %q", got)
	}
}

func TestMCPAnswersWhileAnotherConversationCancels(t *testing.T) {
	h := newScriptedHost(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	h.startJS(ctx, "stuck")
	h.daemon.serve(h.daemon.accept(), opKeepAlive, "stuck")
	running := h.daemon.serve(h.daemon.accept(), opSend, "stuck")
	cancel()
	h.daemon.expectRequest(running, opCancel, "")

	// The job is slow to stop. Its conversation's next call waits for that, and no other does.
	next := h.startJS(t.Context(), "stuck")
	h.expectNewConversationToAnswer("other")

	must(t, running.write(daemonReply{Result: &jobResult{State: stateUnknown, Notes: []string{"it was cut short"}}}))
	h.completeJob("stuck")
	if got := <-next; got != "done\ncuad: about the call that was cancelled: it was cut short" {
		t.Errorf("the next call got %q", got)
	}

	later := h.startJS(t.Context(), "stuck")
	h.completeJob("stuck")
	if got := <-later; strings.Contains(got, "cancelled") {
		t.Errorf("a later call was told again: %q", got)
	}
}
