package main

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode/utf16"
	"unicode/utf8"
)

// Finding text in an element, and comparing a field with what was put in it, are the same for tabs and apps.

// maxQuotedText is how many bytes of an element's text a message shows.
const maxQuotedText = 200

// A selectableText is all the text of one element.
type selectableText struct {
	name string // names the element in an error
	text string
	// collapsed is set if a run of white space is drawn as one space.
	collapsed bool
	// selectRange selects text[start:end], which puts the caret there if the two are equal.
	selectRange func(c *call, start, end int) error
}

// A fieldText is what a field holds after its value was set.
type fieldText struct {
	name string // names the field in an error
	text string
	// secret is set for a password, whose text must not be shown.
	secret bool
	// onlyLength is set if the toolkit gives a bullet for each character, or no text at all.
	onlyLength bool
}

type selectTextArguments struct {
	Text   looseText `json:"text"`
	Prefix string    `json:"prefix"`
	Suffix string    `json:"suffix"`
	Type   string    `json:"selectionType" enum:"text cursor_before cursor_after"`
}

func selectText(c *call, s surface, a selectTextArguments) error {
	if a.Text == "" {
		return argumentErrorf("the text to select is empty")
	}
	element, err := s.selectableText(c, c.target)
	if err != nil {
		return err
	}
	found := findText(element, a.Prefix, string(a.Text), a.Suffix)
	quoted := jsonString(string(a.Text), maxQuotedText)
	if len(found) == 0 {
		return fmt.Errorf("%s has %s nowhere", element.name, quoted)
	}
	if len(found) > 1 {
		return fmt.Errorf("%s has %s %d times; give a prefix or a suffix", element.name, quoted, len(found))
	}
	start, end := found[0].start, found[0].end
	switch a.Type {
	case "cursor_before":
		end = start
	case "cursor_after":
		start = end
	}
	return element.selectRange(c, start, end)
}

// A textRange is a pair of byte offsets.
type textRange struct{ start, end int }

// findText returns each place where text stands between prefix and suffix.
// One run of white space matches another, unless the element shows its white space as it is and has an exact match.
func findText(element selectableText, prefix, text, suffix string) []textRange {
	if !element.collapsed {
		exactly := regexp.QuoteMeta
		if found := findPattern(element.text, exactly(prefix), exactly(text), exactly(suffix)); len(found) > 0 {
			return found
		}
	}
	loose := loosePattern(text)
	// A space at an end of the text must not take in the line break beside it.
	const spaceInLine = `[\t\p{Zs}]+`
	if rest, ok := strings.CutPrefix(loose, whiteSpace); ok && !strings.Contains(text, "\n") {
		loose = spaceInLine + rest
	}
	if rest, ok := strings.CutSuffix(loose, whiteSpace); ok && !strings.Contains(text, "\n") {
		loose = rest + spaceInLine
	}
	return findPattern(element.text, loosePattern(prefix), loose, loosePattern(suffix))
}

const whiteSpace = `[\s\p{Z}]+`

var whiteSpaceRun = lazyPattern(whiteSpace)

// loosePattern returns a pattern for a text in which one run of white space matches any other.
func loosePattern(text string) string {
	return whiteSpaceRun().ReplaceAllLiteralString(regexp.QuoteMeta(text), whiteSpace)
}

// findPattern takes the three parts as patterns.
func findPattern(whole, prefix, text, suffix string) []textRange {
	// Only the text is consumed, since the suffix of one match may be the prefix of the next.
	pattern, err := regexp.Compile(prefix + "(" + text + ")" + suffix)
	if err != nil {
		return nil // it is too large to be anywhere
	}
	var found []textRange
	for from := 0; from < len(whole); {
		match := pattern.FindStringSubmatchIndex(whole[from:])
		if match == nil {
			break
		}
		place := textRange{from + match[2], from + match[3]}
		if len(found) == 0 || place.start >= found[len(found)-1].end {
			found = append(found, place)
		}
		_, width := utf8.DecodeRuneInString(whole[from+match[0]:])
		from += match[0] + width
	}
	return found
}

