package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// A job's result counts as collected only once all of it has been written. Until then the daemon keeps it.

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
	var copyErr error
	if f.Out != "" {
		copyErr = result.copyFilesTo(f.Out)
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
		if output != "" { // a full disk refuses even a write of nothing
			fmt.Fprint(&standardOutput, output)
		}
		notify(result.Notes...)
	})
	if err := settlePrinted(result, cmp.Or(copyErr, err)); err != nil {
		return err
	}
	if result.State == stateCompleted {
		return nil
	}
	return exitError{code: stateExitCode(result.State)}
}

// stateExitCode is for a job that has not completed, or whose caller cannot see that it has.
func stateExitCode(state jobState) int {
	switch state {
	case stateFailed:
		return exitFailed
	case stateNotSent:
		return exitNotSent
	case stateWaiting:
		return exitWaiting
	}
	return exitUnknown
}

// settlePrinted settles a result, given the error of writing it. If there was one, it says how to get the result.
func settlePrinted(result *jobResult, err error) error {
	result.settle(err == nil)
	switch {
	case err == nil:
		return nil
	case result.State == stateNotSent:
		return exitError{code: exitNotSent}
	case errors.Is(err, errReaderLeft):
		return err
	case result.State == stateWaiting:
		return exitError{exitWaiting, unwrittenError(result, err)}
	}
	return exitError{exitUnknown, unwrittenError(result, err)}
}

// unwrittenError adds to the cause how to get the result.
func unwrittenError(result *jobResult, cause error) error {
	const advice = "The job's state is %s, so do not send the script again. Collect its result with: cuad wait %s"
	return fmt.Errorf("%w\n"+advice, cause, result.State, result.ID)
}

// copyFilesTo copies the result's files, and makes it name the copies. The client does this rather than the daemon,
// because a request may not name a file to write. A file that cannot be copied keeps its path.
func (r *jobResult) copyFilesTo(dir string) (firstErr error) {
	copyFile := func(path string) string {
		copied, err := r.copyFileTo(dir, path)
		firstErr = cmp.Or(firstErr, err)
		return copied
	}
	for i, path := range r.Images {
		r.Images[i] = copyFile(path)
	}
	for i, path := range r.Audio {
		r.Audio[i] = copyFile(path)
	}
	if r.Saved != "" {
		copied := copyFile(r.Saved)
		r.Out = strings.ReplaceAll(r.Out, r.Saved, copied)
		r.Saved = copied
	}
	return firstErr
}

// copyFileTo returns the path of the copy, or else that of the original. An original that cannot be read is only a
// note, since collecting the result again would not help.
func (r *jobResult) copyFileTo(dir, path string) (string, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		r.Notes = append(r.Notes, fmt.Sprintf("--out: %v", err))
		return path, nil
	}
	copied := filepath.Join(dir, filepath.Base(path))
	if err := os.WriteFile(copied, data, 0o600); err != nil {
		os.Remove(copied) // a part of it would pass for the whole
		return path, fmt.Errorf("--out: %w; the file stays at %s", err, path)
	}
	return copied, nil
}
