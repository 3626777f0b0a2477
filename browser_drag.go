package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
)

// A drag goes as a person's does: press the source, hold it, lift it, scroll to the destination, rest there and let
// go. If the page begins one of HTML's own drags, the browser makes that drag's events of the same moves.

const (
	// dragHold is the least time for which the source is held. Many lists take a shorter press for a click.
	dragHold = 300 * time.Millisecond
	// dragLift is how far the pointer moves to lift the source, in pixels. Lists ask for up to 10.
	dragLift = 12
	// dragBeat is how often a list that polls looks at where the pointer is.
	dragBeat = 50 * time.Millisecond
	// dragRestBeats is for how many beats the pointer rests on the destination, while the rows make way. Settling
	// would be too long: a folder opens when something is held over it.
	dragRestBeats = 4
)

type watchSourceArguments struct {
	Point          *point `json:"point,omitempty"`
	HasDestination bool   `json:"hasDestination"` // the destination is in the same document
}

const (
	markDestinationRequest  pageRequest[target, cdp.FrameID]        = "markDestination"
	watchSourceRequest      pageRequest[watchSourceArguments, none] = "watchSource"
	pressOutcomeRequest     pageRequest[none, pressOutcome]         = "pressOutcome"
	findDropPointsRequest   pageRequest[none, hit]                  = "findDropPoints"
	correctDropPointRequest pageRequest[none, hit]                  = "correctDropPoint"
	abandonDragRequest      pageRequest[none, none]                 = "abandonDrag"
	dragOutcomeRequest      pageRequest[none, dragOutcome]          = "dragOutcome"
)

// A tabDrag is one drag in a tab.
type tabDrag struct {
	tab                 *tab
	from, to            target
	source, destination *document

	gesture   *gesture
	start, at point // where the button went down, and where the pointer is
}

func (t *tab) drag(c *call, from, to target) error {
	drag := &tabDrag{tab: t, from: from, to: to}
	defer drag.stopWatching()
	err := withTarget(c, t, to, func(d *document, local target) error { return drag.markDestination(c, d, local) })
	if err != nil {
		return err
	}
	err = withTarget(c, t, from, func(d *document, local target) error { return drag.press(c, d, local) })
	if err != nil {
		return err
	}
	if err := drag.carry(c); err != nil {
		drag.abandon(c)
		return fmt.Errorf("the drag was given up: %w", err)
	}
	requestsBefore := drag.requestCount()
	drag.release()
	if err := drag.gesture.wait(c); err != nil {
		return err
	}
	if err := drag.settle(c); err != nil {
		return err
	}
	return drag.judge(c, drag.requestCount() != requestsBefore)
}

// markDestination follows the destination into the frame that it is, or is in, and has that document remember it.
func (drag *tabDrag) markDestination(ctx context.Context, d *document, on target) error {
	on, d, err := d.localize(ctx, on)
	for err == nil && d != drag.destination {
		drag.destination = d
		d, err = d.enterChild(ctx, func() (cdp.FrameID, error) {
			return markDestinationRequest.query(ctx, drag.destination, on)
		})
		on = target{}
	}
	return err
}

// press puts the button down on the source. If it fails, the button is up.
func (drag *tabDrag) press(c *call, d *document, on target) error {
	found, err := d.findHit(c, on, forGrabbing)
	if err != nil {
		return err
	}
	drag.source = found.receiver
	watch := watchSourceArguments{HasDestination: drag.source.frame == drag.destination.frame}
	if on.Point != nil || found.Frame != "" {
		watch.Point = &found.inReceiver
	}
	if _, err := watchSourceRequest.query(c, drag.source, watch); err != nil {
		return err
	}
	if drag.gesture, err = drag.source.beginGesture(c); err != nil {
		return err
	}
	drag.start, drag.at = found.Points[0], found.Points[0]
	drag.gesture.move(drag.at)
	drag.gesture.buttonDown(leftButton, 1, drag.at)
	if err := drag.gesture.wait(c); err != nil {
		drag.release()
		return err
	}

	// A press that missed was swallowed, and its release has to be swallowed too before the check ends.
	outcome, err := pressOutcomeRequest.verify(c, drag.source, none{})
	isUp := err != nil || outcome != nil && *outcome != pressHit && watch.Point == nil
	if isUp {
		drag.release()
		err = cmp.Or(err, drag.gesture.wait(c))
	}
	_, missed := checkClickLanded(c, found, on)
	if missed != nil && !isUp {
		drag.release()
	}
	return cmp.Or(err, missed)
}

