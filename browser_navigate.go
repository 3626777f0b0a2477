package main

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"strings"
	"time"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
)

// These are the navigations that a script starts.

const usualNavigationLimit = 30 * time.Second

type navigateArguments struct {
	addressArguments
	loadOption
}

// approveAddress completes an address as it was typed, and returns it once its site is approved.
func approveAddress(c *call, typed string) (string, error) {
	address, err := pageAddress(typed)
	if err != nil {
		return "", err
	}
	if parsed, err := url.Parse(address); err == nil && parsed.User != nil {
		password, _ := parsed.User.Password()
		c.rememberPassword(password)
	}
	return address, c.runtime.gate.allowSite(c, siteOf(address, ""))
}

func gotoURL(c *call, t *tab, a navigateArguments) error {
	address, err := approveAddress(c, a.URL)
	if err != nil {
		return err
	}
	return navigateAndLoad(c, t, a.loadOption, func() error { return t.navigation.goTo(c, address, a.WaitUntil) })
}

func goBack(c *call, t *tab, option loadOption) error {
	return navigateAndLoad(c, t, option, func() error { return t.navigation.goThroughHistory(c, -1, option.WaitUntil) })
}

func goForward(c *call, t *tab, option loadOption) error {
	return navigateAndLoad(c, t, option, func() error { return t.navigation.goThroughHistory(c, 1, option.WaitUntil) })
}

// navigateAndLoad waits for more than the document only if the script asked for that.
func navigateAndLoad(c *call, t *tab, option loadOption, navigate func() error) error {
	left := t.gate.countdown(c.timeoutOr(usualNavigationLimit))
	if err := t.dialogs.dismissUnapproved(c); err != nil {
		return err
	}
	if err := navigate(); err != nil || option.WaitUntil == "" {
		return err
	}
	return t.navigation.waitForState(c, option.WaitUntil, left())
}

// goTo goes to an address that has been approved.
func (n *navigation) goTo(c *call, address string, until loadState) error {
	t := n.tab
	address = t.withoutAccount(address)
	if strings.HasPrefix(address, blankPage) {
		t.withLock(func() { t.frames.recordMakerLocked(t.frames.top, address, "") })
	}
	return n.navigate(c, address, until, page.Navigate.Method, page.NavigateParams{URL: address})
}

// goThroughHistory goes back or forward by steps. With 0 it reloads.
func (n *navigation) goThroughHistory(c *call, steps int, until loadState) error {
	t := n.tab
	reply := cdpSend(t.session, page.GetNavigationHistory, cdp.Empty{})
	history, err := reply.awaitUnless(c, t, t.session, n.obstacleLocked)
	if err != nil {
		return err
	}
	to := int(history.CurrentIndex) + steps
	// The blank page that a new tab starts on is no part of its history.
	if to < 0 || steps < 0 && to == 0 && history.Entries[0].URL == blankPage {
		return vendorErrorf("Cannot navigate back: no previous page in history.")
	}
	if to >= len(history.Entries) {
		return vendorErrorf("Cannot navigate forward: no next page in history.")
	}
	entry := history.Entries[to]
	if err := t.gate.allowSite(c, siteOfListed(entry.URL)); err != nil {
		return err
	}
	if steps == 0 {
		return n.navigate(c, entry.URL, until, page.Reload.Method, page.ReloadParams{})
	}
	params := page.NavigateToHistoryEntryParams{EntryID: entry.ID}
	err = n.navigate(c, entry.URL, until, page.NavigateToHistoryEntry.Method, params)
	t.withLock(func() {
		if err == nil && n.answersForm && t.frames.top.isErrorPage {
			err = errFormAnswerGone(t)
		}
	})
	return err
}

// obstacleLocked is the tab's, except that a crashed tab can be navigated.
func (n *navigation) obstacleLocked() error {
	if n.tab.crashed && n.tab.gone == nil {
		return nil
	}
	return n.tab.obstacleLocked()
}

// A navigationAttempt is one command to navigate, and what has come of it. The manager's mutex guards it.
type navigationAttempt struct {
	navigation  *navigation
	address     string
	countBefore int
	until       loadState // what the script asked to wait for, if anything

	replied bool
	reply   page.NavigateResult
	failure error
	refusal error // why cuad itself ended it
}

// navigate sends a command that starts a navigation, and waits for its document.
func (n *navigation) navigate(c *call, address string, until loadState, method string, params any) error {
	t := n.tab
	attempt, err := n.beginAttempt(c, address)
	if err != nil {
		return err
	}
	attempt.until = until
	t.session.post(method, params, func(reply *cdproto.Message) {
		t.withLock(func() {
			attempt.reply, attempt.failure = decodeReply[page.NavigateResult](reply)
			attempt.replied = true
			t.manager.changed.notifyLocked()
		})
	})

	err = attempt.wait(c, t.gate.countdown(c.timeoutOr(usualNavigationLimit)))
	t.withLock(func() { err = attempt.concludeLocked(err) })
	return err
}

