package main

import "fmt"

// A fixableError is a failure together with what the user can do about it.
// Doctor shows the two parts in columns of their own.
type fixableError struct {
	cause error
	fix   string
}

func (e fixableError) Error() string { return fmt.Sprintf("%v; %s", e.cause, e.fix) }
func (e fixableError) Unwrap() error { return e.cause }

// withFix adds to cause what the user can do about it.
func withFix(cause error, fix string) error { return fixableError{cause, fix} }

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
