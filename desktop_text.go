package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/godbus/dbus/v5"
)

// Values, text and keys. What goes in through accessibility is read back.

// length counts text as the toolkit counts offsets.
func (a *app) length(text string) int32 {
	if a.isQt() {
		return int32(len(utf16.Encode([]rune(text))))
	}
	return int32(utf8.RuneCountInString(text))
}

func (w *widget) text(c *call) (string, error) {
	length, err := property[int32](c, w.accessible, "Text", "CharacterCount")()
	if err != nil || length == 0 {
		return "", err
	}
	return invoke[string](c, w.accessible, "Text.GetText", int32(0), length)()
}

// checkHolds reads a value back. Of a password only the length can be read.
func (a *app) checkHolds(c *call, w *widget, wanted string) error {
	held, err := w.text(c)
	switch {
	case err != nil || held == wanted:
		return err
	case !w.isSecret():
		return fmt.Errorf("the text was entered, but the field now holds %s", jsonString(held, 200))
	case held != "" && utf8.RuneCountInString(held) != utf8.RuneCountInString(wanted):
		return errors.New("the text was entered, but the field now holds something else")
	}
	return nil
}

func (a *app) setValue(c *call, action textAction) error {
	w, err := a.widgetAt(c, action.Index)
	if err != nil {
		return err
	}
	switch {
	case w.isCheckable():
		checked, err := action.asChecked()
		if err != nil || checked == w.states.has(isChecked) {
			return err
		}
		if err := a.click(c, clickAction{aim: action.aim}); err != nil {
			return err
		}
		a.acted = time.Now()
		if _, err := a.settle(c); err != nil {
			return err
		} else if now := a.widgets[*action.Index]; now != nil && now.states.has(isChecked) != checked {
			return fmt.Errorf("element %d was clicked, but did not change", *action.Index)
		}
		return nil
	case w.offers("Value") && w.role != "progress bar":
		return a.setNumber(c, w, action.Text)
	case !w.takesText():
		return fmt.Errorf("Accessibility element %d has no settable value; for a list or a menu, click it and then the item", *action.Index) //nolint:staticcheck // the vendor's wording
	}
	if _, err := invoke[bool](c, w.accessible, "EditableText.SetTextContents", action.Text)(); err != nil {
		return err
	}
	return a.checkHolds(c, w, action.Text)
}

func (a *app) setNumber(c *call, w *widget, text string) error {
	wanted, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return fmt.Errorf("that element takes a number, not %q", text)
	}
	if _, err := callBus[any](c, w.conn.Object(w.Owner, w.Path), "org.freedesktop.DBus.Properties.Set", atspi+"Value", "CurrentValue", dbus.MakeVariant(wanted))(); err != nil {
		return err
	}
	held, err := property[float64](c, w.accessible, "Value", "CurrentValue")()
	if err == nil && math.Abs(held-wanted) > 1e-6*max(1, math.Abs(wanted)) {
		return fmt.Errorf("the value was set, but the app made it %v", held)
	}
	return err
}

func (a *app) selectText(c *call, action textAction) error {
	w, err := a.widgetAt(c, action.Index)
	if err = cmp.Or(err, action.checkSelection()); err != nil {
		return err
	}
	if !w.offers("Text") {
		return fmt.Errorf("element %d has no text to select", *action.Index)
	}
	text, err := w.text(c)
	wanted := action.Prefix + action.Text + action.Suffix
	if n := strings.Count(text, wanted); err != nil || n != 1 {
		return cmp.Or(err, fmt.Errorf("element %d has %q %d times; it must be once, so give a prefix or a suffix", *action.Index, action.Text, n))
	}
	before, _, _ := strings.Cut(text, wanted)
	start := a.length(before + action.Prefix)
	end := start + a.length(action.Text)
	caret := end
	if action.SelectionType == "cursor_before" {
		caret = start
	}
	done, err := invoke[bool](c, w.accessible, "Text.SetCaretOffset", caret)()
	if err == nil && cmp.Or(action.SelectionType, "text") == "text" {
		_, err = invoke[bool](c, w.accessible, "Text.AddSelection", start, end)()
		from, to := w.selection(c)
		done = from == start && to == end
	}
	if err == nil && !done {
		return fmt.Errorf("element %d did not take the selection", *action.Index)
	}
	return err
}

