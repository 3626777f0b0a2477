package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/cdproto"
	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/input"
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
		onEvent(event, fetch.RequestPaused, func(e fetch.EventRequestPaused) { m.requestPausedLocked(from, e) })
		onEvent(event, cdpbrowser.DownloadWillBegin, m.downloadBeganLocked)
		onEvent(event, cdpbrowser.DownloadProgress, m.downloadProgressedLocked)
		return
	}
	if t := m.findLocked(func(t *tab) bool { return slices.Contains(t.frames.sessions, from) }); t != nil {
		t.handleEventLocked(from, event)
	}
}

func (m *tabManager) attachedLocked(b *browser, e cdptarget.EventAttachedToTarget) {
	opener := m.tabOfFrameLocked(cdp.FrameID(e.TargetInfo.OpenerID))
	t := m.newTabLocked(b, e.TargetInfo.TargetID, e.SessionID)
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
	t.frames.instrument(t.session)
}

func (t *tab) handleEventLocked(from cdpSession, event *cdproto.Message) {
	switch domain, _, _ := strings.Cut(string(event.Method), "."); domain {
	case "Network":
		t.network.handleEventLocked(event)
	case "Runtime":
		t.frames.handleRuntimeEventLocked(from, event)
		t.console.handleEventLocked(from, event)
		onEvent(event, runtime.BindingCalled, func(e runtime.EventBindingCalled) {
			t.manager.serveClipboardLocked(t.frames.withMainWorldLocked(from, e.ExecutionContextID), e.Payload)
		})
	case "Page":
		t.frames.handlePageEventLocked(event)
		t.navigation.handleEventLocked(event)
		t.dialogs.handleEventLocked(event)
		onEvent(event, page.FileChooserOpened, func(e page.EventFileChooserOpened) {
			t.chooser = newFileChooser(e, t.frames.getLocked(e.FrameID))
		})
	case "Input":
		onEvent(event, input.DragIntercepted, func(e input.EventDragIntercepted) { t.dragged = e.Data })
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

// requestPausedLocked keeps a top-level request back until its site is approved.
// The check sits here and on the document, so it does not matter what started the navigation.
func (m *tabManager) requestPausedLocked(s cdpSession, e fetch.EventRequestPaused) {
	proceed := func() { cdpSend(s, fetch.ContinueRequest, fetch.ContinueRequestParams{RequestID: e.RequestID}) }
	t := m.tabOfFrameLocked(e.FrameID)
	if t == nil || !t.managed || e.FrameID != t.frames.top.id {
		proceed()
		return
	}
	// A request with no network id is a download, and the page stays.
	if e.NetworkID != "" || t.navigation.documents == 0 {
		t.navigation.phase = navigationPending
		t.navigation.destination = e.Request.URL
	}
	go func() {
		err := recovering("approving a navigation", func() error {
			return m.gate.allowSite(context.Background(), siteOf(e.Request.URL, ""))
		})
		if err == nil {
			proceed()
			return
		}
		m.withLock(func() { t.navigation.refusal = err })
		t.notef("was kept from leaving its page: %v", err)
		cdpSend(s, fetch.FailRequest, fetch.FailRequestParams{RequestID: e.RequestID, ErrorReason: "Aborted"})
	}()
}
