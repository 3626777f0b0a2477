package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"modernc.org/quickjs"
)

// These are the ways in which Go calls into the script. None of them may be used on the VM's own goroutine.

// handlerLimit is how long one run of an event's handler may take.
const handlerLimit = 10 * time.Second

// A callbackReturn is how a callback ended, once its promise has settled.
type callbackReturn struct {
	truthy bool
	thrown string
}

var errCallbackThrew = errors.New("threw")

// invoke calls a function that the script passed to this call, and reports whether its result is truthy.
// The function runs in the scope of the code that made the call.
func (c *call) invoke(function callback, args ...any) (bool, error) {
	return c.vm.invoke(c, c.id, function, c.scope, args)
}

func (v *vm) invoke(ctx context.Context, callID int, function callback, scope int, args []any) (bool, error) {
	returned := make(chan callbackReturn, 1)
	v.mu.Lock()
	v.lastID++
	run := v.lastID
	v.awaited[run] = returned
	v.mu.Unlock()
	defer func() {
		v.mu.Lock()
		defer v.mu.Unlock()
		delete(v.awaited, run)
	}()

	v.postEvent("invoke", run, callID, function.id, scope, jsonText(append([]any{}, args...)))
	select {
	case outcome := <-returned:
		if outcome.thrown != "" {
			return false, fmt.Errorf("%w %s", errCallbackThrew, outcome.thrown)
		}
		return outcome.truthy, nil
	case <-ctx.Done():
		return false, context.Cause(ctx)
	}
}

func (v *vm) callbackReturned(run int, outcome callbackReturn) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if returned := v.awaited[run]; returned != nil {
		delete(v.awaited, run)
		returned <- outcome
	}
}

// A listener is a function that a script has registered for an event. It lasts until its call is cancelled.
type listener struct {
	call    *call
	handler callback
	once    bool
}

func (l *listener) isActive() bool { return l.call.Err() == nil }
func (l *listener) remove()        { l.call.cancel(nil) }

// handleDialog runs the listener's handler in a scope of its own, and returns when that has closed.
func (l *listener) handleDialog(dialog handle) {
	v := l.call.vm
	v.mu.Lock()
	v.lastID++
	scope := &scriptScope{id: v.lastID, dialog: dialog.Ref, job: v.scopes.job}
	v.scopes.handlers = append(v.scopes.handlers, scope)
	v.mu.Unlock()

	ctx, cancel := context.WithTimeoutCause(context.Background(), handlerLimit,
		fmt.Errorf("did not finish within %v", handlerLimit))
	defer cancel()
	v.postEvent("openScope", scope.id)
	if _, err := v.invoke(ctx, l.call.id, l.handler, scope.id, []any{dialog}); err != nil {
		v.runtime.out.notef("the handler given to %s %v", l.call.op, err)
	}
	if l.once {
		l.remove()
	}
	v.postEvent("closeScope", scope.id)

	v.mu.Lock()
	defer v.mu.Unlock()
	scope.closed = true
	v.finishCallsLocked(context.Background(), scope)
	v.scopes.handlers = slices.DeleteFunc(v.scopes.handlers, func(other *scriptScope) bool { return other == scope })
}

// matchLines returns the positions of the lines that a regular expression matches. The script's own engine runs it,
// so it means exactly what it does in the script. No line may have a line break in it.
func (c *call) matchLines(expression *pattern, lines string) ([]int, error) {
	type outcome struct {
		positions any
		err       error
	}
	done := make(chan outcome, 1)
	c.vm.post(func() error {
		positions, err := c.vm.kernel.Call(quickjs.UndefinedValue, "match", *expression.Regexp, expression.Flags, lines)
		done <- outcome{positions, err}
		return nil
	})
	select {
	case matched := <-done:
		if matched.err != nil {
			return nil, fmt.Errorf("cannot search for %s: %w", expression, matched.err)
		}
		var positions []int
		text, _ := matched.positions.(string)
		err := json.Unmarshal([]byte(text), &positions)
		return positions, err
	case <-c.Done():
		return nil, context.Cause(c)
	}
}
