package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"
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
	Next     fillStep    `json:"next"`
	IsSecret bool        `json:"secret"`
	ByKeys   bool        `json:"keys"`  // it has to be typed a key at a time
	Frame    cdp.FrameID `json:"frame"` // set if the focus is in a child frame
}

type inputArguments struct {
	target
	Text   string `json:"text"`
	Typing bool   `json:"typing,omitempty"` // the field has to take text
	ByKeys bool   `json:"keys,omitempty"`
}

// An elementText is an element's text, with what is needed to compare it.
type elementText struct {
	Name      string `json:"name"`
	Text      string `json:"text"`
	Collapsed bool   `json:"collapsed"`
	IsSecret  bool   `json:"secret"`
}

const (
	beginFillRequest  pageRequest[inputArguments, fieldState]  = "beginFill"
	endFillRequest    pageRequest[inputArguments, elementText] = "endFill"
	beginInputRequest pageRequest[inputArguments, fieldState]  = "beginInput"
	endInputRequest   pageRequest[inputArguments, string]      = "endInput"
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
		if err := d.replaceSelection(c, value); err != nil {
			return nil, err
		}
	case fillIsEntered:
	default:
		// A dialog opened, on the change or already on the focus, so the page has not answered.
		return nil, fmt.Errorf("tab %s %w, so the value may not be set; answer it, and observe", t.id, errDialog)
	}
	return checkValue(value, func(c *call) (*fieldText, error) {
		held, err := endFillRequest.verify(c, d, inputArguments{Text: value})
		if held == nil {
			return nil, err
		}
		name := oneLine(held.Name)
		return &fieldText{name: name, text: held.Text, collapsed: held.Collapsed, secret: held.IsSecret}, err
	}), nil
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
	d, field, err := giveFocus(c, t, inputArguments{target: on, Text: text, Typing: true, ByKeys: byKeys})
	if err != nil || text == "" {
		return nil, err
	}
	if field.ByKeys {
		d, err = d.typeKeys(c, text)
	} else {
		err = d.replaceSelection(c, text)
	}
	if err != nil {
		return nil, err
	}
	return func(c *call) error {
		remark, err := endInputRequest.verify(c, d, inputArguments{Text: text})
		if remark != nil && *remark != "" {
			c.note(*remark)
		}
		return err
	}, nil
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
		if err != nil {
			return nil, fmt.Errorf("only %d characters were typed: %w", typed, err)
		}
		g.press(keyOfRune(r))
		if err := cmp.Or(g.wait(c), context.Cause(c)); err != nil {
			return nil, err
		}
		// A tab may lead into a frame, or into a password field.
		if r == '\t' {
			if d, _, err = giveFocus(c, t, inputArguments{Text: string(characters[typed+1:])}); err != nil {
				return nil, fmt.Errorf("the text was typed only up to a tab: %w", err)
			}
		}
	}
	return d, nil
}

func (t *tab) pressKey(c *call, on target, chord []keyName, hold time.Duration) error {
	if handled, err := t.dialogs.pressKey(c, on, chord); handled {
		return err
	}
	d, field, err := giveFocus(c, t, inputArguments{target: on})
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
	g.keysUp(chord)
	if err := g.wait(c); err != nil {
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
