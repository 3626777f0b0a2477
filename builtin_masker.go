package main

import (
	"net/url"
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
	passwords []string
	spellings []string          // of all passwords, longest first
	replacer  *strings.Replacer // nil while there are none
}

const (
	// minPassword spares short values, which would mask ordinary words and numbers.
	minPassword = 6
	// minPasswordStart is the fewest bytes at a cut that are taken for the start of a password.
	minPasswordStart = 3
	maxPasswords     = 1000
)

// cutMark ends every text that cuad has shortened.
const cutMark = "…"

func (m *masker) remember(password string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(password) < minPassword || slices.Contains(m.passwords, password) {
		return
	}
	m.passwords = appendBounded(m.passwords, password, maxPasswords)

	var spellings []string
	for _, known := range m.passwords {
		spellings = append(spellings, spellingsOf(known)...)
	}
	slices.SortStableFunc(spellings, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, spelling := range spellings {
		pairs = append(pairs, spelling, hiddenPassword)
	}
	m.spellings = spellings
	m.replacer = strings.NewReplacer(pairs...)
}

// spellingsOf returns the forms in which a password turns up: in a line, in quotes, and in an address.
func spellingsOf(password string) []string {
	escaped := strings.ReplaceAll(password, `\`, `\\`)
	query := url.QueryEscape(password)
	spellings := []string{
		password,
		oneLine(password),
		collapseSpace(password),
		strings.ReplaceAll(escaped, `"`, `\"`),
		strings.ReplaceAll(escaped, `'`, `\'`),
		query,
		url.PathEscape(password),
		// As a form sends it.
		strings.NewReplacer("%2A", "*", "~", "%7E").Replace(query),
		// As encodeURIComponent writes it.
		strings.NewReplacer("+", "%20", "%21", "!", "%2A", "*", "%27", "'", "%28", "(", "%29", ")").Replace(query),
		// As a browser mends an address that has it as it is.
		strings.NewReplacer(" ", "%20", `"`, "%22", "'", "%27", "<", "%3C", ">", "%3E").Replace(password),
	}
	slices.Sort(spellings)
	isShort := func(spelling string) bool { return len(spelling) < minPassword }
	return slices.DeleteFunc(slices.Compact(spellings), isShort)
}

func (m *masker) mask(text string) string {
	m.mu.Lock()
	replacer, spellings := m.replacer, m.spellings
	m.mu.Unlock()
	text = maskURLPasswords(text)
	if replacer == nil {
		return text
	}
	parts := strings.Split(replacer.Replace(text), cutMark)
	for i, part := range parts[:len(parts)-1] {
		parts[i] = maskStartAtEnd(part, spellings)
	}
	return strings.Join(parts, cutMark)
}

// maskStartAtEnd hides the start of a password with which text ends, because text was cut there.
func maskStartAtEnd(text string, spellings []string) string {
	longest := 0
	for _, spelling := range spellings {
		for length := min(len(text), len(spelling)); length > longest && length >= minPasswordStart; length-- {
			if strings.HasSuffix(text, spelling[:length]) {
				longest = length
			}
		}
	}
	if longest == 0 {
		return text
	}
	return text[:len(text)-longest] + hiddenPassword
}

var urlPassword = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(://[^\s/?#:@"]*:)[^\s/?#"]+@`)
})

// maskURLPasswords hides the password of each address of the form scheme://user:password@host.
func maskURLPasswords(text string) string {
	if !strings.Contains(text, "@") {
		return text
	}
	return urlPassword().ReplaceAllString(text, "${1}"+hiddenPassword+"@")
}

// appendBounded appends to a list that keeps only its newest entries.
func appendBounded[T any](list []T, entry T, limit int) []T {
	return append(list[max(0, len(list)+1-limit):], entry)
}

// cutTo shortens text to about limit bytes, and marks the cut so that the masker can see it.
func cutTo(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return truncate(text, limit) + cutMark
}
