package main

import (
	"cmp"
	"embed"
	"runtime/debug"
)

// The Makefile sets these at link time.
var (
	version   string
	committed string // RFC 3339 in UTC, so that later builds sort later
)

// A buildInfo identifies a binary. Only a later one replaces a running daemon, so
// two builds never restart each other in a loop.
type buildInfo struct {
	Version   string `json:"version"`
	Committed string `json:"committed,omitempty"`
}

func thisBuild() buildInfo {
	b := buildInfo{version, committed}
	if b.Version != "" {
		return b
	}
	// `go install` stamps nothing, but records the checkout.
	if info, ok := debug.ReadBuildInfo(); ok {
		b.Version = info.Main.Version
		for _, setting := range info.Settings {
			if setting.Key == "vcs.time" {
				b.Committed = setting.Value
			}
		}
	}
	b.Version = cmp.Or(b.Version, "(devel)")
	return b
}

func (b buildInfo) newerThan(other buildInfo) bool { return b.Committed > other.Committed }

//go:embed embed docs/*.md
var embedded embed.FS

// embeddedText joins the named files of embed/.
func embeddedText(names ...string) string {
	var text []byte
	for _, name := range names {
		data, err := embedded.ReadFile("embed/" + name)
		if err != nil {
			panic(err) // the names are constants
		}
		text = append(text, data...)
	}
	return string(text)
}
