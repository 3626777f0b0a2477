package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/chromedp/cdproto"
	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/runtime"
)

// A page that does not answer may be in a loop, or only slow, and nothing tells the two apart.
// So its script is stopped only when the job's deadline has passed, or when the script wants to leave the page.
// A note says so each time.

const (
	// probeAfter is how long a reply may take before the page is asked whether it is alive.
	probeAfter = time.Second
	// busyLimit is how long an operation waits for a page that does not answer. The page's script runs on.
	busyLimit = 30 * time.Second
	// stuckLimit is that wait for a frame in another process, for the browser itself, and for a page that is left.
	stuckLimit = 7 * time.Second
	// deadlinePatience is how long a page has to answer at a job's deadline.
	deadlinePatience = 300 * time.Millisecond
)

var errStuck = errors.New("has been busy")

// liveness knows which of a tab's processes do not answer. The manager's mutex guards it.
type liveness struct {
	tab     *tab
	probes  map[cdpSession]*probe
	walking map[cdpSession]bool // those that are running cuad's own walk, which always ends
}

// A probe is a ping that has no answer yet.
type probe struct {
	since  time.Time
	wanted time.Time // when an operation last waited for the page
}

// probeLocked returns a session's unanswered probe, and sends one if there is none.
func (l *liveness) probeLocked(s cdpSession) *probe {
	now := time.Now()
	p := l.probes[s]
	if p == nil {
		p = &probe{since: now}
		l.probes[s] = p
		l.sendProbe(s)
	}
	p.wanted = now
	if l.isExcusedLocked(s) {
		p.since = now
	}
	return p
}

func (l *liveness) sendProbe(s cdpSession) {
	t := l.tab
	watchdog := time.AfterFunc(probeAfter, t.browser.endIfFrozen)
	s.post(runtime.Evaluate.Method, trivialExpression(), func(*cdproto.Message) {
		watchdog.Stop()
		t.withLock(func() {
			delete(l.probes, s)
			t.manager.changed.notifyLocked()
		})
	})
}

func (l *liveness) setWalkingLocked(s cdpSession, isWalking bool) {
	if isWalking {
		l.walking[s] = true
	} else {
		delete(l.walking, s)
	}
}

// isExcusedLocked reports whether a silence is not the page's doing.
// The browser holds commands back during a dialog or a navigation.
func (l *liveness) isExcusedLocked(s cdpSession) bool {
	return l.walking[s] || l.tab.obstacleOrLeavingLocked() != nil || l.tab.dialogs.open != nil
}

// checkPatience fails once an operation, which has waited since a time, has waited long enough for a silent page.
func (l *liveness) checkPatience(s cdpSession, waitingSince time.Time) error {
	t := l.tab
	var silence time.Duration
	t.withLock(func() { silence = time.Since(l.probeLocked(s).since) })
	isOver := silence >= stuckLimit
	if s == t.session {
		isOver = min(silence, time.Since(waitingSince)) >= busyLimit
	}
	if !isOver {
		return nil
	}
	return fmt.Errorf("tab %s %w in a script for %v, which was left running; what was sent to it may yet take effect. "+
		"Observe to wait for it, or stop it with reload(), goto() or close()", t.id, errStuck, silence.Round(time.Second))
}

// freeForLeaving stops the script of a page that does not answer. That cannot be done once a navigation waits for it.
func (l *liveness) freeForLeaving(ctx context.Context) (wasStuck bool, _ error) {
	t := l.tab
	var p *probe
	var silence time.Duration
	t.withLock(func() {
		p = l.probeLocked(t.session)
		silence = time.Since(p.since)
	})
	err := t.waitUntil(ctx, stuckLimit-silence, func() bool {
		return l.probes[t.session] != p || l.isExcusedLocked(t.session)
	})
	if errors.Is(err, errTimedOut) {
		l.stopScript(t.session, "so that the page could be left")
		return true, nil
	}
	return false, err
}

// stopStuckScripts is for a job whose deadline has passed. It stops the scripts that the job was waiting for.
func (m *tabManager) stopStuckScripts(jobBegan time.Time) {
	patience, cancel := context.WithTimeout(context.Background(), deadlinePatience)
	defer cancel()
	for _, t := range m.allTabs() {
		var silent []cdpSession
		_ = t.waitUntil(patience, deadlinePatience, func() bool { // if it runs out, silent says who has not answered
			silent = t.liveness.silentLocked(jobBegan)
			return len(silent) == 0
		})
		for _, s := range silent {
			t.liveness.stopScript(s, "at the job's deadline; reload() the page, or close() it if it stays frozen")
		}
	}
}

// silentLocked returns the sessions that have not answered, with no excuse, an operation that waited after a time.
func (l *liveness) silentLocked(after time.Time) (silent []cdpSession) {
	for s, p := range l.probes {
		if p.wanted.After(after) && !l.isExcusedLocked(s) {
			silent = append(silent, s)
		}
	}
	return silent
}

func (l *liveness) stopScript(s cdpSession, when string) {
	cdpSend(s, runtime.TerminateExecution, cdp.Empty{})
	l.tab.notef("was stuck in a script, which was stopped %s", when)
}

// endIfFrozen ends a browser that does not answer. It has no script of its own to be busy in.
func (b *browser) endIfFrozen() {
	select {
	case <-cdpSend(b.session, cdpbrowser.GetVersion, cdp.Empty{}):
	case <-b.session.conn.closed:
	case <-time.After(stuckLimit):
		b.end()
	}
}
