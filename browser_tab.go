package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/cdproto"
	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"
)

// A tab never makes a call wait for what cannot come: a dialog, a crash, a closed
// tab and a page stuck in a script each end the wait, by name.
type tab struct {
	*web
	browser *browser
	id      string
	target  target.ID
	session cdpSession
	top     *frame
	turn    chan struct{} // held by one action or observation at a time

	// The holder of the turn owns these.
	seen      baseline
	nextIndex int
	floor     int // indices below it are of earlier pages
	spans     []indexSpan
	plainShot bool // the last screenshot was the view at its own scale

	sessions    []cdpSession // its own, and those of frames in other processes
	frames      map[cdp.FrameID]*frame
	ours        bool // the runtime or one of its pages opened it
	managed     bool
	unannounced bool
	forDownload bool // it was opened for one, which went to its opener
	opener      *tab
	openerSite  string
	stirred     bool    // something has happened since it last settled
	acted       *frame  // where input went since then
	scale       float64 // of the last screenshot, by which points are read
	crashed     bool
	gone        error
	dialog      *dialog
	chooser     *chooser
	dragged     *input.DragData
	logs        []logEntry
	requests    []*webRequest
	inFlight    map[network.RequestID]*webRequest
	traffic     int // counts requests that began or ended
	transfers   []*download
	expected    int // downloads that the page has asked for and that have yet to begin
	navigationState
}

type frame struct {
	id          cdp.FrameID
	parent      *frame
	url, site   string
	main, agent world
	attaching   bool          // it is in another process, and may have loaded before its worlds are there
	known       *discoveries  // in this document
	walked      *documentWalk // its last, which the holder of the turn owns
}

// A world is one of a document's JavaScript contexts. Calls name it by its unique
// id, so none can land in a later document that was never approved.
type world struct {
	session cdpSession
	id      runtime.ExecutionContextID
	unique  string
}

var (
	errTabClosed = errors.New("was closed")
	errWaitOver  = errors.New("the wait is over")
	errStuck     = errors.New("was stuck")
	errLeaving   = errors.New("the page began to navigate")
)

func (t *tab) errCrashed() error {
	return fmt.Errorf("tab %s has crashed; reload() or goto() brings it back, and other tabs and variables are unharmed", t.id)
}

func (t *tab) forget(why error) {
	t.gone = why
	t.tabs = slices.DeleteFunc(t.tabs, func(other *tab) bool { return other == t })
	t.changed.fire()
}

func (t *tab) close(c *call, _ aim) error {
	if !t.ours {
		return fmt.Errorf("tab %s is the user's own, and cuad never closes those", t.id)
	}
	if _, err := browserCall(c, t.browser, target.CloseTarget, target.CloseTargetParams{TargetID: t.target}); err != nil {
		return err
	}
	if errors.Is(t.until(c, waitLimit, func() bool { return false }), errWaitOver) { // else the tab is gone
		return fmt.Errorf("tab %s has not closed within %v; `cuad stop` ends its browser", t.id, waitLimit)
	}
	return nil
}

// until waits for a condition on the tab's state, which it tests under the mutex.
func (t *tab) until(ctx context.Context, limit time.Duration, met func() bool) error {
	left := t.gate.limit(limit)
	t.mu.Lock()
	defer t.mu.Unlock()
	for !met() {
		if t.gone != nil {
			return t.gone
		} else if left() <= 0 {
			return errWaitOver
		}
		round, cancel := context.WithTimeout(ctx, max(left(), time.Millisecond))
		_ = t.changed.wait(round, &t.mu) // the loop finds out why it ended
		cancel()
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
	return nil
}

// obstacle is what keeps the page from answering, under the mutex.
func (t *tab) obstacle() error {
	switch {
	case t.gone != nil:
		return t.gone
	case t.crashed:
		return t.errCrashed()
	case t.dialog != nil:
		return fmt.Errorf("tab %s %w: %s", t.id, errDialog, t.dialog)
	}
	return nil
}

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

// worldLimit is how long a document may take to get its worlds.
const worldLimit = 2 * time.Second

// enter returns a copy of f as it is now, if its document may be used. The top
// frame may ask a person for that; any other has to be approved already.
func (t *tab) enter(c *call, f *frame) (*frame, error) {
	var now frame
	var obstacle error
	err := t.until(c, worldLimit, func() bool {
		now, obstacle = *f, t.obstacle()
		return obstacle != nil || t.frames[f.id] == nil || now.agent.unique != "" && now.main.unique != ""
	})
	switch {
	case obstacle != nil:
		return nil, obstacle
	case errors.Is(err, errWaitOver), err == nil && now.agent.unique == "":
		return nil, &problem{"its document is not there", true}
	case err != nil:
		return nil, err
	case f == t.top:
		return &now, t.gate.allow(c, now.site)
	case !t.gate.granted(c, now.site):
		return nil, fmt.Errorf("that is in a frame of %s, which is not approved; ask with: %s", now.site, askForAccess(now.site))
	}
	return &now, nil
}

func askForAccess(site string) string { return fmt.Sprintf("await cua.requestAccess(%q)", site) }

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
	return callIn(f.agent, "(name, request) => cuad.ask(name, request)", byValue(request), byValue(arguments))
}

// ask makes a request of embed/js/page/agent.js, in a frame that was entered.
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
