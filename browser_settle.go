package main

import (
	"cmp"
	"context"
	"errors"
	"time"
)

// A tab has settled when what the last action set off is over: a navigation, requests, short timers, transitions
// and downloads. Settling waits for those, and never just sleeps.

// settleLimit caps that wait, apart from the wait for a navigation.
const settleLimit = 3 * time.Second

// activity is what has happened in a tab since it last settled. The manager's mutex guards it.
type activity struct {
	tab     *tab
	dirty   bool   // something has happened that may have set more off
	actedOn *frame // where input went, if any did
	// isNewDocument is set if the top document has never settled.
	isNewDocument bool
	// documentIsByAction is set if an action led to the top document, and not goto or its like.
	documentIsByAction bool

	actions int  // how many the tab has had
	isCause bool // what the page does now counts as the last action's doing
}

// beginCauseLocked records that an action, or a script's own code, is about to reach the page.
func (a *activity) beginCauseLocked() {
	a.dirty = true
	a.actions++
	a.isCause = true
}

func (a *activity) endCauseLocked() { a.isCause = false }

// followsActionLocked reports whether the page may still be responding to an action.
func (a *activity) followsActionLocked() bool { return a.isCause || a.actedOn != nil }

// causeLocked returns the number of the action that the page is responding to, or 0.
func (a *activity) causeLocked() int {
	if !a.isCause {
		return 0
	}
	return a.actions
}

func (a *activity) documentArrivedLocked() {
	a.dirty = true
	a.isNewDocument = true
	a.documentIsByAction = a.followsActionLocked()
	a.endCauseLocked()
}

// settle is for operations that also work while a dialog is open, or after the page has moved on.
func (t *tab) settle(c *call) error {
	if err := t.activity.settle(c); !hasMovedOn(err) {
		return err
	}
	return nil
}

// markActedOn records that input is about to go to a frame.
func (a *activity) markActedOn(f *frame) {
	a.tab.withLock(func() {
		if !a.dirty {
			a.stopAwaitingLocked() // what is in flight now is the page's own polling
		}
		a.beginCauseLocked()
		a.actedOn = f
	})
}

// awaitedLocked names what the browser is still doing for the tab, or returns "".
func (a *activity) awaitedLocked() string {
	switch {
	case a.tab.network.isAwaitingLocked():
		return "requests"
	case a.tab.downloads.isAwaitingLocked():
		return "a download"
	}
	return ""
}

// stopAwaitingLocked keeps what is under way from holding up the next observation.
func (a *activity) stopAwaitingLocked() {
	a.tab.network.stopAwaitingLocked()
	a.tab.downloads.stopAwaitingLocked()
}

// take returns the frames whose timers have to be waited for, or none if nothing has happened.
func (a *activity) take() (frames []*frame) {
	t := a.tab
	t.withLock(func() {
		if a.dirty {
			frames = append(frames, t.frames.top)
			if f := a.actedOn; f != nil && f != t.frames.top && t.frames.byID[f.id] != nil {
				frames = append(frames, t.frames.byID[f.id])
			}
		}
		a.dirty = false
		a.actedOn = nil
		a.isNewDocument = false
	})
	return frames
}

// settle may be called only by the operation whose turn it is, since it uses up the record of activity.
func (a *activity) settle(ctx context.Context) error {
	t := a.tab
	if err := t.navigation.waitUsable(ctx); err != nil {
		return err
	}
	frames := a.take()
	if len(frames) == 0 {
		return nil
	}
	left := t.gate.countdown(settleLimit)
	for {
		busy, changedMeanwhile, err := a.waitOnce(ctx, frames, left)
		if err != nil {
			return err
		}
		if busy == "" && !changedMeanwhile {
			t.withLock(a.settledLocked)
			return nil
		}
		if busy != "" || left() <= 0 {
			t.notef("did not go quiet in %v (%s), so it may still change", settleLimit, cmp.Or(busy, "requests"))
			t.withLock(a.giveUpLocked)
			return nil
		}
	}
}

func (a *activity) settledLocked() {
	a.tab.network.tellUnawaitedLocked()
	// The answer to a write that is still under way may set more off.
	if a.tab.network.unansweredWriteLocked() == nil {
		a.endCauseLocked()
	}
}

func (a *activity) giveUpLocked() {
	a.tab.network.giveUpLocked()
	a.tab.downloads.stopAwaitingLocked()
}

// waitOnce waits for the browser's work, and then for each frame's own. It names what it had to give up on.
func (a *activity) waitOnce(
	ctx context.Context, frames []*frame, left func() time.Duration,
) (busy string, changedMeanwhile bool, err error) {
	t := a.tab
	t.network.waitForSubmissions(ctx)
	var networkChanges int
	err = t.waitUntil(ctx, left(), func() bool {
		networkChanges = t.network.changes
		busy = a.awaitedLocked()
		return busy == "" || t.dialogs.blocksLocked()
	})
	t.waitForWorkers(ctx)
	for _, f := range frames {
		if err == nil {
			busy, err = a.waitForQuiet(ctx, f, left())
		}
		if busy != "" {
			break
		}
	}
	if err != nil && !isTemporary(err) && !errors.Is(err, errTimedOut) && !errors.Is(err, errLeaving) {
		return "", false, err
	}
	if err := t.navigation.waitUsable(ctx); err != nil {
		return "", false, err
	}
	t.withLock(func() {
		changedMeanwhile = a.dirty || t.network.changes != networkChanges || a.awaitedLocked() != "" ||
			len(t.network.submitting) > 0
		a.dirty = false
		a.isNewDocument = false
	})
	return busy, changedMeanwhile, nil
}

type quietArguments struct {
	Limit int64 `json:"limitMs"`
}

// A quietReport is what a document says once it has gone quiet, or was given up on.
type quietReport struct {
	Busy      string       `json:"busy"`
	Downloads int          `json:"downloads"`
	Bodies    []openedBody `json:"bodies"`
}

const waitForQuietRequest pageRequest[quietArguments, quietReport] = "waitForQuiet"

// waitForQuiet waits for a frame's timers and transitions, and names those that it gave up on.
func (a *activity) waitForQuiet(ctx context.Context, f *frame, limit time.Duration) (busy string, err error) {
	t := a.tab
	d, err := t.frames.enter(ctx, f)
	if err != nil {
		return "", err
	}
	report, err := waitForQuietRequest.verify(ctx, d, quietArguments{limit.Milliseconds()})
	if report == nil {
		return "", err
	}
	t.withLock(func() {
		t.downloads.expected += report.Downloads
		for _, body := range report.Bodies {
			t.network.bodyOpenedLocked(body)
		}
	})
	return report.Busy, err
}
