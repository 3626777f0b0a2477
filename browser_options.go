package main

import (
	"cmp"
	"encoding/json"
	"fmt"
)

// These choose among the options of a control.

// An optionChoice is an option: by its value or label as plain text, or by the fields of an object.
type optionChoice struct {
	Text *looseText `json:"text,omitempty"`
	optionFields
}

type optionFields struct {
	Value *looseText `json:"value,omitempty"`
	Label *looseText `json:"label,omitempty"`
	Index *int       `json:"index,omitempty"`
}

func (o *optionChoice) decodeArgument(name string, raw json.RawMessage) error {
	if !isPlainObject(raw) {
		return decodeInto(&o.Text, name, raw)
	}
	if err := decodeInto(&o.optionFields, name, raw); err != nil {
		return err
	}
	if o.optionFields == (optionFields{}) {
		return argumentErrorf("an option needs a value, a label or an index")
	}
	return nil
}

// words returns the text by which an option is asked for.
func (o *optionChoice) words() string {
	return string(*cmp.Or(o.Text, o.Label, o.Value, new(looseText)))
}

type selectOptionArguments struct {
	Values []optionChoice `json:"values"`
}

type optionsRequest struct {
	target
	Options []optionChoice `json:"options"`
}

// A controlKind says how a control's value is set.
type controlKind string

const (
	selectControl   controlKind = "select"
	comboboxControl controlKind = "combobox"
	textControl     controlKind = "text"
)

// An optionControl is what a document says of a control that offers options.
type optionControl struct {
	Kind        controlKind `json:"kind"`
	Text        string      `json:"text"` // what to type into a textControl
	Name        string      `json:"name"`
	IsEditable  bool        `json:"editable"`
	IsSearchBox bool        `json:"searchBox"`
}

type choiceArguments struct {
	target
	Text *string `json:"text,omitempty"` // set if text may be typed in the place of a choice
}

const (
	beginChoiceRequest   pageRequest[choiceArguments, optionControl] = "beginChoice"
	endFillAsTextRequest pageRequest[none, none]                     = "endFillAsText"
	selectOptionsRequest pageRequest[optionsRequest, []string]       = "selectOptions"
)

func beginChoice(c *call, t *tab, on target, text *string) (*combobox, error) {
	control, d, err := beginChoiceRequest.actAt(c, t, on, func(local target) choiceArguments {
		return choiceArguments{local, text}
	})
	if err == nil && control.Kind == "" {
		err = fmt.Errorf("tab %s %w, so nothing was chosen; answer it, and observe", t.id, errDialog)
	}
	return &combobox{optionControl: control, call: c, document: d, takesFreeText: text != nil}, err
}

func selectOption(c *call, t *tab, a selectOptionArguments) ([]string, error) {
	box, err := beginChoice(c, t, c.target, nil)
	if err != nil {
		return nil, err
	}
	if box.Kind == selectControl {
		return selectNativeOptions(c, t, c.target, a.Values)
	}
	return box.chooseAll(a.Values)
}

// chooseOption is setValue for a control that offers options.
func (t *tab) chooseOption(c *call, on target, value string) (check, error) {
	box, err := beginChoice(c, t, on, &value)
	if err != nil {
		return nil, err
	}
	wanted := []optionChoice{{Text: new(looseText(value))}}
	switch box.Kind {
	case textControl:
		if box.Text != value {
			c.note(fmt.Sprintf("the suggestion %s stands for %s", quoteOption(value), quoteOption(box.Text)))
		}
		defer endFillAsTextRequest.send(box.document, none{})
		return t.setValue(c, on, box.Text)
	case selectControl:
		_, err = selectNativeOptions(c, t, on, wanted)
	case comboboxControl:
		_, err = box.chooseAll(wanted)
	}
	return nil, err
}

func selectNativeOptions(c *call, t *tab, on target, wanted []optionChoice) ([]string, error) {
	values, _, err := selectOptionsRequest.actAt(c, t, on, func(local target) optionsRequest {
		return optionsRequest{local, append([]optionChoice{}, wanted...)}
	})
	return values, err
}

func quoteOption(label string) string { return jsonString(label, maxQuotedText) }
