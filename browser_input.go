package main

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
)

// A gesture is real input on its way to a page. Its events are sent without waiting for each other,
// unless the tab has a frame that is not approved; see browser_input_guard.go.
type gesture struct {
	ctx       context.Context // of the call that makes it
	tab       *tab
	document  *document // the one that the input is meant for
	modifiers int64     // the bits of the modifier keys that are down
	sent      []pendingReply[cdp.Empty]
	tabbed    bool // the Tab key was pressed, which may have moved the focus to another frame
	hasKeys   bool // keys were sent since the last wait

	verdicts    siteVerdicts
	isGuarded   bool            // the tab has had a frame that is not approved
	isUnchecked bool            // the route of the latest event could not be checked
	refusal     error           // why an event was held back; until the next wait, only releases follow it
	unpressed   map[string]bool // the keys and buttons whose press was held back

	dialogsBefore int // how many the tab had opened when the gesture began
	mouseSent     int64
	mouseAnswered atomic.Int64
	overtaken     atomic.Bool // a mouse event was answered before an earlier one
}

// beginGesture fails for a call that has been stopped, so that a gesture is sent whole or not at all.
func (d *document) beginGesture(ctx context.Context) (*gesture, error) {
	d.tab.activity.markActedOn(d.frame)
	g := &gesture{ctx: ctx, tab: d.tab, document: d, verdicts: siteVerdicts{}, unpressed: map[string]bool{}}
	d.tab.withLock(func() {
		g.dialogsBefore = d.tab.dialogs.count
		d.tab.guard.swallowed = nil
	})
	return g, context.Cause(ctx)
}

// wait returns when the page has handled all that was sent.
// Input that opened a dialog or closed the tab has been handled, and must not be sent again.
func (g *gesture) wait(ctx context.Context) error {
	if movedOn, err := g.waitForReplies(ctx); movedOn || err != nil {
		return cmp.Or(err, g.takeRefusal(ctx))
	}
	g.waitForFocus(ctx)
	if err := g.takeRefusal(ctx); err != nil {
		return err
	}
	// The keys that are held during a click go wherever the focus is, so there the press is checked instead.
	if g.hasKeys && g.mouseSent == 0 {
		g.hasKeys = false
		return g.document.checkReceived(ctx, keyInput)
	}
	return nil
}

func (g *gesture) waitForFocus(ctx context.Context) {
	if g.tabbed {
		g.tabbed = false
		waitForFocusToLand(ctx, g.tab)
	}
}

// optionally sends events that the action can do without, so that it does not fail if they are held back.
func (g *gesture) optionally(send func()) {
	refusal := g.refusal
	send()
	g.refusal = refusal
}

func (g *gesture) waitForReplies(ctx context.Context) (movedOn bool, err error) {
	sent := g.sent
	g.sent = nil
	for _, reply := range sent {
		_, err := reply.await(ctx, g.tab, g.tab.session)
		if hasMovedOn(err) {
			return true, nil
		}
		if err != nil {
			return false, err
		}
	}
	return false, nil
}

// waitForSubmission lets a form that Return has submitted begin to leave, as it has before a person lets go of the key.
// A page's guard against unsaved changes would take an earlier release for a new change.
func (g *gesture) waitForSubmission(ctx context.Context) error {
	t := g.tab
	if movedOn, err := g.waitForReplies(ctx); movedOn || err != nil {
		return err
	}
	// The browser answers for the key, and the page's own thread tells of the request.
	_, _ = ping(g.document.isolated.session).awaitUnless(ctx, t, g.document.isolated.session, t.obstacleOrLeavingLocked)
	_ = t.waitUntil(ctx, requestedLimit, func() bool {
		return t.navigation.phase != navigationRequested || t.obstacleLocked() != nil
	})
	return nil // whatever ended these waits, the key has to be released
}

// An inputKind is a kind of real input that a document keeps a record of.
type inputKind string

const (
	keyInput   inputKind = "key"
	pressInput inputKind = "press"
	moveInput  inputKind = "move"
	wheelInput inputKind = "wheel"
)

const missedInputRequest pageRequest[inputKind, bool] = "missedInput"

// checkReceived fails if input that was sent did not reach the document. The browser drops input without a word.
func (d *document) checkReceived(ctx context.Context, kind inputKind) error {
	missed, err := missedInputRequest.verify(ctx, d, kind)
	if missed != nil && *missed {
		return errNotReceived(d.tab)
	}
	return err
}

