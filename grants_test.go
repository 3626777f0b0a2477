package main

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestOnlyTheExactOriginMatchesAGrant(t *testing.T) {
	spelling := rapid.Custom(func(t *rapid.T) [5]string {
		var parts [5]string
		for i, choices := range [][]string{
			{"http://", "https://", "HTTP://", "ws://", "*://", "//", ""},
			{"", "www.", "*.", "x", "user@", "a.test@", "a.test.", " "},
			{
				"a.test", "b.test", "A.test", "a.test.", "a.tes", "а.test",
				"localhost", "127.0.0.1", "127.1", "[::1]", "*",
			},
			{"", ":80", ":443", ":3000", ":300", ":30000", ":03000", ":", ":*"},
			{"", "/", "/x", "/*", "?", "#", `\`, ".b.test", "@b.test", " "},
		} {
			parts[i] = rapid.SampledFrom(choices).Draw(t, "part")
		}
		return parts
	})
	// The plain spellings among those, by a rule that shares no code with originOf.
	exact := func(p [5]string) bool {
		return slices.Contains([]string{"http://", "https://"}, p[0]) && p[1] == "" && p[4] == "" &&
			slices.Contains([]string{"a.test", "b.test", "localhost", "127.0.0.1", "[::1]"}, p[2]) &&
			slices.Contains([]string{"", ":3000", ":300", ":30000"}, p[3])
	}
	// Pairs that differ in one part at most, since near misses are what could match.
	pairs := rapid.Custom(func(t *rapid.T) [2][5]string {
		written := spelling.Draw(t, "entry")
		asked, i := written, rapid.IntRange(0, 4).Draw(t, "which part differs")
		asked[i] = spelling.Draw(t, "other")[i]
		return [2][5]string{written, asked}
	})
	for seed := range 5000 {
		pair := pairs.Example(seed)
		written, asked := pair[0], pair[1]
		entry, origin := strings.Join(written[:], ""), strings.Join(asked[:], "")
		g := grants{Origins: []string{entry}}
		granted := func(asKind permissionKind) bool {
			return g.keyGranting(accessRequest{permission: permission{asKind, origin}}, true) != ""
		}
		isMalformed := strings.ContainsAny(entry, "*@?# \\AH") || strings.Count(entry, "/") != 2 ||
			strings.Contains(entry, ":0")
		switch site := granted(kindSite); {
		case site && origin != entry, !site && origin == entry && exact(written):
			t.Fatalf("the entry %q grants %q: %v", entry, origin, site)
		case site && isMalformed:
			t.Fatalf("%q is no origin, yet it grants", entry)
		case origin == entry && site == (len(g.invalidEntries()) > 0):
			t.Fatalf("%q grants: %v, with the faults %q", entry, site, g.invalidEntries())
		case slices.ContainsFunc([]permissionKind{kindUpload, kindDownload, kindCDP, kindApp}, granted):
			t.Fatalf("%q grants more than a site", entry)
		}
	}
}

func TestPublicWebLeavesOutPrivateAddresses(t *testing.T) {
	g := grants{PublicWeb: true}
	covered := func(host string, throwaway bool) bool {
		return g.keyGranting(accessRequest{permission: permission{kindSite, "http://" + host}}, throwaway) != ""
	}
	// Literal addresses only: nothing is looked up or reached.
	if !covered("203.0.113.7", true) || covered("203.0.113.7", false) {
		t.Error("a public address is for a throwaway profile, and only for that")
	}
	const hosts = "localhost a.localhost 127.0.0.1 127.1 0x7f.1 2130706433 0.0.0.0 " +
		"[::1] [::ffff:10.0.0.1] 10.0.0.1 192.168.1.1 169.254.1.1 100.64.0.1 [fd00::1] [fe80::1]"
	for host := range strings.FieldsSeq(hosts) {
		if covered(host, true) {
			t.Errorf("%s counts as public", host)
		}
	}
}
