package main

import (
	"net/url"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestPasswordIsMaskedHoweverItIsEscaped(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"a", "Z", "25", "ä", "好", " b", `"`, "'", `\`, "%", "+", "@", "&", "<"})
	escapes := []func(string) string{
		strings.Clone, url.QueryEscape, url.PathEscape,
		func(text string) string { return strings.TrimSuffix(strconv.Quote(text)[1:], `"`) },
	}
	checkSeeded(t, func(t *rapid.T) {
		password := "secret" + strings.Join(rapid.SliceOfN(pieces, 0, 6).Draw(t, "pieces"), "") + "."
		passwords := &masker{}
		passwords.remember(password)
		escape := escapes[rapid.IntRange(0, len(escapes)-1).Draw(t, "escape")]
		for _, written := range []string{escape(password), escape(escape(password))} {
			if got := passwords.mask("(" + written + ")"); got != "(••••)" {
				t.Fatalf("%s, written as %s, gives %s", password, written, got)
			}
			limit := rapid.IntRange(minPasswordStart, len(written)-1).Draw(t, "cut")
			if got := passwords.mask(cutTo(written, limit)); got != "••••…" {
				t.Fatalf("%s, cut to %s, gives %s", password, cutTo(written, limit), got)
			}
		}
	})
}

func TestOnlyThePasswordOfAnAddressIsMasked(t *testing.T) {
	for text, want := range map[string]string{
		"https://ada:s3,cr@t@example.com/a@b":         "https://ada:••••@example.com/a@b",
		"https://ada@example.com:1234@example.com":    "https://ada@example.com:••••@example.com",
		"http://localhost:3000,ada@example.com":       "http://localhost:3000,ada@example.com",
		"https://example.com|Contact:ada@example.com": "https://example.com|Contact:ada@example.com",
	} {
		if got := maskURLPasswords(text); got != want {
			t.Errorf("%s gives %s, want %s", text, got, want)
		}
	}
}
