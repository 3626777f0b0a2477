package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// The stand-ins record their arguments and choose the last label. The real
// zenity is in approval_dialog.txtar.
func TestDialogsGetForeignTextAsText(t *testing.T) {
	const name = `" & (beep) & "<b>bold</b>\n`
	a := approval{Session: "default", accessRequest: accessRequest{permission: permission{kindApp, "org.example.Pad"}, Warning: name, Scopes: scopes{scopeOnce, scopeSession}}}
	question := "An agent (session default) wants to use the app org.example.Pad."
	for program, want := range map[string][]string{
		"osascript": {"-e", chooseScript, question + "\n" + name, "Decline", "Allow once", "Allow for this session"},
		"kdialog": {
			"--title", dialogTitle, "--menu", "<qt>" + question + "<br>&#34; &amp; (beep) &amp; &#34;&lt;b&gt;bold&lt;/b&gt;&#92;n</qt>",
			"Decline", "Decline", "Allow once", "Allow once", "Allow for this session", "Allow for this session",
		},
	} {
		path := filepath.Join(t.TempDir(), program)
		must(t, os.WriteFile(path, []byte("#!/bin/sh\nprintf '%s\\0' \"$@\" >\"$0.args\"\nfor last; do :; done\necho \"$last\"\n"), 0o700))
		if chosen, answered := showDialog(t.Context(), path, a); chosen != scopeSession || !answered {
			t.Errorf("%s: chose %q, answered %v", program, chosen, answered)
		}
		args, err := os.ReadFile(path + ".args")
		must(t, err)
		if got := strings.Split(strings.TrimSuffix(string(args), "\x00"), "\x00"); !slices.Equal(got, want) {
			t.Errorf("%s got %q, want %q", program, got, want)
		}
	}
}
