package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp/kb"
)

// Text goes in as real input, and only after the page has said that the right
// field has the focus and can take it. Then the field is read back.

var modifierBits = map[key]int64{keyAlt: 1, keyControl: 2, keyMeta: 4, keyShift: 8}

// usKeys has the keys of a US keyboard by name, and by code with Shift.
var usKeys = sync.OnceValue(func() map[string]*kb.Key {
	keys := map[string]*kb.Key{}
	for r, k := range kb.Keys {
		if k.Shift {
			keys["Shift+"+k.Code] = k
		}
		if r != '\n' {
			keys[k.Key] = k
		}
	}
	return keys
})

func (g *gesture) key(kind input.DispatchKeyEventType, k key) {
	event := input.DispatchKeyEventParams{Type: kind, Key: string(k), Modifiers: g.modifiers}
	if known := usKeys()[string(k)]; known != nil {
		if shifted := usKeys()["Shift+"+known.Code]; shifted != nil && g.modifiers&modifierBits[keyShift] != 0 {
			known = shifted
		}
		if known.Shift {
			event.Modifiers |= modifierBits[keyShift]
		}
		event.Key, event.Code, event.WindowsVirtualKeyCode = known.Key, known.Code, known.Windows
	}
	switch typing := g.modifiers&^modifierBits[keyShift] == 0; {
	case kind == "keyUp":
	case typing && k == keyEnter:
		event.Text = "\r"
	case typing && k.character() != 0:
		event.Text = event.Key
	default:
		event.Type, event.Commands = "rawKeyDown", macCommands(g.modifiers, k)
	}
	g.tabbed = g.tabbed || k == "Tab"
	g.sent = append(g.sent, send(g.t.session, input.DispatchKeyEvent, event))
}

// macCommands are the editing commands that on a Mac come from the system's menus.
func macCommands(modifiers int64, k key) []string {
	if runtime.GOOS != "darwin" {
		return nil
	}
	meta := modifierBits[keyMeta]
	return map[int64]map[key][]string{
		meta:                          {"a": {"selectAll"}, "z": {"undo"}, "ArrowLeft": {"moveToLeftEndOfLine"}, "ArrowRight": {"moveToRightEndOfLine"}},
		meta | modifierBits[keyShift]: {"z": {"redo"}},
	}[modifiers][k]
}

func (g *gesture) down(keys []key) {
	for _, k := range keys {
		g.modifiers |= modifierBits[k]
		g.key("keyDown", k)
	}
}

func (g *gesture) up(keys []key) {
	for _, k := range slices.Backward(keys) {
		g.modifiers &^= modifierBits[k]
		g.key("keyUp", k)
	}
}

func (g *gesture) press(keys ...key) {
	g.down(keys)
	g.up(keys)
}

func (g *gesture) insert(text string) {
	g.sent = append(g.sent, send(g.t.session, input.InsertText, input.InsertTextParams{Text: text}))
}

func (a textAction) at(local aim) any {
	a.aim = local
	return a
}

// A field is what the page says of where input will go.
type field struct {
	Next   string      `json:"next"` // for setValue: "type", "check", "verify" or "nothing"
	Secret bool        `json:"secret"`
	Keys   bool        `json:"keys"` // it has to be typed a key at a time
	Frame  cdp.FrameID `json:"frame"`
}

// change is askAt for a request that itself acts, and so is never made twice.
func change[R any](c *call, t *tab, a aim, request string, arguments func(aim) any) (result R, at *frame, err error) {
	err = t.attempt(c, a, func(f *frame, local aim) (err error) {
		at = f
		result, err = askOnce[R](c, t, f, local, request, arguments(local))
		return err
	})
	return result, at, err
}

// askOnce is ask for a request that acts. Only the page's own refusal may pass:
// a document that went away may have done so because of the action.
func askOnce[R any](c *call, t *tab, f *frame, a aim, request string, arguments any) (result R, err error) {
	if err := t.uncovered(c, f, a); err != nil {
		return result, err
	}
	t.stir(f)
	switch result, err = ask[R](c, t, f, request, arguments); {
	case errors.Is(err, errDialog):
		return result, nil
	case tookEffect(err):
		return result, errors.New("the page or frame went away during the action, which may have taken effect; observe before you try again")
	}
	return result, err
}

