package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
	"text/tabwriter"

	"golang.org/x/sys/unix"
)

// Standard output holds what was asked for: a script's output and its error, or a report. All else goes to standard
// error, behind "cuad: ". Text from a page or an app reaches a terminal only with its control characters replaced.

// standardOutput remembers its first failure, so that a command need not check each line that it prints.
var standardOutput checkedOutput

type checkedOutput struct {
	file *os.File
	err  error
}

func (o *checkedOutput) Write(data []byte) (int, error) {
	if o.err != nil {
		return 0, o.err
	}
	if o.file == nil {
		o.file = os.Stdout
		// Go ends the process when descriptor 1 is a closed pipe, and the notes would be lost. A copy only fails.
		if fd, err := unix.FcntlInt(os.Stdout.Fd(), unix.F_DUPFD_CLOEXEC, syscall.Stderr+1); err == nil {
			o.file = os.NewFile(uintptr(fd), os.Stdout.Name())
		}
	}
	n, err := o.file.Write(data)
	switch {
	case errors.Is(err, syscall.EPIPE):
		o.err = errReaderLeft
	case err != nil:
		o.err = fmt.Errorf("cannot write the output: %w", errors.Unwrap(err))
	}
	return n, o.err
}

// errReaderLeft ends a command as SIGPIPE would, without a word. A reader such as head leaves on purpose.
var errReaderLeft = exitError{code: 128 + int(syscall.SIGPIPE)}

// reportError prints err and returns the exit code.
func reportError(err error) int {
	err = cmp.Or(err, standardOutput.err)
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

func printLine(line string) { fmt.Fprintln(&standardOutput, printable(line)) }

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
		return writeJSON(&standardOutput, v)
	}
	printPlain()
	return standardOutput.err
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
