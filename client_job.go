package main

import (
	"context"
	"errors"
	"os"
	"time"
)

// The command line and the MCP server both run jobs through submit and collect. A job that did not go well is still
// a result. An error from either means that the request was refused as wrong.
//
// A caller whose request has Follow.Confirms must settle the result, once it has tried to pass that on.

const (
	// crashWait is how long a daemon that has hung up may take to die, or its successor to record the job's fate.
	crashWait         = time.Second
	crashPollInterval = 5 * retryInterval
)

// A jobWatcher is called with each reply that comes before a job's result.
type jobWatcher func(daemonReply, *daemonConn)

// submit sends a script and follows it to its result. The end of ctx asks the daemon to stop the job.
func (c *client) submit(ctx context.Context, req daemonRequest, watch jobWatcher) (*jobResult, error) {
	if err := errors.Join(req.check(), req.Script.check()); err != nil {
		return nil, usageErrorf("%w", err)
	}
	began := time.Now()
	limit := time.Duration(req.Script.MS)*time.Millisecond + replyGrace
	conn, err := c.connect(began.Add(min(limit, controlTimeout)))
	if err != nil {
		return blankResultFor(req).setState(stateNotSent, err.Error()), nil
	}
	req.Script.MS -= time.Since(began).Milliseconds()
	if req.Script.MS <= 0 {
		conn.Close()
		return blankResultFor(req).setState(stateNotSent, "the deadline passed while the daemon started"), nil
	}
	result, err := c.follow(ctx, conn, req, began.Add(limit), watch)
	if err != nil {
		return nil, err
	}
	result.Notes = append(conn.mismatchNotes(), result.Notes...)
	return result, nil
}

// collect gets a job's result from the daemon, or from the state directory if no daemon can be reached.
func (c *client) collect(ctx context.Context, req daemonRequest, watch jobWatcher) (*jobResult, error) {
	deadline := time.Now().Add(controlTimeout)
	conn, err := c.dial(deadline)
	if err == nil {
		return c.follow(ctx, conn, req, deadline, watch)
	}
	mayBeRunning := !errors.Is(err, errNoDaemon) // then the daemon may know more than the files do
	result := c.state.storedResult(req.Subject)
	switch {
	case result == nil && mayBeRunning:
		return nil, usageErrorf("%w\n%w", errNoJob(req.Subject), err)
	case result == nil:
		return nil, usageErrorf("%w", errNoJob(req.Subject))
	case result.State == stateWaiting && mayBeRunning:
		result.Notes = append(result.Notes, err.Error())
	}
	result.receipt = func(passedOn bool) {
		if passedOn && result.State != stateWaiting {
			c.state.forgetResult(result.ID)
		}
	}
	return result, nil
}

// blankResultFor returns a result for the job that req sends or waits for, with no state yet.
func blankResultFor(req daemonRequest) *jobResult {
	if req.Script == nil {
		return &jobResult{ID: req.Subject}
	}
	return &jobResult{ID: req.Script.ID, Session: req.Session, Runtime: req.Runtime}
}

// follow sends req, and returns the job's result. It closes conn, or leaves that to the result's receipt.
func (c *client) follow(
	ctx context.Context, conn *daemonConn, req daemonRequest, deadline time.Time, watch jobWatcher,
) (*jobResult, error) {
	result, err := c.readResult(ctx, conn, req, deadline, watch)
	if err != nil || !req.Follow.Confirms {
		conn.Close()
		return result, err
	}
	result.receipt = func(passedOn bool) {
		defer conn.Close()
		if passedOn && conn.SetDeadline(time.Now().Add(replyGrace)) == nil {
			_ = conn.write(daemonRequest{Op: opReceived}) // at worst the result is kept for nothing
		}
	}
	return result, nil
}

// readResult sends req and reads replies until the job has a result. The deadline is for the first reply; each reply
// says how soon the next is due.
func (c *client) readResult(
	ctx context.Context, conn *daemonConn, req daemonRequest, deadline time.Time, watch jobWatcher,
) (*jobResult, error) {
	if err := errors.Join(conn.SetDeadline(deadline), conn.write(req)); err != nil {
		return c.resultAfterLostConnection(req, err), nil
	}
	stop := context.AfterFunc(ctx, func() {
		_ = conn.write(daemonRequest{Op: opCancel}) // a dead connection shows in the read below
	})
	defer stop()
	for {
		var reply daemonReply
		if err := conn.read(&reply); err != nil {
			return c.resultAfterLostConnection(req, err), nil
		}
		if reply.Error != "" {
			return nil, usageErrorf("%s", reply.Error)
		}
		if reply.Result != nil {
			return reply.Result, nil
		}
		nextDue := time.Now().Add(time.Duration(reply.Left)*time.Millisecond + replyGrace)
		if err := conn.SetDeadline(nextDue); err != nil {
			return c.resultAfterLostConnection(req, err), nil
		}
		watch(reply, conn)
	}
}

// resultAfterLostConnection says what is known of a job whose connection failed. Unless it timed out, the daemon has
// died. The files then tell the job's fate, once that daemon has let go of its lock or the next one has settled them.
func (c *client) resultAfterLostConnection(req daemonRequest, cause error) *jobResult {
	blank := blankResultFor(req)
	if errors.Is(cause, os.ErrDeadlineExceeded) {
		const why = "the daemon stopped answering, so nothing is known of the job, the variables or the tabs"
		return blank.setState(stateUnknown, why+"; `cuad wait "+blank.ID+"` may tell later")
	}
	for deadline := time.Now().Add(crashWait); time.Now().Before(deadline); time.Sleep(crashPollInterval) {
		dead := !c.state.daemonAlive() // asked first, so that the files are final if it is true
		stored := c.state.storedResult(blank.ID)
		if stored != nil && stored.State != stateWaiting {
			return stored
		}
		if dead {
			break
		}
	}
	return blank.setState(stateUnknown, "the daemon died and left no record of the job; "+allLost.String())
}
