package main

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Selectors are parsed here and nowhere else. The page gets only steps.

var errEmptySelector = errors.New("a part of it is empty")

// parseSelector reads Playwright's selectors: CSS with :has-text(), :text(), :text-is() and :visible,
// the engines of parseEngine, and chains of those joined by >>.
func parseSelector(selector string) ([]step, error) {
	var steps []step
	for rest, more := selector, true; more; {
		part := firstInChain(rest)
		rest, more = strings.CutPrefix(rest[len(part):], ">>")
		parsed, err := parseEngine(strings.TrimSpace(part))
		if err != nil {
			return nil, fmt.Errorf("cannot read the selector %q: %w", shortLine(selector, maxQuotedText), err)
		}
		steps = append(steps, parsed...)
	}
	return steps, nil
}

func firstInChain(chain string) string {
	part := splitOutside(chain, ">>")[0]
	// In bare text, a quote or a bracket needs no partner.
	if text, ok := strings.CutPrefix(strings.TrimSpace(part), "text="); ok && strings.IndexAny(text, `"'/`) != 0 {
		part, _, _ = strings.Cut(part, ">>")
	}
	return part
}

func parseEngine(part string) ([]step, error) {
	switch {
	case part == "":
		return nil, errEmptySelector
	case strings.HasPrefix(strings.TrimLeft(part, "("), "//"), strings.HasPrefix(part, ".."):
		return []step{{Kind: stepXPath, Value: part}}, nil
	case isQuote(part[0]):
		return []step{{Kind: stepText, Match: parsePattern(part)}}, nil
	}
	switch engine, body, _ := strings.Cut(part, "="); engine {
	case "css":
		return parseCSS(body)
	case "xpath":
		return []step{{Kind: stepXPath, Value: body}}, nil
	case "text":
		return []step{{Kind: stepText, Match: parsePattern(body)}}, nil
	case "id", "data-testid":
		exactly := &pattern{Text: parsePattern(body).Text, Exact: true}
		return []step{{Kind: stepAttribute, Value: engine, Match: exactly}}, nil
	case "visible":
		if body != "true" && body != "false" {
			return nil, errors.New("write visible=true or visible=false")
		}
		return []step{{Kind: stepVisible, Not: body == "false"}}, nil
	case "nth":
		n, err := strconv.Atoi(body)
		return []step{{Kind: stepNth, N: n}}, err
	case "role":
		return parseRole(body)
	}
	return parseCSS(part)
}

// roleSelector has three groups: the role, the name, and "i" or "s" for how to compare the name.
var roleSelector = sync.OnceValue(func() *regexp.Regexp {
	const name = `/.*/[imsu]*|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[^\]"']+?`
	return regexp.MustCompile(`^(\w+)(?:\[name=(` + name + `)(?:\s*\b([is]))?\])?$`)
})

func parseRole(body string) ([]step, error) {
	found := roleSelector().FindStringSubmatch(body)
	if found == nil {
		return nil, errors.New(`write role=button[name="Save"], or use getByRole`)
	}
	role, name, comparison := found[1], found[2], found[3]
	if err := ariaRole(role).check(); err != nil {
		return nil, err
	}
	parsed := step{Kind: stepRole, Value: role}
	if name != "" {
		parsed.Match = parsePattern(name)
		parsed.Match.Exact = comparison != "i"
	}
	return []step{parsed}, nil
}

func isQuote(c byte) bool { return c == '"' || c == '\'' }

