package main

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"testing"
)

// A pageCase is one page in a real browser, a script, and what has to come of it.
// The cases of a table share a browser, and each gets a new tab.
type pageCase struct {
	name   string
	page   string   // its scripts report effects with hit(WORD)
	script string   // has tab, page (its playwright), and the helpers below
	then   string   // a second job
	want   []string // patterns in the output and the notes; one that starts with ! must be absent
	hits   string   // all that the servers were told, in order
}

func (w *testWorld) runCases(t *testing.T, cases []pageCase) {
	w.send(caseHelpers)
	for i, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			name, before := fmt.Sprintf("case%d.html", i), len(w.siteLog())
			w.write("site/"+name, casePrelude+c.page)
			out := w.say(t, `await visit("$SITE/`+name+`");`+c.script)
			if c.then != "" {
				out += "then:\n" + w.say(t, c.then)
			}
			w.expect(t, out, c.want...)
			var hits []string
			waitUntil(func() bool { // a page may first have to read a file
				hits = nil
				for _, found := range regexp.MustCompile(`(?m)^\w+ \w+ /hit\?([^&\s]*)`).FindAllStringSubmatch(w.siteLog()[before:], -1) {
					hits = append(hits, found[1])
				}
				return len(hits) >= len(strings.Fields(c.hits))
			})
			if got := strings.Join(hits, " "); got != c.hits {
				t.Errorf("the servers got %s, want %s; the script said:\n%s", cmp.Or(got, "nothing"), cmp.Or(c.hits, "nothing"), truncate(out, 4000))
			}
		})
	}
}
