package main

import (
	"cmp"
	"encoding/json"
	"slices"
)

// The clipboard is the runtime's own. The desktop's is never read or written.

type clipboardEntry struct {
	MIME   string  `json:"mimeType"`
	Text   *string `json:"text,omitempty"`
	Base64 string  `json:"base64,omitempty"`
}

type clipboardItem struct {
	Entries []clipboardEntry `json:"entries"`
}

func (t *tab) readClipboard(c *call, _ aim) ([]clipboardItem, error) {
	if err := t.settleOrDialog(c); err != nil { // a copy button may still be at work
		return nil, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.clipboard) == 0 {
		return []clipboardItem{}, nil
	}
	return []clipboardItem{{t.clipboard}}, nil
}

func (t *tab) writeClipboard(_ *call, a struct {
	aim
	Items []clipboardItem `json:"items"`
},
) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.clipboard = nil
	for _, item := range a.Items {
		t.clipboard = append(t.clipboard, item.Entries...)
	}
	return nil
}

// clipboardUsed serves a page's own clipboard calls: entries to write, or null to read.
func (t *tab) clipboardUsed(f *frame, payload string) {
	var entries []clipboardEntry
	if f == nil || json.Unmarshal([]byte(payload), &entries) != nil {
		return
	}
	switch approved := t.gate.knows(f.site); {
	case entries == nil:
		if approved {
			entries = append([]clipboardEntry{}, t.clipboard...)
		}
		callIn(f.main, `([entries]) => window[Symbol.for("cuad")].deliver(entries)`, byValue([][]clipboardEntry{entries}))
	case approved:
		t.clipboard = entries
	}
}

// clipboardChord returns "copy", "cut" or "paste" for the keys that mean them.
func clipboardChord(keys []key) string {
	switch {
	case slices.Equal(keys, []key{keyShift, "Insert"}):
		return "paste"
	case len(keys) > 3 || keys[0] != keyControl && keys[0] != keyMeta:
		return ""
	case len(keys) == 3 && (keys[1] != keyShift || keys[2] != "v"):
		return ""
	}
	return map[key]string{"c": "copy", "Insert": "copy", "x": "cut", "v": "paste"}[keys[len(keys)-1]]
}

type clipboardEvent struct {
	Type string            `json:"type"`
	Data map[string]string `json:"data"` // by MIME type
}

func (t *tab) useClipboard(c *call, f *frame, kind string) error {
	event := clipboardEvent{kind, map[string]string{}}
	t.locked(func() {
		for _, entry := range t.clipboard {
			if entry.Text != nil && kind == "paste" {
				event.Data[entry.MIME] = *entry.Text
			}
		}
	})
	copied, _, err := check[map[string]string](c, t, f, "clipboardEvent", event)
	if len(copied) > 0 {
		t.locked(func() {
			t.clipboard = nil
			for mime, text := range copied {
				t.clipboard = append(t.clipboard, clipboardEntry{MIME: mime, Text: &text})
			}
		})
	}
	return err
}

func (t *tab) paste(c *call, a textAction) (err error) {
	if a.Format, err = expand("format", cmp.Or(a.Format, "text"), "text", "md", "html"); err != nil {
		return err
	}
	_, f, err := t.focus(c, a, false)
	if err != nil {
		return err
	}
	event := clipboardEvent{"paste", map[string]string{"text/plain": a.Text}}
	if a.Format == "html" {
		event.Data["text/html"] = a.Text
	}
	_, _, err = check[any](c, t, f, "clipboardEvent", event)
	return err
}
