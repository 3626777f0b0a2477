package main

import (
	"context"
	"errors"
	"time"
)

// A follower is a client that waits for a job. The daemon's mutex guards its options.
type follower struct {
	options followOptions
	caller  *callerIdentity
	isOwner bool // It sent the job, so the job is dropped if it leaves while the job is queued.
}

// personWaits are variables so that tests can shorten them.
var personWaits = struct {
	agent    time.Duration // Agent hosts kill a command after about 60 s, so it gets `waiting` before that.
	dialog   time.Duration // After this long the agent gets `waiting`, and can tell the user of the dialog.
	approval time.Duration // After this long an approval is refused.
}{
	agent:    50 * time.Second,
	dialog:   20 * time.Second,
	approval: 180 * time.Second,
}

// noFollowLimit stands for a wait without a limit. When it has passed, the wait starts again.
const noFollowLimit = time.Hour

var errCallerLeft = errors.New("the caller left")

// serveWait follows an open job, or hands out the result of a finished one.
func (d *daemon) serveWait(p peer, req daemonRequest) error {
	f := &follower{options: req.Follow, caller: d.guard.identifyCaller(p.pid)}
	if f.options.Prompt == promptInTerminal {
		// Its terminal is used for a prompt only once the caller is known not to be an agent.
		ctx, cancel := context.WithTimeout(context.Background(), diskTimeout)
		defer cancel()
		f.caller.wait(ctx)
	}
	if j := d.addFollower(req.Subject, f); j != nil {
		d.follow(p, j, f)
		return nil
	}
	result := d.results.find(req.Subject)
	if result == nil {
		return errNoJob(req.Subject)
	}
	if d.handOver(p, f, result, p.followUps()) {
		d.results.forget(result)
	}
	return nil
}

// receiptGrace is how long a daemon that is shutting down waits for a client to confirm its result.
const receiptGrace = time.Second

// handOver sends a result, and reports whether it has arrived. A client that confirms results may take as long as it
// likes over that, since it may be writing to a pager.
func (d *daemon) handOver(p peer, f *follower, result *jobResult, followUps <-chan requestOp) bool {
	if p.send(daemonReply{Result: result}) != nil {
		return false
	}
	if !f.options.Confirms || result.State == stateWaiting {
		return true
	}
	shutdown := d.shutdown
	var graceOver <-chan time.Time
	for {
		select {
		case op, connected := <-followUps:
			if op == opReceived || !connected {
				return connected
			}
		case <-shutdown:
			shutdown = nil
			graceOver = time.After(receiptGrace)
		case <-graceOver:
			return false
		}
	}
}

// addFollower returns nil if no job with that id is open.
func (d *daemon) addFollower(id string, f *follower) *job {
	d.mu.Lock()
	defer d.mu.Unlock()
	j := d.jobs[id]
	if j != nil {
		j.followers = append(j.followers, f)
		d.routePromptLocked(j)
	}
	return j
}

// follow keeps a client informed until it has a result, which may be `waiting`.
func (d *daemon) follow(p peer, j *job, f *follower) {
	followUps := p.followUps()
	result := d.awaitResult(p, j, f, followUps)
	if result != nil && result.State != stateWaiting {
		defer d.results.lend(result)()
	}
	delivered := result != nil && d.handOver(p, f, result, followUps)

	d.mu.Lock()
	defer d.mu.Unlock()
	j.followers = deleteItem(j.followers, f)
	switch {
	case delivered && result == j.result:
		// The job's output has been collected.
	case j.result != nil:
		d.results.keep(j.result)
	case f.isOwner && !delivered:
		d.handleCallerLeftLocked(j)
	default:
		d.routePromptLocked(j)
	}
}

