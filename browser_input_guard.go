package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/chromedp/cdproto/cdp"
)

// No event reaches a frame that is not approved. Two things see to that, since neither is enough alone:
//   - In a tab that has such a frame, the route of each event is checked once the event before it has been handled.
//     The page can still change between the check and the event.
//   - The frame swallows what it gets, in embed/js/page/access-guard.js. A frame that may run no scripts cannot.

const (
	// guardLease is how long a frame swallows input if a person may be using the browser too.
	// It runs out by itself, so that the frame is the person's again whatever becomes of the runtime.
	guardLease = 2 * time.Second
	// unseenGuardLease serves where all input is the runtime's.
	unseenGuardLease = 365 * 24 * time.Hour
	// guardPatience is how long a busy frame can hold up input by not confirming its guard.
	guardPatience = 250 * time.Millisecond
)

// An inputGuard is what a tab's frames have been told about swallowing input. The manager's mutex guards it.
type inputGuard struct {
	until     map[world]time.Time // when each isolated world stops; one that is missing takes input
	unable    []world             // those in which no listener runs
	leaseEnd  time.Time           // of the latest lease, which a new document joins
	swallowed *string             // the site of a frame that has swallowed input since the gesture began
}

// A guardReport is what a frame's guard says unasked.
type guardReport string

const (
	guardUndecided guardReport = "undecided" // a new document swallows input until it is answered
	guardUnable    guardReport = "unable"    // a new document may run no scripts
	guardSwallowed guardReport = "swallowed"
)

type guardArguments struct {
	MS int64 `json:"ms"`
}

type routeArguments struct {
	Point *point `json:"point,omitempty"`
}

const (
	guardInputRequest   pageRequest[guardArguments, none] = "guardInput"
	routeOfInputRequest pageRequest[routeArguments, hit]  = "routeOfInput"
)

func (t *tab) guardReportedLocked(f *frame, report guardReport) {
	switch {
	case report == guardSwallowed:
		t.guard.swallowed = new(f.site)
	case report == guardUnable:
		t.guard.unable = slices.DeleteFunc(t.guard.unable, func(w world) bool { return !t.hasWorldLocked(w) })
		t.guard.unable = append(t.guard.unable, f.isolated)
	case t.gate.remembers(f.site):
		t.setGuardLocked(f, 0)
	case t.manager.isUnseen():
		t.setGuardLocked(f, unseenGuardLease)
	default:
		t.setGuardLocked(f, max(time.Until(t.guard.leaseEnd), 0))
	}
}

func (t *tab) hasWorldLocked(w world) bool { return t.frames.withWorldLocked(w.session, w.id) != nil }

// setGuardLocked has a frame swallow input for a time, which may be zero. It returns the wait for the confirmation.
func (t *tab) setGuardLocked(f *frame, lease time.Duration) (wait func(context.Context)) {
	maps.DeleteFunc(t.guard.until, func(w world, _ time.Time) bool { return w == f.isolated || !t.hasWorldLocked(w) })
	if lease > 0 {
		t.guard.until[f.isolated] = time.Now().Add(lease)
	}
	reply := guardInputRequest.send(&document{isolated: f.isolated}, guardArguments{lease.Milliseconds()})
	return func(ctx context.Context) {
		select {
		case <-reply:
		case <-ctx.Done():
		}
	}
}

// siteVerdicts remembers for one gesture which sites are approved, since the gate asks anew about one that is not.
type siteVerdicts map[string]bool

func (verdicts siteVerdicts) isGranted(ctx context.Context, t *tab, site string) bool {
	if _, isKnown := verdicts[site]; !isKnown {
		verdicts[site] = t.gate.isGranted(ctx, site)
	}
	return verdicts[site]
}

// updateGuards tells each frame whether to swallow the input that comes next, unless it knows.
// It reports whether the tab has a frame that is not approved.
func (t *tab) updateGuards(ctx context.Context, verdicts siteVerdicts) (hasUnapproved bool) {
	sites := map[*frame]string{}
	lease := unseenGuardLease
	t.withLock(func() {
		if !t.manager.isUnseen() {
			lease = guardLease
			t.guard.leaseEnd = time.Now().Add(lease)
		}
		for _, f := range t.frames.byID {
			if f != t.frames.top {
				sites[f] = f.site
			}
		}
	})
	var waits []func(context.Context)
	for f, site := range sites {
		isGranted := verdicts.isGranted(ctx, t, site)
		hasUnapproved = hasUnapproved || !isGranted
		t.withLock(func() {
			until, isGuarded := t.guard.until[f.isolated]
			switch {
			case !f.isolated.exists() || f.site != site:
			case isGranted && isGuarded:
				waits = append(waits, t.setGuardLocked(f, 0))
			case !isGranted && time.Until(until) < guardLease/2:
				waits = append(waits, t.setGuardLocked(f, lease))
			}
		})
	}
	ctx, cancel := context.WithTimeout(ctx, guardPatience)
	defer cancel()
	for _, wait := range waits {
		wait(ctx)
	}
	return hasUnapproved
}

