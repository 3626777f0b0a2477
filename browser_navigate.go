package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
)

// A navPhase is how far the top frame's navigation has come.
type navPhase int

const (
	navIdle      navPhase = iota
	navRequested          // by the page; it may yet come to nothing
	navPending            // the browser is fetching
	navParsing
	navLoading // the document is there, but not all that it loads
)

type navigationState struct {
	phase       navPhase
	requested   time.Time
	loader      cdp.LoaderID
	destination string // while one is pending
	navigations int
	documents   int
	refusal     error // why the last one was held back for good
}

const (
	navigationLimit = 30 * time.Second
	// requestedLimit is how long the browser has to take up a page's wish to navigate.
	requestedLimit = 250 * time.Millisecond
)

func (t *tab) trackNavigation(m *cdproto.Message) {
	on(m, page.FrameRequestedNavigation, func(e page.EventFrameRequestedNavigation) {
		if e.FrameID == t.top.id && e.Disposition == "currentTab" && t.phase != navPending {
			t.phase, t.requested = navRequested, time.Now()
		}
	})
	on(m, page.FrameStartedNavigating, func(e page.EventFrameStartedNavigating) {
		if e.FrameID == t.top.id && !strings.Contains(strings.ToLower(string(e.NavigationType)), "samedocument") {
			t.phase, t.loader, t.destination, t.refusal, t.stirred = navPending, e.LoaderID, e.URL, nil, true
		}
	})
	on(m, page.FrameNavigated, func(e page.EventFrameNavigated) {
		if t.commit(e.Frame); e.Frame.ID == t.top.id {
			t.leaveDocument(e)
		}
	})
	on(m, page.NavigatedWithinDocument, func(e page.EventNavigatedWithinDocument) {
		if t.frame(e.FrameID).url = e.URL; e.FrameID == t.top.id {
			t.navigations++
			if t.phase == navRequested {
				t.phase = navIdle
			}
		}
	})
	on(m, page.DomContentEventFired, func(page.EventDomContentEventFired) {
		if t.phase == navParsing {
			t.phase = navLoading
		}
	})
	on(m, page.FrameStoppedLoading, func(e page.EventFrameStoppedLoading) {
		if e.FrameID == t.top.id && t.phase != navRequested {
			t.phase, t.destination = navIdle, ""
		}
	})
}

func (t *tab) commit(about *cdp.Frame) {
	f, inherited := t.frame(about.ID), t.openerSite
	if about.ParentID != "" {
		f.parent = t.frame(about.ParentID)
	}
	if f.parent != nil {
		inherited = f.parent.site
	}
	f.url, f.site = cmp.Or(about.UnreachableURL, about.URL+about.URLFragment), siteOf(about.URL, inherited)
}

func (t *tab) leaveDocument(e page.EventFrameNavigated) {
	t.phase, t.destination, t.crashed, t.stirred, t.chooser = navParsing, "", false, true, nil
	if e.Type == "BackForwardCacheRestore" {
		t.phase = navIdle
	}
	if e.Frame.URL != "about:blank" {
		t.openerSite = ""
	}
	t.navigations++
	t.documents++
	maps.DeleteFunc(t.inFlight, func(_ network.RequestID, r *webRequest) bool { return r.loader != e.Frame.LoaderID })
	for _, f := range t.frames {
		if f.parent == t.top {
			t.dropFrame(f.id)
		}
	}
	if t.top.site != "" {
		t.visits = appendBounded(t.visits, visit{t.top.url, time.Now()})
	}
}

// permit returns the full address, once its site is approved.
func (w *web) permit(c *call, typed string) (string, error) {
	address, err := pageAddress(typed)
	if err != nil {
		return "", err
	}
	return address, w.gate.allow(c, siteOf(address, ""))
}

// arrive waits until the top frame's navigation, if there is one, has a document.
func (t *tab) arrive(c *call, limit time.Duration) error {
	for {
		var since time.Duration
		var requested bool
		err := t.until(c, limit, func() bool {
			since, requested = time.Since(t.requested), t.phase == navRequested
			return t.phase != navPending && t.phase != navParsing || t.dialog != nil
		})
		if err != nil || !requested {
			return err
		}
		if err = t.until(c, requestedLimit-since, func() bool { return t.phase != navRequested }); errors.Is(err, errWaitOver) {
			t.locked(func() {
				if t.phase == navRequested {
					t.phase = navIdle
				}
			})
		} else if err != nil {
			return err
		}
	}
}

