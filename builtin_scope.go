package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"modernc.org/quickjs"
)

// Nothing acts outside its job.
//
// All of a script's code runs in a scope: that of a job, or that of one run of a handler. The kernel keeps each
// timer and each continuation of a promise in the scope that made it. An operation begins only if its scope is open,
// so what a job left over never acts, even while a later job is running.

// A scriptScope is a job, or one run of a handler. The VM's mutex guards it.
type scriptScope struct {
	id     int
	closed bool // it begins no more operations

	// These are a job's.
	ctx    context.Context // ends when the job has to stop
	thrown string          // what its script threw, once that has ended
	// downloads are those that its actions set off. The tab manager's mutex guards this one field.
	downloads []*download

	// These are a handler's.
	dialog   reference // the dialog that it may answer
	answered bool
	job      *scriptScope // the job during which its event came, if any; while that is open, it may do anything
}

// A scopeTable has the scopes that are open, or are waiting for their last calls.
type scopeTable struct {
	job      *scriptScope // nil between jobs
	handlers []*scriptScope
}

// unawaitedLimit is how long a script that has ended waits for the calls that it did not await.
const unawaitedLimit = 3 * time.Second

var (
	errLeftOver = errors.New("was dropped")

	errScopeClosed = fmt.Errorf(
		"%w, because the script that it is part of had ended; await each step within one script", errLeftOver)
	errDroppedAfterThrow = fmt.Errorf("%w, because its script threw before it began", errLeftOver)
	errNotAwaited        = fmt.Errorf(
		"%w when its script had ended without awaiting it, and may have been done in part", errLeftOver)
	errHandlerOutsideJob = fmt.Errorf(
		"%w, because between jobs a handler may only answer its own dialog", errLeftOver)
	errRevoked = fmt.Errorf("%w, because a grant was revoked", errLeftOver)
)

// runScript runs a job's script, and returns what it threw. It returns false if ctx ended first;
// the caller then has to abort the VM.
func (v *vm) runScript(ctx context.Context, job *scriptScope, code string) (thrown string, finished bool) {
	job.ctx = ctx
	source, parseErr := wrapScript(code)
	v.mu.Lock()
	defer v.mu.Unlock()
	// A handler that is in a loop is about to be aborted, which would close the job's scope too.
	if v.waitLocked(ctx, func() bool { return !v.busy && !v.aborting }) != nil {
		return "", false
	}
	v.lastID++
	job.id = v.lastID
	v.scopes.job = job
	v.tasks = append(v.tasks, func() error { return v.startScript(job, code, source, parseErr) })
	v.changed.notifyLocked()

	if v.waitLocked(ctx, func() bool { return job.closed }) != nil || v.scopes.job != job {
		return "", false
	}
	if !v.finishCallsLocked(ctx, job) {
		return "", false
	}
	v.scopes.job = nil
	return job.thrown, true
}

func (v *vm) waitLocked(ctx context.Context, done func() bool) error {
	for !done() {
		if err := v.changed.waitLocked(ctx, &v.mu); err != nil {
			return err
		}
	}
	return nil
}

func (v *vm) startScript(job *scriptScope, code, source string, parseErr error) error {
	if v.hasClosed(job) {
		return nil // it was aborted before it began
	}
	v.scriptsRun++
	v.rememberSource(code)
	v.takeBackSpareHeap()
	if parseErr != nil {
		// It is only compiled. After a stray "})" the rest would stand outside the wrapper, and would run.
		_, err := v.js.Compile(source, quickjs.EvalGlobal)
		v.endScript(describeSyntaxError(code, err, parseErr))
		return nil
	}
	script, err := v.js.EvalValue(source, quickjs.EvalGlobal)
	if err != nil {
		v.endScript(describeSyntaxError(code, err, nil))
		return nil
	}
	defer script.Free()
	return v.sendEvent("run", job.id, script, len(scriptPrefix))
}

