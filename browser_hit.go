package main

import (
	"cmp"
	"context"
	"errors"

	"github.com/chromedp/cdproto/cdp"
)

// Before the pointer goes anywhere, each document from the target's up to the top one checks that it gets there.

// A hit is where the pointer reaches a target.
type hit struct {
	Points []point `json:"points"` // the best comes first
	// Frame is set if the points are on a child frame, whose document then gets the input.
	Frame cdp.FrameID `json:"frame"`
	// IsOption is set for an option of a <select>, which is chosen with no pointer.
	IsOption bool `json:"option"`
	Scrolled bool `json:"scrolled"`
	// Hidden says why the target cannot be reached. The points are then those at which the pointer may reveal it.
	Hidden string `json:"hidden"`

	documents []*document // from the target's up to the top one
	receiver  *document   // gets the input; it is the target's own, or that of a frame inside the target
	// inReceiver is the best point as the receiver counts it. It is set for a point, and for a target that is a frame.
	inReceiver point
}

// A hitPurpose says what the points are wanted for.
type hitPurpose int

const (
	forPressing hitPurpose = iota // each document then watches where the press lands
	forGrabbing                   // is forPressing, on the target's handle if it has one
	forPointing
	forMeasuring // no pointer follows, so it does not matter what has been drawn
)

func (p hitPurpose) presses() bool { return p == forPressing || p == forGrabbing }

type hitArguments struct {
	target
	Grab   bool        `json:"grab,omitempty"`
	Press  bool        `json:"press"`
	Frame  cdp.FrameID `json:"frame,omitempty"`
	Points []point     `json:"points,omitempty"`
}

const (
	findPointsRequest   pageRequest[hitArguments, hit] = "findPoints"
	mapFromFrameRequest pageRequest[hitArguments, hit] = "mapFromFrame"
	frameAtRequest      pageRequest[target, hit]       = "frameAt"
	waitForPaintRequest pageRequest[none, none]        = "waitForPaint"
)

// reach scrolls to a target and returns where the pointer reaches it, trying for as long as that can help.
func reach(c *call, t *tab, on target) (found hit, err error) {
	err = withTarget(c, t, on, func(d *document, local target) (err error) {
		found, err = d.findHit(c, local, forPointing)
		return err
	})
	return found, err
}

func (d *document) findHit(ctx context.Context, on target, purpose hitPurpose) (hit, error) {
	if on.Point != nil {
		return d.hitAtPoint(ctx, d.tab.pointInViewport(*on.Point))
	}
	if err := d.reportNewFrames(ctx); err != nil {
		return hit{}, err
	}
	request := hitArguments{target: on, Press: purpose.presses(), Grab: purpose == forGrabbing}
	found, err := findPointsRequest.query(ctx, d, request)
	if err != nil || found.IsOption {
		return found, err
	}
	if found.Hidden != "" {
		return hit{}, d.reveal(ctx, found)
	}
	return d.completeHit(ctx, found, purpose, on.Force)
}

// pointInViewport turns a pixel of the last screenshot into a point of the top document.
func (t *tab) pointInViewport(pixel point) point {
	var scale float64
	t.withLock(func() { scale = t.screenshotScale })
	return point{pixel[0] / scale, pixel[1] / scale}
}

// localize follows a target that is a point into the frame that is there. Any other target is d's own.
func (d *document) localize(ctx context.Context, on target) (target, *document, error) {
	if on.Point == nil {
		return on, d, nil
	}
	found, err := d.findHit(ctx, on, forPointing)
	return target{Point: &found.inReceiver}, found.receiver, err
}

// reveal moves the pointer to where it may reveal a hidden target, and returns the refusal that leads to another try.
func (d *document) reveal(ctx context.Context, around hit) error {
	around, err := d.completeHit(ctx, around, forPointing, false)
	if err == nil {
		err = movePointerTo(ctx, around)
	}
	return cmp.Or(err, temporaryRefusal(oneLine(around.Hidden)))
}

// completeHit follows a hit that d has found into the frame that it is on, if any, and up to the top document.
func (d *document) completeHit(ctx context.Context, found hit, purpose hitPurpose, force bool) (hit, error) {
	found.receiver = d
	if found.Frame != "" {
		inner, err := d.hitAtPoint(ctx, found.Points[0])
		if err != nil {
			return hit{}, err
		}
		found.receiver, found.inReceiver = inner.receiver, inner.inReceiver
	}
	return d.mapToTop(ctx, found, purpose, force)
}

// mapToTop turns the points of a hit in d into those of the top document, and keeps those that nothing covers.
func (d *document) mapToTop(ctx context.Context, found hit, purpose hitPurpose, force bool) (hit, error) {
	found.documents = []*document{d}
	for child := d; child.parent != nil; {
		parent, err := d.tab.frames.enter(ctx, child.parent)
		if err != nil {
			return found, err
		}
		if err := parent.reportNewFrames(ctx); err != nil {
			return found, err
		}
		// A scroll reaches another process late, and the browser routes input by what was last drawn.
		crossesProcess := parent.isolated.session != child.isolated.session
		crossedProcess := d.isolated.session != child.isolated.session
		if crossesProcess && purpose != forMeasuring {
			if err := parent.waitForPaint(ctx); err != nil {
				return found, err
			}
		}
		mapped, err := mapFromFrameRequest.query(ctx, parent, hitArguments{
			target: target{Force: force},
			Press:  purpose.presses(),
			Frame:  child.frame.id,
			Points: found.Points,
		})
		if err == nil && mapped.Scrolled && purpose != forMeasuring && (crossesProcess || crossedProcess) {
			err = parent.waitForPaint(ctx)
		}
		if err != nil {
			return found, err
		}
		found.Points = mapped.Points
		found.documents = append(found.documents, parent)
		child = parent
	}
	return found, nil
}

func (d *document) waitForPaint(ctx context.Context) error {
	_, err := waitForPaintRequest.query(ctx, d, none{})
	return err
}

// checkUncovered fails if a parent of d covers the target. Whatever else is wrong with it is for d itself to say.
func (d *document) checkUncovered(ctx context.Context, on target) error {
	if d.parent == nil || on.Force {
		return nil
	}
	on.Force = true
	found, err := findPointsRequest.query(ctx, d, hitArguments{target: on})
	if _, isRefusal := errors.AsType[*pageRefusal](err); isRefusal {
		return nil
	}
	if err != nil {
		return err
	}
	_, err = d.mapToTop(ctx, found, forMeasuring, false)
	return err
}

// hitAtPoint makes sure that a point of d is on the screen, and in no frame that is not approved.
func (d *document) hitAtPoint(ctx context.Context, at point) (hit, error) {
	var found hit
	child, err := d.enterChild(ctx, func() (_ cdp.FrameID, err error) {
		found, err = frameAtRequest.query(ctx, d, target{Point: &at})
		return found.Frame, err
	})
	if err != nil {
		return hit{}, err
	}
	if child == d {
		found.documents = []*document{d}
		found.receiver, found.inReceiver = d, at
	} else if found, err = child.hitAtPoint(ctx, found.Points[0]); err != nil {
		return hit{}, err
	}
	found.Points = []point{at}
	return found, nil
}
