package main

import (
	"net"
	"runtime"
	"runtime/debug"
	"syscall"
	"time"
)

// A process is what the guard and doctor need to know of one. The two proc_*
// files fill in what go-ps leaves out.
type process struct {
	pid, parent int
	name        string   // short, and cut by the kernel
	path        string   // of the executable; empty if it is another user's
	args        []string // likewise
}

func signalGroup(leader int, signal syscall.Signal) {
	_ = syscall.Kill(-leader, signal) // an empty group is what is wanted
}

// awaitGroup waits for a killed process group to go. Only a parent is told of
// an exit, so it has to look.
func awaitGroup(leader int) {
	for deadline := time.Now().Add(3 * time.Second); time.Now().Before(deadline); time.Sleep(retryInterval) {
		if syscall.Kill(-leader, 0) != nil || !groupRuns(leader) {
			return
		}
	}
}

// peerCredentials says who is at the other end of conn.
func peerCredentials(conn *net.UnixConn) (pid, uid int, err error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return 0, -1, err
	}
	if failed := raw.Control(func(fd uintptr) { pid, uid, err = socketPeer(int(fd)) }); failed != nil {
		return 0, -1, failed
	}
	return pid, uid, err
}

// useOneThread suits them, as a call passes through their goroutines in turn, and
// waking another thread for each costs more than the work.
func useOneThread() { runtime.GOMAXPROCS(1) }

const releaseMemoryAfter = time.Second

// A memoryReleaser gives memory back once there has been no work for restAfter. An idle
// process collects no garbage, and would keep all that its largest job took.
type memoryReleaser struct{ timer *time.Timer }

func newMemoryReleaser() memoryReleaser {
	return memoryReleaser{time.AfterFunc(releaseMemoryAfter, debug.FreeOSMemory)}
}

func (r memoryReleaser) postpone() { r.timer.Reset(releaseMemoryAfter) }
