package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// What a script can ask for, and for how long it can be granted.

// A scope says how long a person's yes lasts.
type scope string

const (
	scopeOnce    scope = "once"
	scopeSession scope = "session"
	scopeAlways  scope = "always"
)

type scopes []scope

// UnmarshalJSON takes one scope or a list of them, because the vendor sends both.
func (s *scopes) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	return json.Unmarshal(data, (*[]scope)(s))
}

type permissionKind string

const (
	kindApp      permissionKind = "app"
	kindSite     permissionKind = "site"
	kindUpload   permissionKind = "upload"
	kindDownload permissionKind = "download"
	kindRead     permissionKind = "read" // A script imports a file, or emits it as an image.
	kindCDP      permissionKind = "cdp"
	kindHistory  permissionKind = "history"
	kindAudio    permissionKind = "audio"
)

// A permission is what a grant covers. A permission of one kind never stands in for one of another.
type permission struct {
	Kind    permissionKind `json:"kind"`
	Subject string         `json:"subject,omitempty"` // This is an app's id, an origin, a file: URL, or a path.
}

func (p permission) String() string { return strings.TrimSpace(string(p.Kind) + " " + p.Subject) }

// same ignores case in an app's id, and in nothing else.
func (p permission) same(other permission) bool {
	if p.Kind == kindApp && other.Kind == kindApp {
		return strings.EqualFold(p.Subject, other.Subject)
	}
	return p == other
}

// isCoveredBy is same, except that a read is also covered by that of a folder above it.
func (p permission) isCoveredBy(granted permission) bool {
	if p.Kind == kindRead && granted.Kind == kindRead && granted.namesFolder() {
		return strings.HasPrefix(p.Subject, granted.Subject)
	}
	return p.same(granted)
}

// namesFolder reports whether a read is of all that is below a folder, whose path then ends in a slash.
func (p permission) namesFolder() bool { return strings.HasSuffix(p.Subject, "/") }

// An accessRequest is a runtime's request for a permission, in cuad's own terms.
type accessRequest struct {
	permission
	Name    string   `json:"name,omitempty"` // This is an app's display name.
	Files   []string `json:"files,omitempty"`
	Warning string   `json:"warning,omitempty"`
	Scopes  scopes   `json:"scopes"` // A person may choose among these. The shortest is first.

	// Only the daemon has these.
	harmless bool // The request only reads an app that the runtime rates as a low risk.
	quiet    bool // The runtime only asks whether there is a grant, so no person is asked.
	pid      int  // This process owns the app's window, if the runtime knows.
	terminal bool // The runtime has found the app to be a terminal.
}

// describe says what is wanted, in one line of plain text that can follow "wants to".
func (r accessRequest) describe() string {
	switch r.Kind {
	case kindApp:
		if r.Name == "" || r.Name == r.Subject {
			return "use the app " + r.Subject
		}
		return fmt.Sprintf("use the app %s (%q)", r.Subject, r.Name)
	case kindSite:
		return "open and use " + r.Subject
	case kindUpload:
		files := cmp.Or(strings.Join(r.Files, ", "), "files")
		return fmt.Sprintf("upload %s to %s", oneLine(files), r.Subject)
	case kindDownload:
		return "download files from " + r.Subject
	case kindRead:
		if r.namesFolder() {
			return "import modules and read images below " + r.Subject
		}
		return "read the file " + r.Subject
	case kindCDP:
		return "have full developer-tools access to " + r.Subject
	case kindHistory:
		return "read the browsing history"
	}
	return "record the computer's audio"
}

// lastingGrant returns the argument of `cuad allow` that would grant r, or "" if none would.
func (r accessRequest) lastingGrant() string {
	path, isFile := pathOfFileURL(r.Subject)
	switch {
	case r.Kind == kindSite && isFile:
		return folderOf(path)
	case r.Kind == kindApp, r.Kind == kindSite:
		return r.Subject
	case r.Kind == kindDownload && isExactOrigin(r.Subject):
		return downloadsPrefix + r.Subject
	case r.Kind == kindRead:
		return filepath.Dir(r.Subject)
	case r.Kind == kindUpload && len(r.Files) > 0:
		return filepath.Dir(r.Files[0])
	}
	return ""
}
