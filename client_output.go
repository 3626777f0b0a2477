package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"text/tabwriter"

	"golang.org/x/term"
)

// Standard output holds what was asked for: a script's output and its error, or
// a report. All else goes to standard error, behind "cuad: ". Text from a page
// or an app never reaches a terminal as anything but text.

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
	f.Out = absolutePath(f.Out)
	if err := os.MkdirAll(f.Out, 0o700); err != nil {
		return usageErrorf("--out: %w", err)
	}
	return nil
}

func (f *resultFlags) printResult(r *jobResult) error {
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
	codes := map[jobState]int{stateFailed: exitFailed, stateNotSent: exitNotSent, stateUnknown: exitUnknown, stateWaiting: exitWaiting}
	if r.State != stateCompleted {
		return exitError{codes[r.State], err}
	}
	return err
}

// copyFiles is the client's work, because a request may name no file to write.
func (r *jobResult) copyFiles(dir string) {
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