func (t *tab) setValue(c *call, a textAction) error {
	if t.typeInDialog(a, true) {
		return nil
	}
	target, f, err := change[field](c, t, a.aim, "beginFill", a.at)
	if err != nil {
		return err
	}
	switch target.Next {
	case "check":
		checked, err := a.asChecked()
		if err != nil {
			return err
		}
		return t.setChecked(c, checkAction{a.aim, checked})
	case "nothing":
		return nil
	case "": // a dialog opened: on the change, or already on the focus
		return fmt.Errorf("tab %s %w, so the value may not be set; answer it, and observe", t.id, errDialog)
	case "type":
		if target.Secret {
			t.keepSecret(a.Text)
		}
		g, err := t.begin(c, f)
		if err != nil {
			return err
		}
		if a.Text == "" {
			g.press("Delete")
		} else {
			g.insert(a.Text)
		}
		if err := g.wait(c); err != nil {
			return err
		}
	}
	return t.readBack(c, f, "endFill", a)
}

type selectAction struct {
	aim
	Options json.RawMessage `json:"options"`
}

func (t *tab) selectOption(c *call, a selectAction) ([]string, error) {
	values, _, err := change[[]string](c, t, a.aim, "selectOptions", func(local aim) any { return selectAction{local, a.Options} })
	return values, err
}

func (t *tab) selectText(c *call, a textAction) error {
	if err := a.checkSelection(); err != nil {
		return err
	}
	_, _, err := askAt[any](c, t, a.aim, "selectText", a.at)
	return err
}

// focus gives the focus to the aim. With no aim it follows the focus through the
// frames, so that no key reaches one that is not approved.
func (t *tab) focus(c *call, a textAction, typing bool) (g *gesture, at *frame, err error) {
	if a.Point != nil {
		return nil, nil, errors.New("keys go to an element's index, or to null for the focus; to type at a point, click it first")
	}
	var target field
	err = t.attempt(c, a.aim, func(f *frame, local aim) error {
		if err := t.uncovered(c, f, local); err != nil {
			return err
		}
		request := a
		request.aim = local
		for at = nil; at != f; {
			at = f
			f, err = t.descend(c, at, func() (_ cdp.FrameID, err error) {
				target, err = ask[field](c, t, at, "beginInput", struct {
					textAction
					Typing bool `json:"typing"`
				}{request, typing})
				return target.Frame, err
			})
			if err != nil {
				return err
			}
			request.aim = aim{} // further in, it is whatever has the focus
		}
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	if target.Secret && len(a.Text) > 1 && (typing || a.Format != "") {
		t.keepSecret(a.Text)
	}
	g, err = t.begin(c, at)
	g.byKeys = target.Keys
	return g, at, err
}

func (t *tab) typeText(c *call, a textAction) error {
	if t.typeInDialog(a, false) {
		return nil
	}
	g, f, err := t.focus(c, a, true)
	if err != nil || a.Text == "" {
		return err
	}
	var keyed []rune
	if g.byKeys {
		keyed = []rune(strings.ReplaceAll(a.Text, "\r\n", "\n"))
	} else {
		g.insert(a.Text)
	}
	for i, r := range keyed {
		if t.locked(func() { err = t.obstacle() }); err != nil {
			return fmt.Errorf("only %d characters were typed: %w", i, err)
		}
		g.press(keyOfRune(r))
		if err := cmp.Or(g.wait(c), context.Cause(c)); err != nil {
			return err
		}
		if r == '\t' { // which may lead into a frame
			if _, f, err = t.focus(c, textAction{}, false); err != nil {
				return fmt.Errorf("the text was typed only up to a tab: %w", err)
			}
		}
	}
	if err := g.wait(c); err != nil {
		return err
	}
	return t.readBack(c, f, "endInput", a)
}

// readBack has the frame compare its field with the text, and passes on its remark.
func (t *tab) readBack(c *call, f *frame, request string, a textAction) error {
	note, _, err := check[string](c, t, f, request, textAction{Text: a.Text})
	if note != "" {
		t.out.note(note)
	}
	return err
}

func (t *tab) pressKey(c *call, a textAction) error {
	keys, err := parseChord(a.Text)
	if err != nil {
		return err
	}
	if handled, err := t.pressInDialog(c, keys); handled {
		return err
	}
	g, f, err := t.focus(c, a, false)
	if err != nil {
		return err
	}
	if event := clipboardChord(keys); event != "" {
		return t.useClipboard(c, f, event)
	}
	g.down(keys)
	if a.Hold > 0 {
		sleep(c, fromMilliseconds(a.Hold))
	}
	g.up(keys)
	if err := g.wait(c); err != nil {
		return err
	}
	_, _, err = t.inputReport(c, f) // a round trip, after which a navigation that it began is known
	return err
}
