package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// An open approval has a random, single-use id. It is accepted only by the
// daemon's own dialog, or by a file answers/ID, which a sandboxed agent cannot
// write; the socket only tells the daemon to look. Refusing needs no proof.

type openApproval struct {
	approval
	job     *job
	surface promptPlace
	asker   *follower // on the first two surfaces
	dialog  bool      // one was shown, or could not be
	verdict verdict
	ctx     context.Context // ends when it is settled
	close   func()
}

// askPerson blocks until the first answer, with the job's clock stopped.
func (d *daemon) askPerson(j *job, w accessRequest, standing verdict) verdict {
	a := &openApproval{job: j, approval: approval{ID: newID(), Job: j.ID, Session: j.session.name, Opened: time.Now(), accessRequest: w}}
	a.Released = standing.by == byRelease
	a.ctx, a.close = context.WithCancel(context.Background())
	if grants, err := loadGrants(); err == nil {
		a.Hints = grants.nearMisses(w)
	}
	defer j.clock.pause()()
	d.locked(func() {
		d.pending, j.asking = append(d.pending, a), a
		if j.abandoned {
			d.settle(a, refusal(byInterruption, errCallerLeft.Error()))
		}
		d.offer(j.asking)
	})
	select {
	case <-a.ctx.Done():
	case <-j.ctx.Done():
		d.locked(func() { d.settle(a, refusal(byInterruption, context.Cause(j.ctx).Error())) })
	case <-time.After(waits.approval):
		d.locked(func() {
			d.settle(a, refusal(byTimeout, fmt.Sprintf("nobody answered in %v; the next use asks again", waits.approval)))
		})
	}
	v := a.verdict
	if !v.accept && a.Released {
		v.why += "; it was asked because of a release"
	}
	if !v.accept {
		v.why = strings.Join(append([]string{v.why}, a.Hints...), "; ")
	}
	return v
}

// offer puts a, if there is one, before the first surface that is there.
func (d *daemon) offer(a *openApproval) {
	if a == nil {
		return
	}
	j := a.job
	defer j.changed.notify()
	canAsk := func(f *follower) bool {
		return f.Prompt == promptInHost || f.Prompt == promptInTerminal && f.caller().agent() == ""
	}
	if i := slices.IndexFunc(j.followers, canAsk); i >= 0 {
		a.asker, a.surface = j.followers[i], j.followers[i].Prompt
		return
	}
	if a.asker != nil {
		a.asker, a.surface = nil, promptNowhere
	}
	program := findDialog()
	if a.dialog || program == "" {
		return
	}
	a.dialog, a.surface = true, promptInDialog
	go func() {
		chosen, answered := showDialog(a.ctx, program, a.approval)
		if answered {
			d.consider(a, chosen, "in the dialog")
		}
		d.locked(func() {
			if a.surface == promptInDialog { // it was closed, or there is no display after all
				a.surface = promptNowhere
				j.changed.notify()
			}
		})
	}()
}

// settle is a no-op on an approval that is settled: the first answer wins.
func (d *daemon) settle(a *openApproval, v verdict) {
	if a.ctx.Err() != nil {
		return
	}
	a.verdict, a.job.asking = v, nil
	a.close()
	d.pending = slices.DeleteFunc(d.pending, func(other *openApproval) bool { return other == a })
	d.settled.notify()
	a.job.changed.notify()
}

// consider is answer, unless the rules have come to refuse a while it was open:
// the guard may have met its app, or the grants may have become unreadable.
func (d *daemon) consider(a *openApproval, chosen scope, where string) {
	v, settled := a.job.session.rule(a.job, a.accessRequest)
	d.locked(func() {
		if settled && !v.accept {
			d.settle(a, v)
		}
		d.answer(a, chosen, where)
	})
}

// answer takes a person's choice. Anything but an offered scope is a no.
func (d *daemon) answer(a *openApproval, chosen scope, where string) {
	switch {
	case a.ctx.Err() != nil:
	case slices.Contains(a.Scopes, chosen):
		a.job.session.grant(a.job, a.accessRequest, chosen)
		d.settle(a, verdict{true, byPerson, string(chosen) + ", " + where})
	default:
		d.settle(a, refusal(byPerson, "declined "+where))
	}
}

// look settles what answers/ or a new grant can settle, and returns the ids
// that a file accepted.
func (d *daemon) look() (accepted []string) {
	var open []*openApproval
	d.locked(func() { open = slices.Clone(d.pending) })
	for _, a := range open {
		proof := filepath.Join(d.state.answers(), a.ID)
		if chosen, err := os.ReadFile(proof); err == nil {
			os.Remove(proof) // a send that asked may end with its job, before it can
			d.consider(a, scope(chosen), "by answer")
		} else if v, settled := a.job.session.rule(a.job, a.accessRequest); settled {
			d.locked(func() { d.settle(a, v) })
		}
		d.locked(func() {
			if a.verdict.accept {
				accepted = append(accepted, a.ID)
			}
		})
	}
	return accepted
}

func (d *daemon) decline(id string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	i := slices.IndexFunc(d.pending, func(a *openApproval) bool { return a.ID == id })
	if i < 0 {
		return errNotPending(id)
	}
	d.answer(d.pending[i], "", "by answer")
	return nil
}

// instructions are for an agent to pass on to its user.
func (a *openApproval) instructions() string {
	lines := []string{"needs a person's approval to " + a.describe()}
	lines = append(lines, a.Hints...)
	if a.surface == promptInDialog {
		lines = append(lines, "A dialog on the user's screen is asking.")
	}
	lines = append(lines, "An agent cannot approve this. Ask the user to run, in a terminal of their own, one of these (`allow` is for good):")
	return strings.Join(append(lines, a.commands()...), "\n")
}
