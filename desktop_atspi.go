//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/godbus/dbus/v5"
)

// Apps describe themselves by AT-SPI, which runs on a D-Bus bus of its own.

const (
	// atspiLauncher is the service on the session bus that starts the accessibility bus.
	atspiLauncher     = "org.a11y.Bus"
	atspiLauncherPath = "/org/a11y/bus"
	atspiRootPath     = "/org/a11y/atspi/accessible/root"
)

// An accessibilityBus is the connection to that bus. Its zero value is not yet connected.
type accessibilityBus struct {
	conn    *dbus.Conn
	failure error // why conn is nil
}

// connect does nothing while the connection works.
func (b *accessibilityBus) connect(ctx context.Context) error {
	if b.conn == nil || !b.conn.Connected() {
		b.conn, b.failure = dialAccessibilityBus(ctx)
	}
	return b.failure
}

func (b *accessibilityBus) close() {
	if b.conn != nil {
		b.conn.Close()
	}
}

func dialAccessibilityBus(ctx context.Context) (*dbus.Conn, error) {
	address, err := accessibilityBusAddress(ctx)
	if err != nil {
		return nil, err
	}
	conn, err := dbus.Dial(address)
	if err == nil {
		err = joinBus(ctx, conn)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot reach the accessibility bus: %w", err)
	}
	return conn, nil
}

func accessibilityBusAddress(ctx context.Context) (string, error) {
	if address := os.Getenv("AT_SPI_BUS_ADDRESS"); address != "" {
		return address, nil
	}
	bus, err := dialSessionBus(ctx)
	if err != nil {
		return "", err
	}
	defer bus.conn.Close()
	launcher := bus.conn.Object(atspiLauncher, atspiLauncherPath)
	address, err := sendBusCall[string](ctx, bus, launcher, atspiLauncher+".GetAddress").wait()
	if err != nil {
		return "", withFix(fmt.Errorf("%w (%w)", errNoAccessibilityBus, err), installAccessibility)
	}
	return address, nil
}

var errNoAccessibilityBus = errors.New("the session has no accessibility bus")

const (
	installAccessibility = "install at-spi2-core"
	startFromDesktop     = "to use native apps, start the daemon from the desktop"
)

// dialSessionBus never starts a bus, since one of cuad's own would have no apps on it.
func dialSessionBus(ctx context.Context) (busPeer, error) {
	conn, err := dbus.SessionBusPrivateNoAutoStartup()
	if err == nil {
		err = joinBus(ctx, conn)
	}
	if err != nil {
		return busPeer{}, withFix(fmt.Errorf("there is no session bus (%w)", err), startFromDesktop)
	}
	return busPeer{conn: conn, silence: noAnswerFrom("the session bus")}, nil
}

func joinBus(ctx context.Context, conn *dbus.Conn) error {
	return shakeHands(ctx, busPeer{conn: conn, silence: noAnswerFrom("it")}, func() error {
		if err := conn.Auth(nil); err != nil {
			return err
		}
		return conn.Hello()
	})
}

// shakeHands runs the opening of a connection, which has no deadline of its own. It closes the connection on a failure.
func shakeHands(ctx context.Context, other busPeer, opening func() error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, appAnswerLimit, other.silence)
	defer cancel()
	keepOpen := context.AfterFunc(ctx, func() { other.conn.Close() })
	err := opening()
	if !keepOpen() {
		return context.Cause(ctx)
	}
	if err != nil {
		other.conn.Close()
	}
	return err
}

// probeAccessibility looks for the bus without starting it.
func probeAccessibility(ctx context.Context) error {
	bus, err := dialSessionBus(ctx)
	if err != nil {
		return err
	}
	defer bus.conn.Close()
	for _, listing := range []string{"ListNames", "ListActivatableNames"} {
		names, err := sendBusCall[[]string](ctx, bus, bus.conn.BusObject(), "org.freedesktop.DBus."+listing).wait()
		if err != nil {
			return fmt.Errorf("the session bus does not list its services: %w", err)
		}
		if slices.Contains(names, atspiLauncher) {
			return nil
		}
	}
	return withFix(errNoAccessibilityBus, installAccessibility)
}

// processes returns the pids of the apps that offer a tree.
func (b *accessibilityBus) processes(ctx context.Context) ([]int, error) {
	roots, err := b.roots(ctx)
	return slices.Sorted(maps.Keys(roots)), err
}

// roots returns each app's root by its pid. The pid is the bus's word, so an app cannot claim another's.
func (b *accessibilityBus) roots(ctx context.Context) (map[int]widgetID, error) {
	if b.conn == nil {
		return nil, b.failure
	}
	bus := busPeer{conn: b.conn, silence: noAnswerFrom("the accessibility bus")}
	registry := accessible{id: widgetID{atspiPrefix + "Registry", atspiRootPath}, peer: bus}
	ids, err := registry.children(ctx).wait()
	if err != nil {
		return nil, fmt.Errorf("cannot list the apps on the accessibility bus: %w", err)
	}
	const getPID = "org.freedesktop.DBus.GetConnectionUnixProcessID"
	pids := make([]busReply[uint32], len(ids))
	for i, id := range ids {
		pids[i] = sendBusCall[uint32](ctx, bus, b.conn.BusObject(), getPID, id.Owner)
	}
	roots := map[int]widgetID{}
	for i, id := range ids {
		// An app that has no pid has left the bus since it was listed.
		if pid, err := pids[i].wait(); err == nil {
			roots[int(pid)] = id
		}
	}
	return roots, nil
}
