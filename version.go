package main

import (
	"cmp"
	"runtime/debug"
)

// The Makefile sets these at link time.
var (
	version   string
	committed string // RFC 3339 in UTC, so that later builds sort later
)

// A build identifies a binary. Only a later one replaces a running daemon, so
// two builds never restart each other in a loop.
type build struct {
	Version   string `json:"version"`
	Committed string `json:"committed,omitempty"`
}

func thisBuild() build {
	b := build{version, committed}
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

func (b build) newerThan(other build) bool { return b.Committed > other.Committed }
