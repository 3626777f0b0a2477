package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A vendorDriver drives the Codex runtime, whether cuad launches it or lcu does. Only the launch differs.
type vendorDriver struct {
	sessionName string
	kind        runtimeKind
	plan        func(workDir string) (launchPlan, error)
}

const (
	// ownOutputMark is an invisible character that starts the block with a script's own output,
	// so that nothing that a script prints is taken for a manual.
	ownOutputMark = "\u2063"

	// minVendorManual is well below the length of the vendor's manuals, which are some 20 and 30 KB.
	minVendorManual = 4000

	// maxVendorHeadline is where the first line of a vendor's error is cut when cuad quotes it.
	maxVendorHeadline = 300

	// vendorStderrQuote is how many bytes from the end of its standard error explain a vendor runtime's death.
	vendorStderrQuote = 400
)

func (v vendorDriver) planLaunch(workDir string) (launchPlan, error) { return v.plan(workDir) }

func (vendorDriver) acceptsProfile() bool { return false }

func (vendorDriver) usesThrowawayProfile() bool { return false }

// prepareScript sends the helpers with every script, because the vendor's kernel can be reset without the daemon
// seeing it. They follow the script as a hoisted function, so that the script's line numbers stay right.
func (vendorDriver) prepareScript(script scriptCall) (string, mcp.Meta) {
	const prefix = `__cuadHelpers(); nodeRepl.write("` + ownOutputMark + `"); `
	return prefix + withoutShebang(script.code) + "\n;" + embeddedText("js/session/helpers.js"), nil
}

func (vendorDriver) readAnswer(answer *mcp.CallToolResult, _ string) scriptOutput {
	for _, content := range answer.Content {
		if block, ok := content.(*mcp.TextContent); ok {
			labelVendorBlock(block)
		}
	}
	output := sortAnswer(answer)
	output.survival, output.interruption = vendorInterruption(output.failure)
	output.app = appOfVendorAnswer(answer.Meta)

	// getState reports a browser or an app that failed inside a successful result.
	_, stateErrors, _ := strings.Cut(output.printed, `"errors":["`)
	if remedy := vendorRemedy(output.failure + stateErrors); remedy != "" {
		output.notes = append(output.notes, remedy)
	}
	return output
}

// labelVendorBlock labels a manual as the built-in runtime would, and takes the mark out of a script's own output.
func labelVendorBlock(block *mcp.TextContent) {
	switch {
	case strings.Contains(block.Text, ownOutputMark):
		block.Text = strings.Replace(block.Text, ownOutputMark, "", 1)
	case strings.HasPrefix(block.Text, "#") && len(block.Text) > minVendorManual:
		block.Meta = mcp.Meta{metaKind: metaKindManual}
	}
}

// vendorInterruption finds out whether a script was cut short, which the vendor says only in the words of an error.
func vendorInterruption(failure string) (survived survival, why string) {
	headline, _, _ := strings.Cut(failure, "\n")
	if strings.Contains(headline, "js execution timed out") {
		return variablesLost, ""
	}
	for _, sign := range []string{"kernel reset", "js execution reset", "exited unexpectedly"} {
		if strings.Contains(headline, sign) {
			return variablesLost, "the runtime said: " + shortLine(headline, maxVendorHeadline)
		}
	}
	return "", ""
}

// appOfVendorAnswer returns the id of the app that an answer is about, or "".
func appOfVendorAnswer(meta mcp.Meta) string {
	var used struct {
		App struct {
			ID string `json:"appId"`
		} `json:"app"`
	}
	if json.Unmarshal(jsonLine(meta["codex/toolSurface"]), &used) != nil {
		return ""
	}
	return used.App.ID
}

// interrupt can only choose when to kill the runtime, because the vendor has no way to stop a script early.
func (vendorDriver) interrupt(_ context.Context, _ *runtimeChild, cause error, timeLeft time.Duration) time.Duration {
	switch {
	case errors.Is(cause, errCancelled):
		return timeLeft + interruptGrace // A cancel is not worth the session's variables, so the script runs on.
	case errors.Is(cause, errDeadline):
		return interruptGrace // The runtime's own clock is about to end the script.
	}
	return 0
}

func (vendorDriver) forceInterrupt(child *runtimeChild) { child.kill() }

func (vendorDriver) protectCurrentTab(ctx context.Context, child *runtimeChild, turn string) {
	script := scriptCall{code: "await globalThis.CUATAB?.markHandoff?.()", timeout: taskTimeout, turn: turn}
	_, _ = child.runScript(ctx, script) // The tab may be gone, and the turn has to end all the same.
}

func (vendorDriver) needsTurnEndBeforeExit() bool { return true }

// revoke cannot reach the runtime. It asks for an app at every use, but for a site only once.
func (v vendorDriver) revoke(_ *runtimeChild, revoked grant) string {
	if revoked.key == keyApps {
		return ""
	}
	return fmt.Sprintf("the %s runtime remembers a site until the session ends; run: cuad stop --session %s",
		v.kind, shellQuote(v.sessionName))
}

func (vendorDriver) showsAppsInUse() bool { return true }

// stderrLog keeps nothing, because cuad cannot know whether the vendor writes scripts or page text there.
func (vendorDriver) stderrLog() io.Writer { return io.Discard }

func (vendorDriver) explainExit(status string, stderr *runtimeStderr) string {
	if stderr.crashLine != "" {
		return quoteAfterExit(status, stderr.crashLine)
	}
	tail := strings.TrimSpace(stderr.tail.String())
	return quoteAfterExit(status, tail[max(0, len(tail)-vendorStderrQuote):])
}
