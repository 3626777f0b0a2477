package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/google/uuid"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Every runtime is an MCP stdio child with the tools js, js_reset and
// turn_ended, in a process group of its own.

type runtimeProcess struct {
	launchPlan
	kind    runtimeKind
	session string // its id
	pid     int
	dir     string
	stamps  []string // of the watched files, at the start
	stderr  *runtimeStderr
	logPath string
	conn    *runtimeConn
	client  *mcp.ClientSession
	exited  chan struct{}
	exitErr error
}

// planLaunch reads only the configuration and the daemon's own environment.
func (s *session) planLaunch(dir string) (launchPlan, error) {
	switch s.kind {
	case runtimeCodex:
		return thisMachine().planCodex(s.config.Codex)
	case runtimeLCU:
		return thisMachine().planLCU(s.config.Codex, dir)
	}
	return planBuiltin(builtinSettings{Session: s.name, State: s.d.state, Dir: dir, Browser: s.config.Browser})
}

func (s *session) startRuntime(ctx context.Context) (*runtimeProcess, error) {
	dir := filepath.Join(s.d.state.work(), newID())
	plan, err := s.planLaunch(dir)
	if err != nil {
		return nil, err
	}
	rt := &runtimeProcess{launchPlan: plan, kind: s.kind, session: s.id, dir: dir, exited: make(chan struct{})}
	rt.stderr = &runtimeStderr{session: s.name, log: io.Discard}
	if s.kind == runtimeBuiltin {
		rt.stderr.log, rt.logPath = s.d.runtimeLog, s.d.state.runtimeLog()
	}
	if err := rt.spawn(s.decide, s.d.runtimeLog); err != nil {
		os.Remove(dir)
		return nil, fmt.Errorf("cannot start the %s runtime: %w\nsee: cuad doctor", s.kind, err)
	}
	client := mcp.NewClient(&mcp.Implementation{Name: "cuad", Version: thisBuild().Version}, &mcp.ClientOptions{
		Capabilities: &mcp.ClientCapabilities{Elicitation: &mcp.ElicitationCapabilities{Form: &mcp.FormElicitationCapabilities{}}},
	})
	if rt.client, err = client.Connect(ctx, rt.conn, &mcp.ClientSessionOptions{ProtocolVersion: runtimeProtocol}); err != nil {
		rt.kill()
		rt.close()
		if ctx.Err() != nil {
			return nil, fmt.Errorf("the %s runtime did not answer the handshake: %w\nsee: cuad doctor --live", s.kind, ctx.Err())
		}
		return nil, fmt.Errorf("the %s runtime failed at its start: %s\n%s", s.kind, rt.lastWords(), cmp.Or(vendorRemedy(rt.stderr.tail.String()), "see: cuad doctor --live"))
	}
	return rt, nil
}

func (rt *runtimeProcess) spawn(decide func(elicitation) elicitationAnswer, log *backgroundLog) error {
	if err := os.MkdirAll(rt.dir, 0o700); err != nil {
		return err
	}
	for _, path := range rt.watched {
		rt.stamps = append(rt.stamps, fileStamp(path))
	}
	cmd := exec.Command(rt.argv[0], rt.argv[1:]...)
	cmd.Dir, cmd.Env, cmd.Stderr = rt.dir, rt.env, rt.stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.WaitDelay = 100 * time.Millisecond // a grandchild may keep standard error open
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	// Not StdoutPipe: Wait would close it under a last answer.
	stdout, childEnd, err := os.Pipe()
	if err != nil {
		return err
	}
	defer childEnd.Close()
	cmd.Stdout = childEnd
	if err := cmd.Start(); err != nil {
		return errors.Join(err, stdout.Close())
	}
	rt.pid, rt.conn = cmd.Process.Pid, newRuntimeConn(stdout, stdin, decide)
	go func() {
		rt.exitErr = cmd.Wait()
		signalGroup(rt.pid, syscall.SIGKILL) // its children go with it
		rt.stderr.finish()
		log.flush()
		close(rt.exited)
		_ = stdout.SetReadDeadline(time.Now().Add(100 * time.Millisecond)) // in case one has left the group
	}()
	return nil
}

func (rt *runtimeProcess) dead() bool { return rt.diesWithin(0) }

func (rt *runtimeProcess) diesWithin(d time.Duration) bool {
	select {
	case <-rt.exited:
		return true
	default:
	}
	if d == 0 {
		return false
	}
	select {
	case <-rt.exited:
		return true
	case <-time.After(d):
		return false
	}
}

