package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jezek/xgb/xproto"
	"github.com/jezek/xgb/xtest"
)

// Synthetic input reaches the approved app or nothing. Each press is sent with the
// server grabbed, right after a check of whose it will be. Afterwards the keymap
// and the pointer are as before, and no key is down.
type synthetic struct {
	*app
	c        *call
	target   xproto.Window
	first    xproto.Keycode
	keymap   [][]xproto.Keysym // by keycode, from first
	state    uint16
	borrowed map[xproto.Keysym]xproto.Keycode // unused keycodes, lent to characters that the layout lacks
	down     []xproto.Keycode
}

const (
	capsLock   = 0xffe5
	groupsMask = 3 << 13 // of a state: another layout than the first is in use
)

func (a *app) withInput(c *call, send func(*synthetic) error) (err error) {
	w, err := a.front()
	if err != nil {
		return err
	}
	x := a.x
	if err := x.catchUp(w.ID); err != nil { // input to a stopped app would act whenever it goes on
		return err
	}
	// A grab on a window that is not mapped fails either way, and says if there is one already.
	keyboard, _ := xproto.GrabKeyboard(x.Conn, false, x.hidden, 0, xproto.GrabModeAsync, xproto.GrabModeAsync).Reply()
	pointer, _ := xproto.GrabPointer(x.Conn, false, x.hidden, 0, xproto.GrabModeAsync, xproto.GrabModeAsync, 0, 0, 0).Reply()
	setup := xproto.Setup(x.Conn)
	mapping, _ := xproto.GetKeyboardMapping(x.Conn, setup.MinKeycode, byte(setup.MaxKeycode-setup.MinKeycode+1)).Reply()
	before, _ := xproto.QueryPointer(x.Conn, x.root).Reply()
	if keyboard == nil || pointer == nil || mapping == nil || before == nil {
		return errors.New("the display has gone")
	}
	if (keyboard.Status == xproto.GrabStatusAlreadyGrabbed || pointer.Status == xproto.GrabStatusAlreadyGrabbed) && len(a.popups()) == 0 {
		return errors.New("another program holds the keyboard or the pointer, as an open menu or a lock screen does, so nothing was sent")
	}
	in := &synthetic{
		app: a, c: c, target: w.ID, first: setup.MinKeycode, state: before.Mask, borrowed: map[xproto.Keysym]xproto.Keycode{},
		keymap: slices.Collect(slices.Chunk(mapping.Keysyms, int(mapping.KeysymsPerKeycode))),
	}
	if code, _ := in.find(capsLock); code != 0 && before.Mask&xproto.ModMaskLock != 0 {
		in.tap(code)
		defer in.tap(code)
	}
	defer func() {
		in.release()
		err = cmp.Or(err, ifSilent(in.giveBack()))
		if now, _ := xproto.QueryPointer(x.Conn, x.root).Reply(); now != nil && (now.RootX != before.RootX || now.RootY != before.RootY) {
			in.move(point{float64(before.RootX), float64(before.RootY)})
		}
	}()
	return send(in)
}

// withPointer raises the app only if something covers the point.
func (a *app) withPointer(c *call, at point, held []key, send func(*synthetic) error) error {
	w, err := a.front()
	if mine := func() bool { return a.x.ownerAt(at) == a.pid }; err == nil && !mine() {
		err = a.raiseUntil(c, w, mine)
	}
	if err == nil && held != nil {
		err = a.raise(c)
	}
	if err != nil {
		return err
	}
	return a.withInput(c, func(in *synthetic) error {
		if slices.Contains(held, keyAlt) {
			return errors.New("window managers take a click with Alt for themselves, so nothing was sent")
		}
		if err := in.hold(held); err != nil {
			return err
		}
		return send(in)
	})
}

func (in *synthetic) fake(kind, detail byte) {
	xtest.FakeInput(in.x.Conn, kind, detail, 0, in.x.root, 0, 0, 0)
}

func (in *synthetic) move(to point) {
	xtest.FakeInput(in.x.Conn, xproto.MotionNotify, 0, 0, in.x.root, int16(to[0]), int16(to[1]), 0)
}

func (in *synthetic) tap(code xproto.Keycode) {
	in.fake(xproto.KeyPress, byte(code))
	in.fake(xproto.KeyRelease, byte(code))
}

// exclusively runs send if the owner is the app, and lets nothing come between.
func (in *synthetic) exclusively(owner func() int, send func()) error {
	if in.c.Err() != nil {
		return context.Cause(in.c)
	}
	xproto.GrabServer(in.x.Conn)
	defer xproto.UngrabServer(in.x.Conn)
	if owner() != in.pid {
		return errors.New("another window has come in front of the app, so no more was sent")
	}
	send()
	return nil
}

// button presses at one point and releases at another.
func (in *synthetic) button(number byte, from, to point, hold time.Duration) error {
	err := in.exclusively(func() int {
		if in.x.ownerAt(to) != in.pid { // a drop goes to whoever is there
			return 0
		}
		return in.x.ownerAt(from)
	}, func() {
		in.move(from)
		in.fake(xproto.ButtonPress, number)
	})
	if err != nil {
		return err
	}
	defer in.fake(xproto.ButtonRelease, number)
	if hold > 0 {
		sleep(in.c, hold)
	}
	for _, p := range dragPath(from, to) {
		if from != to && err == nil {
			in.move(p)
			err = in.x.catchUp(in.target)
			sleep(in.c, retryEvery) // toolkits act on moves once a frame
		}
	}
	return err
}

