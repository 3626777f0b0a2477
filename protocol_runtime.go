package main

import (
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	// runtimeProtocol is pinned: a later one opens with server/discover, which kills cua-repl.
	runtimeProtocol   = "2025-06-18"
	maxRuntimeMessage = 64 << 20
	startTimeout      = 120 * time.Second // what the vendor's app allows
)

// A launchPlan says how to start a runtime.
type launchPlan struct {
	argv    []string
	env     []string
	watched []string // files that change when the runtime is updated
	notes   []string // for the session's first result
	meta    mcp.Meta // sent with every call
	control string   // lcu's control socket
}

// The arguments of the runtime's tools.
type (
	jsArguments struct {
		Code    string `json:"code"`
		Timeout int64  `json:"timeout_ms,omitempty"`
		Title   string `json:"title,omitempty"`
	}
	turnEnd struct {
		Event   string `json:"hook_event_name"`
		Session string `json:"session_id"`
		Turn    string `json:"turn_id"`
	}
	moduleDir struct {
		Path string `json:"path"`
	}
	turnMetadata struct {
		Session string `json:"session_id"`
		Turn    string `json:"turn_id"`
	}
)

// Keys of _meta. Those of cuad's own pass only to and from the built-in runtime.
const (
	metaTurn     = "x-codex-turn-metadata"
	metaFolder   = "cuad/folder"
	metaGrants   = "cuad/grants"   // changes whenever an approval may no longer hold
	metaKind     = "cuad/kind"     // of a text block: "manual" or "note"
	metaSurvival = "cuad/survival" // what is left after a script was cut short
)

// builtinSettings reach the child in its environment, which other users cannot read.
type builtinSettings struct {
	Session string
	State   stateDir
	Dir     string
	Browser browserConfig
}

const builtinVar = "CUAD_BUILTIN"

const revokeTool = "sites_revoked"

const maxNotes = 30
