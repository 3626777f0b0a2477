package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
)

// A JavaScript dialog is never answered unasked. While it is open, it is all that the tab's tree shows.

// dialogState has a tab's open dialog, and the script's handlers for dialogs. The manager's mutex guards it.
type dialogState struct {
	tab       *tab
	open      *dialog
	count     int // how many have opened
	listeners []*listener
}

// A dialogInfo is what a script knows of a dialog.
type dialogInfo struct {
	ID      string `json:"id"`
	Type    string `json:"type"`
	Message string `json:"message"`
	Default string `json:"default"`
}

type dialog struct {
	info     dialogInfo
	site     string
	response string // what a prompt's field holds
	// handling is set while the script's handlers run. Operations on the tab then wait, and do not fail.
	handling bool
	// firstIndex is the index of its root, once it has been observed.
	firstIndex *int
}

// The nodes of a dialog's tree, as offsets from its first index.
const (
	dialogRootNode = iota
	dialogMessageNode
	dialogResponseNode
	dialogCancelNode
	dialogOKNode
	dialogNodeCount
)

const maxShownDialogMessage = 500

var errDialog = errors.New("is blocked by a dialog")

func (d *dialog) String() string {
	return fmt.Sprintf("JavaScript %s %s; answer it with: await (await CUATAB.getJsDialog()).accept(), or .dismiss()",
		d.info.Type, jsonString(d.info.Message, maxShownDialogMessage))
}

func (s *dialogState) blocksLocked() bool { return s.open != nil && !s.open.handling }

// current returns a copy of the open dialog, or nil.
func (s *dialogState) current() (copied *dialog) {
	s.tab.withLock(func() {
		if s.open != nil {
			copied = new(*s.open)
		}
	})
	return copied
}

func (s *dialogState) handleEventLocked(event *cdproto.Message) {
	onEvent(event, page.JavascriptDialogOpening, s.openedLocked)
	onEvent(event, page.JavascriptDialogClosed, func(page.EventJavascriptDialogClosed) { s.open = nil })
}

func (s *dialogState) openedLocked(e page.EventJavascriptDialogOpening) {
	t := s.tab
	if t.navigation.holdArrivalLocked(e) {
		return
	}
	d := &dialog{
		info: dialogInfo{ID: newID(), Type: string(e.Type), Message: e.Message, Default: e.DefaultPrompt},
		site: t.frames.siteLocked(e.FrameID),
	}
	if !t.gate.remembers(d.site) {
		d.info.Message = "(from a frame that is not approved)"
		d.info.Default = ""
	}
	d.response = d.info.Default
	s.open = d
	s.count++

	s.listeners = slices.DeleteFunc(s.listeners, func(l *listener) bool { return !l.isActive() })
	if len(s.listeners) == 0 {
		t.noteAs(dialogNote, "opened a dialog: %s", d)
		return
	}
	d.handling = true
	go s.runHandlers(d, slices.Clone(s.listeners))
	// The next dialog may open while this one's handlers are still running.
	s.listeners = slices.DeleteFunc(s.listeners, func(l *listener) bool { return l.once })
}

// runHandlers hands a dialog to each listener in turn. If none answers it, it blocks the tab as any other does.
func (s *dialogState) runHandlers(d *dialog, listeners []*listener) {
	t := s.tab
	for _, l := range listeners {
		err := recovering("a dialog's handler", func() error {
			l.handleDialog(handle{Kind: kindOfDialog, Ref: reference{Tab: t.id, Dialog: &d.info}})
			return nil
		})
		if err != nil {
			t.manager.out.note(err.Error())
		}
	}
	t.withLock(func() {
		d.handling = false
		if s.open == d {
			t.noteAs(dialogNote, "opened a dialog, which no handler answered: %s", d)
		}
		t.manager.changed.notifyLocked()
	})
}

func (s *dialogState) removeListenersLocked() {
	for _, l := range s.listeners {
		l.remove()
	}
	s.listeners = nil
}

