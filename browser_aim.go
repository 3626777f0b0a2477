package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
)

// An aim is resolved anew for each use, in the frame that it leads to, and tried
// again for as long as what is in its way may pass.

const (
	locatorLimit = 3 * time.Second
	retryEvery   = 20 * time.Millisecond
)

// attempt calls try with the aim's frame, and the aim as that frame should read it.
// try must not have acted when it returns an error that may pass.
func (t *tab) attempt(c *call, a aim, try func(*frame, aim) error) error {
	limit := a.timeout(locatorLimit)
	left := t.gate.limit(limit)
	for round := 0; ; round++ {
		err := t.ready(c)
		if err == nil {
			var f *frame
			var local aim
			if f, local, err = t.frameOf(c, a, round%10 == 1); err == nil {
				err = try(f, local)
			}
		}
		switch {
		case err == nil:
			return nil
		case !mayPass(err) && a.Steps != nil && errors.As(err, new(*problem)):
			return fmt.Errorf("%w (locator: %s)", err, shortLine(describeSteps(a.Steps), 300))
		case !mayPass(err), a.Steps == nil && round > 1:
			return err
		case a.Steps == nil: // an index was there when observed, so only what is under way can help
			if err := t.settle(c); err != nil {
				return err
			}
		case left() <= 0 && round > 0:
			return fmt.Errorf("Playwright selector deadline exceeded after %v: %w (locator: %s)", limit, err, shortLine(describeSteps(a.Steps), 300)) //nolint:staticcheck // the vendor's wording, which scripts match
		case round > 0:
			sleep(c, retryEvery)
		}
	}
}

// frameOf enters the frame that a leads to. Looking for closed shadow roots is
// dear, so a locator does that only when it has failed.
func (t *tab) frameOf(c *call, a aim, thorough bool) (*frame, aim, error) {
	live := t.top
	if a.Index != nil {
		var err error
		if live, err = t.frameOfIndex(*a.Index); err != nil {
			return nil, a, err
		}
	}
	f, err := t.enter(c, live)
	for err == nil {
		if thorough && a.Steps != nil {
			if err = t.discover(c, f); err != nil {
				break
			}
		}
		i := slices.IndexFunc(a.Steps, func(s step) bool { return s.Kind == "frame" })
		if i < 0 {
			break
		}
		owner := aim{Steps: a.Steps[:i]}
		a.Steps = a.Steps[i+1:]
		f, err = t.descend(c, f, func() (cdp.FrameID, error) { return ask[cdp.FrameID](c, t, f, "frameOfTarget", owner) })
	}
	return f, a, err
}

// descend enters the child of f that which names, or returns f if that names none.
func (t *tab) descend(c *call, f *frame, which func() (cdp.FrameID, error)) (*frame, error) {
	if err := t.discoverNewFrames(c, f); err != nil {
		return f, err
	}
	id, err := which()
	if err == nil && id == "unknown" {
		if err = t.discover(c, f); err == nil {
			id, err = which()
		}
	}
	if err != nil || id == "" {
		return f, err
	}
	var child *frame
	if t.locked(func() { child = t.frames[id] }); child == nil {
		return nil, &problem{"its frame has not loaded", true}
	}
	return t.enter(c, child)
}

// askAt makes a request of the frame that a leads to, and returns that frame too.
func askAt[R any](c *call, t *tab, a aim, request string, arguments func(aim) any) (result R, at *frame, err error) {
	err = t.attempt(c, a, func(f *frame, local aim) (err error) {
		at = f
		result, err = ask[R](c, t, f, request, arguments(local))
		return err
	})
	return result, at, err
}

func justAim(a aim) any { return a }

// A spot is where the pointer reaches an aim.
type spot struct {
	Points []point     `json:"points"`
	Frame  cdp.FrameID `json:"frame"`
	Option bool        `json:"option"` // of a <select>, which is chosen with no pointer
	size
	Scrolled bool `json:"scrolled"`

	frames []*frame // from the aim's up to the top
}

type spotRequest struct {
	aim
	Press  bool        `json:"press"`
	Frame  cdp.FrameID `json:"frame,omitempty"`
	Points []point     `json:"points,omitempty"`

	measuring bool // no pointer follows, so what was drawn does not matter
}

// findSpot scrolls to the aim, and hit-tests it in each frame up to the top.
func (t *tab) findSpot(c *call, f *frame, a aim, press bool) (spot, error) {
	if a.Point != nil {
		var p point
		t.locked(func() { p = point{a.Point[0] / t.scale, a.Point[1] / t.scale} })
		return t.spotAt(c, f, p)
	}
	if err := t.discoverNewFrames(c, f); err != nil {
		return spot{}, err
	}
	s, err := ask[spot](c, t, f, "findPoints", spotRequest{aim: a, Press: press})
	s.frames = []*frame{f}
	if err == nil && s.Frame != "" {
		_, err = t.spotAt(c, f, s.Points[0])
	}
	if err != nil || s.Option {
		return s, err
	}
	return s, t.lift(c, &s, spotRequest{aim: aim{Force: a.Force}, Press: press})
}

