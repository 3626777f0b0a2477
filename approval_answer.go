package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// A pending approval has a random id that is used once. Only two things can accept it: the daemon's own dialog, and
// the file answers/ID, which a sandboxed agent cannot write. The socket can only tell the daemon to look for that
// file. Declining needs no such proof.

// storeGrantTimeout is how long a job waits for approvals.toml to be written.
const storeGrantTimeout = 5 * time.Second

// grantsWatchInterval is how often approvals.toml is looked at while a request is open.
// A notification by the system would miss a linked file, and a folder that is yet to be made.
const grantsWatchInterval = 250 * time.Millisecond

// An answerSource says, in the words of the audit log, how a person's answer arrived.
type answerSource string

const (
	answeredInDialog  answerSource = "in the dialog"
	answeredByCommand answerSource = "by answer"
)

func declinedBy(source answerSource) accessDecision {
	return refusedBy(byPerson, "declined "+string(source))
}

// recheckApprovals resolves each pending approval that an answer file or a change of the grants can resolve.
// It returns the ids of those that were accepted.
func (d *daemon) recheckApprovals() (acceptedIDs []string) {
	var open []*pendingApproval
	d.withLock(func() { open = slices.Clone(d.pending) })
	for _, a := range open {
		d.recheck(a)
		if d.wasAccepted(a) {
			acceptedIDs = append(acceptedIDs, a.request.ID)
		}
	}
	return acceptedIDs
}

func (d *daemon) recheck(a *pendingApproval) {
	answerFile := filepath.Join(d.state.answers(), a.request.ID)
	if chosen, err := os.ReadFile(answerFile); err == nil {
		// The client removes the file too, but a `cuad send` may exit with its job before it gets to that.
		os.Remove(answerFile)
		d.applyAnswer(a, scope(chosen), answeredByCommand)
		return
	}
	if rules := a.job.session.applyRules(a.job, a.request.accessRequest); rules.final {
		d.withLock(func() { d.resolveUnansweredLocked(a, rules.decision) })
	}
}

// watchGrants decides an open request anew whenever approvals.toml has changed, since an editor tells nobody of that.
// A file that cannot be read leaves the request open, as the person may still be mending it.
func (d *daemon) watchGrants(a *pendingApproval) {
	var decidedOn string
	for {
		sleep(a.ctx, grantsWatchInterval)
		if a.ctx.Err() != nil {
			return
		}
		stamp := fileStamp(grantsFile())
		if stamp == decidedOn {
			continue
		}
		decidedOn = stamp
		rules := a.job.session.applyRules(a.job, a.request.accessRequest)
		if rules.final && rules.decision.by != byCuad {
			d.withLock(func() { d.resolveUnansweredLocked(a, rules.decision) })
		}
	}
}

// wasAccepted waits for the decision if another request is storing the grant of a person's answer.
func (d *daemon) wasAccepted(a *pendingApproval) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	for a.answered && a.ctx.Err() == nil {
		_ = d.resolved.waitLocked(a.ctx, &d.mu) // The end of ctx is what is being waited for.
	}
	return a.decision.accepted
}

func (d *daemon) decline(id string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, a := range d.pending {
		if a.request.ID == id && !a.answered {
			d.resolveLocked(a, declinedBy(answeredByCommand))
			return nil
		}
	}
	return errNotPending(id)
}

// applyAnswer takes a person's choice, where anything but one of the offered scopes is a no. The rules are applied
// again first, because the guard may have learnt of the app, or the grants may have become unreadable, while the
// person was being asked.
func (d *daemon) applyAnswer(a *pendingApproval, chosen scope, source answerSource) {
	rules := a.job.session.applyRules(a.job, a.request.accessRequest)
	switch {
	case rules.refuses():
		d.withLock(func() { d.resolveUnansweredLocked(a, rules.decision) })
	case !slices.Contains(a.request.Scopes, chosen):
		d.withLock(func() { d.resolveUnansweredLocked(a, declinedBy(source)) })
	case d.claimAnswer(a):
		d.accept(a, chosen, source)
	}
}

// claimAnswer returns false if the approval has been answered or resolved already.
func (d *daemon) claimAnswer(a *pendingApproval) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if a.answered || a.ctx.Err() != nil {
		return false
	}
	a.answered = true
	return true
}

// accept keeps a person's yes for as long as they chose, and then lets the job go on.
func (d *daemon) accept(a *pendingApproval, chosen scope, source answerSource) {
	var storeErr error
	if chosen == scopeAlways {
		storeErr = storeGrant(a.ctx, a.request.accessRequest)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if a.ctx.Err() != nil {
		return // The job was stopped meanwhile.
	}
	j := a.job
	lasts := chosen
	if storeErr != nil {
		slog.Error("cannot store a grant", "error", storeErr)
		const note = "the grant lasts only for this session, because it could not be stored: "
		j.addedNotes.add(plainNote, note+storeErr.Error())
		lasts = scopeSession
	}
	j.session.grantLocked(j, a.request.permission, lasts)
	d.resolveLocked(a, acceptedBy(byPerson, fmt.Sprintf("%s, %s", chosen, source)))
}

// storeGrant adds a lasting grant to approvals.toml, unless ctx ends or the time runs out first.
func storeGrant(ctx context.Context, request accessRequest) error {
	tooSlow := fmt.Errorf("writing %s did not finish in %v", grantsFile(), storeGrantTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, storeGrantTimeout, tooSlow)
	defer cancel()
	_, err := computeUntil(ctx, func() (bool, error) {
		changed, err := editGrants(func(lasting *grants) {
			// An edit that was given up must change nothing, or it could undo a revocation that came after it.
			if ctx.Err() == nil {
				lasting.set(request.grant(), true)
			}
		})
		if err == nil && !changed {
			err = context.Cause(ctx)
		}
		return changed, err
	})
	return err
}
