package main

import "testing"

func TestOriginOf(t *testing.T) {
	for address, want := range map[string]string{
		"HTTPS://user:pass@Example.test:443/a%zz?b#c": "https://example.test",
		`http://a.test\@b.test`:                       "http://a.test",
		"http://a.test:03000":                         "http://a.test:3000",
		"http://a.test:0":                             "http://a.test:0",
		"http://[::1]:80":                             "http://[::1]",
		"https://bücher.example":                      "https://xn--bcher-kva.example",
		// Chromium takes this host, so a grant of it has to hold.
		"http://a_b.xn--bcher-kva.example": "http://a_b.xn--bcher-kva.example",
		// As Punycode, this decodes to example.test.
		"http://xn--example-.test": "",
		"http://a.test:65536":      "",
		"https://*.a.test":         "",
		"https:///path":            "",
		"ws://a.test":              "",
		"a.test":                   "",
	} {
		if got := originOf(address); got != want {
			t.Errorf("originOf(%q) = %q, want %q", address, got, want)
		}
	}
}
