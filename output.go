package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/adrg/xdg"
	"golang.org/x/term"
)

// Standard output holds what was asked for: a script's output and its error, or
// a report. All else goes to standard error, behind "cuad: ". Text from a page
// or an app never reaches a terminal as anything but text.

const (
	exitFailed  = 1
	exitUsage   = 2
	exitNotSent = 3
	exitUnknown = 4
	exitWaiting = 5
)

// An exitError sets the exit code. Its cause is nil when all has been said.
type exitError struct {
	code  int
	cause error
}

func (e exitError) Error() string { return fmt.Sprint(e.cause) }
func (e exitError) Unwrap() error { return e.cause }

func usageErrorf(format string, args ...any) error {
	return exitError{exitUsage, fmt.Errorf(format, args...)}
}

// reportError prints err and returns the exit code.
func reportError(err error) int {
	if err == nil {
		return 0
	}
	exit, ok := errors.AsType[exitError](err)
	if !ok {
		exit = exitError{exitFailed, err}
	}
	if exit.cause != nil {
		notify(err.Error())
	}
	return exit.code
}

func notify(notes ...string) {
	for _, note := range notes {
		if strings.Contains(note, ": cuad ") { // a command, which has to work as it is pasted
			note = strings.ReplaceAll(note, ": cuad ", ": "+shellQuote(programName())+" ")
		}
		fmt.Fprintln(os.Stderr, "cuad: "+strings.ReplaceAll(printable(note), "\n", "\n      "))
	}
}

func printLine(line string) { fmt.Println(printable(line)) }

func printTable(ifEmpty string, rows [][]string) {
	if len(rows) == 0 {
		printLine(ifEmpty)
		return
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for _, cell := range row {
			fmt.Fprint(table, oneLine(cell), "\t")
		}
		fmt.Fprintln(table)
	}
	table.Flush()
	for line := range strings.Lines(text.String()) {
		printLine(strings.TrimRight(line, " \n"))
	}
}

type jsonFlag struct {
	JSON bool `help:"Print JSON."`
}

// report prints v as JSON if that was asked for, and calls plain if not.
func (f jsonFlag) report(v any, plain func()) error {
	if !f.JSON {
		plain()
		return nil
	}
	return writeJSON(os.Stdout, v)
}

func (f jsonFlag) reportLines(lines ...string) error {
	return f.report(struct {
		Notes []string `json:"notes"`
	}{lines}, func() { printLine(strings.Join(lines, "\n")) })
}

// prepare fails before the script runs if its files would have nowhere to go.
func (f *resultFlags) prepare() error {
	if f.Out == "" {
		return nil
	}
	f.Out = absolute(f.Out)
	if err := os.MkdirAll(f.Out, 0o700); err != nil {
		return usageErrorf("--out: %w", err)
	}
	return nil
}

func (f *resultFlags) printResult(r *result) error {
	if f.Out != "" {
		r.copyFiles(f.Out)
	}
	if r.Manual != "" {
		fmt.Fprintln(os.Stderr, printable(strings.TrimRight(r.Manual, "\n")))
		r.Manual = ""
	}
	r.Images = append([]string{}, r.Images...) // [] in JSON, not null
	err := f.report(r, func() {
		text := r.text()
		if term.IsTerminal(int(os.Stdout.Fd())) {
			text = printable(text)
		}
		if text != "" && !strings.HasSuffix(text, "\n") {
			text += "\n"
		}
		fmt.Print(text)
		notify(r.Notes...)
	})
	codes := map[state]int{stateFailed: exitFailed, stateNotSent: exitNotSent, stateUnknown: exitUnknown, stateWaiting: exitWaiting}
	if r.State != stateCompleted {
		return exitError{codes[r.State], err}
	}
	return err
}

// text is a result's output, with a line for each of its files.
func (r *result) text() string {
	parts := []string{r.Out}
	for _, path := range r.Images {
		parts = append(parts, "[image: "+path+"]")
	}
	for _, path := range r.Audio {
		parts = append(parts, "[audio: "+path+"]")
	}
	return joinLines(parts...)
}

// copyFiles is the client's work, because a request may name no file to write.
func (r *result) copyFiles(dir string) {
	relocate := func(path string) string {
		copied := filepath.Join(dir, filepath.Base(path))
		data, err := os.ReadFile(path)
		if err == nil {
			err = os.WriteFile(copied, data, 0o600)
		}
		if err != nil {
			r.Notes = append(r.Notes, fmt.Sprintf("--out: %v; the file stays at %s", err, path))
			return path
		}
		return copied
	}
	for _, paths := range [][]string{r.Images, r.Audio} {
		for i, path := range paths {
			paths[i] = relocate(path)
		}
	}
	if saved := r.Saved; saved != "" {
		r.Saved = relocate(saved)
		r.Out = strings.ReplaceAll(r.Out, saved, r.Saved)
	}
}

// programName is what runs cuad here, also where it is not on PATH.
func programName() string {
	if _, err := exec.LookPath("cuad"); err == nil {
		return "cuad"
	}
	self, _ := os.Executable()
	return cmp.Or(self, os.Args[0])
}

// pasteable is a cuad command line that means this state and configuration in any shell.
func pasteable(args ...string) string {
	var words []string
	if state := string(findStateDir()); state != filepath.Join(xdg.StateHome, "cuad") {
		words = append(words, "CUAD_STATE_DIR="+shellQuote(state))
	}
	if config := configDir(); config != filepath.Join(xdg.ConfigHome, "cuad") {
		words = append(words, "CUAD_CONFIG_DIR="+shellQuote(config))
	}
	return strings.Join(append(words, shellQuote(slices.Concat([]string{programName()}, args)...)), " ")
}
