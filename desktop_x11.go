package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/jezek/xgb"
	"github.com/jezek/xgb/composite"
	"github.com/jezek/xgb/res"
	"github.com/jezek/xgb/xproto"
	"github.com/jezek/xgb/xtest"
)

// A display is a connection to the X server. Whose a window is, is the server's
// word, and not a property that any client can set.
type display struct {
	*xgb.Conn
	root       xproto.Window
	hidden     xproto.Window // never mapped
	atoms      map[string]xproto.Atom
	pongs      chan uint32
	pings      uint32
	redirected map[xproto.Window]bool
}

var errNoX11 = errors.New("that needs an X11 window, and the app has none showing; under Wayland only the tree and actions by index work, unless the app runs on XWayland (GDK_BACKEND=x11, QT_QPA_PLATFORM=xcb)")

func openDisplay() (*display, error) {
	if os.Getenv("DISPLAY") == "" {
		return nil, errors.New("DISPLAY is not set; to use native apps, start the daemon from the desktop")
	}
	xgb.Logger.SetOutput(io.Discard)
	conn, err := xgb.NewConn()
	if err != nil {
		return nil, fmt.Errorf("cannot connect to the display (%w); check DISPLAY and XAUTHORITY", err)
	}
	if err := cmp.Or(xtest.Init(conn), composite.Init(conn), res.Init(conn)); err != nil {
		conn.Close()
		return nil, fmt.Errorf("the display lacks an extension (%w); it needs XTEST, Composite and X-Resource", err)
	}
	x := &display{Conn: conn, root: xproto.Setup(conn).DefaultScreen(conn).Root, atoms: map[string]xproto.Atom{}, pongs: make(chan uint32, 8), redirected: map[xproto.Window]bool{}}
	composite.QueryVersion(conn, 0, 4)
	if x.hidden, err = xproto.NewWindowId(conn); err != nil {
		return nil, err
	}
	xproto.CreateWindow(conn, 0, x.hidden, x.root, 0, 0, 1, 1, 0, xproto.WindowClassInputOnly, 0, 0, nil)
	go x.drain(x.atom("_NET_WM_PING"))
	return x, nil
}

func probeDisplay(context.Context) error {
	x, err := openDisplay()
	if err != nil {
		return err
	}
	defer x.Close()
	if len(x.numbers(x.root, "_NET_SUPPORTING_WM_CHECK")) == 0 {
		return errors.New("the display has no window manager; start one, such as openbox")
	}
	return nil
}

func (x *display) drain(ping xproto.Atom) {
	for {
		event, err := x.WaitForEvent()
		if event == nil && err == nil {
			return
		}
		if message, ok := event.(xproto.ClientMessageEvent); ok && message.Data.Data32[0] == uint32(ping) && len(x.pongs) < cap(x.pongs) {
			x.pongs <- message.Data.Data32[1]
		}
	}
}

func (x *display) alive() bool {
	focus, err := xproto.GetInputFocus(x.Conn).Reply()
	return err == nil && focus != nil
}

func (x *display) atom(name string) xproto.Atom {
	if _, known := x.atoms[name]; !known {
		if reply, _ := xproto.InternAtom(x.Conn, false, uint16(len(name)), name).Reply(); reply != nil {
			x.atoms[name] = reply.Atom
		}
	}
	return x.atoms[name]
}

func (x *display) property(w xproto.Window, name string) []byte {
	if reply, _ := xproto.GetProperty(x.Conn, false, w, x.atom(name), xproto.GetPropertyTypeAny, 0, 1<<14).Reply(); reply != nil {
		return reply.Value
	}
	return nil
}

func (x *display) numbers(w xproto.Window, name string) (values []uint32) {
	for data := x.property(w, name); len(data) >= 4; data = data[4:] {
		values = append(values, xgb.Get32(data))
	}
	return values
}

// owner is the pid of the process that made a window, or 0.
func (x *display) owner(w xproto.Window) int {
	reply, _ := res.QueryClientIds(x.Conn, 1, []res.ClientIdSpec{{Client: uint32(w), Mask: res.ClientIdMaskLocalClientPID}}).Reply()
	if w <= xproto.InputFocusPointerRoot || reply == nil || len(reply.Ids) == 0 || len(reply.Ids[0].Value) == 0 {
		return 0
	}
	return int(reply.Ids[0].Value[0])
}

type window struct {
	ID      xproto.Window `json:"id"`
	App     string        `json:"app"`
	Title   string        `json:"title"`
	Focused bool          `json:"focused"`
	Modal   bool          `json:"modal"`
	X       int           `json:"x"`
	Y       int           `json:"y"`
	Width   int           `json:"width"`
	Height  int           `json:"height"`

	pid    int
	mapped bool
	popup  bool // a menu or the like, which the window manager does not know
}

func (w window) bounds() image.Rectangle { return image.Rect(w.X, w.Y, w.X+w.Width, w.Y+w.Height) }

// describe returns false for a window that has gone.
func (x *display) describe(id xproto.Window) (window, bool) {
	geometry, place, attributes := xproto.GetGeometry(x.Conn, xproto.Drawable(id)), xproto.TranslateCoordinates(x.Conn, id, x.root, 0, 0), xproto.GetWindowAttributes(x.Conn, id)
	g, _ := geometry.Reply()
	p, _ := place.Reply()
	a, _ := attributes.Reply()
	if g == nil || p == nil || a == nil {
		return window{}, false
	}
	return window{
		ID: id, X: int(p.DstX), Y: int(p.DstY), Width: int(g.Width), Height: int(g.Height),
		mapped: a.MapState == xproto.MapStateViewable && a.Class == xproto.WindowClassInputOutput, popup: a.OverrideRedirect,
	}, true
}

