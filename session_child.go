package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A runtimeChild is a runtime as the daemon sees it: an MCP server on standard input and output, in a process
// group of its own. This file starts and ends one.
type runtimeChild struct {
	driver    runtimeDriver
	plan      launchPlan
	sessionID string
	workDir   string
	stamps    []string // These are the stamps that the plan's watched files had at the start.
	pid       int
	process   *os.Process
	conn      *runtimeConn
	client    *mcp.ClientSession

	// A browser on a kept profile saves that and exits when its runtime is gone, so it must not be killed with it.
	keepsProfile bool
	groupKilled  chan struct{}

	exited  chan struct{} // The fields below may be read once it is closed.
	exitErr error
	stderr  *runtimeStderr
}

const (
	// pipeDrainTimeout ends the reading of a dead child's pipes, which a process outside its group may keep open.
	pipeDrainTimeout = 100 * time.Millisecond

	// A child gets this long to exit by itself after it has closed its output, after the daemon has closed its
	// input, and after SIGTERM.
	exitAfterHangUp = 200 * time.Millisecond
	exitAfterEOF    = 5 * time.Second
	exitAfterTerm   = 3 * time.Second
)

// startChild returns once the runtime has answered the MCP handshake.
func (s *session) startChild(ctx context.Context) (*runtimeChild, error) {
	workDir := filepath.Join(s.daemon.state.work(), newID())
	plan, err := computeUntil(ctx, func() (launchPlan, error) { return s.driver.planLaunch(workDir) })
	if ctx.Err() != nil {
		return nil, fmt.Errorf("the checks before the %s runtime's start hang: %w\nsee: cuad doctor", s.kind, ctx.Err())
	}
	if err != nil {
		return nil, err
	}
	child := &runtimeChild{
		driver:       s.driver,
		plan:         plan,
		sessionID:    s.id,
		workDir:      workDir,
		keepsProfile: s.driver.acceptsProfile() && s.config.Browser.Profile != "",
		groupKilled:  make(chan struct{}),
		exited:       make(chan struct{}),
		stderr:       &runtimeStderr{session: s.name, log: s.driver.stderrLog()},
	}
	if err := child.spawn(s.answerElicitation); err != nil {
		os.Remove(workDir)
		return nil, fmt.Errorf("cannot start the %s runtime: %w\nsee: cuad doctor", s.kind, err)
	}
	if err := child.connect(ctx); err != nil {
		slog.Warn("a runtime's handshake failed", "session", s.name, "error", err)
		child.kill()
		child.close()
		return nil, child.explainFailedStart(ctx, s.kind)
	}
	return child, nil
}

func (c *runtimeChild) spawn(answer elicitationHandler) error {
	if err := os.MkdirAll(c.workDir, 0o700); err != nil {
		return err
	}
	for _, path := range c.plan.watched {
		c.stamps = append(c.stamps, fileStamp(path))
	}
	cmd := exec.Command(c.plan.argv[0], c.plan.argv[1:]...)
	cmd.Dir = c.workDir
	cmd.Env = c.plan.env
	cmd.Stderr = c.stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.WaitDelay = pipeDrainTimeout
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	// Wait would close a pipe from StdoutPipe, perhaps before the child's last answer has been read.
	stdout, childEnd, err := os.Pipe()
	if err != nil {
		return err
	}
	defer childEnd.Close()
	cmd.Stdout = childEnd
	if err := cmd.Start(); err != nil {
		return errors.Join(err, stdout.Close())
	}
	c.process = cmd.Process
	c.pid = cmd.Process.Pid
	c.conn = newRuntimeConn(stdout, stdin, answer)
	go c.reap(cmd, stdout)
	return nil
}

// reap waits for the child to exit, and kills the rest of its process group.
func (c *runtimeChild) reap(cmd *exec.Cmd, stdout *os.File) {
	c.exitErr = cmd.Wait()
	c.stderr.finish()
	close(c.exited)
	_ = stdout.SetReadDeadline(time.Now().Add(pipeDrainTimeout)) // It fails only if the pipe is closed already.

	if c.keepsProfile {
		awaitGroupWithin(saveProfileLimit, c.pid)
	}
	signalGroup(c.pid, syscall.SIGKILL)
	close(c.groupKilled)
}

// signal reaches the child's whole group, unless that has a browser with a profile to save.
func (c *runtimeChild) signal(signal syscall.Signal) {
	if c.keepsProfile {
		_ = c.process.Signal(signal) // It may just have exited.
	} else {
		signalGroup(c.pid, signal)
	}
}

func (c *runtimeChild) connect(ctx context.Context) (err error) {
	capabilities := &mcp.ClientCapabilities{
		Elicitation: &mcp.ElicitationCapabilities{Form: &mcp.FormElicitationCapabilities{}},
	}
	self := &mcp.Implementation{Name: "cuad", Version: thisBuild().Version}
	connector := mcp.NewClient(self, &mcp.ClientOptions{Capabilities: capabilities})
	c.client, err = connector.Connect(ctx, c.conn, &mcp.ClientSessionOptions{ProtocolVersion: runtimeProtocol})
	return err
}

func (c *runtimeChild) explainFailedStart(ctx context.Context, runtime runtimeKind) error {
	const advice = "see: cuad doctor --live"
	if ctx.Err() != nil {
		return fmt.Errorf("the %s runtime did not answer the handshake: %w\n%s", runtime, ctx.Err(), advice)
	}
	remedy := cmp.Or(vendorRemedy(c.stderr.tail.String()), advice)
	return fmt.Errorf("the %s runtime failed at its start: %s\n%s", runtime, c.describeExit(), remedy)
}

func (c *runtimeChild) hasExited() bool {
	return isClosed(c.exited)
}

func (c *runtimeChild) exitsWithin(limit time.Duration) bool {
	select {
	case <-c.exited:
		return true
	case <-time.After(limit):
		return false
	}
}

// isOutdated reports whether the app that carries the runtime has updated itself.
// A file that has vanished means that an update is in progress, which does not count yet.
func (c *runtimeChild) isOutdated() bool {
	changed := false
	for i, path := range c.plan.watched {
		stamp := fileStamp(path)
		if stamp == "" && c.stamps[i] != "" {
			return false
		}
		if stamp != c.stamps[i] {
			changed = true
		}
	}
	return changed
}

// describeExit says how a child that has exited came to its end.
func (c *runtimeChild) describeExit() string {
	if c.conn.overflowed.Load() {
		return errMessageTooLarge.Error()
	}
	status := "it exited"
	if c.exitErr != nil {
		status = c.exitErr.Error()
	}
	return c.driver.explainExit(status, c.stderr)
}

// kill returns when the child has exited.
func (c *runtimeChild) kill() {
	if c.hasExited() {
		return
	}
	// A child that has closed its output is about to exit, and a signal would hide its own exit status.
	if c.conn.hungUp.Load() && c.exitsWithin(exitAfterHangUp) {
		return
	}
	c.signal(syscall.SIGKILL)
	<-c.exited
}

// close ends the child in the order that the vendor's runtime needs: the end of its input, SIGTERM, and SIGKILL.
// It returns when the whole process group is gone.
func (c *runtimeChild) close() {
	c.conn.input.Close()
	if !c.exitsWithin(exitAfterEOF) {
		c.signal(syscall.SIGTERM)
		c.exitsWithin(exitAfterTerm)
	}
	c.kill()
	<-c.groupKilled
	awaitGroup(c.pid)
	c.conn.Close()
	removeWorkDir(c.workDir)
}
