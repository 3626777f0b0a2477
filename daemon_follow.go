package main

import (
	"cmp"
	"errors"
	"log/slog"
	"slices"
	"time"
)

// A follower is a client that waits for a job.
type follower struct {
	followOptions
	caller func() ancestry
	owner  bool // it sent the job, and takes a queued one with it when it leaves
}

// waits are variables so that tests can shorten them.
var waits = struct{ agent, dialog, approval time.Duration }{
	agent:    50 * time.Second, // agent hosts kill a command after about 60 s
	dialog:   20 * time.Second, // then the agent should tell the user of the dialog
	approval: 180 * time.Second,
}

// wait follows an open job, or hands out a finished one.
func (d *daemon) wait(p peer, req daemonRequest) error {
	f := &follower{followOptions: req.Follow, caller: d.guard.meetSoon(p.pid)}
	var j *job
	var r *jobResult
	asked := func(r *jobResult) bool { return r.ID == req.Subject }
	d.locked(func() {
		if j = d.jobs[req.Subject]; j != nil {
			j.followers = append(j.followers, f)
			d.offer(j.asking)
		} else if i := slices.IndexFunc(d.unsaved, asked); i >= 0 {
			r = d.unsaved[i]
		}
	})
	if j != nil {
		d.follow(p, j, f)
		return nil
	}
	if r = cmp.Or(r, d.state.storedResult(req.Subject)); r == nil {
		return errNoJob(req.Subject)
	}
	if p.send(daemonReply{Result: r}) == nil {
		d.state.forgetResult(r.ID)
		d.locked(func() { d.unsaved = slices.DeleteFunc(d.unsaved, asked) })
	}
	return nil
}

const keptUnsaved = 32

// keep saves a result for wait. On a full disk it holds the newest ones itself,
// since a caller who is told that there is no such job would send it again.
func (d *daemon) keep(r *jobResult) {
	if err := d.state.keepResult(r); err != nil {
		slog.Error("cannot save a job's output", "job", r.ID, "error", err)
		d.unsaved = append(slices.Delete(d.unsaved, 0, max(0, len(d.unsaved)+1-keptUnsaved)), r)
	}
}

// follow keeps a client informed until it has a result, which may be `waiting`.
func (d *daemon) follow(p peer, j *job, f *follower) {
	r, ended := d.await(p, j, f)
	delivered := r != nil && p.send(daemonReply{Result: r}) == nil
	d.mu.Lock()
	defer d.mu.Unlock()
	j.followers = slices.DeleteFunc(j.followers, func(other *follower) bool { return other == f })
	switch {
	case ended && delivered:
	case j.result != nil:
		d.keep(j.result)
	case f.owner && !delivered:
		d.abandon(j)
	default:
		d.offer(j.asking)
	}
}

// await returns the job's result and true, or `waiting`, or nil if the client left.
func (d *daemon) await(p peer, j *job, f *follower) (r *jobResult, ended bool) {
	began, afterthoughts := time.Now(), p.afterthoughts()
	var told daemonReply
	for {
		d.mu.Lock()
		r, changed := j.result, j.changed.next()
		news, patience := j.news(f), j.patience(f, began)
		if r == nil && patience <= 0 {
			defer d.mu.Unlock()
			return j.waiting(), false
		}
		d.mu.Unlock()
		if r != nil {
			return r, true
		}
		if news.Progress != told.Progress || news.Ask != told.Ask {
			if told = news; p.send(news) != nil {
				return nil, false
			}
		}
		select {
		case <-changed:
		case <-time.After(patience):
		case op, connected := <-afterthoughts:
			if !connected {
				return nil, false
			}
			d.locked(func() {
				if op == opCancel {
					d.interrupt(j, errCancelled)
					f.Limit = (time.Since(began) + replyGrace).Milliseconds() // a vendor's runtime runs on
				} else {
					f.Prompt = promptNowhere
					d.offer(j.asking)
				}
			})
		}
	}
}

// news is what f should know of an open job. It is empty for a caller that
// shows no progress, until the job's clock is affected.
func (j *job) news(f *follower) daemonReply {
	news := daemonReply{Left: max(0, j.clock.remaining().Milliseconds())}
	paused := j.asking != nil || j.held
	if paused {
		news.Left += maxMS // a pause has its own limit, and ends with news
	}
	if f.Progress || paused || !f.owner {
		news.Progress = j.progress()
	}
	if j.asking != nil && j.asking.asker == f {
		news.Ask = &j.asking.approval
	}
	return news
}

// patience is how much longer f waits before it is told `waiting`.
func (j *job) patience(f *follower, began time.Time) time.Duration {
	left := time.Hour
	if f.Limit > 0 {
		left = time.Duration(f.Limit)*time.Millisecond - time.Since(began)
	} else if f.HostTimesOut {
		// By then the caller's ancestry is long known.
		if hurry := waits.agent - time.Since(began); hurry > 0 || f.Agent || f.caller().agent() != "" {
			left = hurry
		}
	}
	if a := j.asking; a != nil && f.owner {
		switch a.surface {
		case promptNowhere:
			return 0
		case promptInDialog:
			return min(left, waits.dialog-time.Since(a.Opened))
		}
	}
	return left
}

func (j *job) waiting() *jobResult {
	if j.asking != nil {
		return j.blank().conclude(stateWaiting, j.asking.instructions())
	}
	return j.blank().conclude(stateWaiting, "is "+j.progress())
}

// abandon is for a job whose caller died. One that runs may finish, and its
// output is kept, but nobody is asked on its behalf.
func (d *daemon) abandon(j *job) {
	j.abandoned = true
	if j.sent.IsZero() {
		d.interrupt(j, errCallerLeft)
	} else if j.asking != nil {
		d.settle(j.asking, refusal(byInterruption, errCallerLeft.Error()))
	}
}

var errCallerLeft = errors.New("the caller left")
