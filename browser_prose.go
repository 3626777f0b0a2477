package main

import (
	"strings"
	"unicode"
)

// Rich text may set a text in its own way. That is reformatting as long as the words stay, and stay apart.

// markdownLayout matches the number of a list's item, and what makes a link of a text.
var markdownLayout = lazyPattern(`(?m)^ *\d+\. |\[([^\]]*)\]\([^)]*\)`)

// A proseGap is what stands between two characters. A greater one sets them further apart.
type proseGap int

const (
	noGap proseGap = iota
	wordGap
	lineGap
)

// plainProse is a text without what rich text turns into layout or sets in its own way: the marks of Markdown,
// capitals, and the forms of quotes, dashes and dots.
type plainProse struct {
	characters string     // all but white space
	gaps       []proseGap // after each character but the last
}

func newPlainProse(text string) plainProse {
	typography := strings.NewReplacer(
		"“", `"`, "”", `"`, "‘", "'", "’", "'", "…", "...", "—", "", "–", "",
		"*", "", "_", "", "#", "", "`", "", ">", "", "~", "", "-", "",
	)
	var characters []rune
	var gaps []proseGap
	gap := noGap
	for _, r := range typography.Replace(markdownLayout().ReplaceAllString(text, "$1")) {
		switch {
		case r == '\n':
			gap = lineGap
		case unicode.IsSpace(r):
			gap = max(gap, wordGap)
		default:
			if len(characters) > 0 {
				gaps = append(gaps, gap)
			}
			characters = append(characters, unicode.ToLower(r))
			gap = noGap
		}
	}
	return plainProse{string(characters), gaps}
}

// compareProse reports whether held has the characters of expected, and if so the greatest gap that it has lost.
func compareProse(expected, held string) (isSame bool, lost proseGap) {
	wanted, got := newPlainProse(expected), newPlainProse(held)
	if wanted.characters == "" || wanted.characters != got.characters {
		return false, noGap
	}
	for i, gap := range wanted.gaps {
		if got.gaps[i] < gap {
			lost = max(lost, gap)
		}
	}
	return true, lost
}
