package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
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
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"
)

// Events keep the picture of tabs and frames true. Their handlers run under the
// web's mutex, and never wait.

const (
	agentWorld       = "cuad"
	clipboardBinding = "cuadClipboard"
)

var agentScripts = []string{
	"js/page/dom.js", "js/page/aria.js", "js/page/tree.js", "js/page/rows.js",
	"js/page/locate.js", "js/page/hit-test.js", "js/page/edit.js", "js/page/caret.js", "js/page/requests.js",
}

func (w *web) handle(b *browser, m *cdproto.Message) {
	w.mu.Lock()
	defer w.mu.Unlock()
	defer w.changed.notify()
	from := cdpSession{b.conn, m.SessionID}
	on(m, target.DetachedFromTarget, func(e target.EventDetachedFromTarget) { w.detached(cdpSession{b.conn, e.SessionID}) })
	if m.SessionID == "" {
		on(m, target.AttachedToTarget, func(e target.EventAttachedToTarget) { w.attached(b, e) })
		on(m, fetch.RequestPaused, func(e fetch.EventRequestPaused) { w.hold(from, e) })
		on(m, cdpbrowser.DownloadWillBegin, w.downloadBegan)
		on(m, cdpbrowser.DownloadProgress, w.downloadProgressed)
	} else if i := slices.IndexFunc(w.tabs, func(t *tab) bool { return slices.Contains(t.sessions, from) }); i >= 0 {
		w.tabs[i].handle(from, m)
	}
}

func (w *web) attached(b *browser, e target.EventAttachedToTarget) {
	t := &tab{
		web: w, browser: b, id: w.newTabID(), target: e.TargetInfo.TargetID, sessions: []cdpSession{{b.conn, e.SessionID}},
		frames: map[cdp.FrameID]*frame{}, inFlight: map[network.RequestID]*webRequest{}, turn: make(chan struct{}, 1), scale: 1,
	}
	t.session, t.top = t.sessions[0], t.frame(cdp.FrameID(t.target))
	opener := w.tabOf(cdp.FrameID(e.TargetInfo.OpenerID))
	w.tabs = append(w.tabs, t)
	if opener != nil && opener.managed {
		t.opener = opener
		t.openerSite = cmp.Or(opener.frames[e.TargetInfo.OpenerFrameID], opener.top).site
		t.top.site, t.phase, t.requested = t.openerSite, navRequested, time.Now()
	}
	// In a user's browser, their own tabs are left alone until one is claimed.
	// One from a middle click names no opener, so it is watched but not owned.
	t.ours = b.process != nil || t.opener != nil
	if t.ours || e.WaitingForDebugger && slices.ContainsFunc(w.tabs, func(other *tab) bool { return other.acted != nil }) {
		t.unannounced = true
		t.manage()
	}
	send(t.session, runtime.RunIfWaitingForDebugger, cdp.Empty{})
}

func (w *web) detached(s cdpSession) {
	go s.abandon() // a waiter may want the mutex
	for _, t := range slices.Clone(w.tabs) {
		if t.session == s {
			t.forget(fmt.Errorf("tab %s %w", t.id, errTabClosed))
		}
		t.sessions = slices.DeleteFunc(t.sessions, func(other cdpSession) bool { return other == s })
		t.dropWorlds(func(w world) bool { return w.session == s })
	}
}

// tabOf finds the tab that has a frame. A tab's own id is that of its top frame.
func (w *web) tabOf(id cdp.FrameID) *tab {
	if i := slices.IndexFunc(w.tabs, func(t *tab) bool { return t.frames[id] != nil }); i >= 0 {
		return w.tabs[i]
	}
	return nil
}

