package main

import "errors"

// These are the operations on dialogs. getJsDialog returns one in the vendor's shape, with fields.
// A handler gets one in Playwright's shape, with methods.

// getJSDialog settles first, since a timer may be about to open one.
func getJSDialog(c *call, t *tab, _ none) (any, error) {
	if err := t.settle(c); err != nil {
		return nil, err
	}
	d := t.dialogs.current()
	if d == nil {
		return nil, nil
	}
	type fields struct {
		Type    string `json:"type"`
		Message string `json:"message"`
	}
	ref := reference{Tab: t.id, Dialog: &d.info}
	return handle{Kind: kindOfJSDialog, Ref: ref, Fields: fields{d.info.Type, d.info.Message}}, nil
}

type acceptArguments struct {
	Text *looseText `json:"text"`
}

func acceptDialog(c *call, t *tab, a acceptArguments) error {
	if a.Text != nil && c.self.Dialog.Type != "prompt" {
		return argumentError{errors.New("only a prompt takes text, and this dialog is a " + c.self.Dialog.Type)}
	}
	return t.dialogs.answer(c, c.self.Dialog.ID, true, (*string)(a.Text))
}

func dismissDialog(c *call, t *tab, _ none) error {
	return t.dialogs.answer(c, c.self.Dialog.ID, false, nil)
}

func dialogType(_ *call, self reference, _ none) (string, error)    { return self.Dialog.Type, nil }
func dialogMessage(_ *call, self reference, _ none) (string, error) { return self.Dialog.Message, nil }

func dialogDefaultValue(_ *call, self reference, _ none) (string, error) {
	return self.Dialog.Default, nil
}

type listenerArguments struct {
	Event   string   `json:"event" enum:"dialog"`
	Handler callback `json:"handler"`
}

func addListener(c *call, t *tab, a listenerArguments) (handle, error) {
	return t.dialogs.listen(&listener{call: c, handler: a.Handler}), nil
}

func addListenerOnce(c *call, t *tab, a listenerArguments) (handle, error) {
	return t.dialogs.listen(&listener{call: c, handler: a.Handler, once: true}), nil
}

// listen returns the page, so that calls can be chained.
func (s *dialogState) listen(l *listener) handle {
	s.tab.withLock(func() { s.listeners = append(s.listeners, l) })
	return handle{Kind: kindOfPage, Ref: l.call.self}
}

func removeListener(c *call, t *tab, a listenerArguments) (handle, error) {
	t.withLock(func() {
		for _, l := range t.dialogs.listeners {
			if l.call.vm == c.vm && l.handler == a.Handler {
				l.remove()
			}
		}
	})
	return handle{Kind: kindOfPage, Ref: c.self}, nil
}