func errNotReceived(t *tab) error {
	return fmt.Errorf("the input was sent, but the page did not receive it; a dialog of the browser's own may be open "+
		"in tab %s, so reload() it or, if that does not help, use a new tab", t.id)
}

// wasCutShort reports, after wait, whether the browser threw a mouse event away because an earlier one opened a dialog.
// It answers for such an event at once, while the earlier one has no answer until the dialog is closed.
func (g *gesture) wasCutShort(ctx context.Context) bool {
	var openedDialog bool
	g.tab.withLock(func() { openedDialog = g.tab.dialogs.count > g.dialogsBefore })
	if !openedDialog {
		return false
	}
	// The browser itself answers this command, and by then it has dealt with the events before it.
	select {
	case <-cdpSend(g.tab.session, page.GetNavigationHistory, cdp.Empty{}):
	case <-g.tab.session.conn.closed:
	case <-ctx.Done():
	}
	return g.overtaken.Load()
}

// pressure is what a mouse reports while a button is down.
const pressure = 0.5

func buttonBit(button mouseButton) int64 {
	switch button {
	case rightButton:
		return 2
	case middleButton:
		return 4
	}
	return 1
}

func (g *gesture) sendMouse(event input.DispatchMouseEventParams, at point) {
	event.X, event.Y = at[0], at[1]
	event.Modifiers = g.modifiers
	g.mouseSent++
	place := g.mouseSent
	reply := make(pendingReply[cdp.Empty], 1)
	g.tab.session.post(input.DispatchMouseEvent.Method, event, func(message *cdproto.Message) {
		if g.mouseAnswered.Add(1) < place {
			g.overtaken.Store(true)
		}
		reply <- message
	})
	g.sent = append(g.sent, reply)
}

func (g *gesture) move(to point) {
	if g.mayBegin("the pointer's move", &to) {
		g.sendMouse(input.DispatchMouseEventParams{Type: "mouseMoved"}, to)
	}
}

// moveHolding moves the pointer with the left button down. It skips a frame that is not approved.
func (g *gesture) moveHolding(to point) {
	g.optionally(func() {
		if g.mayBegin("the pointer's move", &to) {
			g.sendMouse(input.DispatchMouseEventParams{
				Type: "mouseMoved", Button: "left", Buttons: buttonBit(leftButton), Force: pressure,
			}, to)
		}
	})
}

// buttonDown presses a button. Its count is 2 for the second press of a double click.
func (g *gesture) buttonDown(button mouseButton, count int, at point) {
	g.unpressed[string(button)] = !g.mayBegin("a press of the button", &at)
	if g.unpressed[string(button)] {
		return
	}
	g.sendMouse(input.DispatchMouseEventParams{
		Type:       "mousePressed",
		Button:     input.MouseButton(button),
		Buttons:    buttonBit(button),
		ClickCount: int64(count),
		Force:      pressure,
	}, at)
}

func (g *gesture) buttonUp(button mouseButton, count int, at point) {
	if g.unpressed[string(button)] {
		return
	}
	if !g.admit("the release of the button", &at) {
		// The button must not stay down. It is let go outside the page, and with no count, which makes no click.
		at, count = point{-1, -1}, 0
		cdpSend(g.tab.session, input.CancelDragging, cdp.Empty{})
	}
	g.sendMouse(input.DispatchMouseEventParams{
		Type: "mouseReleased", Button: input.MouseButton(button), ClickCount: int64(count),
	}, at)
}

func (g *gesture) wheel(at, by point) {
	if !g.mayBegin("the turn of the wheel", &at) {
		return
	}
	// The browser wants both deltas, and cdproto's own type leaves out a zero.
	type wheelEvent struct {
		Type   string  `json:"type"`
		X      float64 `json:"x"`
		Y      float64 `json:"y"`
		DeltaX float64 `json:"deltaX"`
		DeltaY float64 `json:"deltaY"`
	}
	command := cdp.Command[wheelEvent, cdp.Empty](input.DispatchMouseEvent)
	g.sent = append(g.sent, cdpSend(g.tab.session, command, wheelEvent{"mouseWheel", at[0], at[1], by[0], by[1]}))
}
