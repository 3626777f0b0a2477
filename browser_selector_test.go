package main

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestSelectors(t *testing.T) {
	for selector, want := range map[string]string{
		`a[href="x >> y"], b`:            `css a[href="x >> y"], b`,
		`li:has-text("a, b") > i`:        `css li >> hasText "a, b" >> css :scope > i`,
		`ul :visible`:                    `css ul * >> visible`,
		`li:has(b:text-is('x'))`:         `css li >> has css b >> ownText "x"`,
		`text=Don't >> nth=-1`:           `text "Don't" >> nth -1`,
		`text=Don't >> text=won't`:       `text "Don't" >> text "won't"`,
		`text=Sad :( >> nth=0`:           `text "Sad :(" >> nth 0`,
		`(//a)[1] >> ..`:                 `xpath (//a)[1] >> xpath ..`,
		`role=button[name=/^s/i]`:        `role button /^s/i`,
		`role=link[name=Docs]`:           `role link "Docs"`,
		`role=link[name="Docs"i]`:        `role link "Docs"`,
		`> b`:                            `css :scope > b`,
		`a >> `:                          "",
		`a >> visible=flase`:             "",
		`role=buton`:                     "",
		`a,,b`:                           "",
		`nth=first`:                      "",
		`li:not(:visible)`:               `css li:not(:visible)`, // which the browser turns down
		`role=tab[name="a"][selected]`:   "",
		`role=button[disabled][name=go]`: "",
	} {
		steps, err := parseSelector(selector)
		if got := describeSteps(steps); got != want || (err != nil) != (want == "") {
			t.Errorf("%s gives %s, %v; want %s", selector, got, err, want)
		}
	}
}

func TestQuotedTextSurvivesASelector(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		"a", "é", " ", `"`, "'", `\`, ">>", ",", "(", ")", "[", "]", ":visible", "=", "/",
	})
	forms := []string{"@", "text=@", "li:has-text(@)", ":text-is(@)", "role=link[name=@]", "data-testid=@"}
	checkSeeded(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(pieces).Draw(t, "text"), "")
		quoted := `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text) + `"`
		form := rapid.SampledFrom(forms).Draw(t, "form")
		selector := "main >> " + strings.Replace(form, "@", quoted, 1) + " >> nth=1"
		steps, err := parseSelector(selector)
		if err != nil {
			t.Fatalf("%s gives %v", selector, err)
		}
		match, last := steps[len(steps)-2].Match, steps[len(steps)-1]
		if last.N != 1 || match == nil || match.Text != text {
			t.Fatalf("%s gives %s", selector, describeSteps(steps))
		}
	})
}

// A selector with no steps would match the whole document.
func FuzzSelector(f *testing.F) {
	for _, seed := range []string{
		`li:has(a:visible, b) ~ i >> text=/x/i`, `css=`, `a\`, `:has(`, `"`, `role=a[name="b" s]`,
		strings.Repeat(`("`, 40),
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, selector string) {
		steps, err := parseSelector(selector)
		isEmpty := func(s step) bool { return s.Kind == "" || s.Kind == stepCSS && s.Value == "" }
		if err == nil && (len(steps) == 0 || slices.ContainsFunc(steps, isEmpty)) {
			t.Errorf("%q gives %s", selector, describeSteps(steps))
		}
	})
}
