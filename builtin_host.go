package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

// hostArguments are what the kernel passes to Go: text and whole numbers.
type hostArguments []any

func (a hostArguments) text(i int) string {
	if i >= len(a) {
		return ""
	}
	text, _ := a[i].(string)
	return text
}

func (a hostArguments) number(i int) int {
	if i >= len(a) {
		return 0
	}
	if large, ok := a[i].(float64); ok {
		return int(large)
	}
	number, _ := a[i].(int)
	return number
}

// host is a script's one way out of the VM. Its first argument says what is wanted.
func (v *vm) host(all []any) (result any, err error) {
	if v.isAborting() {
		return nil, errors.New("the script was interrupted")
	}
	name := hostArguments(all).text(0)
	args := hostArguments(all[min(1, len(all)):])
	err = recovering(name, func() error {
		result, err = v.serveHost(name, args)
		return err
	})
	return result, err
}

func (v *vm) serveHost(name string, args hostArguments) (any, error) {
	out := v.runtime.out
	switch name {
	case "operation":
		return v.beginCall(args).String(), nil
	case "write":
		return nil, out.write(args.text(0))
	case "line":
		return nil, out.writeLine(args.text(0))
	case "note":
		out.note(args.text(0))
	case "end":
		v.endScript(args.text(0))
	case "alarm":
		v.alarm.Reset(time.Duration(args.number(0)) * time.Millisecond)
	case "returned":
		v.callbackReturned(args.number(0), callbackReturn{truthy: args.number(1) != 0, thrown: args.text(2)})
	case "missing":
		return v.explainMissing(objectKind(args.text(0)), args.text(1)), nil
	default:
		value, err := v.serveGlobal(name, []byte(args.text(0)))
		if err != nil {
			return nil, err
		}
		return jsonText(value), nil
	}
	return nil, nil
}

// beginCall starts an operation. It returns the answer if there is one at once.
// The arguments are the operation's place in the table, the call's id, its scope, its object, its own arguments
// and their count.
func (v *vm) beginCall(args hostArguments) answer {
	c := &call{
		runtime: v.runtime,
		vm:      v,
		op:      v.runtime.operations[args.number(0)],
		id:      args.number(1),
		scope:   args.number(2),
		began:   time.Now(),
	}
	c.Context, c.cancel = context.WithCancelCause(context.Background())
	err := recovering(c.op.String(), func() error {
		if err := json.Unmarshal([]byte(args.text(3)), &c.self); err != nil {
			return fmt.Errorf("%s was called on something that is no %s", c.op, c.op.kind)
		}
		return c.prepare(args.text(4), args.number(5))
	})
	if err != nil {
		v.closeCall(c)
		return c.answerWithError(err)
	}

	if !c.op.effect.isImmediate() {
		// It begins when the script next waits. If the script throws before that, it never begins.
		v.afterTask = append(v.afterTask, func() { go v.performAndAnswer(c) })
		return answer{form: answerPending}
	}
	reply := c.perform()
	if c.op.effect == listens && reply.form != answerError {
		context.AfterFunc(c, func() { v.deliver(c, answer{form: answerUndefined}) })
	} else {
		v.closeCall(c)
	}
	return reply
}

func (v *vm) performAndAnswer(c *call) {
	reply := c.perform()
	if cause := context.Cause(c); reply.form == answerError && errors.Is(cause, errLeftOver) {
		reply = c.answerWithError(cause) // whatever the operation made of being stopped
	}
	v.deliver(c, reply)
}

// deliver settles a call's promise. The call keeps its place in the queue until the script has seen the answer,
// so that the actions behind one that makes the script throw are dropped.
func (v *vm) deliver(c *call, reply answer) {
	posted := v.post(func() error {
		v.afterTask = append(v.afterTask, func() { v.closeCall(c) })
		return v.sendEvent("settle", c.id, reply.String())
	})
	if !posted {
		v.closeCall(c)
	}
}

func (v *vm) closeCall(c *call) {
	c.cancel(nil)
	c.leaveQueue()
	v.mu.Lock()
	defer v.mu.Unlock()
	delete(v.calls, c.id)
}
