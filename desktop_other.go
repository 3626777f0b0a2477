//go:build !linux

package main

import (
	"context"
	"errors"
)

// An unsupportedDesktop stands in on a system whose apps the built-in runtime cannot drive.
type unsupportedDesktop struct{}

func newDesktop(*gate) desktop { return unsupportedDesktop{} }

func errUnsupportedDesktop() error {
	cause := errors.New("on macOS native apps need the Codex runtime")
	return withFix(cause, "install the ChatGPT app, and use --runtime codex")
}

func (unsupportedDesktop) listApps(*call) ([]appInfo, error) { return nil, errUnsupportedDesktop() }
func (unsupportedDesktop) listWindows(*call) ([]windowInfo, error) {
	return nil, errUnsupportedDesktop()
}
func (unsupportedDesktop) bind(*call, appChoice) (surface, error) {
	return nil, errUnsupportedDesktop()
}
func (unsupportedDesktop) launch(*call, string) error       { return errUnsupportedDesktop() }
func (unsupportedDesktop) boundApp(string) (surface, error) { return nil, errUnsupportedDesktop() }
func (unsupportedDesktop) close()                           {}

func probeDisplay(context.Context) error       { return errUnsupportedDesktop() }
func probeAccessibility(context.Context) error { return errUnsupportedDesktop() }
