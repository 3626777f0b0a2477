package main

import (
	"strings"
)

// A signature is a method as the API page shows it:
//
//	click(target, {mouseButton, clickCount})   a parameter, then an object of options, which may be left out
//	createBrowserTab(browserId, url?)          a parameter that may be left out
//	scroll(target, direction, pages? or {pixels})   a plain value or an object, in one place
//	lastUsed                                   a property
//
// Each name is the json tag of a field, in the row's arguments or in commonArguments.
type signature struct {
	text       string
	name       string
	isProperty bool
	parameters []parameter
}

type parameter struct {
	name     string // empty if it takes only options
	optional bool
	options  []string
}

func parseSignature(text string) signature {
	name, list, isMethod := strings.Cut(strings.TrimSuffix(text, ")"), "(")
	parsed := signature{text: text, name: name, isProperty: !isMethod}
	for list != "" {
		var next parameter
		next, list = parseParameter(list)
		parsed.parameters = append(parsed.parameters, next)
	}
	return parsed
}

// parseParameter reads the first of a list of parameters.
func parseParameter(list string) (first parameter, rest string) {
	plain, rest, _ := strings.Cut(list, ", ")
	if before, _, hasOptions := strings.Cut(plain, "{"); hasOptions {
		var options string
		options, rest, _ = strings.Cut(list[len(before)+1:], "}")
		first.options = strings.Split(options, ", ")
		plain = strings.TrimSuffix(before, " or ")
		rest = strings.TrimPrefix(rest, ", ")
	}
	first.name, first.optional = strings.CutSuffix(plain, "?")
	first.optional = first.optional || first.name == ""
	return first, rest
}

// startsWithOptionalIndex reports whether the method is like typeText(index?, text).
func (s signature) startsWithOptionalIndex() bool {
	return len(s.parameters) > 1 && s.parameters[0].name == "index" && s.parameters[0].optional
}