// awaitResult returns the job's result, or `waiting` if f may wait no longer, or nil if the client has left.
func (d *daemon) awaitResult(p peer, j *job, f *follower, followUps <-chan requestOp) *jobResult {
	began := time.Now()
	var reported daemonReply
	for {
		var view followerView
		d.withLock(func() { view = j.viewLocked(f, began) })
		if view.result != nil {
			return view.result
		}
		if view.update.Progress != reported.Progress || view.update.Ask != reported.Ask {
			if p.send(view.update) != nil {
				return nil
			}
			reported = view.update
		}
		select {
		case <-view.changed:
		case <-time.After(view.timeLeft):
		case op, connected := <-followUps:
			if !connected {
				return nil
			}
			d.applyFollowUp(op, j, f, began)
		}
	}
}

func (d *daemon) applyFollowUp(op requestOp, j *job, f *follower, began time.Time) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if op == opCancel {
		d.interruptLocked(j, errCancelled)
		// A vendor's runtime runs on after a cancel, and the caller should not have to wait for that.
		f.options.Limit = (time.Since(began) + replyGrace).Milliseconds()
		return
	}
	f.options.Prompt = promptNowhere
	d.routePromptLocked(j)
}

// A followerView is a job at one moment, as one of its followers should see it.
type followerView struct {
	result *jobResult // If it is set, it is the follower's last reply, and the other fields are empty.

	update   daemonReply
	timeLeft time.Duration
	changed  <-chan struct{}
}

func (j *job) viewLocked(f *follower, began time.Time) followerView {
	if j.result != nil {
		return followerView{result: j.result}
	}
	timeLeft := j.followTimeLeftLocked(f, began)
	if timeLeft <= 0 {
		return followerView{result: j.waitingResultLocked()}
	}
	return followerView{update: j.progressUpdateLocked(f), timeLeft: timeLeft, changed: j.changed.nextLocked()}
}

// progressUpdateLocked returns what f should know of an open job. An owner that shows no progress is told nothing
// unless the job's clock is paused, since it knows the job's deadline already.
func (j *job) progressUpdateLocked(f *follower) daemonReply {
	update := daemonReply{Left: max(0, j.clock.remaining().Milliseconds())}
	paused := j.asking != nil || j.heldBack
	if paused {
		update.Left += maxMS // A pause has a limit of its own, and its end brings another update.
	}
	if f.options.Progress || paused || !f.isOwner {
		update.Progress = j.progressLocked()
	}
	if j.asking != nil && j.asking.asker == f {
		update.Ask = &j.asking.request
	}
	return update
}

// followTimeLeftLocked returns how much longer f waits before it is told `waiting`.
func (j *job) followTimeLeftLocked(f *follower, began time.Time) time.Duration {
	left := f.timeLeftLocked(time.Since(began))
	if j.asking == nil || !f.isOwner {
		return left
	}
	switch j.asking.place {
	case promptNowhere:
		return 0
	case promptInDialog:
		return min(left, personWaits.dialog-time.Since(j.asking.request.Opened))
	}
	return left
}

// timeLeftLocked applies the limit that the caller asked for, or else the one that its agent host imposes.
func (f *follower) timeLeftLocked(waited time.Duration) time.Duration {
	if f.options.Limit > 0 {
		return time.Duration(f.options.Limit)*time.Millisecond - waited
	}
	if !f.options.HostTimesOut {
		return noFollowLimit
	}
	// Whether the caller is an agent matters only when the time is up, and its ancestry is long known by then.
	left := personWaits.agent - waited
	if left > 0 || f.options.Agent || f.caller.mayBeAgent() {
		return left
	}
	return noFollowLimit
}

func (j *job) waitingResultLocked() *jobResult {
	if j.asking != nil {
		return j.newResult().setState(stateWaiting, j.asking.instructionsLocked())
	}
	return j.newResult().setState(stateWaiting, "is "+j.progressLocked())
}

// handleCallerLeftLocked drops a queued job whose owner has died. A running job may finish, and its output is
// kept, but nobody is asked on its behalf.
func (d *daemon) handleCallerLeftLocked(j *job) {
	j.callerLeft = true
	switch {
	case !j.wasSentLocked():
		d.interruptLocked(j, errCallerLeft)
	case j.asking != nil:
		d.resolveUnansweredLocked(j.asking, interruptedBy(errCallerLeft))
	}
}
