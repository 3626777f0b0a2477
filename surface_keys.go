package main

import (
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Keys may be named as xdotool or as Playwright names them, in any case and with
// or without underscores.

// A key is one character, or a key's name in the DOM, such as "ArrowUp".
type key string

const (
	keyShift   key = "Shift"
	keyControl key = "Control"
	keyAlt     key = "Alt"
	keyMeta    key = "Meta"
	keyEnter   key = "Enter"
)

// namedKeys has each key's other names, and its X11 keysym.
var namedKeys = []struct {
	key     key
	aliases string
	keysym  uint32
}{
	{keyShift, "shiftl shiftr shiftleft shiftright", 0xffe1},
	{keyControl, "controll controlr controlleft controlright", 0xffe3}, //nolint:misspell // Control_L
	{keyAlt, "altl altr altleft altright option", 0xffe9},
	{keyMeta, "metal metar metaleft metaright cmd command super superl superr win", 0xffeb},
	{keyEnter, "return kpenter numpadenter", 0xff0d},
	{"Tab", "", 0xff09}, {"Escape", "esc", 0xff1b}, {"Backspace", "", 0xff08}, {"Delete", "del", 0xffff}, {"Insert", "ins", 0xff63},
	{"ArrowLeft", "left", 0xff51}, {"ArrowUp", "up", 0xff52}, {"ArrowRight", "right", 0xff53}, {"ArrowDown", "down", 0xff54},
	{"Home", "", 0xff50}, {"End", "", 0xff57}, {"PageUp", "pgup prior", 0xff55}, {"PageDown", "pgdn next", 0xff56},
	{"ContextMenu", "menu", 0xff67}, {"CapsLock", "", 0xffe5}, {"Pause", "", 0xff13}, {"PrintScreen", "print", 0xff61},
	{" ", "space", 0}, {"-", "minus kpsubtract numpadsubtract", 0}, {"+", "plus kpadd numpadadd", 0}, {"=", "equal", 0},
	{",", "comma", 0}, {".", "period kpdecimal numpaddecimal", 0}, {"/", "slash kpdivide numpaddivide", 0}, {`\`, "backslash", 0},
	{";", "semicolon", 0}, {":", "colon", 0}, {"'", "apostrophe quote", 0}, {"`", "grave backquote", 0}, {"[", "bracketleft", 0},
	{"]", "bracketright", 0}, {"*", "asterisk kpmultiply numpadmultiply", 0}, {"_", "underscore", 0}, {"?", "question", 0},
	{"!", "exclam", 0}, {"@", "at", 0}, {"#", "numbersign", 0}, {"<", "less", 0}, {">", "greater", 0},
}

// parseChord reads names joined by +. The keys go down in order, and up in reverse.
func parseChord(chord string) ([]key, error) {
	var keys []key
	for rest := chord; ; {
		// A + at the start of a name is the plus key itself.
		end := len(rest)
		if i := strings.IndexByte(rest[min(1, len(rest)):], '+'); i >= 0 {
			end = i + 1
		}
		k, ok := parseKey(rest[:end])
		if !ok {
			return nil, fmt.Errorf("Unknown key: %q; keys are named like Return, Page_Down, a or ctrl+shift+Tab, and text goes through typeText", rest[:end]) //nolint:staticcheck // the vendor's wording
		}
		if keys = append(keys, k); end == len(rest) {
			break
		}
		rest = rest[end+1:]
	}
	// In ctrl+A the capital is only a way of writing, and no Shift.
	if last := &keys[len(keys)-1]; len(keys) > 1 && len(*last) == 1 {
		*last = key(strings.ToLower(string(*last)))
	}
	return keys, nil
}

func parseKey(name string) (key, bool) {
	if r, size := utf8.DecodeRuneInString(name); size == len(name) && r != utf8.RuneError {
		k := keyOfRune(r)
		return k, k != key(r) || !isControlRune(r)
	}
	plain := strings.ToLower(strings.ReplaceAll(strings.TrimSpace(name), "_", ""))
	if plain == "ctrl" || plain == "controlormeta" {
		if runtime.GOOS == "darwin" {
			return keyMeta, true
		}
		return keyControl, true
	}
	for _, named := range namedKeys {
		if plain == strings.ToLower(string(named.key)) || slices.Contains(strings.Fields(named.aliases), plain) {
			return named.key, true
		}
	}
	for _, prefix := range []string{"key", "digit", "kp", "numpad", ""} {
		if rest, ok := strings.CutPrefix(plain, prefix); ok && len(rest) == 1 && rest[0] > ' ' && rest[0] < 0x7f {
			return key(rest), true
		}
	}
	k := key(strings.ToUpper(plain))
	return k, k.functionNumber() > 0
}

func keyOfRune(r rune) key {
	switch r {
	case '\n', '\r':
		return keyEnter
	case '\t':
		return "Tab"
	}
	return key(r)
}

// functionNumber is 5 for F5, and 0 for a key of another kind.
func (k key) functionNumber() int {
	if n, err := strconv.Atoi(strings.TrimPrefix(string(k), "F")); err == nil && n >= 1 && n <= 24 && string(k) == fmt.Sprint("F", n) {
		return n
	}
	return 0
}

// character returns the character that k is, or 0.
func (k key) character() rune {
	if r, size := utf8.DecodeRuneInString(string(k)); size == len(k) {
		return r
	}
	return 0
}
