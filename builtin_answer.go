package main

import (
	"encoding/json"
	"strings"
)

// An operation's result reaches the script as JSON, unless it is of one of the types in this file.

// An objectKind is a kind of object in the script API, such as a tab or a locator. It is named as in the docs.
type objectKind string

// A reference says what one object of the script API stands for. The script holds it, but cannot read it.
type reference struct {
	Tab      string        `json:"tab,omitempty"`
	App      string        `json:"app,omitempty"`
	Steps    []step        `json:"steps,omitempty"` // of a locator
	Dialog   *dialogInfo   `json:"dialog,omitempty"`
	Chooser  *chooserInfo  `json:"chooser,omitempty"`
	Download *downloadInfo `json:"download,omitempty"`
}

// A handle becomes an object with the methods of its kind.
type handle struct {
	Kind   objectKind
	Ref    reference
	Fields any // a struct whose fields become the object's own, or nil
}

// A taggedValue is how a value that JSON lacks travels between Go and the script, in either direction.
type taggedValue struct {
	Tag    string     `json:"$cuad"`
	Text   string     `json:"text,omitempty"` // a reference's JSON, base64, an address or source code
	Kind   objectKind `json:"kind,omitempty"`
	Fields any        `json:"fields,omitempty"`
	Flags  string     `json:"flags,omitempty"` // of a RegExp
	ID     int        `json:"id,omitempty"`    // of a function
}

// The tags. A value that Go has no use for is tagged with its own name, such as "NaN" or "a Promise".
const (
	tagHandle   = "handle"
	tagBytes    = "bytes"
	tagURL      = "url"
	tagPromised = "promised"
	tagRegExp   = "regexp"
	tagFunction = "function"
)

func (h handle) MarshalJSON() ([]byte, error) {
	return json.Marshal(taggedValue{Tag: tagHandle, Kind: h.Kind, Text: jsonText(h.Ref), Fields: h.Fields})
}

// handles become an array of objects.
type handles []handle

// scriptBytes become a Uint8Array.
type scriptBytes []byte

func (b scriptBytes) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Tag  string `json:"$cuad"`
		Text []byte `json:"text"`
	}{tagBytes, b})
}

// A scriptURL becomes a URL object.
type scriptURL string

func (u scriptURL) MarshalJSON() ([]byte, error) {
	return json.Marshal(taggedValue{Tag: tagURL, Text: string(u)})
}

// A promisedText becomes a promise of the text. It is for a method that is async in the API but only builds.
type promisedText string

func (p promisedText) MarshalJSON() ([]byte, error) {
	return json.Marshal(taggedValue{Tag: tagPromised, Text: string(p)})
}

// A pageValue is JSON from a page. It is empty for undefined, and no tag in it has a meaning.
type pageValue json.RawMessage

// callbackOutcome stands for whatever the call's callback returned or threw, which stays in the script.
type callbackOutcome struct{}

// hasTags is met by the results in which the script looks for tagged values. None of them holds JSON from a page.
type hasTags interface{ hasTags() }

func (handle) hasTags()       {}
func (handles) hasTags()      {}
func (scriptBytes) hasTags()  {}
func (promisedText) hasTags() {}

// An answer is an operation's outcome as embed/js/session/calls.js takes it.
type answer struct {
	form answerForm
	text string
}

type answerForm string

const (
	answerUndefined answerForm = "undefined"
	answerText      answerForm = "text" // a tree is large, and needs no JSON
	answerJSON      answerForm = "json"
	answerTagged    answerForm = "tagged"
	answerCallback  answerForm = "callback"
	answerError     answerForm = "error"
	answerDropped   answerForm = "dropped" // an error that a note has told of already
	answerPending   answerForm = "pending" // the answer comes later
)

func (a answer) String() string { return string(a.form) + " " + a.text }

func answerWith(result any) answer {
	switch value := result.(type) {
	case nil:
		return answer{form: answerUndefined}
	case string:
		return answer{answerText, value}
	case pageValue:
		if len(value) == 0 {
			return answer{form: answerUndefined}
		}
		return answer{answerJSON, string(value)}
	case callbackOutcome:
		return answer{form: answerCallback}
	case hasTags:
		return answer{answerTagged, jsonText(value)}
	}
	return answer{answerJSON, jsonText(result)}
}

// jsonText is a value's JSON, with <, > and & as they are.
func jsonText(value any) string {
	var text strings.Builder
	if err := writeJSON(&text, value); err != nil {
		panic(err) // the types are cuad's own
	}
	return strings.TrimSuffix(text.String(), "\n")
}