// selection is the caret if nothing is selected.
func (w *widget) selection(c *call) (start, end int32) {
	ctx, cancel := context.WithTimeout(c, busLimit)
	defer cancel()
	if w.conn.Object(w.Owner, w.Path).CallWithContext(ctx, atspi+"Text.GetSelection", 0, int32(0)).Store(&start, &end) != nil || start == end {
		start, _ = property[int32](c, w.accessible, "Text", "CaretOffset")()
		return start, start
	}
	return min(start, end), max(start, end)
}

// field returns the widget that text is for, or nil if the app does not say.
func (a *app) field(c *call, target aim) (*widget, error) {
	if target.Index != nil {
		return a.widgetAt(c, target.Index)
	}
	now, err := a.settle(c)
	if err == nil && now.focus < 0 && len(a.ownWindows()) > 0 { // a window in the background has no focus to tell of
		if err = a.raise(c); err == nil {
			a.acted = time.Now()
			now, err = a.settle(c)
		}
	}
	return a.widgets[now.focus], err
}

func (a *app) typeText(c *call, action textAction) error {
	w, err := a.field(c, action.aim)
	switch {
	case err != nil || action.Text == "":
		return err
	case w != nil && w.takesText() && !action.Keys && (w.states.has(isMultiLine) || !strings.ContainsAny(action.Text, "\n\t")):
		return a.insert(c, w, action.Text)
	case action.Index != nil && !w.states.has(isEditable):
		return fmt.Errorf("element %d takes no text", *action.Index)
	}
	var chords [][]key
	for _, r := range strings.ReplaceAll(action.Text, "\r\n", "\n") {
		chords = append(chords, []key{keyOfRune(r)})
	}
	return a.press(c, action, chords...)
}

// paste leaves the desktop's clipboard alone.
func (a *app) paste(c *call, action textAction) error {
	if action.Format == "html" {
		return errors.New("Linux apps take pasted text only as text") //nolint:staticcheck // a name
	}
	return a.typeText(c, action)
}

// insert puts text in place of the selection, and reads it back.
func (a *app) insert(c *call, w *widget, text string) error {
	start, end := w.selection(c)
	if start != end {
		if _, err := invoke[bool](c, w.accessible, "EditableText.DeleteText", start, end)(); err != nil {
			return err
		}
	}
	length := int32(len(text)) // GTK counts bytes here, and only here
	if a.isQt() {
		length = a.length(text)
	}
	if _, err := invoke[bool](c, w.accessible, "EditableText.InsertText", start, text, length)(); err != nil {
		return err
	}
	end = start + a.length(text)
	if _, err := invoke[bool](c, w.accessible, "Text.SetCaretOffset", end)(); err != nil || w.isSecret() {
		return err
	}
	held, err := invoke[string](c, w.accessible, "Text.GetText", start, end)()
	if err == nil && held != text {
		return fmt.Errorf("the text was entered, but in its place the field holds %s", jsonString(held, 200))
	}
	return err
}

func (a *app) pressKey(c *call, action textAction) error {
	keys, err := parseChord(action.Text)
	if err != nil {
		return err
	}
	return a.press(c, action, keys)
}

// press sends real keys, to the indexed widget if there is one.
func (a *app) press(c *call, action textAction, chords ...[]key) error {
	if a.x == nil || len(a.ownWindows()) == 0 {
		return errNoX11
	}
	if _, err := a.settle(c); err != nil { // a dialog may be on its way
		return err
	}
	if err := a.raise(c); err != nil {
		return err
	}
	if action.Index != nil {
		w, err := a.widgetAt(c, action.Index)
		if err != nil {
			return err
		}
		if !w.states.has(isFocused) {
			if took, err := invoke[bool](c, w.accessible, "Component.GrabFocus")(); err != nil || !took {
				return cmp.Or(err, fmt.Errorf("element %d does not take the focus", *action.Index))
			}
		}
	}
	return a.withInput(c, func(in *synthetic) error {
		for i, chord := range chords {
			var err error
			if i > 0 && chord[0] == keyEnter { // a dialog enables its button only some time after the text
				a.acted = time.Now()
				_, err = a.settle(c)
			}
			if err == nil {
				err = in.chord(chord, fromMilliseconds(action.Hold))
			}
			if err != nil && i > 0 {
				return fmt.Errorf("after %d of %d characters: %w", i, len(chords), err)
			} else if err != nil {
				return err
			}
		}
		return nil
	})
}
