package main

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"testing"
	"time"
)

// hangingProgram is a script that never exits.
const hangingProgram = "#!/bin/sh\nexec tail -f /dev/null\n"

func TestAProgramThatHangsIsKilled(t *testing.T) {
	output, itsOutput, err := os.Pipe()
	must(t, err)
	defer output.Close()
	cmd := exec.Command("sh", "-c", hangingProgram)
	cmd.Stdout = itsOutput
	if err := runWithin(time.Millisecond, cmd); !errors.Is(err, errProgramTimedOut) {
		t.Fatalf("got %v, want a time-out", err)
	}
	// The pipe ends only once the program is gone.
	must(t, itsOutput.Close())
	must(t, output.SetReadDeadline(time.Now().Add(time.Minute)))
	_, err = io.ReadAll(output)
	must(t, err)
}

func TestAProgramThatFailsHasNotTimedOut(t *testing.T) {
	err := runWithin(time.Minute, exec.Command("sh", "-c", "exit 3"))
	if failed, ok := errors.AsType[*exec.ExitError](err); !ok || failed.ExitCode() != 3 {
		t.Errorf("got %v, want exit status 3", err)
	}
}