func (n *navigation) beginAttempt(ctx context.Context, address string) (*navigationAttempt, error) {
	t := n.tab
	t.manager.mu.Lock()
	defer t.manager.mu.Unlock()
	if err := cmp.Or(context.Cause(ctx), n.obstacleLocked()); err != nil {
		return nil, err
	}
	n.refusal = nil
	n.challenge = nil
	t.frames.top.request = nil
	t.crashed = false // from here on, a crash is a new one
	n.attempt = &navigationAttempt{navigation: n, address: address, countBefore: n.count}
	return n.attempt, nil
}

// wait stops the old page's script if that, and nothing else, has long held the navigation up.
func (a *navigationAttempt) wait(ctx context.Context, left func() time.Duration) error {
	t := a.navigation.tab
	for {
		err := t.waitUntil(ctx, min(left(), stuckLimit), func() bool { return a.isOverLocked() || !a.isHeldLocked() })
		if errors.Is(err, errTimedOut) && left() > 0 {
			t.withLock(func() { t.liveness.probeLocked(t.session) })
			t.liveness.stopScript(t.session, toLeave)
			continue
		}
		if err != nil {
			return err
		}
		var isOver bool
		err = t.waitUntil(ctx, left(), func() bool {
			isOver = a.isOverLocked()
			return isOver || a.isHeldLocked()
		})
		if err != nil || isOver {
			return err
		}
	}
}

// isHeldLocked reports whether the old page is all that the navigation can be waiting for.
func (a *navigationAttempt) isHeldLocked() bool {
	t := a.navigation.tab
	isUnanswered := func(r *webRequest) bool { return t.network.isTopDocument(r) && r.Status == 0 }
	isWaitingElsewhere := t.dialogs.open != nil || t.network.findLocked(isUnanswered) != nil
	return !a.hasArrivedLocked() && !isWaitingElsewhere && !t.liveness.walking[t.session]
}

func (a *navigationAttempt) hasArrivedLocked() bool { return a.navigation.count > a.countBefore }

// failureLocked returns why the navigation will not arrive, if that is known.
func (a *navigationAttempt) failureLocked() error {
	t := a.navigation.tab
	if err := cmp.Or(t.obstacleLocked(), a.refusal, a.navigation.refusal, a.failure); err != nil {
		return err
	}
	if a.reply.ErrorText != "" && !a.reply.IsDownload {
		return errCannotOpen(t.id, a.address, a.reply.ErrorText)
	}
	return nil
}

func (a *navigationAttempt) isOverLocked() bool {
	isFarEnough := a.until == loadStateCommit || !a.navigation.awaitsDocumentLocked()
	isThere := a.replied && a.hasArrivedLocked() && isFarEnough
	return isThere || a.reply.IsDownload || a.failureLocked() != nil
}

// concludeLocked returns the navigation's outcome, given how the wait for it ended.
func (a *navigationAttempt) concludeLocked(waitErr error) error {
	n := a.navigation
	t := n.tab
	n.attempt = nil
	n.stopAutoReloadLocked()
	if a.reply.IsDownload {
		t.activity.actedOn = t.frames.top
	}
	if waitErr == nil {
		return cmp.Or(n.challenge, a.failureLocked())
	}
	timedOut := errors.Is(waitErr, errTimedOut)
	if timedOut && a.hasArrivedLocked() && a.until == "" {
		n.acceptPartialDocumentLocked()
		return nil
	}
	if !a.hasArrivedLocked() {
		cdpSend(t.session, page.StopLoading, cdp.Empty{}) // or it would arrive during some later job
		n.phase = navigationIdle
	}
	if timedOut {
		return vendorErrorf("Timed out waiting for tab %s to navigate to %s.", t.id, a.address)
	}
	t.notef("was still waiting for %s", a.address)
	return waitErr
}

func errCannotOpen(tabID, address, reason string) error {
	const maxShownAddress = 300
	var advice string
	switch {
	case strings.Contains(reason, "ERR_CERT"), strings.Contains(reason, "ERR_SSL"):
		advice = "; the browser does not trust the site's certificate: " + certificateAdvice
	case strings.Contains(reason, "ERR_CONNECTION_REFUSED"):
		advice = "; is the server running?"
	case strings.Contains(reason, "ERR_NAME_NOT_RESOLVED"):
		advice = "; check the host's name, the network and the proxy"
	}
	return vendorErrorf("Browser Use cannot open %s in tab %s. Browser reported: %s%s",
		shortLine(address, maxShownAddress), tabID, reason, advice)
}

func readURL(c *call, t *tab, _ none) (string, error) {
	err := t.settle(c)
	var address string
	t.withLock(func() { address = t.visibleAddressLocked(t.frames.top.url) })
	return cmp.Or(address, blankPage), err
}

const titleRequest pageRequest[target, string] = "title"

func readTitle(c *call, t *tab, _ none) (string, error) {
	if err := t.settle(c); err != nil {
		return "", err
	}
	title, _, err := titleRequest.queryAt(c, t, target{}, targetOnly)
	return title, err
}
