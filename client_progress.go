package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"
)

const (
	progressDelay    = time.Second // a call that is quicker than this shows no progress
	maxProgressWidth = 70
	eraseLine        = "\r\x1b[K"
)

// A jobProgress shows the person at a terminal what a job waits for, and asks them for an approval when the daemon
// says that it may. Its methods are for the one goroutine that follows the job.
type jobProgress struct {
	client   *client
	status   *statusLine
	prompt   *terminalPrompt // opened for the first question
	question *openQuestion   // nil while none is asked
}

// An openQuestion is an approval that a goroutine is putting to the person.
type openQuestion struct {
	id       string
	withdraw context.CancelFunc
	done     chan struct{}
}

func newJobProgress(c *client) *jobProgress {
	return &jobProgress{client: c, status: newStatusLine("waiting for the daemon")}
}

// update is a jobWatcher.
func (p *jobProgress) update(reply daemonReply, _ *daemonConn) {
	switch {
	case reply.Ask == nil:
		p.endQuestion()
		p.status.set(reply.Progress)
	case p.question == nil || p.question.id != reply.Ask.ID:
		p.endQuestion()
		p.status.set("")
		p.startQuestion(*reply.Ask)
	}
}

// close leaves the cursor at the start of an empty line.
func (p *jobProgress) close() {
	p.endQuestion()
	p.status.close()
	if p.prompt != nil {
		p.prompt.close()
	}
}

func (p *jobProgress) startQuestion(a approval) {
	if p.prompt == nil {
		prompt, err := openTerminalPrompt()
		if err != nil {
			notify(err.Error() + "; see: cuad pending")
			return
		}
		p.prompt = prompt
	}
	ctx, withdraw := context.WithCancel(context.Background())
	done := make(chan struct{})
	p.question = &openQuestion{id: a.ID, withdraw: withdraw, done: done}
	go func() {
		defer close(done)
		p.askAndAnswer(ctx, a)
	}()
}

func (p *jobProgress) endQuestion() {
	if p.question == nil {
		return
	}
	p.question.withdraw()
	<-p.question.done
	p.question = nil
}

// askAndAnswer gives the daemon the person's choice, and asks again if that fails. Ctrl-D declines, like an empty line.
func (p *jobProgress) askAndAnswer(ctx context.Context, a approval) {
	for ctx.Err() == nil {
		chosen, err := p.prompt.ask(ctx, a)
		if err != nil && !errors.Is(err, errNoAnswerTyped) {
			return // the question was withdrawn, or the terminal is gone
		}
		err = p.client.answer(a, chosen)
		if err == nil {
			return
		}
		notify(err.Error())
		if wasAlreadySettled(err) {
			return
		}
	}
}

// A statusLine is one line on standard error that is rewritten in place. It shows nothing until progressDelay has
// passed, and nothing ever if standard error is not a terminal.
type statusLine struct {
	timer *time.Timer

	mu      sync.Mutex
	message string
	due     bool // the delay has passed
	drawn   bool // a message is on the screen
}

func newStatusLine(message string) *statusLine {
	s := &statusLine{message: message}
	s.timer = time.AfterFunc(progressDelay, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.due = isTerminalFile(os.Stderr)
		s.redrawLocked()
	})
	return s
}

// set replaces the message. The empty message erases the line.
func (s *statusLine) set(message string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.message = message
	s.redrawLocked()
}

func (s *statusLine) close() {
	s.timer.Stop()
	s.set("")
}

func (s *statusLine) redrawLocked() {
	if s.drawn {
		fmt.Fprint(os.Stderr, eraseLine)
	}
	s.drawn = s.due && s.message != ""
	if s.drawn {
		fmt.Fprint(os.Stderr, eraseLine+"cuad: "+shortLine(s.message, maxProgressWidth))
	}
}
