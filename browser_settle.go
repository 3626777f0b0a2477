package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

// settleLimit caps the wait for what an action started, beyond a navigation.
const settleLimit = 3 * time.Second

// settle waits for what the last action set off: a navigation, requests, short
// timers, transitions and downloads. It never just sleeps.
func (t *tab) settle(c *call) error {
	if err := t.ready(c); err != nil {
		return err
	}
	frames := []*frame{t.top}
	var stirred bool
	t.locked(func() {
		if t.acted != nil && t.acted.id != t.top.id && t.frames[t.acted.id] != nil {
			frames = append(frames, t.frames[t.acted.id])
		}
		stirred, t.stirred, t.acted = t.stirred, false, nil
	})
	busy := ""
	for left := t.gate.limit(settleLimit); stirred && busy == ""; {
		var traffic int
		err := t.until(c, left(), func() bool {
			traffic, busy = t.traffic, t.awaited()
			return busy == "" || t.dialog != nil
		})
		for _, f := range frames {
			if err == nil {
				busy, err = t.quiet(c, f, left())
			}
			if busy != "" {
				break
			}
		}
		if err != nil && !mayPass(err) && !errors.Is(err, errWaitOver) && !errors.Is(err, errLeaving) {
			return err
		}
		if err := t.ready(c); err != nil {
			return err
		}
		t.locked(func() { stirred, t.stirred = t.stirred || t.traffic != traffic || t.awaited() != "", false })
		if stirred && left() <= 0 {
			busy = cmp.Or(busy, "requests")
		}
	}
	if busy != "" {
		t.out.note(fmt.Sprintf("tab %s did not go quiet in %v (%s), so it may still change", t.id, settleLimit, busy))
		t.locked(t.stopAwaiting)
	}
	return nil
}

// settleOrDialog is settle for what can be read while a dialog is open.
func (t *tab) settleOrDialog(c *call) error {
	if err := t.settle(c); !errors.Is(err, errDialog) {
		return err
	}
	return nil
}

// awaited says what the tab still waits for, under the mutex.
func (t *tab) awaited() string {
	for _, r := range t.inFlight {
		if r.awaited {
			return "requests"
		}
	}
	if t.expected > 0 || slices.ContainsFunc(t.transfers, func(d *download) bool { return d.awaited }) {
		return "a download"
	}
	return ""
}

// stopAwaiting makes what is under way none of the next observation's business.
func (t *tab) stopAwaiting() {
	for _, r := range t.inFlight {
		r.awaited = false
	}
	for _, d := range t.transfers {
		d.awaited = false
	}
	t.expected = 0
}

// stir records that input is about to go to f.
func (t *tab) stir(f *frame) {
	t.locked(func() {
		if !t.stirred {
			t.stopAwaiting() // the page's own polling
		}
		t.stirred, t.acted = true, f
	})
}

// leaving is the obstacle of a call that a navigation would hold back.
func (t *tab) leaving() error {
	if t.phase == navPending {
		return errLeaving
	}
	return t.obstacle()
}

// quiet waits for a frame's timers and transitions, and says which it gave up on.
func (t *tab) quiet(c *call, f *frame, limit time.Duration) (string, error) {
	f, err := t.enter(c, f)
	if err != nil {
		return "", err
	}
	// The page can replace all that this runs on, so it does not get the last word.
	ctx, cancel := context.WithTimeoutCause(c, max(limit, 0)+2*stuckLimit, errWaitOver)
	defer cancel()
	reply := callIn(f.main, `async (ms) => ({value: await window[Symbol.for("cuad")]?.waitForQuiet(ms)})`, byValue(limit.Milliseconds()))
	report, err := answerOf[struct {
		Busy      string `json:"busy"`
		Downloads int    `json:"downloads"`
	}](getUnless(ctx, t, f.main.session, reply, t.leaving))
	t.locked(func() { t.expected += report.Downloads })
	return shortLine(report.Busy, 20), err
}

// linger ends a job that has acted: what its last action set off, such as a new
// tab, a download or an error, belongs in this reply and not the next.
func (w *web) linger(ctx context.Context, began time.Time) {
	c := &call{Context: ctx}
	w.settleActed(c)
	for _, t := range w.allTabs() {
		t.announce(c)
		w.locked(func() { t.announceChooser(began) })
	}
	w.settleActed(c) // a new tab may have turned into its opener's download
}

func (w *web) settleActed(c *call) {
	for _, t := range w.allTabs() {
		var acted bool
		w.locked(func() { acted = t.acted != nil })
		if !acted {
			continue
		}
		select {
		case t.turn <- struct{}{}:
			if err := t.settle(c); err != nil && !errors.Is(err, errDialog) && !errors.Is(err, errTabClosed) && c.Err() == nil {
				w.out.note(err.Error())
			}
			<-t.turn
		default: // an action that was not awaited is still at it
		}
	}
}
