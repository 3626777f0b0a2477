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
	t.Parallel()
	for _, protocol := range []string{"2025-06-18", "2025-11-25", repeatingProtocol} {
		w := newWorld(t, t.TempDir())
		var asked []string
		session := w.connectMCP(protocol, &mcp.ClientOptions{ElicitationHandler: func(_ context.Context, req *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			asked = append(asked, req.Params.Message)
			return &mcp.ElicitResult{Action: "accept", Content: map[string]any{decisionField: "Allow for this session"}}, nil
		}})
		text, _ := callJS(t, session, `globalThis.runs = (globalThis.runs ?? 0) + 1;
			const tab = await cua.createBrowserTab("1", "`+w.site+`/hit?first"); await tab.goto("`+w.other+`/hit?second"); nodeRepl.write("runs: " + runs)`, nil)
		if got := session.InitializeResult().ProtocolVersion; got != protocol || !strings.Contains(text, "runs: 1") || len(asked) != 2 || strings.Count(w.read("site.log"), "/hit") != 2 {
			t.Errorf("on %s (%s), asked %q:\n%s\n%s", protocol, got, asked, text, w.read("site.log"))
		}
		if protocol == repeatingProtocol {
			result, err := session.CallTool(context.Background(), &mcp.CallToolParams{Name: "js", Arguments: mcpArguments{Code: "runs++"}, RequestState: "forgotten"})
			if text, _ := callJS(t, session, "nodeRepl.write(runs)", nil); err != nil || !result.IsError || text != "1" {
				t.Errorf("a repeat of an unknown call ran: %v, %s", err, text)
			}
		}
		session.Close()
	}
}

func TestMCPSessions(t *testing.T) {
	t.Parallel()
	w := newWorld(t, t.TempDir())
	sessions := func() (names []string) {
		s, err := (&client{state: stateDir(w.work + "/state")}).status()
		must(t, err)
		for _, session := range s.Sessions {
			names = append(names, strings.SplitN(session.Name, "-", 2)[0])
		}
		return slices.Sorted(slices.Values(names))
	}
	first, second, named := w.connectMCP("", nil), w.connectMCP("", nil), w.connectMCP("", nil, "--session", "kept")
	if !waitUntil(stateDir(w.work+"/state").daemonAlive) || len(sessions()) > 0 {
		t.Fatal("a connection should keep a daemon up, and start no runtime")
	}
	callJS(t, first, "var x = 1", nil)
	callJS(t, named, "0", nil)
	other, _ := callJS(t, second, "nodeRepl.write(typeof x)", nil)
	thread, _ := callJS(t, first, "nodeRepl.write(typeof x)", mcp.Meta{metaThread: "thread-1"})
	if got := strings.Join(sessions(), " "); other != "undefined" || thread != "undefined" || got != "kept mcp mcp thread" {
		t.Errorf("sessions %s see %s and %s", got, other, thread)
	}

	// With no elicitation the job waits for a person, and its line collects it.
	text, result := callJS(t, second, `await cua.requestAccess("`+w.site+`")`, nil)
	collect := text[strings.LastIndex(text, "cuad wait "):]
	mustRun(t, w.command("answer", "decline"))
	if ending, _ := callJS(t, second, collect, nil); !result.IsError || !strings.Contains(ending, "refused by person") {
		t.Errorf("%s\nthen:\n%s", text, ending)
	}

	first.Close()
	second.Close()
	named.Close()
	if got := strings.Join(sessions(), " "); got != "kept" {
		t.Errorf("left: %s", got)
	}
}

func TestMCPLeavesItsInputAsItWas(t *testing.T) {
	w := newDaemonWorld(t)
	for _, nonblocking := range []bool{false, true} {
		input, requests, err := os.Pipe()
		must(t, err)
		fd := input.Fd()
		must(t, syscall.SetNonblock(int(fd), nonblocking))
		server := w.command("mcp")
		server.Stdin = os.NewFile(uintptr(orPanic(syscall.Dup(int(fd)))), "input") // which exec hands on in the mode that it has
		replies := bufio.NewReader(orPanic(server.StdoutPipe()))
		must(t, server.Start())
		for id := range 3 { // the later ones find it waiting
			fmt.Fprintf(requests, `{"jsonrpc":"2.0","id":%d,"method":"ping"}`+"\n", id)
			w.expect(t, orPanic(replies.ReadString('\n')), fmt.Sprintf(`"id":%d,"result"`, id))
		}
		must(t, errors.Join(requests.Close(), server.Wait()))
		if flags := orPanic(unix.FcntlInt(fd, unix.F_GETFL, 0)); flags&unix.O_NONBLOCK != 0 != nonblocking {
			t.Errorf("an input with nonblocking=%v was left with flags %#x", nonblocking, flags)
		}
		input.Close()
	}
}
