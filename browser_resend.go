package main

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
)

// No request for a document is sent again unless a script or a person asks for just that.

type reloadArguments struct {
	loadOption
	Resubmit bool `json:"resubmit"`
}

func reloadPage(c *call, t *tab, a reloadArguments) error {
	var err error
	t.withLock(func() {
		if t.navigation.answersForm && !a.Resubmit {
			err = errWouldResubmit(t)
			return
		}
		t.navigation.mayResubmit = a.Resubmit
	})
	if err != nil {
		return err
	}
	defer t.withLock(func() { t.navigation.mayResubmit = false })
	return navigateAndLoad(c, t, a.loadOption, func() error { return t.navigation.goThroughHistory(c, 0, a.WaitUntil) })
}

func errWouldResubmit(t *tab) error {
	return fmt.Errorf("tab %s was not reloaded, since that would send its form (a POST) a second time; "+
		"goto() an address to see what came of the first, or use reload({resubmit: true}) if you mean to", t.id)
}

func errFormAnswerGone(t *tab) error {
	return fmt.Errorf("tab %s is on the answer to a form (a POST), which the browser has not kept; nothing was sent, "+
		"and only reload({resubmit: true}) would send the form a second time", t.id)
}

// wasPostLocked reports whether a document is the answer to a POST. After a redirect it is not, as a rule.
func (l *networkLog) wasPostLocked(loader cdp.LoaderID) bool {
	for _, r := range slices.Backward(l.requests) {
		if r.Type == documentRequest && r.loader == loader {
			return r.Method == http.MethodPost
		}
	}
	return false
}

// refuseResubmissionLocked stops a reload that would send a form again, whoever began it, and reports whether it did.
func (t *tab) refuseResubmissionLocked(r heldRequest) bool {
	f := t.frames.getLocked(r.FrameID)
	isResubmission := f.isReloading && r.Request.Method == http.MethodPost
	if !isResubmission || t.navigation.mayResubmit || t.manager.leavesPromptsToPerson() {
		return false
	}
	switch {
	case f == t.frames.top && t.navigation.attempt != nil:
		t.navigation.attempt.refusal = errWouldResubmit(t)
	case f == t.frames.top:
		t.manager.out.note(errWouldResubmit(t).Error())
	case t.gate.remembers(f.site):
		t.notef("has a frame that was not reloaded, since that would send its form (a POST) a second time")
	}
	r.abort()
	return true
}

// stopAutoReloadLocked keeps an error page from reloading itself. The browser drops that plan when loading is stopped.
// A browser that the runtime starts has a flag for this, but one that it attaches to has not.
func (n *navigation) stopAutoReloadLocked() {
	t := n.tab
	if t.browser.process == nil && t.frames.top.isErrorPage && n.phase == navigationIdle && n.attempt == nil {
		cdpSend(t.session, page.StopLoading, cdp.Empty{})
	}
}