// answer accepts or dismisses the dialog with an id. A nil text accepts a prompt with what its field holds.
func (s *dialogState) answer(ctx context.Context, id string, accept bool, text *string) error {
	t := s.tab
	d := s.current()
	if d == nil || d.info.ID != id {
		return errors.New("that dialog is no longer open")
	}
	if accept {
		if err := t.gate.allowSite(ctx, d.site); err != nil {
			return err
		}
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	t.activity.markActedOn(t.frames.top)
	params := page.HandleJavaScriptDialogParams{Accept: accept, PromptText: *cmp.Or(text, &d.response)}
	var reply pendingReply[cdp.Empty]
	t.withLock(func() {
		reply = cdpSend(t.session, page.HandleJavaScriptDialog, params)
		if d.info.Type == "beforeunload" && !accept {
			t.navigation.phase = navigationIdle
		}
	})
	if _, err := reply.awaitUnless(ctx, t, t.session, func() error { return t.gone }); err != nil {
		return err
	}
	err := t.waitUntil(ctx, time.Second, func() bool { return s.open == nil || s.open.info.ID != id })
	if errors.Is(err, errTimedOut) {
		return errors.New("the dialog was answered, but the browser has not closed it; observe again")
	}
	return err
}

// readTree returns the open dialog as a tree, or false if there is none.
func (s *dialogState) readTree() (tree, bool) {
	t := s.tab
	var d *dialog
	var header string
	t.withLock(func() {
		if s.open == nil {
			return
		}
		if s.open.firstIndex == nil {
			s.open.firstIndex = new(t.indices.reserve(dialogNodeCount))
		}
		d = new(*s.open)
		title := cmp.Or(t.frames.top.walk, &documentWalk{}).Title
		header = tabHeader(t.id, title, t.frames.top.url)
	})
	if d == nil {
		return tree{}, false
	}

	shown := tree{grammar: &webGrammar, header: header, focus: *d.firstIndex + dialogOKNode, temporary: true}
	add := func(offset int, n node) {
		n.index = *d.firstIndex + offset
		shown.nodes = append(shown.nodes, placedNode{&n, min(offset, 1)})
	}
	add(dialogRootNode, node{role: "generic", name: cmp.Or(shortURL(d.site), "This page") + " says"})
	add(dialogMessageNode, node{role: "text", name: cmp.Or(d.info.Message, "Leave this page?")})
	if d.info.Type == "prompt" {
		const states = nodeControl | nodeSettable | nodeDescribed
		add(dialogResponseNode, node{role: "textbox", states: states, name: "Response", value: d.response})
	}
	if d.info.Type != "alert" {
		add(dialogCancelNode, node{role: "button", states: nodeControl, name: "Cancel"})
	}
	add(dialogOKNode, node{role: "button", states: nodeControl, name: "OK"})
	return shown, true
}

// hasNode reports whether a target is the dialog's node at an offset.
func (d *dialog) hasNode(on target, offset int) bool {
	return d.firstIndex != nil && on.Index != nil && *on.Index == *d.firstIndex+offset
}

// click handles a click that is aimed at the open dialog.
func (s *dialogState) click(ctx context.Context, on target) (handled bool, err error) {
	d := s.current()
	switch {
	case d == nil:
		return false, nil
	case d.hasNode(on, dialogOKNode):
		return true, s.answer(ctx, d.info.ID, true, nil)
	case d.hasNode(on, dialogCancelNode):
		return true, s.answer(ctx, d.info.ID, false, nil)
	}
	return d.hasNode(on, dialogResponseNode), nil
}

// pressKey handles Return and Escape, if they are aimed at the open dialog or at the focus.
func (s *dialogState) pressKey(ctx context.Context, on target, chord []keyName) (handled bool, err error) {
	d := s.current()
	if d == nil || d.handling || len(chord) > 1 || chord[0] != keyEnter && chord[0] != "Escape" {
		return false, nil
	}
	switch {
	case d.hasNode(on, dialogCancelNode):
		return true, s.answer(ctx, d.info.ID, false, nil)
	case isFocus(on), d.hasNode(on, dialogRootNode), d.hasNode(on, dialogResponseNode), d.hasNode(on, dialogOKNode):
		return true, s.answer(ctx, d.info.ID, chord[0] == keyEnter, nil)
	}
	return false, nil
}

func isFocus(on target) bool { return on.Index == nil && on.Steps == nil }

// dismissUnapproved frees a tab whose site was revoked while a dialog was open, since no script may look at that one.
func (s *dialogState) dismissUnapproved(ctx context.Context) error {
	d := s.current()
	if d == nil || s.tab.gate.isGranted(ctx, d.site) {
		return nil
	}
	return s.answer(ctx, d.info.ID, false, nil)
}

// typeText handles text that is aimed at an open prompt's field, or at the focus.
func (s *dialogState) typeText(on target, text string, replace bool) (handled bool) {
	s.tab.withLock(func() {
		if !s.blocksLocked() || s.open.info.Type != "prompt" {
			return
		}
		handled = isFocus(on) || s.open.hasNode(on, dialogResponseNode)
		if handled && replace {
			s.open.response = text
		} else if handled {
			s.open.response += text
		}
	})
	return handled
}
