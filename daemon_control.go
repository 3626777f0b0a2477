package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
)

// A control request has one reply, and does not queue behind jobs.

const (
	// stopTimeout is just short of the client's own limit, so that stop answers even if a session cannot end.
	stopTimeout = controlTimeout - 500*time.Millisecond

	// maxAuditSubject is where text that a client has chosen is cut in an audit log.
	maxAuditSubject = 200
)

func (d *daemon) serveControl(p peer, req daemonRequest) error {
	reply, err := d.control(req)
	if err != nil {
		return err
	}
	d.withLock(func() {
		if isLastClient := d.clients == 1; isLastClient && !d.stay && len(d.sessions) == 0 {
			reply.Leaving = true
		}
	})
	_ = p.send(reply) // A client that has left needs no answer.
	return nil
}

func (d *daemon) control(req daemonRequest) (reply daemonReply, err error) {
	switch req.Op {
	case opStay:
		d.withLock(func() { d.stay = true })
		reply.Status = d.status()
	case opStatus:
		reply.Status = d.status()
	case opRetire:
		reply.Leaving = d.retire()
	case opStop:
		reply.Text = d.stop(req.sessionRef)
	case opStopAll:
		reply.Text = d.stopAll()
		reply.Leaving = true
	case opClean:
		d.results.clearMemory()
		reply.Text, err = d.state.clean(d.files, d.queue.dropOutcomes)
	case opRecheck:
		reply.Text = d.recheckApprovals()
	case opDecline:
		err = d.decline(req.Subject)
	case opRevoke:
		reply.Text = d.revoke(req.Subject)
	case opRecord:
		detail := shortLine(req.Subject, maxAuditSubject)
		recordBriefly(d.hostAudit, auditEntry{Event: auditHost, Session: req.Session, Detail: detail})
	case opApps:
		for _, s := range d.selectSessions(sessionsOf(req.sessionRef)) {
			reply.Apps = append(reply.Apps, s.appsInUse()...)
		}
	default:
		reply.Text, err = d.controlSessions(req)
	}
	return reply, err
}

// controlSessions applies a request to each session that it names.
func (d *daemon) controlSessions(req daemonRequest) ([]string, error) {
	var apply func(*session) string
	switch req.Op {
	case opReset:
		apply = (*session).reset
	case opEndTurn:
		apply = func(s *session) string { return s.requestTurnEnd(req.Subject) }
	case opModules:
		apply = func(s *session) string { return s.addModules(req.Subject) }
	case opHandshake:
		apply = (*session).describeRuntime
	case opRelease:
		apply = func(s *session) string { return s.release(req.Subject) }
	default:
		return nil, fmt.Errorf("the daemon (cuad %s) does not know the request %q", thisBuild().Version, req.Op)
	}
	return reportOnSessions(req.Session, d.selectSessions(sessionsOf(req.sessionRef)), apply), nil
}

// reportOnSessions returns a line for each of the sessions, which are those of one name.
func reportOnSessions(name string, sessions []*session, report func(*session) string) []string {
	if len(sessions) == 0 {
		return []string{fmt.Sprintf("session %s is not running", name)}
	}
	var lines []string
	for _, s := range sessions {
		lines = append(lines, fmt.Sprintf("session %s (%s): %s", s.name, s.kind, report(s)))
	}
	return lines
}

func (d *daemon) status() *daemonStatus {
	status := &daemonStatus{
		Running:   true,
		PID:       os.Getpid(),
		Version:   thisBuild().Version,
		Since:     d.since,
		StartedBy: d.startedBy,
		StateDir:  string(d.state),
		Dialog:    findDialogBriefly(),
		Guarded:   d.guard.hosts(),
		Sessions:  []sessionStatus{},
		Pending:   []approval{},
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	status.Stay = d.stay
	for _, s := range d.sessions {
		status.Sessions = append(status.Sessions, s.statusLocked())
	}
	for _, a := range d.pending {
		status.Pending = append(status.Pending, a.request)
	}
	return status
}

// retire shuts the daemon down unless it has work, and reports whether it did.
func (d *daemon) retire() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.sessions) > 0 || len(d.admitting) > 0 {
		return false
	}
	d.shutDownLocked()
	return true
}

