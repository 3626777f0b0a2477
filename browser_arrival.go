package main

import (
	"context"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
)

// Some documents reach a tab with no request that could be held: from a prefetch, a service worker, a blob or the
// back-forward cache. Their site is checked as they arrive, and the tab goes back if it is refused.

// arrivalQuestion is the text of the dialog with which embed/js/page/arrival.js holds a document before its first
// script. A dialog is the one way in which a page can wait for the runtime without running on.
const arrivalQuestion = "cuad is checking whether this site is approved."

// An arrivalCheck is the decision on one such document. The dialog and the document's event come in either order.
type arrivalCheck struct {
	site    string
	decided chan struct{}
	refusal error // may be read once it is decided
}

// holdArrivalLocked answers a dialog if it is that one.
func (n *navigation) holdArrivalLocked(e page.EventJavascriptDialogOpening) bool {
	t := n.tab
	if e.Message != arrivalQuestion || e.Type != "confirm" || e.FrameID != t.frames.top.id {
		return false
	}
	check := n.beginCheckLocked(siteOf(e.URL, t.frames.top.site))
	go func() {
		<-check.decided
		answer := page.HandleJavaScriptDialogParams{Accept: check.refusal == nil}
		cdpSend(t.session, page.HandleJavaScriptDialog, answer)
	}()
	return true
}

// checkArrivalLocked checks the top document, unless its request has been let through.
func (n *navigation) checkArrivalLocked() {
	top := n.tab.frames.top
	if n.check != nil && n.check.site != top.site {
		n.check = nil
	}
	isBlank := top.url == "" || strings.HasPrefix(top.url, "about:")
	if isSite(top.site) && !isBlank && !top.isErrorPage && !n.tab.gate.remembers(top.site) {
		n.beginCheckLocked(top.site)
	}
}

func (n *navigation) beginCheckLocked(site string) *arrivalCheck {
	if n.check == nil || n.check.site != site {
		n.check = &arrivalCheck{site: site, decided: make(chan struct{})}
		go n.decide(n.check)
	}
	return n.check
}

func (n *navigation) decide(check *arrivalCheck) {
	t := n.tab
	check.refusal = t.allowNavigation(check.site)
	t.withLock(func() {
		switch {
		case check.refusal == nil && n.check == check:
			n.check = nil // a later document is checked anew, since the grant may have been revoked
		case check.refusal != nil && n.attempt != nil:
			n.attempt.refusal = check.refusal
			t.manager.changed.notifyLocked()
		}
	})
	close(check.decided)
	if check.refusal != nil {
		t.notef("was sent back from a page that it had reached without a request: %v", check.refusal)
		n.leave(check.site)
	}
}

// leave takes the tab from a site to the page that it came from, or else to a blank one.
func (n *navigation) leave(site string) {
	t := n.tab
	// The tab may have been sent elsewhere in the meantime, and then this wait runs out.
	if t.waitUntil(context.Background(), worldLimit, func() bool { return t.frames.top.site == site }) != nil {
		return
	}
	entries := n.readHistory()
	t.withLock(func() {
		if t.frames.top.site != site {
			return
		}
		for _, entry := range slices.Backward(entries) {
			if entry.URL == n.cameFrom && siteOf(entry.URL, site) != site {
				cdpSend(t.session, page.NavigateToHistoryEntry, page.NavigateToHistoryEntryParams{EntryID: entry.ID})
				return
			}
		}
		t.frames.recordMakerLocked(t.frames.top, blankPage, "")
		cdpSend(t.session, page.Navigate, page.NavigateParams{URL: blankPage})
	})
}

// readHistory returns nothing if that fails. A page reports its new document before the browser has taken it in,
// and until then the browser refuses the command.
func (n *navigation) readHistory() []*page.NavigationEntry {
	ctx, cancel := context.WithTimeout(context.Background(), usableLimit)
	defer cancel()
	for {
		history, err := cdpCall(ctx, n.tab, n.tab.session, page.GetNavigationHistory, cdp.Empty{})
		if !isDocumentGone(err) || ctx.Err() != nil {
			return history.Entries
		}
		sleep(ctx, retryTargetEvery)
	}
}
