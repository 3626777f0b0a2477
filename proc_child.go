package main

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"time"
)

// Any child may hang or flood its output. These helpers bound what that costs.

var errProgramTimedOut = errors.New("did not finish in time")

// runWithin is cmd.Run with a time limit, after which it kills the program and returns errProgramTimedOut.
// After that error, the caller must not read the buffers that it gave to cmd, as they may still be written to.
//
// It does not wait for the killed program, as exec.CommandContext would. A program that is stuck in the kernel,
// such as lsof on a dead network mount, does not die at once.
func runWithin(limit time.Duration, cmd *exec.Cmd) error {
	cmd.WaitDelay = limit // The program's own children may keep its pipes open.
	if err := cmd.Start(); err != nil {
		return err
	}
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	select {
	case err := <-exited:
		return err
	case <-time.After(limit):
		_ = cmd.Process.Kill() // It may just have exited.
		return fmt.Errorf("%s %w (%v)", filepath.Base(cmd.Path), errProgramTimedOut, limit)
	}
}

func signalGroup(leader int, signal syscall.Signal) {
	_ = syscall.Kill(-leader, signal) // It fails if the group is already empty, which is what the callers want.
}

// groupExitTimeout is how long the processes of a killed group may take to go.
const groupExitTimeout = 3 * time.Second

// awaitGroup waits for a killed process group to go.
func awaitGroup(leader int) { awaitGroupWithin(groupExitTimeout, leader) }

// awaitGroupWithin has to poll, because only a parent is told of an exit. It looks less often as time goes by.
func awaitGroupWithin(limit time.Duration, leader int) {
	const pollsPerTimeWaited = 20
	began := time.Now()
	for time.Since(began) < limit {
		hasMembers := syscall.Kill(-leader, 0) == nil
		if !hasMembers || !groupHasLiveMember(leader) {
			return
		}
		time.Sleep(max(retryInterval, time.Since(began)/pollsPerTimeWaited))
	}
}

// A tailBuffer keeps the last tailSize bytes that were written to it, so a flood costs nothing.
type tailBuffer struct {
	mu   sync.Mutex
	tail []byte
}

const tailSize = 4096

func (b *tailBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.tail = tailOf(append(b.tail, tailOf(p)...))
	return len(p), nil
}

func (b *tailBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return string(b.tail)
}

func tailOf(data []byte) []byte { return data[max(0, len(data)-tailSize):] }
