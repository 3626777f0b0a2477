//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jezek/xgb/xproto"
)

// X11 sends keycodes, and the keymap says which keysym, or meaning, each has. A character that the layout lacks
// borrows an unused keycode for a while, so any text is typed exactly on any layout.

const (
	x11NoKeysym = 0
	// The keysyms between these two are keys that type nothing, such as Escape and Shift.
	x11FirstControlKeysym = 0xff00
	x11LastControlKeysym  = 0xffff
	x11F1Keysym           = 0xffbe
	// A character of Latin-1 is its own keysym. Any other is added to x11UnicodeKeysyms.
	x11LastLatin1Keysym = 0xff
	x11UnicodeKeysyms   = 0x1000000
)

func x11KeysymOf(k keyName) xproto.Keysym {
	character := k.character()
	switch {
	case character > x11LastLatin1Keysym:
		return xproto.Keysym(x11UnicodeKeysyms + character)
	case character != 0:
		return xproto.Keysym(character)
	case k.functionNumber() > 0:
		return xproto.Keysym(x11F1Keysym + k.functionNumber() - 1)
	}
	for _, named := range namedKeys {
		if named.key == k {
			return xproto.Keysym(named.keysym)
		}
	}
	return x11NoKeysym
}

type x11Keymap struct {
	firstCode xproto.Keycode
	keysyms   [][]xproto.Keysym // by keycode, from firstCode, and then by level
	// otherLayout is set if the user has switched from the first layout, which is the one that keysyms describes.
	otherLayout bool
	borrowed    map[xproto.Keysym]xproto.Keycode
}

// An x11Stroke is a key, and whether it needs Shift to give the keysym that was looked for.
type x11Stroke struct {
	code    xproto.Keycode // 0 if there is no such key
	shifted bool
}

// readX11Keymap takes the mask of the modifiers that are on, which also holds the number of the layout.
func readX11Keymap(s *desktopScreen, modifiers uint16) (x11Keymap, error) {
	const layoutBits = 3 << 13
	server := xproto.Setup(s.conn)
	count := byte(server.MaxKeycode - server.MinKeycode + 1)
	mapping, err := x11Reply(s, xproto.GetKeyboardMapping(s.conn, server.MinKeycode, count).Reply)
	if err != nil {
		return x11Keymap{}, err
	}
	return x11Keymap{
		firstCode:   server.MinKeycode,
		keysyms:     slices.Collect(slices.Chunk(mapping.Keysyms, int(mapping.KeysymsPerKeycode))),
		otherLayout: modifiers&layoutBits != 0,
		borrowed:    map[xproto.Keysym]xproto.Keycode{},
	}, nil
}

// find returns the key that gives a keysym, alone or else with Shift.
func (m *x11Keymap) find(keysym xproto.Keysym) x11Stroke {
	isCharacter := keysym < x11FirstControlKeysym || keysym > x11LastControlKeysym
	if isCharacter && m.otherLayout {
		return x11Stroke{}
	}
	const plainLevel, shiftLevel = 0, 1
	for level := plainLevel; level <= shiftLevel; level++ {
		for i, levels := range m.keysyms {
			if level < len(levels) && levels[level] == keysym {
				return x11Stroke{code: m.firstCode + xproto.Keycode(i), shifted: level == shiftLevel}
			}
		}
	}
	return x11Stroke{}
}

func (m *x11Keymap) unusedCodes() []xproto.Keycode {
	var unused []xproto.Keycode
	for i, levels := range m.keysyms {
		// Toolkits take the lowest keycode for no key at all.
		if i > 0 && slices.Max(levels) == x11NoKeysym {
			unused = append(unused, m.firstCode+xproto.Keycode(i))
		}
	}
	return unused
}

// strokeFor finds a key for a keysym, or borrows one.
func (in *screenInput) strokeFor(keysym xproto.Keysym) (x11Stroke, error) {
	if stroke := in.keymap.find(keysym); stroke.code != 0 {
		return stroke, nil
	}
	if code, found := in.keymap.borrowed[keysym]; found {
		return x11Stroke{code: code}, nil
	}
	unused := in.keymap.unusedCodes()
	if len(unused) == 0 {
		const full = "the keyboard has no unused key with which to type a character that its layout lacks; use setValue"
		return x11Stroke{}, errors.New(full)
	}
	if len(in.keymap.borrowed) == len(unused) {
		if err := in.returnBorrowedKeys(); err != nil {
			return x11Stroke{}, err
		}
	}
	code := unused[len(in.keymap.borrowed)]
	in.keymap.borrowed[keysym] = code
	in.remap(code, keysym)
	return x11Stroke{code: code}, nil
}

