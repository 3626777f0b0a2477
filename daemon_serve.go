package main

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"slices"
	"time"
)

// A connection carries one request, from a process of the daemon's own user.

func (d *daemon) accept(listener *net.UnixListener) {
	for {
		conn, err := listener.AcceptUnix()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			slog.Error("cannot accept a client", "error", err)
			time.Sleep(100 * time.Millisecond) // out of descriptors, until a client leaves
			continue
		}
		d.locked(func() {
			if d.leaving {
				conn.Close() // without a greeting, so the client tries again
				return
			}
			d.clients++
			hello := greeting{Build: thisBuild(), Stay: d.stay, Settings: launchSettings()}
			d.serving.Go(func() {
				d.serve(newJSONConn(conn, maxRequestLine), hello)
				d.rest.postpone()
				d.locked(func() { d.clients--; d.leaveIfUnused() })
			})
		})
	}
}

// A peer is a client as the daemon sees it.
type peer struct {
	*jsonConn
	pid int // from the kernel, so it is true in any pid namespace
}

func (p peer) send(r daemonReply) error {
	return errors.Join(p.SetWriteDeadline(time.Now().Add(clientTimeout)), p.write(r))
}

func (d *daemon) serve(w *jsonConn, hello greeting) {
	defer w.Close()
	pid, uid, err := peerCredentials(w.UnixConn)
	if err != nil || uid != os.Geteuid() {
		slog.Warn("refused a client of another user", "uid", uid, "error", err)
		return
	}
	p := peer{w, pid}
	var req daemonRequest
	if err = errors.Join(w.SetDeadline(time.Now().Add(clientTimeout)), w.write(hello)); err != nil {
		return
	}
	if err = w.read(&req); err != nil {
		err = fmt.Errorf("a request is one line of JSON, with a script of at most 4 MiB: %w", err)
	} else {
		err = errors.Join(w.SetDeadline(time.Time{}), req.check())
	}
	var answer daemonReply
	switch {
	case err != nil:
	case req.Op == opSend:
		err = d.send(p, req)
	case req.Op == opWait:
		err = d.wait(p, req)
	case req.Op == opKeepAlive:
		d.hold(p, req.Session)
	default:
		if answer, err = d.control(req); err == nil {
			_ = p.send(answer) // a client that has left wants no answer
		}
	}
	if err != nil {
		_ = p.send(daemonReply{Error: err.Error()})
	}
}

// hold lasts as long as the client, so that an agent host keeps the daemon up,
// and its sessions end with it however it ends.
func (d *daemon) hold(p peer, name string) {
	defer d.guard.lodge(p.pid)()
	select {
	case <-p.afterthoughts():
		d.stopSessions(slices.DeleteFunc(d.allSessions(), func(s *session) bool { return s.name != name }), "its MCP connection closed")
	case <-d.left:
	}
}

// afterthoughts yields what a client says after its request, and closes when
// the client has left.
func (p peer) afterthoughts() <-chan requestOp {
	ops := make(chan requestOp, 2) // a cancel and a pass
	go func() {
		defer close(ops)
		var req daemonRequest
		for p.read(&req) == nil && len(ops) < cap(ops) {
			ops <- req.Op
		}
	}()
	return ops
}

func (d *daemon) control(req daemonRequest) (answer daemonReply, err error) {
	switch req.Op {
	case opStay:
		d.locked(func() { d.stay = true })
		answer.Status = d.status()
	case opStatus:
		answer.Status = d.status()
	case opRetire:
		d.locked(func() {
			if answer.Leaving = len(d.sessions) == 0; answer.Leaving {
				d.leave()
			}
		})
	case opStopAll:
		sessions := d.allSessions()
		d.stopSessions(sessions, "")
		d.locked(d.leave)
		answer.Text, answer.Leaving = []string{fmt.Sprintf("stopped the daemon and %s", plural(len(sessions), "session"))}, true
	case opClean:
		answer.Text, err = d.clean()
	case opRecheck:
		answer.Text = d.look()
	case opDecline:
		err = d.decline(req.Subject)
	case opRevoke:
		answer.Text = d.revoke(req.Subject)
	case opRecord:
		d.hostAudit.record(auditEntry{Event: "host", Session: req.Session, Detail: shortLine(req.Subject, 200)})
	default:
		answer, err = d.steer(req)
	}
	d.locked(func() { answer.Leaving = answer.Leaving || !d.stay && d.clients == 1 && len(d.sessions) == 0 })
	return answer, err
}

func (d *daemon) status() *daemonStatus {
	s := &daemonStatus{
		Running: true, PID: os.Getpid(), Version: thisBuild().Version, Since: d.since, StartedBy: d.startedBy,
		StateDir: string(d.state), Dialog: findDialog(), Guarded: d.guard.hosts(),
		Sessions: []sessionStatus{}, Pending: []approval{},
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	s.Stay = d.stay
	for _, session := range d.sessions {
		s.Sessions = append(s.Sessions, session.status())
	}
	for _, open := range d.pending {
		s.Pending = append(s.Pending, open.approval)
	}
	return s
}

func (d *daemon) clean() ([]string, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.unsaved = nil
	return d.state.cleanWith(d.files, func() error { return d.queue.rewriteOutcomes(nil) })
}
