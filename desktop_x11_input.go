//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/jezek/xgb/xproto"
	"github.com/jezek/xgb/xtest"
)

// A screenInput sends real input, which reaches the approved app or nothing. Each press is sent with the server
// grabbed, right after a check of whose it will be. Afterwards the keymap and the pointer are as before,
// and no key is down.
type screenInput struct {
	screen  *desktopScreen
	window  xproto.Window
	pid     int
	appName string

	keymap       x11Keymap
	keysDown     []xproto.Keycode
	pointerStart point
	capsLock     xproto.Keycode // the key that switched Caps Lock off for the time being, or 0
}

// withInput lends send the pointer and the keyboard, for input to the app of a window. The name is for errors.
func (s *desktopScreen) withInput(ctx context.Context, w appWindow, name string, send func(*screenInput) error) error {
	input := &screenInput{screen: s, window: xproto.Window(w.id), pid: w.pid, appName: name}
	if err := input.begin(ctx); err != nil {
		return err
	}
	sendErr := send(input)
	endErr := input.end()
	if sendErr != nil {
		return sendErr
	}
	if endErr != nil {
		return mayYetAct(endErr)
	}
	return nil
}

func (in *screenInput) begin(ctx context.Context) error {
	s := in.screen
	// Input to a stopped app would act whenever the app goes on.
	if err := in.catchUp(); err != nil {
		return err
	}
	if err := context.Cause(ctx); err != nil {
		return err
	}
	if err := in.checkNotGrabbed(); err != nil {
		return err
	}
	pointer, err := x11Reply(s, xproto.QueryPointer(s.conn, s.root).Reply)
	if err != nil {
		return err
	}
	in.pointerStart = point{float64(pointer.RootX), float64(pointer.RootY)}
	if in.keymap, err = readX11Keymap(s, pointer.Mask); err != nil {
		return err
	}
	if pointer.Mask&xproto.ModMaskLock != 0 {
		in.capsLock = in.keymap.find(x11KeysymOf("CapsLock")).code
		in.toggleCapsLock()
	}
	return nil
}

// checkNotGrabbed fails if another program would get all input.
func (in *screenInput) checkNotGrabbed() error {
	const async = xproto.GrabModeAsync
	s := in.screen
	// A grab for a window that is not shown always fails, but says whether there is another grab already.
	keyboard, err := x11Reply(s, xproto.GrabKeyboard(s.conn, false, s.unmapped, 0, async, async).Reply)
	if err != nil {
		return err
	}
	pointer, err := x11Reply(s, xproto.GrabPointer(s.conn, false, s.unmapped, 0, async, async, 0, 0, 0).Reply)
	if err != nil {
		return err
	}
	isGrabbed := keyboard.Status == xproto.GrabStatusAlreadyGrabbed || pointer.Status == xproto.GrabStatusAlreadyGrabbed
	// A menu of the app's own holds a grab too.
	if isGrabbed && len(s.popups(in.pid)) == 0 {
		return errors.New("another program holds the keyboard or the pointer, " +
			"as an open menu or a lock screen does, so nothing was sent")
	}
	return nil
}

// end puts everything back. It fails if the app cannot be shown to have handled the input.
func (in *screenInput) end() error {
	s := in.screen
	in.releaseKeys()
	err := in.returnBorrowedKeys()
	pointer, pointerErr := x11Reply(s, xproto.QueryPointer(s.conn, s.root).Reply)
	if pointerErr != nil || in.pointerStart != (point{float64(pointer.RootX), float64(pointer.RootY)}) {
		in.movePointer(in.pointerStart)
	}
	in.toggleCapsLock()
	return err
}

func (in *screenInput) catchUp() error { return in.screen.catchUp(in.window, in.appName) }

// fake sends the press or the release of a key or a button.
func (in *screenInput) fake(eventType, detail byte) {
	xtest.FakeInput(in.screen.conn, eventType, detail, 0, in.screen.root, 0, 0, 0)
}

func (in *screenInput) movePointer(to point) {
	xtest.FakeInput(in.screen.conn, xproto.MotionNotify, 0, 0, in.screen.root, int16(to[0]), int16(to[1]), 0)
}

