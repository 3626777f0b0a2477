package main

import (
	"embed"
	"runtime/debug"
)

// The build puts two things into the binary: its own identity, and the scripts and pages that it needs at run time.

// The Makefile sets these at link time.
var (
	version   string
	committed string // RFC 3339 in UTC, so that later builds sort later
)

// A buildInfo identifies a binary.
type buildInfo struct {
	Version   string `json:"version"`
	Committed string `json:"committed,omitempty"`
}

func thisBuild() buildInfo {
	build := buildInfo{Version: version, Committed: committed}
	if build.Version != "" {
		return build
	}
	// `go install` sets neither variable, but it records the checkout that it built from.
	if recorded, ok := debug.ReadBuildInfo(); ok {
		build.Version = recorded.Main.Version
		for _, setting := range recorded.Settings {
			if setting.Key == "vcs.time" {
				build.Committed = setting.Value
			}
		}
	}
	if build.Version == "" {
		build.Version = "(devel)"
	}
	return build
}

// newerThan decides whether a client may replace a running daemon. Only a later build may,
// so two builds never restart each other in a loop.
func (b buildInfo) newerThan(other buildInfo) bool { return b.Committed > other.Committed }

//go:embed embed docs/*.md
var embedded embed.FS

// embeddedText joins the named files of embed/.
func embeddedText(names ...string) string {
	var joined []byte
	for _, name := range names {
		data, err := embedded.ReadFile("embed/" + name)
		if err != nil {
			panic(err) // The names are constants, so only a faulty build can lack one.
		}
		joined = append(joined, data...)
	}
	return string(joined)
}
