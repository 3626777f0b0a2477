package main

import (
	"encoding/json"
	"maps"
	"slices"
)

// The clipboard is the runtime's own. The desktop's is never read or written.

const (
	plainTextType = "text/plain"
	htmlType      = "text/html"
)

type clipboardEntry struct {
	Type   string  `json:"mimeType"`
	Text   *string `json:"text,omitempty"`
	Base64 string  `json:"base64,omitempty"`
}

type clipboardItem struct {
	Entries []clipboardEntry `json:"entries"`
}

func (m *tabManager) setClipboard(entries []clipboardEntry) {
	m.withLock(func() { m.clipboard = entries })
}

// clipboardTexts returns the clipboard's text entries by their types.
func (m *tabManager) clipboardTexts() map[string]string {
	m.mu.Lock()
	defer m.mu.Unlock()
	texts := map[string]string{}
	for _, entry := range m.clipboard {
		if entry.Text != nil {
			texts[entry.Type] = *entry.Text
		}
	}
	return texts
}

// readClipboard settles first, since a copy button may still be at work.
func readClipboard(c *call, t *tab, _ none) ([]clipboardItem, error) {
	items := []clipboardItem{}
	err := t.settle(c)
	t.withLock(func() {
		if entries := t.manager.clipboard; len(entries) > 0 {
			items = append(items, clipboardItem{entries})
		}
	})
	return items, err
}

func readClipboardText(c *call, t *tab, _ none) (string, error) {
	err := t.settle(c)
	return t.manager.clipboardTexts()[plainTextType], err
}

type clipboardArguments struct {
	Items []clipboardItem `json:"items"`
}

func writeClipboard(_ *call, t *tab, a clipboardArguments) error {
	var entries []clipboardEntry
	for _, item := range a.Items {
		entries = append(entries, item.Entries...)
	}
	t.manager.setClipboard(entries)
	return nil
}

func writeClipboardText(_ *call, t *tab, a textArguments) error {
	t.manager.setClipboard([]clipboardEntry{{Type: plainTextType, Text: new(string(a.Text))}})
	return nil
}

// serveClipboardLocked serves a page's own use of navigator.clipboard.
// The payload is the entries to write, or null to read.
func (m *tabManager) serveClipboardLocked(f *frame, payload string) {
	var entries []clipboardEntry
	if f == nil || json.Unmarshal([]byte(payload), &entries) != nil {
		return
	}
	isApproved := m.gate.remembers(f.site)
	if entries != nil {
		if isApproved {
			m.clipboard = entries
		}
		return
	}
	// A page that gets null is told that it has no permission.
	if isApproved {
		entries = append([]clipboardEntry{}, m.clipboard...)
	}
	// The entries are wrapped in a list, since cdproto would leave out an argument that is null or empty.
	const deliver = `(wrapped) => ` + mainWorldEntry + `.deliver(wrapped[0])`
	f.main.callFunction(deliver, byValue([][]clipboardEntry{entries}))
}

type clipboardEventType string

const (
	copyEvent  clipboardEventType = "copy"
	cutEvent   clipboardEventType = "cut"
	pasteEvent clipboardEventType = "paste"
)

// clipboardEventOf returns the event that a chord stands for, or "".
func clipboardEventOf(chord []keyName) clipboardEventType {
	if slices.Equal(chord, []keyName{keyShift, "Insert"}) {
		return pasteEvent
	}
	if chord[0] != keyControl && chord[0] != keyMeta {
		return ""
	}
	is := func(keys ...keyName) bool { return slices.Equal(chord[1:], keys) }
	switch {
	case is("c"), is("Insert"):
		return copyEvent
	case is("x"):
		return cutEvent
	case is("v"), is(keyShift, "v"):
		return pasteEvent
	}
	return ""
}

// Both requests deal in texts by their types.
const (
	copySelectionRequest pageRequest[clipboardEventType, map[string]string] = "copySelection"
	pasteRequest         pageRequest[map[string]string, entryPlan]          = "paste"
)

// useClipboard copies to the runtime's clipboard, or pastes from it, at the focus.
func (d *document) useClipboard(c *call, kind clipboardEventType) error {
	m := d.tab.manager
	if kind == pasteEvent {
		effect, err := d.pasteTexts(c, m.clipboardTexts())
		if err != nil {
			return err
		}
		return effect(c)
	}
	if _, err := d.beginGesture(c); err != nil {
		return err
	}
	copied, err := copySelectionRequest.verify(c, d, kind)
	if copied == nil || len(*copied) == 0 {
		return err
	}
	var entries []clipboardEntry
	for _, textType := range slices.Sorted(maps.Keys(*copied)) {
		entries = append(entries, clipboardEntry{Type: textType, Text: new((*copied)[textType])})
	}
	m.setClipboard(entries)
	return err
}

func (t *tab) paste(c *call, on target, text string, format pasteFormat) (check, error) {
	d, _, err := giveFocus(c, t, inputArguments{target: on, Text: text, Way: byPaste})
	if err != nil {
		return nil, err
	}
	texts := map[string]string{plainTextType: text}
	if format == pasteHTML {
		texts[htmlType] = text
	}
	return d.pasteTexts(c, texts)
}

// pasteTexts pastes at the focus, and returns the check that the text has arrived.
func (d *document) pasteTexts(c *call, texts map[string]string) (check, error) {
	err := d.sendPaste(c, texts)
	return d.checkEntry(textEntry{text: texts[plainTextType]}), err
}

func (d *document) sendPaste(c *call, texts map[string]string) error {
	if _, err := d.beginGesture(c); err != nil {
		return err
	}
	plan, err := pasteRequest.verify(c, d, texts)
	if plan == nil || plan.Way == "" {
		return err
	}
	_, err = d.sendText(c, *plan, texts[plainTextType])
	return err
}
