package main

import (
	"encoding/json"
	"reflect"
	"testing"
)

// The schemas are derived from structs, so a change to one of those must not slip through to the hosts unseen.
func TestModelToolSchemas(t *testing.T) {
	const published = `{
		"js": {"type": "object", "required": ["code"], "additionalProperties": false, "properties": {
			"code": {"type": "string", "description": "The script."},
			"title": {"type": "string", "description": "A few words on what it does."},
			"timeout_ms": {"type": "integer", "minimum": 1, "description": "The whole deadline; 120000 by default."},
			"runtime": {"type": "string", "enum": ["auto", "codex", "lcu", "builtin"],
				"description": "Leave it out unless a result says to use another."}
		}},
		"js_reset": {"type": "object", "additionalProperties": false, "properties": {}},
		"computer_use_stop": {"type": "object", "additionalProperties": false, "properties": {
			"app": {"type": "string", "description": "An id from the list."}
		}}
	}`
	schemas := map[string]any{}
	for _, tool := range modelTools() {
		schemas[tool.Name] = tool.InputSchema
	}
	var got, want any
	must(t, json.Unmarshal(jsonLine(schemas), &got))
	must(t, json.Unmarshal([]byte(published), &want))
	if !reflect.DeepEqual(got, want) {
		t.Errorf("hosts would see %s", jsonLine(schemas))
	}
}
