package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/page"
)

// A screenshot's pixels are the points that click takes, at any device scale.

type shotRequest struct {
	aim
	Emit     *bool `json:"emit"`
	Annotate bool  `json:"annotate"`
	FullPage bool  `json:"fullPage"`
	Clip     *box  `json:"clip"`
}

type dressing struct {
	Hide     []cdp.FrameID `json:"hide"`
	Annotate bool          `json:"annotate"`
}

type pageMetrics struct {
	View  box     `json:"view"`
	Page  size    `json:"page"`
	Ratio float64 `json:"ratio"`
}

const shotLimit = 15 * time.Second

func (t *tab) screenshot(c *call, r shotRequest) ([]byte, error) {
	err := t.settle(c)
	if err == nil && r.Annotate {
		_, err = t.walk(c, false)
	}
	if err != nil {
		return nil, err
	}
	var dressed []*frame
	defer func() {
		for _, f := range dressed {
			f.post("restoreAfterScreenshot", nil)
		}
	}()
	metrics, err := t.dress(c, t.top, r.Annotate, &dressed)
	if err != nil {
		return nil, err
	}
	area := metrics.View
	if r.Clip != nil {
		area = *r.Clip
	} else if r.FullPage {
		area = box{size: metrics.Page}
	}
	if area.Width < 1 || area.Height < 1 {
		return nil, errors.New("a screenshot needs a width and a height of at least 1")
	}
	scale := shotScale(area.Width, area.Height)
	params := page.CaptureScreenshotParams{Format: "jpeg", Quality: new(int64(shotQuality)), OptimizeForSpeed: new(true), CaptureBeyondViewport: new(area != metrics.View)}
	if area != metrics.View || scale != metrics.Ratio {
		params.Clip = &page.Viewport{X: area.X, Y: area.Y, Width: area.Width, Height: area.Height, Scale: scale / metrics.Ratio}
	}
	if area == metrics.View {
		t.locked(func() { t.scale = scale })
	} else if scale < 1 {
		t.out.note(fmt.Sprintf("the screenshot was shrunk to %.0f%% to fit %d px; use clip for a part at full size", 100*scale, maxShotSide))
	}
	ctx, cancel := context.WithTimeoutCause(c, shotLimit, fmt.Errorf("tab %s drew nothing within %v; is its window minimised?", t.id, shotLimit))
	defer cancel()
	defer time.AfterFunc(t.drawPatience(), func() { send(t.session, page.BringToFront, cdp.Empty{}) }).Stop()
	shot, err := do(ctx, t, t.session, page.CaptureScreenshot, params)
	if err == nil {
		_, err = t.enter(c, t.top) // the page may have moved on to a site that is not approved
	}
	if err == nil && emits(r.Emit) {
		err = t.out.emit(shot.Data)
	}
	if err != nil {
		return nil, err
	}
	return shot.Data, nil
}

// drawPatience is how long a tab may take to draw before it is brought to the
// front: one that lies behind another may never. Where a person would see that,
// it is the last resort.
func (t *tab) drawPatience() time.Duration {
	if t.unseen() {
		return 50 * time.Millisecond
	}
	return 2 * time.Second
}

// dress readies a frame and its children for a screenshot, and adds those that
// it changed to dressed. What is not approved is not shown.
func (t *tab) dress(c *call, live *frame, annotate bool, dressed *[]*frame) (metrics pageMetrics, err error) {
	f, err := t.enter(c, live)
	if err != nil {
		return metrics, err
	}
	children := map[*frame]frame{}
	t.locked(func() {
		for _, child := range t.frames {
			if child.parent == live {
				children[child] = *child
			}
		}
	})
	request := dressing{Hide: []cdp.FrameID{}, Annotate: annotate}
	for child, now := range children {
		if !t.gate.granted(c, now.site) {
			request.Hide = append(request.Hide, child.id)
		} else if now.agent.unique != "" || now.attaching {
			if _, err := t.dress(c, child, annotate, dressed); err != nil && !mayPass(err) {
				return metrics, err
			}
		}
	}
	if len(request.Hide) > 0 {
		if err := t.discover(c, f); err != nil {
			return metrics, err
		}
	}
	if annotate || len(request.Hide) > 0 {
		*dressed = append(*dressed, f)
	}
	return ask[pageMetrics](c, t, f, "prepareScreenshot", request)
}

// usualViewport is that of a headless tab. A window that a person sees keeps its own.
var usualViewport = size{1280, 720}

func (t *tab) applyViewport() pending[cdp.Empty] {
	wanted := t.viewport
	if wanted == nil && t.unseen() {
		wanted = &usualViewport
	}
	if wanted == nil {
		return send(t.session, emulation.ClearDeviceMetricsOverride, cdp.Empty{})
	}
	return send(t.session, emulation.SetDeviceMetricsOverride, emulation.SetDeviceMetricsOverrideParams{Width: int64(wanted.Width), Height: int64(wanted.Height)})
}

func (w *web) setViewport(c *call, wanted struct{ Size *size }) error {
	if s := wanted.Size; s != nil && (min(s.Width, s.Height) < 1 || max(s.Width, s.Height) > 10_000) {
		return errors.New("a viewport's width and height must be from 1 to 10000")
	}
	applied := map[*tab]pending[cdp.Empty]{}
	w.locked(func() {
		w.viewport = wanted.Size
		for _, t := range w.tabs {
			if t.managed {
				applied[t], t.stirred, t.scale = t.applyViewport(), true, 1
			}
		}
	})
	for t, reply := range applied {
		if _, err := get(c, t, t.session, reply); err != nil && !tookEffect(err) {
			return err
		}
	}
	return nil
}
