package main

import (
	"context"
	"errors"
	"net"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"
)

// scriptedDaemonLimit is a limit on each step that only a failure reaches.
const scriptedDaemonLimit = time.Minute

// A scriptedDaemon is a socket in a scratch state directory, on which a test plays the daemon one step at a time.
type scriptedDaemon struct {
	t      *testing.T
	client *client
	socket *net.UnixListener
}

func newScriptedDaemon(t *testing.T) *scriptedDaemon {
	dir, err := os.MkdirTemp("/tmp", "cuad") // The path is short, for the socket.
	must(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	c := &client{state: stateDir(dir)}
	socket, err := net.ListenUnix("unix", &net.UnixAddr{Net: "unix", Name: c.state.socket()})
	must(t, err)
	t.Cleanup(func() { socket.Close() })
	return &scriptedDaemon{t: t, client: c, socket: socket}
}

// accept takes the next connection, and does not greet it.
func (d *scriptedDaemon) accept() *jsonConn {
	d.t.Helper()
	deadline := time.Now().Add(scriptedDaemonLimit)
	must(d.t, d.socket.SetDeadline(deadline))
	conn, err := d.socket.AcceptUnix()
	must(d.t, err)
	must(d.t, conn.SetDeadline(deadline))
	// The end of the test's context comes before all its cleanups, some of which wait for the client to give up.
	context.AfterFunc(d.t.Context(), func() { conn.Close() })
	return newJSONConn(conn, maxRequestLine)
}

// serve greets a connection and checks its request.
func (d *scriptedDaemon) serve(conn *jsonConn, op requestOp, sessionName string) *jsonConn {
	d.t.Helper()
	must(d.t, conn.write(greeting{Build: thisBuild(), Settings: launchSettings()}))
	d.expectRequest(conn, op, sessionName)
	return conn
}

func (d *scriptedDaemon) expectRequest(conn *jsonConn, op requestOp, sessionName string) {
	d.t.Helper()
	var req daemonRequest
	must(d.t, conn.read(&req))
	if req.Op != op || req.Session != sessionName {
		d.t.Fatalf("got %q for the session %q, want %q for %q", req.Op, req.Session, op, sessionName)
	}
}

// startDial dials in the background. The channel yields the error.
func (d *scriptedDaemon) startDial() <-chan error {
	failed := make(chan error, 1)
	go func() {
		_, err := d.client.dial(time.Now().Add(scriptedDaemonLimit))
		failed <- err
	}()
	return failed
}

func TestDialFindsNoDaemon(t *testing.T) {
	d := newScriptedDaemon(t)
	expectNoDaemon := func(situation string, err error) {
		t.Helper()
		if !errors.Is(err, errNoDaemon) {
			t.Errorf("%s: got %v", situation, err)
		}
	}

	failed := d.startDial()
	d.accept().Close()
	expectNoDaemon("a daemon that hangs up", <-failed)

	d.socket.SetUnlinkOnClose(false)
	must(t, d.socket.Close())
	expectNoDaemon("a socket with no listener", <-d.startDial())

	must(t, os.Remove(d.client.state.socket()))
	expectNoDaemon("no socket", <-d.startDial())
}

func TestDialKeepsOtherCauses(t *testing.T) {
	d := newScriptedDaemon(t)
	expectCauseAndFix := func(err error, cause string) {
		t.Helper()
		fixable, ok := errors.AsType[fixableError](err)
		if !ok || errors.Is(err, errNoDaemon) || !strings.Contains(fixable.cause.Error(), cause) {
			t.Errorf("got %v, want a fix and the cause %q", err, cause)
		}
	}

	failed := d.startDial()
	_, err := d.accept().Write([]byte("hello\n"))
	must(t, err)
	expectCauseAndFix(<-failed, "does not greet like a cuad daemon: invalid character")

	_, err = d.client.dial(time.Now())
	expectCauseAndFix(err, "the daemon does not answer")

	path := d.client.state.socket()
	must(t, os.Remove(path))
	must(t, os.Symlink(path, path))
	expectCauseAndFix(<-d.startDial(), syscall.ELOOP.Error())
}