// admit reports whether the gesture's next event may be sent. A key has no point.
func (g *gesture) admit(what string, at *point) bool {
	g.isUnchecked = false
	if !g.tab.updateGuards(g.ctx, g.verdicts) {
		return true
	}
	g.isGuarded = true
	err := g.catchUp()
	if err == nil {
		err = g.checkRoute(what, at)
	}
	// A page that has moved on cannot be asked, and a call that was stopped still has to let go of what it holds.
	g.isUnchecked = err != nil
	if err == nil || hasMovedOn(err) || isTemporary(err) || g.ctx.Err() != nil {
		return true
	}
	if g.refusal == nil {
		g.refusal = err
	}
	return false
}

// mayBegin is admit for an event that is no release. Where only the frames' own guards are left, it needs them all.
func (g *gesture) mayBegin(what string, at *point) bool {
	if g.refusal != nil || !g.admit(what, at) {
		return false
	}
	if !g.isUnchecked {
		return true
	}
	g.tab.withLock(func() {
		for _, f := range g.tab.frames.byID {
			if slices.Contains(g.tab.guard.unable, f.isolated) && !g.tab.gate.remembers(f.site) {
				g.refusal = heldBackError(what, f.site)
			}
		}
	})
	return g.refusal == nil
}

// catchUp lets the page handle what was sent, since that may change where the next event goes.
func (g *gesture) catchUp() error {
	for len(g.sent) > 0 {
		if _, err := g.sent[0].await(g.ctx, g.tab, g.tab.session); err != nil {
			return err
		}
		g.sent = g.sent[1:]
	}
	g.waitForFocus(g.ctx)
	return nil
}

// checkRoute follows an event from the top document to the one that would get it.
func (g *gesture) checkRoute(what string, at *point) error {
	t := g.tab
	var err error
	t.withLock(func() { err = t.obstacleOrLeavingLocked() })
	if err != nil {
		return err
	}
	d, err := t.frames.enter(g.ctx, t.frames.top)
	for err == nil {
		var route hit
		var child *document
		child, err = d.enterChild(g.ctx, func() (cdp.FrameID, error) {
			answer, err := routeOfInputRequest.verify(g.ctx, d, routeArguments{at})
			if answer != nil {
				route = *answer
			}
			return route.Frame, err
		})
		if child == d {
			return err
		}
		if site := t.siteOfFrame(route.Frame); err != nil && !g.verdicts.isGranted(g.ctx, t, site) {
			return heldBackError(what, site)
		}
		if d = child; len(route.Points) > 0 {
			at = &route.Points[0]
		}
	}
	return err
}

// siteOfFrame returns the empty site for a frame that is not known.
func (t *tab) siteOfFrame(id cdp.FrameID) (site string) {
	t.withLock(func() {
		if f := t.frames.byID[id]; f != nil {
			site = f.site
		}
	})
	return site
}

// takeRefusal returns why some of the gesture's input was held back, if any was. The gesture may then go on.
func (g *gesture) takeRefusal(ctx context.Context) error {
	t := g.tab
	if g.isGuarded && g.refusal == nil {
		// The browser's answer for an event may overtake the frame's report.
		_, _ = ping(t.session).awaitUnless(ctx, t, t.session, t.obstacleOrLeavingLocked)
	}
	var swallowed *string
	t.withLock(func() { swallowed, t.guard.swallowed = t.guard.swallowed, nil })
	refusal := g.refusal
	g.refusal = nil
	switch {
	case refusal != nil || swallowed == nil:
		return refusal
	case g.verdicts.isGranted(ctx, t, *swallowed):
		return fmt.Errorf("some of the input went to a frame of %s that had only just loaded, and was lost; "+
			"observe to see what it did", *swallowed)
	}
	return heldBackError("some of the input", *swallowed)
}

var errHeldBack = errors.New("was held back")

func heldBackError(what, site string) error {
	return fmt.Errorf("%s %w, as it could have landed in a frame of %s, which is not approved; "+
		"what came before it has taken effect, so observe, or ask with: %s",
		what, errHeldBack, site, requestAccessCode(site))
}
