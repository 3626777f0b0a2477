package main

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
)

const (
	// maxStderrLine is where a line of a runtime's standard error is cut.
	maxStderrLine = 8 << 10

	// maxExitQuote is where a dead runtime's words are cut in the message to the caller.
	maxExitQuote = 500
)

// crashPrefixes begin the line on which a Go program says why it ends: a panic, a failure of the Go runtime,
// a fatal signal, or an error of cuad's own. A stack trace may follow, far longer than any tail that could be kept.
var crashPrefixes = []string{
	"panic: ", "fatal error: ", "SIGABRT: ", "SIGBUS: ", "SIGFPE: ", "SIGILL: ", "SIGQUIT: ", "SIGSEGV: ", "cuad: ",
}

// A runtimeStderr receives a runtime's standard error. It passes each line on to a log, and remembers what
// could explain the runtime's death. Its memory is bounded, however much the runtime writes.
//
// One goroutine writes to it, and it may be read only after the runtime has exited.
type runtimeStderr struct {
	session string
	log     io.Writer

	tail      tailBuffer
	partial   []byte // This is the start of a line that has not ended yet.
	crashLine string
}

func (e *runtimeStderr) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		content, ended := bytes.CutSuffix(piece, []byte("\n"))
		room := maxStderrLine - len(e.partial)
		e.partial = append(e.partial, content[:min(len(content), room)]...)
		if ended {
			e.endLine()
		}
	}
	return e.tail.Write(p)
}

// finish passes on a last line that has no line break.
func (e *runtimeStderr) finish() {
	if len(e.partial) > 0 {
		e.endLine()
	}
}

func (e *runtimeStderr) endLine() {
	line := string(e.partial)
	e.partial = e.partial[:0]
	if slices.ContainsFunc(crashPrefixes, func(prefix string) bool { return strings.HasPrefix(line, prefix) }) {
		e.crashLine = line
	}
	fmt.Fprintf(e.log, "[%s] %s\n", e.session, printable(line))
}

// quoteAfterExit joins a runtime's exit status and what it wrote before it exited, if it wrote anything.
func quoteAfterExit(status, written string) string {
	if written == "" {
		return status
	}
	return status + ", after: " + shortLine(written, maxExitQuote)
}
