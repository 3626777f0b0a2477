//go:build linux

package main

import "time"

// A desktopApp is a process that a script has bound. It is a surface.
type desktopApp struct {
	desktop       *hostDesktop
	screen        *desktopScreen
	accessibility *appAccessibility

	key      string
	identity appIdentity
	process  process
	windowID uint32 // the window that it was bound by, or 0

	indices       widgetIndices
	diffBaselines baselines
	actedAt       time.Time // zero once the app has settled
	lastShot      *appShot  // nil before the first screenshot
	keyedPassword keyedPassword
}

func (a *desktopApp) handle() handle        { return appHandle(a.key, a.identity.id, a.identity.name) }
func (a *desktopApp) queue() *actionQueue   { return &a.desktop.queue }
func (a *desktopApp) baselines() *baselines { return &a.diffBaselines }

func (a *desktopApp) approve(c *call, acting bool) error {
	if err := a.desktop.connect(c); err != nil {
		return err
	}
	if err := a.desktop.gate.allowApp(c, a.identity.access(a.process.pid, acting)); err != nil {
		return err
	}
	// This comes last, since a person may take long to answer. A grant must never pass to the pid's next owner.
	if a.hasQuit() {
		a.desktop.unbind(a)
		return errAppQuit(a.identity.name)
	}
	return nil
}

// hasQuit reports whether the app's pid has stopped running the program that was bound.
func (a *desktopApp) hasQuit() bool {
	current, err := processTable()(a.process.pid)
	return err != nil || current.path != a.process.path
}

// markActed makes the next look at the app wait for it to settle.
// An action calls it at its end, and also after a failure, since part of it may have been done.
func (a *desktopApp) markActed() { a.actedAt = time.Now() }
