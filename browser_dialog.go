package main

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
)

// A JavaScript dialog is never answered unasked. While it is open, it is all that
// the tab's tree shows.
type dialog struct {
	ID      string `json:"id"`
	Type    string `json:"type"`
	Message string `json:"message"`

	site     string
	response string
	first    int // the first of its indices, once it has been observed
}

// The lines of a dialog, as offsets from its first index.
const (
	dialogRoot = iota
	dialogMessage
	dialogResponse
	dialogCancel
	dialogOK
	dialogLines
)

var errDialog = errors.New("is blocked by a dialog")

func (d *dialog) String() string {
	return fmt.Sprintf("JavaScript %s %s; answer it with: await (await CUATAB.getJsDialog()).accept(), or .dismiss()", d.Type, jsonString(d.Message, 500))
}

func (t *tab) dialogOpened(e page.EventJavascriptDialogOpening) {
	d := &dialog{ID: newID(), Type: string(e.Type), Message: t.mask(e.Message), response: e.DefaultPrompt, first: -1, site: cmp.Or(t.frames[e.FrameID], t.top).site}
	if !t.gate.knows(d.site) && e.FrameID != t.top.id {
		d.Message, d.response = "(from a frame that is not approved)", ""
	}
	t.dialog = d
	t.out.note(fmt.Sprintf("tab %s opened a dialog: %s", t.id, d))
}

func (t *tab) openDialog() (d *dialog) {
	t.locked(func() { d = t.dialog })
	return d
}

func (t *tab) dialogTree() (tree, bool) {
	d := t.openDialog()
	if d == nil {
		return tree{}, false
	}
	if d.first < 0 {
		d.first = t.nextIndex
		t.nextIndex += dialogLines
		t.spans = append(t.spans, indexSpan{d.first, t.nextIndex, t.top, "a dialog"})
	}
	var title, address string
	t.locked(func() { title, address = cmp.Or(t.top.walked, &documentWalk{}).Title, t.top.url })
	shown := tree{header: t.header(title, address), focus: d.first + dialogOK}
	for offset, n := range [dialogLines]node{
		dialogRoot:     {role: "container", title: cmp.Or(shortURL(d.site), "This page") + " says"},
		dialogMessage:  {role: "text", title: cmp.Or(d.Message, "Leave this page?")},
		dialogResponse: {role: "text field", flags: []string{"settable"}, description: "Response", value: d.response},
		dialogCancel:   {role: "button", title: "Cancel"},
		dialogOK:       {role: "button", title: "OK"},
	} {
		if (offset != dialogResponse || d.Type == "prompt") && (offset != dialogCancel || d.Type != "alert") {
			shown.lines = append(shown.lines, line{index: d.first + offset, depth: min(offset, 1), text: n.text(), usable: true})
		}
	}
	return shown, true
}

// aims reports whether a is the dialog's line at offset.
func (d *dialog) aims(a aim, offset int) bool {
	return d != nil && d.first >= 0 && a.Index != nil && *a.Index == d.first+offset
}

func (t *tab) clickDialog(c *call, a aim) (handled bool, err error) {
	d := t.openDialog()
	if !d.aims(a, dialogOK) && !d.aims(a, dialogCancel) {
		return d.aims(a, dialogResponse), nil
	}
	return true, t.answerDialog(c, dialogAnswer{ID: d.ID, Accept: d.aims(a, dialogOK)})
}

func (t *tab) pressInDialog(c *call, keys []key) (handled bool, err error) {
	d := t.openDialog()
	if d == nil || len(keys) > 1 || keys[0] != keyEnter && keys[0] != "Escape" {
		return false, nil
	}
	return true, t.answerDialog(c, dialogAnswer{ID: d.ID, Accept: keys[0] == keyEnter})
}

func (t *tab) typeInDialog(a textAction, replace bool) (handled bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	d := t.dialog
	if d == nil || d.Type != "prompt" || a.Steps != nil || a.Index != nil && !d.aims(a.aim, dialogResponse) {
		return false
	}
	if replace {
		d.response = ""
	}
	d.response += a.Text
	return true
}

func (t *tab) currentDialog(c *call, _ aim) (*dialog, error) {
	if err := t.settleOrDialog(c); err != nil { // a timer may be about to open one
		return nil, err
	}
	return t.openDialog(), nil
}

type dialogAnswer struct {
	aim
	ID     string  `json:"id"`
	Accept bool    `json:"accept"`
	Text   *string `json:"text"`
}

func (t *tab) answerDialog(c *call, a dialogAnswer) error {
	d := t.openDialog()
	if d == nil || d.ID != a.ID {
		return errors.New("that dialog is no longer open")
	}
	if a.Accept {
		if err := t.gate.allow(c, d.site); err != nil {
			return err
		}
	}
	t.stir(t.top)
	var reply pending[cdp.Empty]
	t.locked(func() {
		reply = send(t.session, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: a.Accept, PromptText: *cmp.Or(a.Text, &d.response)})
		if d.Type == "beforeunload" && !a.Accept {
			t.phase = navIdle
		}
	})
	if _, err := getUnless(c, t, t.session, reply, func() error { return t.gone }); err != nil {
		return err
	}
	return t.until(c, time.Second, func() bool { return t.dialog != d })
}
