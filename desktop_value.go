//go:build linux

package main

import (
	"errors"
	"fmt"
	"math"
	"strconv"
)

// Values and selections are set through accessibility, and read back the same way.

func (a *desktopApp) setValue(c *call, on target, value string) (check, error) {
	w, err := a.widgetAt(c, on)
	if err != nil {
		return nil, err
	}
	if w.isCheckable() {
		return nil, errIsCheckbox
	}
	defer a.markActed()
	switch {
	case w.takesNumber():
		return setWidgetNumber(c, w, value)
	case w.takesText():
		return setWidgetText(c, w, widgetLabel(on), value)
	}
	const advice = "for a list or a menu, click it and then the item"
	return nil, vendorErrorf("Accessibility element %d has no settable value; %s", *on.Index, advice)
}

func setWidgetText(c *call, w *widget, name, value string) (check, error) {
	if w.isPassword() {
		c.rememberPassword(value)
	}
	if err := w.setText(c, value); err != nil {
		return nil, err
	}
	return checkValue(value, func(c *call) (*fieldText, error) {
		held, err := w.text(c)
		if err != nil {
			return nil, unlessWidgetGone(c, w, err)
		}
		return &fieldText{name: name, text: held, secret: w.isPassword(), onlyLength: w.isPassword()}, nil
	}), nil
}

// unlessWidgetGone returns err, or nil if the widget has gone, as one may that closes its dialog when it is filled in.
func unlessWidgetGone(c *call, w *widget, err error) error {
	if errors.Is(err, errNoAnswer) {
		return err
	}
	if _, state := w.reread(c); errors.Is(state, errWidgetGone) {
		return nil
	}
	return err
}

func setWidgetNumber(c *call, w *widget, value string) (check, error) {
	wanted, err := strconv.ParseFloat(value, 64)
	if err != nil || math.IsNaN(wanted) || math.IsInf(wanted, 0) {
		return nil, fmt.Errorf("that element takes a number, not %q", value)
	}
	if err := w.setNumber(c, wanted); err != nil {
		return nil, err
	}
	return func(c *call) error {
		const roundingError = 1e-6
		held, err := w.number(c)
		if err != nil {
			return unlessWidgetGone(c, w, err)
		}
		if math.Abs(held-wanted) > roundingError*max(1, math.Abs(wanted)) {
			return fmt.Errorf("the value was set, but the app made it %v", held)
		}
		return nil
	}, nil
}

func (a *desktopApp) checkbox(c *call, on target) (checkbox, error) {
	w, err := a.widgetAt(c, on)
	if err != nil {
		return checkbox{}, err
	}
	if !w.isCheckable() {
		return checkbox{}, fmt.Errorf("%s is not a checkbox, a radio button or a toggle button", widgetLabel(on))
	}
	reread := func(c *call) (*bool, error) {
		// A toggle button may spring back a moment after the click, as a calculator's keys do.
		if err := a.settle(c); err != nil {
			return nil, err
		}
		current, err := w.reread(c)
		if errors.Is(err, errWidgetGone) {
			return nil, nil
		}
		if err != nil {
			return nil, err
		}
		return new(current.isChecked()), nil
	}
	return checkbox{name: widgetLabel(on), checked: w.isChecked(), isRadio: w.isRadio(), reread: reread}, nil
}

func (a *desktopApp) selectableText(c *call, on target) (selectableText, error) {
	w, err := a.widgetAt(c, on)
	if err != nil {
		return selectableText{}, err
	}
	name := widgetLabel(on)
	if !w.hasText() {
		return selectableText{}, fmt.Errorf("%s has no text to select", name)
	}
	whole, err := w.text(c)
	if err != nil {
		return selectableText{}, err
	}
	selectRange := func(c *call, start, end int) error {
		defer a.markActed()
		taken, err := w.selectAfter(c, whole[:start], whole[start:end])
		if err == nil && !taken {
			return fmt.Errorf("%s did not take the selection", name)
		}
		return err
	}
	return selectableText{name: name, text: whole, selectRange: selectRange}, nil
}
