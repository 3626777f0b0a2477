//go:build linux

package main

import (
	"cmp"
	"image"
	"slices"
	"strings"

	"github.com/jezek/xgb/res"
	"github.com/jezek/xgb/xproto"
)

// windows lists the windows that the window manager manages, topmost first. Without a display there are none.
func (s *desktopScreen) windows() ([]appWindow, error) {
	if !s.isConnected() {
		return nil, nil
	}
	var all []appWindow
	active := s.numbers(s.root, "_NET_ACTIVE_WINDOW")
	for _, number := range slices.Backward(s.numbers(s.root, "_NET_CLIENT_LIST_STACKING")) {
		id := xproto.Window(number)
		w, found := s.describe(id)
		if !found {
			continue
		}
		w.pid = s.owner(id)
		w.title = s.title(id)
		w.focused = slices.Contains(active, number)
		w.modal = slices.Contains(s.numbers(id, "_NET_WM_STATE"), uint32(s.atom("_NET_WM_STATE_MODAL")))
		all = append(all, w)
	}
	return all, s.failure
}

func (s *desktopScreen) title(w xproto.Window) string {
	title := s.property(w, "_NET_WM_NAME")
	if len(title) == 0 {
		title = s.property(w, "WM_NAME")
	}
	return strings.ToValidUTF8(string(title), "?")
}

// describe returns a window's place and kind, or false if it has gone.
func (s *desktopScreen) describe(id xproto.Window) (w appWindow, found bool) {
	// Callers go through long lists, and so many requests would fill the socket of a stalled server.
	if s.failure != nil {
		return appWindow{}, false
	}
	geometryCookie := xproto.GetGeometry(s.conn, xproto.Drawable(id))
	cornerCookie := xproto.TranslateCoordinates(s.conn, id, s.root, 0, 0)
	attributesCookie := xproto.GetWindowAttributes(s.conn, id)
	geometry, geometryErr := x11Reply(s, geometryCookie.Reply)
	corner, cornerErr := x11Reply(s, cornerCookie.Reply)
	attributes, attributesErr := x11Reply(s, attributesCookie.Reply)
	if cmp.Or(geometryErr, cornerErr, attributesErr) != nil {
		return appWindow{}, false
	}
	area := image.Rect(0, 0, int(geometry.Width), int(geometry.Height))
	return appWindow{
		id:      uint32(id),
		bounds:  area.Add(image.Pt(int(corner.DstX), int(corner.DstY))),
		showing: attributes.MapState == xproto.MapStateViewable && attributes.Class == xproto.WindowClassInputOutput,
		popup:   attributes.OverrideRedirect,
	}, true
}

// stack lists all that is on the screen, bottom first. A managed window appears as the frame around it.
func (s *desktopScreen) stack() []appWindow {
	family, err := x11Reply(s, xproto.QueryTree(s.conn, s.root).Reply)
	if err != nil {
		return nil
	}
	var all []appWindow
	for _, id := range family.Children {
		if w, found := s.describe(id); found && w.showing {
			all = append(all, w)
		}
	}
	return all
}

// popups lists a process's open menus and the like, bottom first.
func (s *desktopScreen) popups(pid int) []appWindow {
	return slices.DeleteFunc(s.stack(), func(w appWindow) bool {
		return !w.popup || s.owner(xproto.Window(w.id)) != pid
	})
}

// owner returns the pid of the process that made a window, or 0.
// That is the server's word, and not a property, which any client could set.
func (s *desktopScreen) owner(w xproto.Window) int {
	if w == xproto.InputFocusNone || w == xproto.InputFocusPointerRoot {
		return 0
	}
	wanted := []res.ClientIdSpec{{Client: uint32(w), Mask: res.ClientIdMaskLocalClientPID}}
	found, err := x11Reply(s, res.QueryClientIds(s.conn, uint32(len(wanted)), wanted).Reply)
	if err != nil || len(found.Ids) == 0 || len(found.Ids[0].Value) == 0 {
		return 0
	}
	return int(found.Ids[0].Value[0])
}

// ownerAt returns the pid whose window would get a click at a point, or 0.
func (s *desktopScreen) ownerAt(p point) int {
	w := s.root
	for {
		inner, err := x11Reply(s, xproto.TranslateCoordinates(s.conn, s.root, w, int16(p[0]), int16(p[1])).Reply)
		if err != nil || inner.Child == xproto.WindowNone {
			return s.owner(w)
		}
		w = inner.Child
	}
}

// focusOwner returns the pid whose window would get a key, or 0.
func (s *desktopScreen) focusOwner() int {
	focus, err := x11Reply(s, xproto.GetInputFocus(s.conn).Reply)
	if err != nil {
		return 0
	}
	return s.owner(focus.Focus)
}

// contentOrigin returns a window's corner, inside the shadow that an app may draw round it.
func (s *desktopScreen) contentOrigin(w appWindow) point {
	const left, top = 0, 2
	origin := point{float64(w.bounds.Min.X), float64(w.bounds.Min.Y)}
	if shadow := s.numbers(xproto.Window(w.id), "_GTK_FRAME_EXTENTS"); len(shadow) > top {
		origin[0] += float64(shadow[left])
		origin[1] += float64(shadow[top])
	}
	return origin
}

// raise asks the window manager to bring a window forward and give it the focus. It does not wait for that.
func (s *desktopScreen) raise(w appWindow) {
	const fromPager = 2 // A window manager may refuse an app, but obeys a pager.
	activate := x11Message{about: xproto.Window(w.id), name: "_NET_ACTIVE_WINDOW", data: [5]uint32{fromPager}}
	s.sendMessage(s.root, xproto.EventMaskSubstructureRedirect|xproto.EventMaskSubstructureNotify, activate)
}
