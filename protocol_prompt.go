package main

import (
	"fmt"
	"slices"
	"time"
)

// A person reads the same question and has the same choices wherever they are asked.

// An approval is an access request that waits for a person.
type approval struct {
	ID      string    `json:"id"`
	Job     string    `json:"job"`
	Session string    `json:"session"`
	Opened  time.Time `json:"opened"`
	Hints   []string  `json:"hints,omitempty"`
	accessRequest

	Released bool `json:"released,omitempty"` // The app was released, so no grant can resolve the request.
}

// A promptPlace is where a person is asked.
type promptPlace string

const (
	promptNowhere    promptPlace = ""
	promptInHost     promptPlace = "host"
	promptInTerminal promptPlace = "terminal"
	promptInDialog   promptPlace = "dialog"
)

// maxSessionInQuestion is where a session's name is cut in a question.
const maxSessionInQuestion = 60

func errNotPending(id string) error {
	return fmt.Errorf("request %s is not open; it may have been answered or have expired (see: cuad pending)", id)
}

// question is what a person reads. The agent chose the session's name, so the name is quoted, and cannot pass for
// cuad's own words.
func (a approval) question() string {
	name := shellQuote(shortLine(a.Session, maxSessionInQuestion))
	return joinLines(fmt.Sprintf("An agent (session %s) wants to %s.", name, a.describe()), a.Warning)
}

// commands returns an indented command line for each answer that a person can give.
func (a approval) commands() []string {
	const indent = "  "
	var lines []string
	for _, lasts := range a.Scopes {
		args := []string{"answer", "accept", a.ID, "--scope", string(lasts)}
		if lasts == scopeAlways && !a.Released && a.lastingGrant() != "" {
			args = []string{"allow", a.lastingGrant()}
		}
		lines = append(lines, indent+commandLine(args...))
	}
	return append(lines, indent+commandLine("answer", "decline", a.ID))
}

// A choice is one of the answers that a person is offered.
type choice struct {
	label string
	scope scope // It is empty for the choice that declines.
}

// choices starts with the one that declines, so that a stray key press grants nothing.
func (a approval) choices() []choice {
	choices := []choice{{label: "Decline"}}
	for _, lasts := range a.Scopes {
		choices = append(choices, choice{label: a.scopeLabel(lasts), scope: lasts})
	}
	return choices
}

func (a approval) scopeLabel(lasts scope) string {
	switch lasts {
	case scopeOnce:
		return "Allow once"
	case scopeSession:
		return "Allow for this session"
	}
	if _, isFile := pathOfFileURL(a.Subject); isFile {
		return "Always allow its folder"
	}
	return "Always allow"
}

func (a approval) labels() []string {
	var labels []string
	for _, offered := range a.choices() {
		labels = append(labels, offered.label)
	}
	return labels
}

// scopeOfLabel returns the scope that goes with a label, or false if the text is no label.
func (a approval) scopeOfLabel(label string) (scope, bool) {
	i := slices.Index(a.labels(), label)
	if i < 0 {
		return "", false
	}
	return a.choices()[i].scope, true
}
