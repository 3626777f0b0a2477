package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A client never sends a request twice, and needs to write no file: in an
// agent's sandbox the socket may be all that it has.
type client struct {
	state  stateDir
	target sessionRef
}

func newClient(t sessionRef) *client {
	t.Session = cmp.Or(t.Session, os.Getenv("CUAD_SESSION"))
	t.Runtime = cmp.Or(t.Runtime, runtimeKind(os.Getenv("CUAD_RUNTIME")))
	return &client{findStateDir(), t}
}

// session is the session that a command means.
func (c *client) session() sessionRef {
	t := c.target
	t.Session = cmp.Or(t.Session, firstEnv(conversationVars...), "default")
	return t
}

var errNoDaemon = errors.New("no daemon is running")

// A daemonConn is a connection to a daemon that has greeted.
type daemonConn struct {
	*jsonConn
	greeting
}

// dial reaches the running daemon, or fails with errNoDaemon.
func (c *client) dial(deadline time.Time) (*daemonConn, error) {
	conn, err := dialSocket(c.state.socket())
	switch {
	case errors.Is(err, fs.ErrPermission):
		return nil, withFix(err, "this sandbox or account may not use the daemon's socket; "+
			"have the agent host run `cuad mcp` instead (see: cuad docs hosts)")
	case err != nil:
		return nil, errNoDaemon
	}
	l := &daemonConn{jsonConn: newJSONConn(conn, maxReplyLine)}
	if err := errors.Join(l.SetDeadline(deadline), l.read(&l.greeting)); err != nil {
		l.Close()
		if errors.Is(err, os.ErrDeadlineExceeded) {
			return nil, fmt.Errorf("the daemon does not answer; it may be suspended (see: cuad doctor, and %s)", c.state.log())
		}
		return nil, errNoDaemon // it is on its way out
	}
	return l, nil
}

// connect reaches the daemon, and starts it if there is none. It tries until it
// holds the lock or the socket answers.
func (c *client) connect(deadline time.Time) (*daemonConn, error) {
	var (
		exited <-chan error // of the daemon that this call started
		logged int64        // the log's size before that
		stay   bool
		asked  bool
	)
	for ; time.Now().Before(deadline); time.Sleep(retryInterval) {
		l, err := c.dial(deadline)
		if err == nil && !asked && c.mayReplace(l) {
			answer, _ := l.roundTrip(daemonRequest{Op: opRetire})
			asked, stay = true, l.Stay && answer.Leaving
			continue
		}
		if !errors.Is(err, errNoDaemon) {
			return l, err
		}
		if exited != nil {
			select {
			case err := <-exited:
				if failed, ok := errors.AsType[*exec.ExitError](err); ok && failed.Exited() {
					return nil, fmt.Errorf("the daemon could not start: %s\nsee: cuad doctor", lastLogged(c.state.log(), logged))
				}
			default:
				continue
			}
		}
		if info, err := os.Stat(c.state.log()); err == nil {
			logged = info.Size()
		}
		if exited, err = c.spawnDaemon(stay); err != nil && !errors.Is(err, errLocked) {
			return nil, fmt.Errorf("no daemon is running, and none can be started from here: %w\nrun this outside the sandbox: %s", err, commandLine("start"))
		}
	}
	if exited == nil && !exists(c.state.socket()) && c.state.daemonAlive() {
		return nil, fmt.Errorf("a daemon holds the lock but has no socket; if that lasts, end it by deleting %s", c.state.lock())
	}
	return nil, fmt.Errorf("the daemon did not come up in time (see: cuad doctor, and %s)", c.state.log())
}

func (c *client) mayReplace(l *daemonConn) bool {
	return thisBuild().newerThan(l.Build) && unix.Access(string(c.state), unix.W_OK) == nil
}