// manage sets a tab up, once.
func (t *tab) manage() {
	if t.managed {
		return
	}
	t.managed, t.stirred = true, true
	send(t.session, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
	t.applyViewport()
	t.instrument(t.session)
}

// instrument sets up a tab's session, or that of a frame in another process.
func (t *tab) instrument(s cdpSession) {
	send(s, page.Enable, page.EnableParams{})
	s.post(page.GetFrameTree.Method, cdp.Empty{}, func(m *cdproto.Message) {
		if tree, err := decodeReply[page.GetFrameTreeResult](m); err == nil {
			t.locked(func() { t.adoptFrames(tree.FrameTree) })
		}
	})
	send(s, runtime.Enable, cdp.Empty{})
	send(s, runtime.AddBinding, runtime.AddBindingParams{Name: clipboardBinding})
	send(s, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: embeddedText("js/page/main-world.js"), RunImmediately: new(true)})
	send(s, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{
		// As a global, getComputedStyle would be looked up in the window for each element of a walk.
		Source:    `globalThis.cuad || ((getComputedStyle) => {"use strict";` + embeddedText(agentScripts...) + `})(getComputedStyle)`,
		WorldName: agentWorld, RunImmediately: new(true),
	})
	send(s, network.Enable, network.EnableParams{MaxTotalBufferSize: new(int64(0)), MaxResourceBufferSize: new(int64(0))})
	send(s, page.SetInterceptFileChooserDialog, page.SetInterceptFileChooserDialogParams{Enabled: true})
	// Workers are held whether or not they are asked for, and only who attaches can let them go.
	send(s, target.SetAutoAttach, autoAttach("iframe", "worker", "worklet"))
}

func (t *tab) adoptFrames(tree *page.FrameTree) {
	if f := t.frame(tree.Frame.ID); f.url == "" {
		t.commit(tree.Frame)
	}
	for _, child := range tree.ChildFrames {
		t.adoptFrames(child)
	}
}

func (t *tab) frame(id cdp.FrameID) *frame {
	if t.frames[id] == nil {
		t.frames[id] = &frame{id: id}
	}
	return t.frames[id]
}

func (t *tab) handle(from cdpSession, m *cdproto.Message) {
	switch domain, _, _ := strings.Cut(string(m.Method), "."); domain {
	case "Network":
		on(m, network.RequestWillBeSent, t.requestBegan)
		on(m, network.ResponseReceived, t.responded)
		on(m, network.LoadingFinished, func(e network.EventLoadingFinished) { t.requestEnded(e.RequestID, "") })
		on(m, network.LoadingFailed, func(e network.EventLoadingFailed) { t.requestEnded(e.RequestID, e.ErrorText) })
	case "Runtime":
		on(m, runtime.ExecutionContextCreated, func(e runtime.EventExecutionContextCreated) { t.worldCreated(from, e.Context) })
		on(m, runtime.ExecutionContextDestroyed, func(e runtime.EventExecutionContextDestroyed) {
			t.dropWorlds(func(w world) bool { return w.unique == e.ExecutionContextUniqueID })
		})
		on(m, runtime.ExecutionContextsCleared, func(runtime.EventExecutionContextsCleared) {
			t.dropWorlds(func(w world) bool { return w.session == from })
		})
		on(m, runtime.ConsoleAPICalled, func(e runtime.EventConsoleAPICalled) { t.logged(t.frameWith(from, e.ExecutionContextID), e) })
		on(m, runtime.ExceptionThrown, func(e runtime.EventExceptionThrown) {
			t.threw(t.frameWith(from, e.ExceptionDetails.ExecutionContextID), e.ExceptionDetails)
		})
		on(m, runtime.BindingCalled, func(e runtime.EventBindingCalled) {
			t.clipboardUsed(t.frameWith(from, e.ExecutionContextID), e.Payload)
		})
	case "Page":
		t.trackNavigation(m)
		on(m, page.FrameAttached, func(e page.EventFrameAttached) {
			f := t.frame(e.FrameID)
			f.parent = t.frame(e.ParentFrameID)
			if f.url == "" {
				f.site = f.parent.site
			}
		})
		on(m, page.FrameDetached, func(e page.EventFrameDetached) {
			if e.Reason != "swap" { // else it only moves to another process
				t.dropFrame(e.FrameID)
			}
		})
		on(m, page.JavascriptDialogOpening, t.dialogOpened)
		on(m, page.JavascriptDialogClosed, func(page.EventJavascriptDialogClosed) { t.dialog = nil })
		on(m, page.FileChooserOpened, t.chooserOpened)
	default:
		on(m, input.DragIntercepted, func(e input.EventDragIntercepted) { t.dragged = e.Data })
		on(m, inspector.TargetCrashed, func(inspector.EventTargetCrashed) { t.crash(from) })
		on(m, target.AttachedToTarget, func(e target.EventAttachedToTarget) {
			t.childAttached(cdpSession{from.conn, e.SessionID}, e.TargetInfo)
		})
	}
}

