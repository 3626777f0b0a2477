package main

import (
	"slices"
	"strings"
	"testing"
)

func TestChords(t *testing.T) {
	for chord, want := range map[string][]keyName{
		"A": {"A"}, "é": {"é"}, "+": {"+"}, " ": {" "}, "_a_": {"a"},
		"Control_L+A":    {keyControl, "a"},
		"super+shift+g":  {keyMeta, keyShift, "g"},
		"Alt++":          {keyAlt, "+"},
		"option + minus": {keyAlt, "-"},
		"":               nil, "Alt+": nil, "F0": nil, "F25": nil, "hello": nil, "\x00": nil,
	} {
		if got, err := parseChord(chord); !slices.Equal(got, want) || (err == nil) != (want != nil) {
			t.Errorf("%q gives %q, %v; want %q", chord, got, err, want)
		}
	}
}

// The names are X11's keysyms, as xdotool takes them, and the codes of UI Events, as Playwright takes them.
func TestNamesOfKeys(t *testing.T) {
	for want, names := range map[keyName]string{
		"Enter": "Return KP_Enter Enter NumpadEnter", "Escape": "Escape esc", "Backspace": "BackSpace Backspace",
		"Shift": "Shift_L Shift_R ShiftLeft shift", "Control": "Control_R ControlLeft", "Alt": "Alt_L AltRight",
		"Meta": "Super_L Meta_R MetaLeft cmd", "Delete": "Delete", "Insert": "Insert", "ContextMenu": "Menu",
		"PageUp": "Prior Page_Up PageUp", "PageDown": "Next Page_Down PageDown", "CapsLock": "Caps_Lock",
		"ArrowLeft": "Left ArrowLeft", "ArrowUp": "Up", "ArrowRight": "Right", "ArrowDown": "Down",
		"PrintScreen": "Print PrintScreen", "F5": "F5 f5", " ": "space Space", "0": "KP_0 Digit0 Numpad0", "a": "KeyA",
		"-": "minus Minus KP_Subtract", "+": "plus KP_Add NumpadAdd", "=": "equal Equal", ".": "period KP_Decimal",
		"/": "slash KP_Divide", `\`: "backslash", ";": "semicolon", "'": "apostrophe Quote", "`": "grave Backquote",
		"[": "bracketleft BracketLeft", "]": "bracketright", "*": "asterisk KP_Multiply", "#": "numbersign",
	} {
		for name := range strings.FieldsSeq(names) {
			if got, err := parseChord(name); !slices.Equal(got, []keyName{want}) {
				t.Errorf("%s gives %q, %v; want %q", name, got, err, want)
			}
		}
	}
}

// What a chord parses to is made of keys that a keyboard has, and is a chord itself.
func FuzzChord(f *testing.F) {
	for _, seed := range []string{"ctrl+shift+Tab", "+++", "F12", "kp_add", "shift+É", "\t"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, chord string) {
		keys, err := parseChord(chord)
		if err != nil {
			return
		}
		var names []string
		for _, k := range keys {
			names = append(names, string(k))
			if k.character() == 0 && k.functionNumber() == 0 && usKeyboard()[string(k)] == nil {
				t.Errorf("%q has the unknown key %q", chord, k)
			}
		}
		if again, err := parseChord(strings.Join(names, "+")); !slices.Equal(again, keys) {
			t.Errorf("%q gives %q, and that gives %q, %v", chord, keys, again, err)
		}
	})
}
