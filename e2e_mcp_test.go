package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/sys/unix"
)

// On the latest protocol the host repeats the call with each answer.
func TestMCPRunsAScriptOnceAcrossApprovals(t *testing.T) {
	needs(t, "browser")
	t.Parallel()
	for _, protocol := range []string{"2025-06-18", "2025-11-25", repeatingProtocol} {
		t.Run(protocol, func(t *testing.T) {
			w := newWorld(t, t.TempDir())
			w.load("mcp")
			var asked []string
			accept := func(_ context.Context, req *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
				asked = append(asked, req.Params.Message)
				form := map[string]any{decisionField: "Allow for this session"}
				return &mcp.ElicitResult{Action: "accept", Content: form}, nil
			}
			conn := w.connectMCP(protocol, &mcp.ClientOptions{ElicitationHandler: accept})
			if got := conn.InitializeResult().ProtocolVersion; got != protocol {
				t.Fatalf("the server speaks %s", got)
			}

			out, _ := callJS(t, conn, w.script("two_sites.js"), nil)
			w.expect(t, out, "runs: 1")
			if len(asked) != 2 || strings.Count(w.siteLog(), "/hit") != 2 {
				t.Errorf("want two questions and two requests, got %q and:\n%s", asked, w.siteLog())
			}
			if protocol == repeatingProtocol {
				checkUnknownRepeatDoesNotRun(t, conn)
			}
		})
	}
}

func checkUnknownRepeatDoesNotRun(t *testing.T, conn *mcp.ClientSession) {
	repeat := &mcp.CallToolParams{Name: "js", Arguments: mcpJSArguments{Code: "runs++"}, RequestState: "forgotten"}
	result, err := conn.CallTool(t.Context(), repeat)
	must(t, err)
	if runs, _ := callJS(t, conn, "nodeRepl.write(runs)", nil); !result.IsError || runs != "1" {
		t.Errorf("a repeat of an unknown call ran: runs is %s", runs)
	}
}

// sessionPrefixes lists the live sessions, each by the part of its name before any hyphen.
func (w *testWorld) sessionPrefixes() string {
	status, err := w.client().status()
	must(w.t, err)
	var prefixes []string
	for _, live := range status.Sessions {
		prefix, _, _ := strings.Cut(live.Name, "-")
		prefixes = append(prefixes, prefix)
	}
	slices.Sort(prefixes)
	return strings.Join(prefixes, " ")
}

func TestMCPSessions(t *testing.T) {
	t.Parallel()
	w := newWorld(t, t.TempDir())
	first := w.connectMCP("", nil)
	second := w.connectMCP("", nil)
	named := w.connectMCP("", nil, "--session", "kept")
	if !waitUntil(w.client().state.daemonAlive) || w.sessionPrefixes() != "" {
		t.Fatal("a connection should keep a daemon up, and start no runtime")
	}
	callJS(t, first, "var x = 1", nil)
	callJS(t, named, "0", nil)
	inOther, _ := callJS(t, second, "nodeRepl.write(typeof x)", nil)
	inThread, _ := callJS(t, first, "nodeRepl.write(typeof x)", mcp.Meta{metaThread: "thread-1"})
	if inOther != "undefined" || inThread != "undefined" {
		t.Errorf("another connection sees a %s, and another thread a %s", inOther, inThread)
	}
	w.expect(t, w.sessionPrefixes(), "^kept mcp mcp thread$")

	// With no elicitation the job waits for a person, and the command at the end of its message collects it.
	message, result := callJS(t, second, `await cua.requestAccess("`+w.site+`")`, nil)
	if !result.IsError {
		t.Errorf("a job that waits passed for a success:\n%s", message)
	}
	w.succeeds(t, "answer", "decline")
	collected, _ := callJS(t, second, message[strings.LastIndex(message, "cuad wait "):], nil)
	w.expect(t, collected, "refused by person")

	first.Close()
	second.Close()
	named.Close()
	w.expect(t, w.sessionPrefixes(), "^kept$")
}

func TestMCPLeavesItsInputAsItWas(t *testing.T) {
	w := newDaemonWorld(t)
	for _, nonblocking := range []bool{false, true} {
		input, requests, err := os.Pipe()
		must(t, err)
		fd := input.Fd()
		must(t, syscall.SetNonblock(int(fd), nonblocking))
		server := w.command("mcp")
		// exec hands on a file that was made from a descriptor in the mode that it has.
		server.Stdin = os.NewFile(uintptr(orPanic(syscall.Dup(int(fd)))), "input")
		replies := bufio.NewReader(orPanic(server.StdoutPipe()))
		must(t, server.Start())
		for id := range 3 { // The later requests find the server waiting.
			fmt.Fprintf(requests, `{"jsonrpc":"2.0","id":%d,"method":"ping"}`+"\n", id)
			w.expect(t, orPanic(replies.ReadString('\n')), fmt.Sprintf(`"id":%d,"result"`, id))
		}
		must(t, errors.Join(requests.Close(), server.Wait()))
		flags := orPanic(unix.FcntlInt(fd, unix.F_GETFL, 0))
		if leftNonblocking := flags&unix.O_NONBLOCK != 0; leftNonblocking != nonblocking {
			t.Errorf("an input with nonblocking=%v was left with flags %#x", nonblocking, flags)
		}
		input.Close()
	}
}
