package main

import (
	"context"
	"slices"
	"strings"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
)

// Some documents reach a tab with no request that could be held: from a prefetch, a service worker, a blob or the
// back-forward cache. Their site is checked as they arrive, and the tab goes back if it is refused.

// arrivalQuestion is the text of the dialog with which embed/js/page/arrival.js holds a document before its first
// script. A dialog is the one way in which a page can wait for the runtime without running on.
const arrivalQuestion = "cuad is checking whether this site is approved."

// holdArrivalLocked answers a dialog if it is that one.
func (n *navigation) holdArrivalLocked(e page.EventJavascriptDialogOpening) bool {
	t := n.tab
	if e.Message != arrivalQuestion || e.Type != "confirm" || e.FrameID != t.frames.top.id {
		return false
	}
	go n.checkArrival(siteOf(e.URL, unknownMaker), func(isApproved bool) {
		cdpSend(t.session, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: isApproved})
	})
	return true
}

// checkUnheldLocked checks a top document that has arrived, if it is of a kind that nothing can hold.
func (n *navigation) checkUnheldLocked(e page.EventFrameNavigated) {
	site := n.tab.frames.top.site
	isUnheld := e.Type == "BackForwardCacheRestore" || strings.HasPrefix(e.Frame.URL, "blob:")
	if isUnheld && !n.tab.gate.remembers(site) {
		go n.checkArrival(site, func(bool) {})
	}
}

func (n *navigation) checkArrival(site string, release func(isApproved bool)) {
	t := n.tab
	err := t.allowNavigation(site)
	if err == nil {
		release(true)
		return
	}
	t.notef("was sent back from a page that it had reached without a request: %v", err)
	t.withLock(func() {
		if n.attempt != nil {
			n.attempt.refusal = err
		}
		t.manager.changed.notifyLocked()
	})
	release(false)
	n.leave(site)
}

// leave takes the tab from a site to the page that it came from, or else to a blank one.
func (n *navigation) leave(site string) {
	t := n.tab
	// The tab may have been sent elsewhere in the meantime, and then this wait runs out.
	if t.waitUntil(context.Background(), worldLimit, func() bool { return t.frames.top.site == site }) != nil {
		return
	}
	t.withLock(func() { n.phase = navigationPending })
	t.session.post(page.GetNavigationHistory.Method, cdp.Empty{}, func(reply *cdproto.Message) {
		history, _ := decodeReply[page.GetNavigationHistoryResult](reply) // without one, a blank page will do
		t.withLock(func() {
			for _, entry := range slices.Backward(history.Entries) {
				if entry.URL == n.cameFrom && siteOf(entry.URL, site) != site {
					cdpSend(t.session, page.NavigateToHistoryEntry, page.NavigateToHistoryEntryParams{EntryID: entry.ID})
					return
				}
			}
			t.frames.recordMakerLocked(t.frames.top, blankPage, "")
			cdpSend(t.session, page.Navigate, page.NavigateParams{URL: blankPage})
		})
	})
}
