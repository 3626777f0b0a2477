package main

import (
	"strings"
	"testing"
)

func TestPatchFile(t *testing.T) {
	row := agentHost{"dsh", `/home/a "b"/中文 #1`}.planPlugin(nil).row
	const theirs = "# mine\n- id: llm  # why\n  config: {a: !!js \"1 + 1\"}\n"
	for name, text := range map[string]string{
		"missing":           "",
		"empty list":        "[]\n",
		"commented list":    "# rows go here\n[] # none yet\n",
		"rows":              theirs,
		"no final newline":  strings.TrimSuffix(theirs, "\n"),
		"only [] no ending": "[]",
		"CRLF and a BOM":    bom + strings.ReplaceAll(theirs, "\n", "\r\n"),
		"indented":          "---\n  - id: a\n",
		"block scalar":      "- id: a\n  text: |\n    two\n    lines\n",
		"similar id":        "- id: mcp-cuad\n# - id: cuad\n",
	} {
		t.Run(name, func(t *testing.T) {
			before, _, _ := readPatch(text)
			installed, err := patchWith(text, row)
			must(t, err)
			if rows, _, err := readPatch(installed); err != nil || rows != before+1 {
				t.Errorf("%d rows (%v) in:\n%s", rows, err, installed)
			}
			if again, _ := patchWith(installed, row); again != installed {
				t.Errorf("a second install gives:\n%s", again)
			}
			if restored, _ := patchWith(installed, ""); restored != text {
				t.Errorf("uninstall gives %q, want %q", restored, text)
			}
		})
	}
	for _, text := range []string{"[{id: a}]\n", "a: b\n", "- a\n---\n- b\n", "- id: cuad\n", "- [\n", "- a\n...\n", "\xff\xfe-\x00"} {
		if edited, err := patchWith(text, row); err == nil {
			t.Errorf("%q was edited into:\n%s", text, edited)
		}
	}
	// What the user does in between stays, and still boots.
	installed, _ := patchWith("[]\n", row)
	if got, _ := patchWith(installed+"- id: later\n", ""); !strings.HasSuffix(got, "[]\n- id: later\n") || !strings.HasPrefix(got, "#") {
		t.Errorf("after a row of the user's: %q", got)
	}
	installed, _ = patchWith("# nothing\n", row)
	if got, _ := patchWith(installed, ""); got != "# nothing\n\n[]\n" {
		t.Errorf("after comments alone: %q", got)
	}
}
