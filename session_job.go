package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
)

// interruptGrace is how long a runtime has to answer once its job must stop.
// The built-in one gives its VM a second of that.
const interruptGrace = 1400 * time.Millisecond

// runNext takes the oldest queued job through the runtime.
func (s *session) runNext() {
	d := s.d
	err := s.ready()
	if err == nil && s.turnOver != "" {
		s.endTurn(s.turnOver, true)
	}
	j := s.dispatch(err)
	if j == nil {
		return
	}
	printed, state, why := s.execute(j, j.Code)
	if j.Shot && (state == stateCompleted || state == stateFailed) {
		printed.add(s.photograph(j))
	}
	r := j.blank()
	d.files.present(r, printed, j.MaxBytes)
	if state == stateCompleted && r.text() == "" {
		r.Notes = append(r.Notes, "the script printed nothing; print with nodeRepl.write(value), or observe with OBS()")
	}
	lost := s.runtime.dead()
	d.locked(func() {
		s.running = nil
		s.hold(printed.app, "")
		d.finish(j, r, state, why)
	})
	if lost {
		s.loseRuntime("its runtime was lost in job " + j.ID)
	}
}

// dispatch marks the oldest queued job as sent, and returns it.
func (s *session) dispatch(notReady error) *job {
	d := s.d
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(s.queued) == 0 || len(s.chores) > 0 || errors.Is(notReady, context.Canceled) {
		return nil
	}
	j := s.queued[0]
	if notReady != nil {
		d.finish(j, j.blank(), stateNotSent, notReady.Error())
		return nil
	}
	if j.clock.remaining() < time.Millisecond {
		d.interrupt(j, errDeadline)
		return nil
	}
	if err := d.queue.mark(j.ID); err != nil {
		d.finish(j, j.blank(), stateNotSent, unrecorded(err))
		return nil
	}
	if s.turn == "" {
		s.turn = uuid.NewString()
	}
	j.sent, j.notes, s.news = time.Now(), s.news, nil
	s.running, s.queued = j, slices.Delete(s.queued, 0, 1)
	j.changed.notify()
	for _, next := range s.queued {
		next.changed.notify()
	}
	return j
}

// execute runs code on the job's clock, and says how that ended.
func (s *session) execute(j *job, code string) (printout, jobState, string) {
	rt := s.runtime
	grants := fileStamp(grantsFile())
	s.d.locked(func() { grants = fmt.Sprint(grants, s.revision) })
	call := jsCall{code: code, title: j.Title, timeout: j.clock.remaining(), turn: s.turn, folder: j.Folder, grants: grants}

	waiting, giveUp := context.WithCancel(context.Background())
	defer giveUp()
	defer context.AfterFunc(j.ctx, func() { s.halt(waiting, j, rt, giveUp) })()
	printed, err := rt.js(waiting, call)

	why := cmp.Or(context.Cause(j.ctx), errDeadline) // the runtime's clock may be the first to say so
	if printed.survival == allKept && errors.Is(why, errReset) {
		printed.survival = variablesLost
	}
	switch {
	case errors.Is(err, errRejected):
		return printed, stateNotSent, err.Error()
	case err != nil && waiting.Err() != nil:
		rt.kill()
		return printed, stateUnknown, fmt.Sprintf("%v, and the runtime had to be ended; %s", why, allLost)
	case err != nil:
		rt.kill()
		return printed, stateUnknown, fmt.Sprintf("the runtime died during the job: %s; %s", rt.lastWords(), allLost)
	case printed.survival != "" && errors.Is(why, errStopped):
		return printed, stateUnknown, fmt.Sprintf("%v; %s", why, allLost)
	case printed.survival == allLost:
		rt.kill()
		fallthrough
	case printed.survival != "":
		return printed, stateUnknown, fmt.Sprintf("%s; %s", cmp.Or(printed.cause, why.Error()), printed.survival)
	case printed.failure != "":
		return printed, stateFailed, ""
	}
	return printed, stateCompleted, ""
}

// halt stops what can be stopped, and gives up on a runtime that runs on.
func (s *session) halt(waiting context.Context, j *job, rt *runtimeProcess, giveUp func()) {
	grace := interruptGrace
	switch why := context.Cause(j.ctx); {
	case rt.kind == runtimeBuiltin:
		go rt.interrupt(waiting)
	case errors.Is(why, errCancelled):
		// Only its end stops a vendor's runtime, and a cancel is not worth the variables.
		grace += j.clock.remaining()
	case !errors.Is(why, errDeadline):
		grace = 0
	}
	select {
	case <-waiting.Done():
	case <-time.After(grace):
		giveUp()
		rt.kill() // a write to a runtime that has stopped reading ends no other way
	}
}

// photograph takes the screenshot of --shot. Its failure is not the script's.
func (s *session) photograph(j *job) printout {
	shot, state, why := s.execute(j, "await __cuadShot()")
	if state != stateCompleted {
		reason, _, _ := strings.Cut(cmp.Or(why, shot.failure), "\n")
		shot.notes = append(shot.notes, "no screenshot: "+reason)
	} else {
		shot.notes = append(shot.notes, "screenshot of "+oneLine(shot.out))
	}
	return printout{media: shot.media, notes: shot.notes, manual: shot.manual}
}
