//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"time"
)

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

// finishEarlier has nothing to do, since no operation leaves an app or loads it anew.
func (*desktopApp) finishEarlier(*call) error { return nil }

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

// An appAccess is what the daemon needs to know of an app to decide on its use.
type appAccess struct {
	id, name string
	pid      int // 0 for an app that is yet to be started
	terminal bool
	highRisk bool
	acting   bool // it is to be started or acted on, and not only read
}

// isAppGranted reports whether an app is approved. It asks the daemon, but never a person.
func (g *gate) isAppGranted(ctx context.Context, app appAccess) bool {
	request := app.request()
	request.Quiet = true
	return g.ask(ctx, request) == nil
}

func (app appAccess) request() elicitationMeta {
	request := elicitationMeta{
		Connector: appConnector,
		Tool:      readAppTool,
		Risk:      "low",
		Persist:   scopes{scopeSession, scopeAlways},
		Params:    toolParams{App: app.id, PID: app.pid, Terminal: app.terminal},
		Display:   []toolParam{{"app", app.name}},
	}
	if app.acting {
		request.Tool = useAppTool
	}
	if app.highRisk {
		request.Risk = "high"
	}
	return request
}

// allowApp fails unless the app is approved, by a person if need be.
func (g *gate) allowApp(ctx context.Context, app appAccess) error {
	err := g.ask(ctx, app.request())
	if errors.Is(err, errNotApproved) {
		return vendorErrorf("Computer Use %w to use %s", err, app.name)
	}
	if err != nil {
		return fmt.Errorf("access to %s %w", app.name, err)
	}
	return nil
}

// appHandle returns the object that stands for a bound app in a script.
func appHandle(key, id, name string) handle {
	type fields struct {
		ID   string `json:"id"`
		Name string `json:"name"`
	}
	return handle{Kind: kindOfApp, Ref: reference{App: key}, Fields: fields{id, name}}
}
