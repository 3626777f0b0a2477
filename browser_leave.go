package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/chromedp/cdproto/cdp"
)

// Leaving a page cancels its requests and its timers. So what an action set off is finished before a navigation,
// before the tab is closed, and before the job ends, which the end of the session may follow.

const (
	// writeLimit is how long the end of a job, or a navigation of the page's own, waits for the answer to a write.
	writeLimit = 10 * time.Second
	// submissionLimit is how long the browser has to take up a frame's request to send a form. It may refuse to.
	submissionLimit = time.Second
	// maxFinishRounds is how many times an answer may set off another write that is waited for.
	maxFinishRounds = 4
)

func (t *tab) finishEarlier(c *call) error {
	if c.op.effect == navigates {
		return t.prepareToLeave(c)
	}
	t.takeInvalidField()
	if c.op.effect == observes {
		return nil
	}
	return t.waitUntilReady(c)
}

func (t *tab) takeInvalidField() (field string) {
	t.withLock(func() { field, t.invalidField = t.invalidField, "" })
	return field
}

// waitUntilReady waits for a document that is new, since its scripts may yet replace its fields or add its handlers.
func (t *tab) waitUntilReady(c *call) error {
	var isNew bool
	t.withLock(func() {
		isOnItsWay := t.navigation.phase == navigationRequested || t.navigation.awaitsDocumentLocked() ||
			t.network.isSubmittingLocked()
		isNew = (t.activity.isNewDocument || isOnItsWay) && t.obstacleLocked() == nil
	})
	if !isNew {
		return nil
	}
	return t.settle(c)
}

// isSubmittingLocked reports whether a form is on its way, which the next action in its frame could cancel.
func (l *networkLog) isSubmittingLocked() bool {
	isForm := func(r *webRequest) bool { return r.Type == documentRequest && r.isWrite() && r.awaited }
	return len(l.submitting) > 0 || l.findLocked(isForm) != nil
}

// waitForSubmissions waits until the forms that frames have asked to send are requests, or have come to nothing.
func (l *networkLog) waitForSubmissions(ctx context.Context) {
	if l.tab.waitUntil(ctx, submissionLimit, func() bool { return len(l.submitting) == 0 }) != nil {
		l.tab.withLock(func() { clear(l.submitting) })
	}
}

// prepareToLeave fails, once, if leaving would cancel a write, or lose a form that the script takes for sent.
func (t *tab) prepareToLeave(c *call) error {
	if field := t.takeInvalidField(); field != "" {
		return fmt.Errorf("tab %s has not left its page, since the browser did not send its form: %s; "+
			"correct that, or make this call again to leave anyway", t.id, field)
	}
	wasStuck, err := t.liveness.freeForLeaving(c)
	if err != nil {
		return err
	}
	if !wasStuck {
		// Whatever else is wrong with the page is no reason to stay on it.
		if err := t.activity.finish(c, c.timeoutOr(usualNavigationLimit)); err != nil && c.Err() != nil {
			return err
		}
	}
	t.withLock(func() {
		if r := t.network.unansweredWriteLocked(); r != nil && !r.wasReported && !wasStuck {
			r.wasReported = true
			err = fmt.Errorf("tab %s has not left its page, since that would cancel %s, which is unanswered after %v; "+
				"wait for it, or make this call again to leave anyway", t.id, r.endpoint(), ageOf(r))
			return
		}
		t.network.reportCancelledLocked(anyRequest)
		t.activity.endCauseLocked()
	})
	return err
}

func ageOf(r *webRequest) time.Duration { return time.Since(r.began).Round(time.Second / 10) }

// finish waits for what the last actions set off. A write is waited for until it is as old as limit.
func (a *activity) finish(ctx context.Context, limit time.Duration) error {
	t := a.tab
	for range maxFinishRounds {
		waited, err := t.network.waitForWrites(ctx, anyRequest, limit)
		if err != nil {
			return err
		}
		if err := a.waitForCausedDocument(ctx); err != nil {
			return err
		}
		var hasWork bool
		t.withLock(func() {
			hasWork = (waited || a.actedOn != nil) && t.gate.remembers(t.frames.top.site)
			a.dirty = a.dirty || hasWork
		})
		if !hasWork {
			return nil
		}
		if err := a.settle(ctx); err != nil {
			return err
		}
	}
	return nil
}

// waitForCausedDocument waits for a navigation that an action began, unless that has been waited for long enough.
func (a *activity) waitForCausedDocument(ctx context.Context) error {
	t := a.tab
	var isCaused bool
	var age time.Duration
	t.withLock(func() {
		isCaused = a.followsActionLocked()
		age = time.Since(t.navigation.requested)
	})
	if !isCaused {
		return nil
	}
	return t.navigation.waitUsableWithin(ctx, usableLimit-age)
}

// A requestFilter says which requests are meant.
type requestFilter func(*webRequest) bool

func anyRequest(*webRequest) bool { return true }

func (r *webRequest) isUnansweredWrite() bool { return r.isWrite() && r.Status == 0 }

func (l *networkLog) unansweredWriteLocked() *webRequest {
	return l.findLocked((*webRequest).isUnansweredWrite)
}

// waitForWrites waits until each write is answered or is as old as limit, and reports whether it saw an answer come.
func (l *networkLog) waitForWrites(
	ctx context.Context, isMeant requestFilter, limit time.Duration,
) (waited bool, _ error) {
	t := l.tab
	var writes []*webRequest
	t.withLock(func() {
		for _, r := range l.inFlight {
			if r.isUnansweredWrite() && isMeant(r) && !r.wasReported {
				writes = append(writes, r)
			}
		}
	})
	for _, r := range writes {
		err := t.waitUntil(ctx, limit-time.Since(r.began), func() bool {
			return r.Status != 0 || l.inFlight[r.id] != r || t.obstacleLocked() != nil
		})
		if err != nil && !errors.Is(err, errTimedOut) {
			return waited, err
		}
		waited = waited || err == nil
	}
	return waited, nil
}

// reportUnansweredLocked tells of the writes that outlast a job.
func (l *networkLog) reportUnansweredLocked() {
	for _, r := range l.inFlight {
		if r.isUnansweredWrite() && !r.wasReported && l.tab.obstacleLocked() == nil {
			r.wasReported = true
			l.tab.notef("has no answer to %s after %v; do not send it again, and stay on the page until it has one",
				r.endpoint(), ageOf(r))
		}
	}
}

// reportCancelledLocked tells of the writes that the page is leaving behind.
func (l *networkLog) reportCancelledLocked(isMeant requestFilter) {
	for _, r := range l.inFlight {
		if r.isUnansweredWrite() && isMeant(r) {
			r.action = 0
			l.tab.notef("left its page with no answer to %s, which may or may not have taken effect", r.endpoint())
		}
	}
}

// earlierWritesLocked picks the writes of earlier actions that a frame's navigation would cancel.
func (t *tab) earlierWritesLocked(leaving cdp.FrameID) requestFilter {
	action := t.activity.actions
	return func(r *webRequest) bool {
		return r.isUnansweredWrite() && r.action < action && (leaving == t.frames.top.id || leaving == r.frame)
	}
}

// proceedAfterWrites holds a navigation of the page's own, such as a link's, behind writes.
func (t *tab) proceedAfterWrites(r heldRequest, writes requestFilter) {
	_, _ = t.network.waitForWrites(context.Background(), writes, writeLimit) // it fails only if the tab is gone
	t.withLock(func() { t.network.reportCancelledLocked(writes) })
	r.proceed()
}
