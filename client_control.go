package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"time"
)

// The commands that look at or steer the daemon and its sessions. None of them
// waits behind a job.

func (c *client) status() (*daemonStatus, error) {
	answer, err := c.control(opStatus, "")
	if errors.Is(err, errNoDaemon) {
		return &daemonStatus{StateDir: string(c.state), Sessions: []sessionStatus{}, Pending: []approval{}}, nil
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

// demand makes a request of the daemon, which it starts if need be.
func (c *client) demand(op requestOp, subject string) (daemonReply, error) {
	l, err := c.connect(time.Now().Add(controlTimeout))
	if err != nil {
		return daemonReply{}, exitError{exitNotSent, err}
	}
	notify(l.differences()...)
	return l.roundTrip(daemonRequest{Op: op, sessionRef: c.session(), Subject: subject})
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
func (f jsonFlag) steer(c *client, op requestOp, subject string) error {
	answer, err := c.control(op, subject)
	if errors.Is(err, errNoDaemon) {
		answer.Text, err = []string{err.Error()}, nil
	}
	return f.conclude(c, answer, err)
}

// conclude prints a reply, once the daemon that said it would leave has left.
func (f jsonFlag) conclude(c *client, answer daemonReply, err error) error {
	if err != nil {
		return err
	}
	for deadline := time.Now().Add(time.Second); answer.Leaving && c.state.daemonAlive() && time.Now().Before(deadline); {
		time.Sleep(retryInterval)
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
	return cmd.report(append([]usedApp{}, answer.Apps...), func() {
		for _, line := range describeUsedApps(answer.Apps) {
			printLine(line)
		}
	})
}

type releaseCmd struct {
	App string `arg:"" help:"The app's id or name, as apps lists it."`
	jsonFlag
}

func (cmd *releaseCmd) Run(c *client) error { return cmd.steer(c, opRelease, cmd.App) }

type cleanCmd struct{ jsonFlag }

// Run starts no daemon: it is the remedy for a full disk, on which none can start.
func (cmd *cleanCmd) Run(c *client) error {
	answer, err := c.control(opClean, "")
	if errors.Is(err, errNoDaemon) {
		answer.Text, err = c.state.cleanAlone()
	}
	if errors.Is(err, errLocked) { // one is on its way in or out
		answer, err = c.demand(opClean, "")
	}
	return cmd.conclude(c, answer, err)
}

// cleanAlone holds the daemon's lock meanwhile, and writes nothing.
func (s stateDir) cleanAlone() ([]string, error) {
	lock, err := s.lockDaemon()
	if err != nil {
		return nil, fmt.Errorf("no daemon is running, and the state directory cannot be cleaned from here: %w\nrun this outside the sandbox: %s", err, commandLine("clean"))
	}
	defer lock.Close()
	files, err := openAttachments(s)
	if err != nil {
		return nil, err
	}
	s.sweep()
	return s.cleanWith(files, func() error { return errors.Join(os.RemoveAll(s.results()), os.RemoveAll(s.outcomes())) })
}
