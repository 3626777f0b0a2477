package main

import (
	"context"
	"os"
	"strings"
)

// probeDesktopCmd tells doctor whether one part of the desktop works.
type probeDesktopCmd struct {
	Part desktopPart `arg:"" enum:"display,accessibility"`
}

func (cmd *probeDesktopCmd) Run() error {
	ctx, cancel := context.WithTimeout(context.Background(), desktopProbeTimeout)
	defer cancel()
	probe := probeAccessibility
	if cmd.Part == desktopDisplay {
		probe = probeDisplay
	}
	done := make(chan error, 1)
	go func() { done <- probe(ctx) }()
	var report desktopProbe
	select {
	case err := <-done:
		if err != nil {
			report.Problem, report.Fix, _ = strings.Cut(err.Error(), "; ")
		}
	case <-ctx.Done():
		report = desktopProbe{Problem: "it does not answer", Fix: "check the desktop session"}
	}
	return writeJSON(os.Stdout, report)
}
