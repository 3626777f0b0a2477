package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"
)

// A job is a script on its way through a session. The daemon's mutex guards it.
type job struct {
	scriptRequest
	session *session
	caller  func() ancestry // waits for the walk that began when the job arrived
	clock   *pausableTimer
	arrived time.Time
	sent    time.Time // zero while it is queued

	// ctx ends when the job has to stop, and its cause says why.
	ctx  context.Context
	stop context.CancelCauseFunc

	followers []*follower
	abandoned bool // its foreground caller died, so nobody may be asked for it
	held      bool // it waits until another approval is settled
	asking    *openApproval
	once      []permission // granted for this job alone
	notes     []string
	changed   broadcast
	result    *jobResult
}

const maxQueuedJobs = 1000

// send queues a script and follows it.
func (d *daemon) send(p peer, req daemonRequest) error {
	if err := req.Script.check(); err != nil {
		return err
	}
	j := &job{scriptRequest: *req.Script, arrived: time.Now(), caller: d.guard.meetSoon(p.pid)}
	j.ctx, j.stop = context.WithCancelCause(context.Background())
	f := &follower{followOptions: req.Follow, caller: j.caller, owner: true}
	if !j.Background {
		j.followers = []*follower{f}
	}
	r, err := d.admit(j, req.sessionRef)
	switch {
	case err != nil:
		return err
	case r != nil:
		return p.send(daemonReply{Result: r})
	case j.Background:
		j.caller() // before the caller is gone
		return p.send(daemonReply{Result: j.blank().conclude(stateWaiting, "runs in the background")})
	}
	d.follow(p, j, f)
	return nil
}

// admit queues j, or returns the result that turns it away.
func (d *daemon) admit(j *job, t sessionRef) (*jobResult, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	turnAway := func(why string) (*jobResult, error) {
		return (&jobResult{ID: j.ID, Session: t.Session, Runtime: t.Runtime}).conclude(stateNotSent, why), nil
	}
	switch {
	case d.leaving:
		return turnAway("the daemon is shutting down")
	case d.jobs[j.ID] != nil:
		return nil, fmt.Errorf("job %s is already open; collect it with: cuad wait %[1]s", j.ID)
	case len(d.jobs) >= maxQueuedJobs:
		return turnAway(fmt.Sprintf("the limit of %d queued jobs is reached; see: cuad jobs", maxQueuedJobs))
	}
	s, err := d.sessionFor(t)
	if errors.Is(err, errTooManySessions) {
		return turnAway(err.Error())
	} else if err != nil {
		return nil, err
	}
	j.session = s
	if why := s.blocked(); why != "" && !j.Background {
		return turnAway(why)
	}
	if err := d.queue.add(queuedRequest{ID: j.ID, Session: s.name, Runtime: s.kind, Arrived: j.arrived}); err != nil {
		return turnAway(unrecorded(err))
	}
	j.clock = newPausableTimer(time.Duration(j.MS)*time.Millisecond, func() { d.locked(func() { d.interrupt(j, errDeadline) }) })
	d.jobs[j.ID] = j
	s.queued = append(s.queued, j)
	s.wake.notify()
	return nil, nil
}

func unrecorded(err error) string {
	return fmt.Sprintf("the job cannot be recorded: %v; if the disk is full, make room, for a start with: cuad clean", err)
}

func (j *job) blank() *jobResult {
	return &jobResult{ID: j.ID, Session: j.session.name, Runtime: j.session.kind}
}

// interrupt takes a queued job out of the queue, or tells a running one to stop.
func (d *daemon) interrupt(j *job, why error) {
	if j.result != nil {
		return
	}
	if j.sent.IsZero() {
		d.finish(j, j.blank(), stateNotSent, fmt.Sprintf("%v while the job was %s", why, j.progress()))
	}
	j.stop(why)
}

// finish records the end of j, and wakes those who follow it.
func (d *daemon) finish(j *job, r *jobResult, s jobState, why string) {
	now := time.Now()
	r.Timing = timing{Queued: milliseconds(now.Sub(j.arrived)), Total: milliseconds(now.Sub(j.arrived))}
	if !j.sent.IsZero() {
		r.Timing.Queued, r.Timing.Run = milliseconds(j.sent.Sub(j.arrived)), milliseconds(now.Sub(j.sent))
	}
	r.Notes = slices.Concat(j.notes, r.Notes)
	j.result, j.Code = r.conclude(s, why), ""
	if len(j.followers) == 0 {
		d.keep(r)
	}
	if err := d.queue.finish(jobOutcome{j.ID, s, r.Session, r.Runtime, j.arrived, r.Timing, why}); err != nil {
		slog.Error("cannot record a job's outcome", "job", j.ID, "error", err)
	}
	delete(d.jobs, j.ID)
	j.session.queued = slices.DeleteFunc(j.session.queued, func(other *job) bool { return other == j })
	j.clock.stop()
	j.stop(errJobOver)
	j.changed.notify()
	j.session.wake.notify()
}

// note adds a line to the job's result, once.
func (j *job) note(text string) {
	if !slices.Contains(j.notes, text) && len(j.notes) < maxNotes {
		j.notes = append(j.notes, text)
	}
}

// progress says what the job waits for.
func (j *job) progress() string {
	switch s := j.session; {
	case j.asking != nil:
		return "waiting for a person: " + j.asking.describe()
	case j.held:
		return "held while a person is asked about another request"
	case !j.sent.IsZero():
		return "running"
	case s.running != nil:
		return "queued behind job " + s.running.ID
	case s.runtime == nil:
		return fmt.Sprintf("waiting for the %s runtime to start", s.kind)
	}
	return "queued"
}
