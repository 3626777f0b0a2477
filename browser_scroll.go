package main

import (
	"github.com/chromedp/cdproto/cdp"
)

// A scroll moves the pane around its target, and never the target into view. So the same call can be made again and
// again. embed/js/page/scroll.js says what becomes of the wheel.

type beginScrollArguments struct {
	target
	Child  cdp.FrameID `json:"child,omitempty"` // the frame that stands for the target, if nothing scrolls in it
	Axis   int         `json:"axis"`
	Sign   float64     `json:"sign"`
	Pages  float64     `json:"pages"`
	Pixels float64     `json:"pixels"`
}

// A scrollPlan says where to turn the wheel, or else in which other document to ask.
type scrollPlan struct {
	hit
	Distance float64 `json:"distance"`
	Outward  bool    `json:"outward"`
}

// A turnOutcome is what came of one turn of the wheel.
type turnOutcome struct {
	scrollOutcome
	Again bool `json:"again"` // the page counts turns and not pixels, and has not gone far enough
}

const (
	beginScrollRequest    pageRequest[beginScrollArguments, scrollPlan] = "beginScroll"
	finishScrollRequest   pageRequest[none, turnOutcome]                = "finishScroll"
	scrollPositionRequest pageRequest[none, turnOutcome]                = "scrollPosition"

	// maxWheelTurns keeps a scroll of a page that counts turns to a few seconds.
	maxWheelTurns = 60
)

func (t *tab) scroll(c *call, on target, by scrollDistance) (scrollOutcome, error) {
	var scrolled *document
	var plan scrollPlan
	err := withTarget(c, t, on, func(d *document, local target) (err error) {
		if scrolled, plan, err = d.planScroll(c, local, by); err != nil {
			return err
		}
		return scrolled.turnWheel(c, plan, by)
	})
	if err != nil {
		return scrollOutcome{}, err
	}
	t.activity.markActedOn(scrolled.frame)
	outcome, err := finishScrollRequest.verify(c, scrolled, none{})
	for turns := 1; outcome != nil && outcome.Again && turns < maxWheelTurns; turns++ {
		if err := scrolled.turnWheel(c, plan, by); err != nil {
			return scrollOutcome{}, err
		}
		outcome, err = finishScrollRequest.verify(c, scrolled, none{})
	}
	if outcome != nil && (outcome.Again || outcome.Result.isAtEnd()) {
		// A feed may load more when its end is reached.
		if err = t.settle(c); err == nil {
			outcome, err = scrollPositionRequest.verify(c, scrolled, none{})
		}
	}
	if outcome == nil {
		return scrollOutcome{}, err
	}
	return scrollOutcome{Pane: shortLine(outcome.Pane, maxShownLocator), Result: outcome.Result}, err
}

// planScroll finds the document that has the pane, which may be that of a frame inside the target or around it.
func (d *document) planScroll(c *call, on target, by scrollDistance) (*document, scrollPlan, error) {
	on, d, err := d.localize(c, on)
	if err != nil {
		return nil, scrollPlan{}, err
	}
	request := beginScrollArguments{target: on, Axis: by.axis, Sign: by.sign, Pages: by.pages, Pixels: by.pixels}
	for {
		var plan scrollPlan
		next, err := d.enterChild(c, func() (_ cdp.FrameID, err error) {
			plan, err = beginScrollRequest.query(c, d, request)
			return plan.Frame, err
		})
		request.target = target{}
		if err == nil && plan.Outward {
			request.Child = d.frame.id
			next, err = d.tab.frames.enter(c, d.parent)
		}
		if err != nil || next == d {
			return d, plan, err
		}
		d = next
	}
}

func (d *document) turnWheel(c *call, plan scrollPlan, by scrollDistance) error {
	if len(plan.Points) == 0 {
		return nil
	}
	found, err := d.completeHit(c, plan.hit, forPointing, false)
	if err != nil {
		return err
	}
	// The browser routes a wheel by what was last drawn.
	if err := d.waitForPaint(c); err != nil {
		return err
	}
	g, err := d.beginGesture(c)
	if err != nil {
		return err
	}
	var delta point
	delta[by.axis] = plan.Distance
	g.move(found.Points[0])
	g.wheel(found.Points[0], delta)
	if err := g.wait(c); err != nil {
		return err
	}
	return d.checkReceived(c, wheelInput)
}