// stop ends the sessions that ref names, and returns once their processes are gone.
func (d *daemon) stop(ref sessionRef) []string {
	sessions, wasStarting := d.stopOnRequest(sessionsOf(ref))
	if len(sessions) == 0 && wasStarting {
		return []string{fmt.Sprintf("session %s: stopped before it had started", ref.Session)}
	}
	return reportOnSessions(ref.Session, sessions, func(s *session) string {
		select {
		case <-s.gone:
			return strings.Join(append([]string{"stopped"}, s.lastDownloads...), "; ")
		default:
			return "takes no more jobs, but has not ended yet; see: cuad status"
		}
	})
}

func (d *daemon) stopAll() []string {
	sessions, _ := d.stopOnRequest(everySession)
	d.withLock(d.shutDownLocked)
	lines := []string{"stopped the daemon and " + plural(len(sessions), "session")}
	for _, s := range sessions {
		if isClosed(s.gone) && len(s.lastDownloads) > 0 {
			lines = append(lines, fmt.Sprintf("session %s: %s", s.name, strings.Join(s.lastDownloads, "; ")))
		}
	}
	return lines
}

// stopOnRequest is stopSessions for a user who has asked, and who waits for the sessions' end.
func (d *daemon) stopOnRequest(selected sessionFilter) (sessions []*session, wasStarting bool) {
	ctx, cancel := context.WithTimeout(context.Background(), stopTimeout)
	defer cancel()
	sessions, wasStarting = d.stopSessions(selected, endReason{})
	waitForSessions(ctx, sessions)
	return sessions, wasStarting
}

// stopSessions tells the selected sessions to end, and returns them without waiting. It also turns away the jobs
// for which such a session was still being prepared, and reports whether there were any.
func (d *daemon) stopSessions(selected sessionFilter, reason endReason) (sessions []*session, wasStarting bool) {
	cause := errStopped
	if !reason.isZero() {
		cause = fmt.Errorf("%w because %s", errStopped, reason)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, j := range d.admitting {
		if selected(j.wanted.Session, j.wanted.Runtime) {
			j.stop(cause)
			wasStarting = true
		}
	}
	sessions = d.selectSessionsLocked(selected)
	for _, s := range sessions {
		if !s.stopping {
			s.tasks = append(s.tasks, sessionTask{run: s.finishDownloads})
		}
		s.beginStopLocked(reason)
		s.interruptJobsLocked(cause)
	}
	return sessions, wasStarting
}

// waitForSessions returns when the sessions have ended, or when ctx has.
func waitForSessions(ctx context.Context, sessions []*session) {
	for _, s := range sessions {
		select {
		case <-s.gone:
		case <-ctx.Done():
		}
	}
}

// A sessionFilter selects sessions. The runtime of one that is still being prepared may be automatic.
type sessionFilter func(name string, runtime runtimeKind) bool

func everySession(string, runtimeKind) bool { return true }

// sessionsOf selects the sessions that have ref's name, and its runtime if it names one.
func sessionsOf(ref sessionRef) sessionFilter {
	return func(name string, runtime runtimeKind) bool {
		return name == ref.Session && (runtime == ref.Runtime || isAutomatic(ref.Runtime) || isAutomatic(runtime))
	}
}

// isAutomatic reports whether a request leaves the choice of runtime to the daemon.
func isAutomatic(runtime runtimeKind) bool { return runtime == "" || runtime == runtimeAuto }

func (d *daemon) selectSessions(selected sessionFilter) []*session {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.selectSessionsLocked(selected)
}

func (d *daemon) selectSessionsLocked(selected sessionFilter) []*session {
	return slices.DeleteFunc(slices.Clone(d.sessions), func(s *session) bool { return !selected(s.name, s.kind) })
}