// outdated reports whether the app has updated itself. A file that cannot be
// read is an update in progress, and not yet a change.
func (rt *runtimeProcess) outdated() bool {
	changed := false
	for i, path := range rt.watched {
		now := fileStamp(path)
		if now == "" && rt.stamps[i] != "" {
			return false
		}
		changed = changed || now != rt.stamps[i]
	}
	return changed
}

// lastWords says how a dead runtime ended.
func (rt *runtimeProcess) lastWords() string {
	if err := rt.conn.failure(); err != nil {
		return err.Error()
	}
	words := fmt.Sprint(cmp.Or(rt.exitErr, errors.New("it exited")))
	said := rt.stderr.crashLine
	if said == "" && rt.logPath == "" {
		said = strings.TrimSpace(rt.stderr.tail.String())
		said = said[max(0, len(said)-400):]
	}
	if said != "" {
		words += ", after: " + shortLine(said, 500)
	}
	if rt.logPath != "" {
		words += " (see " + rt.logPath + ")"
	}
	return words
}

func (rt *runtimeProcess) kill() {
	// A runtime that has closed its output is about to say how it ended.
	if ended := rt.dead() || rt.conn.hungUp() && rt.diesWithin(200*time.Millisecond); !ended {
		signalGroup(rt.pid, syscall.SIGKILL)
	}
	<-rt.exited
}

// close ends the runtime in the order that the vendor's needs, and returns when
// its whole process group is gone.
func (rt *runtimeProcess) close() {
	rt.conn.input.Close()
	if !rt.diesWithin(5 * time.Second) {
		signalGroup(rt.pid, syscall.SIGTERM)
		rt.diesWithin(3 * time.Second)
	}
	rt.kill()
	awaitGroup(rt.pid)
	rt.conn.Close()
	removeWorkDir(rt.dir)
}

type jsCall struct {
	code, title    string
	timeout        time.Duration
	turn           string
	folder, grants string
}

// errRejected is the runtime's word that it did not run a script.
var errRejected = errors.New("the runtime rejected the call")

func (rt *runtimeProcess) metaFor(turn string) mcp.Meta {
	meta := mcp.Meta{metaTurn: turnMetadata{rt.session, turn}}
	maps.Copy(meta, rt.meta)
	return meta
}

func (rt *runtimeProcess) js(ctx context.Context, call jsCall) (printout, error) {
	meta := rt.metaFor(call.turn)
	arguments := jsArguments{Code: call.code, Timeout: max(1, call.timeout.Milliseconds()), Title: truncate(call.title, 80)}
	if rt.kind == runtimeBuiltin {
		meta[metaFolder], meta[metaGrants] = call.folder, call.grants
	} else {
		arguments.Code = withHelpers(call.code)
	}
	answer, err := rt.client.CallTool(ctx, &mcp.CallToolParams{Name: "js", Arguments: arguments, Meta: meta})
	if refused, ok := errors.AsType[*jsonrpc.Error](err); ok && refused.Code == jsonrpc.CodeInvalidParams {
		return printout{}, fmt.Errorf("%w: %s", errRejected, refused.Message)
	} else if err != nil {
		return printout{}, err
	}
	if rt.kind == runtimeBuiltin {
		unspool(answer, rt.dir)
	}
	return readPrintout(answer, rt.kind), nil
}

// tool calls a tool that has nothing to say when it succeeds.
func (rt *runtimeProcess) tool(ctx context.Context, name string, arguments any) error {
	ctx, cancel := context.WithTimeout(ctx, choreTimeout)
	defer cancel()
	ending, _ := arguments.(turnEnd)
	meta := rt.metaFor(cmp.Or(ending.Turn, uuid.NewString())) // the others are no part of the agent's turn
	answer, err := rt.client.CallTool(ctx, &mcp.CallToolParams{Name: name, Arguments: arguments, Meta: meta})
	if err == nil && answer.IsError {
		return errors.New(readPrintout(answer, rt.kind).failure)
	}
	return err
}

// interrupt stops the built-in runtime's script, whose own call then answers.
// An MCP cancellation would throw that answer away.
func (rt *runtimeProcess) interrupt(ctx context.Context) {
	for rt.tool(ctx, "js_interrupt", struct{}{}) != nil && ctx.Err() == nil {
		time.Sleep(retryInterval) // the script had yet to begin
	}
}

func planBuiltin(settings builtinSettings) (launchPlan, error) {
	self, err := os.Executable()
	return launchPlan{
		argv: []string{self, "builtin"},
		env:  append(inheritEnv(accountVars, goVars), builtinVar+"="+string(jsonLine(settings))),
	}, err
}
