//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"

	"github.com/godbus/dbus/v5"
)

// An appToolkit is the library that draws an app. Each has its own quirks.
type appToolkit int

const (
	otherToolkit appToolkit = iota
	gtk3Toolkit
	gtk4Toolkit
	qtToolkit
)

func parseAppToolkit(name, release string) appToolkit {
	name = strings.ToLower(name)
	switch {
	case strings.HasPrefix(name, "qt"):
		return qtToolkit
	case name == "gtk" && strings.HasPrefix(release, "3"):
		return gtk3Toolkit
	case name == "gtk" && strings.HasPrefix(release, "4"):
		return gtk4Toolkit
	}
	return otherToolkit
}

// showingState is the state of a widget that is showing. GTK 4 gives the usual one only to windows.
func (t appToolkit) showingState() atspiState {
	if t == gtk4Toolkit {
		return atspiVisible
	}
	return atspiShowing
}

// An appAccessibility reads the tree of one process.
type appAccessibility struct {
	bus  *accessibilityBus
	pid  int
	name string

	root    *accessible // nil until the app is found on the bus
	direct  *dbus.Conn  // the root's connection, unless that is the bus's
	toolkit appToolkit
}

// app does not look for the process until its tree is needed.
func (b *accessibilityBus) app(pid int, name string) *appAccessibility {
	return &appAccessibility{bus: b, pid: pid, name: name}
}

// close ends the direct connection. That cannot freeze GTK 3, since perform sends it no action on this one.
func (a *appAccessibility) close() {
	if a.direct != nil {
		a.direct.Close()
	}
	a.direct = nil
	a.root = nil
}

const (
	noTreeAdvice = "This app shows no accessibility tree, so only screenshots, points and keys work. " +
		"To switch that on, start Chromium or an Electron app with --force-renderer-accessibility " +
		"and ACCESSIBILITY_ENABLED=1, and a Qt app with QT_LINUX_ACCESSIBILITY_ALWAYS_ON=1."
	noBusAdvice = "No accessibility tree can be read, so only screenshots, points and keys work: %v."
)

// walk returns the widgets that are showing. An app that offers none gives just a root.
func (a *appAccessibility) walk(ctx context.Context) (appSnapshot, error) {
	root := &widget{role: "application", name: a.name}
	if a.root == nil || !a.root.peer.conn.Connected() {
		a.close()
		roots, err := a.bus.roots(ctx)
		if err != nil {
			return appSnapshot{root: root, advice: fmt.Sprintf(noBusAdvice, err)}, context.Cause(ctx)
		}
		id, found := roots[a.pid]
		if !found {
			return appSnapshot{root: root, advice: noTreeAdvice}, context.Cause(ctx)
		}
		if err := a.connect(ctx, id); err != nil {
			return appSnapshot{}, err
		}
	}
	root.object = *a.root
	root.toolkit = a.toolkit
	if err := readWidgets(ctx, root); err != nil {
		return appSnapshot{}, err
	}
	snapshot := appSnapshot{root: root, focus: findFocusedWidget(root)}
	if !slices.ContainsFunc(root.children, func(window *widget) bool { return len(window.children) > 0 }) {
		snapshot.advice = noTreeAdvice
	}
	return snapshot, nil
}

func (a *appAccessibility) connect(ctx context.Context, id widgetID) error {
	root := accessible{id: id, peer: busPeer{conn: a.bus.conn, silence: noAnswerFrom(a.name)}}
	nameReply := atspiProperty[string](ctx, root, "Application", "ToolkitName")
	releaseReply := atspiProperty[string](ctx, root, "Application", "Version")
	name, nameErr := nameReply.wait()
	release, releaseErr := releaseReply.wait()
	// An app need not name its toolkit.
	if err := unanswered(ctx, nameErr, releaseErr); err != nil {
		return err
	}
	// A direct connection has half the hops of the bus. Without one, the bus will do.
	direct, err := root.dialDirect(ctx)
	if err := unanswered(ctx, err); err != nil {
		return err
	}
	if err == nil {
		root = direct.object
		a.direct = root.peer.conn
	}
	a.root = &root
	a.toolkit = parseAppToolkit(name, release)
	return nil
}

// unanswered returns an error if the call was cut short, or if one of errs says that the app did not answer.
// Any other error is an answer: the object has gone, or lacks what it was asked for.
func unanswered(ctx context.Context, errs ...error) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	for _, err := range errs {
		if errors.Is(err, errNoAnswer) {
			return err
		}
	}
	return nil
}

// A directAccessible is an object on a connection of its own to the app, which does not pass through the bus.
type directAccessible struct {
	object accessible
	socket *net.UnixConn
}

// dialDirect returns the same object on a new connection, which the caller closes. Not every app offers that.
func (o accessible) dialDirect(ctx context.Context) (directAccessible, error) {
	address, err := atspiCall[string](ctx, o.appRoot(), "Application.GetApplicationBusAddress").wait()
	if err != nil {
		return directAccessible{}, err
	}
	path, err := socketOfBusAddress(address)
	if err != nil {
		return directAccessible{}, err
	}
	socket, err := dialSocket(path)
	if err != nil {
		return directAccessible{}, err
	}
	conn, err := dbus.DialUnix(socket)
	if err != nil {
		socket.Close()
		return directAccessible{}, err
	}
	o.peer.conn = conn
	if err := shakeHands(ctx, o.peer, func() error { return conn.Auth(nil) }); err != nil {
		return directAccessible{}, err
	}
	return directAccessible{object: o, socket: socket}, nil
}

// socketOfBusAddress refuses all but local sockets, since the address is the app's word.
func socketOfBusAddress(address string) (string, error) {
	address, _, _ = strings.Cut(address, ",")
	if path, ok := strings.CutPrefix(address, "unix:path="); ok {
		return dbus.UnescapeBusAddressValue(path)
	}
	if name, ok := strings.CutPrefix(address, "unix:abstract="); ok {
		return dbus.UnescapeBusAddressValue("@" + name)
	}
	return "", fmt.Errorf("the app's address %q is not a local socket", address)
}
