//go:build linux

package main

import (
	"errors"
	"fmt"
	"math"
)

// An action goes through accessibility where it can, since that moves neither the focus nor the pointer,
// and reaches no other app. Otherwise it uses the real pointer.

func (a *desktopApp) click(c *call, on target, how mouseClick) error {
	defer a.markActed()
	if on.Index != nil && how.isPlain() {
		w, err := a.widgetAt(c, on)
		if err != nil {
			return err
		}
		if done, err := w.activate(c); done || err != nil {
			return err
		}
	}
	spot, err := a.locate(c, on)
	if err != nil {
		return err
	}
	if err := a.uncover(c, spot.at); err != nil {
		return err
	}
	if len(how.held) > 0 {
		if err := a.takeFocus(c); err != nil {
			return err
		}
	}
	return a.withInput(c, func(input *screenInput) error { return input.click(c, spot.at, how) })
}

func (a *desktopApp) performSecondaryAction(c *call, on target, name string) error {
	defer a.markActed()
	w, err := a.widgetAt(c, on)
	if err != nil {
		return err
	}
	number, offered := w.findAction(name)
	if !offered {
		return fmt.Errorf("%s does not support secondary action %q", widgetLabel(on), name)
	}
	return w.perform(c, number)
}

func (a *desktopApp) drag(c *call, from, to target) error {
	defer a.markActed()
	start, err := a.locate(c, from)
	if err != nil {
		return err
	}
	end, err := a.locate(c, to)
	if err != nil {
		return err
	}
	if err := a.uncover(c, start.at); err != nil {
		return err
	}
	return a.withInput(c, func(input *screenInput) error { return input.drag(c, start.at, end.at) })
}

// A screenSpot is where on the screen a target is, in the screen's pixels.
type screenSpot struct {
	at   point
	area size // of the widget, or for a point, of the window
}

// A widgetPlace is where a widget is, in its toolkit's pixels.
type widgetPlace struct {
	box box
	// inWindow is set if the box is measured from the window's corner, and not from the screen's.
	inWindow    bool
	windowWidth float64 // 0 if the toolkit does not say
}

var errWidgetOffScreen = errors.New("is not on the screen")

func (a *desktopApp) locate(c *call, on target) (screenSpot, error) {
	if on.Point != nil {
		return a.locatePoint(*on.Point)
	}
	w, err := a.widgetAt(c, on)
	if err != nil {
		return screenSpot{}, err
	}
	return a.locateWidget(c, w, on)
}

// locateWidget returns where a widget is. An error names it by the target.
func (a *desktopApp) locateWidget(c *call, w *widget, on target) (screenSpot, error) {
	title := w.window().name
	window, err := a.windowTitled(title)
	if err != nil {
		return screenSpot{}, err
	}
	place, err := w.place(c)
	if errors.Is(err, errWidgetOffScreen) {
		return screenSpot{}, fmt.Errorf("%s %w; scroll to it, or use a point of a screenshot", widgetLabel(on), err)
	}
	if err != nil {
		return screenSpot{}, err
	}

	var origin point
	if place.inWindow {
		origin = a.screen.contentOrigin(window)
	}
	// A scaled toolkit counts in larger pixels of its own.
	scale := 1.0
	if place.windowWidth > 0 && window.title == title {
		scale = max(1, math.Round(float64(window.bounds.Dx())/place.windowWidth))
	}
	area := size{Width: place.box.Width * scale, Height: place.box.Height * scale}
	centre := point{
		origin[0] + place.box.X*scale + area.Width/2,
		origin[1] + place.box.Y*scale + area.Height/2,
	}
	return screenSpot{at: centre, area: area}, nil
}
