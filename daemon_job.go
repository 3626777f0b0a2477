package main

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"
)

// A job is a script on its way through a session.
type job struct {
	id      string
	script  scriptRequest
	wanted  sessionRef // This is the session as the request named it.
	caller  *callerIdentity
	arrived time.Time
	// callersFolder returns the real path of the folder that the request names, or "" if it is not the caller's.
	callersFolder func() string

	// ctx ends when the job has to stop, and its cause says why.
	ctx  context.Context
	stop context.CancelCauseFunc

	// These are set once, when the job is admitted.
	session *session
	clock   *pausableTimer

	// The daemon's mutex guards the rest.
	sent       time.Time // It is zero while the job is queued.
	followers  []*follower
	callerLeft bool // The caller that was waiting for the job has died, so nobody may be asked on its behalf.
	heldBack   bool // An app request of the job waits until no approval is pending.
	asking     *pendingApproval
	granted    []permission // A person granted these for this job alone.
	notes      []string     // The session has left these for the job.
	addedNotes noteList
	changed    broadcast
	result     *jobResult
}

func newJob(req daemonRequest, caller *callerIdentity) *job {
	j := &job{id: req.Script.ID, script: *req.Script, wanted: req.sessionRef, caller: caller, arrived: time.Now()}
	j.wanted.Session = cmp.Or(j.wanted.Session, "default")
	j.ctx, j.stop = context.WithCancelCause(context.Background())
	return j
}

// deadline is when the job's time runs out, unless its clock is paused while a person is asked.
func (j *job) deadline() time.Time {
	return j.arrived.Add(time.Duration(j.script.MS) * time.Millisecond)
}

func (j *job) newResult() *jobResult {
	return &jobResult{ID: j.id, Session: j.session.name, Runtime: j.session.kind}
}

func (j *job) wasSentLocked() bool { return !j.sent.IsZero() }

// A jobEnding says how a job ended.
type jobEnding struct {
	state jobState
	why   string // It is empty if the script ran to its end, or to an error of its own.
}

// interruptLocked takes a queued job out of the queue, or tells a running one to stop.
func (d *daemon) interruptLocked(j *job, cause error) {
	if j.result != nil {
		return
	}
	if !j.wasSentLocked() {
		d.finishUnsentLocked(j, fmt.Sprintf("%v while the job was %s", cause, j.progressLocked()))
	}
	j.stop(cause)
}

func (d *daemon) finishUnsentLocked(j *job, why string) {
	d.finishLocked(j, j.newResult(), jobEnding{state: stateNotSent, why: why})
}

// finishLocked records the end of j, and wakes its followers.
func (d *daemon) finishLocked(j *job, result *jobResult, ending jobEnding) {
	result.Timing = j.timingLocked()
	result.Notes = slices.Concat(j.notes, j.addedNotes.lines(), result.Notes)
	j.result = result.setState(ending.state, ending.why)
	j.script.Code = "" // A script can be megabytes long, and a follower may hold on to the job.

	// These writes stay under the mutex, so that nobody sees a result before its outcome is in the file.
	err := d.queue.finish(jobOutcome{
		ID:      j.id,
		State:   ending.state,
		Session: result.Session,
		Runtime: result.Runtime,
		Arrived: j.arrived,
		Timing:  result.Timing,
		Why:     ending.why,
	})
	if err != nil {
		slog.Error("cannot record a job's outcome", "job", j.id, "error", err)
	}
	if len(j.followers) == 0 {
		d.results.keep(result)
	}
	delete(d.jobs, j.id)
	j.session.queued = deleteItem(j.session.queued, j)
	j.clock.stop()
	j.stop(errJobOver)
	j.changed.notifyLocked()
	j.session.wake.notifyLocked()
}

func (j *job) timingLocked() timing {
	now := time.Now()
	total := milliseconds(now.Sub(j.arrived))
	if !j.wasSentLocked() {
		return timing{Queued: total, Total: total}
	}
	return timing{Queued: milliseconds(j.sent.Sub(j.arrived)), Run: milliseconds(now.Sub(j.sent)), Total: total}
}

// progressLocked says what the job is waiting for.
func (j *job) progressLocked() string {
	s := j.session
	switch {
	case j.asking != nil:
		return "waiting for a person: " + j.asking.request.describe()
	case j.heldBack:
		return "held while a person is asked about another request"
	case j.wasSentLocked():
		return "running"
	case s.running != nil:
		return "queued behind job " + s.running.id
	case s.child == nil:
		return fmt.Sprintf("waiting for the %s runtime to start", s.kind)
	}
	return "queued"
}
