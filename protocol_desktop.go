package main

import "time"

// Doctor asks the built-in runtime about the desktop by running `cuad probe-desktop PART`.

// A desktopPart is one of the two services that Linux apps are driven through.
type desktopPart string

const (
	desktopDisplay       desktopPart = "display"
	desktopAccessibility desktopPart = "accessibility"
)

// desktopProbeTimeout keeps the whole of doctor under a second when a service hangs.
const desktopProbeTimeout = 250 * time.Millisecond

// A desktopProbe is what the command prints, as JSON. It is empty if the part works.
type desktopProbe struct {
	Problem string `json:"problem,omitempty"`
	Fix     string `json:"fix,omitempty"`
}
