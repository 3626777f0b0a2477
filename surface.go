package main

import (
	"errors"
	"fmt"
	"time"
)

// A surface is a tab or an app: something that a script can look at and act on.
//
// Its methods are called only by operations, which have passed through the stages in builtin_call.go.
// So a method need not check its arguments, queue itself, ask for approval or mask what it returns.
// Except for handle and queue, they are called only by the operation whose turn it is in the surface's queue.
type surface interface {
	// handle returns the object that stands for the surface in a script.
	handle() handle
	// queue orders the operations on the surface.
	queue() *actionQueue
	// approve fails unless the surface may be read or, if acting is set, acted on. It may ask a person.
	approve(c *call, acting bool) error
	// baselines holds the trees that the next diffs start from.
	baselines() *baselines

	// finishEarlier lets end what the call could undo, or must not come before.
	finishEarlier(c *call) error
	// settle waits until the last action has had its effect.
	settle(c *call) error
	// readTree settles, and returns what the surface shows.
	readTree(c *call) (tree, error)
	// screenshot settles, and returns a JPEG whose pixels are the points that a target takes.
	screenshot(c *call, options screenshotOptions) ([]byte, error)

	click(c *call, on target, how mouseClick) error
	drag(c *call, from, to target) error
	// scroll moves the pane around a target.
	scroll(c *call, on target, by scrollDistance) (scrollOutcome, error)
	performSecondaryAction(c *call, on target, name string) error
	pressKey(c *call, on target, chord []keyName, hold time.Duration) error

	// setValue replaces a field's value. It returns errIsCheckbox, and does nothing, for a checkbox.
	setValue(c *call, on target, value string) (check, error)
	// typeText inserts text at the caret, with a key press for each character if byKeys is set.
	typeText(c *call, on target, text string, byKeys bool) (check, error)
	paste(c *call, on target, text string, format pasteFormat) (check, error)

	// checkbox returns the checkbox, radio button or switch at a target.
	checkbox(c *call, on target) (checkbox, error)
	// selectableText returns the text of the element at a target.
	selectableText(c *call, on target) (selectableText, error)
}

// A check reads an action's effect back, and fails if it is not there.
// An action returns one for the stage that verifies. It is nil if there is nothing to read.
type check func(c *call) error

// A point is a pixel's x and y.
type point [2]float64

type size struct {
	Width  float64 `json:"width"`
	Height float64 `json:"height"`
}

type box struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
	size
}

// A target is what an action is aimed at: an index, a point or a locator.
// With none of them it means whatever has the focus. Apps get no locators.
type target struct {
	Index *int   `json:"index,omitempty"`
	Point *point `json:"point,omitempty"`
	Steps []step `json:"steps,omitempty"`
	// Force skips the checks that the element is enabled and that nothing covers it.
	Force bool `json:"force,omitempty"`
}

type mouseButton string

const (
	leftButton   mouseButton = "left"
	rightButton  mouseButton = "right"
	middleButton mouseButton = "middle"
)

// A mouseClick says how to click.
type mouseClick struct {
	button mouseButton
	count  int
	held   []keyName     // the keys that are down during the click
	hold   time.Duration // how long the button stays down
	// notesUnchanged asks for a note if the click is on a checkbox and leaves that as it was.
	notesUnchanged bool
}

func plainClick() mouseClick { return mouseClick{button: leftButton, count: 1} }

func (m mouseClick) isPlain() bool {
	return m.button == leftButton && m.count == 1 && len(m.held) == 0 && m.hold == 0
}

// screenshotOptions are those of a tab. The rows for apps offer none of them.
type screenshotOptions struct {
	Annotate bool `json:"annotate"`
	FullPage bool `json:"fullPage"`
	Clip     *box `json:"clip"`
}

var errIsCheckbox = errors.New("the element is a checkbox")

// A checkbox is a control that a click turns on or off.
type checkbox struct {
	name    string // names it in an error
	checked bool
	isRadio bool
	// reread returns its state after a click, or nil if it is no longer there.
	reread func(c *call) (*bool, error)
}

// errStale says that an index no longer names what it did. The wording is the vendor's, which scripts match.
func errStale(index int, why string) error {
	return vendorErrorf("Accessibility element %d is stale or missing: %s; observe again", index, why)
}

// vendorErrorf is for messages that are worded as the vendor's are, with capitals and full stops.
func vendorErrorf(format string, args ...any) error { return fmt.Errorf(format, args...) }
