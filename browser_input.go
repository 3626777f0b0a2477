package main

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp/kb"
)

// A gesture is real input on its way to a page. Its events are sent without waiting for each other.
type gesture struct {
	tab       *tab
	document  *document // the one that the input is meant for
	modifiers int64     // the bits of the modifier keys that are down
	sent      []pendingReply[cdp.Empty]
	tabbed    bool // the Tab key was pressed, which may have moved the focus to another frame
	hasKeys   bool // keys were sent since the last wait

	dialogsBefore int // how many the tab had opened when the gesture began
	mouseSent     int64
	mouseAnswered atomic.Int64
	overtaken     atomic.Bool // a mouse event was answered before an earlier one
}

// beginGesture fails for a call that has been stopped, so that a gesture is sent whole or not at all.
func (d *document) beginGesture(ctx context.Context) (*gesture, error) {
	d.tab.activity.markActedOn(d.frame)
	g := &gesture{tab: d.tab, document: d}
	d.tab.withLock(func() { g.dialogsBefore = d.tab.dialogs.count })
	return g, context.Cause(ctx)
}

// wait returns when the page has handled all that was sent.
// Input that opened a dialog or closed the tab has been handled, and must not be sent again.
func (g *gesture) wait(ctx context.Context) error {
	if movedOn, err := g.waitForReplies(ctx); movedOn || err != nil {
		return err
	}
	if g.tabbed {
		g.tabbed = false
		waitForFocusToLand(ctx, g.tab)
	}
	// The keys that are held during a click go wherever the focus is, so there the press is checked instead.
	if g.hasKeys && g.mouseSent == 0 {
		g.hasKeys = false
		return g.document.checkReceived(ctx, keyInput)
	}
	return nil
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

func (g *gesture) move(to point) { g.sendMouse(input.DispatchMouseEventParams{Type: "mouseMoved"}, to) }

// moveHolding moves the pointer with the left button down.
func (g *gesture) moveHolding(to point) {
	g.sendMouse(input.DispatchMouseEventParams{
		Type: "mouseMoved", Button: "left", Buttons: buttonBit(leftButton), Force: pressure,
	}, to)
}

// buttonDown presses a button. Its count is 2 for the second press of a double click.
func (g *gesture) buttonDown(button mouseButton, count int, at point) {
	g.sendMouse(input.DispatchMouseEventParams{
		Type:       "mousePressed",
		Button:     input.MouseButton(button),
		Buttons:    buttonBit(button),
		ClickCount: int64(count),
		Force:      pressure,
	}, at)
}

func (g *gesture) buttonUp(button mouseButton, count int, at point) {
	g.sendMouse(input.DispatchMouseEventParams{
		Type: "mouseReleased", Button: input.MouseButton(button), ClickCount: int64(count),
	}, at)
}

func (g *gesture) wheel(at, by point) {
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

// The protocol's bits for the modifier keys.
const (
	altBit int64 = 1 << iota
	controlBit
	metaBit
	shiftBit
)

func modifierBit(k keyName) int64 {
	switch k {
	case keyAlt:
		return altBit
	case keyControl:
		return controlBit
	case keyMeta:
		return metaBit
	case keyShift:
		return shiftBit
	}
	return 0
}

// usKeyboard has the keys of a US keyboard by their names, and by "Shift+" and their codes.
var usKeyboard = sync.OnceValue(func() map[string]*kb.Key {
	keys := map[string]*kb.Key{}
	for r, k := range kb.Keys {
		if k.Shift {
			keys["Shift+"+k.Code] = k
		}
		if r != '\n' {
			keys[k.Key] = k
		}
	}
	return keys
})

// keyEvent describes a key as a US keyboard would, with the modifiers that are down.
func (g *gesture) keyEvent(kind input.DispatchKeyEventType, k keyName) input.DispatchKeyEventParams {
	event := input.DispatchKeyEventParams{Type: kind, Key: string(k), Modifiers: g.modifiers}
	known := usKeyboard()[string(k)]
	if known == nil {
		return event
	}
	if shifted := usKeyboard()["Shift+"+known.Code]; shifted != nil && g.modifiers&shiftBit != 0 {
		known = shifted
	}
	if known.Shift {
		event.Modifiers |= shiftBit
	}
	event.Key = known.Key
	event.Code = known.Code
	event.WindowsVirtualKeyCode = known.Windows
	return event
}

func (g *gesture) keysDown(keys []keyName) {
	for _, k := range keys {
		g.modifiers |= modifierBit(k)
		event := g.keyEvent("keyDown", k)
		typesText := g.modifiers&^shiftBit == 0
		switch {
		case typesText && k == keyEnter:
			event.Text = "\r"
		case typesText && k.character() != 0:
			event.Text = event.Key
		default:
			event.Type = "rawKeyDown"
			event.Commands = macEditingCommands(g.modifiers, k)
		}
		g.tabbed = g.tabbed || k == "Tab"
		g.hasKeys = true
		g.sent = append(g.sent, cdpSend(g.tab.session, input.DispatchKeyEvent, event))
	}
}

func (g *gesture) keysUp(keys []keyName) {
	for _, k := range slices.Backward(keys) {
		g.modifiers &^= modifierBit(k)
		g.sent = append(g.sent, cdpSend(g.tab.session, input.DispatchKeyEvent, g.keyEvent("keyUp", k)))
	}
}

func (g *gesture) press(keys ...keyName) {
	g.keysDown(keys)
	g.keysUp(keys)
}

func (g *gesture) insertText(text string) {
	g.sent = append(g.sent, cdpSend(g.tab.session, input.InsertText, input.InsertTextParams{Text: text}))
}

// macEditingCommands returns what a chord does on a Mac, where that comes from the system's menus and not the page.
func macEditingCommands(modifiers int64, k keyName) []string {
	if runtime.GOOS != "darwin" {
		return nil
	}
	switch {
	case modifiers == metaBit && k == "a":
		return []string{"selectAll"}
	case modifiers == metaBit && k == "z":
		return []string{"undo"}
	case modifiers == metaBit|shiftBit && k == "z":
		return []string{"redo"}
	case modifiers == metaBit && k == "ArrowLeft":
		return []string{"moveToLeftEndOfLine"}
	case modifiers == metaBit && k == "ArrowRight":
		return []string{"moveToRightEndOfLine"}
	}
	return nil
}
