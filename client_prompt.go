package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

const (
	controllingTerminal = "/dev/tty"
	maxTypedLine        = 4096
)

// errNoAnswerTyped means that the person pressed Ctrl-D at a prompt.
var errNoAnswerTyped = errors.New("no answer was given")

// A terminalPrompt puts approvals to the person at the controlling terminal, one at a time. It does not use standard
// input, which may be the script.
type terminalPrompt struct {
	tty *os.File

	// reading yields the result of the read that is under way, and is nil if none is. A read of a terminal cannot be
	// interrupted on every system, so a question that is withdrawn leaves its read to the next question.
	reading chan typedLine
}

type typedLine struct {
	line string
	err  error
}

func openTerminalPrompt() (*terminalPrompt, error) {
	tty, err := os.OpenFile(controllingTerminal, os.O_RDWR, 0)
	if err != nil {
		return nil, fmt.Errorf("cannot ask at this terminal: %w", err)
	}
	return &terminalPrompt{tty: tty}, nil
}

func (p *terminalPrompt) close() { p.tty.Close() }

// ask repeats the question until it gets a valid answer or ctx ends. The empty scope means that the person declined.
func (p *terminalPrompt) ask(ctx context.Context, a approval) (scope, error) {
	p.discardEarlierInput()
	for {
		fmt.Fprint(p.tty, a.terminalQuestion())
		line, err := p.readLine(ctx)
		if err != nil {
			fmt.Fprintln(p.tty) // no Return has ended the prompt's line
			return "", err
		}
		if chosen, ok := a.parseTypedAnswer(line); ok {
			return chosen, nil
		}
	}
}

// discardEarlierInput makes sure that nothing typed before a question was shown can count as its answer.
func (p *terminalPrompt) discardEarlierInput() {
	discardTypeAhead(p.tty)
	select {
	case <-p.reading:
		p.reading = nil
	default:
	}
}

func (p *terminalPrompt) readLine(ctx context.Context) (string, error) {
	if p.reading == nil {
		reading := make(chan typedLine, 1)
		p.reading = reading
		go func() { reading <- readTypedLine(p.tty) }()
	}
	select {
	case typed := <-p.reading:
		p.reading = nil
		return typed.line, typed.err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// readTypedLine reads without a buffer, so that nothing is kept for a later question. A terminal gives one line at
// each read.
func readTypedLine(tty *os.File) typedLine {
	line := make([]byte, maxTypedLine)
	n, err := tty.Read(line)
	switch {
	case errors.Is(err, io.EOF) && inForeground(): // a terminal that has hung up gives EOF too
		return typedLine{err: errNoAnswerTyped}
	case err != nil:
		return typedLine{err: fmt.Errorf("cannot read the terminal: %w", err)}
	}
	return typedLine{line: string(line[:n])}
}

// terminalQuestion is the question together with the key for each answer.
func (a approval) terminalQuestion() string {
	var keys []string
	for _, offered := range a.choices() {
		if offered.scope != "" {
			keys = append(keys, fmt.Sprintf("[%c] %s", offered.scope[0], offered.label))
		}
	}
	return printable(fmt.Sprintf("%s\n%s  [n] Decline: ", a.question(), strings.Join(keys, "  ")))
}

// parseTypedAnswer takes a scope's name or its first letter. A yes means the shortest scope that is offered, and an
// empty line declines.
func (a approval) parseTypedAnswer(line string) (chosen scope, ok bool) {
	word := strings.ToLower(strings.TrimSpace(line))
	switch word {
	case "y", "yes":
		return a.Scopes[0], true
	case "", "n", "no", "d", "decline":
		return "", true
	}
	for _, offered := range a.Scopes {
		if word == string(offered) || word == string(offered[:1]) {
			return offered, true
		}
	}
	return "", false
}

func hasControllingTerminal() bool {
	tty, err := os.Open(controllingTerminal)
	if err != nil {
		return false
	}
	tty.Close()
	return true
}

// inForeground reports whether this process has a controlling terminal and may read from it.
func inForeground() bool {
	tty, err := os.Open(controllingTerminal)
	if err != nil {
		return false
	}
	defer tty.Close()
	group, err := unix.IoctlGetInt(int(tty.Fd()), unix.TIOCGPGRP)
	return err == nil && int32(group) == int32(unix.Getpgrp()) // the kernel fills only 32 bits
}
