package main

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
)

// These are the actions with the keyboard that tabs, apps and locators have in common.
// Each turns a script's arguments into one call of a surface, on the call's target.

type pasteFormat string

const (
	pasteText     pasteFormat = "text"
	pasteMarkdown pasteFormat = "md"
	pasteHTML     pasteFormat = "html"
)

type keyArguments struct {
	Key looseText `json:"key"`
	holdOption
}

func pressKey(c *call, s surface, a keyArguments) error {
	chord, err := parseChord(string(a.Key))
	if err != nil {
		return err
	}
	return s.pressKey(c, c.target, chord, fromMilliseconds(a.Duration))
}

type textArguments struct {
	Text   looseText   `json:"text"`
	Format pasteFormat `json:"format" enum:"text md html"`
}

func typeText(c *call, s surface, a textArguments) (check, error) {
	return s.typeText(c, c.target, string(a.Text), false)
}

func typeByKeys(c *call, s surface, a textArguments) (check, error) {
	return s.typeText(c, c.target, string(a.Text), true)
}

type typedCharacters struct {
	Sent int `json:"charactersSent"`
}

func typeCharacters(c *call, s surface, a textArguments) (verified, error) {
	effect, err := typeByKeys(c, s, a)
	return verified{value: typedCharacters{len([]rune(a.Text))}, check: effect}, err
}

func pasteInto(c *call, s surface, a textArguments) (check, error) {
	return s.paste(c, c.target, string(a.Text), cmp.Or(a.Format, pasteText))
}

type valueArguments struct {
	Value looseText `json:"value"`
}

func setValue(c *call, s surface, a valueArguments) (check, error) {
	effect, err := s.setValue(c, c.target, string(a.Value))
	if !errors.Is(err, errIsCheckbox) {
		return effect, err
	}
	checked, err := strconv.ParseBool(string(a.Value))
	if err != nil {
		return nil, fmt.Errorf("a checkbox takes 1 or 0, not %q", a.Value)
	}
	return setChecked(c, s, checkedArguments{checked})
}
