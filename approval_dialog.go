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

// Text from a page or an app reaches a dialog only as an argument that the program shows as it is. It is never
// taken as script or as markup. Each program is called so that it prints the label that the person chose.

const dialogTitle = "cuad: approval needed"

// chooseScript is the AppleScript for a Mac's dialog. The list has no default item, so Return alone chooses nothing.
const chooseScript = `on run argv
	activate
	set picked to choose from list (rest of argv) with title "` + dialogTitle + `" with prompt (item 1 of argv)
	if picked is false then return item 2 of argv
	return item 1 of picked
end run`

// showDialog returns false if no choice was made. The end of ctx closes the dialog.
func showDialog(ctx context.Context, program string, a approval) (scope, bool) {
	cmd := exec.CommandContext(ctx, program, dialogArguments(program, a)...)
	cmd.Env = inheritEnv(accountVars)
	if runtime.GOOS == "linux" {
		// The dialog stays off the accessibility bus, so that no script can press its buttons there.
		cmd.Env = append(cmd.Env, "NO_AT_BRIDGE=1", "GTK_A11Y=none")
		// GTK refuses text that its locale cannot encode.
		cmd.Env = append(cmd.Env, "LC_ALL=C.UTF-8")
	}
	label, _ := cmd.Output() // The exit status says nothing, because zenity exits with 1 for every extra button.
	return a.scopeOfLabel(strings.TrimSpace(string(label)))
}

func dialogArguments(program string, a approval) []string {
	switch filepath.Base(program) {
	case "osascript":
		return slices.Concat([]string{"-e", chooseScript, a.question()}, a.labels())
	case "kdialog":
		return kdialogArguments(a)
	}
	return zenityArguments(a)
}

// kdialogArguments passes the question as escaped rich text, because Qt would otherwise guess whether it is rich
// text. Backslashes are escaped too, because kdialog interprets them.
func kdialogArguments(a approval) []string {
	question := strings.NewReplacer("\n", "<br>", `\`, "&#92;").Replace(html.EscapeString(a.question()))
	args := []string{"--title", dialogTitle, "--menu", "<qt>" + question + "</qt>"}
	for _, label := range a.labels() {
		args = append(args, label, label) // The first is what kdialog prints, and the second is what it shows.
	}
	return args
}

func zenityArguments(a approval) []string {
	args := []string{
		"--question", "--switch", "--no-markup", "--width=480", "--title=" + dialogTitle, "--text=" + a.question(),
	}
	for _, label := range a.labels() {
		args = append(args, "--extra-button="+label)
	}
	return args
}
