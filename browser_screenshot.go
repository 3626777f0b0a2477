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

	// maxScreenshotTries allows for frames that come or navigate while the picture is taken.
	maxScreenshotTries = 5
)

type prepareArguments struct {
	Cover    *frameCover     `json:"cover,omitempty"`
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
	waitForCoverDrawnRequest pageRequest[none, none]                    = "waitForCoverDrawn"
	restoreRequest           pageRequest[none, coverOutcome]            = "restoreAfterScreenshot"
)

// A screenshotSetup changes a tab's documents for the time of one screenshot.
type screenshotSetup struct {
	tab      *tab
	options  screenshotOptions
	verdicts siteVerdicts
	// distrusted has the frames that were exposed in an earlier try. After one, every document watches for new frames.
	distrusted  map[cdp.FrameID]bool
	changed     []*document
	covers      map[cdp.FrameID]*frameCover // by the frame of the document that has each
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
	distrusted := map[cdp.FrameID]bool{}
	for tries := 1; ; tries++ {
		setup := &screenshotSetup{
			tab:        t,
			options:    options,
			verdicts:   siteVerdicts{},
			distrusted: distrusted,
			covers:     map[cdp.FrameID]*frameCover{},
		}
		image, exposed, err := setup.take(c)
		if err != nil {
			return nil, err
		}
		if len(exposed) == 0 {
			setup.noteMissingFonts(c)
			return image, nil
		}
		if site := exposed[0].site; tries == maxScreenshotTries {
			return nil, fmt.Errorf("no screenshot was taken, since a frame of %s, which is not approved, could not be "+
				"kept out of it; use the tree, or ask with: %s", site, requestAccessCode(site))
		}
		for _, seen := range exposed {
			distrusted[setup.frameToHide(seen)] = true
		}
	}
}

// take makes one try. Its picture must not be used if any frame was exposed.
func (s *screenshotSetup) take(c *call) (image []byte, exposed []frameSighting, err error) {
	t := s.tab
	metrics, err := s.prepare(c, t.frames.top)
	watch := t.beginFrameWatch()
	defer t.endFrameWatch()
	if err == nil {
		image, err = capture(c, t, metrics)
	}
	t.withLock(func() { watch.isTaken = true })
	s.restore(c)
	if err != nil {
		return nil, nil, err
	}
	// The page may have moved on to a site that is not approved.
	if _, err := t.frames.enter(c, t.frames.top); err != nil {
		return nil, nil, err
	}
	return image, s.exposedFrames(c, watch), nil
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
	cover, err := s.prepareChildren(ctx, f)
	if err != nil {
		return pageMetrics{}, err
	}
	arguments := prepareArguments{Annotate: s.options.Annotate, Systems: writingSystems}
	if f == t.frames.top {
		arguments.Clip = s.options.Clip
		arguments.FullPage = s.options.FullPage
	}
	if len(cover.Hide) > 0 || len(s.distrusted) > 0 {
		if err := d.reportHiddenNodes(ctx); err != nil {
			return pageMetrics{}, err
		}
		arguments.Cover = cover
		s.covers[f.id] = cover
	}
	if s.options.Annotate || arguments.Cover != nil {
		s.changed = append(s.changed, d)
	}
	metrics, err := prepareScreenshotRequest.query(ctx, d, arguments)
	s.withoutFont = append(s.withoutFont, metrics.WithoutFont...)
	// A screenshot waits only for the top document's process to draw.
	if err == nil && arguments.Cover != nil && d.isolated.session != t.session {
		_, err = waitForCoverDrawnRequest.query(ctx, d, none{})
	}
	return metrics, err
}

// prepareChildren readies the children of a frame that may be shown, and says which those are.
func (s *screenshotSetup) prepareChildren(ctx context.Context, f *frame) (*frameCover, error) {
	t := s.tab
	children := map[*frame]frame{} // each as it is now
	t.withLock(func() {
		for _, child := range t.frames.childrenLocked(f) {
			children[child] = *child
		}
	})
	cover := &frameCover{Hide: []cdp.FrameID{}, Show: []cdp.FrameID{}}
	for child, now := range children {
		if s.distrusted[child.id] || !s.verdicts.isGranted(ctx, t, now.site) {
			cover.Hide = append(cover.Hide, child.id)
			continue
		}
		cover.Show = append(cover.Show, child.id)
		if !now.isolated.exists() && !now.attaching {
			continue
		}
		// A child that has just left for another site is found out when the picture is judged.
		if _, err := s.prepare(ctx, child); err != nil && !isTemporary(err) && t.siteOfFrame(child.id) == now.site {
			return nil, err
		}
	}
	return cover, nil
}

// restore undoes the changes, and learns what each document has hidden.
func (s *screenshotSetup) restore(ctx context.Context) {
	for _, d := range s.changed {
		reply := restoreRequest.send(d, none{})
		if cover := s.covers[d.frame.id]; cover != nil {
			// With no outcome, the document's frames count as exposed.
			cover.outcome, _ = decodePageAnswer[*coverOutcome](reply.await(ctx, s.tab, d.isolated.session))
		}
	}
}
