package main

import (
	"cmp"
	"log/slog"

	"github.com/chromedp/cdproto"
)

// tracedParams are the only parameters that the trace shows. They say which thing a message is about.
// Typed text, evaluated code, results, headers, cookies and bodies are never among them.
type tracedParams struct {
	Type      string `json:"type"`
	FrameID   string `json:"frameId"`
	RequestID string `json:"requestId"`
	URL       string `json:"url"`
	Request   struct {
		URL string `json:"url"`
	} `json:"request"`
}

// traceMessage logs a message, if `trace` is set under [browser].
func (c *cdpConn) traceMessage(direction string, message *cdproto.Message) {
	if !c.trace {
		return
	}
	var params tracedParams
	_ = decodeCDP(message.Params, &params) // a reply has none

	var attributes []any
	add := func(name, value string) {
		if value != "" {
			attributes = append(attributes, name, value)
		}
	}
	if message.ID != 0 {
		attributes = append(attributes, "id", message.ID)
	}
	add("method", string(message.Method))
	add("target", string(message.SessionID))
	add("type", params.Type)
	add("frame", params.FrameID)
	add("request", params.RequestID)
	add("origin", originOf(cmp.Or(params.URL, params.Request.URL)))
	if message.Error != nil {
		add("error", message.Error.Message)
	}
	slog.Debug("cdp "+direction, attributes...)
}
