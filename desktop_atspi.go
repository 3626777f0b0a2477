package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/godbus/dbus/v5"
)

// Every call on the accessibility bus has a deadline, and none is awaited before
// the next has to be sent.

const (
	atspi    = "org.a11y.atspi."
	busLimit = 3 * time.Second
)

var errNoAnswer = fmt.Errorf("did not answer within %v; it may be busy or stopped", busLimit)

type a11yBus struct{ *dbus.Conn }

// sessionBus never starts a bus: one of cuad's own would have no apps on it.
func sessionBus() (*dbus.Conn, error) {
	conn, err := dbus.SessionBusPrivateNoAutoStartup()
	if err == nil {
		err = errors.Join(conn.Auth(nil), conn.Hello())
	}
	if err != nil {
		return nil, errors.New("there is no session bus; to use native apps, start the daemon from the desktop")
	}
	return conn, nil
}

var errNoA11yBus = errors.New("the session has no accessibility bus; install at-spi2-core")

func openA11yBus(ctx context.Context) (*a11yBus, error) {
	address := os.Getenv("AT_SPI_BUS_ADDRESS")
	if address == "" {
		session, err := sessionBus()
		if err != nil {
			return nil, err
		}
		defer session.Close()
		if address, err = callBus[string](ctx, session.Object("org.a11y.Bus", "/org/a11y/bus"), "org.a11y.Bus.GetAddress")(); err != nil {
			return nil, errNoA11yBus
		}
	}
	conn, err := dbus.Connect(address)
	if err != nil {
		return nil, fmt.Errorf("cannot reach the accessibility bus: %w", err)
	}
	return &a11yBus{conn}, nil
}

// probeAccessibility looks for the bus without starting it.
func probeAccessibility(ctx context.Context) error {
	session, err := sessionBus()
	if err != nil {
		return err
	}
	defer session.Close()
	for _, list := range []string{"ListNames", "ListActivatableNames"} {
		if names, _ := callBus[[]string](ctx, session.BusObject(), "org.freedesktop.DBus."+list)(); slices.Contains(names, "org.a11y.Bus") {
			return nil
		}
	}
	return errNoA11yBus
}

// A promise waits for the reply to a call that has been sent.
type promise[T any] func() (T, error)

func callBus[T any](ctx context.Context, object dbus.BusObject, method string, args ...any) promise[T] {
	if ctx.Err() != nil { // a script that was cut short sends nothing more
		return func() (result T, _ error) { return result, context.Cause(ctx) }
	}
	ctx, cancel := context.WithTimeoutCause(ctx, busLimit, errNoAnswer)
	sent := object.GoWithContext(ctx, method, 0, make(chan *dbus.Call, 1), args...)
	return func() (result T, err error) {
		defer cancel()
		switch reply := <-sent.Done; {
		case reply.Err != nil && ctx.Err() != nil:
			return result, context.Cause(ctx)
		case reply.Err != nil || len(reply.Body) == 0:
			return result, reply.Err
		default:
			return result, dbus.Store(reply.Body[:1], &result)
		}
	}
}

// A ref is AT-SPI's name for an object.
type ref struct {
	Owner string
	Path  dbus.ObjectPath
}

// An accessible is an object, and the connection on which it is reached.
type accessible struct {
	ref
	conn *dbus.Conn
}

func (o accessible) at(r ref) accessible { return accessible{r, o.conn} }

// invoke calls a method, named without AT-SPI's prefix.
func invoke[T any](ctx context.Context, o accessible, method string, args ...any) promise[T] {
	return callBus[T](ctx, o.conn.Object(o.Owner, o.Path), atspi+method, args...)
}

func property[T any](ctx context.Context, o accessible, iface, name string) promise[T] {
	return callBus[T](ctx, o.conn.Object(o.Owner, o.Path), "org.freedesktop.DBus.Properties.Get", atspi+iface, name)
}

// applications returns each app's root by its pid, which is the bus's word and not the app's.
func (b *a11yBus) applications(ctx context.Context) map[int]accessible {
	if b == nil {
		return nil
	}
	registry := accessible{ref{atspi + "Registry", "/org/a11y/atspi/accessible/root"}, b.Conn}
	roots, _ := invoke[[]ref](ctx, registry, "Accessible.GetChildren")()
	pids := make([]promise[uint32], len(roots))
	for i, root := range roots {
		pids[i] = callBus[uint32](ctx, b.BusObject(), "org.freedesktop.DBus.GetConnectionUnixProcessID", root.Owner)
	}
	apps := map[int]accessible{}
	for i, root := range roots {
		if pid, err := pids[i](); err == nil {
			apps[int(pid)] = registry.at(root)
		}
	}
	return apps
}

// dialDirect connects straight to o's app. It returns nil if the app does not offer that.
func (o accessible) dialDirect(ctx context.Context) (*dbus.Conn, *net.UnixConn) {
	address, _ := invoke[string](ctx, o.at(ref{o.Owner, "/org/a11y/atspi/accessible/root"}), "Application.GetApplicationBusAddress")()
	address, _, _ = strings.Cut(strings.Replace(address, "unix:abstract=", "unix:path=@", 1), ",")
	path, ok := strings.CutPrefix(address, "unix:path=")
	if path, _ = dbus.UnescapeBusAddressValue(path); !ok {
		return nil, nil
	}
	socket, err := dialSocket(path)
	if err != nil {
		return nil, nil
	}
	conn, err := busOver(socket)
	if err != nil || cmp.Or(socket.SetDeadline(time.Now().Add(busLimit)), conn.Auth(nil), socket.SetDeadline(time.Time{})) != nil {
		socket.Close()
		return nil, nil
	}
	return conn, socket
}

// A stateSet has a bit for each of AT-SPI's states.
type stateSet uint64

const (
	isActive        stateSet = 1 << 1
	isChecked       stateSet = 1 << 4
	isDefunct       stateSet = 1 << 6
	isEditable      stateSet = 1 << 7
	isExpanded      stateSet = 1 << 10
	isFocused       stateSet = 1 << 12
	isModal         stateSet = 1 << 16
	isMultiLine     stateSet = 1 << 17
	isSelected      stateSet = 1 << 23
	isSensitive     stateSet = 1 << 24
	isShowing       stateSet = 1 << 25
	isVisible       stateSet = 1 << 30
	isIndeterminate stateSet = 1 << 32
)

func (s stateSet) has(state stateSet) bool { return s&state != 0 }

func (o accessible) readStates(ctx context.Context) promise[stateSet] {
	words := invoke[[]uint32](ctx, o, "Accessible.GetState")
	return func() (set stateSet, err error) {
		halves, err := words()
		for i, half := range halves[:min(2, len(halves))] {
			set |= stateSet(half) << (32 * i)
		}
		return set, err
	}
}

type extents struct{ X, Y, Width, Height int32 }

// The coordinates in which extents are asked for.
const (
	onScreen uint32 = iota
	inWindow
)
