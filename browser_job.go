package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"
)

// These are what the browser does at the end of a job.

// finishJob ends a job that may have acted. What its last action set off, such as a new tab, a download or an error,
// belongs in this reply and not in the next.
func (m *tabManager) finishJob(ctx context.Context, began time.Time) {
	err := recovering("ending the job", func() error {
		m.finishActions(ctx)
		for _, t := range m.allTabs() {
			announceNewTab(ctx, t)
			announceChooser(t, began)
		}
		m.finishActions(ctx) // a new tab may have turned into its opener's download
		return nil
	})
	if err != nil {
		m.out.note(err.Error())
	}
}

func (m *tabManager) finishActions(ctx context.Context) {
	for _, t := range m.allTabs() {
		if err := finishInTurn(ctx, t); err != nil && !hasMovedOn(err) && ctx.Err() == nil {
			m.out.note(err.Error())
		}
	}
}

func finishInTurn(ctx context.Context, t *tab) error {
	var hasWork bool
	t.withLock(func() {
		hasWork = t.activity.followsActionLocked() || t.network.isSubmittingLocked()
	})
	if !hasWork {
		return nil
	}
	leave, err := t.actions.enter(ctx)
	if err != nil {
		return err
	}
	defer leave()
	return t.activity.finish(ctx, writeLimit)
}

// closeJob adds the last notes of any job, also of one that was cut short.
func (m *tabManager) closeJob(ctx context.Context, began time.Time) {
	if errors.Is(context.Cause(ctx), errDeadline) {
		m.stopStuckScripts(began)
	}
	m.withLock(func() {
		for _, t := range m.tabs {
			t.notices.tellLocked()
			t.network.reportUnansweredLocked()
			t.activity.endCauseLocked()
			t.invalidField = "" // the reply has its note
		}
	})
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
		const announcement = `a new tab opened: tab %s, %s; use it with: CUATAB = await cua.getTab("%[1]s")`
		t.manager.out.noteAs(newTabNote, fmt.Sprintf(announcement, t.id, t.shownAddressLocked(address)))
	})
}

// announceChooser tells of a file chooser that the job opened and gave no files.
func announceChooser(t *tab, since time.Time) {
	t.withLock(func() {
		switch {
		case t.chooser == nil || !t.chooser.opened.After(since):
		case t.chooser.isRefused():
			t.notef("%v", errPickerRefused)
		default:
			t.notef("opened a file chooser; give it files with CUATAB.setInputFiles(index, paths) on what you clicked")
		}
	})
}
