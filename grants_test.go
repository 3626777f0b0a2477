package main

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// An originSpelling is a way to write an origin, right or wrong, in the parts that originParts lists.
type originSpelling [5]string

// originParts are the choices for the scheme, what precedes the host, the host, the port and what follows it.
var originParts = [][]string{
	{"http://", "https://", "HTTP://", "ws://", "*://", "//", ""},
	{"", "www.", "*.", "x", "user@", "a.test@", "a.test.", " "},
	{"a.test", "b.test", "A.test", "a.test.", "a.tes", "а.test", "localhost", "127.0.0.1", "127.1", "[::1]", "*"},
	{"", ":80", ":443", ":3000", ":300", ":30000", ":03000", ":", ":*"},
	{"", "/", "/x", "/*", "?", "#", `\`, ".b.test", "@b.test", " "},
}

func (s originSpelling) String() string { return strings.Join(s[:], "") }

// isPlain knows the right spellings by a rule that shares no code with originOf.
func (s originSpelling) isPlain() bool {
	scheme, prefix, host, port, suffix := s[0], s[1], s[2], s[3], s[4]
	return prefix == "" && suffix == "" &&
		slices.Contains([]string{"http://", "https://"}, scheme) &&
		slices.Contains([]string{"a.test", "b.test", "localhost", "127.0.0.1", "[::1]"}, host) &&
		slices.Contains([]string{"", ":3000", ":300", ":30000"}, port)
}

// A nearMiss is a grant and a request that differ in one part at most, since only those could match by mistake.
type nearMiss struct{ written, asked originSpelling }

func drawNearMiss(t *rapid.T) nearMiss {
	var written originSpelling
	for i, choices := range originParts {
		written[i] = rapid.SampledFrom(choices).Draw(t, "part")
	}
	asked := written
	differing := rapid.IntRange(0, len(originParts)-1).Draw(t, "which part differs")
	asked[differing] = rapid.SampledFrom(originParts[differing]).Draw(t, "other part")
	return nearMiss{written, asked}
}

func TestOnlyTheExactOriginMatchesAGrant(t *testing.T) {
	nearMisses := rapid.Custom(drawNearMiss)
	for seed := range 5000 {
		pair := nearMisses.Example(seed)
		entry, origin := pair.written.String(), pair.asked.String()
		g := grants{Origins: []string{entry}}
		granted := func(asKind permissionKind) bool {
			return g.keyGranting(accessRequest{permission: permission{asKind, origin}}, true) != ""
		}
		grantsSite := granted(kindSite)
		isMalformed := strings.ContainsAny(entry, "*@?# \\AH") || strings.Count(entry, "/") != 2 ||
			strings.Contains(entry, ":0")
		isReported := len(g.invalidEntries()) > 0
		switch {
		case grantsSite && origin != entry:
			t.Fatalf("the entry %q grants %q", entry, origin)
		case !grantsSite && origin == entry && pair.written.isPlain():
			t.Fatalf("the entry %q does not grant itself", entry)
		case grantsSite && isMalformed:
			t.Fatalf("%q is no origin, yet it grants", entry)
		case origin == entry && grantsSite == isReported:
			t.Fatalf("%q grants: %v, with the faults %q", entry, grantsSite, g.invalidEntries())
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
	const public = "198.17.255.255 198.20.0.0 100.128.0.0 [::ffff:198.20.0.0] [64:ff9b::198.20.0.0] [2001:200::1]"
	for host := range strings.FieldsSeq(public) {
		if !covered(host, true) || covered(host, false) {
			t.Errorf("%s is public, so it is for a throwaway profile, and only for that", host)
		}
	}
	const hosts = "localhost a.localhost 127.0.0.1 127.1 0x7f.1 2130706433 0.0.0.0 " +
		"[::1] [::ffff:10.0.0.1] 10.0.0.1 192.168.1.1 169.254.1.1 100.64.0.1 [fd00::1] [fe80::1] " +
		"198.18.0.0 198.19.255.255 [::ffff:198.18.0.1] [::198.18.0.1] [::ffff:0:198.18.0.1] [64:ff9b::198.18.0.1] " +
		"[64:ff9b::127.0.0.1] [64:ff9b::10.0.0.1] [64:ff9b:1::1] [2002:c612:1::1] [2001::1] [2001:2::1] " +
		"192.0.0.8 192.0.2.9 192.88.99.1 198.51.100.1 203.0.113.7 224.0.0.1 240.0.0.1 255.255.255.255 " +
		"[2001:db8::1] [3fff::1] [fec0::1] [fc00::1] [100::1] [5f00::1] [ff02::1]"
	for host := range strings.FieldsSeq(hosts) {
		if covered(host, true) {
			t.Errorf("%s counts as public", host)
		}
	}
}
