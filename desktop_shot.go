package main

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/draw"
	"slices"
	"time"

	"github.com/jezek/xgb/composite"
	"github.com/jezek/xgb/xproto"
)

// A screenshot shows the app's front window and its open menus, and nothing of
// any other app, also where one covers it.

func (a *app) screenshot(c *call, r shotRequest) ([]byte, error) {
	if !a.acted.IsZero() {
		if _, err := a.settle(c); err != nil {
			return nil, err
		}
	}
	front, err := a.front()
	if err != nil {
		return nil, err
	} else if !front.mapped {
		return nil, errors.New("the app's window is minimised or on another workspace; a key press brings it back")
	}
	picture := image.NewRGBA(front.bounds())
	for _, w := range append([]window{front}, a.popups()...) {
		layer, err := a.x.capture(c, w)
		if err != nil && w == front {
			return nil, err
		} else if err == nil {
			draw.Draw(picture, layer.Rect, layer, layer.Rect.Min, draw.Src)
		}
	}
	data, scale, err := encodeShot(picture)
	if err == nil && emits(r.Emit) {
		err = a.out.emit(data)
	}
	a.shot, a.scale = front, scale
	return data, err
}

// unpainted is a colour that no app is likely to use.
const unpainted = 0x7f0181

// capture reads a window from a pixmap of its own, in the screen's coordinates.
func (x *display) capture(c *call, w window) (*image.RGBA, error) {
	fresh := !x.redirected[w.ID]
	if fresh {
		composite.RedirectWindow(x.Conn, w.ID, composite.RedirectAutomatic)
		x.redirected[w.ID] = true
	}
	pixmap, err := xproto.NewPixmapId(x.Conn)
	if err == nil {
		err = composite.NameWindowPixmapChecked(x.Conn, w.ID, pixmap).Check()
	}
	if err != nil {
		delete(x.redirected, w.ID)
		return nil, fmt.Errorf("the window cannot be captured: %w", err)
	}
	defer xproto.FreePixmap(x.Conn, pixmap)
	if fresh && !w.popup {
		x.wipeCovered(w, pixmap)
	}
	mark := bytes.Repeat([]byte{unpainted & 0xff, unpainted >> 8 & 0xff, unpainted >> 16, 0}, 4)
	for deadline := time.Now().Add(time.Second); ; sleep(c, retryEvery) {
		reply, err := xproto.GetImage(x.Conn, xproto.ImageFormatZPixmap, xproto.Drawable(pixmap), 0, 0, uint16(w.Width), uint16(w.Height), 0xffffff).Reply()
		if reply == nil || len(reply.Data) != 4*w.Width*w.Height {
			return nil, fmt.Errorf("the window cannot be captured, which needs a display of 24 bits: %w", err)
		}
		if bytes.Contains(reply.Data, mark) && time.Now().Before(deadline) {
			continue
		}
		for p := reply.Data; len(p) > 0; p = p[4:] {
			p[0], p[2], p[3] = p[2], p[0], 0xff
		}
		return &image.RGBA{Pix: reply.Data, Stride: 4 * w.Width, Rect: w.bounds()}, nil
	}
}

// wipeCovered has the app paint what other windows cover. A new pixmap starts as
// a copy of the screen, with their pixels in it.
func (x *display) wipeCovered(w window, pixmap xproto.Pixmap) {
	frame := w.ID
	for {
		tree, _ := xproto.QueryTree(x.Conn, frame).Reply()
		if tree == nil || tree.Parent == x.root {
			break
		}
		frame = tree.Parent
	}
	pen, _ := xproto.NewGcontextId(x.Conn)
	xproto.CreateGC(x.Conn, pen, xproto.Drawable(pixmap), xproto.GcForeground, []uint32{unpainted})
	defer xproto.FreeGC(x.Conn, pen)
	stack := x.stack()
	for _, above := range stack[slices.IndexFunc(stack, func(other window) bool { return other.ID == frame })+1:] {
		if r := above.bounds().Intersect(w.bounds()).Sub(w.bounds().Min); !r.Empty() {
			area := xproto.Rectangle{X: int16(r.Min.X), Y: int16(r.Min.Y), Width: uint16(r.Dx()), Height: uint16(r.Dy())}
			xproto.PolyFillRectangle(x.Conn, xproto.Drawable(pixmap), pen, []xproto.Rectangle{area})
			xproto.ClearArea(x.Conn, true, w.ID, area.X, area.Y, area.Width, area.Height)
		}
	}
}
