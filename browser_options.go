package main

import "encoding/json"

// These choose among the options of a control.

// An optionChoice is a <select>'s option: by its value or label as plain text, or by the fields of an object.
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

type selectOptionArguments struct {
	Values []optionChoice `json:"values"`
}

type optionsRequest struct {
	target
	Options []optionChoice `json:"options"`
}

const selectOptionsRequest pageRequest[optionsRequest, []string] = "selectOptions"

func selectOption(c *call, t *tab, a selectOptionArguments) ([]string, error) {
	values, _, err := selectOptionsRequest.actAt(c, t, c.target, func(local target) optionsRequest {
		return optionsRequest{local, append([]optionChoice{}, a.Values...)}
	})
	return values, err
}

// chooseOption is setValue for a control that offers options.
func (t *tab) chooseOption(c *call, on target, value string) (check, error) {
	_, _, err := selectOptionsRequest.actAt(c, t, on, func(local target) optionsRequest {
		return optionsRequest{local, []optionChoice{{Text: new(looseText(value))}}}
	})
	return nil, err
}