// endScript closes the job's scope. It is called on the VM's goroutine, with what the script threw or "".
func (v *vm) endScript(thrown string) {
	v.noteLastMissing(thrown)
	explained := v.explainLimit(thrown)
	if v.isOutOfMemory(thrown) {
		v.lendSpareHeap()
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if job := v.scopes.job; job != nil && !job.closed {
		job.closed = true
		job.thrown = explained
		v.changed.notifyLocked()
	} else if thrown != "" {
		v.runtime.out.note(explained)
	}
}

// finishCallsLocked lets the calls that a scope did not await end, and stops those that take too long.
// It reports whether none of them is running any more.
func (v *vm) finishCallsLocked(ctx context.Context, scope *scriptScope) bool {
	isRunning := func(c *call) bool { return c.owner == scope && !c.op.effect.outlivesJob() }
	waitForCalls := func(limit time.Duration) bool {
		finished := func() bool { return !v.busy && len(v.callsLocked(isRunning)) == 0 }
		if finished() {
			return true
		}
		round, cancel := context.WithTimeout(ctx, limit)
		defer cancel()
		return v.waitLocked(round, finished) == nil
	}
	if !waitForCalls(unawaitedLimit) {
		for _, c := range v.callsLocked(isRunning) {
			c.cancel(errNotAwaited)
		}
		if !waitForCalls(abortLimit) {
			return false
		}
	}
	for _, c := range v.callsLocked(func(c *call) bool { return c.owner == scope && c.op.effect == waits }) {
		v.runtime.out.notef("%s is still waiting; a later script can await its promise, "+
			"but no action that this one chained to it will run", c.op)
	}
	return true
}

// callsLocked returns the open calls that match, oldest first.
func (v *vm) callsLocked(matches func(*call) bool) []*call {
	var found []*call
	for _, c := range v.calls {
		if matches(c) {
			found = append(found, c)
		}
	}
	slices.SortFunc(found, func(a, b *call) int { return a.id - b.id })
	return found
}

// admit opens a call, if the code that made it may begin that operation now.
func (v *vm) admit(c *call) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	var err error
	if c.owner, err = v.scopes.ownerFor(c); err == nil {
		v.calls[c.id] = c
	}
	return err
}

func (table *scopeTable) ownerFor(c *call) (*scriptScope, error) {
	if job := table.job; job != nil && job.id == c.scope && !job.closed {
		return job, nil
	}
	i := slices.IndexFunc(table.handlers, func(s *scriptScope) bool { return s.id == c.scope && !s.closed })
	if i < 0 {
		return nil, errScopeClosed
	}
	switch handler := table.handlers[i]; {
	case c.op.effect == answers && c.self.Dialog != nil && c.self.Dialog.ID == handler.dialog.Dialog.ID:
		handler.answered = true
		return handler, nil
	case handler.job == nil || handler.job.closed:
		return nil, errHandlerOutsideJob
	case !handler.answered && c.op.effect.joinsQueue() && c.self.Tab == handler.dialog.Tab:
		// It would wait behind the action that opened the dialog, which waits for the handler.
		return nil, fmt.Errorf("a handler has to accept or dismiss its dialog before it uses %s", c.op)
	default:
		return handler.job, nil
	}
}

func (v *vm) hasClosed(scope *scriptScope) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	return scope.closed
}

func (v *vm) hasFailed(scope *scriptScope) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	return scope.thrown != ""
}

// closeAllScopesLocked ends the job and the running handlers at once. Their calls stop, and get no answer.
// Listeners stay, and so do the waits of earlier jobs.
func (v *vm) closeAllScopesLocked() {
	open := slices.Clone(v.scopes.handlers)
	if v.scopes.job != nil {
		open = append(open, v.scopes.job)
	}
	for _, scope := range open {
		scope.closed = true
	}
	for _, c := range v.callsLocked(func(c *call) bool { return slices.Contains(open, c.owner) }) {
		if c.op.effect != listens {
			c.cancel(errCancelled)
			delete(v.calls, c.id)
		}
	}
	v.scopes = scopeTable{}
}

// dropLastingCalls ends every listener, and each wait that has outlived its job.
func (v *vm) dropLastingCalls() {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, c := range v.callsLocked(func(c *call) bool { return c.op.effect.outlivesJob() }) {
		if c.op.effect == listens {
			v.runtime.out.notef("the handler given to %s %v", c.op, errRevoked)
		}
		if c.op.effect == listens || c.owner.closed {
			c.cancel(errRevoked)
		}
	}
}

// runningOperations names what the job is waiting for.
func (v *vm) runningOperations() []string {
	v.mu.Lock()
	defer v.mu.Unlock()
	var names []string
	for _, c := range v.callsLocked(func(c *call) bool { return c.owner == v.scopes.job && c.op.effect != listens }) {
		names = append(names, c.op.String())
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (v *vm) openCallIDs() []int {
	v.mu.Lock()
	defer v.mu.Unlock()
	return slices.AppendSeq([]int{}, maps.Keys(v.calls))
}

func (v *vm) setLastUsed(s surface) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.lastUsed = s
}
