package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// A step is one part of a locator, which embed/js/page/locate.js resolves.
type step struct {
	Kind   string          `json:"kind"`
	Value  string          `json:"value,omitempty"`
	Match  *pattern        `json:"match,omitempty"`
	Steps  []step          `json:"steps,omitempty"`
	States json.RawMessage `json:"states,omitempty"`
	N      int             `json:"n,omitempty"`
	Not    bool            `json:"not,omitempty"`
}

// A pattern is text or a JavaScript regular expression.
type pattern struct {
	Text   string  `json:"text,omitempty"`
	Exact  bool    `json:"exact,omitempty"`
	Regexp *string `json:"regexp,omitempty"`
	Flags  string  `json:"flags,omitempty"`
}

func (p *pattern) String() string {
	if p.Regexp != nil {
		return "/" + *p.Regexp + "/" + p.Flags
	}
	return strconv.Quote(p.Text)
}

// describeSteps names a locator in an error.
func describeSteps(steps []step) string {
	parts := make([]string, len(steps))
	for i, s := range steps {
		words := []string{s.Kind, s.Value, describeSteps(s.Steps)}
		if s.Match != nil {
			words = append(words, s.Match.String())
		} else if s.Kind == "nth" {
			words = append(words, strconv.Itoa(s.N))
		}
		parts[i] = strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), " ")
	}
	return strings.Join(parts, " >> ")
}

// parseSelector reads Playwright's selectors: CSS with :has-text(), :text(),
// :text-is() and :visible, the engines below, and chains of them joined by >>.
func parseSelector(selector string) ([]step, error) {
	var steps []step
	for rest, chained := selector, true; chained; {
		part := splitOutside(rest, ">>")[0]
		if body, ok := strings.CutPrefix(strings.TrimSpace(part), "text="); ok && strings.IndexAny(body, `"'/`) != 0 {
			part, _, _ = strings.Cut(part, ">>") // in bare text, quotes and brackets need no partner
		}
		rest, chained = strings.CutPrefix(rest[len(part):], ">>")
		more, err := parseEngine(strings.TrimSpace(part))
		if err != nil {
			return nil, fmt.Errorf("cannot read the selector %q: %w", shortLine(selector, 200), err)
		}
		steps = append(steps, more...)
	}
	return steps, nil
}

