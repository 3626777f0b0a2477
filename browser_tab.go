package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"
)

// A tab is a page and its frames, as the browser's events have told of them. The
// web's mutex guards it.
type tab struct {
	*web
	browser *browser
	id      string
	target  target.ID
	session cdpSession
	top     *frame
	turn    chan struct{} // held by one action or observation at a time

	// The holder of the turn owns these.
	seen      baseline
	nextIndex int
	floor     int // indices below it are of earlier pages
	spans     []indexSpan

	sessions    []cdpSession // its own, and those of frames in other processes
	frames      map[cdp.FrameID]*frame
	ours        bool // the runtime or one of its pages opened it
	managed     bool
	unannounced bool
	forDownload bool // it was opened for one, which went to its opener
	opener      *tab
	openerSite  string
	stirred     bool    // something has happened since it last settled
	acted       *frame  // where input went since then
	scale       float64 // of the last screenshot, by which points are read
	crashed     bool
	gone        error
	dialog      *dialog
	chooser     *chooser
	dragged     *input.DragData
	logs        []logEntry
	requests    []*webRequest
	inFlight    map[network.RequestID]*webRequest
	traffic     int // counts requests that began or ended
	transfers   []*download
	expected    int // downloads that the page has asked for and that have yet to begin
	navigationState
}

type frame struct {
	id          cdp.FrameID
	parent      *frame
	url, site   string
	main, agent world
	attaching   bool          // it is in another process, and may have loaded before its worlds are there
	known       *discoveries  // in this document
	walked      *documentWalk // its last, which the holder of the turn owns
}

// A world is one of a document's JavaScript contexts. Calls name it by its unique
// id, so none can land in a later document that was never approved.
type world struct {
	session cdpSession
	id      runtime.ExecutionContextID
	unique  string
}

var (
	errTabClosed = errors.New("was closed")
	errWaitOver  = errors.New("the wait is over")
	errStuck     = errors.New("was stuck")
	errLeaving   = errors.New("the page began to navigate")
)

func (t *tab) errCrashed() error {
	return fmt.Errorf("tab %s has crashed; reload() or goto() brings it back, and other tabs and variables are unharmed", t.id)
}

func (t *tab) forget(why error) {
	t.gone = why
	t.tabs = slices.DeleteFunc(t.tabs, func(other *tab) bool { return other == t })
	t.changed.notify()
}

func (t *tab) close(c *call, _ aim) error {
	if !t.ours {
		return fmt.Errorf("tab %s is the user's own, and cuad never closes those", t.id)
	}
	if _, err := browserCall(c, t.browser, target.CloseTarget, target.CloseTargetParams{TargetID: t.target}); err != nil {
		return err
	}
	if errors.Is(t.until(c, waitLimit, func() bool { return false }), errWaitOver) { // else the tab is gone
		return fmt.Errorf("tab %s has not closed within %v; `cuad stop` ends its browser", t.id, waitLimit)
	}
	return nil
}

// until waits for a condition on the tab's state, which it tests under the mutex.
func (t *tab) until(ctx context.Context, limit time.Duration, met func() bool) error {
	left := t.gate.limit(limit)
	t.mu.Lock()
	defer t.mu.Unlock()
	for !met() {
		if t.gone != nil {
			return t.gone
		} else if left() <= 0 {
			return errWaitOver
		}
		round, cancel := context.WithTimeout(ctx, max(left(), time.Millisecond))
		_ = t.changed.wait(round, &t.mu) // the loop finds out why it ended
		cancel()
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
	return nil
}

// obstacle is what keeps the page from answering, under the mutex.
func (t *tab) obstacle() error {
	switch {
	case t.gone != nil:
		return t.gone
	case t.crashed:
		return t.errCrashed()
	case t.dialog != nil:
		return fmt.Errorf("tab %s %w: %s", t.id, errDialog, t.dialog)
	}
	return nil
}

// worldLimit is how long a document may take to get its worlds.
const worldLimit = 2 * time.Second

// enter returns a copy of f as it is now, if its document may be used. The top
// frame may ask a person for that; any other has to be approved already.
func (t *tab) enter(c *call, f *frame) (*frame, error) {
	var now frame
	var obstacle error
	err := t.until(c, worldLimit, func() bool {
		now, obstacle = *f, t.obstacle()
		return obstacle != nil || t.frames[f.id] == nil || now.agent.unique != "" && now.main.unique != ""
	})
	switch {
	case obstacle != nil:
		return nil, obstacle
	case errors.Is(err, errWaitOver), err == nil && now.agent.unique == "":
		return nil, &problem{"its document is not there", true}
	case err != nil:
		return nil, err
	case f == t.top:
		return &now, t.gate.allow(c, now.site)
	case !t.gate.granted(c, now.site):
		return nil, fmt.Errorf("that is in a frame of %s, which is not approved; ask with: %s", now.site, askForAccess(now.site))
	}
	return &now, nil
}

func askForAccess(site string) string { return fmt.Sprintf("await cua.requestAccess(%q)", site) }
