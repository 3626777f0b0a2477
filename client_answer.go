package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// With these commands a person decides on open requests. Here and in client_grants.go, whatever gives an agent more
// needs a person. Declining, revoking and tightening are open to all.

// requirePerson fails under an agent host, or where there is no terminal. The error tells how a person runs the cuad
// command that has the given arguments.
//
// This stops mistakes and casual self-approval. What stops a determined agent is its sandbox, in which the files that
// these commands write are read-only.
func requirePerson(args ...string) error {
	if err := refuseAgent(args); err != nil {
		return err
	}
	if !hasControllingTerminal() {
		return errNeedsPerson("there is no terminal here", args)
	}
	return nil
}

// requirePersonOrCI is like requirePerson, but needs no terminal in a CI job.
func requirePersonOrCI(args ...string) error {
	if os.Getenv("CI") == "true" {
		return refuseAgent(args)
	}
	return requirePerson(args...)
}

func refuseAgent(args []string) error {
	ancestors, _ := walkAncestry(os.Getppid(), processTable()) // a walk that was cut short still has the nearest ones
	if agent := cmp.Or(ancestors.agent(), agentInEnvironment()); agent != "" {
		return errNeedsPerson("this runs under an agent host ("+agent+")", args)
	}
	return nil
}

func errNeedsPerson(why string, args []string) error {
	const advice = "tell the user what you need and why, and ask them to run, in a terminal of their own:"
	return usageErrorf("only a person may do that, and %s\n%s\n  %s", why, advice, commandLine(args...))
}

const nothingPending = "nothing waits for a person"

type pendingCmd struct{ jsonFlag }

func (cmd *pendingCmd) Run(c *client) error {
	status, err := c.status()
	if err != nil {
		return err
	}
	return cmd.report(status.Pending, func() {
		if len(status.Pending) == 0 {
			printLine(nothingPending)
		}
		for _, a := range status.Pending {
			printLine(fmt.Sprintf("%s  job %s, open for %v", a.ID, a.Job, time.Since(a.Opened).Round(time.Second)))
			printLine(a.question())
			for _, line := range slices.Concat(a.Hints, a.commands()) {
				printLine(line)
			}
		}
	})
}

type answerCmd struct {
	Answer string `arg:"" enum:"accept,decline" help:"accept or decline."`
	ID     string `arg:"" optional:"" name:"id" help:"The request, as pending lists it."`

	Scope scope `placeholder:"once|session|always" help:"How long an accept lasts (default: the shortest offered)."`
}

func (cmd *answerCmd) Run(c *client) error {
	accept := cmd.Answer == "accept"
	if accept {
		if err := requirePerson(os.Args[1:]...); err != nil {
			return err
		}
	}
	a, err := cmd.findRequest(c)
	if err != nil {
		return err
	}
	var chosen scope
	if accept {
		chosen, err = cmd.chooseScope(a)
		if err != nil {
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

// findRequest returns the open request with the given id. Without an id it returns the first one, of the named session
// if the user named one.
func (cmd *answerCmd) findRequest(c *client) (approval, error) {
	status, err := c.status()
	if err != nil {
		return approval{}, err
	}
	for _, a := range status.Pending {
		inSession := c.requested.Session == "" || c.requested.Session == a.Session
		if a.ID == cmd.ID || (cmd.ID == "" && inSession) {
			return a, nil
		}
	}
	if cmd.ID == "" {
		return approval{}, usageErrorf(nothingPending)
	}
	return approval{}, usageErrorf("%w", errNotPending(cmd.ID))
}

// chooseScope says how long an accept lasts. Without an id, the request may not be the one that the person has in
// mind, so they are shown it and asked. They may then decline, which gives the empty scope.
func (cmd *answerCmd) chooseScope(a approval) (scope, error) {
	if cmd.Scope != "" {
		if !slices.Contains(a.Scopes, cmd.Scope) {
			return "", usageErrorf("this request does not offer the scope %q, only %v", cmd.Scope, a.Scopes)
		}
		a.Scopes = scopes{cmd.Scope}
	}
	if cmd.ID != "" {
		return a.Scopes[0], nil
	}
	prompt, err := openTerminalPrompt()
	if err != nil {
		return "", err
	}
	defer prompt.close()
	chosen, err := prompt.ask(context.Background(), a)
	if err != nil {
		return "", withFix(err, "the request stays open")
	}
	return chosen, nil
}

// answer gives the daemon a person's choice; the empty scope declines. The socket carries no authority, so an accept
// is a file in the state directory, which a sandboxed agent cannot write.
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
	reply, err := c.control(opRecheck, "")
	if err != nil {
		return err
	}
	if !slices.Contains(reply.Text, a.ID) {
		return usageErrorf("request %s was settled before this answer could count; to see how: cuad log", a.ID)
	}
	return nil
}

// wasAlreadySettled reports whether an error of answer means that the request is not open any more. That is the one
// reason for which an answer is refused as wrong usage.
func wasAlreadySettled(err error) bool {
	exit, ok := errors.AsType[exitError](err)
	return ok && exit.code == exitUsage
}
