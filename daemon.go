package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/fsnotify/fsnotify"
	"golang.org/x/sys/unix"
)

// A daemon owns the sessions of one state directory. It is the process that holds daemon.lock there.
//
// One mutex guards the state of the daemon and of all its sessions, jobs and approvals. Every request needs it,
// including status and stop, so it is never held over a file access, a subprocess or a wait. The one exception is
// the job queue's small writes, whose order is what makes a job run at most once. A method whose name ends in
// Locked needs the mutex to be held, and any other method may take it.
type daemon struct {
	state      stateDir
	since      time.Time
	startedBy  string
	guard      *guard
	queue      *jobQueue
	results    *resultStore
	files      *attachments
	audit      *auditLog
	hostAudit  *auditLog
	runtimeLog *backgroundLog
	memory     memoryReleaser
	serving    sync.WaitGroup // It counts the goroutines that serve a client.
	shutdown   chan struct{}  // It is closed when shuttingDown is set.

	mu           sync.Mutex
	sessions     []*session
	admitting    []*job          // These jobs wait for a new session to be prepared.
	jobs         map[string]*job // These jobs are queued or running.
	pending      []*pendingApproval
	resolved     broadcast // It is notified when an approval leaves pending.
	clients      int
	stay         bool // The daemon stays up without sessions.
	shuttingDown bool
}

const (
	// firstClientTimeout is how long a new daemon waits for the client that started it, which may have died.
	firstClientTimeout = 5 * time.Second

	// shutdownTimeout is longer than the slowest orderly end of a runtime, so only a step that hangs reaches it.
	shutdownTimeout = 30 * time.Second

	// inheritedLockFD is the descriptor on which a client hands the lock to the daemon that it starts.
	inheritedLockFD = 3
)

type daemonCmd struct {
	Locked bool `help:"The starter holds the lock on descriptor 3."`
	Stay   bool `help:"Stay without sessions."`
}

func (cmd *daemonCmd) Run() error {
	state := findStateDir()
	lock, err := cmd.acquireLock(state)
	if err != nil {
		return err
	}
	// Only the end of the process releases the lock, because clients take a free lock as proof that it is gone.
	defer runtime.KeepAlive(lock)
	useOneThread()
	_, _ = openOwnProgram() // Without it, only the removal of the program cannot be survived.
	ownsStateDir := func() bool { return isStillAt(lock, state.lock()) }

	daemonLog := newBackgroundLog(state.log(), ownsStateDir)
	defer daemonLog.flush()
	slog.SetDefault(slog.New(slog.NewTextHandler(daemonLog, nil)))
	runtimeLog := newBackgroundLog(state.runtimeLog(), ownsStateDir)
	defer runtimeLog.flush()

	d, err := newDaemon(state, runtimeLog, cmd.Stay)
	if err != nil {
		return err
	}
	socket, err := d.listen()
	if err != nil {
		return err
	}
	go d.watchForShutdown(ownsStateDir)
	go d.acceptClients(socket, ownsStateDir)
	time.AfterFunc(firstClientTimeout, func() { d.withLock(d.shutDownIfUnusedLocked) })

	<-d.shutdown
	d.close(socket, ownsStateDir)
	return nil
}

func (cmd *daemonCmd) acquireLock(state stateDir) (*os.File, error) {
	if cmd.Locked {
		unix.CloseOnExec(inheritedLockFD)
		return os.NewFile(inheritedLockFD, state.lock()), nil
	}
	lock, err := state.lockDaemon()
	if errors.Is(err, errLocked) {
		// A daemon that runs as a service waits for the end of one that was started on demand.
		return flock(state.lock(), os.O_RDWR, unix.LOCK_EX)
	}
	return lock, err
}

