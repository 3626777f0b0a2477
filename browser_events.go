package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/cdproto"
	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/inspector"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	cdptarget "github.com/chromedp/cdproto/target"
)

// The browser's events keep the picture of tabs and frames true. Their handlers run under the manager's mutex,
// and never wait.

func (m *tabManager) handleEvent(b *browser, event *cdproto.Message) {
	m.mu.Lock()
	defer m.mu.Unlock()
	defer m.changed.notifyLocked()
	from := cdpSession{b.session.conn, event.SessionID}
	onEvent(event, cdptarget.DetachedFromTarget, func(e cdptarget.EventDetachedFromTarget) {
		m.detachedLocked(cdpSession{from.conn, e.SessionID})
	})
	if from == b.session {
		onEvent(event, cdptarget.AttachedToTarget, func(e cdptarget.EventAttachedToTarget) { m.attachedLocked(b, e) })
		onEvent(event, fetch.RequestPaused, func(e fetch.EventRequestPaused) { m.holdLocked(heldRequest{from, e}) })
		onEvent(event, fetch.AuthRequired, func(e fetch.EventAuthRequired) { m.answerChallengeLocked(b, e) })
		onEvent(event, cdpbrowser.DownloadWillBegin, m.downloadBeganLocked)
		onEvent(event, cdpbrowser.DownloadProgress, m.downloadProgressedLocked)
		return
	}
	if w := m.workers[from]; w != nil {
		m.handleWorkerEventLocked(w, event)
		return
	}
	if t := m.findLocked(func(t *tab) bool { return slices.Contains(t.frames.sessions, from) }); t != nil {
		t.handleEventLocked(from, event)
	}
}

func (m *tabManager) attachedLocked(b *browser, e cdptarget.EventAttachedToTarget) {
	if isWorker(e.TargetInfo) {
		m.sharedWorkerAttachedLocked(b, e)
		return
	}
	opener := m.tabOfFrameLocked(cdp.FrameID(e.TargetInfo.OpenerID))
	t := m.newTabLocked(b, e.TargetInfo.TargetID, e.SessionID)
	if opener != nil && opener.isOpeningApp {
		opener.isOpeningApp = false
		cdpSend(b.session, cdptarget.CloseTarget, cdptarget.CloseTargetParams{TargetID: t.targetID})
		cdpSend(t.session, runtime.RunIfWaitingForDebugger, cdp.Empty{}) // or its opener would wait for good
		m.forgetLocked(t, errTabClosed)
		return
	}
	if opener != nil && opener.managed {
		t.opener = opener
		t.frames.openerSite = opener.frames.siteLocked(e.TargetInfo.OpenerFrameID)
		t.frames.top.site = t.frames.openerSite
		t.navigation.phase = navigationRequested
		t.navigation.requested = time.Now()
	}
	// In a user's browser, their own tabs are left alone until one is claimed.
	// A tab from a middle click names no opener. So one that appears after an action is watched, but not owned.
	t.ours = b.process != nil || t.opener != nil
	followsAction := e.WaitingForDebugger && m.findLocked(func(t *tab) bool { return t.activity.actedOn != nil }) != nil
	if t.ours || followsAction {
		t.unannounced = true
		m.manageLocked(t)
	}
	cdpSend(t.session, runtime.RunIfWaitingForDebugger, cdp.Empty{})
}

func (m *tabManager) detachedLocked(s cdpSession) {
	go s.failPending() // a waiter may want the mutex
	m.dropWorkerLocked(s)
	for _, t := range slices.Clone(m.tabs) {
		if t.session == s {
			m.forgetLocked(t, fmt.Errorf("tab %s %w", t.id, errTabClosed))
		}
		t.frames.dropSessionLocked(s)
	}
}

// manageLocked sets a tab up, once.
func (m *tabManager) manageLocked(t *tab) {
	if t.managed {
		return
	}
	t.managed = true
	t.activity.dirty = true
	cdpSend(t.session, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
	m.applyViewportLocked(t)
	cdpSend(t.session, page.SetPrerenderingAllowed, page.SetPrerenderingAllowedParams{IsAllowed: false})
	t.frames.instrument(t.session)
}

func (t *tab) handleEventLocked(from cdpSession, event *cdproto.Message) {
	switch domain, _, _ := strings.Cut(string(event.Method), "."); domain {
	case "Network":
		t.network.handleEventLocked(nil, event)
	case "Runtime":
		t.frames.handleRuntimeEventLocked(from, event)
		t.console.handleEventLocked(from, event)
		onEvent(event, runtime.BindingCalled, func(e runtime.EventBindingCalled) { t.bindingCalledLocked(from, e) })
	case "Page":
		t.frames.handlePageEventLocked(from, event)
		t.navigation.handleEventLocked(event)
		t.dialogs.handleEventLocked(event)
		t.watchFramesLocked(event)
		onEvent(event, page.WindowOpen, t.windowOpenedLocked)
		onEvent(event, page.FileChooserOpened, func(e page.EventFileChooserOpened) {
			t.chooser = newFileChooser(e, t.frames.getLocked(e.FrameID))
		})
	case "Inspector":
		onEvent(event, inspector.TargetCrashed, func(inspector.EventTargetCrashed) { t.crashedLocked(from) })
	case "Target":
		onEvent(event, cdptarget.AttachedToTarget, func(e cdptarget.EventAttachedToTarget) {
			t.frames.childAttachedLocked(cdpSession{from.conn, e.SessionID}, e.TargetInfo)
		})
	}
}

// crashedLocked handles the crash of the tab's own process, or of that of one of its frames.
func (t *tab) crashedLocked(s cdpSession) {
	t.liveness.setWalkingLocked(s, false)
	t.frames.dropWorldsLocked(func(w world) bool { return w.session == s })
	if s != t.session {
		go s.failPending()
		return
	}
	t.crashed = true
	t.navigation.phase = navigationIdle
	t.dialogs.open = nil
	t.manager.out.note(errCrashed(t).Error())
}
