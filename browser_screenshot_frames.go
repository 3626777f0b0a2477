package main

import (
	"context"
	"slices"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
)

// A frame that is not approved is hidden by the document around it, in embed/js/page/hidden-frames.js.
// Frames come and navigate while a picture is taken. So the picture is kept only if, afterwards, every document that
// the tab had in that time turns out to have been approved or hidden.

// A frameSighting is a frame as it was at one moment.
type frameSighting struct {
	path []cdp.FrameID // from the top frame down to this one
	site string
}

// A frameWatch lists a tab's frames from the start of a screenshot. The manager's mutex guards it.
type frameWatch struct {
	sightings []frameSighting
	// isTaken is set once the picture is there. A later frame is not in it, but an earlier one's site may come late.
	isTaken bool
}

func (t *tab) beginFrameWatch() *frameWatch {
	watch := &frameWatch{}
	t.withLock(func() {
		t.frameWatch = watch
		for _, f := range t.frames.byID {
			watch.addLocked(f)
		}
	})
	return watch
}

func (t *tab) endFrameWatch() { t.withLock(func() { t.frameWatch = nil }) }

func (watch *frameWatch) addLocked(f *frame) {
	isOfFrame := func(seen frameSighting) bool { return seen.path[len(seen.path)-1] == f.id }
	if f == nil || watch.isTaken && !slices.ContainsFunc(watch.sightings, isOfFrame) {
		return
	}
	seen := frameSighting{site: f.site}
	for ; f != nil; f = f.parent {
		seen.path = append(seen.path, f.id)
	}
	slices.Reverse(seen.path)
	watch.sightings = append(watch.sightings, seen)
}

// watchFramesLocked comes after the event has changed the tab's frames.
func (t *tab) watchFramesLocked(event *cdproto.Message) {
	if watch := t.frameWatch; watch != nil {
		onEvent(event, page.FrameAttached, func(e page.EventFrameAttached) {
			watch.addLocked(t.frames.byID[e.FrameID])
		})
		onEvent(event, page.FrameNavigated, func(e page.EventFrameNavigated) {
			watch.addLocked(t.frames.byID[e.Frame.ID])
		})
	}
}

// A frameCover is what one document was asked to do with its frames, and what came of it.
type frameCover struct {
	Hide []cdp.FrameID `json:"hide"`
	Show []cdp.FrameID `json:"show"` // it hides any other frame that it finds, too

	outcome *coverOutcome // nil if the document has gone
}

type coverOutcome struct {
	Hidden []cdp.FrameID `json:"hidden"` // those of Hide that it found
	Others int           `json:"others"` // how many it hid that were in neither list
	Failed bool          `json:"failed"` // one could not be kept hidden
}

// exposedFrames returns the frames that the picture may show, although they are not approved.
func (s *screenshotSetup) exposedFrames(ctx context.Context, watch *frameWatch) []frameSighting {
	var sightings []frameSighting
	s.tab.withLock(func() {
		// A frame in another process may have loaded before it was set up, with no event.
		for _, f := range s.tab.frames.byID {
			watch.addLocked(f)
		}
		sightings = slices.Clone(watch.sightings)
	})
	return slices.DeleteFunc(slices.Clone(sightings), func(seen frameSighting) bool {
		for depth := 1; depth < len(seen.path); depth++ {
			if s.wasHidden(seen.path[depth-1], seen.path[depth], sightings) {
				return true
			}
		}
		return s.verdicts.isGranted(ctx, s.tab, seen.site)
	})
}

// frameToHide returns the frame that the next try has to hide: the exposed one, or one around it that failed to.
func (s *screenshotSetup) frameToHide(exposed frameSighting) cdp.FrameID {
	for _, id := range exposed.path[1:] {
		if cover := s.covers[id]; cover != nil && cover.outcome != nil && cover.outcome.Failed {
			return id
		}
	}
	return exposed.path[len(exposed.path)-1]
}

func (s *screenshotSetup) wasHidden(parent, child cdp.FrameID, sightings []frameSighting) bool {
	cover := s.covers[parent]
	switch {
	case cover == nil || cover.outcome == nil || cover.outcome.Failed || slices.Contains(cover.Show, child):
		return false
	case slices.Contains(cover.Hide, child):
		return slices.Contains(cover.outcome.Hidden, child)
	}
	// A document does not know the id of a new frame, and does not see one in a new shadow root. So they are counted.
	others := map[cdp.FrameID]bool{}
	for _, seen := range sightings {
		if last := len(seen.path) - 1; last > 0 && seen.path[last-1] == parent {
			others[seen.path[last]] = true
		}
	}
	for _, id := range slices.Concat(cover.Hide, cover.Show) {
		delete(others, id)
	}
	return cover.outcome.Others >= len(others)
}
