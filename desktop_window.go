//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"image"
	"image/draw"
	"slices"
	"time"
)

// An appWindow is a window on the screen.
type appWindow struct {
	id      uint32
	pid     int
	title   string
	bounds  image.Rectangle // in the screen's pixels
	focused bool
	modal   bool
	showing bool // it is neither minimised nor on another workspace
	popup   bool // it is a menu or the like, which the window manager does not know of
}

func (w appWindow) info(appID string) windowInfo {
	return windowInfo{
		ID:      w.id,
		App:     appID,
		Title:   w.title,
		Focused: w.focused,
		Modal:   w.modal,
		X:       w.bounds.Min.X,
		Y:       w.bounds.Min.Y,
		Width:   w.bounds.Dx(),
		Height:  w.bounds.Dy(),
	}
}

func windowsOfProcess(all []appWindow, pid int) []appWindow {
	return slices.DeleteFunc(slices.Clone(all), func(w appWindow) bool { return w.pid != pid })
}

// windows lists the app's windows, topmost first.
func (a *desktopApp) windows() ([]appWindow, error) {
	all, err := a.screen.windows()
	return windowsOfProcess(all, a.process.pid), err
}

// frontWindow returns the window that a person would be dealing with.
func (a *desktopApp) frontWindow() (appWindow, error) {
	windows, err := a.windows()
	if err != nil {
		return appWindow{}, err
	}
	if len(windows) == 0 {
		return appWindow{}, a.screen.errNoWindow()
	}
	for _, w := range windows {
		if w.modal || w.id == a.windowID {
			return w, nil
		}
	}
	return windows[0], nil
}

// windowTitled returns the app's window with a title, or else its front window.
func (a *desktopApp) windowTitled(title string) (appWindow, error) {
	windows, err := a.windows()
	if err != nil {
		return appWindow{}, err
	}
	for _, w := range windows {
		if w.title == title {
			return w, nil
		}
	}
	return a.frontWindow()
}

// takeFocus gives the app the keyboard, unless it has it.
func (a *desktopApp) takeFocus(c *call) error {
	front, err := a.frontWindow()
	if err != nil {
		return err
	}
	hasKeyboard := func() bool { return a.screen.focusOwner() == a.process.pid }
	if hasKeyboard() && (front.focused || len(a.screen.popups(a.process.pid)) > 0) {
		return nil
	}
	return a.raiseUntil(c, front, func() bool {
		current, err := a.frontWindow()
		return err == nil && current.focused && hasKeyboard()
	})
}

// uncover raises the app only if something covers the point.
func (a *desktopApp) uncover(c *call, at point) error {
	front, err := a.frontWindow()
	if err != nil {
		return err
	}
	ownsPoint := func() bool { return a.screen.ownerAt(at) == a.process.pid }
	if ownsPoint() {
		return nil
	}
	return a.raiseUntil(c, front, ownsPoint)
}

// windowRaiseLimit is how long the window manager may take to bring a window forward.
const windowRaiseLimit = time.Second

func (a *desktopApp) raiseUntil(c *call, w appWindow, isRaised func() bool) error {
	const pollInterval = 2 * time.Millisecond
	a.screen.raise(w)
	deadline := time.Now().Add(windowRaiseLimit)
	for !isRaised() {
		if err := context.Cause(c); err != nil {
			return err
		}
		if err := a.screen.err(); err != nil {
			return err
		}
		if time.Now().After(deadline) {
			return errors.New("another window stays in front of the app, so nothing was sent; ask the user to move it")
		}
		sleep(c, pollInterval)
	}
	return nil
}

// withInput lends send the real pointer and keyboard, for input to this app alone.
func (a *desktopApp) withInput(c *call, send func(*screenInput) error) error {
	front, err := a.frontWindow()
	if err != nil {
		return err
	}
	return a.screen.withInput(c, front, a.identity.name, send)
}

// An appShot is what is kept of a screenshot, since a script's points are its pixels.
type appShot struct {
	window appWindow
	scale  float64 // how much the picture was shrunk
}

// screenshot shows the app's front window and its open menus. It has nothing of any other app, even one that covers it.
func (a *desktopApp) screenshot(c *call, options screenshotOptions) ([]byte, error) {
	if options.Annotate {
		c.note("an app's screenshot cannot be annotated; its indices are in getAXState()")
	}
	if err := a.settle(c); err != nil {
		return nil, err
	}
	front, err := a.frontWindow()
	if err != nil {
		return nil, err
	}
	if !front.showing {
		return nil, errors.New("the app's window is minimised or on another workspace; a key press brings it back")
	}
	picture, err := a.screen.capture(c, front)
	if err != nil {
		return nil, err
	}
	for _, popup := range a.screen.popups(a.process.pid) {
		// A menu that cannot be captured has closed since it was listed.
		if menu, err := a.screen.capture(c, popup); err == nil {
			draw.Draw(picture, menu.Rect, menu, menu.Rect.Min, draw.Src)
		}
	}
	if err := a.screen.err(); err != nil {
		return nil, err
	}
	data, scale, err := encodeShot(picture)
	if err != nil {
		return nil, err
	}
	a.lastShot = &appShot{window: front, scale: scale}
	return data, nil
}

// locatePoint turns a pixel of the last screenshot into one of the screen.
// Before the first screenshot, a point is a pixel of the front window.
func (a *desktopApp) locatePoint(p point) (screenSpot, error) {
	front, err := a.frontWindow()
	if err != nil {
		return screenSpot{}, err
	}
	if shot := a.lastShot; shot != nil {
		if shot.window.id != front.id || shot.window.bounds.Size() != front.bounds.Size() {
			const changed = "the app's window has changed since the screenshot that points refer to; take another"
			return screenSpot{}, errors.New(changed)
		}
		p = point{p[0] / shot.scale, p[1] / shot.scale}
	}
	area := size{Width: float64(front.bounds.Dx()), Height: float64(front.bounds.Dy())}
	if p[0] < 0 || p[1] < 0 || p[0] >= area.Width || p[1] >= area.Height {
		return screenSpot{}, fmt.Errorf("that point is outside the app's window of %.0f×%.0f", area.Width, area.Height)
	}
	corner := front.bounds.Min
	return screenSpot{at: point{p[0] + float64(corner.X), p[1] + float64(corner.Y)}, area: area}, nil
}
