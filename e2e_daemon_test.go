package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

func TestClientThatNeverReads(t *testing.T) {
	w := newDaemonWorld(t)
	w.dial() // and one that never writes
	req := sendRequest(`globalThis.ran = "yes"; nodeRepl.write("x".repeat(4 << 20))`)
	must(t, w.dial().write(req))
	if !waitUntil(func() bool { return w.send("console.log(globalThis.ran)") == "yes" }) {
		t.Fatal("the job never ran")
	}
	if !waitUntil(func() bool { return len(w.client().state.storedResult(req.Script.ID).Out) == 4<<20 }) {
		t.Fatal("the daemon did not give up on the client and keep its output")
	}
}

func TestRequestFraming(t *testing.T) {
	w := newDaemonWorld(t)
	const count = "globalThis.count = (globalThis.count ?? 0) + 1"
	line := jsonLine(sendRequest(count))
	halves := w.dial()
	orPanic(halves.Write(line[:len(line)/2]))

	for _, text := range []string{
		"words\n", "\n", "null\n", `{"op":"send"}` + "\n", `{"op":"dance"}` + "\n", `{"op":"send","script":{"id":"../x","code":"1","ms":1}}` + "\n",
		string(line[:len(line)-1]), string(jsonLine(sendRequest(strings.Repeat("1", maxScript+1)))),
	} {
		l, answer := w.dial(), daemonReply{}
		orPanic(l.Write([]byte(text)))
		must(t, errors.Join(l.CloseWrite(), l.read(&answer)))
		if answer.Error == "" {
			t.Errorf("%s was not refused: %+v", shortLine(text, 100), answer)
		}
	}

	orPanic(halves.Write(line[len(line)/2:]))
	must(t, halves.read(&daemonReply{}))
	var senders sync.WaitGroup
	for range 20 {
		l := w.dial()
		senders.Go(func() {
			answer, err := l.roundTrip(sendRequest(count + `; nodeRepl.write("` + strings.Repeat("x", 200_000) + `".length)`))
			if err != nil || answer.Result.Out != "200000" {
				t.Errorf("a large request: %+v, %v", answer.Result, err)
			}
		})
	}
	senders.Wait()
	w.expect(t, w.send("console.log(count)"), "^21$")
}

func TestQueueLimit(t *testing.T) {
	w := newDaemonWorld(t)
	for range maxQueuedJobs {
		if r := w.submit(scriptRequest{Code: "await new Promise(() => {})", Background: true}); r.State != stateWaiting {
			t.Fatalf("%+v", r)
		}
	}
	w.expect(t, w.fails(t, "send", "1"), "not_sent: the limit of 1000 queued jobs")
	must(t, w.command("stop").Run())
	w.send("1")
}

func TestSessionLimit(t *testing.T) {
	w := newDaemonWorld(t)
	for i := range maxSessions {
		req := sendRequest("1")
		req.Session, req.Script.Background = fmt.Sprint("s", i), true
		orPanic(w.dial().roundTrip(req))
	}
	w.expect(t, w.fails(t, "send", "1"), "not_sent: the limit of 32 sessions")
	must(t, w.command("stop", "--session", "s0").Run())
	w.send("1")
}

func TestAnotherUserGetsNothing(t *testing.T) {
	w := newDaemonWorld(t)
	state := w.client().state
	for _, path := range []string{string(state), state.socket()} {
		if mode := orPanic(os.Stat(path)).Mode(); mode.Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, mode)
		}
	}
	if os.Geteuid() != 0 {
		return // only root can be someone else, to try what stands behind the modes
	}
	must(t, errors.Join(os.Chmod(string(state), 0o711), os.Chmod(state.socket(), 0o666)))
	// The folder is handed over open, because those above it are private too.
	folder := orPanic(os.Open(string(state)))
	defer folder.Close()
	stranger := exec.Command("node", "-e", `const socket = require("net").connect("/proc/self/fd/3/daemon.sock", () => {
		console.log("connected");
		socket.on("error", () => {}).on("data", (data) => console.log(String(data))).end('{"op":"status"}\n');
	})`)
	stranger.Dir, stranger.Env, stranger.ExtraFiles = "/", []string{}, []*os.File{folder}
	stranger.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	if out, err := stranger.CombinedOutput(); err != nil || string(out) != "connected\n" {
		t.Errorf("another user got %q, %v", out, err)
	}
}

func TestHostEntriesPushOutNoDecision(t *testing.T) {
	w := newDaemonWorld(t)
	newAudit(w.client().state).record(auditEntry{Event: "refuse", Asked: "a decision"})
	wide := strings.Repeat("<", maxSessionName) // six bytes each, as JSON
	for range 3 * maxAuditFile / (12 * len(wide)) {
		l := orPanic(w.client().dial(time.Now().Add(time.Minute)))
		orPanic(l.roundTrip(daemonRequest{Op: opRecord, sessionRef: sessionRef{Session: wide}, Subject: wide}))
	}
	w.expect(t, string(orPanic(w.command("log", "100000").Output())), `\A.* refuse +a decision\n.* host `)
}
