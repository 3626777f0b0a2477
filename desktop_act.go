package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/godbus/dbus/v5"
)

// Actions go through accessibility where they can, which moves neither the focus
// nor the pointer, and reaches no other app.

func (a *app) click(c *call, action clickAction) error {
	button, held, err := action.parse()
	if err != nil {
		return err
	}
	if action.Index != nil && button == "left" && action.Count == 1 && held == nil && action.Hold == 0 {
		w, err := a.widgetAt(c, action.Index)
		if err != nil {
			return err
		}
		if done, err := a.activate(c, w); done || err != nil {
			return err
		}
	}
	at, _, err := a.locate(c, action.aim)
	if err != nil {
		return err
	}
	number := map[string]byte{"left": 1, "middle": 2, "right": 3}[button]
	return a.withPointer(c, at, held, func(in *synthetic) error {
		for range action.Count {
			if err := in.button(number, at, at, fromMilliseconds(action.Hold)); err != nil {
				return err
			}
		}
		return nil
	})
}

// activate does what a click would, if the widget offers that.
func (a *app) activate(c *call, w *widget) (done bool, err error) {
	i := slices.IndexFunc(w.actions, func(name string) bool { return slices.Contains(clickActions, strings.ToLower(name)) })
	isItem := slices.Contains([]string{"list item", "table cell", "tree item", "page tab"}, w.role)
	if isItem && w.parent.offers("Selection") {
		place, _ := invoke[int32](c, w.accessible, "Accessible.GetIndexInParent")()
		if w.role != "page tab" {
			_, _ = invoke[bool](c, w.parent.accessible, "Selection.ClearSelection")() // as a click does; the state below decides
		}
		_, _ = invoke[bool](c, w.parent.accessible, "Selection.SelectChild", place)()
		states, err := w.readStates(c)()
		if i < 0 || err != nil {
			return states.has(isSelected), err
		}
	}
	if i < 0 || w.takesText() || isItem && a.isQt() && w.role != "page tab" { // Qt's "Toggle" would unselect it
		return false, nil
	}
	if err = a.perform(c, w, i); errors.Is(err, errUnsafeAction) {
		return false, nil
	}
	return true, err
}

var errUnsafeAction = errors.New("this app could freeze on an accessibility action; use click or pressKey")

// perform does an action without waiting for its end, which for one that opens a
// dialog comes only with the dialog's.
//
// Until then GTK 3 deadlocks if anything arrives on the action's connection, even
// its closing. So the action gets a connection of its own, and takes cuad's end of
// it along as a spare argument: the app itself holds that open until it is done.
func (a *app) perform(c *call, w *widget, action int) error {
	var reply promise[bool]
	if conn, socket := w.dialDirect(c); conn != nil {
		defer conn.Close()
		own := accessible{w.ref, conn}
		if _, err := own.readStates(c)(); err != nil { // a descriptor that comes right behind the handshake is dropped
			return err
		}
		end, err := socket.File()
		if err != nil {
			return err
		}
		defer end.Close()
		raw, _ := end.SyscallConn() // not Fd, which would make the socket block
		_ = raw.Control(func(fd uintptr) {
			reply = invoke[bool](c, own, "Action.DoAction", int32(action), dbus.UnixFD(fd))
		})
	} else if strings.HasPrefix(a.toolkit, "gtk 3") {
		return errUnsafeAction
	} else {
		// Calls are served in order, so an answer to a second shows that the first was taken.
		ctx, cancel := context.WithCancel(c)
		reply = invoke[bool](ctx, w.accessible, "Action.DoAction", int32(action))
		_, err := w.readStates(c)()
		if cancel(); errors.Is(err, errNoAnswer) {
			return ifSilent(err)
		}
	}
	done, err := reply()
	switch refused, _ := errors.AsType[dbus.Error](err); {
	case err == nil && !done:
		return fmt.Errorf("the app refused the action %q", w.actions[action])
	case errors.Is(err, errNoAnswer):
		return ifSilent(err)
	case errors.Is(err, context.Canceled), strings.HasSuffix(refused.Name, ".NoReply"): // it is still at it, or has quit on it
		return context.Cause(c)
	}
	return err
}

