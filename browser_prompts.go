package main

import (
	"encoding/json"
	"fmt"

	"github.com/chromedp/cdproto/page"
)

// The browser's own dialogs cannot be seen or answered over CDP, and most keep all input from their tab.
// So one that a job runs into is cancelled before it opens. Between jobs it is left to a person, if there is a window.

// cancelledPrompts has the note for each dialog of embed/js/main-world/prompts.js.
var cancelledPrompts = map[string]string{
	"passkey": "asked for a passkey or a security key, which was cancelled; " +
		"take another way to sign in, or have the user sign in with: cuad login",
	"account": "asked for the browser's account chooser, which was cancelled; have the user sign in with: cuad login",
	"payment": "asked for the browser's payment sheet, which was cancelled",
	"share":   "asked for the system's share sheet, which was cancelled",
	"screen":  "asked to see the screen, which was refused",
	"device":  "asked to connect to a device, which was cancelled",
	"print":   "asked to print, which was cancelled; nothing was printed",
}

// askedPermissions names what each permission is for.
var askedPermissions = map[string]string{
	"notifications": "to show notifications",
	"geolocation":   "to know the location",
	"camera":        "to use the camera",
	"microphone":    "to use the microphone",
	"local-fonts":   "to list the fonts",
	"midi":          "to use MIDI devices",
}

// A browserPrompt is a page's call that would open a dialog, and then the answer to it.
type browserPrompt struct {
	ID      int    `json:"id"`
	Name    string `json:"name"`
	Address string `json:"address"` // of an app
	Allowed bool   `json:"allowed"`
}

// leavesPromptsToPerson reports whether a dialog that opens now is for a person who is using the browser.
func (m *tabManager) leavesPromptsToPerson() bool { return !m.isUnseen() && !m.gate.isOpen() }

func (t *tab) answerPromptLocked(f *frame, payload string) {
	var prompt browserPrompt
	if json.Unmarshal([]byte(payload), &prompt) != nil {
		return
	}
	prompt.Allowed = t.manager.leavesPromptsToPerson()
	f.main.callFunction("(answer) => "+mainWorldEntry+".answerPrompt(answer)", byValue(prompt))
	if prompt.Allowed || !t.gate.remembers(f.site) {
		return
	}
	purpose := askedPermissions[prompt.Name]
	switch note := cancelledPrompts[prompt.Name]; {
	case prompt.Address != "":
		t.manager.out.note(errAppLink(t, prompt.Address).Error())
	case note != "":
		t.notef("%s", note)
	case purpose == "":
	case t.manager.isUnseen():
		t.notef("asked for permission %s, which was refused", purpose)
	default:
		t.notef("asked for permission %s, which only the user can give, in the browser's window", purpose)
	}
}

func errAppLink(t *tab, address string) error {
	return fmt.Errorf("tab %s tried to open an app with %s, which was refused; look for a way to go on in the browser",
		t.id, shortLine(address, maxShownURL))
}

// windowOpenedLocked has the tab that a page opens for a link to an app closed before it starts.
func (t *tab) windowOpenedLocked(e page.EventWindowOpen) {
	t.isOpeningApp = isAppLink(e.URL) && !t.manager.leavesPromptsToPerson()
	if !t.isOpeningApp {
		return
	}
	// The browser does not say which frame it was, so the address is shown only if any of them may be read.
	address := e.URL
	for _, f := range t.frames.byID {
		if !t.gate.remembers(f.site) {
			address = "a new tab"
		}
	}
	t.manager.out.note(errAppLink(t, address).Error())
}