func (drag *tabDrag) release() { drag.gesture.buttonUp(leftButton, 1, drag.at) }

// carry takes the source, which is pressed, to the destination.
func (drag *tabDrag) carry(c *call) error {
	// Settling waits for the timer of a list that wants a longer hold.
	sleep(c, dragHold)
	if err := drag.settle(c); err != nil {
		return err
	}
	if err := drag.moveAlong(c, drag.liftPath()); err != nil {
		return err
	}
	if err := drag.rest(c, 1); err != nil {
		return err
	}

	path, err := drag.askForPoints(c, findDropPointsRequest)
	if err != nil {
		return err
	}
	// On the way to an element the pointer passes nothing, since each list that it passed would take the row in.
	if drag.to.Point != nil {
		path = dragPath(drag.at, path[0])
	}
	if err := drag.moveAlong(c, path); err != nil {
		return err
	}
	if err := drag.rest(c, dragRestBeats); err != nil {
		return err
	}
	if path, err = drag.askForPoints(c, correctDropPointRequest); err != nil || len(path) == 0 || path[0] == drag.at {
		return err
	}
	drag.at = path[0]
	return drag.rest(c, dragRestBeats)
}

// liftPath leads towards a destination that is a point, which keeps a drawn line straight. Otherwise it leads
// sideways, which keeps a row in its place.
func (drag *tabDrag) liftPath() []point {
	step := point{dragLift, 0}
	if drag.to.Point != nil {
		end := drag.tab.pointInViewport(*drag.to.Point)
		step = point{end[0] - drag.at[0], end[1] - drag.at[1]}
	}
	share := dragLift / max(math.Hypot(step[0], step[1]), dragLift)
	return dragPath(drag.at, point{drag.at[0] + step[0]*share, drag.at[1] + step[1]*share})
}

// askForPoints returns points of the destination as points of the top document.
func (drag *tabDrag) askForPoints(ctx context.Context, request pageRequest[none, hit]) ([]point, error) {
	d := drag.destination
	found, err := request.query(ctx, d, none{})
	if err != nil || len(found.Points) == 0 {
		return nil, err
	}
	if found, err = d.completeHit(ctx, found, forPointing, false); err != nil {
		return nil, err
	}
	return found.Points, nil
}

func (drag *tabDrag) moveAlong(ctx context.Context, path []point) error {
	for _, drag.at = range path {
		drag.gesture.moveHolding(drag.at)
		// Without this wait, the moves would be merged into one.
		if err := cmp.Or(drag.gesture.wait(ctx), context.Cause(ctx)); err != nil {
			return err
		}
	}
	return nil
}

// rest keeps the pointer where it is, and tells the page so after each beat, as the browser does during a real drag.
func (drag *tabDrag) rest(ctx context.Context, beats int) error {
	for range beats {
		sleep(ctx, dragBeat)
		if err := drag.moveAlong(ctx, []point{drag.at}); err != nil {
			return err
		}
	}
	return nil
}

// abandon lets go where the drag began, so that nothing is dropped on whatever is under the pointer.
// It has no error, since the one that led to it says more.
func (drag *tabDrag) abandon(c *call) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(c), probeAfter)
	defer cancel()
	_, _ = abandonDragRequest.verify(ctx, drag.source, none{})
	_ = drag.moveAlong(ctx, []point{drag.start})
	_ = drag.rest(ctx, dragRestBeats)
	_, _ = cdpCall(ctx, drag.tab, drag.tab.session, input.CancelDragging, cdp.Empty{})
	drag.release()
	_ = drag.gesture.wait(ctx)
}

