package main

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestChords(t *testing.T) {
	for chord, want := range map[string][]key{
		"Return": {keyEnter}, "Page_Down": {"PageDown"}, "KP_0": {"0"}, "KeyA": {"a"}, "A": {"A"}, "f5": {"F5"}, "é": {"é"}, "+": {"+"}, " ": {" "},
		"Control_L+A": {keyControl, "a"}, "super+shift+g": {keyMeta, keyShift, "g"}, "Alt++": {keyAlt, "+"}, "option + minus": {keyAlt, "-"},
		"": nil, "Alt+": nil, "F0": nil, "F25": nil, "hello": nil, "\x00": nil, "_a_": {"a"},
	} {
		if got, err := parseChord(chord); !slices.Equal(got, want) || (err == nil) != (want != nil) {
			t.Errorf("%q gives %q, %v; want %q", chord, got, err, want)
		}
	}
}

func TestEveryNameOfAKeyMeansThatKey(t *testing.T) {
	checkSeeded(t, func(t *rapid.T) {
		var names []string
		var want []key
		for _, named := range rapid.SliceOfN(rapid.SampledFrom(namedKeys), 1, 4).Draw(t, "keys") {
			name := rapid.SampledFrom(append(strings.Fields(named.aliases), string(named.key))).Draw(t, "name")
			if rapid.Bool().Draw(t, "capitals") {
				name = strings.ToUpper(name)
			}
			if len(name) > 1 && rapid.Bool().Draw(t, "underscore") {
				name = name[:1] + "_" + name[1:]
			}
			names, want = append(names, name), append(want, named.key)
		}
		if got, err := parseChord(strings.Join(names, "+")); !slices.Equal(got, want) {
			t.Fatalf("%q gives %q, %v; want %q", names, got, err, want)
		}
	})
}

// What a chord parses to is made of keys that a keyboard has, and is a chord itself.
func FuzzChord(f *testing.F) {
	for _, seed := range []string{"ctrl+shift+Tab", "+++", "F12", "kp_add", "shift+É", "\t"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, chord string) {
		keys, err := parseChord(chord)
		if err != nil {
			return
		}
		var names []string
		for _, k := range keys {
			if names = append(names, string(k)); k.character() == 0 && k.functionNumber() == 0 && usKeys()[string(k)] == nil {
				t.Errorf("%q has the unknown key %q", chord, k)
			}
		}
		if again, err := parseChord(strings.Join(names, "+")); !slices.Equal(again, keys) {
			t.Errorf("%q gives %q, and that gives %q, %v", chord, keys, again, err)
		}
	})
}
