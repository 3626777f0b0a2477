//go:build linux

package main

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"slices"
	"time"

	"github.com/jezek/xgb/composite"
	"github.com/jezek/xgb/xproto"
)

// A window is captured from a pixmap of its own, which the server keeps once the window is redirected.
// So a picture has no pixel of another window, even of one that covers it.

const (
	// x11PixelSize is the number of bytes in a pixel of 24 or 32 bits: blue, green, red, and one that is not used.
	x11PixelSize = 4
	// unpaintedColour marks what an app has yet to paint. No app is likely to use it.
	unpaintedColour = 0x7f0181
	// repaintLimit is how long an app may take to paint what was covered.
	repaintLimit = time.Second
)

// capture returns a window's pixels, in the screen's coordinates.
func (s *desktopScreen) capture(ctx context.Context, w appWindow) (*image.RGBA, error) {
	picture, err := s.captureRedirected(ctx, w)
	if err != nil {
		return nil, fmt.Errorf("the window cannot be captured: %w", err)
	}
	return picture, nil
}

func (s *desktopScreen) captureRedirected(ctx context.Context, w appWindow) (*image.RGBA, error) {
	if s.failure != nil {
		return nil, s.failure
	}
	id := xproto.Window(w.id)
	pixmap, err := xproto.NewPixmapId(s.conn)
	if err != nil {
		return nil, err
	}
	isFirstCapture := !s.redirected[id]
	if isFirstCapture {
		composite.RedirectWindow(s.conn, id, composite.RedirectAutomatic)
	}
	defer xproto.FreePixmap(s.conn, pixmap)
	// A window counts as redirected only once its pixmap is known to hold nothing of other windows.
	delete(s.redirected, id)
	if err := x11Check(s, composite.NameWindowPixmapChecked(s.conn, id, pixmap).Check); err != nil {
		return nil, err
	}
	if isFirstCapture && !w.popup {
		if err := s.wipeCovered(w, pixmap); err != nil {
			return nil, err
		}
	}
	s.redirected[id] = true

	pixels, err := s.readWhenPainted(ctx, pixmap, w.bounds.Size())
	if err != nil {
		return nil, err
	}
	const opaque = 0xff
	for pixel := range slices.Chunk(pixels, x11PixelSize) {
		pixel[0], pixel[2] = pixel[2], pixel[0]
		pixel[3] = opaque
	}
	return &image.RGBA{Pix: pixels, Stride: x11PixelSize * w.bounds.Dx(), Rect: w.bounds}, nil
}

// readWhenPainted returns a pixmap's pixels once the app has painted over unpaintedColour, or has had time to.
func (s *desktopScreen) readWhenPainted(ctx context.Context, pixmap xproto.Pixmap, area image.Point) ([]byte, error) {
	const colourPlanes = 0xffffff
	const markedRun = 4 // pixels in a row, which a photograph would not have by chance
	markedPixel := []byte{unpaintedColour & 0xff, unpaintedColour >> 8 & 0xff, unpaintedColour >> 16, 0}
	mark := bytes.Repeat(markedPixel, markedRun)
	drawable := xproto.Drawable(pixmap)
	width, height := uint16(area.X), uint16(area.Y)
	deadline := time.Now().Add(repaintLimit)
	for {
		cookie := xproto.GetImage(s.conn, xproto.ImageFormatZPixmap, drawable, 0, 0, width, height, colourPlanes)
		picture, err := x11Reply(s, cookie.Reply)
		if err != nil {
			return nil, err
		}
		if len(picture.Data) != x11PixelSize*area.X*area.Y {
			return nil, fmt.Errorf("that needs a display of 24 bits, and this one has %d", picture.Depth)
		}
		if !bytes.Contains(picture.Data, mark) || time.Now().After(deadline) {
			return picture.Data, nil
		}
		sleep(ctx, appPollInterval)
		if err := context.Cause(ctx); err != nil {
			return nil, err
		}
	}
}

// wipeCovered has the app paint what other windows cover. A new pixmap starts as a copy of the screen,
// with their pixels in it.
func (s *desktopScreen) wipeCovered(w appWindow, pixmap xproto.Pixmap) error {
	id := xproto.Window(w.id)
	outermost, err := s.outermostAncestor(id)
	if err != nil {
		return err
	}
	pen, err := xproto.NewGcontextId(s.conn)
	if err != nil {
		return err
	}
	xproto.CreateGC(s.conn, pen, xproto.Drawable(pixmap), xproto.GcForeground, []uint32{unpaintedColour})
	defer xproto.FreeGC(s.conn, pen)
	stack := s.stack()
	own := slices.IndexFunc(stack, func(other appWindow) bool { return other.id == uint32(outermost) })
	for _, above := range stack[own+1:] {
		covered := above.bounds.Intersect(w.bounds).Sub(w.bounds.Min)
		if covered.Empty() {
			continue
		}
		area := xproto.Rectangle{
			X:      int16(covered.Min.X),
			Y:      int16(covered.Min.Y),
			Width:  uint16(covered.Dx()),
			Height: uint16(covered.Dy()),
		}
		xproto.PolyFillRectangle(s.conn, xproto.Drawable(pixmap), pen, []xproto.Rectangle{area})
		xproto.ClearArea(s.conn, true, id, area.X, area.Y, area.Width, area.Height)
	}
	return s.failure
}

// outermostAncestor returns the child of the root that holds a window, which is mostly the window manager's frame.
func (s *desktopScreen) outermostAncestor(w xproto.Window) (xproto.Window, error) {
	for {
		family, err := x11Reply(s, xproto.QueryTree(s.conn, w).Reply)
		if err != nil {
			return 0, err
		}
		if family.Parent == s.root {
			return w, nil
		}
		w = family.Parent
	}
}
