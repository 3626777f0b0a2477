package main

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"
)

// A session is one runtime child, with the variables and the grants that go with it. It has a goroutine that does
// one thing at a time: a control task, a job, or the start or end of the child.
type session struct {
	daemon *daemon
	name   string
	kind   runtimeKind
	driver runtimeDriver
	id     string // The runtime knows the session by this id.
	config config
	gone   chan struct{} // It is closed when the session's processes are gone.

	// Only the session's goroutine uses these.
	configStamp   string
	failedTurnEnd string   // This is the event of a turn end that failed, and is to be tried once more.
	nextJobNotes  []string // The next job's result starts with these.

	// lastDownloads tells of the downloads that were under way at a stop. It may be read once gone is closed.
	lastDownloads []string

	// The session's goroutine changes these under the daemon's mutex, so it may read them without it.
	child   *runtimeChild
	turn    string // It is empty between turns.
	running *job

	// The daemon's mutex guards these.
	isAutomaticChoice bool // The session takes the jobs of its name that leave the runtime to the daemon.
	queued            []*job
	tasks             []sessionTask
	stopping          bool
	endReason         endReason
	wake              broadcast
	access            sessionAccess

	// deciding lets the session decide one request at a time, so that a person's answer can serve the next request
	// too. It is held while a person is asked, but never beyond the end of the job, and nothing else needs it.
	deciding sync.Mutex
}

func newSession(d *daemon, name string, runtime runtimeKind, cfg config) *session {
	return &session{
		daemon:      d,
		name:        name,
		kind:        runtime,
		driver:      newRuntimeDriver(d, name, runtime, cfg),
		id:          uuid.NewString(),
		config:      cfg,
		gone:        make(chan struct{}),
		configStamp: fileStamp(configFile()),
	}
}

// startLocked adds the session to its daemon, and starts its goroutine.
func (s *session) startLocked() {
	d := s.daemon
	predecessors := d.selectSessionsLocked(sessionsOf(sessionRef{Session: s.name, Runtime: s.kind}))
	d.sessions = append(d.sessions, s)
	go func() {
		// A predecessor that is still stopping may hold the browser profile, and has yet to record why it ended.
		waitForSessions(context.Background(), predecessors)
		s.run()
	}()
}

// run is the session's goroutine.
func (s *session) run() {
	s.recordStart()
	for work := s.nextWork(); work != nil; work = s.nextWork() {
		work()
	}
	s.closeChild()
	s.recordEnd()

	d := s.daemon
	d.results.flush() // The daemon may exit with this session, and `cuad wait` then reads the files.
	d.mu.Lock()
	defer d.mu.Unlock()
	d.sessions = deleteItem(d.sessions, s)
	close(s.gone)
	d.shutDownIfUnusedLocked()
}

// nextWork waits until there is something to do. It returns nil when the session is over.
func (s *session) nextWork() func() {
	idle := time.NewTimer(s.config.idle)
	defer idle.Stop()
	for {
		work, woken := s.pollWork()
		if woken == nil {
			return work
		}
		select {
		case <-woken:
		case <-s.child.exited:
		case <-idle.C:
			s.stopIfIdle()
		}
	}
}

// pollWork returns the next thing to do, or else a channel that is closed when there may be one.
// It returns neither when the session is over.
func (s *session) pollWork() (work func(), woken <-chan struct{}) {
	s.daemon.mu.Lock()
	defer s.daemon.mu.Unlock()
	switch {
	case s.hasDueTaskLocked():
		work = s.tasks[0].run
		s.tasks = slices.Delete(s.tasks, 0, 1)
		return work, nil
	case s.stopping:
		return nil, nil
	case s.child != nil && s.child.hasExited():
		return s.discardDeadChild, nil
	case len(s.queued) > 0:
		return s.runNextJob, nil
	case s.child == nil:
		s.stopping = true
		return nil, nil
	}
	return nil, s.wake.nextLocked()
}

func (s *session) stopIfIdle() {
	s.daemon.mu.Lock()
	defer s.daemon.mu.Unlock()
	if len(s.queued) == 0 {
		s.beginStopLocked(endReason{summary: "it was idle for " + s.config.Idle})
	}
}

// beginStopLocked makes the session take no more jobs. The first reason that it is given stands.
func (s *session) beginStopLocked(reason endReason) {
	s.setEndReasonLocked(reason)
	s.stopping = true
}

func (s *session) setEndReasonLocked(reason endReason) {
	if !s.stopping {
		s.endReason = reason
	}
}

// ensureChild makes sure that there is a healthy runtime child, so that starting and recovering are one path.
func (s *session) ensureChild() error {
	if s.child != nil && s.child.isOutdated() {
		s.discardChild(endReason{summary: "the app that carries the runtime was updated"})
	}
	if stamp := fileStamp(configFile()); stamp != s.configStamp {
		s.configStamp = stamp
		s.noteForNextJob("config.toml has changed since this session began; it applies after: cuad stop")
	}
	if s.child != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), startTimeout)
	defer cancel()
	go func() {
		s.waitForEmptyQueue(ctx)
		cancel() // A start is given up when no job waits for it any more.
	}()
	child, err := s.startChild(ctx)
	if err != nil {
		return err
	}
	s.noteForNextJob(child.plan.notes...)
	s.daemon.withLock(func() {
		s.child = child
		s.setEndReasonLocked(endReason{})
	})
	return nil
}

// waitForEmptyQueue returns when no job is queued, or when ctx has ended.
func (s *session) waitForEmptyQueue(ctx context.Context) {
	s.daemon.mu.Lock()
	defer s.daemon.mu.Unlock()
	for len(s.queued) > 0 {
		if s.wake.waitLocked(ctx, &s.daemon.mu) != nil {
			return
		}
	}
}

func (s *session) noteForNextJob(notes ...string) {
	s.nextJobNotes = append(s.nextJobNotes, notes...)
}

func (s *session) discardDeadChild() {
	s.discardChild(endReason{summary: "its runtime died", detail: s.child.describeExit()})
}

// discardChild ends the runtime child. The next result says why, whether it comes from this session or from a
// later one of the same name.
func (s *session) discardChild(reason endReason) {
	s.closeChild()
	s.noteForNextJob(fmt.Sprintf("the session started afresh because %s; %s", reason, allLost))
	s.daemon.withLock(func() { s.setEndReasonLocked(reason) })
}

func (s *session) closeChild() {
	if s.child == nil {
		return
	}
	if s.driver.needsTurnEndBeforeExit() && !s.child.hasExited() {
		s.endTurn(turnStop, closeCurrentTab)
	}
	s.child.close()
	s.failedTurnEnd = ""
	s.daemon.withLock(func() {
		s.child = nil
		s.turn = ""
		s.access.appsInUse = nil
	})
}

// unattendedApprovalLocked returns the approval that the running job waits for, if no caller is showing it to a
// person. A job that queued behind it would wait without anyone knowing why.
func (s *session) unattendedApprovalLocked() *pendingApproval {
	if s.running == nil || s.running.asking == nil || s.running.asking.asker != nil {
		return nil
	}
	return s.running.asking
}

func (s *session) statusLocked() sessionStatus {
	status := sessionStatus{Name: s.name, Runtime: s.kind, Profile: s.config.Browser.Profile, Queued: len(s.queued)}
	if s.child != nil {
		status.PID = s.child.pid
	}
	if s.running != nil {
		status.Running = s.running.id
	}
	for _, granted := range s.access.granted {
		status.Grants = append(status.Grants, granted.String())
	}
	return status
}
