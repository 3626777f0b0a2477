package main

import (
	"fmt"
	"log/slog"
	"os"
	"runtime/debug"
)

// The runtime logs to its standard error, which the daemon keeps in runtime.log.

// newRuntimeLogger returns a logger that masks passwords. With trace it also logs at the debug level,
// which has a line for each operation and for each message to or from the browser.
func newRuntimeLogger(passwords *masker, trace bool) *slog.Logger {
	options := &slog.HandlerOptions{
		ReplaceAttr: func(_ []string, attribute slog.Attr) slog.Attr {
			if kind := attribute.Value.Kind(); kind == slog.KindString || kind == slog.KindAny {
				attribute.Value = slog.StringValue(passwords.mask(attribute.Value.String()))
			}
			return attribute
		},
	}
	if trace {
		options.Level = slog.LevelDebug
	}
	return slog.New(slog.NewTextHandler(os.Stderr, options))
}

// recovering calls run, and turns a panic into an error. The cause and the stack go to the log.
func recovering(what string, run func() error) (err error) {
	defer func() {
		cause := recover()
		if cause == nil {
			return
		}
		slog.Error("recovered from a panic", "in", what, "cause", fmt.Sprint(cause), "stack", string(debug.Stack()))
		err = fmt.Errorf("%s failed because of a bug in cuad (%v), and may have acted; variables and tabs are intact, "+
			"and runtime.log in the state folder has the details for a report", what, cause)
	}()
	return run()
}