// lift turns the points of a spot into those of the top frame.
func (t *tab) lift(c *call, s *spot, request spotRequest) error {
	for f := s.frames[0]; f.parent != nil; {
		parent, err := t.enter(c, f.parent)
		if err == nil {
			err = t.discoverNewFrames(c, parent)
		}
		if err != nil {
			return err
		}
		// Between processes a scroll travels late, and input is routed by what was last drawn.
		remote := parent.agent.session != f.agent.session
		if remote && !request.measuring {
			if _, err = ask[any](c, t, parent, "waitForPaint", nil); err != nil {
				return err
			}
		}
		request.Frame, request.Points = f.id, s.Points
		lifted, err := ask[spot](c, t, parent, "mapFromFrame", request)
		if err == nil && lifted.Scrolled && !request.measuring && (remote || s.frames[0].agent.session != f.agent.session) {
			_, err = ask[any](c, t, parent, "waitForPaint", nil)
		}
		if err != nil {
			return err
		}
		s.Points, s.frames, f = lifted.Points, append(s.frames, parent), parent
	}
	return nil
}

// uncovered fails if a parent of f covers the aim. Whatever else is wrong with it
// is for f itself to say.
func (t *tab) uncovered(c *call, f *frame, a aim) error {
	if f.parent == nil || a.Force {
		return nil
	}
	a.Force = true
	s, err := ask[spot](c, t, f, "findPoints", a)
	if errors.As(err, new(*problem)) {
		return nil
	} else if err != nil {
		return err
	}
	s.frames = []*frame{f}
	return t.lift(c, &s, spotRequest{measuring: true})
}

// spotAt makes sure that a point is on the screen, and in no frame that is not approved.
func (t *tab) spotAt(c *call, f *frame, p point) (spot, error) {
	for local := p; ; {
		var s spot
		inner, err := t.descend(c, f, func() (_ cdp.FrameID, err error) {
			s, err = ask[spot](c, t, f, "frameAt", aim{Point: &local})
			return s.Frame, err
		})
		if err != nil || inner == f {
			s.Points, s.frames = []point{p}, []*frame{f}
			return s, err
		}
		f, local = inner, s.Points[0]
	}
}

// reach is findSpot, tried for as long as that can help.
func (t *tab) reach(c *call, a aim) (s spot, err error) {
	err = t.attempt(c, a, func(f *frame, local aim) (err error) {
		s, err = t.findSpot(c, f, local, false)
		return err
	})
	return s, err
}

type readRequest struct {
	aim
	What  string `json:"what,omitempty"`
	Text  string `json:"text,omitempty"`
	State string `json:"state,omitempty"`
}

func (r readRequest) at(a aim) any {
	r.aim = a
	return r
}

// A boxed value lets a script tell null from undefined.
type boxed struct {
	Value jsonv2.Value `json:"value,omitempty"`
}

func (t *tab) read(c *call, r readRequest) (boxed, error) {
	value, f, err := askAt[jsonv2.Value](c, t, r.aim, "read", r.at)
	if nothing := slices.Contains([]string{"0", "[]", "false"}, string(value)); err == nil && nothing && !f.known.searched.Load() {
		if err = t.discover(c, f); err == nil { // it may be in a closed shadow root
			value, _, err = askAt[jsonv2.Value](c, t, r.aim, "read", r.at)
		}
	}
	return boxed{value}, err
}

func (t *tab) waitForElement(c *call, r readRequest) (err error) {
	if r.State = cmp.Or(r.State, "visible"); !slices.Contains([]string{"attached", "detached", "visible", "hidden"}, r.State) {
		return fmt.Errorf("unknown state %q: use attached, detached, visible or hidden", r.State)
	}
	_, _, err = askAt[any](c, t, r.aim, "checkState", r.at)
	return err
}

type box struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
	size
}

func (t *tab) boundingBox(c *call, a aim) (*box, error) {
	s, f, err := askAt[spot](c, t, a, "boundingCorners", justAim)
	if err != nil || len(s.Points) == 0 {
		return nil, err
	}
	s.frames = []*frame{f}
	if err := t.lift(c, &s, spotRequest{aim: aim{Force: true}, measuring: true}); err != nil {
		return nil, err
	}
	from, to := s.Points[0], s.Points[1]
	return &box{from[0], from[1], size{to[0] - from[0], to[1] - from[1]}}, nil
}
