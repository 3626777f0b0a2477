package main

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
)

// Text from a user, a page or an app must stay mere text wherever it is put: in a terminal, in a line of a report,
// or in a shell command. This file makes it so, and has the small helpers for wording a message.

// printable replaces whatever could steer a terminal or reorder a line. It keeps line breaks and tabs.
func printable(s string) string {
	replaceControl := func(r rune) rune {
		if r != '\n' && r != '\t' && isControlRune(r) {
			return unicode.ReplacementChar
		}
		return r
	}
	return strings.Map(replaceControl, strings.ReplaceAll(s, "\r\n", "\n"))
}

func isControlRune(r rune) bool {
	isSeparatorOrBidiOverride := '\u2028' <= r && r <= '\u202e'
	isBidiIsolate := '\u2066' <= r && r <= '\u2069'
	return unicode.IsControl(r) || isSeparatorOrBidiOverride || isBidiIsolate
}

// oneLine makes s printable and spells out its line breaks, so that it cannot pass for a line of cuad's own.
func oneLine(s string) string {
	if !strings.ContainsFunc(s, isControlRune) {
		return s
	}
	return strings.NewReplacer("\n", `\n`, "\t", `\t`).Replace(printable(s))
}

// shortLine is oneLine for text of any length. It keeps at most limit bytes, and marks a cut with an ellipsis.
func shortLine(s string, limit int) string {
	return cutTo(oneLine(s), limit)
}

// truncate cuts s to at most limit bytes of whole characters.
func truncate(s string, limit int) string {
	end := min(len(s), max(0, limit))
	return strings.ToValidUTF8(s[:end], "")
}

// jsonString returns shortLine(s, limit) as a JSON string.
func jsonString(s string, limit int) string {
	var quoted bytes.Buffer
	_ = writeJSON(&quoted, shortLine(s, limit)) // A string can always be encoded.
	return strings.TrimSpace(quoted.String())
}

// shellQuote joins words so that a shell reads them back as they are.
func shellQuote(words ...string) string {
	needsQuotes := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_./:=@+,", r)
	}
	quoted := slices.Clone(words)
	for i, word := range words {
		if word == "" || strings.ContainsFunc(word, needsQuotes) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// joinLines starts each part that is not empty on a line of its own.
func joinLines(parts ...string) string {
	var joined strings.Builder
	for _, part := range parts {
		isMidLine := joined.Len() > 0 && !strings.HasSuffix(joined.String(), "\n")
		if part != "" && isMidLine {
			joined.WriteByte('\n')
		}
		joined.WriteString(part)
	}
	return joined.String()
}

// plural counts a noun whose plural ends in a plain s.
func plural(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}

// nearestName returns the entry of known that is spelt most like name, whatever their case, for a "did you mean".
// Of entries that are equally near, the first wins. The result is "" only if known is empty.
func nearestName(name string, known []string) string {
	if len(known) == 0 {
		return ""
	}
	distance := func(entry string) int {
		return levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(entry))
	}
	return slices.MinFunc(known, func(a, b string) int { return distance(a) - distance(b) })
}

// didYouMean returns the end of a message that suggests one of known. It is "" unless name may be a slip for that one,
// since a reader who wanted "trial" must not be sent to "force".
func didYouMean(name string, known []string) string {
	const minSlips, lettersPerSlip, minSharedPart = 2, 3, 4
	name = strings.ToLower(name)
	near := slices.DeleteFunc(slices.Clone(known), func(entry string) bool {
		entry = strings.ToLower(entry)
		isMisspelt := levenshtein.ComputeDistance(name, entry) <= max(minSlips, len(entry)/lettersPerSlip)
		isPart := min(len(name), len(entry)) >= minSharedPart &&
			(strings.Contains(name, entry) || strings.Contains(entry, name))
		return !isMisspelt && !isPart
	})
	if len(near) == 0 {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", nearestName(name, near))
}

func hasAnyPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}

// cutMark ends every text that cuad has shortened.
const cutMark = "…"

// cutTo shortens text to about limit bytes, and marks the cut so that the masker can see it.
func cutTo(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return truncate(text, limit) + cutMark
}
