package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// dialogStandIn records its arguments and chooses the last label. The real zenity is in approval_dialog.txtar.
const dialogStandIn = `#!/bin/sh
printf '%s\0' "$@" >"$0.args"
for last; do :; done
echo "$last"
`

func TestDialogsGetForeignTextAsText(t *testing.T) {
	const (
		question = "An agent (session default) wants to use the app org.example.Pad."
		warning  = `" & (beep) & "<b>bold</b>\n`
		escaped  = "&#34; &amp; (beep) &amp; &#34;&lt;b&gt;bold&lt;/b&gt;&#92;n"
	)
	asked := approval{Session: "default", accessRequest: accessRequest{
		permission: permission{kindApp, "org.example.Pad"},
		Warning:    warning,
		Scopes:     scopes{scopeOnce, scopeSession},
	}}
	for program, want := range map[string][]string{
		"osascript": {"-e", chooseScript, question + "\n" + warning, "Decline", "Allow once", "Allow for this session"},
		"kdialog": {
			"--title", dialogTitle, "--menu", "<qt>" + question + "<br>" + escaped + "</qt>",
			"Decline", "Decline", "Allow once", "Allow once", "Allow for this session", "Allow for this session",
		},
	} {
		path := filepath.Join(t.TempDir(), program)
		must(t, os.WriteFile(path, []byte(dialogStandIn), 0o700))
		if chosen, answered := showDialog(t.Context(), path, asked); chosen != scopeSession || !answered {
			t.Errorf("%s: chose %q, answered %v", program, chosen, answered)
		}
		got := strings.Split(strings.TrimSuffix(readFile(t, path+".args"), "\x00"), "\x00")
		if !slices.Equal(got, want) {
			t.Errorf("%s got %q, want %q", program, got, want)
		}
	}
}
