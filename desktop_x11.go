//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/jezek/xgb"
	"github.com/jezek/xgb/composite"
	"github.com/jezek/xgb/res"
	"github.com/jezek/xgb/xproto"
	"github.com/jezek/xgb/xtest"
)

// A desktopScreen is the connection to the X server. Its zero value is not yet connected.
//
// Any request may fail because its window has gone, so most methods just return a zero value then.
// A failure of the connection itself is kept until the next connect, and err returns it.
type desktopScreen struct {
	conn    *xgb.Conn // nil if there is no display
	failure error
	// overdue is closed when the reply that the server owes has come. It is nil unless the server has stalled.
	overdue <-chan struct{}
	// dial is the attempt to connect that is under way, which a stalled server may finish in a later call.
	dial func() (*xgb.Conn, error)

	root       xproto.Window
	unmapped   xproto.Window // a window of cuad's own that is never shown
	atoms      map[string]xproto.Atom
	redirected map[xproto.Window]bool // the windows that have a pixmap of their own
	lastPing   uint32
	pongs      chan uint32
}

// screenAnswerLimit is how long the X server may take over a reply, the largest being a window's pixels.
const screenAnswerLimit = 5 * time.Second

var errScreenStalled = errors.New("the display did not answer")

// x11Reply waits for a reply, which xgb would do for ever. Once the connection has failed, it fails at once.
// It takes no context, since the keyboard has to be put back also after a call was cut short.
func x11Reply[R any](s *desktopScreen, receive func() (R, error)) (R, error) {
	var nothing R
	if s.failure != nil {
		return nothing, s.failure
	}
	var received R
	var err error
	arrived := make(chan struct{})
	go func() {
		defer close(arrived)
		received, err = receive()
	}()
	if !s.awaitServer(arrived) {
		return nothing, s.failure
	}
	if errors.Is(err, io.EOF) {
		s.failure = fmt.Errorf("the display has gone: %w", err)
		return nothing, s.failure
	}
	return received, err
}

// awaitServer reports whether a reply has arrived in time, and else marks the server as stalled.
func (s *desktopScreen) awaitServer(arrived <-chan struct{}) bool {
	select {
	case <-arrived:
		return true
	case <-time.After(screenAnswerLimit):
		s.overdue = arrived
		s.failure = fmt.Errorf("%w within %v; its X server may be busy or stopped", errScreenStalled, screenAnswerLimit)
		return false
	}
}

// x11Check is x11Reply for a request that has no reply, but may be refused.
func x11Check(s *desktopScreen, outcome func() error) error {
	_, err := x11Reply(s, func() (struct{}, error) { return struct{}{}, outcome() })
	return err
}

// connect checks that the connection works, or makes a new one.
//
// It keeps a stalled connection, and sends nothing more on it until the server has caught up. That way the
// requests that release keys and restore the keymap still take effect when the server goes on.
func (s *desktopScreen) connect() error {
	if s.overdue != nil && !s.awaitServer(s.overdue) {
		return s.failure
	}
	s.overdue = nil
	s.failure = nil
	if s.conn != nil {
		_, err := x11Reply(s, xproto.GetInputFocus(s.conn).Reply)
		if err == nil || errors.Is(err, errScreenStalled) {
			return err
		}
		s.close()
		s.failure = nil
	}
	s.failure = s.open()
	return s.failure
}

func (s *desktopScreen) open() error {
	if s.dial == nil {
		s.dial = sync.OnceValues(dialX11)
	}
	conn, err := x11Reply(s, s.dial)
	if errors.Is(err, errScreenStalled) {
		return err
	}
	s.dial = nil
	if err != nil {
		return err
	}
	unmapped, err := xproto.NewWindowId(conn)
	if err != nil {
		conn.Close()
		return fmt.Errorf("the display gives out no window: %w", err)
	}
	*s = desktopScreen{
		conn:       conn,
		root:       xproto.Setup(conn).DefaultScreen(conn).Root,
		unmapped:   unmapped,
		atoms:      map[string]xproto.Atom{},
		redirected: map[xproto.Window]bool{},
		pongs:      make(chan uint32, maxUnreadPongs),
	}
	const compositeMajor, compositeMinor = 0, 4
	composite.QueryVersion(conn, compositeMajor, compositeMinor)
	xproto.CreateWindow(conn, 0, unmapped, s.root, 0, 0, 1, 1, 0, xproto.WindowClassInputOnly, 0, 0, nil)
	go readX11Events(conn, s.pongs)
	return nil
}

func dialX11() (*xgb.Conn, error) {
	if os.Getenv("DISPLAY") == "" {
		return nil, withFix(errors.New("DISPLAY is not set"), startFromDesktop)
	}
	xgb.Logger.SetOutput(io.Discard)
	conn, err := xgb.NewConn()
	if err != nil {
		return nil, withFix(fmt.Errorf("cannot connect to the display (%w)", err), "check DISPLAY and XAUTHORITY")
	}
	for _, initExtension := range []func(*xgb.Conn) error{xtest.Init, composite.Init, res.Init} {
		if err := initExtension(conn); err != nil {
			conn.Close()
			cause := fmt.Errorf("the display lacks an extension (%w)", err)
			return nil, withFix(cause, "it needs XTEST, Composite and X-Resource")
		}
	}
	return conn, nil
}

func (s *desktopScreen) close() {
	if s.conn != nil {
		s.conn.Close()
	}
	s.conn = nil
}

