package main

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"sync"
	"syscall"
)

// A process that stays resident starts more of cuad long after its own start. By then a package manager may have
// removed its program, or put another version there. So it keeps the file open, and can run a copy.

// openOwnProgram is to be called at the start of such a process. The file stays open until the process ends.
var openOwnProgram = sync.OnceValues(func() (*os.File, error) {
	path, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return os.Open(path)
})

// ownProgramCopy is among the runtimes' folders, so it is swept away with them.
func (s stateDir) ownProgramCopy() string { return filepath.Join(s.work(), "program", "cuad") }

// ownProgram returns a path that runs the very program that this process runs.
func ownProgram(state stateDir) (string, error) {
	program, err := openOwnProgram()
	if err != nil {
		return os.Executable() // A program may be run by those who may not read it.
	}
	if isStillAt(program, program.Name()) {
		return program.Name(), nil
	}
	path, err := copyProgram(program, state.ownProgramCopy())
	if err != nil {
		return "", fmt.Errorf("%s was removed or replaced, and no copy can be made: %w", program.Name(), err)
	}
	return path, nil
}

// programCopies lets one goroutine at a time make a copy, and remembers the last.
var programCopies struct {
	sync.Mutex
	stamp string
}

func copyProgram(program *os.File, path string) (string, error) {
	programCopies.Lock()
	defer programCopies.Unlock()
	if stamp := fileStamp(path); stamp != "" && stamp == programCopies.stamp {
		return path, nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	os.Remove(path) // Another process may be running an earlier copy.

	// A child that was forked meanwhile would have the file open for writing, and then nobody could run it.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	copied, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o700)
	if err != nil {
		return "", err
	}
	_, err = io.Copy(copied, io.NewSectionReader(program, 0, math.MaxInt64))
	if err := errors.Join(err, copied.Close()); err != nil {
		return "", errors.Join(err, os.Remove(path))
	}
	programCopies.stamp = fileStamp(path)
	return path, nil
}
