package main

import (
	"errors"
	"fmt"
	"strings"
)

// An error may carry two things besides its text: what the user can do about it, and the exit code that it calls for.

// A fixableError is a failure together with what the user can do about it.
// Doctor shows the two parts in columns of their own.
type fixableError struct {
	cause error
	fix   string
}

const fixSeparator = "; "

func (e fixableError) Error() string { return e.cause.Error() + fixSeparator + e.fix }
func (e fixableError) Unwrap() error { return e.cause }

// withFix adds to cause what the user can do about it. The result reads "cause; fix".
func withFix(cause error, fix string) error { return fixableError{cause, fix} }

// detailAndFix returns the fix that err carries, or "", and the rest of what err says.
// The detail keeps whatever context was put in front of the error after it got its fix.
func detailAndFix(err error) (detail, fix string) {
	fixable, ok := errors.AsType[fixableError](err)
	if !ok {
		return err.Error(), ""
	}
	return strings.TrimSuffix(err.Error(), fixSeparator+fixable.fix), fixable.fix
}

// These are the exit codes of every command.
const (
	exitFailed  = 1
	exitUsage   = 2
	exitNotSent = 3
	exitUnknown = 4
	exitWaiting = 5
)

// An exitError sets the exit code. Its cause is nil if the command has already printed all that there is to say.
type exitError struct {
	code  int
	cause error
}

func (e exitError) Error() string { return fmt.Sprint(e.cause) }
func (e exitError) Unwrap() error { return e.cause }

// usageErrorf reports a request that is wrong in itself, so that repeating it cannot help.
func usageErrorf(format string, args ...any) error {
	return exitError{exitUsage, fmt.Errorf(format, args...)}
}
