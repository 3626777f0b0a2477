package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
)

// A client makes requests of the daemon. It never sends a request twice. It also needs to write no file, because in
// an agent's sandbox the socket may be all that it has.
type client struct {
	state     stateDir
	requested sessionRef // as the user gave it, so any part may be empty
}

// newClient takes from the environment what the command line's flags left empty.
func newClient(flags sessionRef) *client {
	flags.Session = cmp.Or(flags.Session, os.Getenv("CUAD_SESSION"))
	flags.Runtime = cmp.Or(flags.Runtime, runtimeKind(os.Getenv("CUAD_RUNTIME")))
	return &client{state: findStateDir(), requested: flags}
}

// session returns the session that a command means: the one that the user named, else that of the agent host's
// conversation, else "default".
func (c *client) session() sessionRef {
	resolved := c.requested
	resolved.Session = cmp.Or(resolved.Session, firstEnv(conversationVars...), "default")
	return resolved
}

// control makes a request of the running daemon. It fails with errNoDaemon if there is none.
func (c *client) control(op requestOp, subject string) (daemonReply, error) {
	req := daemonRequest{Op: op, sessionRef: c.session(), Subject: subject}
	if err := req.check(); err != nil {
		return daemonReply{}, usageErrorf("%w", err)
	}
	conn, err := c.dial(time.Now().Add(controlTimeout))
	if err != nil {
		return daemonReply{}, err
	}
	return conn.roundTrip(req)
}

// startAndControl is like control, but starts a daemon if there is none.
func (c *client) startAndControl(op requestOp) (daemonReply, error) {
	conn, err := c.connect(time.Now().Add(controlTimeout))
	if err != nil {
		return daemonReply{}, exitError{exitNotSent, err}
	}
	notify(conn.mismatchNotes()...)
	return conn.roundTrip(daemonRequest{Op: op, sessionRef: c.session()})
}

// status returns the daemon's status. That there is no daemon is a status too, and no error.
func (c *client) status() (*daemonStatus, error) {
	reply, err := c.control(opStatus, "")
	if errors.Is(err, errNoDaemon) {
		return &daemonStatus{StateDir: string(c.state), Sessions: []sessionStatus{}, Pending: []approval{}}, nil
	}
	return reply.Status, err
}

// A daemonConn is a connection to a daemon that has sent its greeting.
type daemonConn struct {
	*jsonConn
	greeting greeting
}

// roundTrip makes a request that has one reply, and closes the connection.
func (conn *daemonConn) roundTrip(req daemonRequest) (daemonReply, error) {
	defer conn.Close()
	var reply daemonReply
	if err := errors.Join(conn.write(req), conn.read(&reply)); err != nil {
		return reply, fmt.Errorf("the daemon did not answer %q: %w", req.Op, err)
	}
	if reply.Error != "" {
		return reply, usageErrorf("%s", reply.Error)
	}
	return reply, nil
}

// mismatches says where the daemon is not what this client would have started. Each error carries its fix.
func (conn *daemonConn) mismatches() []error {
	var found []error
	if mine := thisBuild(); mine != conn.greeting.Build {
		cause := fmt.Errorf("the daemon is cuad %s and this is %s", conn.greeting.Build.Version, mine.Version)
		fix := "to switch, which ends every session, run outside any sandbox: cuad stop --all"
		found = append(found, withFix(cause, fix))
	}
	const restart = "to apply it, which ends every session, run: cuad stop --all"
	for _, setting := range launchSettings() {
		name, _, _ := strings.Cut(setting, "=")
		if os.Getenv(name) != "" && !slices.Contains(conn.greeting.Settings, setting) {
			cause := fmt.Errorf("%s is not applied: the daemon was started with other settings", setting)
			found = append(found, withFix(cause, restart))
		}
	}
	// A caller with no proxy is not told, since agent hosts strip these variables.
	if mine, theirs := proxyFromEnvironment(), conn.greeting.Proxy; mine.isSet() && theirs != nil && mine != *theirs {
		const differs = "the proxy of your HTTP_PROXY, HTTPS_PROXY, ALL_PROXY and NO_PROXY (%v) is not applied: " +
			"the daemon was started with %v"
		found = append(found, withFix(fmt.Errorf(differs, mine, *theirs), restart))
	}
	return found
}

// mismatchNotes returns the mismatches as notes for the user.
func (conn *daemonConn) mismatchNotes() []string { return errorsAsNotes(conn.mismatches()) }

func errorsAsNotes(errs []error) []string {
	var notes []string
	for _, err := range errs {
		notes = append(notes, err.Error())
	}
	return notes
}
