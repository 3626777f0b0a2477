//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/godbus/dbus/v5"
)

var errUnsafeAction = errors.New("this app could freeze on an accessibility action; use click or pressKey")

// activate does what a click would, and returns false if that takes the real pointer.
func (w *widget) activate(ctx context.Context) (done bool, err error) {
	clickAction := slices.IndexFunc(w.actions, isClickAction)
	if w.isSelectable() {
		selected, err := w.selectItem(ctx)
		if clickAction < 0 || err != nil {
			return selected, err
		}
	}
	// Qt's action for an item is "Toggle", which would unselect it.
	wouldUnselect := w.toolkit == qtToolkit && w.isItem() && !w.isTab()
	if clickAction < 0 || w.takesText() || wouldUnselect {
		return false, nil
	}
	err = w.perform(ctx, clickAction)
	if errors.Is(err, errUnsafeAction) {
		return false, nil
	}
	return true, err
}

// selectItem makes the widget its parent's only selected item, as a click does, and reports whether it is selected.
// Toolkits refuse some of the steps and select it all the same, so only its state decides.
func (w *widget) selectItem(ctx context.Context) (bool, error) {
	place, err := w.object.indexInParent(ctx).wait()
	if err != nil {
		return false, unanswered(ctx, err)
	}
	list := w.parent.object
	if !w.isTab() {
		if err := unanswered(ctx, list.do(ctx, "Selection.ClearSelection")); err != nil {
			return false, err
		}
	}
	if err := unanswered(ctx, list.do(ctx, "Selection.SelectChild", place)); err != nil {
		return false, err
	}
	states, err := w.object.states(ctx).wait()
	return states.has(atspiSelected), err
}

// takeFocus reports whether the widget has the focus of its window, or has agreed to take it.
func (w *widget) takeFocus(ctx context.Context) (bool, error) {
	if w.states.has(atspiFocused) {
		return true, nil
	}
	return atspiCall[bool](ctx, w.object, "Component.GrabFocus").wait()
}

// findAction returns the number that perform takes.
func (w *widget) findAction(name string) (number int, offered bool) {
	number = slices.IndexFunc(w.actions, func(own string) bool { return strings.EqualFold(own, name) })
	return number, number >= 0
}

// perform does an action without waiting for its end. An action that opens a dialog ends only when the dialog does.
//
// Until then, GTK 3 deadlocks if anything arrives on the action's connection, even its closing.
// So the action gets a connection of its own where the app offers one.
func (w *widget) perform(ctx context.Context, number int) error {
	direct, err := w.object.dialDirect(ctx)
	if err := unanswered(ctx, err); err != nil {
		return err
	}
	var pending busReply[bool]
	switch {
	case err == nil:
		defer direct.object.peer.conn.Close()
		pending, err = direct.sendAction(ctx, number)
	case w.toolkit == gtk3Toolkit:
		return fmt.Errorf("%w (it takes no direct connection: %w)", errUnsafeAction, err)
	default:
		pending, err = w.object.sendAction(ctx, number)
	}
	if err != nil {
		return err
	}

	done, err := pending.wait()
	busErr, _ := errors.AsType[dbus.Error](err)
	switch {
	case err == nil && !done:
		return fmt.Errorf("the app refused the action %q", w.actions[number])
	case errors.Is(err, errNoAnswer):
		return mayYetAct(err)
	case errors.Is(err, context.Canceled), busErr.Name == "org.freedesktop.DBus.Error.NoReply":
		return context.Cause(ctx) // The app is still at the action, or has quit because of it.
	}
	return err
}

// sendAction sends cuad's end of the connection along with the action, as a spare argument.
// The app itself then holds that end open until the action is over, so cuad can close its copy at any time.
func (d directAccessible) sendAction(ctx context.Context, number int) (pending busReply[bool], err error) {
	// The app drops a descriptor that comes right behind the handshake, so another call goes first.
	if _, err := d.object.states(ctx).wait(); err != nil {
		return pending, err
	}
	end, err := d.socket.File()
	if err != nil {
		return pending, err
	}
	defer end.Close()
	raw, err := end.SyscallConn() // File.Fd would make the socket block.
	if err != nil {
		return pending, err
	}
	err = raw.Control(func(fd uintptr) {
		pending = atspiCall[bool](ctx, d.object, "Action.DoAction", int32(number), dbus.UnixFD(fd))
	})
	return pending, err
}

// sendAction returns once the app has taken the action up. If it has not replied by then, the reply is cancelled.
func (o accessible) sendAction(ctx context.Context, number int) (busReply[bool], error) {
	pending := atspiCall[bool](ctx, o, "Action.DoAction", int32(number))
	defer pending.cancel()
	// Calls are served in order, so the answer to a second shows that the first was taken.
	if _, err := o.states(ctx).wait(); errors.Is(err, errNoAnswer) {
		return pending, mayYetAct(err)
	}
	return pending, nil
}
