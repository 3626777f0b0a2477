package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"
)

// A job is admitted when it has a session and a line in the queue. If the session is a new one, it has to be
// prepared first, which reads files and runs programs. That happens outside the daemon's mutex, and the job's
// deadline or a stop can end the wait.

const (
	maxQueuedJobs = 1000
	maxSessions   = 32
)

// A notSentError turns a job away for a reason that is no fault of the request. The caller gets it as the result
// `not_sent`, whereas any other error of admission is a usage error.
type notSentError struct{ why string }

func (e notSentError) Error() string { return e.why }

func notSentErrorf(format string, args ...any) error {
	return notSentError{why: fmt.Sprintf(format, args...)}
}

// serveSend queues a script, and follows it unless it is to run in the background.
func (d *daemon) serveSend(p peer, req daemonRequest) error {
	if err := req.Script.check(); err != nil {
		return err
	}
	j := newJob(req, d.guard.identifyCaller(p.pid))
	j.callersFolder = checkCallersFolder(p.pid, req.Script.Folder)
	owner := &follower{options: req.Follow, caller: j.caller, isOwner: true}
	if !req.Script.Background {
		j.followers = []*follower{owner}
	}
	err := d.admit(j)
	if notSent, ok := errors.AsType[notSentError](err); ok {
		result := &jobResult{ID: j.id, Session: req.Session, Runtime: req.Runtime}
		return p.send(daemonReply{Result: result.setState(stateNotSent, notSent.why)})
	}
	if err != nil {
		return err
	}
	if req.Script.Background {
		// The caller exits on this reply, and its ancestors may exit with it, so the guard has to see them first.
		ctx, cancel := withDiskGrace(j.ctx)
		defer cancel()
		j.caller.wait(ctx)
		_ = runUntil(ctx, func() { j.callersFolder() }) // If it is too late, the folder is not the caller's.
		return p.send(daemonReply{Result: j.newResult().setState(stateWaiting, "runs in the background")})
	}
	d.follow(p, j, owner)
	return nil
}

func (d *daemon) admit(j *job) error {
	needsSession, err := d.admitToLiveSession(j)
	if !needsSession {
		return err
	}
	ctx, cancel := context.WithDeadlineCause(j.ctx, j.deadline(), errDeadline)
	defer cancel()
	prepared, err := computeUntil(ctx, func() (preparedSession, error) { return d.prepareSession(j.wanted) })

	d.mu.Lock()
	defer d.mu.Unlock()
	d.admitting = deleteItem(d.admitting, j)
	if cause := context.Cause(ctx); cause != nil {
		return notSentErrorf("%v while the job was waiting for its session to start", cause)
	}
	if err != nil {
		return err
	}
	return d.admitToPreparedSessionLocked(j, prepared)
}

// admitToLiveSession queues j if its session is running. If it is not, j is listed in d.admitting.
func (d *daemon) admitToLiveSession(j *job) (needsSession bool, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := d.checkRoomLocked(j); err != nil {
		return false, err
	}
	if s := d.findSessionLocked(j.wanted.Session, j.wanted.Runtime); s != nil {
		return false, d.enqueueLocked(j, s)
	}
	d.admitting = append(d.admitting, j)
	return true, nil
}

func (d *daemon) checkRoomLocked(j *job) error {
	switch {
	case d.shuttingDown:
		return notSentErrorf("the daemon is shutting down")
	case d.jobs[j.id] != nil:
		return fmt.Errorf("job %s is already open; collect it with: cuad wait %[1]s", j.id)
	case len(d.jobs) >= maxQueuedJobs:
		return notSentErrorf("the limit of %d queued jobs is reached; see: cuad jobs", maxQueuedJobs)
	}
	return nil
}

// findSessionLocked returns the session that takes jobs for a name and a runtime, or nil.
func (d *daemon) findSessionLocked(name string, runtime runtimeKind) *session {
	for _, s := range d.sessions {
		hasRuntime := s.kind == runtime || s.isAutomaticChoice && isAutomatic(runtime)
		if s.name == name && hasRuntime && !s.stopping {
			return s
		}
	}
	return nil
}

// A preparedSession has its configuration and its kind of runtime, but has not started.
type preparedSession struct {
	session   *session
	launchErr error // It says why the runtime could not be launched, and matters only if the session is needed.
}

func (d *daemon) prepareSession(wanted sessionRef) (preparedSession, error) {
	cfg, err := loadConfig()
	if err != nil {
		return preparedSession{}, err
	}
	if wanted.Profile != "" {
		cfg.Browser.Profile = wanted.Profile
	}
	runtime, _ := chooseRuntime(cmp.Or(wanted.Runtime, cfg.Runtime))
	s := newSession(d, wanted.Session, runtime, cfg)
	if wanted.Profile != "" && !s.driver.acceptsProfile() {
		err = errors.New("--profile is for the built-in browser; add --runtime builtin")
	} else {
		_, err = s.driver.planLaunch("")
	}
	return preparedSession{session: s, launchErr: err}, nil
}

// admitToPreparedSessionLocked starts the prepared session, unless one like it is running. Another job may have
// started that one meanwhile, or may have named the runtime that this job leaves to the daemon.
func (d *daemon) admitToPreparedSessionLocked(j *job, prepared preparedSession) error {
	if err := d.checkRoomLocked(j); err != nil {
		return err
	}
	s := d.findSessionLocked(prepared.session.name, prepared.session.kind)
	if s == nil {
		if len(d.sessions) >= maxSessions {
			const advice = "see `cuad status`, and end one with: cuad stop --session NAME"
			return notSentErrorf("the limit of %d sessions is reached; %s", maxSessions, advice)
		}
		if prepared.launchErr != nil {
			return prepared.launchErr
		}
		s = prepared.session
		s.startLocked()
	}
	if isAutomatic(j.wanted.Runtime) {
		s.isAutomaticChoice = true
	}
	return d.enqueueLocked(j, s)
}

func (d *daemon) enqueueLocked(j *job, s *session) error {
	if j.wanted.Profile != "" && j.wanted.Profile != s.config.Browser.Profile {
		const advice = "end it with `cuad stop`, or name another with --session"
		return fmt.Errorf("session %q is already running on another profile; %s", s.name, advice)
	}
	if blocker := s.unattendedApprovalLocked(); blocker != nil && !j.script.Background {
		return notSentErrorf("job %s %s\nThen collect it with: cuad wait %[1]s",
			blocker.job.id, blocker.instructionsLocked())
	}
	// This write stays under the mutex, so that a job is in the file before its session can see it.
	if err := d.queue.add(queuedRequest{ID: j.id, Session: s.name, Runtime: s.kind, Arrived: j.arrived}); err != nil {
		return notSentError{why: describeQueueFailure(err)}
	}
	j.session = s
	j.clock = newPausableTimer(time.Until(j.deadline()), func() {
		d.withLock(func() { d.interruptLocked(j, errDeadline) })
	})
	d.jobs[j.id] = j
	s.queued = append(s.queued, j)
	s.wake.notifyLocked()
	return nil
}

func describeQueueFailure(err error) string {
	const advice = "if the disk is full, make room, for a start with: cuad clean"
	return fmt.Sprintf("the job cannot be recorded: %v; %s", err, advice)
}
