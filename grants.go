package main

import (
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// grants is approvals.toml: what a person has allowed for good. It is read anew at each decision.
type grants struct {
	Policy    policy   `toml:"policy" json:"policy"`
	Origins   []string `toml:"allowed_origins" json:"allowed_origins"`
	Apps      []string `toml:"allowed_apps" json:"allowed_apps"`
	Folders   []string `toml:"allowed_folders" json:"allowed_folders"`
	Downloads []string `toml:"allowed_downloads" json:"allowed_downloads"`
	Localhost bool     `toml:"allow_localhost" json:"allow_localhost"`
	PublicWeb bool     `toml:"allow_public_web" json:"allow_public_web"`

	file tomlFile
}

// These are the keys of approvals.toml that grant something.
const (
	keyOrigins   = "allowed_origins"
	keyApps      = "allowed_apps"
	keyFolders   = "allowed_folders"
	keyDownloads = "allowed_downloads"
	keyLocalhost = "allow_localhost"
	keyPublicWeb = "allow_public_web"
)

// A policy says what happens to a request that has no grant.
type policy string

const (
	policyDeny     policy = "deny"
	policyManual   policy = "manual"
	policyAutoSafe policy = "auto-safe"
)

// policies go from the tightest to the loosest.
var policies = []policy{policyDeny, policyManual, policyAutoSafe}

func (p policy) check() error {
	if !slices.Contains(policies, p) {
		return fmt.Errorf("unknown policy %q: use manual, auto-safe or deny", p)
	}
	return nil
}

// keyGranting names the key that grants the request, or returns "". The public web is granted only to
// a throwaway profile, which has none of the user's sign-ins. That case may wait for a DNS look-up.
func (g *grants) keyGranting(request accessRequest, profileIsThrowaway bool) string {
	switch request.Kind {
	case kindApp:
		if slices.ContainsFunc(g.Apps, func(id string) bool { return strings.EqualFold(id, request.Subject) }) {
			return keyApps
		}
	case kindUpload:
		if g.coversAll(request.Files) {
			return keyFolders
		}
	case kindRead:
		if g.covers(request.Subject) {
			return keyFolders
		}
	case kindDownload:
		if isExactOrigin(request.Subject) && slices.Contains(g.Downloads, request.Subject) {
			return keyDownloads
		}
	case kindSite:
		return g.keyGrantingSite(request.Subject, profileIsThrowaway)
	}
	return ""
}

func (g *grants) keyGrantingSite(site string, profileIsThrowaway bool) string {
	if path, isFile := pathOfFileURL(site); isFile && g.covers(path) {
		return keyFolders
	}
	origin, ok := parseOrigin(site)
	if !ok || origin.String() != site {
		return "" // Only an exact origin can be granted.
	}
	switch {
	case slices.Contains(g.Origins, site):
		return keyOrigins
	case g.Localhost && isLoopback(origin.hostname()):
		return keyLocalhost
	case g.PublicWeb && profileIsThrowaway && isPublic(addressesOf(origin.hostname())):
		return keyPublicWeb
	}
	return ""
}

func isExactOrigin(text string) bool { return text != "" && originOf(text) == text }

// coversAll reports whether there are paths, and each is in a granted folder.
func (g *grants) coversAll(paths []string) bool {
	for _, path := range paths {
		if !g.covers(path) {
			return false
		}
	}
	return len(paths) > 0
}

func (g *grants) covers(path string) bool {
	for _, entry := range g.Folders {
		if folder := expandHome(entry); filepath.IsAbs(folder) && isBelow(path, folder) {
			return true
		}
	}
	return false
}

// invalidEntries names each entry that grants nothing, and its right spelling.
func (g *grants) invalidEntries() []string {
	var faults []string
	for _, entry := range slices.Concat(g.Origins, g.Downloads) {
		if entry == "" || guessOrigin(entry) != entry {
			faults = append(faults, g.describeMisspelling(entry, suggestOrigin(entry)))
		}
	}
	for _, entry := range g.Folders {
		if !filepath.IsAbs(expandHome(entry)) {
			const rule = "a folder's path starts with / or ~/"
			faults = append(faults, fmt.Sprintf("%s: %q grants nothing: %s", g.locate(entry), entry, rule))
		}
	}
	return faults
}

// nearMisses names the entries that grant nothing, but look as if they were meant for the request.
func (g *grants) nearMisses(request accessRequest) []string {
	host, _ := hostAndPort(request.Subject)
	if host == "" {
		return nil
	}
	entriesFor := map[permissionKind][]string{kindSite: g.Origins, kindDownload: g.Downloads}
	var misses []string
	for _, entry := range entriesFor[request.Kind] {
		meant := guessOrigin(entry)
		if meant == entry {
			continue
		}
		meantHost, _ := hostAndPort(meant)
		matchesWildcard := strings.Contains(entry, "*") && strings.HasSuffix(host, meantHost)
		if meantHost == host || matchesWildcard {
			misses = append(misses, g.describeMisspelling(entry, request.Subject))
		}
	}
	return misses
}

func (g *grants) describeMisspelling(entry, meant string) string {
	return fmt.Sprintf("%s: %q grants nothing, as it is no exact origin; write %q", g.locate(entry), entry, meant)
}

// locate returns the file and line at which an entry is written.
func (g *grants) locate(entry string) string {
	return g.file.locate(`["']` + regexp.QuoteMeta(entry) + `["']`)
}

// A grant is one entry of approvals.toml, or one of its switches.
type grant struct{ key, value string }

// downloadsPrefix comes before an origin where a command means the downloads from it.
const downloadsPrefix = "downloads:"

// argument is how allow and revoke name the grant.
func (g grant) argument() string {
	if g.key == keyDownloads {
		return downloadsPrefix + g.value
	}
	return g.value
}

// parseGrant reads the argument of allow and revoke.
func parseGrant(argument string) (grant, error) {
	path, isFile := pathOfFileURL(argument)
	switch {
	case argument == "localhost":
		return grant{keyLocalhost, argument}, nil
	case argument == "public-web":
		return grant{keyPublicWeb, argument}, nil
	case strings.TrimSpace(argument) == "" || oneLine(argument) != argument:
		return grant{}, errors.New("name an origin, an app, a folder, downloads:ORIGIN, localhost or public-web")
	case strings.HasPrefix(argument, downloadsPrefix):
		return grant{keyDownloads, strings.TrimPrefix(argument, downloadsPrefix)}, nil
	case isFile:
		return grant{keyFolders, path}, nil
	case hasAnyPrefix(argument, "/", "~", "."):
		return grant{keyFolders, absolutePath(argument)}, nil
	case strings.ContainsAny(argument, ":/*"):
		return grant{keyOrigins, argument}, nil
	}
	return grant{keyApps, argument}, nil
}

// grant returns the entry that would allow the request for good.
func (r accessRequest) grant() grant {
	if r.Kind == kindApp {
		return grant{keyApps, r.Subject}
	}
	if r.Kind == kindDownload {
		return grant{keyDownloads, r.Subject}
	}
	if _, isFile := pathOfFileURL(r.Subject); isFile {
		return grant{keyFolders, r.lastingGrant()}
	}
	return grant{keyOrigins, originOf(r.Subject)}
}

// check refuses a new grant that would grant nothing.
func (g grant) check() error {
	switch g.key {
	case keyOrigins:
		if guessOrigin(g.value) != g.value {
			fix := fmt.Sprintf("write: cuad allow %s (or, for a folder, start with ./)", suggestOrigin(g.value))
			return withFix(fmt.Errorf("%q is no exact origin", g.value), fix)
		}
	case keyDownloads:
		if !isExactOrigin(g.value) {
			fix := "write: cuad allow " + downloadsPrefix + suggestOrigin(g.value)
			return withFix(fmt.Errorf("%q is no exact origin", g.value), fix)
		}
	case keyFolders:
		if !isFolder(g.value) {
			const fix = "name the folder that holds the pages or the files to upload"
			return withFix(fmt.Errorf("%s is not a folder", g.value), fix)
		}
	case keyApps:
		if looksLikeHost(g.value) {
			cause := fmt.Errorf("%q looks like a site, not an app's id", g.value)
			return withFix(cause, "write: cuad allow "+guessOrigin(g.value))
		}
	}
	return nil
}

// looksLikeHost tells a host's name from an app's id. A bundle id or a desktop id starts with a top-level domain,
// whereas a host's name ends with one.
func looksLikeHost(name string) bool {
	labels := strings.Split(name, ".")
	if len(labels) == 1 {
		return false
	}
	commonEndings := []string{"com", "org", "net", "io", "cn", "edu", "gov"}
	return labels[0] == "www" || slices.Contains(commonEndings, labels[len(labels)-1]) || net.ParseIP(name) != nil
}
