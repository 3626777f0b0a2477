package main

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/chromedp/cdproto/cdp"
)

// Text goes in as real input, and only after the page has said that the right field has the focus and can take it.
// Then the field is read back.

// A fillStep is what is left of setValue once the page has done what needs no real input.
type fillStep string

const (
	fillByTyping   fillStep = "type"
	fillByChoosing fillStep = "choose"
	fillByClicking fillStep = "check"
	fillIsEntered  fillStep = "verify"
	fillIsDone     fillStep = "nothing"
)

// A fieldState is what a document says of where input will go.
type fieldState struct {
	entryPlan
	Next     fillStep    `json:"next"`
	IsSecret bool        `json:"secret"`
	Frame    cdp.FrameID `json:"frame"` // set if the focus is in a child frame
}

type inputArguments struct {
	target
	Text   string   `json:"text"`
	Typing bool     `json:"typing,omitempty"` // the field has to take text
	Way    entryWay `json:"way,omitempty"`    // the page chooses if this is empty
	Edits  bool     `json:"edits,omitempty"`  // a key that types or deletes is about to be pressed
}

// An elementText is an element's text, with what is needed to compare it.
type elementText struct {
	Name      string `json:"name"`
	Text      string `json:"text"`
	Collapsed bool   `json:"collapsed"`
}

const (
	beginFillRequest  pageRequest[inputArguments, fieldState] = "beginFill"
	beginInputRequest pageRequest[inputArguments, fieldState] = "beginInput"
)

func (t *tab) setValue(c *call, on target, value string) (check, error) {
	if t.dialogs.typeText(on, value, true) {
		return nil, nil
	}
	field, d, err := beginFillRequest.actAt(c, t, on, func(local target) inputArguments {
		return inputArguments{target: local, Text: value}
	})
	if err != nil {
		return nil, err
	}
	if field.IsSecret {
		c.rememberPassword(value)
	}
	switch field.Next {
	case fillIsDone:
		return nil, nil
	case fillByChoosing:
		return t.chooseOption(c, on, value)
	case fillByClicking:
		return nil, errIsCheckbox
	case fillByTyping:
		return d.enterText(c, field, textEntry{text: value, replaces: true})
	case fillIsEntered:
		return d.checkEntry(textEntry{text: value, replaces: true}), nil
	default:
		// A dialog opened, on the change or already on the focus, so the page has not answered.
		return nil, fmt.Errorf("tab %s %w, so the value may not be set; answer it, and observe", t.id, errDialog)
	}
}

// giveFocus gives the focus to the input's target, and returns the document that has it.
// With no target it follows the focus through the frames, so that no key reaches one that is not approved.
func giveFocus(c *call, t *tab, wanted inputArguments) (focused *document, field fieldState, err error) {
	err = withTarget(c, t, wanted.target, func(d *document, local target) error {
		if err := d.checkUncovered(c, local); err != nil {
			return err
		}
		request := wanted
		request.target = local
		for {
			child, err := d.enterChild(c, func() (_ cdp.FrameID, err error) {
				field, err = beginInputRequest.query(c, d, request)
				return field.Frame, err
			})
			if err != nil || child == d {
				focused = d
				return err
			}
			d = child
			request.target = target{} // further in, it is whatever has the focus
		}
	})
	if err == nil && field.IsSecret {
		c.rememberPassword(wanted.Text)
		c.rememberPassword(textForOneField([]rune(wanted.Text)))
	}
	return focused, field, err
}

func (t *tab) typeText(c *call, on target, text string, byKeys bool) (check, error) {
	if t.dialogs.typeText(on, text, false) {
		return nil, nil
	}
	wanted := inputArguments{target: on, Text: text, Typing: true}
	if byKeys {
		wanted.Way = byKeyPresses
	}
	d, field, err := giveFocus(c, t, wanted)
	if err != nil || text == "" {
		return nil, err
	}
	return d.enterText(c, field, textEntry{text: text})
}

// editsText reports whether a chord types or deletes in a field.
func editsText(chord []keyName) bool {
	last := chord[len(chord)-1]
	return last == "Backspace" || last == "Delete" || last != keyEnter && last.character() != 0
}

func (t *tab) pressKey(c *call, on target, chord []keyName, hold time.Duration) error {
	if handled, err := t.dialogs.pressKey(c, on, chord); handled {
		return err
	}
	d, field, err := giveFocus(c, t, inputArguments{target: on, Edits: editsText(chord)})
	if err != nil {
		return err
	}
	if event := clipboardEventOf(chord); event != "" {
		if event == pasteEvent && field.IsSecret {
			c.rememberPassword(t.manager.clipboardTexts()[plainTextType])
		}
		return d.useClipboard(c, event)
	}
	g, err := d.beginGesture(c)
	if err != nil {
		return err
	}
	g.keysDown(chord)
	if hold > 0 {
		sleep(c, hold)
	}
	if slices.Contains(chord, keyEnter) {
		err = g.waitForSubmission(c)
	}
	g.keysUp(chord)
	if err := cmp.Or(err, g.wait(c)); err != nil {
		return err
	}
	// This is also a round trip, after which a navigation that the key began is known.
	_, err = d.readInputOutcome(c)
	return err
}

// A textSelection is a range of an element's text, in UTF-16 units. The page refuses it if the text has changed.
type textSelection struct {
	target
	Text  string `json:"text"`
	Start int    `json:"start"`
	End   int    `json:"end"`
}

const (
	selectableTextRequest pageRequest[target, elementText] = "selectableText"
	selectRangeRequest    pageRequest[textSelection, none] = "selectRange"
)

func (t *tab) selectableText(c *call, on target) (selectableText, error) {
	element, _, err := selectableTextRequest.queryAt(c, t, on, targetOnly)
	text := element.Text
	selectRange := func(c *call, start, end int) error {
		_, _, err := selectRangeRequest.queryAt(c, t, on, func(local target) textSelection {
			return textSelection{local, text, utf16Length(text[:start]), utf16Length(text[:end])}
		})
		return err
	}
	return selectableText{oneLine(element.Name), text, element.Collapsed, selectRange}, err
}
