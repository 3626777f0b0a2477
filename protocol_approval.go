package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// A runtime's request is classified by its _meta, never by its message.

// An elicitation is the part of an elicitation/create request that decides.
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
	Quiet     bool        `json:"cuad/quiet,omitempty"` // only asks whether there is a grant
}

type toolParams struct {
	App    string `json:"app,omitempty"`
	Origin string `json:"origin,omitempty"`
	// The built-in runtime also says:
	Files    []string `json:"files,omitempty"`
	PID      int      `json:"pid,omitempty"`
	Terminal bool     `json:"terminal,omitempty"`
}

type toolParam struct {
	Name  string `json:"name"`
	Value any    `json:"value"`
}

type elicitationAnswer struct {
	Action  string    `json:"action"`
	Content *struct{} `json:"content,omitempty"`
}

const (
	approvalKind     = "mcp_tool_call"
	appConnector     = "computer-use"
	browserConnector = "browser-use"
	siteTool         = "access_browser_origin"
	uploadTool       = "upload_browser_files"
	downloadTool     = "download_browser_files"
	readAppTool      = "get_app_state"
	useAppTool       = "use_app" // the built-in runtime's name for every action on an app
)

var appTools = []string{readAppTool, useAppTool, "click", "drag", "paste", "press_key", "scroll", "select_text", "set_value", "type_text", "perform_secondary_action", "launch_app"}

// A scope is how long a yes lasts.
type scope string

const (
	scopeOnce    scope = "once"
	scopeSession scope = "session"
	scopeAlways  scope = "always"
)

type scopes []scope

// UnmarshalJSON takes one scope or a list, as the vendor sends both.
func (s *scopes) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	return json.Unmarshal(data, (*[]scope)(s))
}

type permissionKind string

const (
	kindApp      permissionKind = "app"
	kindSite     permissionKind = "site"
	kindUpload   permissionKind = "upload"
	kindDownload permissionKind = "download"
	kindCDP      permissionKind = "cdp"
	kindHistory  permissionKind = "history"
	kindAudio    permissionKind = "audio"
)

// A permission is what a grant covers. One kind never stands in for another.
type permission struct {
	Kind    permissionKind `json:"kind"`
	Subject string         `json:"subject,omitempty"` // an app's id, an origin, or a file: URL
}

func (p permission) String() string { return strings.TrimSpace(string(p.Kind) + " " + p.Subject) }

func (p permission) same(other permission) bool {
	return p == other || p.Kind == kindApp && other.Kind == kindApp && strings.EqualFold(p.Subject, other.Subject)
}

// A accessRequest is a request that cuad understands.
type accessRequest struct {
	permission
	Name    string   `json:"name,omitempty"` // an app's display name
	Files   []string `json:"files,omitempty"`
	Warning string   `json:"warning,omitempty"`
	Scopes  scopes   `json:"scopes"`

	harmless bool // a low-risk read of an app's state
	quiet    bool
	pid      int
	terminal bool
}

// classify returns false for anything that is not plainly one known request.
func classify(e elicitation) (accessRequest, bool) {
	m := e.Meta
	if cmp.Or(e.Mode, "form") != "form" || e.Schema.Type != "object" || len(e.Schema.Properties) > 0 ||
		m.Kind != approvalKind || m.Review || m.UserInput {
		return accessRequest{}, false
	}
	w := accessRequest{Warning: shortLine(m.Subtitle, 300), quiet: m.Quiet}
	origin := cmp.Or(m.Params.Origin, m.Origin)
	browser := m.Connector == browserConnector && cmp.Or(m.Origin, origin) == origin
	possible := scopes{scopeSession} // approvals.toml has lasting grants only for apps and sites
	w.Scopes = scopes{scopeOnce}
	switch {
	case m.Connector == appConnector && m.Tool == "start_audio_recording":
		w.Kind = kindAudio
	case m.Connector == appConnector && slices.Contains(appTools, m.Tool) && m.Params.App != "":
		w.permission, possible = permission{kindApp, m.Params.App}, scopes{scopeSession, scopeAlways}
		w.harmless, w.pid, w.terminal = m.Tool == readAppTool && m.Risk == "low", m.Params.PID, m.Params.Terminal
		if i := slices.IndexFunc(m.Display, func(p toolParam) bool { return p.Name == "app" }); i >= 0 {
			w.Name = shortLine(fmt.Sprint(m.Display[i].Value), 80)
		}
	case browser && m.Sensitive == "browsing_history" && m.Tool == "":
		w.Kind = kindHistory
	case !browser || !isSite(origin) && (origin != noSite || m.Transfer == "") || m.Sensitive != "":
		return accessRequest{}, false
	case m.Tool == siteTool && m.Transfer == "" && !m.FullCDP:
		// The vendor keeps a plain accept for the session, so there is no true "once".
		w.permission, w.Scopes, possible = permission{kindSite, origin}, scopes{scopeSession}, scopes{scopeAlways}
	case m.Tool == "access_browser_origin_with_raw_cdp":
		w.permission, w.Scopes, possible = permission{kindCDP, origin}, scopes{scopeSession}, nil
	case m.Tool == uploadTool && !m.FullCDP:
		w.permission, w.Files = permission{kindUpload, origin}, m.Params.Files
	case m.Tool == downloadTool && !m.FullCDP:
		w.permission = permission{kindDownload, origin}
	default:
		return accessRequest{}, false
	}
	for _, s := range possible {
		if slices.Contains(m.Persist, s) {
			w.Scopes = append(w.Scopes, s)
		}
	}
	if m.Risk == "high" && w.Warning == "" {
		w.Warning = "The runtime rates this as a high risk."
	}
	return w, oneLine(w.Subject) == w.Subject && len(w.Subject) <= 2048
}

// describe says in one line of plain text what is wanted.
func (w accessRequest) describe() string {
	switch w.Kind {
	case kindApp:
		if w.Name == "" || w.Name == w.Subject {
			return "use the app " + w.Subject
		}
		return fmt.Sprintf("use the app %s (%q)", w.Subject, w.Name)
	case kindSite:
		return "open and use " + w.Subject
	case kindUpload:
		return fmt.Sprintf("upload %s to %s", oneLine(cmp.Or(strings.Join(w.Files, ", "), "files")), w.Subject)
	case kindDownload:
		return "download files from " + w.Subject
	case kindCDP:
		return "have full developer-tools access to " + w.Subject
	case kindHistory:
		return "read the browsing history"
	}
	return "record the computer's audio"
}

// lastingGrant returns the argument of `cuad allow` that would grant w, if one would.
func (w accessRequest) lastingGrant() string {
	switch path, isFile := filePath(w.Subject); {
	case w.Kind == kindSite && isFile:
		return folderOf(path)
	case w.Kind == kindApp, w.Kind == kindSite:
		return w.Subject
	case w.Kind == kindUpload && len(w.Files) > 0:
		return filepath.Dir(w.Files[0])
	}
	return ""
}
