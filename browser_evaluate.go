package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/chromedp/cdproto/runtime"
)

// evaluate runs in the page's own world, so it sees the page and may change it. It is sent at most once.

// A pageCode is a function, or the text of an expression.
type pageCode struct {
	source     string
	isFunction bool
}

func (code *pageCode) decodeArgument(name string, raw json.RawMessage) error {
	if tagged, ok := asTagged(raw); ok && tagged.Tag == tagFunction {
		*code = pageCode{source: tagged.Text, isFunction: true}
		return nil
	}
	if json.Unmarshal(raw, &code.source) != nil {
		return wrongType(name, "a function or an expression's text", raw)
	}
	return nil
}

// declaration returns a function that takes {arg} and the elements, and calls the code with parameters.
// The code stands outside the wrapper's scope, so that none of the wrapper's names hides one of the page's.
// Each promise is awaited, since returning one would call the page's Promise.prototype.then.
func (code pageCode) declaration(parameters string) string {
	source := strings.TrimRight(code.source, "; \t\r\n")
	value := "source"
	if !code.isFunction {
		// An expression may await, and its value may itself be a function.
		source = "async () => await (" + source + "\n)"
		value = "await source()"
	}
	return `((source) => ({arg}, ...elements) => ` + mainWorldEntry + `.evaluate(async () => {
		const value = ` + value + `;
		return typeof value === "function" ? await value(` + parameters + `) : value;
	}))((` + source + "\n))"
}

type evaluateArguments struct {
	Code     pageCode     `json:"fn"`
	Argument jsonArgument `json:"arg"`
}

func evaluateInPage(c *call, t *tab, a evaluateArguments) (pageValue, error) {
	d, err := enterTop(c, t)
	if err != nil {
		return nil, err
	}
	return d.evaluate(c, a.Code.declaration("arg"), a.Argument, nil)
}

func evaluateOnElement(c *call, t *tab, a evaluateArguments) (pageValue, error) {
	return evaluateOnMatches(c, t, a, false)
}

func evaluateOnAll(c *call, t *tab, a evaluateArguments) (pageValue, error) {
	return evaluateOnMatches(c, t, a, true)
}

type collectArguments struct {
	target
	All bool `json:"all,omitempty"`
}

// collectElementsRequest returns how many it collected.
const collectElementsRequest pageRequest[collectArguments, int] = "collectElements"

func evaluateOnMatches(c *call, t *tab, a evaluateArguments, all bool) (pageValue, error) {
	_, d, err := collectElementsRequest.queryAt(c, t, c.target, func(local target) collectArguments {
		return collectArguments{local, all}
	})
	if err != nil {
		return nil, err
	}
	nodes, err := d.takeCollected(c)
	if err != nil {
		return nil, err
	}
	elements, release, err := d.resolveNodes(c, d.main, nodes)
	if err != nil {
		return nil, err
	}
	defer release()
	parameters := "elements[0], arg"
	if all {
		parameters = "elements, arg"
	}
	return d.evaluate(c, a.Code.declaration(parameters), a.Argument, elements)
}

const maxShownException = 2000

func (d *document) evaluate(
	c *call, function string, argument jsonArgument, elements []*runtime.CallArgument,
) (pageValue, error) {
	if c.Err() != nil {
		return nil, context.Cause(c)
	}
	t := d.tab
	// The argument is wrapped in an object that is never empty, since cdproto leaves out what is null or empty.
	wrapped := byValue(struct {
		Given    bool            `json:"given"`
		Argument json.RawMessage `json:"arg,omitempty"`
	}{argument != nil, json.RawMessage(argument)})
	t.withLock(t.activity.beginCauseLocked)
	sent := d.main.callFunction(function, append([]*runtime.CallArgument{wrapped}, elements...)...)
	// The code may wait for what the script's next action will do.
	c.leaveQueue()

	// No code can return in no time, so timeoutMs: 0 is no limit here.
	limit := cmp.Or(c.timeoutOr(0), fromMilliseconds(maxMS))
	ctx, cancel := context.WithTimeoutCause(c, limit, errTimedOut)
	defer cancel()
	reply, err := sent.await(ctx, t, d.main.session)
	for errors.Is(err, errStuck) { // the script's own code may take as long as the script allows
		reply, err = sent.await(ctx, t, d.main.session)
	}
	switch {
	case errors.Is(err, errTimedOut):
		return nil, fmt.Errorf("evaluate in tab %s did not return within %v; its code goes on until the page is left",
			t.id, limit)
	case errors.Is(err, errDialog):
		return nil, fmt.Errorf("evaluate has begun, and goes on when the dialog is answered: %w", err)
	case isDocumentGone(err):
		return nil, fmt.Errorf("the page navigated or closed during evaluate, which may have run: %w", err)
	case err != nil:
		return nil, err
	case reply.ExceptionDetails != nil:
		return nil, fmt.Errorf("evaluate threw %s", shortLine(exceptionText(reply.ExceptionDetails), maxShownException))
	}

	// embed/js/main-world/evaluate.js returns the JSON of {value} as text.
	var text string
	var returned struct {
		Value json.RawMessage `json:"value"`
	}
	if decodeCDP(reply.Result.Value, &text) != nil || json.Unmarshal([]byte(text), &returned) != nil {
		return nil, errors.New("evaluate ran, but the page has changed how promises work, so its value was lost")
	}
	return pageValue(returned.Value), nil
}
