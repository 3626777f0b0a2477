package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"
)

// Every operation travels through these stages, and no row does one of them for itself:
//
//	decode strictly → a job is open → find the tab or app → let the last action finish → approve
//	    → run (a panic is an error) → verify → record → answer
//
// The first three are in prepare, which runs while the script waits. The rest are in perform.

// A call is one use of an operation by a script. Its context ends when the call has to stop.
type call struct {
	context.Context
	cancel  context.CancelCauseFunc
	runtime *builtin
	vm      *vm

	id    int // the kernel's number for it
	op    *operation
	began time.Time
	self  reference // the object whose method it is

	// These come from the arguments.
	arguments any
	target    target
	timeout   *time.Duration

	scope   int          // the scope of the code that made the call
	owner   *scriptScope // the scope that has to be open for it; nil if it only builds
	surface surface      // nil if it is not about a tab or an app
	place   *queuePlace  // in the surface's queue, if it joined that
}

// prepare takes a call as far as it can go without waiting.
func (c *call) prepare(arguments string, count int) error {
	if err := c.decode(arguments, count); err != nil {
		return err
	}
	if c.op.effect != builds {
		if err := c.vm.admit(c); err != nil {
			return err
		}
	}
	if !c.op.function.onSurface {
		return nil
	}
	var err error
	if c.surface, err = c.runtime.surfaceOf(c.self); err != nil {
		return err
	}
	c.vm.setLastUsed(c.surface)
	// The place is taken here, so that calls which are not awaited one by one still run in their order.
	if c.op.effect.joinsQueue() {
		c.place = c.surface.queue().join()
	}
	return nil
}

// perform takes a prepared call through the remaining stages.
func (c *call) perform() answer {
	var reply answer
	err := recovering(c.op.String(), func() error {
		if err := c.awaitTurn(); err != nil {
			return err
		}
		if c.surface != nil && c.op.effect.needsApproval() {
			if err := c.surface.approve(c, c.op.effect == acts); err != nil {
				return err
			}
		}
		if err := c.runtime.tabs.beforeOperation(c); err != nil {
			return err
		}
		result, err := c.op.function.run(c, c.arguments)
		if err != nil {
			return err
		}
		if result, err = c.verify(result); err != nil {
			return err
		}
		reply = answerWith(result)
		return c.runtime.tabs.afterOperation(c)
	})
	c.record(err)
	if err != nil {
		return c.answerWithError(err)
	}
	return reply
}

// awaitTurn lets the surface's earlier operations finish.
func (c *call) awaitTurn() error {
	if c.place != nil {
		if err := c.place.wait(c); err != nil {
			return err
		}
		if err := c.surface.finishEarlier(c); err != nil {
			return err
		}
	}
	if c.op.effect == reads {
		c.leaveQueue()
	}
	mayAct := c.op.effect.joinsQueue() || c.op.effect == answers
	if mayAct && c.vm.hasFailed(c.owner) {
		return errDroppedAfterThrow
	}
	return context.Cause(c)
}

// leaveQueue lets the surface's next operation begin.
func (c *call) leaveQueue() {
	if c.place != nil {
		c.place.leave()
	}
}

// verified is the result of an action that has both a value and a check.
type verified struct {
	value any
	check check
}

// verify runs the check that an action returned, if it returned one.
func (c *call) verify(result any) (any, error) {
	outcome := verified{value: result}
	switch returned := result.(type) {
	case check:
		outcome = verified{check: returned}
	case verified:
		outcome = returned
	}
	if outcome.check == nil {
		return outcome.value, nil
	}
	return outcome.value, outcome.check(c)
}

// record logs that the call was made. Its arguments and its error may hold typed text, so they are left out.
func (c *call) record(err error) {
	if c.op.effect != builds {
		slog.Debug("operation", "name", c.op.String(), "ok", err == nil, "took", time.Since(c.began))
	}
}

func (c *call) answerWithError(err error) answer {
	if _, isArgumentError := errors.AsType[argumentError](err); isArgumentError {
		err = fmt.Errorf("%s: %w\nNothing was done. The method is: %s", c.op, err, c.op.signature.text)
	}
	if errors.Is(err, errLeftOver) {
		c.note(fmt.Sprintf("%s %v", c.op, err))
		return answer{answerDropped, fmt.Sprintf("%s %v", c.op, err)}
	}
	return answer{answerError, err.Error()}
}

// within takes part of a call through the stages of a surface that the call itself has found or made.
func (c *call) within(s surface, run func() error) error {
	leave, err := s.queue().enter(c)
	if err != nil {
		return err
	}
	defer leave()
	c.vm.setLastUsed(s)
	if err := s.approve(c, false); err != nil {
		return err
	}
	return run()
}

// timeoutOr returns the timeout that the script gave, or else the usual one.
func (c *call) timeoutOr(usual time.Duration) time.Duration {
	if c.timeout == nil {
		return usual
	}
	return *c.timeout
}

// note adds a line to the notes of the reply.
func (c *call) note(text string) { c.runtime.out.note(text) }

// rememberPassword has text masked in all that the agent is shown from now on.
func (c *call) rememberPassword(text string) { c.runtime.masker.remember(text) }

// surfaceOf finds the tab or the app that an object belongs to.
func (b *builtin) surfaceOf(object reference) (surface, error) {
	if object.App != "" {
		return b.desktop.boundApp(object.App)
	}
	t, err := b.tabs.byID(object.Tab)
	if err != nil {
		return nil, err
	}
	return t, nil
}
