//go:build linux

package main

import (
	"fmt"
	"strings"
	"time"
	"unicode"
)

// Text is inserted through accessibility, and read back, where a field allows that. Otherwise it is typed
// with real keys, whose effect cannot be known.

func (a *desktopApp) typeText(c *call, on target, text string, byKeys bool) (check, error) {
	defer a.markActed()
	field, err := a.fieldAt(c, on)
	if err != nil || text == "" {
		return nil, err
	}
	if !byKeys && field != nil && field.takesText() {
		if field.isMultiLine() || !strings.ContainsAny(text, focusMovingKeys) {
			return insertInWidget(c, field, text)
		}
	}
	if on.Index != nil && !field.isEditable() {
		return nil, fmt.Errorf("%s takes no text", widgetLabel(on))
	}
	field, err = a.focusForKeys(c, on)
	if err != nil {
		return nil, err
	}
	characters := []rune(strings.ReplaceAll(text, "\r\n", "\n"))
	return nil, a.withInput(c, func(input *screenInput) error {
		sent, err := a.typeByKeys(c, input, field, characters)
		if err != nil && sent > 0 {
			return fmt.Errorf("after %d of %d characters: %w", sent, len(characters), err)
		}
		return err
	})
}

// paste types the text, and so leaves the desktop's clipboard alone.
func (a *desktopApp) paste(c *call, on target, text string, format pasteFormat) (check, error) {
	if format == pasteHTML {
		return nil, vendorErrorf("Linux apps take pasted text only as text")
	}
	return a.typeText(c, on, text, false)
}

// fieldAt returns the widget that text is for, or nil if that is the focus and the app does not say where it is.
func (a *desktopApp) fieldAt(c *call, on target) (*widget, error) {
	if on.Index != nil {
		return a.widgetAt(c, on)
	}
	field, err := a.focusedWidget(c)
	if field != nil || err != nil {
		return field, err
	}
	// A window in the background names no focus.
	windows, err := a.windows()
	if len(windows) == 0 || err != nil {
		return nil, err
	}
	if err := a.takeFocus(c); err != nil {
		return nil, err
	}
	a.markActed()
	return a.focusedWidget(c)
}

// focusedWidget settles, and returns the widget that has the focus, or nil.
func (a *desktopApp) focusedWidget(c *call) (*widget, error) {
	current, err := a.readTree(c)
	if err != nil {
		return nil, err
	}
	return a.indices.widgets[current.focus], nil
}

// insertInWidget puts text in place of the selection.
func insertInWidget(c *call, field *widget, text string) (check, error) {
	if field.isPassword() {
		c.rememberPassword(text)
	}
	inserted, err := field.replaceSelection(c, text)
	if err != nil || field.isPassword() { // A password cannot be read back.
		return nil, err
	}
	return func(c *call) error {
		held, err := field.textIn(c, inserted)
		if err != nil {
			return unlessWidgetGone(c, field, err)
		}
		if held != text {
			quoted := jsonString(held, maxQuotedText)
			return fmt.Errorf("the text was entered, but in its place the field holds %s", quoted)
		}
		return nil
	}, nil
}

// focusForKeys gives the app the keyboard, and the focus to the target if that has an index.
// It returns the widget that will get the keys, or nil if the app does not say.
func (a *desktopApp) focusForKeys(c *call, on target) (*widget, error) {
	if _, err := a.frontWindow(); err != nil {
		return nil, err
	}
	focus, err := a.focusedWidget(c) // A dialog may be on its way.
	if err != nil {
		return nil, err
	}
	if err := a.takeFocus(c); err != nil {
		return nil, err
	}
	if on.Index == nil {
		if focus == nil && a.showsPassword() { // The app was in the background, where it names no focus.
			a.markActed()
			return a.focusedWidget(c)
		}
		return focus, nil
	}
	w, err := a.widgetAt(c, on)
	if err != nil {
		return nil, err
	}
	taken, err := w.takeFocus(c)
	if err == nil && !taken {
		return nil, fmt.Errorf("%s does not take the focus", widgetLabel(on))
	}
	return w, err
}

// showsPassword reports whether the last tree had a password field.
func (a *desktopApp) showsPassword() bool {
	for _, w := range a.indices.widgets {
		if w.isPassword() {
			return true
		}
	}
	return false
}

// typeByKeys presses a key for each character, and returns how many it has sent. The field is where the first goes.
// A tab or a line break may lead into a password field, so the focus is followed from there.
func (a *desktopApp) typeByKeys(c *call, input *screenInput, field *widget, characters []rune) (sent int, err error) {
	for i, character := range characters {
		pressed := keyOfRune(character)
		startsField := !movesFocus(character) && (i == 0 || movesFocus(characters[i-1]))
		// A dialog enables its button only some time after its text has changed.
		waitsForButton := pressed == keyEnter
		if i > 0 && (waitsForButton || startsField && a.mayReachPassword(field, characters[i-1])) {
			a.markActed()
			if field, err = a.focusedWidget(c); err != nil {
				return i, err
			}
		}
		if startsField && field != nil && field.isPassword() {
			c.rememberPassword(textForOneField(characters[i:]))
		}
		if err := input.press(c, []keyName{pressed}, 0); err != nil {
			return i, err
		}
	}
	return len(characters), nil
}

// mayReachPassword reports whether a tab or a line break that was typed in a field may have led to a password field.
// Finding out takes a wait, which would slow down the typing of a table or a document.
func (a *desktopApp) mayReachPassword(field *widget, typed rune) bool {
	mayOpenDialog := keyOfRune(typed) == keyEnter && field != nil && !field.isMultiLine()
	return mayOpenDialog || a.showsPassword()
}

func (a *desktopApp) pressKey(c *call, on target, chord []keyName, hold time.Duration) error {
	defer a.markActed()
	field, err := a.focusForKeys(c, on)
	if err != nil {
		return err
	}
	if password := a.keyedPassword.add(field, chord); password != "" {
		c.rememberPassword(password)
	}
	return a.withInput(c, func(input *screenInput) error { return input.press(c, chord, hold) })
}

// A keyedPassword collects the characters that a script presses one by one in a password field.
type keyedPassword struct {
	field widgetID
	text  string
}

// add takes the next chord, and returns the password so far. Any chord that types no character of it starts afresh.
func (p *keyedPassword) add(field *widget, chord []keyName) string {
	character := characterOfChord(chord)
	if field == nil || !field.isPassword() || character == 0 {
		*p = keyedPassword{}
		return ""
	}
	if p.field != field.id() {
		*p = keyedPassword{field: field.id()}
	}
	p.text += string(character)
	return p.text
}

// characterOfChord returns the character that a chord types, or 0.
func characterOfChord(chord []keyName) rune {
	switch {
	case len(chord) == 1:
		return chord[0].character()
	case len(chord) == 2 && chord[0] == keyShift:
		return unicode.ToUpper(chord[1].character())
	}
	return 0
}
