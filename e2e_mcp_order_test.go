package main

// These tests write to `cuad mcp` as a host does that sends several calls at once.

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A hastyHost sends calls without waiting for their answers.
type hastyHost struct {
	t       *testing.T
	server  *exec.Cmd
	input   io.WriteCloser
	output  io.ReadCloser
	lines   *bufio.Reader
	stderr  strings.Builder
	lastID  int
	answers map[int]string
}

func (w *testWorld) startHastyHost(t *testing.T) *hastyHost {
	h := &hastyHost{t: t, server: w.command("mcp"), answers: map[int]string{}}
	h.input = orPanic(h.server.StdinPipe())
	h.output = orPanic(h.server.StdoutPipe())
	h.lines = bufio.NewReader(h.output)
	h.server.Stderr = &h.stderr
	must(t, h.server.Start())
	t.Cleanup(func() {
		h.input.Close()
		_ = h.server.Wait() // The test may have waited already.
	})
	const hello = `{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}`
	h.answer(h.request("initialize", hello))
	fmt.Fprintln(h.input, `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	return h
}

func (h *hastyHost) request(method, params string) (id int) {
	h.lastID++
	fmt.Fprintf(h.input, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", h.lastID, method, params)
	return h.lastID
}

func (h *hastyHost) call(conversation, tool string, arguments any) (id int) {
	params := mcp.CallToolParams{Name: tool, Arguments: arguments, Meta: mcp.Meta{metaSession: conversation}}
	return h.request("tools/call", strings.TrimSpace(string(jsonLine(params))))
}

func (h *hastyHost) js(conversation, code string) (id int) {
	return h.call(conversation, mcpToolJS, mcpJSArguments{Code: code})
}

// answer returns the line that answers a call.
func (h *hastyHost) answer(id int) string {
	for h.answers[id] == "" {
		line, err := h.lines.ReadString('\n')
		must(h.t, err)
		var envelope struct{ ID int }
		must(h.t, json.Unmarshal([]byte(line), &envelope))
		h.answers[envelope.ID] = line
	}
	return h.answers[id]
}

func TestMCPCallsRunInOrder(t *testing.T) {
	w := newDaemonWorld(t)
	h := w.startHastyHost(t)
	endless := h.js("other", "await new Promise(() => {})")

	var want []string
	for i := range 60 {
		h.js("a", fmt.Sprintf("(globalThis.seen ??= []).push(%d)", i))
		want = append(want, fmt.Sprint(i))
		if i%20 == 0 { // A call that is refused holds up nothing.
			h.call("a", "no_such_tool", none{})
			h.call("a", mcpToolJS, mcpLogArguments{})
		}
	}
	w.expect(t, h.answer(h.js("a", "nodeRepl.write(seen.join())")), `"`+strings.Join(want, ",")+`"`)

	for range 10 {
		h.js("a", "globalThis.before = 1")
		h.call("a", mcpToolReset, none{})
		w.expect(t, h.answer(h.js("a", "nodeRepl.write(typeof before)")), `"undefined"`)
	}

	// A reset does not wait for the script before it.
	h.call("other", mcpToolReset, none{})
	w.expect(t, h.answer(endless), "the session was reset")
}

func TestMCPTurnEndsAfterTheCallsBeforeIt(t *testing.T) {
	w := newDaemonWorld(t)
	h := w.startHastyHost(t)
	const printTurn = `nodeRepl.write("turn " + nodeRepl.requestMeta["x-codex-turn-metadata"].turn_id)`
	calls := []int{h.js("a", printTurn), h.js("a", printTurn)}
	h.call("", "turn_ended", turnEnd{Event: turnStop, Session: "a"})
	calls = append(calls, h.js("a", printTurn))

	var turns []string
	for _, id := range calls {
		turns = append(turns, regexp.MustCompile(`"turn [\w-]+`).FindString(h.answer(id)))
	}
	if turns[0] != turns[1] || turns[1] == turns[2] {
		t.Errorf("want two calls in one turn and the third in the next, got %v", h.answers)
	}
}

func TestMCPKeepsAResultThatTheHostMissed(t *testing.T) {
	w := newDaemonWorld(t)
	h := w.startHastyHost(t)
	h.answer(h.js("a", `nodeRepl.write("seen")`))
	must(t, h.output.Close())
	h.js("a", `nodeRepl.write("missed")`)
	if h.server.Wait(); h.server.ProcessState.ExitCode() != exitUnknown { //nolint:errcheck // The code says it.
		t.Fatalf("%v: %s", h.server.ProcessState, &h.stderr)
	}
	id := regexp.MustCompile(`wait (\w+)`).FindStringSubmatch(h.stderr.String())[1]
	w.expect(t, w.succeeds(t, "wait", id), "^missed$")
	w.expect(t, w.succeeds(t, "jobs"), "!not collected")
}
