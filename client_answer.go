package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// The commands by which a person decides. Whatever loosens needs a person;
// declining, revoking and tightening are open to all.

// requirePerson stops mistakes and casual self-approval. What stops a determined
// agent is its sandbox, in which the files that these commands write are read-only.
func requirePerson(orCI bool, command ...string) error {
	line, _ := walkAncestry(os.Getppid(), processTable())
	tty, noTerminal := os.Open("/dev/tty")
	if noTerminal == nil {
		tty.Close()
	}
	var why string
	switch agent := cmp.Or(line.agent(), agentInEnvironment()); {
	case agent != "":
		why = "this runs under an agent host (" + agent + ")"
	case noTerminal != nil && (!orCI || os.Getenv("CI") != "true"):
		why = "there is no terminal here"
	default:
		return nil
	}
	return usageErrorf("only a person may do that, and %s\ntell the user what you need and why, and ask them to run, in a terminal of their own:\n  %s", why, commandLine(command...))
}

type pendingCmd struct{ jsonFlag }

func (cmd *pendingCmd) Run(c *client) error {
	s, err := c.status()
	if err != nil {
		return err
	}
	return cmd.report(s.Pending, func() {
		for _, a := range s.Pending {
			printLine(fmt.Sprintf("%s  job %s, open for %v", a.ID, a.Job, time.Since(a.Opened).Round(time.Second)))
			printLine(strings.Join(slices.Concat([]string{a.question()}, a.Hints, a.commands()), "\n"))
		}
		if len(s.Pending) == 0 {
			printLine("nothing waits for a person")
		}
	})
}

type answerCmd struct {
	Answer string `arg:"" enum:"accept,decline" help:"accept or decline."`
	ID     string `arg:"" optional:"" name:"id" help:"The request, as pending lists it."`
	Scope  scope  `placeholder:"once|session|always" help:"How long an accept lasts (default: the shortest that is offered)."`
}

func (cmd *answerCmd) Run(c *client) error {
	accept := cmd.Answer == "accept"
	if accept {
		if err := requirePerson(false, os.Args[1:]...); err != nil {
			return err
		}
	}
	s, err := c.status()
	if err != nil {
		return err
	}
	i := slices.IndexFunc(s.Pending, func(a approval) bool {
		return a.ID == cmd.ID || cmd.ID == "" && cmp.Or(c.target.Session, a.Session) == a.Session
	})
	if i < 0 && cmd.ID == "" {
		return usageErrorf("nothing waits for a person")
	} else if i < 0 {
		return usageErrorf("%w", errNotPending(cmd.ID))
	}
	a := s.Pending[i]
	var chosen scope
	if accept {
		if chosen = cmp.Or(cmd.Scope, a.Scopes[0]); !slices.Contains(a.Scopes, chosen) {
			return usageErrorf("this request does not offer the scope %q, only %v", chosen, a.Scopes)
		}
	}
	if accept && cmd.ID == "" { // the request may not be the one that the person has in mind
		if cmd.Scope != "" {
			a.Scopes = scopes{chosen}
		}
		if chosen, err = askAtTerminal(a); err != nil {
			return err
		}
	}
	if err := c.answer(a, chosen); err != nil {
		return err
	}
	if chosen == "" {
		printLine("declined: " + a.describe())
	} else {
		printLine(fmt.Sprintf("accepted (%s): %s", chosen, a.describe()))
	}
	return nil
}

func askAtTerminal(a approval) (scope, error) {
	tty, err := os.OpenFile("/dev/tty", os.O_RDWR, 0)
	if err != nil {
		return "", err
	}
	defer tty.Close()
	discardTypeAhead(tty)
	for lines := bufio.NewScanner(tty); ; {
		if fmt.Fprint(tty, a.prompt()); !lines.Scan() {
			return "", errors.New("no answer was given; the request stays open")
		}
		if chosen, ok := a.typed(lines.Text()); ok {
			return chosen, nil
		}
	}
}

// answer gives the daemon a person's choice; an empty scope declines.
func (c *client) answer(a approval, chosen scope) error {
	if chosen == "" {
		_, err := c.control(opDecline, a.ID)
		return err
	}
	proof := filepath.Join(c.state.answers(), a.ID)
	if err := writeAtomic(proof, []byte(chosen), 0o600); err != nil {
		return fmt.Errorf("cannot record the answer: %w\nanswer from outside any sandbox", err)
	}
	defer os.Remove(proof)
	looked, err := c.control(opRecheck, "")
	if err == nil && !slices.Contains(looked.Text, a.ID) {
		return usageErrorf("request %s was settled before this answer could count; to see how: cuad log", a.ID)
	}
	return err
}