// parsePattern reads /a regexp/, "exact text", or bare text that may be a part of the whole.
func parsePattern(text string) *pattern {
	text = strings.TrimSpace(text)
	if end := strings.LastIndexByte(text, '/'); end > 0 && text[0] == '/' && strings.Trim(text[end+1:], "imsu") == "" {
		return &pattern{Regexp: new(text[1:end]), Flags: text[end+1:]}
	}
	isQuoted := len(text) >= 2 && isQuote(text[0]) && text[len(text)-1] == text[0]
	if !isQuoted {
		return &pattern{Text: text}
	}
	unescape := strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\'`, `'`)
	return &pattern{Text: unescape.Replace(text[1 : len(text)-1]), Exact: true}
}

// parseCSS leaves to the browser all that it knows, and makes steps of the rest.
func parseCSS(selector string) ([]step, error) {
	var alternatives []step
	isPlainCSS := true
	for _, alternative := range splitOutside(selector, ",") {
		alternative = strings.TrimSpace(alternative)
		steps, err := parseComplex(alternative)
		if err != nil {
			return nil, err
		}
		alternatives = append(alternatives, step{Steps: steps})
		isPlainCSS = isPlainCSS && len(steps) == 1 && steps[0].Value == alternative
	}
	switch {
	case isPlainCSS:
		return []step{cssStep(selector)}, nil
	case len(alternatives) == 1:
		return alternatives[0].Steps, nil
	}
	return []step{{Kind: stepAny, Steps: alternatives}}, nil
}

// combinators are the characters that stand between two compound selectors.
const combinators = " \t\r\n>+~"

func isCombinator(c byte) bool { return strings.IndexByte(combinators, c) >= 0 }

// parseComplex turns `li:has-text("a") > b` into the steps `li`, hasText and `:scope > b`.
func parseComplex(selector string) ([]step, error) {
	if selector == "" {
		return nil, errEmptySelector
	}
	var steps, filters []step
	css := ""
	endCompound := func() {
		if css == "" || isCombinator(css[len(css)-1]) {
			css += "*"
		}
		if len(steps) > 0 || isCombinator(css[0]) {
			css = ":scope " + strings.TrimSpace(css)
		}
		steps = slices.Concat(steps, []step{cssStep(css)}, filters)
		filters = nil
		css = ""
	}
	for _, token := range tokensOf(selector) {
		filter, isFilter, err := parseFilter(token)
		switch {
		case err != nil:
			return nil, err
		case isFilter:
			filters = append(filters, filter)
			continue
		case len(filters) > 0 && isCombinator(token[0]):
			endCompound()
		}
		css += token
	}
	endCompound()
	return steps, nil
}

// parseFilter reads a token that is one of Playwright's own pseudo-classes.
func parseFilter(token string) (filter step, ok bool, err error) {
	name, argument, _ := strings.Cut(strings.TrimSuffix(token, ")"), "(")
	switch name {
	case ":visible":
		return step{Kind: stepVisible}, true, nil
	case ":has-text", ":text", ":text-is":
		filter = step{Kind: stepOwnText, Match: parsePattern(argument)}
		filter.Match.Exact = name == ":text-is"
		if name == ":has-text" {
			filter.Kind = stepHasText
		}
		return filter, true, nil
	case ":has":
		// The browser knows :has, unless one of the above is inside it.
		isInside := func(pseudoClass string) bool { return strings.Contains(argument, pseudoClass) }
		if slices.ContainsFunc([]string{":visible", "text(", ":text-is("}, isInside) {
			inner, err := parseCSS(argument)
			return step{Kind: stepHas, Steps: inner}, true, err
		}
	}
	return step{}, false, nil
}

// cssStep also splits the selector, for the page to follow its combinators into shadow roots as Playwright does.
func cssStep(selector string) step {
	s := step{Kind: stepCSS, Value: selector}
	for _, alternative := range splitOutside(selector, ",") {
		if chain := splitAtCombinators(strings.TrimSpace(alternative)); len(chain) > 1 {
			s.Chains = append(s.Chains, chain)
		}
	}
	return s
}

// splitAtCombinators returns compounds and combinators by turns. The descendant combinator is "".
func splitAtCombinators(selector string) []string {
	parts := []string{""}
	for _, token := range tokensOf(selector) {
		inCombinator := len(parts)%2 == 0
		if isCombinator(token[0]) != inCombinator {
			parts = append(parts, "")
		}
		if isCombinator(token[0]) {
			token = strings.TrimSpace(token)
		}
		parts[len(parts)-1] += token
	}
	return parts
}

func tokensOf(selector string) []string {
	var tokens []string
	for selector != "" {
		length := tokenLength(selector)
		tokens = append(tokens, selector[:length])
		selector = selector[length:]
	}
	return tokens
}

// tokenLength returns the length of the pseudo-class, group, string, escape or byte that s starts with.
func tokenLength(s string) int {
	switch s[0] {
	case '\\':
		return min(2, len(s))
	case ':':
		length := len(s) - len(strings.TrimLeft(s[1:], "abcdefghijklmnopqrstuvwxyz-"))
		if length < len(s) && s[length] == '(' {
			length += tokenLength(s[length:])
		}
		return length
	case '"', '\'':
		return stringLength(s)
	case '(':
		return groupLength(s, ')')
	case '[':
		return groupLength(s, ']')
	}
	return 1
}

// stringLength is 1 for a quote with no partner, which is an apostrophe, as in text=Don't.
func stringLength(s string) int {
	for i := 1; i < len(s); i++ {
		switch s[i] {
		case s[0]:
			return i + 1
		case '\\':
			i++
		}
	}
	return 1
}

func groupLength(s string, closer byte) int {
	for i := 1; i < len(s); i += tokenLength(s[i:]) {
		if s[i] == closer {
			return i + 1
		}
	}
	return len(s)
}

// splitOutside splits at each separator that is in no string and in no brackets.
func splitOutside(s, separator string) []string {
	var parts []string
	start := 0
	for i := 0; i < len(s); {
		if !strings.HasPrefix(s[i:], separator) {
			i += tokenLength(s[i:])
			continue
		}
		parts = append(parts, s[start:i])
		i += len(separator)
		start = i
	}
	return append(parts, s[start:])
}
