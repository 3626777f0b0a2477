package main

import (
	"runtime"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Keys may be named as xdotool or as Playwright names them, in any case and with
// or without underscores.

// A keyName is one character, or a key's name in the DOM, such as "ArrowUp".
type keyName string

const (
	keyShift   keyName = "Shift"
	keyControl keyName = "Control"
	keyAlt     keyName = "Alt"
	keyMeta    keyName = "Meta"
	keyEnter   keyName = "Enter"
)

// A namedKey is a key that has other names than its own.
type namedKey struct {
	key     keyName
	aliases string // in lower case and without underscores, separated by spaces
	keysym  uint32 // X11's number for it, unless it is a character
}

var namedKeys = []namedKey{
	{keyShift, "shiftl shiftr shiftleft shiftright", 0xffe1},
	{keyControl, "controll controlr controlleft controlright", 0xffe3}, //nolint:misspell // Control_L
	{keyAlt, "altl altr altleft altright option", 0xffe9},
	{keyMeta, "metal metar metaleft metaright cmd command super superl superr win", 0xffeb},
	{keyEnter, "return kpenter numpadenter", 0xff0d},
	{"Tab", "", 0xff09},
	{"Escape", "esc", 0xff1b},
	{"Backspace", "", 0xff08},
	{"Delete", "del", 0xffff},
	{"Insert", "ins", 0xff63},
	{"ArrowLeft", "left", 0xff51},
	{"ArrowUp", "up", 0xff52},
	{"ArrowRight", "right", 0xff53},
	{"ArrowDown", "down", 0xff54},
	{"Home", "", 0xff50},
	{"End", "", 0xff57},
	{"PageUp", "pgup prior", 0xff55},
	{"PageDown", "pgdn next", 0xff56},
	{"ContextMenu", "menu", 0xff67},
	{"CapsLock", "", 0xffe5},
	{"Pause", "", 0xff13},
	{"PrintScreen", "print", 0xff61},
	{" ", "space", 0},
	{"-", "minus kpsubtract numpadsubtract", 0},
	{"+", "plus kpadd numpadadd", 0},
	{"=", "equal", 0},
	{",", "comma", 0},
	{".", "period kpdecimal numpaddecimal", 0},
	{"/", "slash kpdivide numpaddivide", 0},
	{`\`, "backslash", 0},
	{";", "semicolon", 0},
	{":", "colon", 0},
	{"'", "apostrophe quote", 0},
	{"`", "grave backquote", 0},
	{"[", "bracketleft", 0},
	{"]", "bracketright", 0},
	{"*", "asterisk kpmultiply numpadmultiply", 0},
	{"_", "underscore", 0},
	{"?", "question", 0},
	{"!", "exclam", 0},
	{"@", "at", 0},
	{"#", "numbersign", 0},
	{"<", "less", 0},
	{">", "greater", 0},
}

// parseChord reads names joined by +. The keys go down in that order, and come up in reverse.
func parseChord(chord string) ([]keyName, error) {
	var keys []keyName
	for rest, more := chord, true; more; {
		var name string
		name, rest, more = cutKeyName(rest)
		k, ok := parseKey(name)
		if !ok {
			return nil, errUnknownKey(name)
		}
		keys = append(keys, k)
	}
	// In ctrl+A the capital is only a way of writing, and means no Shift.
	if last := len(keys) - 1; last > 0 && len(keys[last]) == 1 {
		keys[last] = keyName(strings.ToLower(string(keys[last])))
	}
	return keys, nil
}

// cutKeyName cuts a chord at its first +. One at the very start is the plus key itself.
func cutKeyName(chord string) (name, rest string, found bool) {
	if chord == "" {
		return "", "", false
	}
	name, rest, found = strings.Cut(chord[1:], "+")
	return chord[:1] + name, rest, found
}

// errUnknownKey starts with the vendor's wording.
func errUnknownKey(name string) error {
	var known []string
	for _, named := range namedKeys {
		if named.keysym != 0 {
			known = append(known, string(named.key))
		}
	}
	return vendorErrorf("Unknown key: %s; keys are named like Return, Page_Down, a or ctrl+shift+Tab, "+
		"and text goes through typeText%s",
		jsonString(name, maxQuotedArgument), didYouMean(name, append(known, "Return", "Space", "ctrl")))
}

func parseKey(name string) (keyName, bool) {
	if r, width := utf8.DecodeRuneInString(name); width == len(name) && r != utf8.RuneError {
		k := keyOfRune(r)
		hasName := k != keyName(r)
		return k, hasName || !isControlRune(r)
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
		rest, ok := strings.CutPrefix(plain, prefix)
		if ok && len(rest) == 1 && rest[0] > ' ' && rest[0] <= '~' {
			return keyName(rest), true
		}
	}
	k := keyName(strings.ToUpper(plain))
	return k, k.functionNumber() > 0
}

// keyOfRune returns the key that types a character.
func keyOfRune(r rune) keyName {
	switch r {
	case '\n', '\r':
		return keyEnter
	case '\t':
		return "Tab"
	}
	return keyName(r)
}

// functionNumber is 5 for F5, and 0 for a key of another kind.
func (k keyName) functionNumber() int {
	const lastFunctionKey = 24
	n, err := strconv.Atoi(strings.TrimPrefix(string(k), "F"))
	if err != nil || n < 1 || n > lastFunctionKey || string(k) != "F"+strconv.Itoa(n) {
		return 0
	}
	return n
}

// character returns the character that k is, or 0.
func (k keyName) character() rune {
	if r, width := utf8.DecodeRuneInString(string(k)); width == len(k) {
		return r
	}
	return 0
}

// focusMovingKeys are the characters that, outside a field of several lines, leave the field or submit it.
const focusMovingKeys = "\t\n\r"

func movesFocus(character rune) bool { return strings.ContainsRune(focusMovingKeys, character) }

// textForOneField returns the characters up to the first one that, as a key, leaves the field.
func textForOneField(characters []rune) string {
	if end := slices.IndexFunc(characters, movesFocus); end >= 0 {
		characters = characters[:end]
	}
	return string(characters)
}
