package main

import "math"

type scrollArguments struct {
	Direction string   `json:"direction" enum:"up down left right" initials:"true"`
	Pages     *float64 `json:"pages" range:"-10000 10000"`
	Pixels    *float64 `json:"pixels" range:"-10000000 10000000"`
}

// A scrollDistance is a direction, and a number of either pages or pixels. With neither, nothing moves.
type scrollDistance struct {
	axis   int     // as an index of a point: 0 for across, and 1 for down
	sign   float64 // 1 for right or down, and -1 for left or up
	pages  float64
	pixels float64
}

func (d scrollDistance) isZero() bool { return d.pages == 0 && d.pixels == 0 }

// A scrollResult is what a script gets of a scroll. It lacks whatever cannot be known.
type scrollResult struct {
	Position *int  `json:"position,omitempty"` // in pixels from the pane's top or left end
	Max      *int  `json:"max,omitempty"`      // the highest position
	Moved    *int  `json:"moved,omitempty"`
	AtEnd    *bool `json:"atEnd,omitempty"` // it can go no further in the direction of the scroll
}

func (r scrollResult) isAtEnd() bool { return r.AtEnd != nil && *r.AtEnd }

type scrollOutcome struct {
	Pane   string       `json:"name"` // names the pane in a note; without a name there is none
	Result scrollResult `json:"result"`
}

func scrollTarget(c *call, s surface, a scrollArguments) (scrollResult, error) {
	by, err := a.distance()
	if err != nil {
		return scrollResult{}, err
	}
	outcome, err := s.scroll(c, c.target, by)
	if err != nil || by.isZero() || outcome.Pane == "" {
		return outcome.Result, err
	}
	switch result := outcome.Result; {
	case result.Moved == nil:
		c.note(outcome.Pane + " handled the wheel with its own code, so how far it scrolled is not known")
	case *result.Moved == 0 && result.isAtEnd():
		c.note("nothing scrolled: " + outcome.Pane + " is at its end")
	case *result.Moved == 0:
		c.note("nothing scrolled: " + outcome.Pane + " stayed where it was, though that is not its end")
	}
	return outcome.Result, nil
}

func (a scrollArguments) distance() (scrollDistance, error) {
	by := scrollDistance{sign: 1}
	if a.Direction == "up" || a.Direction == "down" {
		by.axis = 1
	}
	if a.Direction == "up" || a.Direction == "left" {
		by.sign = -1
	}
	switch {
	case a.Pages != nil && a.Pixels != nil:
		return by, argumentErrorf("give pages or pixels, not both")
	case a.Pixels != nil:
		by.pixels = *a.Pixels
	case a.Pages != nil:
		by.pages = *a.Pages
	default:
		by.pages = 1
	}
	// A negative distance goes the other way.
	if by.pages < 0 || by.pixels < 0 {
		by.sign = -by.sign
		by.pages, by.pixels = math.Abs(by.pages), math.Abs(by.pixels)
	}
	return by, nil
}