// sendIf runs send if the input would reach the app, and lets no other program come between the two.
func (in *screenInput) sendIf(ctx context.Context, reachesApp func() bool, send func()) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	xproto.GrabServer(in.screen.conn)
	defer xproto.UngrabServer(in.screen.conn)
	if reachesApp() {
		send()
		return nil
	}
	if err := in.screen.err(); err != nil {
		return fmt.Errorf("%w, so no more was sent", err)
	}
	return errors.New("another window has come in front of the app, so no more was sent")
}

// An x11Button is a button of the pointer. Each way of turning the wheel is one too.
type x11Button byte

const (
	x11LeftButton x11Button = iota + 1
	x11MiddleButton
	x11RightButton
	x11WheelUp
	x11WheelDown
	x11WheelLeft
	x11WheelRight
)

func x11ButtonOf(button mouseButton) x11Button {
	switch button {
	case middleButton:
		return x11MiddleButton
	case rightButton:
		return x11RightButton
	}
	return x11LeftButton
}

// pressButton presses at one point, if the app also owns the other. A drop goes to whoever is at its end.
func (in *screenInput) pressButton(ctx context.Context, button x11Button, at, releaseAt point) error {
	ownsBoth := func() bool {
		return in.screen.ownerAt(at) == in.pid && (releaseAt == at || in.screen.ownerAt(releaseAt) == in.pid)
	}
	return in.sendIf(ctx, ownsBoth, func() {
		in.movePointer(at)
		in.fake(xproto.ButtonPress, byte(button))
	})
}

func (in *screenInput) clickButton(ctx context.Context, button x11Button, at point, n int, hold time.Duration) error {
	for range n {
		if err := in.pressButton(ctx, button, at, at); err != nil {
			return err
		}
		if hold > 0 {
			sleep(ctx, hold)
		}
		in.fake(xproto.ButtonRelease, byte(button))
	}
	return nil
}

func (in *screenInput) click(ctx context.Context, at point, how mouseClick) error {
	if slices.Contains(how.held, keyAlt) {
		return errors.New("window managers take a click with Alt for themselves, so nothing was sent")
	}
	defer in.releaseKeys()
	if err := in.holdKeys(ctx, how.held); err != nil {
		return err
	}
	return in.clickButton(ctx, x11ButtonOf(how.button), at, how.count, how.hold)
}

func (in *screenInput) drag(ctx context.Context, from, to point) error {
	if err := in.pressButton(ctx, x11LeftButton, from, to); err != nil {
		return err
	}
	defer in.fake(xproto.ButtonRelease, byte(x11LeftButton))
	if from == to {
		return nil
	}
	for _, p := range dragPath(from, to) {
		in.movePointer(p)
		if err := in.catchUp(); err != nil {
			return err
		}
		sleep(ctx, appPollInterval) // Toolkits act on moves once a frame.
	}
	return nil
}

// scroll turns the wheel by about as many pixels as given, either across or down.
func (in *screenInput) scroll(ctx context.Context, spot screenSpot, pixels point) error {
	across, down := pixels[0], pixels[1]
	switch {
	case across < 0:
		return in.clickButton(ctx, x11WheelLeft, spot.at, wheelNotches(-across, spot.area.Width), 0)
	case across > 0:
		return in.clickButton(ctx, x11WheelRight, spot.at, wheelNotches(across, spot.area.Width), 0)
	case down < 0:
		return in.clickButton(ctx, x11WheelUp, spot.at, wheelNotches(-down, spot.area.Height), 0)
	}
	return in.clickButton(ctx, x11WheelDown, spot.at, wheelNotches(down, spot.area.Height), 0)
}

// wheelNotches returns how many notches scroll a view by some pixels, since X11 knows only notches.
// It reckons as GTK does, whose notch is the view's length to the power of 2/3. Qt's is three lines.
func wheelNotches(pixels, viewLength float64) int {
	const shortestView, maxNotches = 100, 1000
	notch := math.Pow(max(viewLength, shortestView), 2.0/3)
	return int(min(max(math.Round(pixels/notch), 1), maxNotches))
}
