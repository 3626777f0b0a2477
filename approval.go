package main

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
)

// The model can approve nothing. Each request of every runtime is decided here,
// in this order: host guard, released apps, grants, policy, a person, cancel.
// cuad keeps the grants itself and answers with a plain accept, so that they can
// be listed and revoked.

// trust is what a session may do, beyond approvals.toml.
type trust struct {
	granted  []permission
	released []permission
	apps     []usedApp // used in this turn
	revision int       // counts revocations
	audited  map[auditEntry]bool
}

type verdict struct {
	accept bool
	by     decider
	why    string
}

func refusal(by decider, why string) verdict { return verdict{false, by, why} }

// decide answers a runtime's request, and says in the job's result why not.
func (s *session) decide(e elicitation) elicitationAnswer {
	d := s.d
	var j *job
	d.locked(func() { j = s.running })
	w, known := classify(e)
	var v verdict
	switch {
	case !known:
		w, v = accessRequest{}, refusal(byCuad, "it is no request that cuad knows how to put to a person")
	case j == nil:
		v = refusal(byCuad, "it came outside a job")
	case w.quiet:
		v, _ = s.rule(j, w)
	default:
		v = s.judge(j, w)
	}
	d.locked(func() {
		if v.accept && w.Kind == kindApp {
			s.hold(w.Subject, w.Name)
		}
		if !v.accept && !w.quiet && j != nil {
			j.note(refusalNote(w, v))
		}
		if v.accept || !w.quiet {
			s.audit(w, v)
		}
	})
	switch {
	case v.accept:
		return elicitationAnswer{"accept", &struct{}{}}
	case w.Kind == kindApp && (v.by == byPerson || v.by == byGuard):
		return elicitationAnswer{Action: "decline"}
	}
	// Never decline a site: the vendor's runtime would remember that past a later grant.
	return elicitationAnswer{Action: "cancel"}
}

func refusalNote(w accessRequest, v verdict) string {
	what := "a request of the runtime"
	if w.Kind != "" {
		what = w.describe()
	}
	return fmt.Sprintf("refused by %s: %s: %s", v.by, what, v.why)
}

// audit records a decision. What a standing grant allows is recorded once in a
// session, or a few clicks would push all else out of the log.
func (s *session) audit(w accessRequest, v verdict) {
	entry := auditEntry{Event: "refuse", Session: s.name, Runtime: s.kind, Asked: cmp.Or(w.String(), "unrecognised"), By: v.by, Detail: v.why}
	if v.accept {
		entry.Event = "accept"
	}
	if v.accept && v.by != byPerson {
		if s.audited[entry] {
			return
		}
		if s.audited == nil || len(s.audited) > 1000 {
			s.audited = map[auditEntry]bool{}
		}
		s.audited[entry] = true
	}
	s.d.audit.record(entry)
}

func (s *session) judge(j *job, w accessRequest) verdict {
	s.deciding.Lock()
	defer s.deciding.Unlock()
	v, settled := s.rule(j, w)
	if settled && !v.accept {
		return v
	}
	if w.Kind == kindApp && s.d.holdWhileAsking(j) {
		v, settled = s.rule(j, w)
	}
	if !settled && j.ctx.Err() == nil {
		if v = s.d.askPerson(j, w, v); v.accept && w.Kind == kindApp {
			s.d.holdWhileAsking(j)
		}
	}
	if why := context.Cause(j.ctx); why != nil && v.by != byInterruption {
		return refusal(byInterruption, why.Error())
	}
	return v
}

