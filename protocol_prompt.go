package main

import (
	"fmt"
	"slices"
	"time"
)

// An approval is a wish that waits for a person.
type approval struct {
	ID      string    `json:"id"`
	Job     string    `json:"job"`
	Session string    `json:"session"`
	Opened  time.Time `json:"opened"`
	Hints   []string  `json:"hints,omitempty"`
	accessRequest

	Released bool `json:"released,omitempty"` // so no grant can settle it
}

// A promptPlace is where a person is asked.
type promptPlace string

const (
	promptNowhere    promptPlace = ""
	promptInHost     promptPlace = "host"
	promptInTerminal promptPlace = "terminal"
	promptInDialog   promptPlace = "dialog"
)

func errNotPending(id string) error {
	return fmt.Errorf("request %s is not open; it may have been answered or have expired (see: cuad pending)", id)
}

// commands are the ways in which a person settles a.
func (a approval) commands() []string {
	var lines []string
	for _, s := range a.Scopes {
		lines = append(lines, "  "+commandLine("answer", "accept", a.ID, "--scope", string(s)))
	}
	if what := a.lastingGrant(); what != "" && slices.Contains(a.Scopes, scopeAlways) && !a.Released {
		lines[len(lines)-1] = "  " + commandLine("allow", what)
	}
	return append(lines, "  "+commandLine("answer", "decline", a.ID))
}

// question is what a person reads, on any surface. The agent chose the session's
// name, so that must not pass for cuad's own words.
func (a approval) question() string {
	return joinLines(fmt.Sprintf("An agent (session %s) wants to %s.", shellQuote(shortLine(a.Session, 60)), a.describe()), a.Warning)
}

// A choice is one of the answers that a person is offered.
type choice struct {
	label string
	scope scope // empty for no
}

// choices start with no, so that a stray key press grants nothing.
func (a approval) choices() []choice {
	labels := map[scope]string{scopeOnce: "Allow once", scopeSession: "Allow for this session", scopeAlways: "Always allow"}
	if _, isFile := filePath(a.Subject); isFile {
		labels[scopeAlways] = "Always allow its folder"
	}
	choices := []choice{{label: "Decline"}}
	for _, s := range a.Scopes {
		choices = append(choices, choice{labels[s], s})
	}
	return choices
}

func (a approval) labels() []string {
	var labels []string
	for _, c := range a.choices() {
		labels = append(labels, c.label)
	}
	return labels
}

// chosen returns the scope that goes with a label, and false for any other text.
func (a approval) chosen(label string) (scope, bool) {
	if i := slices.Index(a.labels(), label); i >= 0 {
		return a.choices()[i].scope, true
	}
	return "", false
}