// windows lists what the window manager manages, topmost first.
func (x *display) windows() (all []window) {
	if x == nil {
		return nil
	}
	active := x.numbers(x.root, "_NET_ACTIVE_WINDOW")
	for _, id := range slices.Backward(x.numbers(x.root, "_NET_CLIENT_LIST_STACKING")) {
		if w, ok := x.describe(xproto.Window(id)); ok {
			w.pid, w.Focused = x.owner(w.ID), slices.Contains(active, id)
			w.Title = strings.ToValidUTF8(cmp.Or(string(x.property(w.ID, "_NET_WM_NAME")), string(x.property(w.ID, "WM_NAME"))), "?")
			w.Modal = slices.Contains(x.numbers(w.ID, "_NET_WM_STATE"), uint32(x.atom("_NET_WM_STATE_MODAL")))
			all = append(all, w)
		}
	}
	return all
}

// stack lists all that is on the screen, bottom first.
func (x *display) stack() (all []window) {
	if tree, _ := xproto.QueryTree(x.Conn, x.root).Reply(); tree != nil {
		for _, id := range tree.Children {
			if w, ok := x.describe(id); ok && w.mapped {
				all = append(all, w)
			}
		}
	}
	return all
}

// ownerAt is the pid whose window would get a click at p.
func (x *display) ownerAt(p point) int {
	for w := x.root; ; {
		reply, _ := xproto.TranslateCoordinates(x.Conn, x.root, w, int16(p[0]), int16(p[1])).Reply()
		if reply == nil || reply.Child == 0 {
			return x.owner(w)
		}
		w = reply.Child
	}
}

func (x *display) focusOwner() int {
	if focus, _ := xproto.GetInputFocus(x.Conn).Reply(); focus != nil {
		return x.owner(focus.Focus)
	}
	return 0
}

// contentOrigin leaves out the shadow that an app draws round its own window.
func (x *display) contentOrigin(w window) point {
	shadow := append(x.numbers(w.ID, "_GTK_FRAME_EXTENTS"), 0, 0, 0)
	return point{float64(w.X) + float64(shadow[0]), float64(w.Y) + float64(shadow[2])}
}

func (x *display) message(to, about xproto.Window, mask uint32, kind string, data ...uint32) {
	event := xproto.ClientMessageEvent{Format: 32, Window: about, Type: x.atom(kind), Data: xproto.ClientMessageDataUnionData32New(append(data, 0, 0, 0, 0)[:5])}
	xproto.SendEvent(x.Conn, false, to, mask, string(event.Bytes()))
}

// catchUp returns once a window's app has handled every event sent before.
func (x *display) catchUp(w xproto.Window) error {
	ping := uint32(x.atom("_NET_WM_PING"))
	if !slices.Contains(x.numbers(w, "WM_PROTOCOLS"), ping) {
		time.Sleep(50 * time.Millisecond) // it cannot be asked
		return nil
	}
	xproto.ChangeWindowAttributes(x.Conn, x.root, xproto.CwEventMask, []uint32{xproto.EventMaskSubstructureNotify | xproto.EventMaskStructureNotify})
	defer xproto.ChangeWindowAttributes(x.Conn, x.root, xproto.CwEventMask, []uint32{0})
	x.pings++
	x.message(w, w, 0, "WM_PROTOCOLS", ping, x.pings, uint32(w))
	for silent, again := time.After(busLimit), time.Tick(retryEvery); ; {
		select {
		case pong := <-x.pongs:
			if pong == x.pings {
				return nil
			}
		case <-again:
			if now, ok := x.describe(w); !ok || !now.mapped { // what was sent has closed it
				return nil
			}
		case <-silent:
			return errNoAnswer
		}
	}
}

func (a *app) ownWindows() []window {
	return slices.DeleteFunc(a.x.windows(), func(w window) bool { return w.pid != a.pid })
}

// front is the window that a person would be dealing with.
func (a *app) front() (window, error) {
	windows := a.ownWindows()
	if len(windows) == 0 {
		return window{}, errNoX11
	}
	return windows[max(0, slices.IndexFunc(windows, func(w window) bool { return w.Modal || uint32(w.ID) == a.window }))], nil
}

// viewed is the window that points refer to: that of the last screenshot, if it
// still is the front one.
func (a *app) viewed() (window, error) {
	w, err := a.front()
	if err == nil && a.shot.ID != 0 && (a.shot.ID != w.ID || a.shot.Width != w.Width || a.shot.Height != w.Height) {
		return w, errors.New("the app's window has changed since the screenshot that points refer to; take another")
	}
	return w, err
}

func (a *app) popups() []window {
	return slices.DeleteFunc(a.x.stack(), func(w window) bool { return !w.popup || a.x.owner(w.ID) != a.pid })
}

// raise gives the app the focus, unless it has it.
func (a *app) raise(c *call) error {
	w, err := a.front()
	if err != nil || a.x.focusOwner() == a.pid && (w.Focused || len(a.popups()) > 0) {
		return err
	}
	return a.raiseUntil(c, w, func() bool { now, _ := a.front(); return now.Focused && a.x.focusOwner() == a.pid })
}

func (a *app) raiseUntil(c *call, w window, met func() bool) error {
	const fromPager = 2 // which a window manager obeys
	a.x.message(a.x.root, w.ID, xproto.EventMaskSubstructureRedirect|xproto.EventMaskSubstructureNotify, "_NET_ACTIVE_WINDOW", fromPager)
	for deadline := time.Now().Add(time.Second); !met(); sleep(c, retryInterval) {
		if time.Now().After(deadline) || c.Err() != nil {
			return cmp.Or(context.Cause(c), errors.New("another window stays in front of the app, so nothing was sent; ask the user to move it"))
		}
	}
	return nil
}
