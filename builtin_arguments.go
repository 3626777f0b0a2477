package main

import (
	"bytes"
	"encoding/json"
	"strings"
	"time"
)

// These are the types of argument that a script may write in more than one way, or that JSON lacks.

// A looseText is text, or a number or a boolean that stands for its text.
type looseText string

func (t *looseText) decodeArgument(name string, raw json.RawMessage) error {
	if isNumber(raw) || string(raw) == "true" || string(raw) == "false" {
		*t = looseText(raw)
		return nil
	}
	return decodeInto((*string)(t), name, raw)
}

// An elementIndex is the number that starts an element's line.
type elementIndex int

func (i *elementIndex) decodeArgument(name string, raw json.RawMessage) error {
	if json.Unmarshal(raw, (*int)(i)) == nil {
		return nil
	}
	if raw[0] == '[' {
		return argumentErrorf("%s must be an element's index, not a point; to type at a point, click it first", name)
	}
	return wrongType(name, "an element's index", raw)
}

// An indexOrPoint is an element's index or [x, y].
type indexOrPoint target

func (t *indexOrPoint) decodeArgument(name string, raw json.RawMessage) error {
	var index int
	if json.Unmarshal(raw, &index) == nil {
		t.Index = &index
		return nil
	}
	var numbers []*float64
	if json.Unmarshal(raw, &numbers) == nil && len(numbers) == 2 && numbers[0] != nil && numbers[1] != nil {
		t.Point = &point{*numbers[0], *numbers[1]}
		return nil
	}
	return wrongType(name, "an element's index or [x, y]", raw)
}

// A pattern is text or a JavaScript regular expression. Only a JavaScript engine ever runs the latter.
type pattern struct {
	Text   string  `json:"text,omitempty"`
	Exact  bool    `json:"exact,omitempty"`
	Regexp *string `json:"regexp,omitempty"`
	Flags  string  `json:"flags,omitempty"`
}

func (p *pattern) decodeArgument(name string, raw json.RawMessage) error {
	if tagged, ok := asTagged(raw); ok && tagged.Tag == tagRegExp {
		// With these two flags, a match would depend on the one before it.
		p.Flags = strings.NewReplacer("g", "", "y", "").Replace(tagged.Flags)
		p.Regexp = &tagged.Text
		return nil
	}
	if decodeInto((*looseText)(&p.Text), name, raw) != nil {
		return wrongType(name, "text or a RegExp", raw)
	}
	return nil
}

func (p *pattern) String() string {
	if p.Regexp != nil {
		return "/" + *p.Regexp + "/" + p.Flags
	}
	return jsonText(p.Text)
}

// A callback is a function of the script's, which Go can call for as long as the call that brought it lasts.
type callback struct{ id int }

func (f *callback) decodeArgument(name string, raw json.RawMessage) error {
	tagged, ok := asTagged(raw)
	if !ok || tagged.Tag != tagFunction {
		return wrongType(name, "a function", raw)
	}
	f.id = tagged.ID
	return nil
}

// A jsonArgument is any value that JSON can carry. It is empty for undefined.
type jsonArgument json.RawMessage

func (a *jsonArgument) decodeArgument(name string, raw json.RawMessage) error {
	if at := bytes.Index(raw, []byte(tagPrefix)); at >= 0 {
		var inner json.RawMessage
		_ = json.NewDecoder(bytes.NewReader(raw[at:])).Decode(&inner) // raw is valid JSON
		return argumentErrorf("%s travels as JSON, so it cannot hold %s", name, describeJSON(inner))
	}
	*a = jsonArgument(raw)
	return nil
}

// A moment is a Date, its text, or its milliseconds.
type moment struct{ time.Time }

func (m *moment) decodeArgument(name string, raw json.RawMessage) error {
	var milliseconds int64
	if json.Unmarshal(raw, &milliseconds) == nil {
		m.Time = time.UnixMilli(milliseconds)
		return nil
	}
	if json.Unmarshal(raw, &m.Time) != nil {
		return argumentErrorf(`%s must be a Date, or a date with its time and zone, like "2030-01-31T13:45:00Z"`, name)
	}
	return nil
}

// referenceOf returns what an object of the script API stands for, if raw is one of the given kind.
func referenceOf(raw json.RawMessage, kind objectKind) (object reference, ok bool) {
	tagged, isTagged := asTagged(raw)
	if !isTagged || tagged.Tag != tagHandle || tagged.Kind != kind {
		return object, false
	}
	ok = json.Unmarshal([]byte(tagged.Text), &object) == nil
	return object, ok
}