// spawnDaemon takes the lock and hands it to a new daemon, so that of many
// starters only one starts a process.
func (c *client) spawnDaemon(stay bool) (<-chan error, error) {
	lock, err := c.state.lockDaemon()
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	log, err := os.OpenFile(c.state.log(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	withholdDescriptors()
	cmd := exec.Command(self, "daemon", "--locked", "--stay="+strconv.FormatBool(stay))
	cmd.Dir = "/"
	cmd.Env = slices.Concat(inheritEnv(accountVars, goVars), c.state.settings())
	cmd.Stderr, cmd.ExtraFiles = log, []*os.File{lock}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	return exited, nil
}

// withholdDescriptors keeps what this process inherited from reaching the
// daemon, where an open pipe would make the caller's shell wait for ever.
func withholdDescriptors() {
	open, _ := os.ReadDir("/dev/fd")
	for _, entry := range open {
		if fd, err := strconv.Atoi(entry.Name()); err == nil && fd > 2 {
			unix.CloseOnExec(fd)
		}
	}
}

// lastLogged returns a log's last line, unless it still has the size that it had.
func lastLogged(path string, had int64) string {
	data, _ := os.ReadFile(path)
	text := strings.TrimSpace(string(data))
	if text == "" || int64(len(data)) == had {
		return "it could not even write " + path + "; is the disk full?"
	}
	return text[strings.LastIndexByte(text, '\n')+1:]
}

// roundTrip makes a request that has one reply, and closes the link.
func (l *daemonConn) roundTrip(req daemonRequest) (daemonReply, error) {
	defer l.Close()
	var answer daemonReply
	if err := errors.Join(l.write(req), l.read(&answer)); err != nil {
		return answer, fmt.Errorf("the daemon did not answer %q: %w", req.Op, err)
	}
	if answer.Error != "" {
		return answer, usageErrorf("%s", answer.Error)
	}
	return answer, nil
}

// control makes a request of the running daemon, or fails with errNoDaemon.
func (c *client) control(op requestOp, subject string) (daemonReply, error) {
	req := daemonRequest{Op: op, sessionRef: c.session(), Subject: subject}
	if err := req.check(); err != nil {
		return daemonReply{}, usageErrorf("%w", err)
	}
	l, err := c.dial(time.Now().Add(controlTimeout))
	if err != nil {
		return daemonReply{}, err
	}
	return l.roundTrip(req)
}

// mismatches says where the daemon is not what this client would have started. Each error carries its fix.
func (conn *daemonConn) mismatches() []error {
	var found []error
	if mine := thisBuild(); mine != conn.Build {
		cause := fmt.Errorf("the daemon is cuad %s and this is %s", conn.Build.Version, mine.Version)
		fix := "to switch, which ends every session, run outside any sandbox: cuad stop --all"
		found = append(found, withFix(cause, fix))
	}
	for _, setting := range launchSettings() {
		name, _, _ := strings.Cut(setting, "=")
		if os.Getenv(name) != "" && !slices.Contains(conn.Settings, setting) {
			cause := fmt.Errorf("%s is not applied: the daemon was started with other settings", setting)
			found = append(found, withFix(cause, "to apply it, which ends every session, run: cuad stop --all"))
		}
	}
	return found
}

// differences returns the mismatches as notes for the user.
func (conn *daemonConn) differences() []string { return errorsAsNotes(conn.mismatches()) }

func errorsAsNotes(errs []error) []string {
	var notes []string
	for _, err := range errs {
		notes = append(notes, err.Error())
	}
	return notes
}

// A watcher gets each reply that comes before a job's result.
type watcher func(daemonReply, *daemonConn)

// submit sends a script and follows it to its result. The end of ctx asks the
// daemon to stop the job. An error means that the request was refused as wrong.
func (c *client) submit(ctx context.Context, req daemonRequest, watch watcher) (*jobResult, error) {
	if err := errors.Join(req.check(), req.Script.check()); err != nil {
		return nil, usageErrorf("%w", err)
	}
	job := &jobResult{ID: req.Script.ID, Session: req.Session, Runtime: req.Runtime}
	began, whole := time.Now(), time.Duration(req.Script.MS)*time.Millisecond
	l, err := c.connect(began.Add(min(whole+replyGrace, controlTimeout)))
	if err != nil {
		return job.conclude(stateNotSent, err.Error()), nil
	}
	defer l.Close()
	if req.Script.MS -= time.Since(began).Milliseconds(); req.Script.MS <= 0 {
		return job.conclude(stateNotSent, "the deadline passed while the daemon started"), nil
	}
	r, err := c.follow(ctx, l, req, job, began.Add(whole+replyGrace), watch)
	if r != nil {
		r.Notes = append(l.differences(), r.Notes...)
	}
	return r, err
}

// follow sends req and reads replies until job has a result.
func (c *client) follow(ctx context.Context, l *daemonConn, req daemonRequest, job *jobResult, deadline time.Time, watch watcher) (*jobResult, error) {
	err := errors.Join(l.SetDeadline(deadline), l.write(req))
	defer context.AfterFunc(ctx, func() { _ = l.write(daemonRequest{Op: opCancel}) })() // a dead link shows in the read
	for err == nil {
		var answer daemonReply
		switch err = l.read(&answer); {
		case err != nil:
		case answer.Error != "":
			return nil, usageErrorf("%s", answer.Error)
		case answer.Result != nil:
			return answer.Result, nil
		default:
			err = l.SetDeadline(time.Now().Add(time.Duration(answer.Left)*time.Millisecond + replyGrace))
			watch(answer, l)
		}
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return job.conclude(stateUnknown, "the daemon stopped answering, so nothing is known of the job, the variables or the tabs; `cuad wait "+job.ID+"` may tell later"), nil
	}
	return c.afterCrash(job), nil
}

// afterCrash finds a job's fate in the files, once the dying daemon has let go
// of its lock or the next one has settled them.
func (c *client) afterCrash(job *jobResult) *jobResult {
	for deadline := time.Now().Add(time.Second); time.Now().Before(deadline); time.Sleep(5 * retryInterval) {
		dead := !c.state.daemonAlive()
		if r := c.state.storedResult(job.ID); r != nil && r.State != stateWaiting {
			return r
		}
		if dead {
			break
		}
	}
	return job.conclude(stateUnknown, "the daemon died and left no record of the job; "+allLost.String())
}
