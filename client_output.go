package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"text/tabwriter"
)

// Standard output holds what was asked for: a script's output and its error, or a report. All else goes to standard
// error, behind "cuad: ". Text from a page or an app reaches a terminal only with its control characters replaced.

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

// notify prints notes on standard error. A cuad command in a note is spelled so that it works when it is pasted,
// also where cuad is not on PATH.
func notify(notes ...string) {
	const commandStart = ": cuad "
	for _, note := range notes {
		if strings.Contains(note, commandStart) {
			note = strings.ReplaceAll(note, commandStart, ": "+shellQuote(programName())+" ")
		}
		indented := strings.ReplaceAll(printable(note), "\n", "\n      ")
		fmt.Fprintln(os.Stderr, "cuad: "+indented)
	}
}

func printLine(line string) { fmt.Println(printable(line)) }

// printTable prints rows in aligned columns, or the line ifEmpty if there are none.
func printTable(ifEmpty string, rows [][]string) {
	if len(rows) == 0 {
		printLine(ifEmpty)
		return
	}
	const columnGap = 2
	var aligned strings.Builder
	writer := tabwriter.NewWriter(&aligned, 0, 0, columnGap, ' ', 0)
	for _, cells := range rows {
		for _, cell := range cells {
			fmt.Fprint(writer, oneLine(cell), "\t")
		}
		fmt.Fprintln(writer)
	}
	writer.Flush()
	for line := range strings.Lines(aligned.String()) {
		printLine(strings.TrimRight(line, " \n"))
	}
}

type jsonFlag struct {
	JSON bool `help:"Print JSON."`
}

// report prints v as JSON if that was asked for, and otherwise calls printPlain.
func (f jsonFlag) report(v any, printPlain func()) error {
	if f.JSON {
		return writeJSON(os.Stdout, v)
	}
	printPlain()
	return nil
}

// reportLines is report for a command that has only sentences to say.
func (f jsonFlag) reportLines(lines ...string) error {
	asJSON := struct {
		Notes []string `json:"notes"`
	}{lines}
	return f.report(asJSON, func() { printLine(strings.Join(lines, "\n")) })
}

// emptyIfNil makes a list with no items come out in JSON as [] rather than null.
func emptyIfNil[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

// resultFlags are those of every command that prints a job's result.
type resultFlags struct {
	jsonFlag
	Out string `placeholder:"DIR" help:"Copy images and saved output to this folder."`
}

// makeOutFolder is called before the script runs, so that it does not run if its files would have nowhere to go.
func (f *resultFlags) makeOutFolder() error {
	if f.Out == "" {
		return nil
	}
	f.Out = absolutePath(f.Out)
	if err := os.MkdirAll(f.Out, 0o700); err != nil {
		return usageErrorf("--out: %w", err)
	}
	return nil
}

// printResult prints a job's result. Unless the job completed, the error has the exit code of its state.
func (f *resultFlags) printResult(result *jobResult) error {
	if f.Out != "" {
		result.copyFilesTo(f.Out)
	}
	if result.Manual != "" {
		fmt.Fprintln(os.Stderr, printable(strings.TrimRight(result.Manual, "\n")))
		result.Manual = ""
	}
	result.Images = emptyIfNil(result.Images)
	err := f.report(result, func() {
		output := result.text()
		if isTerminalFile(os.Stdout) {
			output = printable(output)
		}
		if output != "" && !strings.HasSuffix(output, "\n") {
			output += "\n"
		}
		fmt.Print(output)
		notify(result.Notes...)
	})
	switch result.State {
	case stateCompleted:
		return err
	case stateFailed:
		return exitError{exitFailed, err}
	case stateNotSent:
		return exitError{exitNotSent, err}
	case stateWaiting:
		return exitError{exitWaiting, err}
	default:
		return exitError{exitUnknown, err}
	}
}

// copyFilesTo copies the result's files, and makes it name the copies. The client does this rather than the daemon,
// because a request may not name a file to write.
func (r *jobResult) copyFilesTo(dir string) {
	for i, path := range r.Images {
		r.Images[i] = r.copyFileTo(dir, path)
	}
	for i, path := range r.Audio {
		r.Audio[i] = r.copyFileTo(dir, path)
	}
	if r.Saved != "" {
		copied := r.copyFileTo(dir, r.Saved)
		r.Out = strings.ReplaceAll(r.Out, r.Saved, copied)
		r.Saved = copied
	}
}

// copyFileTo returns the path of the copy. If it cannot make one, it adds a note and returns the original's path.
func (r *jobResult) copyFileTo(dir, path string) string {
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
