package main

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"strings"
	"sync"

	"github.com/chromedp/cdproto/runtime"
)

// Each document gets two scripts before its own: one in the page's world, and one in a world of cuad's.

// mainWorldEntry is the object of embed/js/main-world/entry.js.
const mainWorldEntry = "window.__cuad__"

var mainWorldScript = sync.OnceValue(func() string {
	return fmt.Sprintf(`%s || (() => {"use strict";%s})()`,
		mainWorldEntry, joinScripts("js/main-world/", "natives.js", "entry.js"))
})

var isolatedScript = sync.OnceValue(func() string {
	// As a global, getComputedStyle would be looked up in the window for each element of a walk.
	const wrapper = `globalThis.cuad || ((getComputedStyle) => {"use strict";%s})(getComputedStyle)`
	return fmt.Sprintf(wrapper, joinScripts("js/page/", "dom.js", "requests.js"))
})

// joinScripts joins all the scripts of an embedded folder.
// While it loads, a script may use only what it defines itself and what first does. Only last may use all.
func joinScripts(folder, first, last string) string {
	names := []string{folder + first}
	entries, _ := fs.ReadDir(embedded, "embed/"+strings.TrimSuffix(folder, "/")) // embeddedText reports a missing one
	for _, entry := range entries {
		if name := entry.Name(); strings.HasSuffix(name, ".js") && name != first && name != last {
			names = append(names, folder+name)
		}
	}
	return embeddedText(append(names, folder+last)...)
}

// A binding is a function by which one of those scripts sends Go a text.
const (
	clipboardBinding = "cuadClipboard"
	promptBinding    = "cuadPrompt"
	reportBinding    = "cuadReport" // only the isolated world has it
)

func addBindings(s cdpSession) {
	cdpSend(s, runtime.AddBinding, runtime.AddBindingParams{Name: clipboardBinding})
	cdpSend(s, runtime.AddBinding, runtime.AddBindingParams{Name: promptBinding})
	report := runtime.AddBindingParams{Name: reportBinding, ExecutionContextName: isolatedWorldName}
	cdpSend(s, runtime.AddBinding, report)
}

// A pageReport is what the isolated world says unasked. One of its fields is set.
type pageReport struct {
	IsWalking *bool       `json:"walking"`
	Notice    *notice     `json:"notice"`
	Passed    int         `json:"passed"` // the id of a notice that has gone
	Guard     guardReport `json:"guard"`
}

func (t *tab) bindingCalledLocked(from cdpSession, e runtime.EventBindingCalled) {
	f := t.frames.withWorldLocked(from, e.ExecutionContextID)
	if f == nil {
		return
	}
	var report pageReport
	switch {
	case e.Name == clipboardBinding:
		t.manager.serveClipboardLocked(f, e.Payload)
	case e.Name == promptBinding:
		t.answerPromptLocked(f, e.Payload)
	case e.Name != reportBinding || json.Unmarshal([]byte(e.Payload), &report) != nil:
	case report.IsWalking != nil:
		t.liveness.setWalkingLocked(from, *report.IsWalking)
	case report.Guard != "":
		t.guardReportedLocked(f, report.Guard)
	case report.Notice != nil:
		t.notices.appearedLocked(f, report.Notice)
	default:
		t.notices.passedLocked(f, report.Passed)
	}
}