// rule applies all that needs no person. If that settles nothing, the verdict
// is the refusal that stands until a person says otherwise.
func (s *session) rule(j *job, w accessRequest) (v verdict, settled bool) {
	j.caller() // the guard has to have met this job's hosts
	if why := s.d.guard.objection(w); why != "" {
		return refusal(byGuard, why+"; nothing switches the guard off"), true
	}
	grants, err := loadGrants()
	if err != nil {
		return refusal(byCuad, "nothing is granted while the grants cannot be read: "+err.Error()), true
	}
	var released, once, session bool
	s.d.locked(func() {
		released = slices.ContainsFunc(s.released, w.same)
		once, session = slices.ContainsFunc(j.once, w.same), slices.ContainsFunc(s.granted, w.same)
	})
	unattended := grants.Policy == policyDeny
	throwaway := s.kind == runtimeBuiltin && s.config.Browser.Profile == "" && s.config.Browser.CDPURL == ""
	switch {
	case once:
		return verdict{true, byGrant, "this job"}, true
	case released:
		return refusal(byRelease, "the app was released, so only a person can give it back"), unattended
	case session:
		return verdict{true, byGrant, "this session"}, true
	}
	switch key := grants.keyGranting(w, throwaway); {
	case key != "":
		return verdict{true, byGrant, key}, true
	case grants.Policy == policyAutoSafe && w.harmless:
		return verdict{true, byPolicy, string(policyAutoSafe)}, true
	}
	missing := "only a person can approve this, when asked"
	if what := w.lastingGrant(); what != "" {
		missing = "the missing grant is: " + commandLine("allow", what)
	}
	return refusal(byPolicy, strings.Join(append([]string{"the policy is deny; " + missing}, grants.nearMisses(w)...), "; ")), unattended
}

// holdWhileAsking keeps an app request back while any request is open, so that
// no script can click a prompt. It reports whether it had to wait.
func (d *daemon) holdWhileAsking(j *job) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.pending) == 0 {
		return false
	}
	defer j.clock.pause()()
	defer j.changed.notify()
	j.held = true
	j.changed.notify()
	for len(d.pending) > 0 && d.settled.wait(j.ctx, &d.mu) == nil {
	}
	j.held = false
	return true
}

// grant keeps a person's yes for as long as they said.
func (s *session) grant(j *job, w accessRequest, lasts scope) {
	if lasts != scopeOnce {
		s.released = slices.DeleteFunc(s.released, w.same)
	}
	switch {
	case lasts == scopeAlways:
		_, err := editGrants(func(g *grants) { g.set(w.grant(), true) })
		if err == nil {
			return
		}
		slog.Error("cannot store a grant", "error", err)
		j.note(fmt.Sprintf("the grant lasts only for this session, because it could not be stored: %v", err))
		fallthrough
	case lasts == scopeSession:
		s.granted = append(s.granted, w.permission)
	case w.Kind == kindApp: // an app is asked for at every click
		j.once = append(j.once, w.permission)
	}
}

// revoke takes back what sessions and their running jobs were granted on the subject.
func (d *daemon) revoke(subject string) (notes []string) {
	g, err := parseGrant(subject)
	if err != nil {
		return nil
	}
	var only grants
	only.set(g, true)
	meant := func(p permission) bool {
		return p.String() == g.value || p.Subject != "" && p.Subject == guessOrigin(g.value) ||
			only.keyGranting(accessRequest{permission: p}, false) != "" || only.keyGranting(accessRequest{permission: permission{kindSite, p.Subject}}, false) != ""
	}
	defer d.forgetSites()
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, s := range d.sessions {
		before := len(s.granted)
		s.granted = slices.DeleteFunc(s.granted, meant)
		s.revision++
		if j := s.running; j != nil {
			j.once = slices.DeleteFunc(j.once, meant)
		}
		if len(s.granted) < before {
			notes = append(notes, fmt.Sprintf("session %s: revoked %s", s.name, subject))
			d.audit.record(auditEntry{Event: "grants", Session: s.name, Runtime: s.kind, Detail: "revoke " + shortLine(subject, 200)})
		}
		if s.kind != runtimeBuiltin && g.key != keyApps {
			notes = append(notes, fmt.Sprintf("session %s: the %s runtime remembers a site until the session ends; run: cuad stop --session %s", s.name, s.kind, shellQuote(s.name)))
		}
	}
	return notes
}

// forgetSites tells every live built-in runtime of a revocation, whether or not it has a job.
// A runtime that is still starting has no sites to forget.
func (d *daemon) forgetSites() {
	var told sync.WaitGroup
	d.locked(func() {
		for _, s := range d.sessions {
			if rt := s.runtime; s.kind == runtimeBuiltin && rt != nil {
				told.Go(func() { _ = rt.tool(context.Background(), revokeTool, struct{}{}) }) // a dead runtime remembers nothing
			}
		}
	})
	told.Wait()
}
