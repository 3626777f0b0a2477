package main

import (
	"reflect"
	"strings"
)

// Whatever a script asks of a tab or an app is a row in the table of builtin_table.go.
// This file has the types of a row. builtin_call.go has the stages through which every row travels.

// A row declares one method of one or more kinds of object.
type row struct {
	kinds  []objectKind
	effect effect
	// signature is the method as the API page shows it. It is also the strict list of what the method takes;
	// builtin_signature.go has its grammar.
	signature string
	function  rowFunction
}

// testOnlyRows are added to the table.
var testOnlyRows []row

// An effect says what an operation does to its tab or app. It decides how the stages treat the operation.
type effect int

const (
	// builds answers at once from what the runtime knows, as making a locator does. It needs no job.
	builds effect = iota
	// listens registers a handler, which stays from job to job.
	listens
	// answers replies to a dialog. It does not queue, since an action may be waiting for the reply.
	// It is all that a handler may do between jobs.
	answers
	// waits waits for something to happen. It does not queue, and its promise may be awaited in a later job.
	waits
	// reads follows the actions that came before it, but holds up none that come after.
	reads
	// observes waits for the surface to settle, and has it to itself meanwhile.
	observes
	// acts changes the surface, and has it to itself meanwhile.
	acts
	// navigates is an action that leaves a page. It needs the approval of its destination, and not of that page.
	navigates
)

func (e effect) isImmediate() bool   { return e == builds || e == listens }
func (e effect) outlivesJob() bool   { return e == listens || e == waits }
func (e effect) joinsQueue() bool    { return e == reads || e == observes || e == acts || e == navigates }
func (e effect) needsApproval() bool { return e == waits || e == reads || e == observes || e == acts }

// A rowFunction is a row's Go function, with its types hidden.
type rowFunction struct {
	arguments reflect.Type // a struct, whose json tags are the names in the signature
	onSurface bool         // its receiver is a tab or an app
	run       func(c *call, arguments any) (any, error)
}

// none is the arguments of a function that takes none.
type none struct{}

// returning makes a rowFunction of a function that has a result.
//
// R is what the script gets: JSON, or one of the types in builtin_answer.go. It may also be a check.
// S is the receiver, and one of these:
//   - surface or *tab, for the tab or app that the method's object belongs to
//   - reference, for the object itself
//   - *builtin, for the runtime
func returning[S, A, R any](function func(*call, S, A) (R, error)) rowFunction {
	receiver := reflect.TypeFor[S]()
	return rowFunction{
		arguments: reflect.TypeFor[A](),
		onSurface: receiver == reflect.TypeFor[surface]() || receiver == reflect.TypeFor[*tab](),
		run: func(c *call, arguments any) (any, error) {
			return function(c, receiverOf[S](c), *arguments.(*A))
		},
	}
}

// doing is returning for a function that has no result.
func doing[S, A any](function func(*call, S, A) error) rowFunction {
	return returning(func(c *call, receiver S, arguments A) (any, error) {
		return nil, function(c, receiver, arguments)
	})
}

func receiverOf[S any](c *call) S {
	var receiver S
	switch slot := any(&receiver).(type) {
	case **builtin:
		*slot = c.runtime
	case *reference:
		*slot = c.self
	default:
		receiver = c.surface.(S)
	}
	return receiver
}

// An operation is a row as it applies to one kind of object.
type operation struct {
	kind      objectKind
	name      string
	signature signature
	effect    effect
	function  rowFunction
}

func compileOperations(rows []row) []*operation {
	var operations []*operation
	for _, r := range rows {
		parsed := parseSignature(r.signature)
		for _, kind := range r.kinds {
			operations = append(operations, &operation{kind, parsed.name, parsed, r.effect, r.function})
		}
	}
	return operations
}

// String names the operation as a script would write it, such as "tab.click".
func (op *operation) String() string { return string(op.kind) + "." + op.name }

// isInternal reports whether only the helpers use the operation.
func (op *operation) isInternal() bool { return strings.HasPrefix(op.name, "_") }

// A memberDescription is what embed/js/session/cua.js needs to make an operation a member of its object.
type memberDescription struct {
	Kind objectKind `json:"kind"`
	Name string     `json:"name"`
	Form string     `json:"form"`
}

func (op *operation) describe() memberDescription {
	member := memberDescription{Kind: op.kind, Name: op.name, Form: "async"}
	switch {
	case op.signature.isProperty:
		member.Form = "property"
	case op.effect == builds:
		member.Form = "sync"
	case op.effect == listens:
		member.Form = "listener"
	}
	return member
}