func ifSilent(err error) error {
	if errors.Is(err, errNoAnswer) {
		return fmt.Errorf("%w, and may yet act", err)
	}
	return nil
}

func (a *app) secondaryAction(c *call, action textAction) error {
	w, err := a.widgetAt(c, action.Index)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(w.actions, func(name string) bool { return strings.EqualFold(name, action.Text) })
	if i < 0 {
		return fmt.Errorf("element %d does not support secondary action %q", *action.Index, action.Text)
	}
	return a.perform(c, w, i)
}

func (a *app) drag(c *call, action dragAction) error {
	from, _, err := a.locate(c, action.From)
	if err != nil {
		return err
	}
	to, _, err := a.locate(c, action.To)
	if err != nil {
		return err
	}
	return a.withPointer(c, from, nil, func(in *synthetic) error { return in.button(1, from, to, 0) })
}

func (a *app) scroll(c *call, action scrollAction) error {
	at, area, err := a.locate(c, action.aim)
	if err != nil {
		return err
	}
	by, err := action.distance(area.Width, area.Height)
	if err != nil {
		return err
	}
	// X11 scrolls by notches. GTK's is the view's size to the power of 2/3, Qt's three lines.
	button, pixels, side := byte(5), by[1], area.Height
	if by[0] != 0 {
		button, pixels, side = 7, by[0], area.Width
	}
	if pixels < 0 {
		button--
	}
	notches := min(1000, max(1, int(math.Round(math.Abs(pixels)/math.Pow(max(side, 100), 2.0/3)))))
	return a.withPointer(c, at, nil, func(in *synthetic) (err error) {
		for i := 0; i < notches && err == nil; i++ {
			err = in.button(button, at, at, 0)
		}
		return err
	})
}

// locate returns where on the screen an aim is, and the size of what it names.
func (a *app) locate(c *call, target aim) (point, size, error) {
	if target.Point != nil {
		win, err := a.viewed()
		at := point{target.Point[0] / a.scale, target.Point[1] / a.scale}
		if err == nil && (min(at[0], at[1]) < 0 || at[0] >= float64(win.Width) || at[1] >= float64(win.Height)) {
			err = fmt.Errorf("that point is outside the app's window of %d×%d", win.Width, win.Height)
		}
		return point{at[0] + float64(win.X), at[1] + float64(win.Y)}, size{float64(win.Width), float64(win.Height)}, err
	}
	w, err := a.widgetAt(c, target.Index)
	if err != nil {
		return point{}, size{}, err
	}
	win, err := a.front()
	if err != nil {
		return point{}, size{}, err
	}
	top := w.toplevel()
	windows := a.ownWindows()
	if i := slices.IndexFunc(windows, func(other window) bool { return other.Title == top.name }); i >= 0 {
		win = windows[i]
	}
	space, origin := onScreen, point{}
	if a.isGTK4() { // which does not know where its windows are
		space, origin = inWindow, a.x.contentOrigin(win)
	}
	frame := invoke[extents](c, top.accessible, "Component.GetExtents", space)
	box, err := invoke[extents](c, w.accessible, "Component.GetExtents", space)()
	whole, _ := frame()
	if err != nil || min(box.Width, box.Height) <= 0 || min(box.X, box.Y) < math.MinInt16 { // GTK's word for "scrolled away"
		return point{}, size{}, cmp.Or(err, fmt.Errorf("element %d is not on the screen; scroll to it, or use a point of a screenshot", *target.Index))
	}
	// A scaled toolkit counts in its own pixels.
	scale := 1.0
	if whole.Width > 0 && win.Title == top.name {
		scale = max(1, math.Round(float64(win.Width)/float64(whole.Width)))
	}
	area := size{float64(box.Width) * scale, float64(box.Height) * scale}
	return point{origin[0] + float64(box.X)*scale + area.Width/2, origin[1] + float64(box.Y)*scale + area.Height/2}, area, nil
}
