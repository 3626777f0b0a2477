package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
)

// These are the actions with the pointer that tabs, apps and locators have in common.
// Each turns a script's arguments into one call of a surface, on the call's target.

// holdOption is how long a button or a key stays down.
type holdOption struct {
	Duration float64 `json:"durationMs" range:"0 60000"`
}

type clickArguments struct {
	MouseButton mouseButton `json:"mouseButton" enum:"left right middle" initials:"true"`
	Button      mouseButton `json:"button" enum:"left right middle" initials:"true"`
	Count       int         `json:"clickCount" range:"1 10"`
	Key         string      `json:"key"`
	Modifiers   []string    `json:"modifiers"`
	holdOption
}

func clickTarget(c *call, s surface, a clickArguments) error {
	if a.MouseButton != "" && a.Button != "" && a.MouseButton != a.Button {
		return argumentErrorf("mouseButton and button are two names for one option, so give only one")
	}
	how := mouseClick{
		button: cmp.Or(a.MouseButton, a.Button, leftButton),
		count:  cmp.Or(a.Count, 1),
		hold:   fromMilliseconds(a.Duration),
	}
	chords := a.Modifiers
	if a.Key != "" {
		chords = append(chords, a.Key)
	}
	if len(chords) > 0 {
		var err error
		if how.held, err = parseChord(strings.Join(chords, "+")); err != nil {
			return err
		}
	}
	how.notesUnchanged = how.isPlain()
	return s.click(c, c.target, how)
}

func doubleClickTarget(c *call, s surface, a clickArguments) error {
	a.Count = 2
	return clickTarget(c, s, a)
}

type dragArguments struct {
	From indexOrPoint `json:"from"`
	To   indexOrPoint `json:"to"`
}

func dragBetween(c *call, s surface, a dragArguments) error {
	return s.drag(c, target(a.From), target(a.To))
}

type secondaryActionArguments struct {
	Name string `json:"name"`
}

func performSecondaryAction(c *call, s surface, a secondaryActionArguments) error {
	return s.performSecondaryAction(c, c.target, a.Name)
}

type checkedArguments struct {
	Checked bool `json:"checked"`
}

func checkTarget(c *call, s surface, _ none) (check, error) {
	return setChecked(c, s, checkedArguments{true})
}

func uncheckTarget(c *call, s surface, _ none) (check, error) {
	return setChecked(c, s, checkedArguments{false})
}

// setChecked clicks a checkbox unless it is as wanted already.
func setChecked(c *call, s surface, a checkedArguments) (check, error) {
	control, err := s.checkbox(c, c.target)
	if err != nil || control.checked == a.Checked {
		return nil, err
	}
	if control.isRadio && !a.Checked {
		return nil, fmt.Errorf("%s is a radio button; check another of its group instead", control.name)
	}
	if err := s.click(c, c.target, plainClick()); err != nil {
		return nil, err
	}
	return func(c *call) error { return verifyChecked(c, s, control, a.Checked) }, nil
}

func verifyChecked(c *call, s surface, control checkbox, wanted bool) error {
	isDone := func() (bool, error) {
		checked, err := control.reread(c)
		return checked == nil || *checked == wanted, err
	}
	if done, err := isDone(); done || err != nil {
		return err
	}
	// A page may ask its server before it shows the tick.
	if err := s.settle(c); err != nil {
		return err
	}
	if done, err := isDone(); done || err != nil {
		return err
	}
	if wanted {
		return errors.New("it was clicked, but is still unchecked")
	}
	return errors.New("it was clicked, but is still checked")
}

// dragPath returns the points that the pointer passes on its way. Pages and apps do not take one jump for a drag.
func dragPath(from, to point) []point {
	const moves = 8
	path := make([]point, moves)
	for i := range path {
		share := float64(i+1) / moves
		path[i] = point{from[0] + (to[0]-from[0])*share, from[1] + (to[1]-from[1])*share}
	}
	return path
}
