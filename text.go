package main

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
)

// Text from a user, a page or an app stays text, wherever it is put.

// joinLines starts each part that is not empty on a line of its own.
func joinLines(parts ...string) string {
	var text strings.Builder
	for _, part := range parts {
		if part != "" && text.Len() > 0 && !strings.HasSuffix(text.String(), "\n") {
			text.WriteByte('\n')
		}
		text.WriteString(part)
	}
	return text.String()
}

// printable replaces whatever could steer a terminal or reorder a line.
func printable(s string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && isControlRune(r) {
			return unicode.ReplacementChar
		}
		return r
	}, strings.ReplaceAll(s, "\r\n", "\n"))
}

func isControlRune(r rune) bool {
	return r < ' ' || r >= 0x7f && (r <= 0x9f || r >= 0x2028 && r <= 0x202e || r >= 0x2066 && r <= 0x2069)
}

// oneLine makes s printable and spells out its line breaks, so that it cannot
// pass for a line of cuad's own.
func oneLine(s string) string {
	if !strings.ContainsFunc(s, isControlRune) {
		return s
	}
	return strings.NewReplacer("\n", `\n`, "\t", `\t`).Replace(printable(s))
}

// shortLine is oneLine for text of any length.
func shortLine(s string, limit int) string {
	if s = oneLine(s); len(s) > limit {
		return truncate(s, limit) + "…"
	}
	return s
}

// truncate cuts s to at most limit bytes of whole characters.
func truncate(s string, limit int) string {
	return strings.ToValidUTF8(s[:min(len(s), max(0, limit))], "")
}

// shellQuote joins words so that a shell reads them back as they are.
func shellQuote(words ...string) string {
	plain := func(r rune) bool {
		return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("-_./:=@+,", r)
	}
	quoted := slices.Clone(words)
	for i, word := range words {
		if word == "" || strings.TrimFunc(word, plain) != "" {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// jsonString quotes the start of s.
func jsonString(s string, limit int) string {
	var quoted bytes.Buffer
	_ = writeJSON(&quoted, shortLine(s, limit)) // a string always encodes
	return strings.TrimSpace(quoted.String())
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
