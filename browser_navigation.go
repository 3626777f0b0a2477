package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
)

// A navigation follows where a tab's top frame is going. The manager's mutex guards it.
type navigation struct {
	tab         *tab
	phase       navigationPhase
	requested   time.Time // when the latest was asked for
	loader      cdp.LoaderID
	destination string // while one is pending
	count       int    // of those that arrived, also within one document
	documents   int    // how many the tab has had
	refusal     error  // why the last one was not let through
	challenge   error  // why the last one got a page that only asks for an account

	attempt     *navigationAttempt // the script's, while it is waited for
	check       *arrivalCheck      // of a document that came without a request, unless that was approved
	cameFrom    string             // the address of the document before this one
	answersForm bool               // the document came by POST, so a reload would send that again
	mayResubmit bool               // the script has asked for that
}

// A navigationPhase is how far a navigation has come.
type navigationPhase int

const (
	navigationIdle      navigationPhase = iota
	navigationRequested                 // the page has asked for one, which may yet come to nothing
	navigationPending                   // the browser is fetching the document
	navigationParsing
	navigationLoading // the document is there, but not all that it loads
)

const (
	// requestedLimit is how long the browser has to take up a page's request to navigate.
	requestedLimit = 250 * time.Millisecond
	// usableLimit is how long an operation waits for a document before it makes do with a part of it.
	usableLimit = 10 * time.Second
)

func (n *navigation) handleEventLocked(event *cdproto.Message) {
	t := n.tab
	top := t.frames.top
	onEvent(event, page.FrameRequestedNavigation, func(e page.EventFrameRequestedNavigation) {
		if e.FrameID == top.id && e.Disposition == "currentTab" && n.phase != navigationPending {
			n.phase = navigationRequested
			n.requested = time.Now()
		}
		isForm := e.Reason == "formSubmissionPost" && e.Disposition == "currentTab"
		if e.FrameID != top.id && isForm && t.activity.causeLocked() != 0 {
			t.network.submitting[e.FrameID] = true
		}
	})
	onEvent(event, page.FrameStartedNavigating, func(e page.EventFrameStartedNavigating) {
		t.frames.getLocked(e.FrameID).isReloading = strings.HasPrefix(string(e.NavigationType), "reload")
		withinDocument := strings.Contains(strings.ToLower(string(e.NavigationType)), "samedocument")
		if e.FrameID == top.id && !withinDocument {
			n.phase = navigationPending
			n.requested = time.Now()
			n.loader = e.LoaderID
			n.destination = e.URL
			n.refusal = nil
			t.activity.dirty = true
		}
	})
	onEvent(event, page.FrameNavigated, func(e page.EventFrameNavigated) {
		left := top.url
		t.frames.commitLocked(e.Frame)
		if e.Frame.ID == top.id {
			n.cameFrom = left
			n.arrivedLocked(e)
			n.checkArrivalLocked()
		}
	})
	onEvent(event, page.NavigatedWithinDocument, func(e page.EventNavigatedWithinDocument) {
		t.frames.getLocked(e.FrameID).url = e.URL
		if e.FrameID == top.id {
			n.count++
			n.answersForm = n.answersForm && e.NavigationType != "historyApi" // which makes the entry a GET
			n.giveUpRequestLocked()
		}
	})
	onEvent(event, page.DomContentEventFired, func(page.EventDomContentEventFired) {
		if n.phase == navigationParsing {
			n.phase = navigationLoading
		}
	})
	onEvent(event, page.FrameStoppedLoading, func(e page.EventFrameStoppedLoading) {
		if e.FrameID == top.id && n.phase != navigationRequested {
			n.becomeIdleLocked()
			n.stopAutoReloadLocked()
		}
	})
}

// arrivedLocked forgets all that belonged to the tab's last document.
func (n *navigation) arrivedLocked(e page.EventFrameNavigated) {
	n.phase = navigationParsing
	if e.Type == "BackForwardCacheRestore" {
		n.phase = navigationIdle
	}
	n.destination = ""
	n.count++
	n.documents++

	t := n.tab
	n.answersForm = t.network.wasPostLocked(e.Frame.LoaderID)
	t.crashed = false
	t.chooser = nil
	t.activity.documentArrivedLocked()
	t.notices.pageLeftLocked()
	clear(t.network.unprompted)
	if e.Frame.URL != blankPage {
		t.frames.openerSite = ""
	}
	t.network.forgetLocked(func(r *webRequest) bool { return r.loader != e.Frame.LoaderID })
	t.frames.dropChildrenLocked(t.frames.top)
	if top := t.frames.top; top.site != "" {
		t.manager.visits = appendBounded(t.manager.visits, visit{top.url, time.Now(), top.site}, keptEntries)
	}
}

// abortedLocked handles a request for the top document that ended without one.
func (n *navigation) abortedLocked(r *webRequest) {
	if n.phase != navigationPending || n.loader != "" && n.loader != r.loader {
		return
	}
	n.becomeIdleLocked()
	// What the server sent, and the browser does not show, it saves.
	if r.Status == http.StatusOK {
		n.tab.downloads.expected++
	}
}

func (n *navigation) becomeIdleLocked() {
	n.phase = navigationIdle
	n.destination = ""
}

func (n *navigation) giveUpRequestLocked() {
	if n.phase == navigationRequested {
		n.phase = navigationIdle
	}
}

func (n *navigation) awaitsDocumentLocked() bool {
	return n.phase == navigationPending || n.phase == navigationParsing
}

// waitForDocument waits until the navigation that is under way, if there is one, has a whole document.
func (n *navigation) waitForDocument(ctx context.Context, limit time.Duration) error {
	t := n.tab
	for {
		var isRequested bool
		var requestAge time.Duration
		err := t.waitUntil(ctx, limit, func() bool {
			isRequested = n.phase == navigationRequested
			requestAge = time.Since(n.requested)
			return !n.awaitsDocumentLocked() || t.dialogs.blocksLocked()
		})
		if err != nil || !isRequested {
			return err
		}
		err = t.waitUntil(ctx, requestedLimit-requestAge, func() bool { return n.phase != navigationRequested })
		if errors.Is(err, errTimedOut) {
			t.withLock(n.giveUpRequestLocked)
		} else if err != nil {
			return err
		}
	}
}

// waitUsable returns once the document can be read, even if it is still loading.
func (n *navigation) waitUsable(ctx context.Context) error {
	return n.waitUsableWithin(ctx, usableLimit)
}

func (n *navigation) waitUsableWithin(ctx context.Context, limit time.Duration) error {
	err := n.waitForDocument(ctx, limit)
	if !errors.Is(err, errTimedOut) {
		return err
	}
	m := n.tab.manager
	m.mu.Lock()
	defer m.mu.Unlock()
	if n.phase == navigationPending {
		advice := "observe to wait longer, or go elsewhere with goto()"
		if n.tab.network.wasPostLocked(n.loader) {
			advice = "its form has been sent, so do not send it again; observe to wait longer"
		}
		return fmt.Errorf("tab %s has waited %v for %s; %s",
			n.tab.id, time.Since(n.requested).Round(time.Second), n.tab.shownAddressLocked(n.destination), advice)
	}
	n.acceptPartialDocumentLocked()
	return nil
}

// acceptPartialDocumentLocked stops operations from waiting for a document whose end does not come.
func (n *navigation) acceptPartialDocumentLocked() {
	n.phase = navigationLoading
	n.tab.notef("is still loading its document")
}
