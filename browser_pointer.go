package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/runtime"
)

// Pointer actions are real input events. They are sent without waiting for each
// other, and all of a gesture or none of it.

// A gesture is input on its way to the page.
type gesture struct {
	t         *tab
	modifiers int64
	sent      []pending[cdp.Empty]
	tabbed    bool
	byKeys    bool // text goes in a key at a time
}

// begin fails for a script that has been cut short.
func (t *tab) begin(c *call, f *frame) (*gesture, error) {
	t.stir(f)
	return &gesture{t: t}, context.Cause(c)
}

func (g *gesture) mouse(event input.DispatchMouseEventParams, at point) {
	event.X, event.Y, event.Modifiers = at[0], at[1], g.modifiers
	g.sent = append(g.sent, send(g.t.session, input.DispatchMouseEvent, event))
}

func (g *gesture) move(to point) { g.mouse(input.DispatchMouseEventParams{Type: "mouseMoved"}, to) }

// wheel has a type of its own: the browser wants both deltas, and cdproto leaves out a zero.
func (g *gesture) wheel(at, by point) {
	type wheelEvent struct {
		Type   string  `json:"type"`
		X      float64 `json:"x"`
		Y      float64 `json:"y"`
		DeltaX float64 `json:"deltaX"`
		DeltaY float64 `json:"deltaY"`
	}
	g.sent = append(g.sent, send(g.t.session, cdp.Command[wheelEvent, cdp.Empty](input.DispatchMouseEvent), wheelEvent{"mouseWheel", at[0], at[1], by[0], by[1]}))
}

// wait returns when the page has handled the input. Input that opened a dialog or
// closed the tab has been handled, and is never an error that may pass: it must
// not be sent again.
func (g *gesture) wait(c *call) error {
	defer func() { g.sent = nil }()
	for _, reply := range g.sent {
		switch _, err := get(c, g.t, g.t.session, reply); {
		case tookEffect(err):
			return nil
		case err != nil:
			return err
		}
	}
	if g.tabbed { // the focus reaches a frame in another process only after the key is done
		g.tabbed = false
		var remote []cdpSession
		g.t.locked(func() { remote = slices.Clone(g.t.sessions[min(1, len(g.t.sessions)):]) })
		for _, s := range remote {
			_, _ = do(c, g.t, s, runtime.Evaluate, runtime.EvaluateParams{Expression: "0"}) // the key is sent, whatever ails that frame
		}
	}
	return nil
}

// tookEffect reports whether err is only the page moving on after an action.
func tookEffect(err error) bool {
	return wasReplaced(err) || errors.Is(err, errDialog) || errors.Is(err, errTabClosed) || errors.Is(err, errLeaving)
}

// check asks a frame how an action came out, unless the action made it move on.
func check[R any](c *call, t *tab, f *frame, request string, arguments any) (result R, answered bool, err error) {
	result, err = answerOf[R](getUnless(c, t, f.agent.session, f.post(request, arguments), t.leaving))
	if tookEffect(err) {
		return result, false, nil
	}
	return result, err == nil, err
}

func (t *tab) click(c *call, a clickAction) error {
	button, held, err := a.parse()
	if err != nil {
		return err
	}
	if handled, err := t.clickDialog(c, a.aim); handled {
		return err
	}
	return t.attempt(c, a.aim, func(f *frame, local aim) error {
		t.stir(f)
		s, err := t.findSpot(c, f, local, true)
		if err == nil && s.Option {
			_, err = askOnce[any](c, t, f, local, "chooseCurrentOption", nil)
		}
		if err != nil || s.Option {
			return err
		}
		g, err := t.begin(c, s.frames[0])
		if err != nil {
			return err
		}
		at, buttons := s.Points[0], map[string]int64{"left": 1, "right": 2, "middle": 4}[button]
		g.down(held)
		g.move(at)
		for n := range int64(a.Count) {
			g.mouse(input.DispatchMouseEventParams{Type: "mousePressed", Button: input.MouseButton(button), Buttons: buttons, ClickCount: n + 1, Force: 0.5}, at)
			if a.Hold > 0 {
				sleep(c, fromMilliseconds(a.Hold))
			}
			g.mouse(input.DispatchMouseEventParams{Type: "mouseReleased", Button: input.MouseButton(button), ClickCount: n + 1}, at)
		}
		g.up(held)
		if err := g.wait(c); err != nil {
			return err
		}
		return t.verdict(c, s, a.Point == nil && !a.Force)
	})
}

type inputReport struct {
	Outcome string `json:"outcome"`
	Hit     string `json:"hit"`
	Invalid string `json:"invalid"`
}

// inputReport asks a frame what came of a press, and tells of a form that it held back.
func (t *tab) inputReport(c *call, f *frame) (inputReport, bool, error) {
	report, answered, err := check[inputReport](c, t, f, "inputOutcome", nil)
	if report.Invalid != "" {
		t.out.note(fmt.Sprintf("tab %s has a form with an invalid field, %s", t.id, shortLine(t.redact(report.Invalid), 300)))
	}
	return report, answered, err
}