var roleSelector = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\w+)(?:\[name=(/.*/[imsu]*|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[^\]"']+?)(?:\s*\b([is]))?\])?$`)
})

func parseEngine(part string) ([]step, error) {
	engine, body, _ := strings.Cut(part, "=")
	switch {
	case part == "":
		return nil, errors.New("a part of it is empty")
	case strings.HasPrefix(strings.TrimLeft(part, "("), "//"), strings.HasPrefix(part, ".."):
		return []step{{Kind: "xpath", Value: part}}, nil
	case part[0] == '"' || part[0] == '\'':
		return []step{{Kind: "text", Match: parsePattern(part)}}, nil
	}
	switch engine {
	case "css":
		return parseCSS(body)
	case "xpath":
		return []step{{Kind: "xpath", Value: body}}, nil
	case "text":
		return []step{{Kind: "text", Match: parsePattern(body)}}, nil
	case "id", "data-testid":
		return []step{{Kind: "attribute", Value: engine, Match: &pattern{Text: parsePattern(body).Text, Exact: true}}}, nil
	case "visible":
		return []step{{Kind: "visible", Not: body == "false"}}, nil
	case "nth":
		n, err := strconv.Atoi(body)
		return []step{{Kind: "nth", N: n}}, err
	case "role":
		found := roleSelector().FindStringSubmatch(body)
		if found == nil {
			return nil, errors.New(`write role=button[name="Save"], or use getByRole`)
		}
		s := step{Kind: "role", Value: found[1]}
		if found[2] != "" {
			s.Match = parsePattern(found[2])
			s.Match.Exact = found[3] != "i"
		}
		return []step{s}, nil
	}
	return parseCSS(part)
}

// parsePattern reads /a regexp/, "exact text", or bare text that may be a part.
func parsePattern(text string) *pattern {
	text = strings.TrimSpace(text)
	if end := strings.LastIndexByte(text, '/'); end > 0 && text[0] == '/' && strings.Trim(text[end+1:], "imsu") == "" {
		return &pattern{Regexp: new(text[1:end]), Flags: text[end+1:]}
	}
	if len(text) < 2 || text[0] != text[len(text)-1] || text[0] != '"' && text[0] != '\'' {
		return &pattern{Text: text}
	}
	return &pattern{Text: strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\'`, `'`).Replace(text[1 : len(text)-1]), Exact: true}
}

// parseCSS leaves to the browser all that it knows, and makes steps of the rest.
func parseCSS(selector string) ([]step, error) {
	var alternatives []step
	plain := true
	for _, one := range splitOutside(selector, ",") {
		steps, err := parseComplex(strings.TrimSpace(one))
		if err != nil {
			return nil, err
		}
		alternatives, plain = append(alternatives, step{Steps: steps}), plain && len(steps) == 1 && steps[0].Value == strings.TrimSpace(one)
	}
	switch {
	case plain:
		return []step{{Kind: "css", Value: selector}}, nil
	case len(alternatives) == 1:
		return alternatives[0].Steps, nil
	}
	return []step{{Kind: "any", Steps: alternatives}}, nil
}

// parseComplex turns `li:has-text("a") > b` into the steps li, hasText, :scope > b.
func parseComplex(selector string) ([]step, error) {
	var steps, filters []step
	css := ""
	flush := func() {
		if css == "" || strings.ContainsAny(css[len(css)-1:], " >+~") {
			css += "*"
		}
		if len(steps) > 0 || strings.ContainsAny(css[:1], ">+~") {
			css = ":scope " + strings.TrimSpace(css)
		}
		steps, filters, css = slices.Concat(steps, []step{{Kind: "css", Value: css}}, filters), nil, ""
	}
	if selector == "" {
		return nil, errors.New("a part of it is empty")
	}
	for rest := selector; rest != ""; {
		token := rest[:tokenEnd(rest)]
		rest = rest[len(token):]
		name, argument, _ := strings.Cut(strings.TrimSuffix(token, ")"), "(")
		switch match := parsePattern(argument); {
		case name == ":visible":
			filters = append(filters, step{Kind: "visible"})
		case name == ":has-text":
			match.Exact = false
			filters = append(filters, step{Kind: "hasText", Match: match})
		case name == ":text", name == ":text-is":
			match.Exact = name == ":text-is"
			filters = append(filters, step{Kind: "ownText", Match: match})
		case name == ":has" && (strings.Contains(argument, ":visible") || strings.Contains(argument, "text(") || strings.Contains(argument, ":text-is(")):
			inner, err := parseCSS(argument)
			if err != nil {
				return nil, err
			}
			filters = append(filters, step{Kind: "has", Steps: inner})
		default:
			if len(filters) > 0 && strings.ContainsAny(token[:1], " >+~") {
				flush()
			}
			css += token
		}
	}
	flush()
	return steps, nil
}

// tokenEnd returns the length of the pseudo-class, group, string or character that s starts with.
func tokenEnd(s string) int {
	switch s[0] {
	case '\\':
		return min(2, len(s))
	case ':':
		end := len(s) - len(strings.TrimLeft(s[1:], "abcdefghijklmnopqrstuvwxyz-"))
		if end < len(s) && s[end] == '(' {
			end += tokenEnd(s[end:])
		}
		return end
	case '"', '\'', '(', '[':
		closer := map[byte]byte{'"': '"', '\'': '\'', '(': ')', '[': ']'}[s[0]]
		for i := 1; i < len(s); {
			switch {
			case s[i] == closer:
				return i + 1
			case closer == s[0] && s[i] != '\\':
				i++
			default:
				i += tokenEnd(s[i:])
			}
		}
		if closer == s[0] {
			return 1 // an apostrophe, as in text=Don't
		}
		return len(s)
	}
	return 1
}

// splitOutside splits at each separator that is in no string and no brackets.
func splitOutside(s, separator string) []string {
	var parts []string
	for i := 0; i < len(s); {
		if strings.HasPrefix(s[i:], separator) {
			parts, s, i = append(parts, s[:i]), s[i+len(separator):], 0
		} else {
			i += tokenEnd(s[i:])
		}
	}
	return append(parts, s)
}
