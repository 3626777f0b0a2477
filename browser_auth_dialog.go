package main

import (
	"context"
	"slices"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
)

// To hold every request would slow each one, and would copy each upload. So the first time that a site asks a script
// or an image for an account, the browser does open its dialog, and sends no event.
// The signs are a request with no answer and a page that gets no input. Stopping the request closes the dialog.

const (
	// lookForDialogEvery is also how long a request has to be unanswered for the first look.
	lookForDialogEvery = 500 * time.Millisecond
	// latestLook is the age of a request past which its server is no longer expected to ask for an account.
	latestLook = 2 * writeLimit
	// probeKeyCode is a virtual key code that is assigned to no key.
	probeKeyCode = 0xE8

	beginInputProbeRequest  pageRequest[none, bool] = "beginInputProbe"
	missedInputProbeRequest pageRequest[none, bool] = "missedInputProbe"
)

// mayBeChallengedLocked reports whether a request could be what a dialog is open for.
func (l *networkLog) mayBeChallengedLocked(r *webRequest) bool {
	isHeld := r.Type == documentRequest || l.tab.browser.accounts[originOf(r.URL)] != nil
	return r.Status == 0 && !isHeld && time.Since(r.began) < latestLook
}

func (l *networkLog) watchForAuthDialogLocked() {
	if l.isWatching {
		return
	}
	l.isWatching = true
	time.AfterFunc(lookForDialogEvery, func() {
		// A look that fails is made again, and an action that runs into the dialog says so itself.
		_ = recovering("looking for the browser's dialog", func() error {
			return l.closeAuthDialog(context.Background())
		})
		l.tab.withLock(func() {
			l.isWatching = false
			if l.tab.gone == nil && l.findLocked(l.mayBeChallengedLocked) != nil {
				l.watchForAuthDialogLocked()
			}
		})
	})
}

// suspectsLocked returns the requests that a dialog may be open for, the oldest first.
// It returns none while stopping them would cancel a write that may be healthy.
func (l *networkLog) suspectsLocked() (suspects []*webRequest) {
	for _, r := range l.inFlight {
		if l.mayBeChallengedLocked(r) {
			suspects = append(suspects, r)
		}
	}
	slices.SortFunc(suspects, func(a, b *webRequest) int { return a.began.Compare(b.began) })
	isYoungWrite := func(r *webRequest) bool { return r.isWrite() && time.Since(r.began) < writeLimit }
	if len(suspects) > 1 && slices.ContainsFunc(suspects, isYoungWrite) {
		return nil
	}
	return suspects
}

// takeLookLocked reports whether it is time to look. It is each time that a request has doubled its age.
func (l *networkLog) takeLookLocked() (isDue bool) {
	for _, r := range l.suspectsLocked() {
		if age := time.Since(r.began); age >= max(2*r.ageAtLook, lookForDialogEvery) {
			r.ageAtLook = age
			isDue = true
		}
	}
	return isDue
}

func (l *networkLog) closeAuthDialog(ctx context.Context) error {
	t := l.tab
	var isSuspected bool
	t.withLock(func() { isSuspected = l.takeLookLocked() && t.gate.remembers(t.frames.top.site) })
	if !isSuspected || t.manager.leavesPromptsToPerson() {
		return nil
	}
	// An action may have moved the focus to a frame and back during one look.
	for range 2 {
		if isDeaf, err := t.isDeaf(ctx); !isDeaf {
			return err
		}
	}
	t.withLock(func() {
		suspects := l.suspectsLocked()
		if len(suspects) == 0 || t.obstacleOrLeavingLocked() != nil {
			return
		}
		for _, r := range suspects {
			t.browser.setAccountLocked(originOf(r.URL), nil)
			if t.gate.remembers(r.site) {
				t.notef("had %s stopped, to close the browser's own dialog", r.endpoint())
			}
		}
		cdpSend(t.session, page.StopLoading, cdp.Empty{})
		if newest := suspects[len(suspects)-1]; t.gate.remembers(newest.site) {
			t.manager.out.note(errWantsAccount(t, originOf(newest.URL)).Error())
		}
	})
	return nil
}

// isDeaf reports whether the browser is known to keep input from the page.
func (t *tab) isDeaf(ctx context.Context) (bool, error) {
	d, err := t.frames.enter(ctx, t.frames.top)
	if err != nil {
		return false, err
	}
	if wouldArrive, err := beginInputProbeRequest.verify(ctx, d, none{}); wouldArrive == nil || !*wouldArrive {
		return false, err
	}
	t.updateGuards(ctx, siteVerdicts{}) // a frame may yet take the focus
	probe := input.DispatchKeyEventParams{Type: "keyUp", WindowsVirtualKeyCode: probeKeyCode}
	if _, err := cdpCall(ctx, t, t.session, input.DispatchKeyEvent, probe); err != nil {
		return false, err
	}
	missed, err := missedInputProbeRequest.verify(ctx, d, none{})
	return missed != nil && *missed, err
}
