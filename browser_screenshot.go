package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
)

// A screenshot's pixels are the points that click takes, at any device scale.

const (
	screenshotLimit = 15 * time.Second
	// A tab that lies behind another may never draw, so after these times it is brought to the front.
	// Where a person would see that, it is the last resort.
	unseenDrawPatience = 50 * time.Millisecond
	seenDrawPatience   = 2 * time.Second
)

type prepareArguments struct {
	Hide     []cdp.FrameID   `json:"hide"`
	Annotate bool            `json:"annotate"`
	Systems  []writingSystem `json:"systems"`
	Clip     *box            `json:"clip,omitempty"`
	FullPage bool            `json:"fullPage"`
}

type pageMetrics struct {
	View       box     `json:"view"`
	Area       box     `json:"area"` // what the screenshot is of
	PixelRatio float64 `json:"ratio"`
	// WithoutFont names the writing systems whose text is drawn as boxes.
	WithoutFont []string `json:"withoutFont"`
}

const (
	prepareScreenshotRequest pageRequest[prepareArguments, pageMetrics] = "prepareScreenshot"
	restoreRequest           pageRequest[none, none]                    = "restoreAfterScreenshot"
)

// A screenshotSetup changes a tab's documents for the time of one screenshot.
type screenshotSetup struct {
	tab         *tab
	options     screenshotOptions
	changed     []*document
	withoutFont []string
}

func (t *tab) screenshot(c *call, options screenshotOptions) ([]byte, error) {
	if options.Clip != nil && (options.Clip.Width < 1 || options.Clip.Height < 1) {
		return nil, argumentErrorf("clip needs a width and a height of at least 1")
	}
	err := t.activity.settle(c)
	if err == nil && options.Annotate {
		_, err = walkTab(c, t, false)
	}
	if err != nil {
		return nil, err
	}
	setup := &screenshotSetup{tab: t, options: options}
	defer setup.restore()
	metrics, err := setup.prepare(c, t.frames.top)
	if err != nil {
		return nil, err
	}

	image, err := capture(c, t, metrics)
	if err != nil {
		return nil, err
	}
	// The page may have moved on to a site that is not approved.
	if _, err := t.frames.enter(c, t.frames.top); err != nil {
		return nil, err
	}
	setup.noteMissingFonts(c)
	return image, nil
}

func (s *screenshotSetup) noteMissingFonts(c *call) {
	if len(s.withoutFont) == 0 {
		return
	}
	missing := slices.DeleteFunc(slices.Clone(writingSystems), func(system writingSystem) bool {
		return !slices.Contains(s.withoutFont, system.Name)
	})
	advice := thisMachine().fontInstallAdvice(missing)
	if s.tab.manager.settings.Browser.CDPURL != "" {
		advice = "install the Noto fonts for them where the browser runs"
	}
	c.note(fmt.Sprintf("the screenshot shows boxes for %s, for which the machine has no font; "+
		"the tree has the text, or %s", namesOfSystems(missing), advice))
}

func capture(c *call, t *tab, metrics pageMetrics) ([]byte, error) {
	area := metrics.Area
	if area.Width < 1 || area.Height < 1 {
		return nil, errors.New("a screenshot needs a width and a height of at least 1")
	}
	isViewport := area == metrics.View
	scale := shotScale(area.Width, area.Height)
	if isViewport {
		t.withLock(func() { t.screenshotScale = scale })
	} else if scale < 1 {
		c.note(fmt.Sprintf("the screenshot was shrunk to %.0f%% to fit %d px; use clip for a part at full size",
			100*scale, maxShotSide))
	}
	params := page.CaptureScreenshotParams{
		Format:                "jpeg",
		Quality:               new(int64(shotQuality)),
		OptimizeForSpeed:      new(true),
		CaptureBeyondViewport: new(!isViewport),
	}
	if !isViewport || scale != metrics.PixelRatio {
		params.Clip = &page.Viewport{
			X: area.X, Y: area.Y, Width: area.Width, Height: area.Height, Scale: scale / metrics.PixelRatio,
		}
	}

	ctx, cancel := context.WithTimeoutCause(c, screenshotLimit,
		fmt.Errorf("tab %s drew nothing within %v; is its window minimised?", t.id, screenshotLimit))
	defer cancel()
	patience := seenDrawPatience
	if t.manager.isUnseen() {
		patience = unseenDrawPatience
	}
	bringToFront := time.AfterFunc(patience, func() { cdpSend(t.session, page.BringToFront, cdp.Empty{}) })
	defer bringToFront.Stop()
	shot, err := cdpCall(ctx, t, t.session, page.CaptureScreenshot, params)
	return shot.Data, err
}

// prepare readies a frame and its children. A frame that is not approved is hidden.
func (s *screenshotSetup) prepare(ctx context.Context, f *frame) (pageMetrics, error) {
	t := s.tab
	d, err := t.frames.enter(ctx, f)
	if err != nil {
		return pageMetrics{}, err
	}
	children := map[*frame]frame{} // each as it is now
	t.withLock(func() {
		for _, child := range t.frames.childrenLocked(f) {
			children[child] = *child
		}
	})

	arguments := prepareArguments{Hide: []cdp.FrameID{}, Annotate: s.options.Annotate, Systems: writingSystems}
	if f == t.frames.top {
		arguments.Clip = s.options.Clip
		arguments.FullPage = s.options.FullPage
	}
	for child, now := range children {
		switch {
		case !t.gate.isGranted(ctx, now.site):
			arguments.Hide = append(arguments.Hide, child.id)
		case now.isolated.exists() || now.attaching:
			if _, err := s.prepare(ctx, child); err != nil && !isTemporary(err) {
				return pageMetrics{}, err
			}
		}
	}
	if len(arguments.Hide) > 0 {
		if err := d.reportHiddenNodes(ctx); err != nil {
			return pageMetrics{}, err
		}
	}
	if s.options.Annotate || len(arguments.Hide) > 0 {
		s.changed = append(s.changed, d)
	}
	metrics, err := prepareScreenshotRequest.query(ctx, d, arguments)
	s.withoutFont = append(s.withoutFont, metrics.WithoutFont...)
	return metrics, err
}

func (s *screenshotSetup) restore() {
	for _, d := range s.changed {
		restoreRequest.send(d, none{})
	}
}
