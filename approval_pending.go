package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
)

// A pendingApproval is a request that waits for a person. This file opens one, shows it, and closes it.
type pendingApproval struct {
	request       approval
	job           *job
	commands      []string // A person can answer by running one of these.
	dialogProgram string   // It is empty if no dialog can be shown here.

	// ctx ends when the approval is resolved. The decision does not change after that.
	ctx    context.Context
	cancel context.CancelFunc

	// The daemon's mutex guards the rest.
	place       promptPlace
	asker       *follower // It shows the prompt, if the place is an agent host or a terminal.
	dialogShown bool
	answered    bool // A person has answered. It is still pending only while their grant is being stored.
	decision    accessDecision
}

// askPerson blocks until the first answer. The job's clock stands still meanwhile.
func (d *daemon) askPerson(j *job, request accessRequest, rules rulesOutcome) accessDecision {
	a := newPendingApproval(j, request, rules)
	resumeClock := j.clock.pause()
	defer resumeClock()
	d.addPending(a)
	go d.watchGrants(a)

	select {
	case <-a.ctx.Done():
	case <-j.ctx.Done():
		d.withLock(func() { d.resolveLocked(a, interruptedBy(context.Cause(j.ctx))) })
	case <-time.After(personWaits.approval):
		why := fmt.Sprintf("nobody answered in %v; the next use asks again", personWaits.approval)
		d.withLock(func() { d.resolveUnansweredLocked(a, refusedBy(byTimeout, why)) })
		<-a.ctx.Done()
	}

	decision := a.decision
	if decision.accepted {
		return decision
	}
	if a.request.Released {
		decision.why += "; it was asked because of a release"
	}
	decision.why = withHints(decision.why, a.request.Hints)
	return decision
}

// newPendingApproval looks up all that needs the file system, so that a prompt can be shown under the mutex.
func newPendingApproval(j *job, request accessRequest, rules rulesOutcome) *pendingApproval {
	a := &pendingApproval{job: j, dialogProgram: findDialogBriefly()}
	a.request = approval{
		ID:            newID(),
		Job:           j.id,
		Session:       j.session.name,
		Opened:        time.Now(),
		Hints:         rules.hints,
		accessRequest: request,
		Released:      rules.decision.by == byRelease,
	}
	a.commands = a.request.commands()
	a.ctx, a.cancel = context.WithCancel(context.Background())
	return a
}

func (d *daemon) addPending(a *pendingApproval) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.pending = append(d.pending, a)
	a.job.asking = a
	if a.job.callerLeft {
		d.resolveLocked(a, interruptedBy(errCallerLeft))
	}
	d.routePromptLocked(a.job)
}

// routePromptLocked shows the approval that j waits for, if there is one, in the best place that there is: with a
// follower that can ask a person, or else in a dialog. It is called whenever the job's followers change.
func (d *daemon) routePromptLocked(j *job) {
	a := j.asking
	if a == nil || a.answered {
		return
	}
	defer j.changed.notifyLocked()
	if i := slices.IndexFunc(j.followers, (*follower).canAskLocked); i >= 0 {
		a.asker = j.followers[i]
		a.place = a.asker.options.Prompt
		return
	}
	if a.asker != nil {
		a.asker = nil
		a.place = promptNowhere
	}
	if a.dialogProgram != "" && !a.dialogShown {
		a.dialogShown = true
		a.place = promptInDialog
		go d.askInDialog(a)
	}
}

// canAskLocked does not trust a terminal below an agent host, because the agent could type there.
func (f *follower) canAskLocked() bool {
	switch f.options.Prompt {
	case promptInHost:
		return true
	case promptInTerminal:
		return !f.caller.mayBeAgent()
	}
	return false
}

func (d *daemon) askInDialog(a *pendingApproval) {
	if chosen, answered := showDialog(a.ctx, a.dialogProgram, a.request); answered {
		d.applyAnswer(a, chosen, answeredInDialog)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	// If there was no answer, the dialog was closed, or there is no display after all.
	if a.place == promptInDialog {
		a.place = promptNowhere
		a.job.changed.notifyLocked()
	}
}

// resolveLocked closes an approval. It does nothing to one that is closed already, so the first decision stands.
func (d *daemon) resolveLocked(a *pendingApproval, decision accessDecision) {
	if a.ctx.Err() != nil {
		return
	}
	a.decision = decision
	a.cancel()
	a.job.asking = nil
	a.job.changed.notifyLocked()
	d.pending = deleteItem(d.pending, a)
	d.resolved.notifyLocked()
}

// resolveUnansweredLocked is resolveLocked for a decision that gives way to an answer whose grant is being stored.
func (d *daemon) resolveUnansweredLocked(a *pendingApproval, decision accessDecision) {
	if !a.answered {
		d.resolveLocked(a, decision)
	}
}

// instructionsLocked returns what an agent should pass on to its user.
func (a *pendingApproval) instructionsLocked() string {
	lines := []string{"needs a person's approval to " + a.request.describe()}
	lines = append(lines, a.request.Hints...)
	if a.place == promptInDialog {
		lines = append(lines, "A dialog on the user's screen is asking.")
	}
	lines = append(lines, "An agent cannot approve this. "+
		"Ask the user to run, in a terminal of their own, one of these (`allow` is for good):")
	lines = append(lines, a.commands...)
	return strings.Join(lines, "\n")
}
