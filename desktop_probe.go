package main

import (
	"context"
	"errors"
	"os"
)

// probeDesktopCmd tells doctor whether one part of the desktop works.
type probeDesktopCmd struct {
	Part desktopPart `arg:"" enum:"display,accessibility"`
}

func (cmd *probeDesktopCmd) Run() error {
	probe := probeAccessibility
	if cmd.Part == desktopDisplay {
		probe = probeDisplay
	}
	ctx, cancel := context.WithTimeout(context.Background(), desktopProbeTimeout)
	defer cancel()
	// A probe that hangs is left behind, and ends with this process.
	done := make(chan error, 1)
	go func() { done <- probe(ctx) }()
	var err error
	select {
	case err = <-done:
	case <-ctx.Done():
		err = ctx.Err()
	}
	return writeJSON(os.Stdout, desktopProbeOf(err))
}

func desktopProbeOf(err error) desktopProbe {
	if err == nil {
		return desktopProbe{}
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return desktopProbe{Problem: "it does not answer", Fix: "check the desktop session"}
	}
	if fixable, ok := errors.AsType[fixableError](err); ok {
		return desktopProbe{Problem: fixable.cause.Error(), Fix: fixable.fix}
	}
	return desktopProbe{Problem: err.Error()}
}
