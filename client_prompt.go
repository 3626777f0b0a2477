package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// A terminal shows a person what a call waits for, and asks them when the
// daemon says that it may.
type terminal struct {
	c       *client
	shown   bool // standard error is a terminal
	timer   *time.Timer
	reading sync.Once

	mu       sync.Mutex
	progress string
	due      bool // the call has taken long enough to show progress
	asking   *approval
	answered *approval // here, so its line has been ended
}

const progressDelay = time.Second

func newTerminal(c *client) *terminal {
	t := &terminal{c: c, shown: term.IsTerminal(int(os.Stderr.Fd())), progress: "waiting for the daemon"}
	t.timer = time.AfterFunc(progressDelay, func() { t.update(func() { t.due = t.shown }) })
	return t
}

func (t *terminal) close() {
	t.timer.Stop()
	t.update(func() { t.progress, t.asking = "", nil })
}

func (t *terminal) show(news daemonReply, _ *daemonConn) {
	t.update(func() {
		if t.progress = news.Progress; news.Ask == nil || t.asking == nil || news.Ask.ID != t.asking.ID {
			t.asking = news.Ask
		}
	})
	if news.Ask != nil {
		t.reading.Do(func() { go t.readAnswers() })
	}
}

// update redraws after a change.
func (t *terminal) update(change func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	asked := t.asking
	change()
	if t.due && asked == nil {
		fmt.Fprint(os.Stderr, "\r\x1b[K")
	}
	if asked != nil && asked != t.asking && asked != t.answered {
		fmt.Fprintln(os.Stderr)
	}
	switch {
	case t.asking != nil && t.asking != asked:
		discardTypeAhead(os.Stderr)
		fmt.Fprint(os.Stderr, t.asking.prompt())
	case t.asking == nil && t.due && t.progress != "":
		fmt.Fprint(os.Stderr, "cuad: "+shortLine(t.progress, 70))
	}
}

// readAnswers reads the terminal itself, since standard input may be the script.
func (t *terminal) readAnswers() {
	tty, err := os.Open("/dev/tty")
	if err != nil {
		return
	}
	defer tty.Close()
	// A terminal gives a line at each read, so nothing is kept for a later question.
	for line := make([]byte, 4096); ; {
		n, err := tty.Read(line)
		if err != nil && (!errors.Is(err, io.EOF) || !inForeground()) { // Ctrl-D declines, like an empty line
			return
		}
		t.mu.Lock()
		a := t.asking
		if t.answered = nil; err == nil {
			t.answered = a
		}
		t.mu.Unlock()
		if a == nil {
			continue
		}
		if chosen, ok := a.typed(string(line[:n])); !ok {
			t.update(func() { t.answered = nil })
			fmt.Fprint(os.Stderr, a.prompt())
		} else if err := t.c.answer(*a, chosen); err != nil {
			notify(err.Error())
		}
	}
}

func (a approval) prompt() string {
	var keys []string
	for _, c := range a.choices()[1:] {
		keys = append(keys, fmt.Sprintf("[%c] %s", c.scope[0], c.label))
	}
	return printable(fmt.Sprintf("%s\n%s  [n] Decline: ", a.question(), strings.Join(keys, "  ")))
}

// typed reads an answer to prompt. An empty line declines.
func (a approval) typed(line string) (scope, bool) {
	line = strings.ToLower(strings.TrimSpace(line))
	for _, s := range a.Scopes {
		if line == string(s) || line == string(s[0]) {
			return s, true
		}
	}
	if line == "y" || line == "yes" {
		return a.Scopes[0], true
	}
	return "", slices.Contains([]string{"", "n", "no", "d", "decline"}, line)
}

// inForeground reports whether this process has a controlling terminal to read.
func inForeground() bool {
	tty, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer tty.Close()
	group, err := unix.IoctlGetInt(int(tty.Fd()), unix.TIOCGPGRP)
	return err == nil && int32(group) == int32(unix.Getpgrp()) //nolint:gosec // the kernel fills 32 bits
}