// returnBorrowedKeys restores the keymap, once the app has read its keys by the changed one.
func (in *screenInput) returnBorrowedKeys() error {
	err := in.catchUp()
	for _, code := range in.keymap.borrowed {
		in.remap(code, x11NoKeysym)
	}
	clear(in.keymap.borrowed)
	return err
}

// remap gives a key one keysym, with or without Shift.
func (in *screenInput) remap(code xproto.Keycode, keysym xproto.Keysym) {
	levels := []xproto.Keysym{keysym, keysym}
	xproto.ChangeKeyboardMapping(in.screen.conn, 1, code, byte(len(levels)), levels)
}

// press presses the keys of a chord in order, and releases them in reverse.
func (in *screenInput) press(ctx context.Context, chord []keyName, hold time.Duration) error {
	defer in.releaseKeys()
	if err := in.holdKeys(ctx, chord); err != nil {
		return err
	}
	if hold > 0 {
		sleep(ctx, hold)
	}
	return nil
}

// holdKeys presses keys, which stay down until releaseKeys.
func (in *screenInput) holdKeys(ctx context.Context, chord []keyName) error {
	if len(chord) == 0 {
		return nil
	}
	var codes []xproto.Keycode
	var modifiers uint16
	for _, k := range chord {
		stroke, err := in.strokeFor(x11KeysymOf(k))
		if err != nil {
			return err
		}
		if stroke.shifted && modifiers&xproto.ModMaskShift == 0 {
			codes = append(codes, in.keymap.find(x11KeysymOf(keyShift)).code)
			modifiers |= xproto.ModMaskShift
		}
		isShortcut := in.isDesktopShortcut(k, stroke.code, modifiers)
		if err := in.screen.err(); err != nil {
			return err
		}
		if isShortcut {
			return fmt.Errorf("the desktop, not the app, would take the keys %v, so they were not sent", chord)
		}
		codes = append(codes, stroke.code)
		modifiers |= x11ModifierOf(k)
	}
	hasFocus := func() bool { return in.screen.focusOwner() == in.pid }
	return in.sendIf(ctx, hasFocus, func() {
		for _, code := range codes {
			in.fake(xproto.KeyPress, byte(code))
		}
		in.keysDown = append(in.keysDown, codes...)
	})
}

const x11AltMask = xproto.ModMask1

func x11ModifierOf(k keyName) uint16 {
	switch k {
	case keyShift:
		return xproto.ModMaskShift
	case keyControl:
		return xproto.ModMaskControl
	case keyAlt:
		return x11AltMask
	}
	return 0
}

// isDesktopShortcut reports whether a key is a global shortcut, which could start a terminal.
// Not every desktop's shortcuts can be seen, so the usual ones always count.
func (in *screenInput) isDesktopShortcut(k keyName, code xproto.Keycode, modifiers uint16) bool {
	withControl := modifiers&xproto.ModMaskControl != 0
	withAlt := modifiers&x11AltMask != 0
	switch {
	case k == keyMeta, withControl && withAlt:
		return true
	case withAlt && slices.Contains([]keyName{"Tab", " ", "F1", "F2"}, k):
		return true
	case k.character() != 0 && !withControl && !withAlt:
		return false
	}
	// The server refuses to grab a key that another program has grabbed.
	const async = xproto.GrabModeAsync
	s := in.screen
	defer xproto.UngrabKey(s.conn, code, s.root, modifiers)
	return x11Check(s, xproto.GrabKeyChecked(s.conn, false, s.root, modifiers, code, async, async).Check) != nil
}

func (in *screenInput) releaseKeys() {
	for _, code := range slices.Backward(in.keysDown) {
		in.fake(xproto.KeyRelease, byte(code))
	}
	in.keysDown = nil
}

// toggleCapsLock does nothing unless Caps Lock was on when the input began.
func (in *screenInput) toggleCapsLock() {
	if in.capsLock != 0 {
		in.fake(xproto.KeyPress, byte(in.capsLock))
		in.fake(xproto.KeyRelease, byte(in.capsLock))
	}
}
