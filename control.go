package main

import (
	"cmp"
	"errors"
	"fmt"
	"time"
)

// The commands that look at or steer the daemon and its sessions. None of them
// waits behind a job.

type status struct {
	Running   bool            `json:"running"`
	PID       int             `json:"pid,omitempty"`
	Version   string          `json:"version,omitempty"`
	Stay      bool            `json:"stay,omitempty"`
	Since     time.Time       `json:"since,omitzero"`
	StartedBy string          `json:"started_by,omitempty"`
	StateDir  string          `json:"state_dir"`
	Dialog    string          `json:"dialog,omitempty"` // the program with which it can ask a person
	Guarded   []string        `json:"guarded,omitempty"`
	Sessions  []sessionStatus `json:"sessions"`
	Pending   []approval      `json:"pending"`
}

type sessionStatus struct {
	Name    string      `json:"name"`
	Runtime runtimeKind `json:"runtime"`
	PID     int         `json:"pid,omitempty"`
	Profile string      `json:"profile,omitempty"`
	Running string      `json:"running,omitempty"`
	Queued  int         `json:"queued"`
	Grants  []string    `json:"grants,omitempty"`
}

func (c *client) status() (*status, error) {
	answer, err := c.control(opStatus, "")
	if errors.Is(err, errNoDaemon) {
		return &status{StateDir: string(c.state), Sessions: []sessionStatus{}, Pending: []approval{}}, nil
	}
	return answer.Status, err
}

type statusCmd struct{ jsonFlag }

func (cmd *statusCmd) Run(c *client) error {
	s, err := c.status()
	if err != nil {
		return err
	}
	return cmd.report(s, func() {
		if !s.Running {
			printLine("no daemon is running; the first call starts one")
			return
		}
		printLine(s.String())
		var rows [][]string
		for _, session := range s.Sessions {
			doing := "idle"
			if session.Running != "" || session.Queued > 0 {
				doing = fmt.Sprintf("running %s, %d queued", cmp.Or(session.Running, "nothing"), session.Queued)
			}
			rows = append(rows, []string{"session " + session.Name, string(session.Runtime), fmt.Sprint("pid ", session.PID), doing, session.Profile})
		}
		printTable("no sessions", rows)
		for _, a := range s.Pending {
			printLine(fmt.Sprintf("job %s waits for a person: %s", a.Job, a.describe()))
		}
	})
}

func (s *status) String() string {
	lifetime := "leaves with its last session"
	if s.Stay {
		lifetime = "stays until `cuad stop --all`"
	}
	return fmt.Sprintf("daemon %s, pid %d, started by %s, %s", s.Version, s.PID, s.StartedBy, lifetime)
}

// demand makes a request of the daemon, which it starts if need be.
func (c *client) demand(op op, subject string) (reply, error) {
	l, err := c.connect(time.Now().Add(controlTimeout))
	if err != nil {
		return reply{}, exitError{exitNotSent, err}
	}
	notify(l.differences()...)
	return l.ask(request{Op: op, addressee: c.session(), Subject: subject})
}

type startCmd struct{ jsonFlag }

func (cmd *startCmd) Run(c *client) error {
	answer, err := c.demand(opStay, "")
	if err != nil {
		return err
	}
	return cmd.report(answer.Status, func() { printLine(answer.Status.String()) })
}

// steer makes a request that is already met when there is no daemon.
func (f jsonFlag) steer(c *client, op op, subject string) error {
	answer, err := c.control(op, subject)
	if errors.Is(err, errNoDaemon) {
		answer.Text, err = []string{err.Error()}, nil
	}
	return f.conclude(c, answer, err)
}

// conclude prints a reply, once the daemon that said it would leave has left.
func (f jsonFlag) conclude(c *client, answer reply, err error) error {
	if err != nil {
		return err
	}
	for deadline := time.Now().Add(time.Second); answer.Leaving && c.state.daemonAlive() && time.Now().Before(deadline); {
		time.Sleep(retryPause)
	}
	return f.reportLines(answer.Text...)
}

type stopCmd struct {
	All bool `help:"End every session, and the daemon."`
	jsonFlag
}

func (cmd *stopCmd) Run(c *client) error {
	if cmd.All {
		return cmd.steer(c, opStopAll, "")
	}
	return cmd.steer(c, opStop, "")
}

type resetCmd struct{ jsonFlag }

func (cmd *resetCmd) Run(c *client) error { return cmd.steer(c, opReset, "") }

type endTurnCmd struct{ jsonFlag }

func (cmd *endTurnCmd) Run(c *client) error { return cmd.steer(c, opEndTurn, turnStop) }

type appsCmd struct{ jsonFlag }

func (cmd *appsCmd) Run(c *client) error {
	answer, err := c.control(opApps, "")
	if err != nil && !errors.Is(err, errNoDaemon) {
		return err
	}
	return cmd.report(append([]heldApp{}, answer.Apps...), func() {
		for _, line := range describeHeld(answer.Apps) {
			printLine(line)
		}
	})
}

type releaseCmd struct {
	App string `arg:"" help:"The app's id or name, as apps lists it."`
	jsonFlag
}

func (cmd *releaseCmd) Run(c *client) error { return cmd.steer(c, opRelease, cmd.App) }
