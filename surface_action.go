package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The arguments that actions take on tabs and apps alike.

type point [2]float64

// An aim says what an action is for: an index, a point or a locator. With none
// of them it means whatever has the focus.
type aim struct {
	On      string   `json:"on"` // the tab or the app
	Index   *int     `json:"index,omitempty"`
	Point   *point   `json:"point,omitempty"`
	Steps   []step   `json:"steps,omitempty"`
	Force   bool     `json:"force,omitempty"`
	Timeout *float64 `json:"timeoutMs,omitempty"`
}

func (a aim) surface() string { return a.On }

func (a aim) timeout(usual time.Duration) time.Duration {
	if a.Timeout == nil {
		return usual
	}
	return fromMilliseconds(*a.Timeout)
}

type clickAction struct {
	aim
	MouseButton string   `json:"mouseButton"`
	Button      string   `json:"button"` // a locator's name for it
	Count       int      `json:"clickCount"`
	Key         string   `json:"key"`
	Modifiers   []string `json:"modifiers"` // likewise
	Hold        float64  `json:"durationMs"`
}

// expand returns the word that s is, or is the first letter of.
func expand(what, s string, words ...string) (string, error) {
	i := slices.IndexFunc(words, func(word string) bool { return strings.EqualFold(s, word) || strings.EqualFold(s, word[:1]) })
	if i < 0 {
		return "", fmt.Errorf("unknown %s %q: use %s", what, s, strings.Join(words, ", "))
	}
	return words[i], nil
}

// parse returns the button, and the keys that are held during the click.
func (a *clickAction) parse() (button string, held []key, err error) {
	if a.Count = cmp.Or(a.Count, 1); a.Count < 1 || a.Count > 10 {
		return "", nil, errors.New("clickCount must be from 1 to 10")
	}
	if names := strings.Trim(strings.Join(append(a.Modifiers, a.Key), "+"), "+"); names != "" {
		if held, err = parseChord(names); err != nil {
			return "", nil, err
		}
	}
	button, err = expand("mouse button", cmp.Or(a.MouseButton, a.Button, "left"), "left", "right", "middle")
	return button, held, err
}

type dragAction struct {
	aim
	From aim `json:"from"`
	To   aim `json:"to"`
}

// dragPath has the eight moves that make a drag one in a page's or an app's eyes.
func dragPath(from, to point) []point {
	path := make([]point, 8)
	for i := range path {
		share := float64(i+1) / float64(len(path))
		path[i] = point{from[0] + (to[0]-from[0])*share, from[1] + (to[1]-from[1])*share}
	}
	return path
}

type scrollAction struct {
	aim
	Direction string  `json:"direction"`
	Pages     float64 `json:"pages"`
	Pixels    float64 `json:"pixels"`
}

// distance is in pixels, for an element of the given size.
func (a scrollAction) distance(width, height float64) (point, error) {
	direction, err := expand("direction", a.Direction, "up", "down", "left", "right")
	unit := map[string]point{"up": {0, -1}, "down": {0, 1}, "left": {-1, 0}, "right": {1, 0}}[direction]
	pages := cmp.Or(a.Pages, 1)
	return point{unit[0] * cmp.Or(a.Pixels, pages*max(width, 100)), unit[1] * cmp.Or(a.Pixels, pages*max(height, 100))}, err
}

type textAction struct {
	aim
	Text   string  `json:"text"`
	Format string  `json:"format,omitempty"`     // of a paste
	Hold   float64 `json:"durationMs,omitempty"` // of a key
	Keys   bool    `json:"keys,omitempty"`       // type with a key press for each character
	// Of selectText.
	Prefix        string `json:"prefix,omitempty"`
	Suffix        string `json:"suffix,omitempty"`
	SelectionType string `json:"selectionType,omitempty"`
}

func (a textAction) checkSelection() error {
	if a.Text == "" {
		return errors.New("selectText needs the text to select")
	}
	_, err := expand("selectionType", cmp.Or(a.SelectionType, "text"), "text", "cursor_before", "cursor_after")
	return err
}

// asChecked reads the value that setValue gives a checkbox.
func (a textAction) asChecked() (bool, error) {
	checked, err := strconv.ParseBool(a.Text)
	if err != nil {
		return false, fmt.Errorf("a checkbox takes 1 or 0, not %q", a.Text)
	}
	return checked, nil
}
