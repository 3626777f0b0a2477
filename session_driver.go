package main

import (
	"context"
	"io"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A runtimeDriver holds all that differs between the kinds of runtime. Every runtime is an MCP child that asks for
// approval by elicitation, so the queue, the deadlines and the approvals are the same for all of them.
//
// A driver belongs to one session, and does not change. Its methods may block, so none is called under the
// daemon's mutex.
type runtimeDriver interface {
	// planLaunch says how to start the runtime in workDir. It reads only the configuration, the daemon's own
	// environment and the machine, and never anything from a request. It may run programs to check the machine.
	planLaunch(workDir string) (launchPlan, error)

	// acceptsProfile reports whether a request may name a browser profile.
	acceptsProfile() bool

	// usesThrowawayProfile reports whether the browser is sure to hold none of the user's sign-ins.
	usesThrowawayProfile() bool

	// prepareScript returns the code to send for a script, and what to add to the call's _meta.
	prepareScript(script scriptCall) (code string, meta mcp.Meta)

	// readAnswer sorts the answer to a call, and may change the answer as it does so.
	readAnswer(answer *mcp.CallToolResult, workDir string) scriptOutput

	// interrupt starts to stop the script of a job that has to end. It returns how long the runtime may take to
	// answer before it is killed. ctx ends with the script's call, and timeLeft is what remains on the job's clock.
	interrupt(ctx context.Context, child *runtimeChild, cause error, timeLeft time.Duration) (grace time.Duration)

	// forceInterrupt is called for a stop or a reset, which must end even a script that interrupt has let run on.
	forceInterrupt(child *runtimeChild)

	// protectCurrentTab keeps the end of a turn from closing the tab that the agent works in.
	protectCurrentTab(ctx context.Context, child *runtimeChild, turn string)

	// needsTurnEndBeforeExit reports whether the runtime cleans up only when it is told that the turn has ended.
	needsTurnEndBeforeExit() bool

	// revoke makes the runtime forget a grant. If the runtime may still remember it, revoke returns a warning.
	// The child is nil if none is running.
	revoke(child *runtimeChild, revoked grant) (warning string)

	// showsAppsInUse reports whether the runtime marks on the screen which apps it is using.
	showsAppsInUse() bool

	// stderrLog returns the writer that takes each line of the runtime's standard error. It never blocks.
	stderrLog() io.Writer

	// explainExit adds to a dead runtime's exit status what its standard error says of the cause.
	explainExit(status string, stderr *runtimeStderr) string
}

func newRuntimeDriver(d *daemon, sessionName string, runtime runtimeKind, cfg config) runtimeDriver {
	switch runtime {
	case runtimeCodex:
		plan := func(string) (launchPlan, error) { return thisMachine().planCodex(cfg.Codex) }
		return vendorDriver{sessionName: sessionName, kind: runtime, plan: plan}
	case runtimeLCU:
		plan := func(workDir string) (launchPlan, error) { return thisMachine().planLCU(cfg.Codex, workDir) }
		return vendorDriver{sessionName: sessionName, kind: runtime, plan: plan}
	}
	return builtinDriver{
		settings: builtinSettings{Session: sessionName, State: d.state, Browser: cfg.Browser},
		log:      d.runtimeLog,
	}
}