func (s *desktopScreen) isConnected() bool { return s.conn != nil }

// err returns the failure of the connection, if it has failed since connect.
func (s *desktopScreen) err() error { return s.failure }

// seesAllWindows reports whether every app's windows are listed. Under Wayland, only those on XWayland are.
func (s *desktopScreen) seesAllWindows() bool {
	return s.isConnected() && os.Getenv("WAYLAND_DISPLAY") == ""
}

// errNoWindow is the error of whatever needs a window and finds none.
func (s *desktopScreen) errNoWindow() error {
	const wayland = "under Wayland only the tree and actions by index work, " +
		"unless the app runs on XWayland (GDK_BACKEND=x11, QT_QPA_PLATFORM=xcb)"
	if !s.isConnected() {
		return fmt.Errorf("that needs an X11 window, and there is no display (%w); %s", s.failure, wayland)
	}
	return errors.New("that needs an X11 window, and the app has none showing; " + wayland)
}

func probeDisplay(context.Context) error {
	var s desktopScreen
	if err := s.connect(); err != nil {
		return err
	}
	defer s.close()
	if len(s.numbers(s.root, "_NET_SUPPORTING_WM_CHECK")) == 0 && s.failure == nil {
		return withFix(errors.New("the display has no window manager"), "start one, such as openbox")
	}
	return s.failure
}

func (s *desktopScreen) atom(name string) xproto.Atom {
	if known, ok := s.atoms[name]; ok {
		return known
	}
	interned, err := x11Reply(s, xproto.InternAtom(s.conn, false, uint16(len(name)), name).Reply)
	if err != nil {
		return xproto.AtomNone
	}
	s.atoms[name] = interned.Atom
	return interned.Atom
}

func (s *desktopScreen) property(w xproto.Window, name string) []byte {
	const maxWords = 1 << 14
	cookie := xproto.GetProperty(s.conn, false, w, s.atom(name), xproto.GetPropertyTypeAny, 0, maxWords)
	found, err := x11Reply(s, cookie.Reply)
	if err != nil {
		return nil
	}
	return found.Value
}

// numbers reads a property that is a list of 32-bit values.
func (s *desktopScreen) numbers(w xproto.Window, name string) []uint32 {
	const wordSize = 4
	var values []uint32
	for data := s.property(w, name); len(data) >= wordSize; data = data[wordSize:] {
		values = append(values, xgb.Get32(data))
	}
	return values
}

// An x11Message is a client message, as window managers and apps exchange them.
type x11Message struct {
	about xproto.Window
	name  string
	data  [5]uint32
}

func (s *desktopScreen) sendMessage(to xproto.Window, eventMask uint32, m x11Message) {
	const bitsInValue = 32
	sent := xproto.ClientMessageEvent{
		Format: bitsInValue,
		Window: m.about,
		Type:   s.atom(m.name),
		Data:   xproto.ClientMessageDataUnionData32New(m.data[:]),
	}
	xproto.SendEvent(s.conn, false, to, eventMask, string(sent.Bytes()))
}

// maxUnreadPongs leaves room for the late answers to pings that were given up on.
const maxUnreadPongs = 8

// readX11Events passes on the answers to pings, and drops all other events, until the connection ends.
// xgb stops reading replies if its events are not taken.
func readX11Events(conn *xgb.Conn, pongs chan<- uint32) {
	var pingAtom uint32
	if interned, err := xproto.InternAtom(conn, false, uint16(len(x11Ping)), x11Ping).Reply(); err == nil {
		pingAtom = uint32(interned.Atom)
	}
	for {
		received, err := conn.WaitForEvent()
		if received == nil && err == nil {
			return
		}
		if m, ok := received.(xproto.ClientMessageEvent); ok && m.Data.Data32[0] == pingAtom {
			select {
			case pongs <- m.Data.Data32[1]:
			default:
			}
		}
	}
}

const x11Ping = "_NET_WM_PING"

// catchUp returns once a window's app has handled every event that was sent before. The name is for the error.
func (s *desktopScreen) catchUp(w xproto.Window, appName string) error {
	pingAtom := uint32(s.atom(x11Ping))
	if !slices.Contains(s.numbers(w, "WM_PROTOCOLS"), pingAtom) {
		const timeToCatchUp = 50 * time.Millisecond
		time.Sleep(timeToCatchUp) // The app cannot be asked.
		return s.failure
	}
	// An app sends its answer to the root window, where only those get it who have asked for these events.
	s.listenAtRoot(xproto.EventMaskSubstructureNotify | xproto.EventMaskStructureNotify)
	defer s.listenAtRoot(xproto.EventMaskNoEvent)
	s.lastPing++
	question := x11Message{about: w, name: "WM_PROTOCOLS", data: [5]uint32{pingAtom, s.lastPing, uint32(w)}}
	s.sendMessage(w, xproto.EventMaskNoEvent, question)

	timeUp := time.After(appAnswerLimit)
	poll := time.Tick(appPollInterval)
	for {
		select {
		case pong := <-s.pongs:
			if pong == s.lastPing {
				return nil
			}
		case <-poll:
			// What was sent may have closed the window.
			if current, found := s.describe(w); !found || !current.showing {
				return s.failure
			}
		case <-timeUp:
			return noAnswerFrom(appName)
		}
	}
}

func (s *desktopScreen) listenAtRoot(eventMask uint32) {
	xproto.ChangeWindowAttributes(s.conn, s.root, xproto.CwEventMask, []uint32{eventMask})
}
