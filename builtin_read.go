package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"
)

// A script reads a file in two ways: it imports a module, or it emits an image. Both come through here. The daemon is
// asked before the file is looked at, so that no error tells whether a file that may not be read exists.
//
// These functions run on the VM's goroutine, so the script stands still while a person is asked. So does the job's
// clock, and the end of the job ends the wait.

// allowRead fails unless the file may be read. It returns the file's real path.
func (v *vm) allowRead(path string) (string, error) {
	path = realPath(path)
	return path, v.askToRead(path, false)
}

// allowReadBelow fails unless all that is below a folder may be read. With quiet, no person is asked.
func (v *vm) allowReadBelow(folder string, quiet bool) error {
	return v.askToRead(realPath(folder)+"/", quiet)
}

func (v *vm) askToRead(path string, quiet bool) error {
	if v.runtime.gate.remembersRead(path) {
		return nil
	}
	var ctx context.Context
	v.mu.Lock()
	if job := v.scopes.job; job != nil {
		ctx = job.ctx
		// The job of a script that has ended is about to return, and waits for no person.
		quiet = quiet || job.closed
	}
	v.mu.Unlock()
	err := errors.New("is not possible between jobs")
	if ctx != nil {
		err = v.runtime.gate.allowRead(ctx, path, quiet)
	}
	if err != nil {
		return fmt.Errorf("reading %s %w; a script reads freely only below the folder from which it is sent, "+
			"unless that is or holds the home folder", path, err)
	}
	return nil
}

// readFile returns a file's bytes if it may be read. It refuses devices and pipes, whose reading may never end.
func (v *vm) readFile(path string, limit int64) ([]byte, error) {
	path, err := v.allowRead(path)
	if err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() || info.Size() > limit {
		return nil, fmt.Errorf("%s is not a file of at most %d MiB", path, limit>>20)
	}
	if realPath(path) != path {
		return nil, fmt.Errorf("%s was not read, because a folder above it has just been replaced by a link", path)
	}
	return io.ReadAll(io.LimitReader(file, limit))
}