func (drag *tabDrag) settle(c *call) error {
	drag.tab.activity.markActedOn(drag.source.frame)
	return drag.tab.settle(c)
}

func (drag *tabDrag) requestCount() (count int) {
	drag.tab.withLock(func() { count = drag.tab.network.changes })
	return count
}

// stopWatching ends the documents' watch of a drag that failed before it was judged.
func (drag *tabDrag) stopWatching() {
	for _, d := range []*document{drag.source, drag.destination} {
		if d != nil {
			dragOutcomeRequest.send(d, none{})
		}
	}
}

// A dragOutcome is what a document saw of a drag.
type dragOutcome struct {
	Source      string `json:"source"`
	Destination string `json:"destination"`
	IsHTML      bool   `json:"isHTML"`      // the page began one of HTML's own drags
	Dropped     bool   `json:"dropped"`     // and took its drop
	Reacted     bool   `json:"reacted"`     // the page changed, if only while the drag lasted
	EndsChanged bool   `json:"endsChanged"` // the source or the destination is not as it was
	PageChanged bool   `json:"pageChanged"`
	// MadeSomething is set if there is something new where the drag ended.
	MadeSomething bool `json:"madeSomething"`
	// IsBetweenLists is set if both ends are in lists, where a drop that was taken would show.
	IsBetweenLists bool `json:"isBetweenLists"`
	// StrayedTo names what the source is in now, if that is new and is not around the destination.
	StrayedTo string `json:"strayedTo"`
}

// readOutcome joins what the documents of both ends saw. It returns nil if either has moved on.
func (drag *tabDrag) readOutcome(ctx context.Context) (*dragOutcome, error) {
	outcome, err := dragOutcomeRequest.verify(ctx, drag.source, none{})
	if outcome == nil || drag.source.frame == drag.destination.frame {
		return outcome, err
	}
	other, err := dragOutcomeRequest.verify(ctx, drag.destination, none{})
	if other == nil {
		return nil, err
	}
	outcome.Destination = other.Destination
	outcome.Dropped = other.Dropped
	outcome.MadeSomething = other.MadeSomething
	outcome.EndsChanged = outcome.EndsChanged || other.EndsChanged
	outcome.PageChanged = outcome.PageChanged || other.PageChanged
	return outcome, nil
}

// judge fails if the drag surely did nothing, and adds a note if it may have done nothing.
func (drag *tabDrag) judge(c *call, madeRequests bool) error {
	seen, err := drag.readOutcome(c)
	if seen == nil {
		return err
	}
	source, destination := oneLine(seen.Source), oneLine(seen.Destination)
	// A list may report the end of a drag to its server even though it has put the row back.
	hadEffect := seen.PageChanged || madeRequests && (!seen.IsBetweenLists || !seen.Reacted)
	switch {
	case seen.StrayedTo != "":
		c.note(fmt.Sprintf("after the drag, %s is in %s, and not at %s", source, oneLine(seen.StrayedTo), destination))
	case seen.EndsChanged:
	case seen.IsHTML && !seen.Dropped:
		return fmt.Errorf("%s was dragged, but %s refused the drop; drag it to a place that takes it",
			source, destination)
	case seen.MadeSomething:
	case drag.from.Point != nil, seen.Dropped && !seen.Reacted && hadEffect:
		// A point may be on anything, such as a map or a text, so nothing is expected of it.
	case hadEffect, drag.to.Point != nil, seen.Dropped && !seen.Reacted:
		c.note(fmt.Sprintf("after the drag, %s is still where it was; observe whether the page took the drop", source))
	case seen.Reacted:
		return fmt.Errorf("%s was dragged to %s, but the page is as it was before, so the drop was refused",
			source, destination)
	default:
		return errors.New("the page did not take hold of " + source + "; if it has a handle, drag that, " +
			"and to select text, use selectText")
	}
	return nil
}
