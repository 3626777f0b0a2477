package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// These are a tab's actions with the pointer.

const chooseOptionRequest pageRequest[none, none] = "chooseCurrentOption"

func (t *tab) click(c *call, on target, how mouseClick) error {
	if handled, err := t.dialogs.click(c, on); handled {
		return err
	}
	return withTarget(c, t, on, func(d *document, local target) error {
		t.activity.markActedOn(d.frame)
		found, err := d.findHit(c, local, forPressing)
		if err != nil {
			return err
		}
		if found.IsOption {
			_, err := chooseOptionRequest.act(c, d, local, none{})
			return err
		}
		if err := sendClick(c, found, how); err != nil {
			return err
		}
		leftUnchanged, err := checkClickLanded(c, found, on)
		if err == nil && leftUnchanged && how.notesUnchanged {
			err = noteUnchangedCheckbox(c, found.documents[0])
		}
		return err
	})
}

func sendClick(ctx context.Context, found hit, how mouseClick) error {
	g, err := found.documents[0].beginGesture(ctx)
	if err != nil {
		return err
	}
	at := found.Points[0]
	g.optionally(func() { g.keysDown(how.held) }) // the click itself says which keys are held
	g.move(at)
	for count := 1; count <= how.count; count++ {
		g.buttonDown(how.button, count, at)
		if how.hold > 0 {
			sleep(ctx, how.hold)
		}
		g.buttonUp(how.button, count, at)
	}
	g.optionally(func() { g.keysUp(how.held) })
	if err := g.wait(ctx); err != nil {
		return err
	}
	if g.wasCutShort(ctx) {
		return errors.New("a dialog opened before the button was released, so the click was not completed; " +
			"answer the dialog, and observe")
	}
	return nil
}

// An inputOutcome is what a document saw of the last press.
type inputOutcome struct {
	Press   pressOutcome `json:"outcome"`
	Hit     string       `json:"hit"`     // the element that a missed press would have hit
	Invalid string       `json:"invalid"` // the field for which the browser held a form back
	// LeftUnchanged is set if the press was on a checkbox or the like, which is still as it was.
	LeftUnchanged bool `json:"unchanged"`
}

type pressOutcome string

const (
	pressUnseen  pressOutcome = "nothing"
	pressHit     pressOutcome = "hit"
	pressMissed  pressOutcome = "missed"  // it was not on its element, so the document swallowed it
	pressSlipped pressOutcome = "slipped" // the element moved away between the press and the release
)

const (
	inputOutcomeRequest pageRequest[none, inputOutcome] = "inputOutcome"

	maxShownInvalidField = 300
)

// readInputOutcome also tells of a form that the input did not send. It returns nil if the page has moved on.
func (d *document) readInputOutcome(ctx context.Context) (*inputOutcome, error) {
	outcome, err := inputOutcomeRequest.verify(ctx, d, none{})
	if outcome != nil && outcome.Invalid != "" {
		field := shortLine(outcome.Invalid, maxShownInvalidField)
		d.tab.notef("has a form with an invalid field, %s", field)
		d.tab.withLock(func() { d.tab.invalidField = field })
	}
	return outcome, err
}

// checkClickLanded asks each document where a press landed. One that was swallowed did nothing, and may be made again.
// It also reports whether the press was on a checkbox that has not changed.
func checkClickLanded(ctx context.Context, found hit, on target) (leftUnchanged bool, failure error) {
	isWatched := on.Point == nil && !on.Force
	if !isWatched || found.Frame != "" {
		failure = found.receiver.checkReceived(ctx, pressInput)
	}
	for _, d := range found.documents {
		outcome, err := d.readInputOutcome(ctx)
		if err != nil {
			return false, err
		}
		if outcome == nil {
			continue
		}
		isReceiver := d == found.receiver
		leftUnchanged = leftUnchanged || isReceiver && outcome.LeftUnchanged
		switch {
		case outcome.Press == pressMissed:
			failure = temporaryRefusal(
				"the page moved, so the click would have hit " + oneLine(outcome.Hit) + " and was held back")
		case outcome.Press == pressSlipped:
			failure = errors.New("the element was pressed, but moved away before the release, so it got no click; " +
				"observe to see what it did")
		case outcome.Press == pressUnseen && isWatched && isReceiver && failure == nil:
			failure = errNotReceived(d.tab)
		}
	}
	return leftUnchanged, failure
}

func hoverTarget(c *call, t *tab, _ none) error {
	found, err := reach(c, t, c.target)
	if err != nil {
		return err
	}
	return movePointerTo(c, found)
}

func movePointerTo(ctx context.Context, found hit) error {
	g, err := found.documents[0].beginGesture(ctx)
	if err != nil {
		return err
	}
	g.move(found.Points[0])
	if err := g.wait(ctx); err != nil {
		return err
	}
	return found.receiver.checkReceived(ctx, moveInput)
}

type checkboxState struct {
	Name    string `json:"name"`
	Checked bool   `json:"checked"`
	IsRadio bool   `json:"radio"`
}

const (
	checkboxStateRequest pageRequest[target, checkboxState] = "checkboxState"
	stillCheckedRequest  pageRequest[none, bool]            = "stillChecked"
	expandedStateRequest pageRequest[target, *bool]         = "expandedState"

	unchangedCheckboxRequest pageRequest[none, string] = "unchangedCheckbox"
)

// noteUnchangedCheckbox settles first, since a page may ask its server before it shows the tick.
func noteUnchangedCheckbox(c *call, d *document) error {
	if err := d.tab.settle(c); err != nil {
		return err
	}
	state, err := unchangedCheckboxRequest.verify(c, d, none{})
	if state != nil && *state != "" {
		c.note("after the click, " + oneLine(*state))
	}
	return err
}

func (t *tab) checkbox(c *call, on target) (checkbox, error) {
	var state checkboxState
	var d *document
	err := withTarget(c, t, on, func(at *document, local target) (err error) {
		d = at
		state, err = checkboxStateRequest.query(c, d, local)
		if isTemporary(err) {
			_, _ = d.findHit(c, local, forPointing) // it hovers the row that may show the checkbox to the next try
		}
		return err
	})
	return checkbox{
		name:    oneLine(state.Name),
		checked: state.Checked,
		isRadio: state.IsRadio,
		reread:  func(c *call) (*bool, error) { return stillCheckedRequest.verify(c, d, none{}) },
	}, err
}

// The only secondary actions of a tab's elements. Either is done by a click.
const (
	expandAction   = "Expand"
	collapseAction = "Collapse"
)

func (t *tab) performSecondaryAction(c *call, on target, name string) error {
	expanded, _, err := expandedStateRequest.queryAt(c, t, on, targetOnly)
	if err != nil {
		return err
	}
	offered := expandAction
	if expanded != nil && *expanded {
		offered = collapseAction
	}
	if expanded == nil || !strings.EqualFold(name, offered) {
		return fmt.Errorf("that element does not support secondary action %q; its line lists those that it has", name)
	}
	return t.click(c, on, plainClick())
}
