package main

import (
	"errors"
	"fmt"
	"os"
)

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

func (d *daemon) clean() ([]string, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.unsaved = nil
	return d.state.cleanWith(d.files, func() error { return d.queue.rewriteOutcomes(nil) })
}

// cleanAlone holds the daemon's lock meanwhile, and writes nothing.
func (s stateDir) cleanAlone() ([]string, error) {
	lock, err := s.lockDaemon()
	if err != nil {
		return nil, fmt.Errorf("no daemon is running, and the state directory cannot be cleaned from here: %w\nrun this outside the sandbox: %s", err, pasteable("clean"))
	}
	defer lock.Close()
	files, err := openAttachments(s)
	if err != nil {
		return nil, err
	}
	s.sweep()
	return s.cleanWith(files, func() error { return errors.Join(os.RemoveAll(s.results()), os.RemoveAll(s.outcomes())) })
}

func (s stateDir) cleanWith(files *attachments, dropOutcomes func() error) ([]string, error) {
	jobs := len(readLines[outcome](s.outcomes()))
	return []string{fmt.Sprintf("removed %s and %s", plural(files.clear(), "saved file"), plural(jobs, "finished job"))}, dropOutcomes()
}
