package main

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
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
	// collapsed is set if a run of white space is drawn as one space.
	collapsed bool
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
		if found := findPattern(element.text, prefix, text, suffix, regexp.QuoteMeta); len(found) > 0 {
			return found
		}
	}
	const whiteSpace = `[\s\p{Z}]+`
	spaces := regexp.MustCompile(whiteSpace)
	loosely := func(part string) string { return spaces.ReplaceAllLiteralString(regexp.QuoteMeta(part), whiteSpace) }
	return findPattern(element.text, prefix, text, suffix, loosely)
}

func findPattern(whole, prefix, text, suffix string, patternOf func(string) string) []textRange {
	// Only the text is consumed, since the suffix of one match may be the prefix of the next.
	pattern, err := regexp.Compile(patternOf(prefix) + "(" + patternOf(text) + ")" + patternOf(suffix))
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
		held := jsonString(field.text, maxQuotedText)
		if field.secret {
			held = "something else"
		}
		if !field.onlyLength && isReformatted(wanted, field.text) {
			c.note(fmt.Sprintf("the value was reformatted: %s now holds %s", field.name, held))
			return nil
		}
		return fmt.Errorf("the value was entered, but was then changed: %s now holds %s", field.name, held)
	}
}

func (f *fieldText) holds(wanted string) bool {
	if f.onlyLength {
		return f.text == "" || utf8.RuneCountInString(f.text) == utf8.RuneCountInString(wanted)
	}
	if f.collapsed {
		return collapseSpace(f.text) == collapseSpace(wanted)
	}
	lineBreaks := strings.NewReplacer("\r\n", "\n", "\r", "\n")
	return lineBreaks.Replace(f.text) == lineBreaks.Replace(wanted)
}

func collapseSpace(text string) string { return strings.Join(strings.Fields(text), " ") }

// isReformatted reports whether held differs from wanted only as a card or a phone number does once it is grouped.
// A decimal point and a leading minus change a number, so they count.
func isReformatted(wanted, held string) bool {
	significant := func(text string) string {
		return strings.Map(func(r rune) rune {
			if unicode.IsLetter(r) || unicode.IsNumber(r) || r == '.' {
				return unicode.ToLower(r)
			}
			return -1
		}, text)
	}
	sameSign := strings.HasPrefix(wanted, "-") == strings.HasPrefix(held, "-")
	return significant(wanted) != "" && significant(wanted) == significant(held) && sameSign
}
