package main

import (
	"strings"
	"testing"
)

// pluginRowInOddHome is the plugin's row for a folder whose name needs quoting.
func pluginRowInOddHome() string {
	return agentHost{"dsh", `/home/a "b"/中文 #1`}.planPlugin(nil).row
}

func TestPatchFileIsEditedAndRestored(t *testing.T) {
	pluginRow := pluginRowInOddHome()
	const theirs = "# mine\n- id: llm  # why\n  config: {a: !!js \"1 + 1\"}\n"
	for name, original := range map[string]string{
		"missing":           "",
		"empty list":        "[]\n",
		"commented list":    "# rows go here\n[] # none yet\n",
		"rows":              theirs,
		"no final newline":  strings.TrimSuffix(theirs, "\n"),
		"only [] no ending": "[]",
		"CRLF and a BOM":    byteOrderMark + strings.ReplaceAll(theirs, "\n", "\r\n"),
		"indented":          "---\n  - id: a\n",
		"block scalar":      "- id: a\n  text: |\n    two\n    lines\n",
		"similar id":        "- id: mcp-cuad\n# - id: cuad\n",
	} {
		t.Run(name, func(t *testing.T) {
			before, _, _ := readPatch(original)
			installed, err := patchWith(original, pluginRow)
			must(t, err)
			if rows, _, err := readPatch(installed); err != nil || rows != before+1 {
				t.Errorf("%d rows (%v) in:\n%s", rows, err, installed)
			}
			if again, _ := patchWith(installed, pluginRow); again != installed {
				t.Errorf("a second install gives:\n%s", again)
			}
			if restored, _ := patchWith(installed, ""); restored != original {
				t.Errorf("uninstall gives %q, want %q", restored, original)
			}
		})
	}
}

func TestPatchFileThatCannotBeEditedSafelyIsRefused(t *testing.T) {
	for _, original := range []string{
		"[{id: a}]\n", "a: b\n", "- a\n---\n- b\n", "- id: cuad\n", "- [\n", "- a\n...\n", "\xff\xfe-\x00",
	} {
		if edited, err := patchWith(original, pluginRowInOddHome()); err == nil {
			t.Errorf("%q was edited into:\n%s", original, edited)
		}
	}
}

// What the user adds between install and uninstall stays, and the file remains a list that DSH can start with.
func TestPatchFileStaysAListAfterUninstall(t *testing.T) {
	installed := orPanic(patchWith("[]\n", pluginRowInOddHome()))
	got := orPanic(patchWith(installed+"- id: later\n", ""))
	if !strings.HasPrefix(got, "#") || !strings.HasSuffix(got, "[]\n- id: later\n") {
		t.Errorf("after a row of the user's: %q", got)
	}
	installed = orPanic(patchWith("# nothing\n", pluginRowInOddHome()))
	if got := orPanic(patchWith(installed, "")); got != "# nothing\n\n[]\n" {
		t.Errorf("after comments alone: %q", got)
	}
}
