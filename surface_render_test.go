package main

import (
	"strings"
	"testing"
)

func FuzzNodeStaysOnItsLine(f *testing.F) {
	f.Add("a\n1 button b", "\u2028\r\u0085\x1b")
	f.Fuzz(func(t *testing.T, name, value string) {
		n := &node{role: "text", name: name, value: value, id: value, url: value, help: name, actions: []string{name}}
		if text := plainGrammar.text(n); strings.ContainsAny(text, "\n\r\v\f\x1b\u0085\u2028\u2029") {
			t.Errorf("the line is %q", text)
		}
	})
}
