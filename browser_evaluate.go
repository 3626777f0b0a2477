package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/runtime"
)

// evaluate runs in the page's own world, so it sees the page and may change it.
// It is sent at most once.

type evaluation struct {
	aim
	Source     string          `json:"source,omitempty"`
	IsFunction bool            `json:"isFunction,omitempty"`
	Argument   json.RawMessage `json:"arg,omitempty"`
	All        bool            `json:"all,omitempty"`
}

// evaluate returns the value in a box, as main.js made it.
func (t *tab) evaluate(c *call, e evaluation) (json.RawMessage, error) {
	f, nodes, err := t.subjects(c, e)
	if err != nil {
		return nil, err
	}
	arguments := []*runtime.CallArgument{byValue(evaluation{Argument: e.Argument})} // boxed, as cdproto leaves out null, "", [] and {}
	if len(nodes) > 0 {
		group, release := objectGroup(f.main)
		defer release()
		elements, err := t.resolve(c, f.main, group, nodes)
		if err != nil {
			return nil, err
		}
		arguments = append(arguments, elements...)
	}
	if c.Err() != nil {
		return nil, context.Cause(c)
	}
	t.locked(func() { t.stirred = true })
	ctx, cancel := context.WithTimeoutCause(c, e.timeout(fromMilliseconds(maxMS)), errWaitOver)
	defer cancel()
	reply, err := get(ctx, t, f.main.session, send(f.main.session, runtime.CallFunctionOn, runtime.CallFunctionOnParams{
		FunctionDeclaration: e.declaration(), UniqueContextID: f.main.unique, Arguments: arguments,
		ReturnByValue: new(true), AwaitPromise: new(true),
	}))
	var text string
	switch {
	case errors.Is(err, errWaitOver):
		return nil, fmt.Errorf("evaluate in tab %s did not return within %v", t.id, e.timeout(0))
	case errors.Is(err, errDialog):
		return nil, fmt.Errorf("evaluate has begun, and goes on when the dialog is answered: %w", err)
	case mayPass(err):
		return nil, fmt.Errorf("the page navigated or closed during evaluate, which may have run: %w", err)
	case err != nil:
		return nil, err
	case reply.ExceptionDetails != nil:
		return nil, fmt.Errorf("evaluate threw %s", shortLine(t.redact(exceptionText(reply.ExceptionDetails)), 2000))
	case decodeCDP(reply.Result.Value, &text) != nil || !json.Valid([]byte(text)):
		return nil, errors.New("the page has tampered with JSON, so evaluate cannot return a value")
	}
	return json.RawMessage(text), nil
}

// declaration puts the source outside the wrapper's scope, so that none of the
// wrapper's names hides one of the page's.
func (e evaluation) declaration() string {
	source := strings.TrimRight(e.Source, "; \t\r\n")
	arguments := "arg"
	if e.All {
		arguments = "elements, arg"
	} else if e.Steps != nil {
		arguments = "elements[0], arg"
	}
	value := "source"
	if !e.IsFunction { // an expression may await, and may itself be a function
		value, source = "await source()", "async () => ("+source+"\n)"
	}
	return `((source) => ({arg}, ...elements) => window[Symbol.for("cuad")].evaluate(async () => {
		const value = ` + value + `;
		return typeof value === "function" ? value(` + arguments + `) : value;
	}))((` + source + "\n))"
}

// subjects returns the frame in which to evaluate, and the elements to pass.
func (t *tab) subjects(c *call, e evaluation) (f *frame, nodes []cdp.BackendNodeID, err error) {
	if e.Steps == nil {
		err = t.attempt(c, e.aim, func(entered *frame, _ aim) error { f = entered; return nil })
		return f, nil, err
	}
	release, err := acquire(c, t.turn) // the page has one place for what is picked
	if err != nil {
		return nil, nil, err
	}
	defer release()
	if _, f, err = askAt[int](c, t, e.aim, "collectElements", func(local aim) any { return evaluation{aim: local, All: e.All} }); err == nil {
		nodes, err = t.picked(c, f)
	}
	return f, nodes, err
}

// picked returns the elements that the agent last picked, by the ids that all worlds share.
func (t *tab) picked(c *call, f *frame) ([]cdp.BackendNodeID, error) {
	s := f.agent.session
	group, release := objectGroup(f.agent)
	defer release()
	list, err := do(c, t, s, runtime.Evaluate, runtime.EvaluateParams{Expression: "cuad.takeCollected()", UniqueContextID: f.agent.unique, ObjectGroup: group})
	if err != nil {
		return nil, err
	}
	items, err := do(c, t, s, runtime.GetProperties, runtime.GetPropertiesParams{ObjectID: list.Result.ObjectID, OwnProperties: new(true)})
	var replies []pending[dom.DescribeNodeResult]
	for _, item := range items.Result {
		if item.Value != nil && item.Value.Subtype == "node" {
			replies = append(replies, send(s, dom.DescribeNode, dom.DescribeNodeParams{ObjectID: item.Value.ObjectID}))
		}
	}
	var nodes []cdp.BackendNodeID
	for _, reply := range replies {
		described, err := get(c, t, s, reply)
		if err != nil {
			return nil, err
		}
		nodes = append(nodes, described.Node.BackendNodeID)
	}
	return nodes, err
}

// exceptionText is an exception's message, without its stack.
func exceptionText(details *runtime.ExceptionDetails) string {
	text := details.Text
	if details.Exception != nil {
		text = cmp.Or(objectText(details.Exception), text)
	}
	text, _, _ = strings.Cut(text, "\n    at ")
	return text
}

func objectText(o *runtime.RemoteObject) string {
	var text string
	if o.Type == "string" && decodeCDP(o.Value, &text) == nil {
		return text
	}
	if o.Preview == nil || o.Subtype == "error" {
		return cmp.Or(o.Description, string(o.Value), string(o.Type))
	}
	var parts []string
	for _, p := range o.Preview.Properties {
		if o.Subtype == "array" {
			parts = append(parts, p.Value)
		} else {
			parts = append(parts, p.Name+": "+p.Value)
		}
	}
	if o.Subtype == "array" {
		return "[" + strings.Join(parts, ", ") + "]"
	}
	return "{" + strings.Join(parts, ", ") + "}"
}
