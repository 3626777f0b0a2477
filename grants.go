package main

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// grants is approvals.toml. It is read anew at each decision.
type grants struct {
	Policy    policy   `toml:"policy" json:"policy"`
	Origins   []string `toml:"allowed_origins" json:"allowed_origins"`
	Apps      []string `toml:"allowed_apps" json:"allowed_apps"`
	Folders   []string `toml:"allowed_folders" json:"allowed_folders"`
	Localhost bool     `toml:"allow_localhost" json:"allow_localhost"`
	PublicWeb bool     `toml:"allow_public_web" json:"allow_public_web"`

	file tomlFile
}

const (
	keyOrigins   = "allowed_origins"
	keyApps      = "allowed_apps"
	keyFolders   = "allowed_folders"
	keyLocalhost = "allow_localhost"
	keyPublicWeb = "allow_public_web"
)

// A policy says what happens to a request without a grant.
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

func loadGrants() (g grants, err error) {
	g.Policy = policyManual
	if g.file, err = readTOML(grantsFile(), &g); err != nil {
		return g, err
	}
	if err := g.Policy.check(); err != nil {
		return g, g.file.errorAt("policy", err)
	}
	return g, nil
}

// keyGranting names the key that grants w, or returns "".
func (g *grants) keyGranting(w accessRequest, throwawayProfile bool) string {
	path, isFile := filePath(w.Subject)
	host, _ := hostAndPort(w.Subject)
	switch {
	case w.Kind == kindApp && slices.ContainsFunc(g.Apps, func(app string) bool { return strings.EqualFold(app, w.Subject) }):
		return keyApps
	case w.Kind == kindUpload && g.coverFiles(w.Files...), w.Kind == kindSite && isFile && g.coverFiles(path):
		return keyFolders
	case w.Kind != kindSite || originOf(w.Subject) != w.Subject:
		return ""
	case slices.Contains(g.Origins, w.Subject):
		return keyOrigins
	case g.Localhost && isLoopback(host):
		return keyLocalhost
	case g.PublicWeb && throwawayProfile && isPublic(addressesOf(host)):
		return keyPublicWeb
	}
	return ""
}

func (g *grants) coverFiles(paths ...string) bool {
	return len(paths) > 0 && !slices.ContainsFunc(paths, func(path string) bool {
		return !slices.ContainsFunc(g.Folders, func(folder string) bool {
			return filepath.IsAbs(expandHome(folder)) && isBelow(path, expandHome(folder))
		})
	})
}

// guessOrigin returns the origin that an entry was probably meant to be.
func guessOrigin(entry string) string {
	entry = strings.TrimSpace(entry)
	if !strings.Contains(entry, "://") {
		scheme := "https://"
		if host, _ := hostAndPort(scheme + entry); isLoopback(host) {
			scheme = "http://"
		}
		entry = scheme + entry
	}
	return originOf(strings.NewReplacer("*://", "https://", "*.", "", ":*", "").Replace(entry))
}

// invalidEntries names each entry that grants nothing, and its right spelling.
func (g *grants) invalidEntries() []string {
	var faults []string
	for _, entry := range g.Origins {
		if entry == "" || guessOrigin(entry) != entry {
			faults = append(faults, g.misspelt(entry, cmp.Or(guessOrigin(entry), "https://HOST")))
		}
	}
	for _, folder := range g.Folders {
		if !filepath.IsAbs(expandHome(folder)) {
			faults = append(faults, fmt.Sprintf("%s: %q grants nothing: a folder's path starts with / or ~/", g.place(folder), folder))
		}
	}
	return faults
}

func (g *grants) place(entry string) string {
	return g.file.place(`["']` + regexp.QuoteMeta(entry) + `["']`)
}

func (g *grants) misspelt(entry, right string) string {
	return fmt.Sprintf("%s: %q grants nothing, as it is no exact origin; write %q", g.place(entry), entry, right)
}

// nearMisses names the entries that look as if they were meant for w.
func (g *grants) nearMisses(w accessRequest) []string {
	var misses []string
	host, _ := hostAndPort(w.Subject)
	for _, entry := range g.Origins {
		meant := guessOrigin(entry)
		meantHost, _ := hostAndPort(meant)
		wild := strings.Contains(entry, "*") && strings.HasSuffix(host, meantHost)
		if w.Kind == kindSite && host != "" && meant != entry && (wild || meantHost == host) {
			misses = append(misses, g.misspelt(entry, w.Subject))
		}
	}
	return misses
}

// A grant is one entry of approvals.toml, or one of its switches.
type grant struct{ key, value string }

// parseGrant reads the argument of allow and revoke.
func parseGrant(what string) (grant, error) {
	path, isFile := filePath(what)
	switch {
	case what == "localhost":
		return grant{keyLocalhost, what}, nil
	case what == "public-web":
		return grant{keyPublicWeb, what}, nil
	case strings.TrimSpace(what) == "" || oneLine(what) != what:
		return grant{}, errors.New("name an origin, an app, a folder, localhost or public-web")
	case isFile:
		return grant{keyFolders, path}, nil
	case strings.ContainsAny(what[:1], "/~."):
		return grant{keyFolders, absolutePath(what)}, nil
	case strings.ContainsAny(what, ":/*"):
		return grant{keyOrigins, what}, nil
	}
	return grant{keyApps, what}, nil
}

func (w accessRequest) grant() grant {
	if w.Kind == kindApp {
		return grant{keyApps, w.Subject}
	} else if _, isFile := filePath(w.Subject); isFile {
		return grant{keyFolders, w.lastingGrant()}
	}
	return grant{keyOrigins, originOf(w.Subject)}
}

// check refuses a new grant that would grant nothing.
func (g grant) check() error {
	switch g.key {
	case keyOrigins:
		if meant := guessOrigin(g.value); meant != g.value {
			return fmt.Errorf("%q is no exact origin; write: cuad allow %s (or, for a folder, start with ./)", g.value, cmp.Or(meant, "https://HOST"))
		}
	case keyFolders:
		if info, err := os.Stat(g.value); err != nil || !info.IsDir() {
			return fmt.Errorf("%s is not a folder; name the folder that holds the pages or the files to upload", g.value)
		}
	case keyApps:
		// Bundle ids and desktop ids start with a domain's end; host names finish with it.
		if labels := strings.Split(g.value, "."); len(labels) > 1 && (labels[0] == "www" || slices.Contains([]string{"com", "org", "net", "io", "cn", "edu", "gov"}, labels[len(labels)-1]) || net.ParseIP(g.value) != nil) {
			return fmt.Errorf("%q looks like a site, not an app's id; write: cuad allow %s", g.value, guessOrigin(g.value))
		}
	}
	return nil
}

// set adds a grant, or with false removes it.
func (g *grants) set(entry grant, on bool) {
	lists := map[string]*[]string{keyOrigins: &g.Origins, keyApps: &g.Apps, keyFolders: &g.Folders}
	same := func(value string) bool {
		switch entry.key {
		case keyApps:
			return strings.EqualFold(value, entry.value)
		case keyFolders:
			return filepath.Clean(expandHome(value)) == entry.value
		}
		return value == entry.value || !on && value == guessOrigin(entry.value)
	}
	switch list := lists[entry.key]; {
	case entry.key == keyLocalhost:
		g.Localhost = on
	case entry.key == keyPublicWeb:
		g.PublicWeb = on
	case !on:
		*list = slices.DeleteFunc(slices.Clone(*list), same)
	case !slices.ContainsFunc(*list, same):
		*list = append(slices.Clone(*list), entry.value)
	}
}
