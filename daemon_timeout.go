package main

import (
	"context"
	"log/slog"
	"time"
)

// A file access or a blocking flock cannot be cancelled, and can hang for ever on a FIFO or a dead mount. Where
// status or stop depends on such work, it runs in a goroutine of its own, and the caller can give up on it.
// Abandoned work may still finish later, so it must share no unguarded memory with its caller.

// diskTimeout is how long the daemon waits for a file access that it can do without.
const diskTimeout = 2 * time.Second

// computeUntil returns what work returns, or the cause of ctx's end if that comes first.
func computeUntil[T any](ctx context.Context, work func() (T, error)) (T, error) {
	var value T
	var err error
	if abandoned := runUntil(ctx, func() { value, err = work() }); abandoned != nil {
		var zero T
		return zero, abandoned
	}
	return value, err
}

// runUntil waits for work to finish, or returns the cause of ctx's end if that comes first.
func runUntil(ctx context.Context, work func()) error {
	done := make(chan struct{})
	go func() {
		defer close(done)
		work()
	}()
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// runBriefly waits for work for at most diskTimeout, and reports whether it finished.
// The description says in the log what took too long.
func runBriefly(description string, work func()) bool {
	ctx, cancel := context.WithTimeout(context.Background(), diskTimeout)
	defer cancel()
	if runUntil(ctx, work) != nil {
		slog.Warn("the daemon goes on without a step that hangs", "step", description)
		return false
	}
	return true
}

// withDiskGrace returns a context that ends diskTimeout after parent does, or after this call if that is later.
// It is for work that should normally be finished even though its job has been stopped.
func withDiskGrace(parent context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.Background())
	stopWatching := context.AfterFunc(parent, func() { time.AfterFunc(diskTimeout, cancel) })
	return ctx, func() {
		stopWatching()
		cancel()
	}
}

// recordBriefly appends an entry to an audit log. An entry that the disk is slow to take is written late.
func recordBriefly(log *auditLog, entry auditEntry) {
	runBriefly("writing the audit log", func() { log.record(entry) })
}

// findDialogBriefly is findDialog, but finds nothing if a folder on PATH hangs.
func findDialogBriefly() string {
	var program string
	if !runBriefly("looking for a dialog program", func() { program = findDialog() }) {
		return ""
	}
	return program
}
