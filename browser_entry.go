package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
)

// All text goes into a page through this file, in the way that the page has chosen for its field, and is read back.
// The page's side is in embed/js/page/entry.js and read-back.js.

// An entryWay is how text goes in.
type entryWay string

const (
	byInsertion  entryWay = "insert"
	byPaste      entryWay = "paste"
	byKeyPresses entryWay = "keys"
)

// An entryPlan is how the page wants a text.
type entryPlan struct {
	Way      entryWay `json:"way"`
	KeysSent int      `json:"keysSent"` // how many characters it has had already
	// Announced is how many characters get a key before they are inserted. See embed/js/page/announced-keys.js.
	Announced int `json:"announced"`
}

// A textEntry is a text on its way into a field.
type textEntry struct {
	text     string
	replaces bool // it is to be all that the field holds
}

// An entryReading is what became of an entry. With no field set, the text has arrived.
type entryReading struct {
	entryPlan                   // set if there is a next way to try
	Note       string           `json:"note"`
	Difference *entryDifference `json:"difference"`
}

type textBoxKind string

const (
	plainField textBoxKind = "field"
	richText   textBoxKind = "rich"
	codeEditor textBoxKind = "code"
)

// An entryDifference tells of a field that holds something else than it should.
type entryDifference struct {
	Name     string      `json:"name"`
	Kind     textBoxKind `json:"kind"`
	Way      entryWay    `json:"way"`
	Expected string      `json:"expected"`
	Held     string      `json:"held"`
	IsSecret bool        `json:"secret"`
}

const readBackRequest pageRequest[none, entryReading] = "readBack"

// enterText puts text into the field that has just been made ready, and returns the check that it has arrived.
func (d *document) enterText(c *call, field fieldState, entry textEntry) (check, error) {
	d, err := d.sendText(c, field.entryPlan, entry.text)
	if err != nil {
		return nil, err
	}
	return d.checkEntry(entry), nil
}

// sendText returns the document that has the focus in the end.
func (d *document) sendText(c *call, plan entryPlan, text string) (*document, error) {
	switch plan.Way {
	case byKeyPresses:
		return d.typeKeys(c, string([]rune(text)[plan.KeysSent:]))
	case byPaste:
		return d, d.sendPaste(c, map[string]string{plainTextType: text})
	}
	if plan.Announced > 0 {
		return d, d.insertAfterKeys(c, text, []rune(text)[:plan.Announced])
	}
	return d, d.replaceSelection(c, text)
}

// insertAfterKeys presses keys, inserts a text, and releases the last key.
func (d *document) insertAfterKeys(ctx context.Context, text string, announced []rune) error {
	keys, err := d.beginGesture(ctx)
	if err != nil {
		return err
	}
	for _, r := range announced {
		keys.keysDown([]keyName{keyOfRune(r)})
	}
	movedOn, err := keys.waitForReplies(ctx)
	if err := cmp.Or(err, keys.takeRefusal(ctx)); err != nil {
		return err
	}
	if movedOn {
		return errors.New("the page opened a dialog or went away at a key, so the text was not entered; observe")
	}
	g, err := d.beginGesture(ctx)
	if err != nil {
		return err
	}
	g.insertText(text)
	g.optionally(func() { g.keysUp([]keyName{keyOfRune(announced[len(announced)-1])}) })
	return g.wait(ctx)
}

func (d *document) replaceSelection(ctx context.Context, text string) error {
	g, err := d.beginGesture(ctx)
	if err != nil {
		return err
	}
	if text == "" {
		g.press("Delete")
	} else {
		g.insertText(text)
	}
	return g.wait(ctx)
}

// typeKeys presses a key for each character, and returns the document that has the focus in the end.
func (d *document) typeKeys(c *call, text string) (*document, error) {
	t := d.tab
	g, err := d.beginGesture(c)
	if err != nil {
		return nil, err
	}
	characters := []rune(strings.ReplaceAll(text, "\r\n", "\n"))
	for typed, r := range characters {
		t.withLock(func() { err = t.obstacleLocked() })
		if err == nil && r == '\t' {
			err = d.checkEntry(textEntry{})(c)
		}
		if err != nil {
			return nil, fmt.Errorf("only %d characters were typed: %w", typed, err)
		}
		if utf16.RuneLen(r) == 1 {
			g.press(keyOfRune(r))
		} else {
			g.insertText(string(r)) // the event of a key would have only half of it
		}
		if err := cmp.Or(g.wait(c), context.Cause(c)); err != nil {
			return nil, stoppedTyping(err, typed, r)
		}
		// A tab may lead into a frame, or into a password field.
		if r == '\t' {
			rest := inputArguments{Text: string(characters[typed+1:]), Way: byKeyPresses}
			if d, _, err = giveFocus(c, t, rest); err != nil {
				return nil, fmt.Errorf("the text was typed only up to a tab: %w", err)
			}
		}
	}
	return d, nil
}

