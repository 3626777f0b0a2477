package main

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
)

// A runtime's request is classified by its _meta, and never by its message. Anything that is not plainly one known
// request is refused.

const (
	maxRequestWarning = 300
	maxRequestAppName = 80
	maxRequestSubject = 2048

	recordAudioTool = "start_audio_recording"
	rawCDPTool      = "access_browser_origin_with_raw_cdp"
)

// appTools are the tools of any runtime that read an app or act on one.
var appTools = []string{
	readAppTool, useAppTool, "click", "drag", "paste", "press_key", "scroll", "select_text", "set_value", "type_text",
	"perform_secondary_action", "launch_app",
}

// classifyElicitation returns an empty request and false if it does not know what is asked.
func classifyElicitation(asked elicitation) (accessRequest, bool) {
	if !asked.isYesOrNo() {
		return accessRequest{}, false
	}
	meta := asked.Meta
	var request accessRequest
	var known bool
	switch meta.Connector {
	case appConnector:
		request, known = classifyAppRequest(meta)
	case browserConnector:
		request, known = classifyBrowserRequest(meta)
	case fileConnector:
		request.permission = permission{Kind: kindRead, Subject: meta.Params.Path}
		known = meta.Tool == readFileTool && filepath.IsAbs(meta.Params.Path)
	}
	if !known || oneLine(request.Subject) != request.Subject || len(request.Subject) > maxRequestSubject {
		return accessRequest{}, false
	}
	request.quiet = meta.Quiet
	request.Scopes = offeredScopes(request, meta.Persist)
	request.Warning = shortLine(meta.Subtitle, maxRequestWarning)
	if request.Warning == "" && meta.Risk == "high" {
		request.Warning = "The runtime rates this as a high risk."
	}
	return request, true
}

// isYesOrNo reports whether e asks for the approval of a tool call, with no input and no review beyond that.
func (e elicitation) isYesOrNo() bool {
	isForm := e.Mode == "" || e.Mode == "form"
	hasNoFields := e.Schema.Type == "object" && len(e.Schema.Properties) == 0
	return isForm && hasNoFields && e.Meta.Kind == approvalKind && !e.Meta.Review && !e.Meta.UserInput
}

func classifyAppRequest(meta elicitationMeta) (accessRequest, bool) {
	if meta.Tool == recordAudioTool {
		return accessRequest{permission: permission{Kind: kindAudio}}, true
	}
	if !slices.Contains(appTools, meta.Tool) || meta.Params.App == "" {
		return accessRequest{}, false
	}
	request := accessRequest{
		permission: permission{Kind: kindApp, Subject: meta.Params.App},
		harmless:   meta.Tool == readAppTool && meta.Risk == "low",
		pid:        meta.Params.PID,
		terminal:   meta.Params.Terminal,
	}
	if i := slices.IndexFunc(meta.Display, func(param toolParam) bool { return param.Name == "app" }); i >= 0 {
		request.Name = shortLine(fmt.Sprint(meta.Display[i].Value), maxRequestAppName)
	}
	return request, true
}

func classifyBrowserRequest(meta elicitationMeta) (accessRequest, bool) {
	// The origin may be given in two places, which then have to agree.
	origin := cmp.Or(meta.Params.Origin, meta.Origin)
	if meta.Origin != "" && meta.Origin != origin {
		return accessRequest{}, false
	}
	if meta.Sensitive == "browsing_history" && meta.Tool == "" {
		return accessRequest{permission: permission{Kind: kindHistory}}, true
	}
	isTransferWithoutSite := origin == noSite && meta.Transfer != ""
	if meta.Sensitive != "" || !isSite(origin) && !isTransferWithoutSite {
		return accessRequest{}, false
	}
	request := accessRequest{permission: permission{Subject: origin}}
	switch {
	case meta.Tool == rawCDPTool:
		request.Kind = kindCDP
	case meta.FullCDP:
		return accessRequest{}, false
	case meta.Tool == siteTool && meta.Transfer == "":
		request.Kind = kindSite
	case meta.Tool == uploadTool:
		request.Kind = kindUpload
		request.Files = meta.Params.Files
	case meta.Tool == downloadTool:
		request.Kind = kindDownload
	default:
		return accessRequest{}, false
	}
	return request, true
}

// offeredScopes returns how long a person's yes may last, the shortest first. A scope beyond the shortest is offered
// only if the runtime permits it, and "always" only for what approvals.toml can hold.
func offeredScopes(asked accessRequest, permitted scopes) scopes {
	offered := scopes{scopeOnce}
	longer := scopes{scopeSession}
	switch asked.Kind {
	case kindApp:
		longer = scopes{scopeSession, scopeAlways}
	case kindSite:
		// The vendor's runtime keeps a plain accept of a site for the session, so there is no true "once".
		offered = scopes{scopeSession}
		longer = scopes{scopeAlways}
	case kindDownload:
		if asked.lastingGrant() != "" {
			longer = scopes{scopeSession, scopeAlways}
		}
	case kindCDP:
		return scopes{scopeSession}
	}
	for _, lasts := range longer {
		if slices.Contains(permitted, lasts) {
			offered = append(offered, lasts)
		}
	}
	return offered
}
