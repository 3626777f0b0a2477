package main

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/fsnotify/fsnotify"
	"golang.org/x/sys/unix"
)

// There is one daemon for each state directory: the holder of daemon.lock.
type daemon struct {
	state      stateDir
	since      time.Time
	startedBy  string
	guard      *guard
	audit      *auditLog
	hostAudit  *auditLog
	runtimeLog *backgroundLog
	files      *attachments
	left       chan struct{} // closed when it is time to go
	serving    sync.WaitGroup
	rest       memoryReleaser

	mu       sync.Mutex // guards the rest, and the state of every session, job and approval
	queue    *jobQueue
	sessions []*session
	jobs     map[string]*job // the open ones
	unsaved  []*jobResult    // uncollected, and the disk would not take them
	pending  []*openApproval
	settled  broadcast // an approval was settled
	clients  int
	stay     bool
	leaving  bool
}

const (
	firstClientWait = 5 * time.Second  // for the starter, who may have died
	clientTimeout   = 10 * time.Second // for a client to write its request, or to take a reply
)

type daemonCmd struct {
	Locked bool `help:"The starter holds the lock on descriptor 3."`
	Stay   bool `help:"Stay without sessions."`
}

func (cmd *daemonCmd) Run() error {
	state := findStateDir()
	lock, err := cmd.lock(state)
	if err != nil {
		return err
	}
	// The lock goes with the process and no sooner: a free lock means that it is gone.
	defer runtime.KeepAlive(lock)
	useOneThread()
	atHome := func() bool { return isStillAt(lock, state.lock()) }
	slog.SetDefault(slog.New(slog.NewTextHandler(newRotatingLog(state.log(), atHome), nil)))
	d, err := newDaemon(state, cmd.Stay)
	if err != nil {
		return err
	}
	d.runtimeLog = &backgroundLog{file: newRotatingLog(state.runtimeLog(), atHome)}
	listener, err := d.listen()
	if err != nil {
		return err
	}
	go d.watch(lock)
	go d.accept(listener)
	time.AfterFunc(firstClientWait, func() { d.locked(d.leaveIfUnused) })

	<-d.left
	farewell := "the state directory was deleted"
	if atHome() { // else the socket may be a successor's
		os.Remove(d.state.socket())
		farewell = "the daemon was shut down"
	}
	listener.Close()
	d.stopSessions(d.allSessions(), farewell)
	d.serving.Wait()
	if atHome() {
		d.state.sweep() // again: at the start, a dead daemon's browser may still have been writing
	}
	return nil
}

func (cmd *daemonCmd) lock(state stateDir) (*os.File, error) {
	if cmd.Locked {
		unix.CloseOnExec(3)
		return os.NewFile(3, state.lock()), nil
	}
	// A service waits for its turn behind a daemon that was started on demand.
	lock, err := state.lockDaemon()
	if errors.Is(err, errLocked) {
		return flock(state.lock(), os.O_RDWR, unix.LOCK_EX)
	}
	return lock, err
}

func newDaemon(state stateDir, stay bool) (*daemon, error) {
	files, err := openAttachments(state)
	if err != nil {
		return nil, err
	}
	q, err := openQueue(state)
	if err != nil {
		return nil, fmt.Errorf("cannot open the queue: %w", err)
	}
	d := &daemon{
		state: state, since: time.Now(), stay: stay, queue: q, files: files,
		guard: newGuard(), audit: newAudit(state), hostAudit: newHostAudit(state),
		jobs: map[string]*job{}, left: make(chan struct{}), rest: newMemoryReleaser(),
	}
	d.startedBy = d.guard.meet(os.Getppid()).host()
	state.sweep()
	return d, nil
}

func (d *daemon) listen() (*net.UnixListener, error) {
	os.Remove(d.state.socket()) // whoever made it no longer holds the lock
	listener, err := atSocket(d.state.socket(), func(addr *net.UnixAddr) (*net.UnixListener, error) {
		return net.ListenUnix("unix", addr)
	})
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false)
	return listener, os.Chmod(d.state.socket(), 0o600)
}

// watch makes the daemon leave on a signal, or when its lockfile is gone.
func (d *daemon) watch(lock *os.File) {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	var touched <-chan fsnotify.Event
	watcher, err := fsnotify.NewWatcher()
	if err == nil {
		touched, err = watcher.Events, watcher.Add(d.state.lock())
	}
	if err != nil {
		slog.Warn("cannot watch the lockfile", "error", err)
	}
	defer d.locked(d.leave)
	for isStillAt(lock, d.state.lock()) {
		select {
		case <-touched:
		case <-signals:
			return
		}
	}
}

func (d *daemon) locked(f func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	f()
}

func (d *daemon) leave() {
	if !d.leaving {
		d.leaving = true
		close(d.left)
	}
}

func (d *daemon) leaveIfUnused() {
	if !d.stay && d.clients == 0 && len(d.sessions) == 0 {
		d.leave()
	}
}

func (d *daemon) allSessions() []*session {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.sessions)
}
