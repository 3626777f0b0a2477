package main

import (
	"context"
	"errors"

	"github.com/chromedp/cdproto/runtime"
)

// A pageRequest names one function of embed/js/page/requests.js, with the types of its argument and its result.
//
// There are three ways to make one, and they differ in what a replaced document means:
//   - query is for a request that changes nothing. It may be made again in the next document.
//   - act is for one that changes the page. It is never made again, since it may have caused the replacement.
//   - verify asks how an action came out. If the page has moved on, there is nothing to ask.
type pageRequest[A, R any] string

// A pageRefusal is the page's reason not to do what it was asked.
type pageRefusal struct {
	Reason string `json:"problem"`
	// Temporary is set for what may pass, such as a cover that is fading out.
	Temporary bool `json:"retry"`
}

func (r *pageRefusal) Error() string { return r.Reason }

func temporaryRefusal(reason string) error { return &pageRefusal{Reason: reason, Temporary: true} }

// isTemporary reports whether trying again can help.
func isTemporary(err error) bool {
	if refusal, ok := errors.AsType[*pageRefusal](err); ok {
		return refusal.Temporary
	}
	return isDocumentGone(err)
}

func (request pageRequest[A, R]) send(d *document, argument A) pendingReply[runtime.CallFunctionOnResult] {
	const function = "(name, request) => cuad.request(name, request)"
	return d.isolated.callFunction(function, byValue(request), byValue(argument))
}

func (request pageRequest[A, R]) query(ctx context.Context, d *document, argument A) (result R, err error) {
	if ctx.Err() != nil {
		return result, context.Cause(ctx)
	}
	return decodePageAnswer[R](request.send(d, argument).await(ctx, d.tab, d.isolated.session))
}

// act returns the zero result if the request opened a dialog.
func (request pageRequest[A, R]) act(c *call, d *document, on target, argument A) (result R, err error) {
	if err := d.checkUncovered(c, on); err != nil {
		return result, err
	}
	d.tab.activity.markActedOn(d.frame)
	result, err = request.query(c, d, argument)
	if errors.Is(err, errDialog) {
		return result, nil
	}
	if hasMovedOn(err) {
		return result, errors.New(
			"the page or frame went away during the action, which may have taken effect; observe to see if it did")
	}
	return result, err
}

// verify returns nil if the action made the page move on.
func (request pageRequest[A, R]) verify(ctx context.Context, d *document, argument A) (*R, error) {
	reply := request.send(d, argument)
	t := d.tab
	result, err := decodePageAnswer[*R](reply.awaitUnless(ctx, t, d.isolated.session, t.obstacleOrLeavingLocked))
	if hasMovedOn(err) {
		return nil, nil
	}
	return result, err
}

// decodePageAnswer reads {value} or a refusal.
func decodePageAnswer[R any](reply runtime.CallFunctionOnResult, err error) (R, error) {
	var decoded struct {
		Value R `json:"value"`
		pageRefusal
	}
	if err != nil {
		return decoded.Value, err
	}
	if reply.ExceptionDetails != nil {
		return decoded.Value, errors.New(exceptionText(reply.ExceptionDetails))
	}
	if err := decodeCDP(reply.Result.Value, &decoded); err != nil {
		return decoded.Value, err
	}
	if decoded.Reason != "" {
		return decoded.Value, &pageRefusal{Reason: oneLine(decoded.Reason), Temporary: decoded.Temporary}
	}
	return decoded.Value, nil
}
