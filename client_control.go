package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"time"
)

// These commands look at or steer the daemon and its sessions. None of them waits behind a job.

// daemonExitWait is how long a command waits for a daemon that has said that it is leaving.
const daemonExitWait = time.Second

type statusCmd struct{ jsonFlag }

func (cmd *statusCmd) Run(c *client) error {
	status, err := c.status()
	if err != nil {
		return err
	}
	return cmd.report(status, func() { printDaemonStatus(status) })
}

func printDaemonStatus(status *daemonStatus) {
	if !status.Running {
		printLine("no daemon is running; the first call starts one")
		return
	}
	printLine(status.String())
	var rows [][]string
	for _, s := range status.Sessions {
		doing := "idle"
		if s.Running != "" || s.Queued > 0 {
			doing = fmt.Sprintf("running %s, %d queued", cmp.Or(s.Running, "nothing"), s.Queued)
		}
		pid := fmt.Sprintf("pid %d", s.PID)
		rows = append(rows, []string{"session " + s.Name, string(s.Runtime), pid, doing, s.Profile})
	}
	printTable("no sessions", rows)
	for _, a := range status.Pending {
		printLine(fmt.Sprintf("job %s waits for a person: %s", a.Job, a.describe()))
	}
}

type startCmd struct{ jsonFlag }

func (cmd *startCmd) Run(c *client) error {
	reply, err := c.startAndControl(opStay)
	if err != nil {
		return err
	}
	return cmd.report(reply.Status, func() { printLine(reply.Status.String()) })
}

// controlAndReport makes a request and prints the reply. It is for requests that are already met if no daemon runs.
func (c *client) controlAndReport(format jsonFlag, op requestOp, subject string) error {
	reply, err := c.control(op, subject)
	if errors.Is(err, errNoDaemon) {
		return format.reportLines(err.Error())
	}
	if err != nil {
		return err
	}
	return c.reportReply(format, reply)
}

// reportReply prints a reply. If the daemon is leaving, it first waits for that, so that the next command finds it
// gone.
func (c *client) reportReply(format jsonFlag, reply daemonReply) error {
	deadline := time.Now().Add(daemonExitWait)
	for reply.Leaving && c.state.daemonAlive() && time.Now().Before(deadline) {
		time.Sleep(retryInterval)
	}
	return format.reportLines(reply.Text...)
}

type stopCmd struct {
	All bool `help:"End every session, and the daemon."`
	jsonFlag
}

func (cmd *stopCmd) Run(c *client) error {
	if cmd.All {
		return c.controlAndReport(cmd.jsonFlag, opStopAll, "")
	}
	return c.controlAndReport(cmd.jsonFlag, opStop, "")
}

type resetCmd struct{ jsonFlag }

func (cmd *resetCmd) Run(c *client) error { return c.controlAndReport(cmd.jsonFlag, opReset, "") }

type endTurnCmd struct{ jsonFlag }

func (cmd *endTurnCmd) Run(c *client) error {
	return c.controlAndReport(cmd.jsonFlag, opEndTurn, turnStop)
}

type appsCmd struct{ jsonFlag }

func (cmd *appsCmd) Run(c *client) error {
	reply, err := c.control(opApps, "")
	if err != nil && !errors.Is(err, errNoDaemon) {
		return err
	}
	return cmd.report(emptyIfNil(reply.Apps), func() {
		for _, line := range describeUsedApps(reply.Apps) {
			printLine(line)
		}
	})
}

type releaseCmd struct {
	App string `arg:"" help:"The app's id or name, as apps lists it."`
	jsonFlag
}

func (cmd *releaseCmd) Run(c *client) error {
	return c.controlAndReport(cmd.jsonFlag, opRelease, cmd.App)
}

type cleanCmd struct{ jsonFlag }

// Run works without a daemon, because cleaning is the remedy for a full disk, on which none can start.
func (cmd *cleanCmd) Run(c *client) error {
	reply, err := c.control(opClean, "")
	if errors.Is(err, errNoDaemon) {
		reply.Text, err = c.cleanWithoutDaemon()
	}
	if errors.Is(err, errLocked) { // a daemon is on its way in or out
		reply, err = c.startAndControl(opClean)
	}
	if err != nil {
		return err
	}
	return c.reportReply(cmd.jsonFlag, reply)
}

// cleanWithoutDaemon only removes files, and writes none. It holds the daemon's lock, so that none starts meanwhile.
func (c *client) cleanWithoutDaemon() ([]string, error) {
	lock, err := c.state.lockDaemon()
	if err != nil {
		const why = "no daemon is running, and the state directory cannot be cleaned from here"
		return nil, fmt.Errorf("%s: %w\nrun this outside the sandbox: %s", why, err, commandLine("clean"))
	}
	defer lock.Close()
	files, err := openAttachments(c.state)
	if err != nil {
		return nil, err
	}
	c.state.sweep()
	return c.state.clean(files, func() error {
		return errors.Join(os.RemoveAll(c.state.results()), os.RemoveAll(c.state.outcomes()))
	})
}
