package main

import (
	"path/filepath"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// The daemon talks to every runtime over MCP, on the runtime's standard input and output.

const (
	// runtimeProtocol is pinned, because a later version opens with server/discover, which kills cua-repl.
	runtimeProtocol = "2025-06-18"

	maxRuntimeMessage = 64 << 20

	// startTimeout is what the vendor's app allows its runtime.
	startTimeout = 120 * time.Second
)

// A launchPlan says how to start a runtime.
type launchPlan struct {
	argv    []string
	env     []string
	watched []string // These files change when the runtime is updated.
	notes   []string // These go into the session's first result.
	meta    mcp.Meta // This is sent with every call.
	control string   // This is the path of lcu's control socket, if there is one.
}

// builtinVar is the environment variable that holds the builtinSettings, as JSON.
// Unlike a process's arguments, its environment cannot be read by other users.
const builtinVar = "CUAD_BUILTIN"

// builtinSettings is all that the daemon tells the built-in runtime at its start.
type builtinSettings struct {
	Session string
	State   stateDir
	Dir     string
	Browser browserConfig
}

// Every runtime has these tools.
const (
	runScriptTool  = "js"
	resetTool      = "js_reset"
	turnEndedTool  = "turn_ended"
	addModulesTool = "js_add_node_module_dir"
)

// Only the built-in runtime has these tools.
const (
	interruptTool       = "js_interrupt"
	revokeTool          = "sites_revoked"
	finishDownloadsTool = "wait_for_downloads"
)

// incomingDir is where, in the built-in runtime's own folder, its browser has the downloads that are under way.
func incomingDir(workDir string) string { return filepath.Join(workDir, "incoming") }

// interruptArguments are the arguments of interruptTool.
type interruptArguments struct {
	IsDeadline bool `json:"deadline,omitempty"` // and not a cancellation
}

// jsArguments are the arguments of runScriptTool.
type jsArguments struct {
	Code    string `json:"code"`
	Timeout int64  `json:"timeout_ms,omitempty"`
	Title   string `json:"title,omitempty"`
}

// A turnEnd holds the arguments of turnEndedTool.
type turnEnd struct {
	Event   string `json:"hook_event_name"`
	Session string `json:"session_id"`
	Turn    string `json:"turn_id"`
}

// A moduleDir holds the arguments of addModulesTool.
type moduleDir struct {
	Path string `json:"path"`
}

// These are keys of _meta. Those that start with "cuad/" pass only to and from the built-in runtime.
const (
	metaTurn     = "x-codex-turn-metadata" // Every call has this, with a turnMetadata.
	metaFolder   = "cuad/folder"           // A script's call has the caller's working folder.
	metaGrants   = "cuad/grants"           // Its value changes whenever an approval may no longer hold.
	metaKind     = "cuad/kind"             // A text block has this unless it is the script's own output.
	metaSurvival = "cuad/survival"         // An answer has a survival if its script was cut short.
)

// These are the values of metaKind.
const (
	metaKindManual = "manual"
	metaKindNote   = "note"
)

type turnMetadata struct {
	Session string `json:"session_id"`
	Turn    string `json:"turn_id"`
}
