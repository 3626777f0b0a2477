package main

// These tests play clients that the command line cannot.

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
	needs(t, "time")
	w := newDaemonWorld(t)
	w.dial() // This one never writes.
	const size = 4 << 20
	req := sendRequest(fmt.Sprintf(`globalThis.ran = "yes"; nodeRepl.write("x".repeat(%d))`, size))
	must(t, w.dial().write(req))
	if !waitUntil(func() bool { return w.send("console.log(globalThis.ran)") == "yes" }) {
		t.Fatal("the job never ran")
	}
	if !waitUntil(func() bool { return len(w.client().state.storedResult(req.Script.ID).Out) == size }) {
		t.Fatal("the daemon did not give up on the client and keep its output")
	}
}

func TestRequestFraming(t *testing.T) {
	w := newDaemonWorld(t)
	const count = "globalThis.count = (globalThis.count ?? 0) + 1"
	valid := jsonLine(sendRequest(count))
	inHalves := w.dial()
	orPanic(inHalves.Write(valid[:len(valid)/2]))

	for _, invalid := range []string{
		"words\n",
		"\n",
		"null\n",
		`{"op":"send"}` + "\n",
		`{"op":"dance"}` + "\n",
		`{"op":"send","script":{"id":"../x","code":"1","ms":1}}` + "\n",
		strings.TrimSuffix(string(valid), "\n"),
		string(jsonLine(sendRequest(strings.Repeat("1", maxScript+1)))),
	} {
		conn := w.dial()
		orPanic(conn.Write([]byte(invalid)))
		var reply daemonReply
		must(t, errors.Join(conn.CloseWrite(), conn.read(&reply)))
		if reply.Error == "" {
			t.Errorf("%s was not refused: %+v", shortLine(invalid, 100), reply)
		}
	}

	orPanic(inHalves.Write(valid[len(valid)/2:]))
	must(t, inHalves.read(&daemonReply{}))
	large := count + `; nodeRepl.write("` + strings.Repeat("x", 200_000) + `".length)`
	var senders sync.WaitGroup
	for range 20 {
		conn := w.dial()
		senders.Go(func() {
			reply, err := conn.roundTrip(sendRequest(large))
			if err != nil || reply.Result.Out != "200000" {
				t.Errorf("a large request: %+v, %v", reply.Result, err)
			}
		})
	}
	senders.Wait()
	w.expect(t, w.send("console.log(count)"), "^21$")
}

func TestQueueLimit(t *testing.T) {
	w := newDaemonWorld(t)
	for range maxQueuedJobs {
		result := w.submit(scriptRequest{Code: "await new Promise(() => {})", Background: true})
		if result.State != stateWaiting {
			t.Fatalf("%+v", result)
		}
	}
	w.expect(t, w.fails(t, "send", "1"), "not_sent: the limit of 1000 queued jobs")
	w.succeeds(t, "stop")
	w.send("1")
}

func TestSessionLimit(t *testing.T) {
	w := newDaemonWorld(t)
	for i := range maxSessions {
		req := sendRequest("1")
		req.Session = fmt.Sprint("s", i)
		req.Script.Background = true
		orPanic(w.dial().roundTrip(req))
	}
	w.expect(t, w.fails(t, "send", "1"), "not_sent: the limit of 32 sessions")
	w.succeeds(t, "stop", "--session", "s0")
	w.send("1")
}

func TestStateIsPrivate(t *testing.T) {
	state := newDaemonWorld(t).client().state
	for _, path := range []string{string(state), state.socket()} {
		if mode := orPanic(os.Stat(path)).Mode(); mode.Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, mode)
		}
	}
}

// The daemon checks who its caller is, even if the modes of its files would let anyone in.
func TestAnotherUserGetsNothing(t *testing.T) {
	needs(t, "node")
	if os.Geteuid() != 0 {
		if os.Getenv("CI") == "true" {
			t.Fatal("only root can play another user, so CI has to run as root")
		}
		t.Skip("only root can play another user")
	}
	w := newDaemonWorld(t)
	w.load("another_user")
	state := w.client().state
	must(t, errors.Join(os.Chmod(string(state), 0o711), os.Chmod(state.socket(), 0o666)))
	// The folder is handed over open, because those above it are private too.
	folder := orPanic(os.Open(string(state)))
	defer folder.Close()

	const nobody = 65534
	stranger := exec.Command("node", "-e", w.script("ask_for_status.js"))
	stranger.Dir = "/"
	stranger.Env = []string{}
	stranger.ExtraFiles = []*os.File{folder}
	stranger.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	if out, err := stranger.CombinedOutput(); err != nil || string(out) != "connected\n" {
		t.Errorf("another user got %q, %v", out, err)
	}
}

func TestHostEntriesPushOutNoDecision(t *testing.T) {
	w := newDaemonWorld(t)
	newAudit(w.client().state).record(auditEntry{Event: "refuse", Asked: "a decision"})
	wide := strings.Repeat("<", maxSessionName)
	entrySize := 2 * len(jsonLine(wide))
	for range 3 * maxAuditFile / entrySize {
		conn := orPanic(w.client().dial(time.Now().Add(time.Minute)))
		orPanic(conn.roundTrip(daemonRequest{Op: opRecord, sessionRef: sessionRef{Session: wide}, Subject: wide}))
	}
	w.expect(t, w.succeeds(t, "log", "100000"), `\A.* refuse +a decision\n.* host `)
}
