//go:build linux

package main

import "context"

// An app is scrolled by the wheel, which moves it only about as far as was asked. Its scroll bars count in units of
// their own, so all that they tell is whether the end has been reached.

func (a *desktopApp) scroll(c *call, on target, by scrollDistance) (scrollOutcome, error) {
	spot, pane, err := a.locatePane(c, on)
	if err == nil && !by.isZero() {
		err = a.turnWheel(c, spot, by)
	}
	if err != nil || pane == nil {
		return scrollOutcome{}, err
	}
	bar, found := pane.scrollBar(c, by.axis)
	if !found {
		return scrollOutcome{}, nil
	}
	// A toolkit may glide to the new place.
	if err := a.settle(c); err != nil {
		return scrollOutcome{}, err
	}
	return scrollOutcome{Result: scrollResult{AtEnd: bar.isAtEnd(c, by.sign)}}, nil
}

// locatePane returns the scroll pane around a target, and where that is. With no such pane, it locates the target.
func (a *desktopApp) locatePane(c *call, on target) (screenSpot, *widget, error) {
	if on.Point != nil {
		spot, err := a.locatePoint(*on.Point)
		return spot, nil, err
	}
	pane, err := a.widgetAt(c, on)
	if err != nil {
		return screenSpot{}, nil, err
	}
	for pane != nil && pane.role != "scroll pane" {
		pane = pane.parent
	}
	if pane == nil {
		spot, err := a.locate(c, on)
		return spot, nil, err
	}
	spot, err := a.locateWidget(c, pane, on)
	return spot, pane, err
}

func (a *desktopApp) turnWheel(c *call, spot screenSpot, by scrollDistance) error {
	defer a.markActed()
	if err := a.uncover(c, spot.at); err != nil {
		return err
	}
	const smallestPage = 100
	page := max(point{spot.area.Width, spot.area.Height}[by.axis], smallestPage)
	var pixels point
	pixels[by.axis] = by.sign * (by.pixels + by.pages*page)
	return a.withInput(c, func(input *screenInput) error { return input.scroll(c, spot, pixels) })
}

// scrollBar returns a pane's bar for an axis. A pane that does not answer counts as having none.
func (w *widget) scrollBar(ctx context.Context, axis int) (bar accessible, found bool) {
	children, _ := w.object.children(ctx).wait()
	for _, id := range children {
		child := w.object.relative(id)
		if role, err := child.role(ctx).wait(); err != nil || role != "scroll bar" {
			continue
		}
		bounds, err := child.extents(ctx, atspiFromWindow).wait()
		isUpright := bounds.Height > bounds.Width
		if err == nil && !bounds.isEmpty() && isUpright == (axis == 1) {
			return child, true
		}
	}
	return accessible{}, false
}

// isAtEnd reports whether a scroll bar can go no further in a direction, or returns nil if it does not say.
func (o accessible) isAtEnd(ctx context.Context, sign float64) *bool {
	limit := "MaximumValue"
	if sign < 0 {
		limit = "MinimumValue"
	}
	value, valueErr := atspiProperty[float64](ctx, o, "Value", "CurrentValue").wait()
	end, endErr := atspiProperty[float64](ctx, o, "Value", limit).wait()
	if valueErr != nil || endErr != nil {
		return nil
	}
	return new(sign*(end-value) < 1)
}
