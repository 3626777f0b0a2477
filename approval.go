package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
)

// The model can approve nothing. Every request of every runtime is decided here, in this order: the host guard,
// released apps, grants, the policy, a person, and otherwise cancel. cuad keeps the grants itself and answers with
// a plain accept, so that they can be listed and revoked.

// maxAuditedAccepts bounds a session's memory of the accepts that it has put in the audit log.
const maxAuditedAccepts = 1000

// A sessionAccess is what a session may do beyond approvals.toml, and what it has done.
// The daemon's mutex guards it.
type sessionAccess struct {
	granted     []permission
	released    []permission
	appsInUse   []usedApp // The session has used these in the current turn.
	revocations int
	audited     map[auditEntry]bool
}

// An accessDecision says whether a request is accepted, who decided so, and why.
type accessDecision struct {
	accepted bool
	by       decider
	why      string
}

func acceptedBy(by decider, why string) accessDecision {
	return accessDecision{accepted: true, by: by, why: why}
}

func refusedBy(by decider, why string) accessDecision { return accessDecision{by: by, why: why} }

func interruptedBy(cause error) accessDecision { return refusedBy(byInterruption, cause.Error()) }

// answerElicitation decides a runtime's request. If it is refused, the job's result says why.
func (s *session) answerElicitation(asked elicitation) elicitationAnswer {
	var j *job
	s.daemon.withLock(func() { j = s.running })
	request, known := classifyElicitation(asked)
	var decision accessDecision
	switch {
	case !known:
		decision = refusedBy(byCuad, "it is no request that cuad knows how to put to a person")
	case j == nil:
		decision = refusedBy(byCuad, "it came outside a job")
	case request.Kind == kindRead && s.daemon.readsFreely(j, request.Subject):
		// This is no decision on access, so it is not recorded.
		return elicitationAnswer{Action: elicitationAccept, Content: &struct{}{}}
	case request.quiet:
		decision = s.applyRules(j, request).decision
	default:
		decision = s.decide(j, request)
	}

	if decision.accepted {
		s.recordAccept(request, decision)
		return elicitationAnswer{Action: elicitationAccept, Content: &struct{}{}}
	}
	if !request.quiet {
		s.recordRefusal(j, request, decision)
	}
	// A site is never declined, because the vendor's runtime would remember that even after a later grant.
	if request.Kind == kindApp && (decision.by == byPerson || decision.by == byGuard) {
		return elicitationAnswer{Action: elicitationDecline}
	}
	return elicitationAnswer{Action: elicitationCancel}
}

// recordAccept puts what a standing grant allows in the audit log only once in a session. Otherwise a few clicks
// would push everything else out of the log.
func (s *session) recordAccept(request accessRequest, decision accessDecision) {
	entry := auditEntry{Event: auditAccept, Asked: request.String(), By: decision.by, Detail: decision.why}
	s.daemon.mu.Lock()
	if request.Kind == kindApp && !request.quiet {
		s.access.markInUseLocked(usedApp{ID: request.Subject, Name: request.Name})
	}
	worthRecording := decision.by == byPerson || s.access.markAuditedLocked(entry)
	s.daemon.mu.Unlock()
	if worthRecording {
		s.record(entry)
	}
}

// markAuditedLocked returns false if the entry was marked before.
func (a *sessionAccess) markAuditedLocked(entry auditEntry) bool {
	if a.audited[entry] {
		return false
	}
	if a.audited == nil || len(a.audited) > maxAuditedAccepts {
		a.audited = map[auditEntry]bool{}
	}
	a.audited[entry] = true
	return true
}

// recordRefusal writes to the audit log, and to the result of j unless that is nil.
func (s *session) recordRefusal(j *job, request accessRequest, decision accessDecision) {
	if j != nil {
		what := "a request of the runtime"
		if request.Kind != "" {
			what = request.describe()
		}
		note := fmt.Sprintf("refused by %s: %s: %s", decision.by, what, decision.why)
		kind := refusalNote
		if request.Kind == kindDownload {
			kind = refusedDownloadNote
		}
		s.daemon.withLock(func() { j.addedNotes.add(kind, note) })
	}
	asked := cmp.Or(request.String(), "unrecognised")
	s.record(auditEntry{Event: auditRefuse, Asked: asked, By: decision.by, Detail: decision.why})
}

