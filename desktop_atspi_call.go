//go:build linux

package main

import (
	"context"

	"github.com/godbus/dbus/v5"
)

// Every D-Bus call has a deadline. Sending one is apart from waiting for its reply, so that many can be under way.

// A busPeer is a connection to a bus or to an app.
type busPeer struct {
	conn    *dbus.Conn
	silence error // the error of a call that gets no reply in time, which names the other end
}

// A busReply is the coming reply to a call that has been sent.
type busReply[T any] struct {
	ctx    context.Context
	cancel context.CancelFunc
	done   <-chan *dbus.Call // nil if the call was not sent
}

func sendBusCall[T any](ctx context.Context, via busPeer, to dbus.BusObject, name string, args ...any) busReply[T] {
	ctx, cancel := context.WithTimeoutCause(ctx, appAnswerLimit, via.silence)
	pending := busReply[T]{ctx: ctx, cancel: cancel}
	if ctx.Err() == nil { // A script that was cut short sends nothing more.
		pending.done = to.GoWithContext(ctx, name, 0, make(chan *dbus.Call, 1), args...).Done
	}
	return pending
}

// wait returns the reply's first value. A reply is waited for only once.
func (r busReply[T]) wait() (T, error) {
	var value T
	body, err := r.waitForBody()
	if err != nil || len(body) == 0 {
		return value, err
	}
	err = dbus.Store(body[:1], &value)
	return value, err
}

func (r busReply[T]) waitForBody() ([]any, error) {
	defer r.cancel()
	if r.done == nil {
		return nil, context.Cause(r.ctx)
	}
	finished := <-r.done
	if finished.Err != nil && r.ctx.Err() != nil {
		return nil, context.Cause(r.ctx)
	}
	return finished.Body, finished.Err
}

// A widgetID is AT-SPI's name for an object. Its fields are exported for the D-Bus decoder.
type widgetID struct {
	Owner string
	Path  dbus.ObjectPath
}

// An accessible is an AT-SPI object, with the connection on which it is reached.
type accessible struct {
	id   widgetID
	peer busPeer
}

// relative returns another object of the same app.
func (o accessible) relative(id widgetID) accessible { return accessible{id: id, peer: o.peer} }

func (o accessible) appRoot() accessible { return o.relative(widgetID{o.id.Owner, atspiRootPath}) }

func (o accessible) busObject() dbus.BusObject { return o.peer.conn.Object(o.id.Owner, o.id.Path) }

// atspiPrefix starts the name of each of AT-SPI's interfaces. The functions below take names without it.
const atspiPrefix = "org.a11y.atspi."

func atspiCall[T any](ctx context.Context, o accessible, name string, args ...any) busReply[T] {
	return sendBusCall[T](ctx, o.peer, o.busObject(), atspiPrefix+name, args...)
}

func atspiProperty[T any](ctx context.Context, o accessible, iface, name string) busReply[T] {
	return sendBusCall[T](ctx, o.peer, o.busObject(), "org.freedesktop.DBus.Properties.Get", atspiPrefix+iface, name)
}

func (o accessible) setProperty(ctx context.Context, iface, name string, value any) error {
	const set = "org.freedesktop.DBus.Properties.Set"
	_, err := sendBusCall[any](ctx, o.peer, o.busObject(), set, atspiPrefix+iface, name, dbus.MakeVariant(value)).wait()
	return err
}

// do calls a method whose reply only claims success. The caller reads the effect back.
func (o accessible) do(ctx context.Context, name string, args ...any) error {
	_, err := atspiCall[bool](ctx, o, name, args...).wait()
	return err
}

func (o accessible) role(ctx context.Context) busReply[string] {
	return atspiCall[string](ctx, o, "Accessible.GetRoleName")
}

func (o accessible) name(ctx context.Context) busReply[string] {
	return atspiProperty[string](ctx, o, "Accessible", "Name")
}

func (o accessible) children(ctx context.Context) busReply[[]widgetID] {
	return atspiCall[[]widgetID](ctx, o, "Accessible.GetChildren")
}

func (o accessible) indexInParent(ctx context.Context) busReply[int32] {
	return atspiCall[int32](ctx, o, "Accessible.GetIndexInParent")
}

func (o accessible) states(ctx context.Context) busReply[atspiStates] {
	return atspiCall[atspiStates](ctx, o, "Accessible.GetState")
}

func (o accessible) extents(ctx context.Context, coordinates uint32) busReply[atspiExtents] {
	return atspiCall[atspiExtents](ctx, o, "Component.GetExtents", coordinates)
}

// An atspiState is the number of a bit in atspiStates.
type atspiState int

const (
	atspiActive        atspiState = 1
	atspiChecked       atspiState = 4
	atspiDefunct       atspiState = 6
	atspiEditable      atspiState = 7
	atspiExpanded      atspiState = 10
	atspiFocused       atspiState = 12
	atspiModal         atspiState = 16
	atspiMultiLine     atspiState = 17
	atspiSelected      atspiState = 23
	atspiSensitive     atspiState = 24
	atspiShowing       atspiState = 25
	atspiVisible       atspiState = 30
	atspiIndeterminate atspiState = 32
)

// atspiStates is a set of states, with the lowest in the first word.
type atspiStates []uint32

func (s atspiStates) has(bit atspiState) bool {
	const bitsInWord = 32
	word := int(bit) / bitsInWord
	return word < len(s) && s[word]&(1<<(bit%bitsInWord)) != 0
}

type atspiExtents struct{ X, Y, Width, Height int32 }

func (e atspiExtents) isEmpty() bool { return e.Width <= 0 || e.Height <= 0 }

// These are the corners from which extents can be measured.
const (
	atspiFromScreen uint32 = iota
	atspiFromWindow
)
