package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	cdptarget "github.com/chromedp/cdproto/target"
)

// A tab is a page and its frames, as the browser's events have told of them. It is a surface.
type tab struct {
	manager  *tabManager
	gate     *gate
	browser  *browser
	id       string // the script's name for it
	targetID cdptarget.ID
	session  cdpSession
	actions  actionQueue

	// The operation whose turn it is owns these.
	seen    baselines
	indices indexTable

	// The manager's mutex guards the rest.
	frames     frameTree
	navigation navigation
	network    networkLog
	console    consoleLog
	dialogs    dialogState
	downloads  downloadList
	activity   activity
	liveness   liveness
	notices    noticeLog
	guard      inputGuard

	invalidField    string       // for which the browser held a form back, until the next operation
	chooser         *fileChooser // the latest that was opened, until it gets files
	frameWatch      *frameWatch  // set while a screenshot is taken
	screenshotScale float64      // of the last screenshot, by which points are read

	ours           bool // the runtime opened it, or one of the runtime's pages did
	managed        bool // it has been set up; a user's own tab is not until a script claims it
	unannounced    bool // a page opened it, and the agent has yet to be told
	opener         *tab
	onlyDownloaded bool // it was opened for a download, which went to its opener
	isOpeningApp   bool // the next tab that it opens is only for a link to an app
	crashed        bool
	gone           error // why it is no longer there
}

var (
	errTabClosed = errors.New("was closed")
	errTimedOut  = errors.New("the time is up")
	errLeaving   = errors.New("the page began to navigate")
)

func (m *tabManager) newTabLocked(b *browser, targetID cdptarget.ID, sessionID cdptarget.SessionID) *tab {
	m.lastTabID++
	t := &tab{
		manager:         m,
		gate:            m.gate,
		browser:         b,
		id:              strconv.Itoa(m.lastTabID),
		targetID:        targetID,
		session:         cdpSession{b.session.conn, sessionID},
		screenshotScale: 1,
	}
	t.frames = frameTree{tab: t, byID: map[cdp.FrameID]*frame{}, sessions: []cdpSession{t.session}}
	t.frames.makers = map[madeAddress]string{}
	t.frames.top = t.frames.getLocked(cdp.FrameID(targetID)) // a tab's own id is that of its top frame
	t.navigation.tab = t
	t.network = networkLog{
		tab:        t,
		inFlight:   map[network.RequestID]*webRequest{},
		history:    map[endpoint]endpointHistory{},
		submitting: map[cdp.FrameID]bool{},
		unprompted: map[uint64]int{},
	}
	t.liveness = liveness{tab: t, probes: map[cdpSession]*probe{}, walking: map[cdpSession]bool{}}
	t.guard.until = map[world]time.Time{}
	t.console.tab = t
	t.notices.tab = t
	t.dialogs.tab = t
	t.downloads.tab = t
	t.activity.tab = t
	m.tabs = append(m.tabs, t)
	return t
}

func (t *tab) handle() handle {
	type fields struct {
		ID string `json:"id"`
	}
	return handle{Kind: kindOfTab, Ref: reference{Tab: t.id}, Fields: fields{t.id}}
}

func (t *tab) queue() *actionQueue   { return &t.actions }
func (t *tab) baselines() *baselines { return &t.seen }

// approve checks the site that the tab is on. A page can navigate at any moment, so each document is checked
// again when it is entered.
func (t *tab) approve(c *call, isAction bool) error {
	var site string
	var refusal error
	t.withLock(func() {
		site = t.frames.top.site
		if isAction {
			refusal = t.frames.top.checkActionLocked(t)
		}
	})
	return cmp.Or(t.gate.allowSite(c, site), refusal)
}

func (t *tab) withLock(f func()) { t.manager.withLock(f) }

// notef adds a note that starts with the tab's name.
func (t *tab) notef(format string, args ...any) {
	t.noteAs(plainNote, format, args...)
}

// noteAs is notef for a kind of note that has room of its own in a reply.
func (t *tab) noteAs(kind noteKind, format string, args ...any) {
	t.manager.out.noteAs(kind, "tab "+t.id+" "+fmt.Sprintf(format, args...))
}

// waitUntil waits for a condition on the tab's state, which it tests under the mutex.
// It returns errTimedOut after limit, and the reason if the tab is gone.
func (t *tab) waitUntil(ctx context.Context, limit time.Duration, isMetLocked func() bool) error {
	left := t.gate.countdown(limit)
	m := t.manager
	m.mu.Lock()
	defer m.mu.Unlock()
	for !isMetLocked() {
		if t.gone != nil {
			return t.gone
		}
		if left() <= 0 {
			return errTimedOut
		}
		round, cancel := context.WithTimeout(ctx, max(left(), time.Millisecond))
		_ = m.changed.waitLocked(round, &m.mu) // the loop finds out why it ended
		cancel()
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
	return nil
}

// obstacleLocked returns what keeps the page from answering, if anything does.
func (t *tab) obstacleLocked() error {
	switch {
	case t.gone != nil:
		return t.gone
	case t.crashed:
		return errCrashed(t)
	case t.dialogs.blocksLocked():
		return fmt.Errorf("tab %s %w: %s", t.id, errDialog, t.dialogs.open)
	}
	return nil
}

// obstacleOrLeavingLocked is obstacleLocked for a command that the browser would hold back during a navigation.
func (t *tab) obstacleOrLeavingLocked() error {
	if t.navigation.phase == navigationPending {
		return errLeaving
	}
	return t.obstacleLocked()
}

func errCrashed(t *tab) error {
	return fmt.Errorf("tab %s has crashed; reload() or goto() brings it back, and other tabs and variables are intact",
		t.id)
}

// hasMovedOn reports whether err says only that the page did something in response to an action:
// it navigated, closed, or opened a dialog. The action has then taken effect, and must not be made again.
func hasMovedOn(err error) bool {
	return isDocumentGone(err) ||
		errors.Is(err, errDialog) || errors.Is(err, errTabClosed) || errors.Is(err, errLeaving)
}
