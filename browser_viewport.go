package main

import (
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
)

// The viewport of a headless tab. A window that a person sees keeps its own.
const (
	usualViewportWidth  = 1280
	usualViewportHeight = 720
)

func (m *tabManager) applyViewportLocked(t *tab) pendingReply[cdp.Empty] {
	wanted := m.viewport
	if wanted == nil && m.isUnseen() {
		wanted = &size{usualViewportWidth, usualViewportHeight}
	}
	if wanted == nil {
		return cdpSend(t.session, emulation.ClearDeviceMetricsOverride, cdp.Empty{})
	}
	params := emulation.SetDeviceMetricsOverrideParams{Width: int64(wanted.Width), Height: int64(wanted.Height)}
	return cdpSend(t.session, emulation.SetDeviceMetricsOverride, params)
}

type viewportArguments struct {
	Width  float64 `json:"width" range:"1 10000"`
	Height float64 `json:"height" range:"1 10000"`
}

func setViewport(c *call, b *builtin, a viewportArguments) error {
	if a.Width == 0 || a.Height == 0 {
		return argumentErrorf("a viewport needs both a width and a height")
	}
	return b.tabs.changeViewport(c, &size{a.Width, a.Height})
}

func resetViewport(c *call, b *builtin, _ none) error { return b.tabs.changeViewport(c, nil) }

// changeViewport applies to every tab, and to those that open later.
func (m *tabManager) changeViewport(c *call, wanted *size) error {
	replies := map[*tab]pendingReply[cdp.Empty]{}
	m.withLock(func() {
		m.viewport = wanted
		for _, t := range m.tabs {
			if t.managed {
				replies[t] = m.applyViewportLocked(t)
				t.activity.dirty = true
				t.screenshotScale = 1
			}
		}
	})
	for t, reply := range replies {
		if _, err := reply.await(c, t, t.session); err != nil && !hasMovedOn(err) {
			return err
		}
	}
	return nil
}
