package main

import "encoding/json"

// A runtime asks the daemon for approval with MCP's elicitation/create. The vendor's runtime defines the shape of
// the request, and the built-in runtime uses the same one.

// An elicitation is the part of such a request on which the decision depends.
type elicitation struct {
	Mode   string `json:"mode,omitempty"`
	Schema struct {
		Type       string                     `json:"type"`
		Properties map[string]json.RawMessage `json:"properties"`
	} `json:"requestedSchema"`
	Meta elicitationMeta `json:"_meta"`
}

type elicitationMeta struct {
	Kind      string      `json:"codex_approval_kind"`
	Connector string      `json:"connector_id"`
	Tool      string      `json:"tool_name,omitempty"`
	Params    toolParams  `json:"tool_params"`
	Display   []toolParam `json:"tool_params_display,omitempty"`
	Origin    string      `json:"origin,omitempty"`
	Persist   scopes      `json:"persist,omitempty"`
	Risk      string      `json:"riskLevel,omitempty"`
	Subtitle  string      `json:"subtitle,omitempty"`
	Transfer  string      `json:"file_transfer,omitempty"`
	FullCDP   bool        `json:"full_cdp_access,omitempty"`
	Sensitive string      `json:"sensitive_data,omitempty"`
	Review    bool        `json:"codex_strict_auto_review,omitempty"`
	UserInput bool        `json:"codex_requires_user_input,omitempty"`
	Quiet     bool        `json:"cuad/quiet,omitempty"` // The runtime only asks whether there is a grant.
}

// These are values of an elicitationMeta's Kind, Connector and Tool.
const (
	approvalKind = "mcp_tool_call"

	appConnector     = "computer-use"
	browserConnector = "browser-use"
	fileConnector    = "cuad-files" // Only the built-in runtime has this one.

	siteTool     = "access_browser_origin"
	uploadTool   = "upload_browser_files"
	downloadTool = "download_browser_files"
	readFileTool = "read_file"
	readAppTool  = "get_app_state"
	useAppTool   = "use_app" // The built-in runtime uses this name for every action on an app.
)

type toolParams struct {
	App    string `json:"app,omitempty"`
	Origin string `json:"origin,omitempty"`

	// Only the built-in runtime sends these.
	Files    []string `json:"files,omitempty"`
	Path     string   `json:"path,omitempty"`
	PID      int      `json:"pid,omitempty"`
	Terminal bool     `json:"terminal,omitempty"`
}

type toolParam struct {
	Name  string `json:"name"`
	Value any    `json:"value"`
}

type elicitationAnswer struct {
	Action  elicitationAction `json:"action"`
	Content *struct{}         `json:"content,omitempty"` // An accept must have it, although it is empty.
}

type elicitationAction string

const (
	elicitationAccept  elicitationAction = "accept"
	elicitationDecline elicitationAction = "decline"
	elicitationCancel  elicitationAction = "cancel"
)