// utf16Length counts text as JavaScript and Qt do.
func utf16Length(text string) int {
	length := 0
	for _, r := range text {
		length += utf16.RuneLen(r)
	}
	return length
}

// checkValue returns the check that a field holds wanted. Its read returns nil if the field is no longer there.
func checkValue(wanted string, read func(c *call) (*fieldText, error)) check {
	return func(c *call) error {
		field, err := read(c)
		if err != nil || field == nil || field.holds(wanted) {
			return err
		}
		if !field.onlyLength && isReformatted(wanted, field.text) {
			field.noteReformatted(c)
			return nil
		}
		return field.changedError()
	}
}

func (f *fieldText) describe() string {
	if f.secret {
		return f.name + " now holds something else"
	}
	return f.name + ` now holds "` + shortLine(f.text, maxQuotedText) + `"`
}

func (f *fieldText) noteReformatted(c *call) { c.note("the value was reformatted: " + f.describe()) }

func (f *fieldText) changedError() error {
	return fmt.Errorf("the value was entered, but was then changed: %s", f.describe())
}

func (f *fieldText) holds(wanted string) bool {
	if f.onlyLength {
		return f.text == "" || utf8.RuneCountInString(f.text) == utf8.RuneCountInString(wanted)
	}
	lineBreaks := strings.NewReplacer("\r\n", "\n", "\r", "\n")
	return lineBreaks.Replace(f.text) == lineBreaks.Replace(wanted)
}

func collapseSpace(text string) string { return strings.Join(strings.Fields(text), " ") }

var (
	// groupingMarks are what a mask puts between the parts of a number, or beside it.
	groupingMarks = lazyPattern(`[\s\p{Z}\p{Pd}\p{Sc}()/_+:%]`)
	// thousands matches a number with commas that are no decimal commas.
	thousands = lazyPattern(`\d(,\d{2})*(,\d{3})+\b`)
	// numberAffixes are what a mask adds to a number: a country's code, or a unit.
	numberAffixes = lazyPattern(`^\+\d{1,3}[ (]|^\pL+ |[ /]\pL\D*$`)
	zeroDecimals  = lazyPattern(`^(\d+)\.0*$|^(\d+\.\d*[1-9])0+$`)
)

// isReformatted reports whether held differs from wanted only as a card or a phone number does once it is grouped.
// A decimal point or comma and a leading minus change a number, so they count. So does all in a text of several lines.
func isReformatted(wanted, held string) bool {
	if strings.Contains(strings.TrimSpace(wanted), "\n") {
		return strings.EqualFold(strings.TrimSpace(wanted), strings.TrimSpace(held))
	}
	if strings.Count(held, ".") > 1 && !strings.Contains(wanted, ".") {
		held = strings.ReplaceAll(held, ".", "") // more than one cannot be a decimal point
	}
	sameSign := strings.HasPrefix(wanted, "-") == strings.HasPrefix(held, "-")
	bare := ungrouped(wanted)
	if bare == "" || !sameSign {
		return false
	}
	if strings.EqualFold(bare, ungrouped(held)) {
		return true
	}
	padding, hasNumber := strings.CutSuffix(ungrouped(numberAffixes().ReplaceAllString(held, "")), bare)
	return hasNumber && strings.Trim(padding, "0") == "" && strings.Trim(bare, "0123456789.") == ""
}

func ungrouped(text string) string {
	withoutCommas := func(number string) string { return strings.ReplaceAll(number, ",", "") }
	text = thousands().ReplaceAllStringFunc(text, withoutCommas)
	return zeroDecimals().ReplaceAllString(groupingMarks().ReplaceAllString(text, ""), "$1$2")
}

// lazyPattern compiles a pattern when it is first needed, so that a command does not pay for that as it starts.
func lazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
