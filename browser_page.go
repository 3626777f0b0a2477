package main

import (
	"context"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/runtime"
)

// A command to a page never waits for a reply that cannot come.
// A dialog, a crash, a closed tab and a page that stays busy in a script each end the wait, and say so.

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
	began := time.Now()
	ticker := time.NewTicker(probeAfter)
	defer ticker.Stop()
	for {
		var changed <-chan struct{}
		t.withLock(func() {
			t.liveness.lastAsked = began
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
			return result, context.Cause(ctx)
		case <-ticker.C:
			if err := t.liveness.checkPatience(s, began); err != nil {
				return result, err
			}
		}
	}
}

// ping sends the most trivial command that a page's own thread has to answer.
func ping(s cdpSession) pendingReply[runtime.EvaluateResult] {
	return cdpSend(s, runtime.Evaluate, trivialExpression())
}

func trivialExpression() runtime.EvaluateParams { return runtime.EvaluateParams{Expression: "0"} }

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
