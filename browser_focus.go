package main

import (
	"context"
	"slices"
	"time"

	"github.com/chromedp/cdproto/cdp"
)

// A Tab key hands the focus to a frame in another process only after the key is done. Meanwhile no element has the
// focus, so a check of where the next key goes would miss that frame, though the key would reach it.

const (
	// focusLandingLimit is waited out only by a Tab key that leaves the page's last control.
	focusLandingLimit = 500 * time.Millisecond
	askForFocusEvery  = 5 * time.Millisecond
)

// A focusPlace is where the focus is in one document.
type focusPlace struct {
	Frame       cdp.FrameID `json:"frame"` // set if it is in a child frame
	IsOnElement bool        `json:"onElement"`
}

const focusPlaceRequest pageRequest[none, focusPlace] = "focusPlace"

// waitForFocusToLand has no error, since the key was sent whatever is wrong with a frame.
func waitForFocusToLand(ctx context.Context, t *tab) {
	var others []cdpSession
	t.withLock(func() { others = slices.Clone(t.frames.sessions) })
	others = slices.DeleteFunc(others, func(s cdpSession) bool { return s == t.session })
	if len(others) == 0 {
		return
	}
	for _, s := range others {
		_, _ = ping(s).await(ctx, t, s) // a busy frame takes the focus late
	}
	for deadline := time.Now().Add(focusLandingLimit); isFocusNowhere(ctx, t) && time.Now().Before(deadline); {
		sleep(ctx, askForFocusEvery)
	}
}

// isFocusNowhere follows the focus through the frames. It returns false if that leads to one that cannot be asked.
func isFocusNowhere(ctx context.Context, t *tab) bool {
	d, err := t.frames.enter(ctx, t.frames.top)
	for err == nil {
		var place focusPlace
		var child *document
		child, err = d.enterChild(ctx, func() (_ cdp.FrameID, err error) {
			place, err = focusPlaceRequest.query(ctx, d, none{})
			return place.Frame, err
		})
		if child == d {
			return err == nil && !place.IsOnElement
		}
		d = child
	}
	return false
}
