package main

import (
	"runtime"
	"slices"
	"sync"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp/kb"
)

// These are a gesture's keys.

// The protocol's bits for the modifier keys.
const (
	altBit int64 = 1 << iota
	controlBit
	metaBit
	shiftBit
)

func modifierBit(k keyName) int64 {
	switch k {
	case keyAlt:
		return altBit
	case keyControl:
		return controlBit
	case keyMeta:
		return metaBit
	case keyShift:
		return shiftBit
	}
	return 0
}

// usKeyboard has the keys of a US keyboard by their names, and by "Shift+" and their codes.
var usKeyboard = sync.OnceValue(func() map[string]*kb.Key {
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

// keyEvent describes a key as a US keyboard would, with the modifiers that are down.
func (g *gesture) keyEvent(kind input.DispatchKeyEventType, k keyName) input.DispatchKeyEventParams {
	event := input.DispatchKeyEventParams{Type: kind, Key: string(k), Modifiers: g.modifiers}
	known := usKeyboard()[string(k)]
	if known == nil {
		return event
	}
	if shifted := usKeyboard()["Shift+"+known.Code]; shifted != nil && g.modifiers&shiftBit != 0 {
		known = shifted
	}
	if known.Shift {
		event.Modifiers |= shiftBit
	}
	event.Key = known.Key
	event.Code = known.Code
	event.WindowsVirtualKeyCode = known.Windows
	return event
}

func (g *gesture) keysDown(keys []keyName) {
	for _, k := range keys {
		g.modifiers |= modifierBit(k)
		g.unpressed[string(k)] = !g.mayBegin("a key", nil)
		if g.unpressed[string(k)] {
			continue
		}
		event := g.keyEvent("keyDown", k)
		typesText := g.modifiers&^shiftBit == 0
		switch {
		case typesText && k == keyEnter:
			event.Text = "\r"
		case typesText && k.character() != 0:
			event.Text = event.Key
		default:
			event.Type = "rawKeyDown"
			event.Commands = macEditingCommands(g.modifiers, k)
		}
		g.tabbed = g.tabbed || k == "Tab"
		g.hasKeys = true
		g.sent = append(g.sent, cdpSend(g.tab.session, input.DispatchKeyEvent, event))
	}
}

func (g *gesture) keysUp(keys []keyName) {
	for _, k := range slices.Backward(keys) {
		g.modifiers &^= modifierBit(k)
		if !g.unpressed[string(k)] && g.admit("the release of a key", nil) {
			g.sent = append(g.sent, cdpSend(g.tab.session, input.DispatchKeyEvent, g.keyEvent("keyUp", k)))
		}
	}
}

func (g *gesture) press(keys ...keyName) {
	g.keysDown(keys)
	g.keysUp(keys)
}

func (g *gesture) insertText(text string) {
	if g.mayBegin("the text", nil) {
		g.sent = append(g.sent, cdpSend(g.tab.session, input.InsertText, input.InsertTextParams{Text: text}))
	}
}

// macEditingCommands returns what a chord does on a Mac, where that comes from the system's menus and not the page.
func macEditingCommands(modifiers int64, k keyName) []string {
	if runtime.GOOS != "darwin" {
		return nil
	}
	switch {
	case modifiers == metaBit && k == "a":
		return []string{"selectAll"}
	case modifiers == metaBit && k == "z":
		return []string{"undo"}
	case modifiers == metaBit|shiftBit && k == "z":
		return []string{"redo"}
	case modifiers == metaBit && k == "ArrowLeft":
		return []string{"moveToLeftEndOfLine"}
	case modifiers == metaBit && k == "ArrowRight":
		return []string{"moveToRightEndOfLine"}
	}
	return nil
}
