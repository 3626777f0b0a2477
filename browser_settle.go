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
		a.dirty = true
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
			return nil
		}
		if busy != "" || left() <= 0 {
			t.notef("did not go quiet in %v (%s), so it may still change", settleLimit, cmp.Or(busy, "requests"))
			t.withLock(a.stopAwaitingLocked)
			return nil
		}
	}
}

// waitOnce waits for the browser's work, and then for each frame's own. It names what it had to give up on.
func (a *activity) waitOnce(
	ctx context.Context, frames []*frame, left func() time.Duration,
) (busy string, changedMeanwhile bool, err error) {
	t := a.tab
	var networkChanges int
	err = t.waitUntil(ctx, left(), func() bool {
		networkChanges = t.network.changes
		busy = a.awaitedLocked()
		return busy == "" || t.dialogs.blocksLocked()
	})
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
		changedMeanwhile = a.dirty || t.network.changes != networkChanges || a.awaitedLocked() != ""
		a.dirty = false
	})
	return busy, changedMeanwhile, nil
}

type quietArguments struct {
	Limit int64 `json:"limitMs"`
}

// A quietReport is what a document says once it has gone quiet, or was given up on.
type quietReport struct {
	Busy      string `json:"busy"`
	Downloads int    `json:"downloads"`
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
	t.withLock(func() { t.downloads.expected += report.Downloads })
	return report.Busy, err
}

// finishJob ends a job that may have acted. What its last action set off, such as a new tab, a download or an error,
// belongs in this reply and not in the next.
func (m *tabManager) finishJob(ctx context.Context, began time.Time) {
	err := recovering("ending the job", func() error {
		m.settleTabsActedOn(ctx)
		for _, t := range m.allTabs() {
			announceNewTab(ctx, t)
			announceChooser(t, began)
		}
		m.settleTabsActedOn(ctx) // a new tab may have turned into its opener's download
		return nil
	})
	if err != nil {
		m.out.note(err.Error())
	}
}

func (m *tabManager) settleTabsActedOn(ctx context.Context) {
	for _, t := range m.allTabs() {
		var wasActedOn bool
		m.withLock(func() { wasActedOn = t.activity.actedOn != nil })
		if !wasActedOn {
			continue
		}
		if err := settleInTurn(ctx, t); err != nil && !hasMovedOn(err) && ctx.Err() == nil {
			m.out.note(err.Error())
		}
	}
}

func settleInTurn(ctx context.Context, t *tab) error {
	leave, err := t.actions.enter(ctx)
	if err != nil {
		return err
	}
	defer leave()
	return t.activity.settle(ctx)
}

// announceNewTab tells of a tab that a page opened.
func announceNewTab(ctx context.Context, t *tab) {
	var isNew bool
	t.withLock(func() {
		isNew = t.unannounced
		t.unannounced = false
	})
	if !isNew {
		return
	}
	// If either wait runs out, the tab is announced with the address that it is on its way to.
	_ = t.navigation.waitForDocument(ctx, time.Second)
	_ = t.waitUntil(ctx, time.Second, func() bool { return t.downloads.expected <= 0 || t.onlyDownloaded })

	t.withLock(func() {
		if t.gone != nil || t.onlyDownloaded {
			return
		}
		address := cmp.Or(t.navigation.destination, t.frames.top.url, blankPage)
		t.manager.out.notef(`a new tab opened: tab %s, %s; use it with: CUATAB = await cua.getTab("%[1]s")`,
			t.id, shortLine(address, maxShownURL))
	})
}

// announceChooser tells of a file chooser that the job opened and gave no files.
func announceChooser(t *tab, since time.Time) {
	t.withLock(func() {
		if t.chooser != nil && t.chooser.opened.After(since) {
			t.notef("opened a file chooser; give it files with CUATAB.setInputFiles(index, paths) on what you clicked")
		}
	})
}
