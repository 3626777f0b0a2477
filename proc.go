package main

import (
	"net"
	"runtime"
	"runtime/debug"
	"time"
)

// The proc files deal with the operating system's processes: other programs', cuad's children, and cuad's own.
// proc_linux.go and proc_darwin.go have the same functions, which supply what go-ps leaves out.

// A process is what the guard and doctor need to know of one.
type process struct {
	pid    int
	parent int
	name   string   // of the executable, cut short by the kernel
	path   string   // of the executable; empty if the process is another user's
	args   []string // may be empty if the process is another user's
}

// noUID is the user of a peer that could not be identified. It must not be 0, which is root.
const noUID = -1

// peerCredentials says who is at the other end of conn.
func peerCredentials(conn *net.UnixConn) (pid, uid int, err error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return 0, noUID, err
	}
	var peerErr error
	err = raw.Control(func(fd uintptr) {
		pid, uid, peerErr = socketPeer(int(fd))
	})
	if err != nil {
		return 0, noUID, err
	}
	return pid, uid, peerErr
}

// useOneThread is for the processes that stay resident. A call passes through their goroutines one after another,
// and to wake another thread for each would cost more than the work.
func useOneThread() { runtime.GOMAXPROCS(1) }

const releaseMemoryAfter = time.Second

// A memoryReleaser gives memory back to the system once there has been no work for releaseMemoryAfter.
// An idle process collects no garbage, so it would otherwise keep all that its largest job took.
type memoryReleaser struct{ timer *time.Timer }

func newMemoryReleaser() memoryReleaser {
	return memoryReleaser{time.AfterFunc(releaseMemoryAfter, debug.FreeOSMemory)}
}

// postpone starts the wait again. It is to be called after each piece of work.
func (r memoryReleaser) postpone() { r.timer.Reset(releaseMemoryAfter) }
