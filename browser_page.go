package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/runtime"
)

// A command to a page never waits for a reply that cannot come.
// A dialog, a crash, a closed tab and a page that is stuck in a script each end the wait, and say so.

const (
	// probeAfter is how long a reply may take before the page is asked whether it is alive.
	probeAfter = time.Second
	// stuckLimit is how long the page then has to answer before it counts as stuck.
	stuckLimit = 7 * time.Second
	// unstickLimit is how long a page has to answer once its script was stopped.
	unstickLimit = 3 * time.Second
	// abandonedPatience is how long a page has to answer after a call to it was given up.
	abandonedPatience = 200 * time.Millisecond
)

var errStuck = errors.New("was stuck")

// cdpCall sends a command to one of a tab's sessions, and waits for the reply.
func cdpCall[P, R any](
	ctx context.Context, t *tab, s cdpSession, command cdp.Command[P, R], params P,
) (result R, err error) {
	if ctx.Err() != nil {
		return result, context.Cause(ctx) // a call that was stopped sends nothing more
	}
	return cdpSend(s, command, params).await(ctx, t, s)
}

// await waits for the reply of a command that was sent to s.
func (reply pendingReply[R]) await(ctx context.Context, t *tab, s cdpSession) (R, error) {
	return reply.awaitUnless(ctx, t, s, t.obstacleLocked)
}

// awaitUnless is await with its own reasons to give up.
func (reply pendingReply[R]) awaitUnless(
	ctx context.Context, t *tab, s cdpSession, obstacleLocked func() error,
) (result R, err error) {
	var probe pendingReply[runtime.EvaluateResult]
	timer := time.NewTimer(probeAfter)
	defer timer.Stop()
	for {
		var changed <-chan struct{}
		t.withLock(func() {
			err = obstacleLocked()
			changed = t.manager.changed.nextLocked()
		})
		if err != nil && len(reply) == 0 {
			return result, err
		}
		select {
		case message := <-reply:
			return decodeReply[R](message)
		case <-changed:
		case <-ctx.Done():
			go stopScriptIfStuck(t, s, abandonedPatience) // an evaluate may have left a loop behind
			return result, context.Cause(ctx)
		case <-probe:
			probe = nil
			timer.Reset(probeAfter)
		case <-timer.C:
			if probe != nil && stopScriptIfStuck(t, s, 0) {
				return result, describeStuck(t, probe)
			}
			probe = ping(s)
			timer.Reset(stuckLimit)
		}
	}
}

// ping sends the most trivial command that a page's own thread has to answer.
func ping(s cdpSession) pendingReply[runtime.EvaluateResult] {
	return cdpSend(s, runtime.Evaluate, runtime.EvaluateParams{Expression: "0"})
}

// stopScriptIfStuck stops the page's script unless the page answers within patience, and reports whether it did.
// It ends a browser that is itself frozen.
func stopScriptIfStuck(t *tab, s cdpSession, patience time.Duration) bool {
	select {
	case <-ping(s):
		return false
	case <-time.After(patience):
	}
	// The browser holds commands back during a dialog or a navigation.
	var excused bool
	t.withLock(func() { excused = t.obstacleOrLeavingLocked() != nil || t.dialogs.open != nil })
	if !excused {
		cdpSend(s, runtime.TerminateExecution, cdp.Empty{})
	}
	select {
	case <-cdpSend(t.browser.session, cdpbrowser.GetVersion, cdp.Empty{}):
		return !excused
	case <-time.After(stuckLimit):
		t.browser.end()
		return false
	}
}

// describeStuck says whether stopping the script helped, by whether the probe is answered now.
func describeStuck(t *tab, probe pendingReply[runtime.EvaluateResult]) error {
	select {
	case <-probe:
		return fmt.Errorf("tab %s %w in a script for %v, which was stopped; observe or reload it",
			t.id, errStuck, stuckLimit)
	case <-time.After(unstickLimit):
		return fmt.Errorf("tab %s %w for %v, and is still frozen; close() it and open a new one",
			t.id, errStuck, stuckLimit)
	}
}

// callFunction calls a function in the world. The reply comes when its promise has settled.
func (w world) callFunction(
	function string, arguments ...*runtime.CallArgument,
) pendingReply[runtime.CallFunctionOnResult] {
	return cdpSend(w.session, runtime.CallFunctionOn, runtime.CallFunctionOnParams{
		FunctionDeclaration: function,
		UniqueContextID:     w.unique,
		Arguments:           arguments,
		ReturnByValue:       new(true),
		AwaitPromise:        new(true),
	})
}

func byValue(value any) *runtime.CallArgument {
	return &runtime.CallArgument{Value: []byte(jsonText(value))}
}

// newObjectGroup names a set of the world's handles, which keep their objects alive until release.
func (w world) newObjectGroup() (name string, release func()) {
	name = newID()
	return name, func() {
		cdpSend(w.session, runtime.ReleaseObjectGroup, runtime.ReleaseObjectGroupParams{ObjectGroup: name})
	}
}
