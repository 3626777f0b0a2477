package main

import (
	"context"
	"html"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// Text from a page or an app goes to a dialog only as an argument that the
// program shows as it is: never as script, and never as markup.

const dialogTitle = "cuad: approval needed"

// chooseScript has no default item, so Return alone chooses nothing.
const chooseScript = `on run argv
	activate
	set picked to choose from list (rest of argv) with title "` + dialogTitle + `" with prompt (item 1 of argv)
	if picked is false then return item 2 of argv
	return item 1 of picked
end run`

// dialogArguments make each program print the label that was chosen.
func dialogArguments(program string, a approval) []string {
	switch filepath.Base(program) {
	case "osascript":
		return slices.Concat([]string{"-e", chooseScript, a.question()}, a.labels())
	case "kdialog":
		// Qt guesses at rich text, so be rich text; kdialog also reads backslashes.
		text := strings.NewReplacer("\n", "<br>", `\`, "&#92;").Replace(html.EscapeString(a.question()))
		args := []string{"--title", dialogTitle, "--menu", "<qt>" + text + "</qt>"}
		for _, label := range a.labels() {
			args = append(args, label, label)
		}
		return args
	}
	args := []string{"--question", "--switch", "--no-markup", "--width=480", "--title=" + dialogTitle, "--text=" + a.question()}
	for _, label := range a.labels() {
		args = append(args, "--extra-button="+label)
	}
	return args
}

// showDialog returns false if no choice was made. The end of ctx closes it.
func showDialog(ctx context.Context, program string, a approval) (scope, bool) {
	cmd := exec.CommandContext(ctx, program, dialogArguments(program, a)...)
	cmd.Env = inheritEnv(accountVars)
	if runtime.GOOS == "linux" {
		// Off the accessibility bus no script can press it. GTK refuses text outside its locale.
		cmd.Env = append(cmd.Env, "NO_AT_BRIDGE=1", "GTK_A11Y=none", "LC_ALL=C.UTF-8")
	}
	out, _ := cmd.Output() // zenity exits 1 on any extra button
	return a.chosen(strings.TrimSpace(string(out)))
}