// stoppedTyping says how far the text had come, if a frame that is not approved was in the way.
func stoppedTyping(err error, typed int, last rune) error {
	switch {
	case !errors.Is(err, errHeldBack):
		return err
	case last == '\t':
		return fmt.Errorf("the text was typed only up to a tab: %w", err)
	}
	return fmt.Errorf("the typing stopped at character %d: %w", typed+1, err)
}

// checkEntry returns the check that a text has arrived. It tries the other ways that the page names, which are few.
func (d *document) checkEntry(entry textEntry) check {
	return func(c *call) error {
		for {
			reading, err := readBackRequest.verify(c, d, none{})
			switch {
			case reading == nil || err != nil:
				return err
			case reading.Difference != nil:
				return reading.Difference.judge(c, entry)
			case reading.Way == "":
				if reading.Note != "" {
					c.note(oneLine(reading.Note))
				}
				return nil
			}
			if _, err := d.sendText(c, reading.entryPlan, entry.text); err != nil {
				return err
			}
		}
	}
}

// judge returns an error, unless the text was only reformatted.
func (d *entryDifference) judge(c *call, entry textEntry) error {
	field := fieldText{name: oneLine(d.Name), text: d.Held, secret: d.IsSecret}
	if d.isReformatting(entry) {
		field.noteReformatted(c)
		return nil
	}
	return fmt.Errorf("%w%s%s", field.changedError(), d.firstChangedLine(), d.advice())
}

func (d *entryDifference) isReformatting(entry textEntry) bool {
	switch {
	case d.Kind == codeEditor:
		return false
	case d.Kind == richText:
		isSame, lost := compareProse(d.Expected, d.Held)
		return isSame && lost == noGap
	case isReformatted(d.Expected, d.Held):
		return true
	case entry.replaces:
		return false
	}
	// A mask may put the text in the place of its pattern, and a till moves the digits past its decimal point.
	isTill := d.Way == byKeyPresses && digitsOf(entry.text) == strings.TrimLeft(entry.text, "0")
	if isTill && digitsOf(d.Held) != "" && digitsOf(d.Held) == digitsOf(d.Expected) {
		return true
	}
	return digitsOf(d.Expected) == digitsOf(entry.text) && digitsOf(d.Held) != "" && isReformatted(entry.text, d.Held)
}

// digitsOf returns the digits of a text, with no leading zeros.
func digitsOf(text string) string {
	digits := strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsDigit(r) })
	return strings.TrimLeft(strings.Join(digits, ""), "0")
}

// firstChangedLine points into a text that is too long for a message to quote.
func (d *entryDifference) firstChangedLine() string {
	expected, held := strings.Split(d.Expected, "\n"), strings.Split(d.Held, "\n")
	if d.IsSecret || len(d.Held) <= maxQuotedText || len(expected) == 1 {
		return ""
	}
	for i := range min(len(expected), len(held)) {
		if expected[i] != held[i] {
			return fmt.Sprintf(`; line %d is "%s"`, i+1, shortLine(held[i], maxQuotedText))
		}
	}
	return fmt.Sprintf("; it has %d lines, not %d", len(held), len(expected))
}

// advice names another way that may work.
func (d *entryDifference) advice() string {
	_, lost := compareProse(d.Expected, d.Held)
	switch {
	case d.Kind == richText && lost == lineGap:
		return "; a line break was lost, so enter one line at a time, with pressKey for the Return between"
	case d.Kind == richText && lost == wordGap:
		return "; a space was lost, which typeText can put in"
	case d.Kind == codeEditor && d.Way == byKeyPresses:
		return "; an editor adds to what is typed by keys, and takes typeText and setValue as they are"
	case d.Kind == codeEditor:
		return "; the editor may be read-only, or format its text"
	case d.Way == byKeyPresses:
		return ""
	}
	return "; if the page wants a key for each character, clear the field and use pressSequentially"
}
