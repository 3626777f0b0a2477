package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/chromedp/cdproto"
	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/runtime"
)

// A call to a page never waits for what cannot come: a dialog, a crash, a closed
// tab and a page stuck in a script each end the wait, by name.

// A page that does not answer a trivial call within stuckLimit is stuck.
const (
	probeAfter = time.Second
	stuckLimit = 7 * time.Second
)

// get waits for a page's reply.
func get[R any](ctx context.Context, t *tab, s cdpSession, reply pending[R]) (R, error) {
	return getUnless(ctx, t, s, reply, t.obstacle)
}

// getUnless gives up when obstacle, which is called under the mutex, has an error.
func getUnless[R any](ctx context.Context, t *tab, s cdpSession, reply pending[R], obstacle func() error) (result R, err error) {
	var probe pending[runtime.EvaluateResult]
	timer := time.NewTimer(probeAfter)
	defer timer.Stop()
	for {
		t.mu.Lock()
		err, changed, navigating := obstacle(), t.changed.next(), t.phase == navPending
		t.mu.Unlock()
		if err != nil && len(reply) == 0 {
			return result, err
		}
		select {
		case m := <-reply:
			return decodeReply[R](m)
		case <-changed:
		case <-ctx.Done():
			go t.unstick(s, 200*time.Millisecond) // the script may have left a loop behind
			return result, context.Cause(ctx)
		case <-probe:
			probe = nil
			timer.Reset(probeAfter)
		case <-timer.C:
			if probe != nil && !navigating && t.unstick(s, 0) { // the browser holds calls back during a navigation
				return result, t.afterUnstick(probe)
			}
			probe = send(s, runtime.Evaluate, runtime.EvaluateParams{Expression: "0"})
			timer.Reset(stuckLimit)
		}
	}
}

// afterUnstick says whether stopping the script helped, by whether the probe is now answered.
func (t *tab) afterUnstick(probe pending[runtime.EvaluateResult]) error {
	select {
	case <-probe:
		return fmt.Errorf("tab %s %w in a script for %v, which was stopped; observe or reload it", t.id, errStuck, stuckLimit)
	case <-time.After(3 * probeAfter):
		return fmt.Errorf("tab %s %w for %v, and is still frozen; close() it and open a new one", t.id, errStuck, stuckLimit)
	}
}

// unstick stops the page's script unless it answers within patience, and ends a
// browser that is itself frozen. It reports whether it stopped a script.
func (t *tab) unstick(s cdpSession, patience time.Duration) bool {
	select {
	case <-send(s, runtime.Evaluate, runtime.EvaluateParams{Expression: "0"}):
		return false
	case <-time.After(patience):
	}
	var excused bool
	t.locked(func() { excused = t.obstacle() != nil || t.phase == navPending })
	if !excused {
		send(s, runtime.TerminateExecution, cdp.Empty{})
	}
	select {
	case <-send(t.browser.cdpSession, cdpbrowser.GetVersion, cdp.Empty{}):
		return !excused
	case <-time.After(stuckLimit):
		t.browser.end()
		return false
	}
}

// do sends a command to the tab and waits for the reply.
func do[P, R any](ctx context.Context, t *tab, s cdpSession, command cdp.Command[P, R], params P) (result R, err error) {
	if ctx.Err() != nil { // a script that was cut short sends nothing more
		return result, context.Cause(ctx)
	}
	return get(ctx, t, s, send(s, command, params))
}

// A problem is the page's reason not to act.
type problem struct {
	Text  string `json:"problem"`
	Retry bool   `json:"retry"`
}

func (p *problem) Error() string { return p.Text }

// mayPass reports whether trying again can help. It can after an error of the
// protocol, since those come from a document that has just been replaced.
func mayPass(err error) bool {
	p, isProblem := errors.AsType[*problem](err)
	_, isProtocol := errors.AsType[*cdproto.Error](err)
	return isProblem && p.Retry || isProtocol
}

// wasReplaced leaves out those errors of the protocol with which the browser
// turns down the command itself.
func wasReplaced(err error) bool {
	const invalidParams, unknownMethod = -32602, -32601
	e, ok := errors.AsType[*cdproto.Error](err)
	return ok && e.Code != unknownMethod && (e.Code != invalidParams || strings.Contains(e.Message, "uniqueContextId"))
}

// callIn calls a function in a world, and awaits its result.
func callIn(w world, function string, arguments ...*runtime.CallArgument) pending[runtime.CallFunctionOnResult] {
	return send(w.session, runtime.CallFunctionOn, runtime.CallFunctionOnParams{
		FunctionDeclaration: function, UniqueContextID: w.unique, Arguments: arguments, ReturnByValue: new(true), AwaitPromise: new(true),
	})
}

func byValue(v any) *runtime.CallArgument {
	return &runtime.CallArgument{Value: bytes.TrimSpace(jsonLine(v))}
}

func (f *frame) post(request string, arguments any) pending[runtime.CallFunctionOnResult] {
	return callIn(f.agent, "(name, request) => cuad.request(name, request)", byValue(request), byValue(arguments))
}

// ask makes a request of embed/js/page/requests.js, in a frame that was entered.
func ask[R any](c *call, t *tab, f *frame, request string, arguments any) (result R, err error) {
	if c.Err() != nil {
		return result, context.Cause(c)
	}
	return answerOf[R](get(c, t, f.agent.session, f.post(request, arguments)))
}

func answerOf[R any](reply runtime.CallFunctionOnResult, err error) (R, error) {
	var answer struct {
		Value R `json:"value"`
		problem
	}
	if err == nil && reply.ExceptionDetails != nil {
		err = errors.New(exceptionText(reply.ExceptionDetails))
	} else if err == nil {
		err = decodeCDP(reply.Result.Value, &answer)
	}
	if err == nil && answer.Text != "" {
		answer.Text = oneLine(answer.Text)
		err = &answer.problem
	}
	return answer.Value, err
}
