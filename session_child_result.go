package main

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A printout is a runtime's answer, sorted by where each part belongs.
type printout struct {
	out      string
	failure  string // what the script threw
	manual   string
	notes    []string
	media    [][]byte
	app      string   // the last app that the script used
	survival survival // set if the script was cut short
	cause    string   // why, where the runtime knows better than the daemon
}

func (p *printout) add(more printout) {
	p.manual = joinLines(p.manual, more.manual)
	p.notes = append(p.notes, more.notes...)
	p.media = append(p.media, more.media...)
}

// ownOutput opens a script's own block on a vendor's runtime, so that nothing
// that a script prints is taken for a manual.
const ownOutput = "\u2063"

// withHelpers makes sure of the helpers in each call, since a vendor's kernel
// can be reset unseen. They follow the script as a hoisted function, so its
// line numbers stand.
func withHelpers(code string) string {
	return `__cuadHelpers(); nodeRepl.write("` + ownOutput + `"); ` + withoutShebang(code) + "\n;" + embeddedText("js/session/helpers.js")
}

func readPrintout(answer *mcp.CallToolResult, kind runtimeKind) printout {
	var p printout
	var blocks []string
	for _, content := range answer.Content {
		switch block := content.(type) {
		case *mcp.ImageContent:
			p.media = append(p.media, block.Data)
		case *mcp.AudioContent:
			p.media = append(p.media, block.Data)
		case *mcp.TextContent:
			switch text := block.Text; {
			case block.Meta[metaKind] == "note":
				p.notes = append(p.notes, text)
			case block.Meta[metaKind] == "manual", kind != runtimeBuiltin && isVendorManual(text):
				p.manual = joinLines(p.manual, text)
			case kind != runtimeBuiltin:
				blocks = append(blocks, strings.Replace(text, ownOutput, "", 1))
			default:
				blocks = append(blocks, text)
			}
		}
	}
	if answer.IsError {
		blocks = append(blocks, "")
		p.failure, blocks = cmp.Or(blocks[0], "the script failed without a message"), blocks[1:]
	}
	p.out = joinLines(blocks...)
	if kind == runtimeBuiltin {
		left, _ := answer.Meta[metaSurvival].(string)
		p.survival = survival(left)
	} else {
		p.readVendorSigns(answer.Meta)
	}
	if p.survival != "" {
		p.failure = "" // the state says it, and without the vendor's advice to rerun
	}
	return p
}

func isVendorManual(text string) bool {
	const shortest = 4000 // they have some 20 and 30 KB
	return strings.HasPrefix(text, "#") && len(text) > shortest && !strings.Contains(text, ownOutput)
}

// readVendorSigns finds what a vendor's runtime says only in words.
func (p *printout) readVendorSigns(meta mcp.Meta) {
	switch headline, _, _ := strings.Cut(p.failure, "\n"); {
	case strings.Contains(headline, "js execution timed out"):
		p.survival = variablesLost
	case strings.Contains(headline, "kernel reset"), strings.Contains(headline, "js execution reset"),
		strings.Contains(headline, "exited unexpectedly"):
		p.survival, p.cause = variablesLost, "the runtime said: "+shortLine(headline, 300)
	}
	// getState reports a failed surface inside a successful result.
	_, surfaceErrors, _ := strings.Cut(p.out, `"errors":["`)
	if fix := vendorRemedy(p.failure + surfaceErrors); fix != "" {
		p.notes = append(p.notes, fix)
	}
	var surface struct {
		App struct {
			ID string `json:"appId"`
		} `json:"app"`
	}
	if json.Unmarshal(jsonLine(meta["codex/toolSurface"]), &surface) == nil {
		p.app = surface.App.ID
	}
}
