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
// The built-in runtime gives its VM one second of that.
const interruptGrace = 1400 * time.Millisecond

// runNextJob takes the oldest queued job through the runtime.
func (s *session) runNextJob() {
	startErr := s.ensureChild()
	if startErr == nil && s.failedTurnEnd != "" {
		s.endTurn(s.failedTurnEnd, keepCurrentTab)
	}
	j := s.dispatch(startErr)
	if j == nil {
		return
	}
	output, ending := s.execute(j, j.script.Code)
	if j.script.Shot && (ending.state == stateCompleted || ending.state == stateFailed) {
		output.attach(s.takeScreenshot(j))
	}
	result := s.buildResult(j, output)
	if ending.state == stateCompleted && result.text() == "" {
		const hint = "the script printed nothing; print with nodeRepl.write(value), or observe with OBS()"
		result.Notes = append(result.Notes, hint)
	}
	childLost := s.child.hasExited()
	s.daemon.withLock(func() {
		s.running = nil
		s.access.markInUseLocked(usedApp{ID: output.app})
		s.daemon.finishLocked(j, result, ending)
	})
	if childLost {
		s.discardChild(endReason{summary: "its runtime was lost in job " + j.id})
	}
}

// dispatch marks the oldest queued job as sent, and returns it. It returns nil if there is no job to run just
// now. If the runtime could not be started, the job fails with startErr.
func (s *session) dispatch(startErr error) *job {
	d := s.daemon
	d.mu.Lock()
	defer d.mu.Unlock()
	// A start is cancelled when the queue is empty, so a job that is queued by now deserves a start of its own.
	if len(s.queued) == 0 || s.hasDueTaskLocked() || errors.Is(startErr, context.Canceled) {
		return nil
	}
	j := s.queued[0]
	if startErr != nil {
		d.finishUnsentLocked(j, startErr.Error())
		return nil
	}
	if j.clock.remaining() < time.Millisecond {
		d.interruptLocked(j, errDeadline)
		return nil
	}
	// This one-byte write stays under the mutex, so that no interrupt can call a marked job `not_sent`.
	if err := d.queue.mark(j.id); err != nil {
		d.finishUnsentLocked(j, describeQueueFailure(err))
		return nil
	}
	j.sent = time.Now()
	j.notes = s.nextJobNotes
	s.nextJobNotes = nil
	if s.turn == "" {
		s.turn = uuid.NewString()
	}
	s.running = j
	s.queued = slices.Delete(s.queued, 0, 1)
	j.changed.notifyLocked()
	for _, waiting := range s.queued {
		waiting.changed.notifyLocked()
	}
	return j
}

// execute runs code on the job's clock, and says how that ended.
func (s *session) execute(j *job, code string) (scriptOutput, jobEnding) {
	child := s.child
	script := scriptCall{
		code:        code,
		title:       j.script.Title,
		timeout:     j.clock.remaining(),
		turn:        s.turn,
		folder:      j.script.Folder,
		grantsStamp: s.grantsStamp(),
	}
	// The call outlives the job's context, because an interrupted script still answers with what it has printed.
	callCtx, abandonCall := context.WithCancel(context.Background())
	defer abandonCall()
	stopWatching := context.AfterFunc(j.ctx, func() {
		grace := s.driver.interrupt(callCtx, child, context.Cause(j.ctx), j.clock.remaining())
		select {
		case <-callCtx.Done():
		case <-time.After(grace):
			abandonCall()
			child.kill() // Nothing else ends a write to a runtime that has stopped reading.
		}
	})
	defer stopWatching()
	output, err := child.runScript(callCtx, script)

	// The runtime has a clock too, and may notice the deadline before the daemon does.
	cause := cmp.Or(context.Cause(j.ctx), errDeadline)
	switch {
	case err == nil:
		return output, endingOfAnswer(child, output, cause)
	case errors.Is(err, errCallRejected):
		return output, jobEnding{state: stateNotSent, why: err.Error()}
	case callCtx.Err() != nil:
		child.kill()
		return output, unknownEnding(fmt.Sprintf("%v, and the runtime had to be ended", cause), allLost)
	}
	child.kill()
	return output, unknownEnding("the runtime died during the job: "+child.describeExit(), allLost)
}

// endingOfAnswer says how a script ended whose runtime has answered. The cause applies if the script was cut short.
// A runtime that could save nothing is killed.
func endingOfAnswer(child *runtimeChild, output scriptOutput, cause error) jobEnding {
	survived := output.survival
	switch {
	case survived == "" && output.failure != "":
		return jobEnding{state: stateFailed}
	case survived == "":
		return jobEnding{state: stateCompleted}
	case errors.Is(cause, errStopped):
		return unknownEnding(cause.Error(), allLost)
	case survived == allLost:
		child.kill()
	case survived == allKept && errors.Is(cause, errReset):
		survived = variablesLost // The reset itself follows this job.
	}
	return unknownEnding(cmp.Or(output.interruption, cause.Error()), survived)
}

func unknownEnding(why string, survived survival) jobEnding {
	return jobEnding{state: stateUnknown, why: fmt.Sprintf("%s; %s", why, survived)}
}

// takeScreenshot takes the screenshot of --shot. If it fails, that is a note, and not a failure of the script.
func (s *session) takeScreenshot(j *job) scriptOutput {
	output, ending := s.execute(j, "await __cuadShot()")
	if ending.state == stateCompleted {
		output.notes = append(output.notes, "screenshot of "+oneLine(output.printed))
		return output
	}
	firstLine, _, _ := strings.Cut(cmp.Or(ending.why, output.failure), "\n")
	output.notes = append(output.notes, "no screenshot: "+firstLine)
	return output
}