func newDaemon(state stateDir, runtimeLog *backgroundLog, stay bool) (*daemon, error) {
	files, err := openAttachments(state)
	if err != nil {
		return nil, err
	}
	queue, err := openQueue(state)
	if err != nil {
		return nil, fmt.Errorf("cannot open the queue: %w", err)
	}
	d := &daemon{
		state:      state,
		since:      time.Now(),
		guard:      newGuard(),
		queue:      queue,
		results:    &resultStore{state: state},
		files:      files,
		audit:      newAudit(state),
		hostAudit:  newHostAudit(state),
		runtimeLog: runtimeLog,
		memory:     newMemoryReleaser(),
		shutdown:   make(chan struct{}),
		jobs:       map[string]*job{},
		stay:       stay,
	}
	d.startedBy = d.guard.addAncestry(os.Getppid()).host()
	state.sweep()
	return d, nil
}

func (d *daemon) listen() (*net.UnixListener, error) {
	os.Remove(d.state.socket()) // Any socket here is stale, because this process holds the lock.
	socket, err := atSocket(d.state.socket(), func(address *net.UnixAddr) (*net.UnixListener, error) {
		return net.ListenUnix("unix", address)
	})
	if err != nil {
		return nil, err
	}
	socket.SetUnlinkOnClose(false)
	return socket, os.Chmod(d.state.socket(), 0o600)
}

// watchForShutdown shuts the daemon down on a signal, or when its lockfile is deleted or moved.
func (d *daemon) watchForShutdown(ownsStateDir func() bool) {
	defer d.withLock(d.shutDownLocked)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	lockEvents, err := watchLockfile(d.state.lock())
	if err != nil {
		slog.Warn("cannot watch the lockfile", "error", err)
	}
	renames := watchFoldersOf(d.state.lock())
	for ownsStateDir() {
		select {
		case <-lockEvents:
		case <-renames:
		case <-signals:
			return
		}
	}
}

// watchLockfile watches for as long as the process lives.
func watchLockfile(path string) (<-chan fsnotify.Event, error) {
	notifier, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, err
	}
	return notifier.Events, notifier.Add(path)
}

// watchFoldersOf tells when a folder above path has been renamed, which a watch on the file itself does not show.
func watchFoldersOf(path string) <-chan struct{} {
	var folders []string
	for dir := filepath.Dir(realPath(path)); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		folders = append(folders, dir)
	}
	wait, err := watchRenames(folders)
	if err != nil {
		slog.Warn("cannot watch the state directory", "error", err)
		return nil
	}
	renames := make(chan struct{})
	go func() {
		for wait() == nil {
			renames <- struct{}{}
		}
	}()
	return renames
}

// close ends every session, and lets each client have its last reply.
func (d *daemon) close(socket *net.UnixListener, ownsStateDir func() bool) {
	reason := endReason{summary: "the state directory was deleted or moved"}
	if ownsStateDir() { // Otherwise the socket at that path may belong to the next daemon.
		os.Remove(d.state.socket())
		reason = endReason{summary: "the daemon was shut down"}
	}
	socket.Close()

	ctx, cancel := context.WithTimeout(context.Background(), shutdownTimeout)
	defer cancel()
	sessions, _ := d.stopSessions(everySession, reason)
	waitForSessions(ctx, sessions)
	if err := runUntil(ctx, d.serving.Wait); err != nil {
		slog.Warn("the daemon exits while a request hangs", "error", err)
	}
	d.results.flush()
	if ownsStateDir() {
		// The sweep at the start may have come too early, while a dead daemon's browser was still writing.
		d.state.sweep()
	}
}

func (d *daemon) withLock(f func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	f()
}

func (d *daemon) shutDownLocked() {
	if !d.shuttingDown {
		d.shuttingDown = true
		close(d.shutdown)
	}
}

func (d *daemon) shutDownIfUnusedLocked() {
	if !d.stay && d.clients == 0 && len(d.sessions) == 0 {
		d.shutDownLocked()
	}
}

// deleteItem removes every occurrence of item from list, in place.
func deleteItem[T comparable](list []T, item T) []T {
	return slices.DeleteFunc(list, func(other T) bool { return other == item })
}
