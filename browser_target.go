package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/chromedp/cdproto/cdp"
)

// A target is resolved anew for each use, in the document that it leads to.
// It is tried again for as long as what is in its way may pass.

const (
	usualLocatorLimit = 3 * time.Second
	retryTargetEvery  = 20 * time.Millisecond
	// searchRootsEvery is how many tries of a locator go by between two searches for closed shadow roots.
	searchRootsEvery = 10
	// settlingTries is how many tries of an index are followed by settling. Its element was there when it was
	// observed, so what is in the way is most likely under way in the page, and may take longer than the limit.
	settlingTries   = 2
	maxShownLocator = 300
)

// withTarget calls try with the document that a target leads to, and with the target as that document reads it.
// If try returns a temporary error, it must not have acted.
func withTarget(c *call, t *tab, on target, try func(d *document, local target) error) error {
	limit := c.timeoutOr(usualLocatorLimit)
	left := t.gate.countdown(limit)
	for tries := 1; ; tries++ {
		// That search is costly, so it is first made on the second try.
		searchRoots := tries%searchRootsEvery == 2
		err := tryTarget(c, t, on, searchRoots, try)
		if err == nil {
			return nil
		}
		if on.Steps == nil {
			switch {
			case !isTemporary(err), tries > settlingTries && left() <= 0:
				return err
			case tries > settlingTries:
				sleep(c, retryTargetEvery)
			case c.op.effect != reads: // A read has left the queue, and only the operation whose turn it is may settle.
				if err := t.activity.settle(c); err != nil {
					return err
				}
			}
			continue
		}

		locator := shortLine(describeSteps(on.Steps), maxShownLocator)
		_, isRefusal := errors.AsType[*pageRefusal](err)
		switch {
		case !isTemporary(err) && isRefusal:
			return fmt.Errorf("%w (locator: %s)", err, locator)
		case !isTemporary(err):
			return err
		case tries == 1:
			// The second try comes at once, and even after a limit of 0.
		case left() <= 0:
			return vendorErrorf("Playwright selector deadline exceeded after %v: %w (locator: %s)", limit, err, locator)
		default:
			sleep(c, retryTargetEvery)
		}
	}
}

func tryTarget(c *call, t *tab, on target, searchRoots bool, try func(*document, target) error) error {
	if err := t.navigation.waitUsable(c); err != nil {
		return err
	}
	start := t.frames.top
	if on.Index != nil {
		var err error
		if start, err = t.indices.frameOf(t, *on.Index); err != nil {
			return err
		}
	}
	d, err := t.frames.enter(c, start)
	if err != nil {
		return err
	}
	d, local, err := d.followFrameSteps(c, on, searchRoots)
	if err != nil {
		return err
	}
	return try(d, local)
}

const frameOfTargetRequest pageRequest[target, cdp.FrameID] = "frameOfTarget"

// followFrameSteps enters the frames that a locator goes through, and returns the rest of the locator.
func (d *document) followFrameSteps(ctx context.Context, on target, searchRoots bool) (*document, target, error) {
	if searchRoots && on.Steps != nil {
		if err := d.reportHiddenNodes(ctx); err != nil {
			return nil, on, err
		}
	}
	at := slices.IndexFunc(on.Steps, func(s step) bool { return s.Kind == stepFrame })
	if at < 0 {
		return d, on, nil
	}
	owner := target{Steps: on.Steps[:at]}
	child, err := d.enterChild(ctx, func() (cdp.FrameID, error) { return frameOfTargetRequest.query(ctx, d, owner) })
	if err != nil {
		return nil, on, err
	}
	on.Steps = on.Steps[at+1:]
	return child.followFrameSteps(ctx, on, searchRoots)
}

// unknownFrame is the page's answer for an <iframe> whose frame it has not been told of.
const unknownFrame cdp.FrameID = "unknown"

// enterChild enters the child frame that the page names when asked. It returns d itself if the page names none.
func (d *document) enterChild(ctx context.Context, askPage func() (cdp.FrameID, error)) (*document, error) {
	if err := d.reportNewFrames(ctx); err != nil {
		return nil, err
	}
	id, err := askPage()
	if err == nil && id == unknownFrame {
		if err := d.reportHiddenNodes(ctx); err != nil {
			return nil, err
		}
		id, err = askPage()
	}
	if err != nil || id == "" {
		return d, err
	}
	var child *frame
	d.tab.withLock(func() { child = d.tab.frames.byID[id] })
	if child == nil {
		return nil, temporaryRefusal("its frame has not loaded")
	}
	return d.tab.frames.enter(ctx, child)
}

// queryAt makes a query of the document that a target leads to, and returns that document too.
func (request pageRequest[A, R]) queryAt(
	c *call, t *tab, on target, argument func(local target) A,
) (result R, at *document, err error) {
	err = withTarget(c, t, on, func(d *document, local target) (err error) {
		at = d
		result, err = request.query(c, d, argument(local))
		return err
	})
	return result, at, err
}

// actAt is queryAt for a request that changes the page.
func (request pageRequest[A, R]) actAt(
	c *call, t *tab, on target, argument func(local target) A,
) (result R, at *document, err error) {
	err = withTarget(c, t, on, func(d *document, local target) (err error) {
		at = d
		result, err = request.act(c, d, local, argument(local))
		return err
	})
	return result, at, err
}

// targetOnly is the argument of a request that takes nothing but its target.
func targetOnly(local target) target { return local }

// enterTop returns the top document, once there is one that can be used.
func enterTop(c *call, t *tab) (top *document, err error) {
	err = withTarget(c, t, target{}, func(d *document, _ target) error {
		top = d
		return nil
	})
	return top, err
}
