package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A builtinDriver drives the built-in runtime, which is this same program as a child of the daemon.
type builtinDriver struct {
	settings builtinSettings
	log      *backgroundLog
}

func (b builtinDriver) planLaunch(workDir string) (launchPlan, error) {
	self, err := ownProgram(b.settings.State)
	if err != nil {
		return launchPlan{}, fmt.Errorf("cannot find cuad's own program, to start the built-in runtime: %w", err)
	}
	settings := b.settings
	settings.Dir = workDir
	return launchPlan{
		argv: []string{self, "builtin"},
		env:  append(inheritEnv(accountVars, goVars), builtinVar+"="+string(jsonLine(settings))),
	}, nil
}

func (builtinDriver) acceptsProfile() bool { return true }

func (b builtinDriver) usesThrowawayProfile() bool {
	return b.settings.Browser.Profile == "" && b.settings.Browser.CDPURL == ""
}

func (builtinDriver) prepareScript(script scriptCall) (string, mcp.Meta) {
	return script.code, mcp.Meta{metaFolder: script.folder, metaGrants: script.grantsStamp}
}

func (builtinDriver) readAnswer(answer *mcp.CallToolResult, workDir string) scriptOutput {
	unspool(answer, workDir)
	output := sortAnswer(answer)
	if survived, ok := answer.Meta[metaSurvival].(string); ok {
		output.survival = survival(survived)
	}
	return output
}

// interrupt uses a tool, after which the script's own call answers. An MCP cancellation would discard that answer.
func (builtinDriver) interrupt(ctx context.Context, child *runtimeChild, cause error, _ time.Duration) time.Duration {
	arguments := interruptArguments{IsDeadline: errors.Is(cause, errDeadline)}
	go func() {
		// The tool fails for as long as the script has not begun.
		for child.callTool(ctx, interruptTool, arguments) != nil && ctx.Err() == nil {
			time.Sleep(retryInterval)
		}
	}()
	return interruptGrace
}

// forceInterrupt has nothing to do, because interrupt lets no script run on.
func (builtinDriver) forceInterrupt(*runtimeChild) {}

// protectCurrentTab has nothing to do, because the end of a turn closes no tab.
func (builtinDriver) protectCurrentTab(context.Context, *runtimeChild, string) {}

func (builtinDriver) needsTurnEndBeforeExit() bool { return false }

// revoke reaches the runtime whether or not it has a job. A runtime that has yet to start, or that is on its way
// out, remembers nothing.
func (b builtinDriver) revoke(child *runtimeChild, _ grant) string {
	if child == nil {
		return ""
	}
	err := child.callTool(context.Background(), revokeTool, struct{}{})
	if err == nil || child.exitsWithin(exitAfterEOF) {
		return ""
	}
	return fmt.Sprintf("its runtime did not confirm the revocation (%v); to be sure, run: cuad stop --session %s",
		err, shellQuote(b.settings.Session))
}

func (builtinDriver) showsAppsInUse() bool { return false }

func (b builtinDriver) stderrLog() io.Writer { return b.log }

// explainExit quotes only the line that gives the cause of a crash. The rest is log lines and stack traces.
func (b builtinDriver) explainExit(status string, stderr *runtimeStderr) string {
	b.log.flush() // The caller may open the log as soon as it has this message.
	return fmt.Sprintf("%s (see %s)", quoteAfterExit(status, stderr.crashLine), b.settings.State.runtimeLog())
}
