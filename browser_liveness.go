package main

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/chromedp/cdproto"
	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/performance"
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
	// deadlinePatience is how long a page has to answer at a job's deadline, and to show that it runs a script.
	deadlinePatience = 400 * time.Millisecond
)

var errStuck = errors.New("has been busy")

// liveness knows which of a tab's processes do not answer. The manager's mutex guards it.
type liveness struct {
	tab       *tab
	lastAsked time.Time // when an operation last began to wait for the tab
	probes    map[cdpSession]*probe
	walking   map[cdpSession]bool // those that are running cuad's own walk, which always ends
}

// A probe is a ping that has no answer yet.
type probe struct{ since time.Time }

// probeLocked returns a session's unanswered probe, and sends one if there is none.
func (l *liveness) probeLocked(s cdpSession) *probe {
	now := time.Now()
	p := l.probes[s]
	if p == nil {
		p = &probe{since: now}
		l.probes[s] = p
		l.sendProbe(s)
	}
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
	if !isOver || !l.isInScript(s) {
		return nil
	}
	return fmt.Errorf("tab %s %w in a script for %v, which was left running, so what was sent may yet take effect; "+
		"observe to wait for it, or stop it with reload(), goto() or close()",
		t.id, errStuck, silence.Round(time.Second))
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
	err := t.waitUntil(ctx, stuckLimit-silence, func() bool { return l.isOverLocked(t.session, p) })
	if errors.Is(err, errTimedOut) {
		return l.stopScript(t.session, toLeave), nil
	}
	return false, err
}

// stopStuckScripts is for a job whose deadline has passed. It stops the scripts that are stuck in the job's tabs.
func (m *tabManager) stopStuckScripts(jobBegan time.Time) {
	var checks sync.WaitGroup
	m.withLock(func() {
		for _, t := range m.tabs {
			if t.liveness.lastAsked.Before(jobBegan) {
				continue
			}
			for _, s := range t.frames.sessions {
				p := t.liveness.probeLocked(s)
				checks.Go(func() { t.liveness.stopIfSilent(s, p) })
			}
		}
	})
	checks.Wait()
}

func (l *liveness) stopIfSilent(s cdpSession, p *probe) {
	t := l.tab
	err := t.waitUntil(context.Background(), deadlinePatience, func() bool { return l.isOverLocked(s, p) })
	if errors.Is(err, errTimedOut) && !l.stopScript(s, atDeadline) {
		t.notef("was slow to answer, though it ran no script; it may be very large, or if it stays silent, close() it")
	}
}

// isOverLocked reports whether a probe has its answer, or an excuse for the lack of one.
func (l *liveness) isOverLocked(s cdpSession, p *probe) bool {
	return l.probes[s] != p || l.isExcusedLocked(s)
}

// These say why a script was stopped.
const (
	toLeave    = "so that the page could be left"
	atDeadline = "at the job's deadline; reload() the page"
)

// stopScript stops the script that keeps a page silent, and reports whether there was one.
func (l *liveness) stopScript(s cdpSession, why string) bool {
	if !l.isInScript(s) {
		return false
	}
	cdpSend(s, runtime.TerminateExecution, cdp.Empty{})
	ping(s) // if the script has just ended, the browser stops the next one, which must not be the page's
	l.tab.notef("was stuck in a script, which was stopped %s", why)
	return true
}

// isInScript reports whether a silent page is running a script of its own.
// It may as well be laying out, or working on a command of cuad's. The browser interrupts only a script to give its
// metrics. One answer could also fall between two other tasks, so several are asked for.
func (l *liveness) isInScript(s cdpSession) bool {
	const samples = 3
	patience := time.After(deadlinePatience)
	for range samples {
		select {
		case reply := <-cdpSend(s, performance.GetMetrics, cdp.Empty{}):
			if reply.Error != nil {
				return false
			}
		case <-patience:
			return false
		}
	}
	var isSilent bool
	l.tab.withLock(func() { isSilent = l.probes[s] != nil && !l.walking[s] })
	return isSilent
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