// verdict asks the guards where a press landed. One that they swallowed did
// nothing, and may be tried again.
func (t *tab) verdict(c *call, s spot, guarded bool) error {
	var failure error
	for i, f := range s.frames {
		v, answered, err := t.inputReport(c, f)
		switch {
		case err != nil:
			return err
		case !answered || !guarded:
		case v.Outcome == "missed":
			failure = &problem{"the page moved, so the click would have hit " + oneLine(v.Hit) + " and was held back", true}
		case v.Outcome == "slipped":
			failure = errors.New("the element was pressed, but moved away before the release, so it got no click; observe before you try again")
		case v.Outcome == "nothing" && i == 0 && s.Frame == "":
			failure = errors.New("the click was sent, but did not reach its element; observe before you try again")
		}
	}
	return failure
}

func (t *tab) hover(c *call, a aim) error {
	s, err := t.reach(c, a)
	if err != nil {
		return err
	}
	g, err := t.begin(c, s.frames[0])
	if err != nil {
		return err
	}
	g.move(s.Points[0])
	return g.wait(c)
}

func (t *tab) scroll(c *call, a scrollAction) error {
	s, err := t.reach(c, a.aim)
	if err != nil {
		return err
	}
	by, err := a.distance(s.Width, s.Height)
	if err != nil {
		return err
	}
	g, err := t.begin(c, s.frames[0])
	if err != nil {
		return err
	}
	if _, err := ask[any](c, t, s.frames[0], "waitForPaint", nil); err != nil { // a wheel goes by what was last drawn
		return err
	}
	g.move(s.Points[0])
	g.wheel(s.Points[0], by)
	if err := g.wait(c); err != nil {
		return err
	}
	_, _, err = check[any](c, t, s.frames[0], "waitForPaint", nil)
	return err
}

func (t *tab) drag(c *call, a dragAction) error {
	var ends [2]spot
	for _, i := range []int{0, 1, 0} { // reaching the second may scroll the first
		var err error
		if ends[i], err = t.reach(c, [2]aim{a.From, a.To}[i]); err != nil {
			return err
		}
	}
	if again, err := t.reach(c, a.To); err != nil || again.Points[0] != ends[1].Points[0] {
		return cmp.Or(err, errors.New("both ends of a drag must be on the screen at once"))
	}
	from, to := ends[0].Points[0], ends[1].Points[0]
	g, err := t.begin(c, ends[0].frames[0])
	if err != nil {
		return err
	}
	// HTML's drag and drop would hand over to the desktop, so the browser hands it to us.
	t.locked(func() { t.dragged = nil })
	send(t.session, input.SetInterceptDrags, input.SetInterceptDragsParams{Enabled: true})
	defer send(t.session, input.SetInterceptDrags, input.SetInterceptDragsParams{})
	g.move(from)
	g.mouse(input.DispatchMouseEventParams{Type: "mousePressed", Button: "left", Buttons: 1, ClickCount: 1, Force: 0.5}, from)
	for _, p := range dragPath(from, to) {
		g.mouse(input.DispatchMouseEventParams{Type: "mouseMoved", Button: "left", Buttons: 1, Force: 0.5}, p)
		if err = g.wait(c); err != nil { // or the moves would be merged into one
			to = p
			break
		}
	}
	var data *input.DragData
	if t.locked(func() { data = t.dragged }); data != nil && err == nil {
		for _, kind := range []input.DispatchDragEventType{"dragEnter", "dragOver", "drop"} {
			g.sent = append(g.sent, send(t.session, input.DispatchDragEvent, input.DispatchDragEventParams{Type: kind, X: to[0], Y: to[1], Data: data}))
			err = cmp.Or(err, g.wait(c))
		}
	}
	g.mouse(input.DispatchMouseEventParams{Type: "mouseReleased", Button: "left", ClickCount: 1}, to)
	return cmp.Or(err, g.wait(c))
}

type checkAction struct {
	aim
	Checked bool `json:"checked"`
}

func (t *tab) setChecked(c *call, a checkAction) error {
	checked, f, err := askAt[bool](c, t, a.aim, "isChecked", func(local aim) any { return checkAction{local, a.Checked} })
	if err != nil || checked == a.Checked {
		return err
	}
	if err := t.click(c, clickAction{aim: a.aim}); err != nil {
		return err
	}
	for settled := false; ; settled = true { // a page may ask its server first
		now, _, err := check[*bool](c, t, f, "stillChecked", nil)
		switch {
		case err != nil || now == nil || *now == a.Checked:
			return err
		case settled && *now:
			return errors.New("it was clicked, but is still checked")
		case settled:
			return errors.New("it was clicked, but is still unchecked")
		}
		if err := t.settle(c); err != nil && !tookEffect(err) {
			return err
		}
	}
}

func (t *tab) secondaryAction(c *call, a textAction) error {
	expanded, _, err := askAt[*bool](c, t, a.aim, "expandedState", justAim)
	if err != nil {
		return err
	}
	offered := "Expand"
	if expanded != nil && *expanded {
		offered = "Collapse"
	}
	if expanded == nil || !strings.EqualFold(a.Text, offered) {
		return fmt.Errorf("that element does not support secondary action %q", a.Text)
	}
	return t.click(c, clickAction{aim: a.aim})
}
