package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"
)

// A control request that needs the runtime becomes a task, which the session's goroutine does between two jobs.
// A task returns a line for the user.

// taskTimeout bounds a call of any tool that runs no script. The vendor gives its handlers 5 s.
const taskTimeout = 6 * time.Second

var (
	errStopped = errors.New("the session was stopped")
	errReset   = errors.New("the session was reset")
)

// interruptJobsLocked drops the queued jobs, and stops the running one.
func (s *session) interruptJobsLocked(cause error) {
	for _, j := range slices.Clone(s.queued) {
		s.daemon.interruptLocked(j, cause)
	}
	if s.running != nil {
		s.daemon.interruptLocked(s.running, cause)
		go s.driver.forceInterrupt(s.child)
	}
	s.wake.notifyLocked()
}

// A sessionTask waits for the jobs that were queued before it, and goes before all later ones.
type sessionTask struct {
	run   func()
	after []*job
}

func (s *session) hasDueTaskLocked() bool {
	return len(s.tasks) > 0 && (len(s.queued) == 0 || !slices.Contains(s.tasks[0].after, s.queued[0]))
}

// scheduleLocked queues a task, and returns the channel on which its report arrives.
func (s *session) scheduleLocked(task func() string) <-chan string {
	report := make(chan string, 1)
	s.tasks = append(s.tasks, sessionTask{run: func() { report <- task() }, after: slices.Clone(s.queued)})
	s.wake.notifyLocked()
	return report
}

func (s *session) awaitTask(report <-chan string) string {
	select {
	case line := <-report:
		return line
	case <-s.gone:
		return "ended"
	}
}

// runBetweenJobs waits for the task if the session is idle. Otherwise it only says that the task will be done.
func (s *session) runBetweenJobs(task func() string) string {
	s.daemon.mu.Lock()
	report := s.scheduleLocked(task)
	busy := s.running != nil || len(s.queued) > 0 || s.child == nil
	s.daemon.mu.Unlock()
	if busy {
		return "will be done when the running job ends"
	}
	return s.awaitTask(report)
}

func (s *session) reset() string {
	s.daemon.mu.Lock()
	s.interruptJobsLocked(errReset)
	report := s.scheduleLocked(func() string { return "reset; " + s.resetChild().String() })
	s.daemon.mu.Unlock()
	return s.awaitTask(report)
}

func (s *session) resetChild() survival {
	if s.child == nil {
		return allLost
	}
	// The turn ends first, because a reset can lose the vendor's cleanup hooks.
	s.endTurn(turnInterrupt, closeCurrentTab)
	if err := s.child.callTool(context.Background(), resetTool, struct{}{}); err != nil {
		slog.Warn("a runtime did not answer a reset", "session", s.name, "error", err)
		s.discardChild(endReason{summary: "its runtime did not answer a reset"})
		return allLost
	}
	return variablesLost
}

func (s *session) requestTurnEnd(event string) string {
	if event != turnInterrupt && event != turnSubagentStop {
		event = turnStop
	}
	return s.runBetweenJobs(func() string { return s.endTurn(event, keepCurrentTab) })
}

// A tabCleanup says whether the end of a turn may close the tab that the agent works in.
type tabCleanup int

const (
	closeCurrentTab tabCleanup = iota
	keepCurrentTab
)

// endTurn tells the runtime that the agent's turn is over. If that fails, it is tried once more before the next
// job. That job gets a new turn id in either case, because the vendor refuses the id of a turn that has ended.
func (s *session) endTurn(event string, cleanup tabCleanup) string {
	s.daemon.withLock(func() { s.access.appsInUse = nil })
	if s.child == nil || s.turn == "" {
		return "no turn was open"
	}
	ctx, cancel := context.WithTimeout(context.Background(), taskTimeout)
	defer cancel()
	isFirstTry := s.failedTurnEnd == ""
	if cleanup == keepCurrentTab && isFirstTry {
		s.driver.protectCurrentTab(ctx, s.child, s.turn)
	}
	if err := s.child.endTurn(ctx, event, s.turn); err != nil && isFirstTry {
		s.failedTurnEnd = event
		return fmt.Sprintf("the turn's cleanup failed, and is tried again before the next job: %v", err)
	}
	s.failedTurnEnd = ""
	s.daemon.withLock(func() { s.turn = "" })
	return "turn ended"
}

// runWithChild is runBetweenJobs for a task that is pointless without a runtime.
func (s *session) runWithChild(task func(*runtimeChild) string) string {
	return s.runBetweenJobs(func() string {
		if s.child == nil {
			return "no runtime is running"
		}
		return task(s.child)
	})
}

func (s *session) addModules(folder string) string {
	return s.runWithChild(func(child *runtimeChild) string {
		if err := child.callTool(context.Background(), addModulesTool, moduleDir{Path: folder}); err != nil {
			return err.Error()
		}
		return "added " + strings.TrimSuffix(folder, "/")
	})
}

// describeRuntime reports what the runtime says of itself: its name, its versions and its tools.
func (s *session) describeRuntime() string {
	return s.runWithChild(func(child *runtimeChild) string {
		tools, err := child.toolNames()
		if err != nil {
			return fmt.Sprintf("it does not list its tools: %v", err)
		}
		hello := child.client.InitializeResult()
		return fmt.Sprintf("%s %s, protocol %s, tools %s",
			hello.ServerInfo.Name, hello.ServerInfo.Version, hello.ProtocolVersion, strings.Join(tools, ", "))
	})
}
