package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// errNoDaemon means that the socket is missing, that nobody listens on it, or that the daemon is on its way out.
// Starting a daemon mends those three. Any other failure to connect is reported with its own cause.
var errNoDaemon = errors.New("no daemon is running")

// dial reaches the running daemon and reads its greeting. Every error but errNoDaemon carries a fix.
func (c *client) dial(deadline time.Time) (*daemonConn, error) {
	socket, err := dialWhileBusy(c.state.socket(), deadline)
	if err != nil {
		return nil, c.explainDialError(err)
	}
	conn := &daemonConn{jsonConn: newJSONConn(socket, maxReplyLine)}
	if err := errors.Join(conn.SetDeadline(deadline), conn.read(&conn.greeting)); err != nil {
		conn.Close()
		return nil, c.explainGreetingError(err)
	}
	return conn, nil
}

// dialWhileBusy tries again while the listener's backlog is full, which Linux reports as EAGAIN.
func dialWhileBusy(path string, deadline time.Time) (*net.UnixConn, error) {
	for {
		socket, err := dialSocket(path)
		if !errors.Is(err, syscall.EAGAIN) || time.Now().After(deadline) {
			return socket, err
		}
		time.Sleep(retryInterval)
	}
}

func (c *client) explainDialError(err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR), errors.Is(err, syscall.ENOTSOCK):
		return errNoDaemon // there is no socket at that path
	case errors.Is(err, syscall.ECONNREFUSED), errors.Is(err, syscall.ECONNRESET):
		return errNoDaemon // its listener is closed
	case errors.Is(err, fs.ErrPermission):
		return withFix(err, "this sandbox or account may not use the daemon's socket; "+
			"have the agent host run `cuad mcp` instead (see: cuad docs hosts)")
	}
	return withFix(fmt.Errorf("cannot reach the daemon: %w", err), c.seeDoctorAndLog())
}

func (c *client) explainGreetingError(err error) error {
	hungUp := errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET)
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return withFix(errors.New("the daemon does not answer"), "it may be suspended ("+c.seeDoctorAndLog()+")")
	case hungUp && !errors.Is(err, bufio.ErrTooLong):
		return errNoDaemon // a daemon on its way out hangs up without a greeting
	}
	cause := fmt.Errorf("what listens at %s does not greet like a cuad daemon: %w", c.state.socket(), err)
	return withFix(cause, "end that program, or set CUAD_STATE_DIR to another folder")
}

func (c *client) seeDoctorAndLog() string { return "see: cuad doctor, and " + c.state.log() }

// connect reaches the daemon, and starts one if there is none. It asks a daemon of an older build to make way, which
// that does only if it has no session. Every error carries a fix.
func (c *client) connect(deadline time.Time) (*daemonConn, error) {
	starter := daemonStarter{state: c.state}
	askedToRetire := false
	for ; time.Now().Before(deadline); time.Sleep(retryInterval) {
		conn, err := c.dial(deadline)
		switch {
		case errors.Is(err, errNoDaemon):
			if err := starter.ensureStarting(); err != nil {
				return nil, err
			}
		case err != nil:
			return nil, err
		case !askedToRetire && c.mayReplace(conn):
			reply, _ := conn.roundTrip(daemonRequest{Op: opRetire}) // the next dial shows whether it has left
			askedToRetire = true
			starter.stay = conn.greeting.Stay && reply.Leaving
		default:
			return conn, nil
		}
	}
	if starter.exited == nil && !exists(c.state.socket()) && c.state.daemonAlive() {
		cause := errors.New("a daemon holds the lock but has no socket")
		return nil, withFix(cause, "if that lasts, end it by deleting "+c.state.lock())
	}
	return nil, withFix(errors.New("the daemon did not come up in time"), c.seeDoctorAndLog())
}

// mayReplace reports whether this build is newer than the daemon's, and could start a successor from here.
func (c *client) mayReplace(conn *daemonConn) bool {
	return thisBuild().newerThan(conn.greeting.Build) && unix.Access(string(c.state), unix.W_OK) == nil
}

// A daemonStarter starts a daemon on behalf of one call of connect.
type daemonStarter struct {
	state stateDir
	stay  bool // the daemon is to stay when its last session has ended

	exited  <-chan error // yields how the daemon ended; nil unless this starter has started one
	logSize int64        // of the daemon's log, before that start
}

// ensureStarting starts a daemon, unless the last one that it started still runs or another process holds the lock.
// It fails if none can be started, or if the last one gave up with an error.
func (s *daemonStarter) ensureStarting() error {
	if s.exited != nil {
		select {
		case err := <-s.exited:
			if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() {
				return withFix(fmt.Errorf("the daemon could not start: %s", s.lastLogLine()), "see: cuad doctor")
			}
		default:
			return nil
		}
	}
	if info, err := os.Stat(s.state.log()); err == nil {
		s.logSize = info.Size()
	}
	var err error
	s.exited, err = s.spawn()
	if err != nil && !errors.Is(err, errLocked) {
		cause := fmt.Errorf("no daemon is running, and none can be started from here: %w", err)
		return withFix(cause, "run this outside the sandbox: "+commandLine("start"))
	}
	return nil
}

// spawn takes the lock and hands it to a new daemon as descriptor 3. So when many clients try at once, only one of
// them starts a process.
func (s *daemonStarter) spawn() (<-chan error, error) {
	lock, err := s.state.lockDaemon()
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	self, err := os.Executable() // after an upgrade, this is the new version
	if err != nil || !exists(self) {
		self, err = ownProgram(s.state)
	}
	if err != nil {
		return nil, err
	}
	log, err := os.OpenFile(s.state.log(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()

	closeInheritedOnExec()
	cmd := exec.Command(self, "daemon", "--locked", "--stay="+strconv.FormatBool(s.stay))
	cmd.Dir = "/"
	cmd.Env = slices.Concat(inheritEnv(accountVars, goVars), s.state.settings())
	cmd.Stderr = log
	cmd.ExtraFiles = []*os.File{lock}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	return exited, nil
}

// lastLogLine returns the last line that the daemon logged, which says why it gave up.
func (s *daemonStarter) lastLogLine() string {
	data, err := os.ReadFile(s.state.log())
	if err != nil {
		return "its log cannot be read: " + err.Error()
	}
	logged := strings.TrimSpace(string(data))
	if logged == "" || int64(len(data)) == s.logSize {
		return "it could not even write " + s.state.log() + "; is the disk full?"
	}
	return logged[strings.LastIndexByte(logged, '\n')+1:]
}

// closeInheritedOnExec keeps the descriptors that this process inherited from reaching the daemon. A pipe that stayed
// open there would make the caller's shell wait for ever.
func closeInheritedOnExec() {
	descriptors, _ := os.ReadDir("/dev/fd") // without the list, a daemon is still better than none
	for _, entry := range descriptors {
		if fd, err := strconv.Atoi(entry.Name()); err == nil && fd > syscall.Stderr {
			unix.CloseOnExec(fd)
		}
	}
}