func (in *synthetic) chord(keys []key, hold time.Duration) error {
	defer in.release()
	if err := in.hold(keys); err != nil {
		return err
	}
	if hold > 0 {
		sleep(in.c, hold)
	}
	return nil
}

// hold presses keys, and keeps them down until release.
func (in *synthetic) hold(keys []key) error {
	var codes []xproto.Keycode
	var modifiers uint16
	for _, k := range keys {
		code, shifted, err := in.keycode(k.keysym())
		if err != nil {
			return err
		}
		if shift, _ := in.find(keyShift.keysym()); shifted && modifiers&xproto.ModMaskShift == 0 {
			codes, modifiers = append(codes, shift), modifiers|xproto.ModMaskShift
		}
		if in.isDesktops(k, code, modifiers) {
			return fmt.Errorf("the desktop, not the app, would take the keys %v, so they were not sent", keys)
		}
		codes = append(codes, code)
		modifiers |= map[key]uint16{keyShift: xproto.ModMaskShift, keyControl: xproto.ModMaskControl, keyAlt: xproto.ModMask1}[k]
	}
	if len(codes) == 0 {
		return nil
	}
	return in.exclusively(in.x.focusOwner, func() {
		for _, code := range codes {
			in.fake(xproto.KeyPress, byte(code))
		}
		in.down = append(in.down, codes...)
	})
}

// isDesktops reports whether a key is a global shortcut, which could start a
// terminal. Not every desktop's grabs can be seen, so the usual ones count too.
func (in *synthetic) isDesktops(k key, code xproto.Keycode, modifiers uint16) bool {
	const controlAlt = xproto.ModMaskControl | xproto.ModMask1
	if k == keyMeta || modifiers&controlAlt == controlAlt || modifiers&xproto.ModMask1 != 0 && (k == "Tab" || k == " " || k == "F1" || k == "F2") {
		return true
	}
	if k.character() != 0 && modifiers&controlAlt == 0 {
		return false
	}
	defer xproto.UngrabKey(in.x.Conn, code, in.x.root, modifiers)
	return xproto.GrabKeyChecked(in.x.Conn, false, in.x.root, modifiers, code, xproto.GrabModeAsync, xproto.GrabModeAsync).Check() != nil
}

func (in *synthetic) release() {
	for _, code := range slices.Backward(in.down) {
		in.fake(xproto.KeyRelease, byte(code))
	}
	in.down = nil
}

func (k key) keysym() xproto.Keysym {
	switch r := k.character(); {
	case r > 0xff:
		return xproto.Keysym(0x1000000 + r)
	case r != 0:
		return xproto.Keysym(r)
	case k.functionNumber() > 0:
		return xproto.Keysym(0xffbd + k.functionNumber())
	}
	for _, named := range namedKeys {
		if named.key == k {
			return xproto.Keysym(named.keysym)
		}
	}
	return 0
}

// find returns the key that gives a keysym, alone or with Shift, or 0.
func (in *synthetic) find(sym xproto.Keysym) (code xproto.Keycode, shifted bool) {
	if isCharacter := sym < 0xff00 || sym > 0xffff; isCharacter && in.state&groupsMask != 0 {
		return 0, false
	}
	for level := range 2 {
		if i := slices.IndexFunc(in.keymap, func(syms []xproto.Keysym) bool { return syms[level] == sym }); i >= 0 {
			return in.first + xproto.Keycode(i), level == 1
		}
	}
	return 0, false
}

// keycode finds a key for a keysym, or borrows one, so any text is typed exactly on any layout.
func (in *synthetic) keycode(sym xproto.Keysym) (code xproto.Keycode, shifted bool, err error) {
	if code, shifted = in.find(sym); code != 0 {
		return code, shifted, nil
	} else if code = in.borrowed[sym]; code != 0 {
		return code, false, nil
	}
	var spare []xproto.Keycode
	for i, syms := range in.keymap {
		if i > 0 && slices.Max(syms) == 0 { // toolkits take the lowest keycode for none
			spare = append(spare, in.first+xproto.Keycode(i))
		}
	}
	if len(spare) == 0 {
		return 0, false, errors.New("the keyboard has no unused key with which to type a character that its layout lacks; use setValue")
	} else if len(in.borrowed) == len(spare) {
		if err := in.giveBack(); err != nil {
			return 0, false, err
		}
	}
	code = spare[len(in.borrowed)]
	in.borrowed[sym] = code
	xproto.ChangeKeyboardMapping(in.x.Conn, 1, code, 2, []xproto.Keysym{sym, sym})
	return code, false, nil
}

// giveBack restores the keymap, once the app has read its keys by the changed one.
func (in *synthetic) giveBack() error {
	err := in.x.catchUp(in.target)
	for _, code := range in.borrowed {
		xproto.ChangeKeyboardMapping(in.x.Conn, 1, code, 2, []xproto.Keysym{0, 0})
	}
	clear(in.borrowed)
	return err
}
