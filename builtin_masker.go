package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A masker hides the passwords that a session has typed.
//
// It is applied once, to text that leaves for the agent or the log. A script works with the true values,
// so that a password which is also an ordinary word spoils no address and no search.
type masker struct {
	mu        sync.Mutex
	passwords []string // oldest first
}

const (
	// minPassword spares short values, which would mask ordinary words and numbers.
	minPassword = 6
	// minPasswordStart is the fewest bytes at a cut that are taken for the start of a password.
	minPasswordStart = 3
	maxPasswords     = 1000
)

func (m *masker) remember(password string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	// A tree shows it on one line.
	for _, form := range []string{password, oneLine(password), collapseSpace(password)} {
		if len(form) >= minPassword && !slices.Contains(m.passwords, form) {
			m.passwords = appendBounded(m.passwords, form, maxPasswords)
		}
	}
}

func (m *masker) mask(text string) string {
	m.mu.Lock()
	passwords := slices.Clone(m.passwords)
	m.mu.Unlock()
	// One password may be a part of another.
	slices.SortStableFunc(passwords, func(a, b string) int { return len(b) - len(a) })
	text = maskURLPasswords(text)
	for _, password := range passwords {
		text = maskPassword(text, password)
	}
	return text
}

// maskPassword hides a password however each of its bytes is escaped, and also its start where text was cut.
func maskPassword(text, password string) string {
	var startsSpelling [256]bool
	for _, spelling := range byteSpellings()[password[0]] {
		startsSpelling[spelling[0]] = true
	}
	var masked strings.Builder
	copied := 0
	for at := 0; at < len(text); at++ {
		if !startsSpelling[text[at]] {
			continue
		}
		if rest, found := cutPassword(text[at:], password, 0); found {
			masked.WriteString(text[copied:at] + hiddenPassword)
			copied = len(text) - len(rest)
			at = copied - 1
		}
	}
	return masked.String() + text[copied:]
}

// cutPassword returns what follows, if text starts with the password's bytes from an offset on.
func cutPassword(text, password string, offset int) (rest string, found bool) {
	if offset == len(password) {
		return text, true
	}
	for _, spelling := range byteSpellings()[password[offset]] {
		if after, ok := strings.CutPrefix(text, spelling); ok {
			if rest, found := cutPassword(after, password, offset+1); found {
				return rest, true
			}
		}
		// The cut may also lie within an escape.
		before, _, isCut := strings.Cut(text[:min(len(text), len(spelling)+len(cutMark))], cutMark)
		if isCut && offset >= minPasswordStart && strings.HasPrefix(spelling, before) {
			return text[len(before):], true
		}
	}
	return "", false
}

// byteSpellings has the ways in which each byte is written: in an address, in quotes, and as it is.
var byteSpellings = sync.OnceValue(func() *[256][]string {
	const maxBackslashes = 7 // from being quoted three times
	var table [256][]string
	for code := range table {
		plain := string([]byte{byte(code)})
		var spellings []string
		for _, format := range []string{"%%25%02X", "%%%02X", "%%%02x", `\u%04x`} {
			spellings = append(spellings, fmt.Sprintf(format, code))
		}
		if plain == " " {
			spellings = append(spellings, "%2B", "+")
		}
		if strings.ContainsAny(plain, "\"'`\\") {
			for count := maxBackslashes; count > 0; count-- {
				spellings = append(spellings, strings.Repeat(`\`, count)+plain)
			}
		}
		table[code] = append(slices.Compact(spellings), plain)
	}
	return &table
})

// urlUserInfo matches the user and the password of an address. A password cannot be a port and what follows it in a
// list, as in "http://localhost:3000,ada@example.com".
var urlUserInfo = sync.OnceValue(func() *regexp.Regexp {
	const user, password = `[\w.~%+@-]*`, `\d+|\d*[^\d\s/?#"|,;][^\s/?#"|]*`
	return regexp.MustCompile(`(://` + user + `:)(?:` + password + `)@`)
})

// maskURLPasswords hides the password of each address of the form scheme://user:password@host.
func maskURLPasswords(text string) string {
	if !strings.Contains(text, "@") {
		return text
	}
	return urlUserInfo().ReplaceAllString(text, "${1}"+hiddenPassword+"@")
}

// appendBounded appends to a list that keeps only its newest entries.
func appendBounded[T any](list []T, entry T, limit int) []T {
	return append(list[max(0, len(list)+1-limit):], entry)
}