// childAttached lets a worker go, and sets up a frame in another process.
func (t *tab) childAttached(s cdpSession, child *target.Info) {
	f := cmp.Or(t.frames[cdp.FrameID(child.TargetID)], &frame{})
	if child.Type == "iframe" {
		t.sessions, f.attaching = append(t.sessions, s), true
		t.instrument(s)
	}
	s.post(runtime.RunIfWaitingForDebugger.Method, cdp.Empty{}, func(*cdproto.Message) {
		t.locked(func() {
			f.attaching = false
			t.changed.notify()
		})
	})
}

func (t *tab) worldCreated(s cdpSession, context *runtime.ExecutionContextDescription) {
	var about struct {
		Frame   cdp.FrameID `json:"frameId"`
		Default bool        `json:"isDefault"`
	}
	if decodeCDP(context.AuxData, &about) != nil || about.Frame == "" {
		return
	}
	switch f, w := t.frame(about.Frame), (world{s, context.ID, context.UniqueID}); {
	case about.Default:
		f.main = w
	case context.Name == agentWorld:
		f.agent, f.known, f.walked = w, &discoveries{}, &documentWalk{}
	}
}

func (t *tab) dropWorlds(gone func(world) bool) {
	for _, f := range t.frames {
		for _, w := range []*world{&f.main, &f.agent} {
			if gone(*w) {
				*w = world{}
			}
		}
	}
}

func (t *tab) dropFrame(id cdp.FrameID) {
	delete(t.frames, id)
	maps.DeleteFunc(t.inFlight, func(_ network.RequestID, r *webRequest) bool { return r.frame == id })
	for _, f := range t.frames {
		if f.parent != nil && f.parent.id == id {
			t.dropFrame(f.id)
		}
	}
}

// frameWith returns a copy of the frame that a world belongs to, or nil.
func (t *tab) frameWith(s cdpSession, id runtime.ExecutionContextID) *frame {
	for _, f := range t.frames {
		if f.main.session == s && f.main.id == id {
			return new(*f)
		}
	}
	return nil
}

func (t *tab) crash(s cdpSession) {
	t.dropWorlds(func(w world) bool { return w.session == s })
	if s == t.session {
		t.crashed, t.phase, t.dialog = true, navIdle, nil
		t.out.note(t.errCrashed().Error())
	} else {
		go s.abandon()
	}
}

// hold keeps a top-level request back until its site is approved. The check sits
// here and on the document, so it does not matter what started the navigation.
func (w *web) hold(s cdpSession, e fetch.EventRequestPaused) {
	t, site := w.tabOf(e.FrameID), siteOf(e.Request.URL, "")
	if t == nil || !t.managed || e.FrameID != t.top.id {
		send(s, fetch.ContinueRequest, fetch.ContinueRequestParams{RequestID: e.RequestID})
		return
	}
	if e.NetworkID != "" || t.documents == 0 { // else it is a download, and the page stays
		t.phase, t.destination = navPending, e.Request.URL
	}
	go func() {
		if err := t.gate.allow(context.Background(), site); err != nil {
			t.locked(func() { t.refusal = err })
			t.out.note(fmt.Sprintf("tab %s was kept from leaving its page: %v", t.id, err))
			send(s, fetch.FailRequest, fetch.FailRequestParams{RequestID: e.RequestID, ErrorReason: "Aborted"})
		} else {
			send(s, fetch.ContinueRequest, fetch.ContinueRequestParams{RequestID: e.RequestID})
		}
	}()
}

// announce tells of a tab that a page opened.
func (t *tab) announce(c *call) {
	var isNew bool
	t.locked(func() { isNew, t.unannounced = t.unannounced, false })
	if !isNew {
		return
	}
	_ = t.arrive(c, time.Second) // then it is announced with the address that it is on its way to
	var address string
	var fleeting bool
	_ = t.until(c, time.Second, func() bool { return t.expected <= 0 || t.forDownload }) // likewise
	t.locked(func() {
		address, fleeting = cmp.Or(t.destination, t.top.url, "about:blank"), t.gone != nil || t.forDownload
	})
	if fleeting {
		return
	}
	t.out.note(fmt.Sprintf(`a new tab opened: tab %s, %s; use it with: CUATAB = await cua.getTab("%[1]s")`, t.id, shortLine(t.redact(address), 200)))
}