// decide applies the rules, and asks a person if they leave the request open.
func (s *session) decide(j *job, request accessRequest) accessDecision {
	s.deciding.Lock()
	defer s.deciding.Unlock()
	d := s.daemon
	isApp := request.Kind == kindApp

	rules := s.applyRules(j, request)
	if rules.refuses() {
		return rules.decision
	}
	if isApp && d.holdBackWhilePending(j) {
		rules = s.applyRules(j, request) // The grants may have changed during the wait.
	}
	decision := rules.decision
	if !rules.final && j.ctx.Err() == nil {
		decision = d.askPerson(j, request, rules)
		if decision.accepted && isApp {
			d.holdBackWhilePending(j)
		}
	}
	if cause := context.Cause(j.ctx); cause != nil && decision.by != byInterruption {
		return interruptedBy(cause)
	}
	return decision
}

// A rulesOutcome is what can be decided without a person.
type rulesOutcome struct {
	decision accessDecision
	final    bool     // If it is false, the decision is a refusal that a person may overrule.
	hints    []string // These name the grants that nearly match a refused request.
}

func finalOutcome(decision accessDecision) rulesOutcome {
	return rulesOutcome{decision: decision, final: true}
}

func (o rulesOutcome) refuses() bool { return o.final && !o.decision.accepted }

// applyRules is evaluateRules, which reads files and may resolve a host name, for no longer than the job lasts.
func (s *session) applyRules(j *job, request accessRequest) rulesOutcome {
	var outcome rulesOutcome
	if err := runUntil(j.ctx, func() { outcome = s.evaluateRules(j, request) }); err != nil {
		return finalOutcome(interruptedBy(err))
	}
	return outcome
}

func (s *session) evaluateRules(j *job, request accessRequest) rulesOutcome {
	if !j.caller.wait(j.ctx) { // The guard has to know this job's hosts before it can rule.
		return finalOutcome(interruptedBy(context.Cause(j.ctx)))
	}
	if objection := s.daemon.guard.objection(request); objection != "" {
		return finalOutcome(refusedBy(byGuard, objection+"; nothing switches the guard off"))
	}
	lasting, err := loadGrants()
	if err != nil {
		return finalOutcome(refusedBy(byCuad, "nothing is granted while the grants cannot be read: "+err.Error()))
	}
	s.daemon.mu.Lock()
	grantedForJob := slices.ContainsFunc(j.granted, request.isCoveredBy)
	released := slices.ContainsFunc(s.access.released, request.same)
	grantedForSession := slices.ContainsFunc(s.access.granted, request.isCoveredBy)
	s.daemon.mu.Unlock()

	nobodyIsAsked := lasting.Policy == policyDeny
	switch {
	case grantedForJob:
		return finalOutcome(acceptedBy(byGrant, "this job"))
	case released:
		decision := refusedBy(byRelease, "the app was released, so only a person can give it back")
		return rulesOutcome{decision: decision, final: nobodyIsAsked, hints: lasting.nearMisses(request)}
	case grantedForSession:
		return finalOutcome(acceptedBy(byGrant, "this session"))
	}
	if key := lasting.keyGranting(request, s.driver.usesThrowawayProfile()); key != "" {
		return finalOutcome(acceptedBy(byGrant, key))
	}
	if lasting.Policy == policyAutoSafe && request.harmless {
		return finalOutcome(acceptedBy(byPolicy, string(policyAutoSafe)))
	}
	hints := lasting.nearMisses(request)
	decision := refusedBy(byPolicy, withHints("the policy is deny; "+describeMissingGrant(request), hints))
	return rulesOutcome{decision: decision, final: nobodyIsAsked, hints: hints}
}

func describeMissingGrant(request accessRequest) string {
	if missing := request.lastingGrant(); missing != "" {
		return "the missing grant is: " + commandLine("allow", missing)
	}
	return "only a person can approve this, when asked"
}

func withHints(why string, hints []string) string {
	return strings.Join(append([]string{why}, hints...), "; ")
}

// holdBackWhilePending makes an app request wait while any approval is pending, so that no script can click on a
// prompt. The job's clock stands still meanwhile. It reports whether the request had to wait.
func (d *daemon) holdBackWhilePending(j *job) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.pending) == 0 {
		return false
	}
	resumeClock := j.clock.pause()
	j.heldBack = true
	j.changed.notifyLocked()
	for len(d.pending) > 0 {
		if d.resolved.waitLocked(j.ctx, &d.mu) != nil {
			break
		}
	}
	resumeClock()
	j.heldBack = false
	j.changed.notifyLocked()
	return true
}