// ready is arrive for those who can work with half a document.
func (t *tab) ready(c *call) error {
	const patience = 10 * time.Second
	err := t.arrive(c, patience)
	if !errors.Is(err, errWaitOver) {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.phase == navPending {
		return fmt.Errorf("tab %s has waited %v for %s; try again, or go elsewhere with goto()", t.id, patience, shortLine(t.mask(t.destination), 200))
	}
	t.phase = navLoading
	t.out.note(fmt.Sprintf("tab %s is still loading its document", t.id))
	return nil
}

type navigation struct {
	aim
	URL string `json:"url"`
	By  int    `json:"by"`
}

// whileNavigating is the obstacle of a call that a crashed tab can take.
func (t *tab) whileNavigating() error {
	if t.crashed && t.gone == nil {
		return nil
	}
	return t.obstacle()
}

func (t *tab) navigate(c *call, n navigation) error {
	address, err := t.permit(c, n.URL)
	if err != nil {
		return err
	}
	return t.leave(c, n.timeout(navigationLimit), address, func(reply func(*cdproto.Message)) {
		t.session.post(page.Navigate.Method, page.NavigateParams{URL: address}, reply)
	})
}

func (t *tab) travel(c *call, n navigation) error {
	history, err := getUnless(c, t, t.session, send(t.session, page.GetNavigationHistory, cdp.Empty{}), t.whileNavigating)
	if err != nil {
		return err
	}
	//nolint:staticcheck // the vendor's wording
	switch to := int(history.CurrentIndex) + n.By; {
	case to < 0, to == 0 && n.By < 0 && history.Entries[0].URL == "about:blank":
		return errors.New("Cannot navigate back: no previous page in history.")
	case to >= len(history.Entries):
		return errors.New("Cannot navigate forward: no next page in history.")
	default:
		entry := history.Entries[to]
		if err := t.gate.allow(c, siteOf(entry.URL, "")); err != nil {
			return err
		}
		return t.leave(c, navigationLimit, entry.URL, func(reply func(*cdproto.Message)) {
			if n.By == 0 {
				t.session.post(page.Reload.Method, page.ReloadParams{}, reply)
			} else {
				t.session.post(page.NavigateToHistoryEntry.Method, page.NavigateToHistoryEntryParams{EntryID: entry.ID}, reply)
			}
		})
	}
}

// loosen stops a script that the page is stuck in. That cannot be done once a
// navigation is waiting for the page.
func (t *tab) loosen(c *call) error {
	_, err := getUnless(c, t, t.session, send(t.session, runtime.Evaluate, runtime.EvaluateParams{Expression: "0"}), t.leaving)
	if errors.Is(err, errStuck) {
		t.out.note(fmt.Sprintf("tab %s %v before it navigated", t.id, errStuck))
	}
	return context.Cause(c) // all else is for the navigation to find out
}

// leave starts a navigation and waits for its document.
func (t *tab) leave(c *call, limit time.Duration, address string, start func(reply func(*cdproto.Message))) (err error) {
	var (
		before  int
		replied bool
		result  page.NavigateResult
		failure error
	)
	if err := t.loosen(c); err != nil {
		return err
	}
	t.locked(func() {
		before, t.refusal, err = t.navigations, nil, cmp.Or(context.Cause(c), t.whileNavigating())
		t.crashed = t.crashed && err != nil // from here on, a crash is a new one
	})
	if err != nil {
		return err
	}
	start(func(m *cdproto.Message) {
		t.locked(func() {
			result, failure = decodeReply[page.NavigateResult](m)
			replied = true
			t.changed.notify()
		})
	})
	left := t.gate.limit(limit)
	var outcome error
	for stuckAt := stuckLimit; ; stuckAt = left() {
		err = t.until(c, min(left(), stuckAt), func() bool {
			if outcome = cmp.Or(t.obstacle(), t.refusal, failure); outcome == nil && result.ErrorText != "" && !result.IsDownload {
				outcome = cannotOpen(t.id, t.mask(address), result.ErrorText)
			}
			return outcome != nil || result.IsDownload || replied && t.navigations > before && t.phase != navPending && t.phase != navParsing
		})
		if !errors.Is(err, errWaitOver) || left() <= 0 {
			break
		}
		send(t.session, runtime.TerminateExecution, cdp.Empty{}) // a page in a loop does not let go
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if result.IsDownload {
		t.acted = t.top
	}
	switch {
	case err == nil:
		return outcome
	case t.navigations > before && errors.Is(err, errWaitOver):
		t.phase = navLoading
		t.out.note(fmt.Sprintf("tab %s is still loading its document", t.id))
		return nil
	case t.navigations == before:
		send(t.session, page.StopLoading, cdp.Empty{}) // or it would arrive during some later job
		t.phase = navIdle
	}
	if errors.Is(err, errWaitOver) {
		return fmt.Errorf("Timed out waiting for tab %s to navigate to %s.", t.id, t.mask(address)) //nolint:staticcheck // the vendor's wording
	}
	t.out.note(fmt.Sprintf("tab %s was still waiting for %s", t.id, t.mask(address)))
	return err
}

func cannotOpen(tab, address, reason string) error {
	advice := ""
	switch {
	case strings.Contains(reason, "ERR_CERT"), strings.Contains(reason, "ERR_SSL"):
		advice = "; the browser does not trust the site's certificate: have the user trust its issuer, or for a test server add its key with --ignore-certificate-errors-spki-list to browser.args"
	case strings.Contains(reason, "ERR_CONNECTION_REFUSED"):
		advice = "; is the server running?"
	case strings.Contains(reason, "ERR_NAME_NOT_RESOLVED"):
		advice = "; check the host's name, the network and the proxy"
	}
	return fmt.Errorf("Browser Use cannot open %s in tab %s. Browser reported: %s%s", shortLine(address, 300), tab, reason, advice) //nolint:staticcheck // the vendor's wording
}

func (t *tab) address(c *call, _ aim) (address string, err error) {
	err = t.ready(c)
	t.locked(func() { address = t.mask(cmp.Or(t.top.url, "about:blank")) })
	return address, err
}

func (t *tab) readTitle(c *call, _ aim) (string, error) {
	title, _, err := askAt[string](c, t, aim{}, "title", func(aim) any { return nil })
	return title, err
}
