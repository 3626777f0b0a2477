package main

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"
)

// A session is one runtime child, its variables and its grants. Its goroutine
// does one thing at a time; the daemon's mutex guards what others touch.
type session struct {
	d      *daemon
	name   string
	kind   runtimeKind
	id     string // the runtime's name for it
	config config
	gone   chan struct{} // closed when its processes are

	// Only the session's goroutine uses these.
	configStamp string
	turnOver    string // the event of a turn end that has yet to succeed
	news        []string

	auto     bool // "auto" chose it
	runtime  *runtimeProcess
	turn     string // empty between turns
	queued   []*job
	running  *job
	chores   []func()
	stopping bool
	farewell string // why it ends, unless it was asked to
	wake     broadcast

	deciding sync.Mutex // one approval at a time, so that one answer can serve the next
	trust
}

const maxSessions = 32

var errTooManySessions = fmt.Errorf("the limit of %d sessions is reached; see `cuad status`, and end one with: cuad stop --session NAME", maxSessions)

// sessionFor finds the session that t means, or begins it.
func (d *daemon) sessionFor(t sessionRef) (*session, error) {
	t.Session = cmp.Or(t.Session, "default")
	auto := t.Runtime == "" || t.Runtime == runtimeAuto
	s := d.findSession(func(s *session) bool { return s.name == t.Session && (s.kind == t.Runtime || auto && s.auto) })
	if s == nil {
		cfg, err := loadConfig()
		if err != nil {
			return nil, err
		}
		if t.Profile != "" {
			cfg.Browser.Profile = t.Profile
		}
		kind, _ := chooseRuntime(cmp.Or(t.Runtime, cfg.Runtime))
		if s = d.findSession(func(s *session) bool { return s.name == t.Session && s.kind == kind }); s == nil {
			if s, err = d.beginSession(t, kind, cfg); err != nil {
				return nil, err
			}
		}
		s.auto = s.auto || auto
	}
	if t.Profile != "" && t.Profile != s.config.Browser.Profile {
		return nil, fmt.Errorf("session %q is already running on another profile; end it with `cuad stop`, or name another with --session", s.name)
	}
	return s, nil
}

func (d *daemon) findSession(match func(*session) bool) *session {
	if i := slices.IndexFunc(d.sessions, func(s *session) bool { return !s.stopping && match(s) }); i >= 0 {
		return d.sessions[i]
	}
	return nil
}

func (d *daemon) beginSession(t sessionRef, kind runtimeKind, cfg config) (*session, error) {
	if len(d.sessions) >= maxSessions {
		return nil, errTooManySessions
	}
	if t.Profile != "" && kind != runtimeBuiltin {
		return nil, errors.New("--profile is for the built-in browser; add --runtime builtin")
	}
	s := &session{d: d, name: t.Session, kind: kind, id: uuid.NewString(), config: cfg, configStamp: fileStamp(configFile()), gone: make(chan struct{})}
	if _, err := s.planLaunch(""); err != nil {
		return nil, err
	}
	predecessors := slices.DeleteFunc(slices.Clone(d.sessions), func(old *session) bool { return old.name != s.name || old.kind != kind })
	d.sessions = append(d.sessions, s)
	go func() {
		for _, old := range predecessors {
			<-old.gone // it may hold the profile, and has yet to say farewell
		}
		s.live()
	}()
	return s, nil
}

// live is the session's goroutine.
func (s *session) live() {
	d := s.d
	d.audit.record(auditEntry{Event: "start", Session: s.name, Runtime: s.kind})
	if earlier := d.state.swapEndReason(s, "its daemon died"); earlier != "" {
		s.news = append(s.news, fmt.Sprintf("this is a new session: the earlier one ended because %s; %s", earlier, allLost))
	}
	for task := s.next(); task != nil; task = s.next() {
		task()
	}
	s.closeRuntime()
	d.state.swapEndReason(s, s.farewell)
	ending, _, _ := strings.Cut(cmp.Or(s.farewell, "stopped"), ":") // without a dying runtime's words
	d.audit.record(auditEntry{Event: "end", Session: s.name, Runtime: s.kind, Detail: ending})
	d.locked(func() {
		d.sessions = slices.DeleteFunc(d.sessions, func(other *session) bool { return other == s })
		close(s.gone)
		d.leaveIfUnused()
	})
}

// next waits for something to do. It returns nil when the session is over.
func (s *session) next() func() {
	d := s.d
	idle := time.NewTimer(s.config.idle)
	defer idle.Stop()
	d.mu.Lock()
	defer d.mu.Unlock()
	for {
		switch {
		case len(s.chores) > 0:
			chore := s.chores[0]
			s.chores = s.chores[1:]
			return chore
		case s.stopping:
			return nil
		case s.runtime != nil && s.runtime.dead():
			return func() { s.loseRuntime("its runtime died: " + s.runtime.lastWords()) }
		case len(s.queued) > 0:
			return s.runNext
		case s.runtime == nil:
			s.stopping = true
			return nil
		}
		woken, exited, reaped := s.wake.next(), s.runtime.exited, false
		d.mu.Unlock()
		select {
		case <-woken:
		case <-exited:
		case <-idle.C:
			reaped = true
		}
		d.mu.Lock()
		if reaped && len(s.queued) == 0 && !s.stopping {
			s.stopping, s.farewell = true, "it was idle for "+s.config.Idle
		}
	}
}

// loseRuntime ends the runtime, and leaves word for the next result, whether
// this session gives it or a later one of the same name.
func (s *session) loseRuntime(why string) {
	s.closeRuntime()
	s.news = append(s.news, fmt.Sprintf("the session started afresh because %s; %s", why, allLost))
	s.d.locked(func() {
		if !s.stopping {
			s.farewell = why
		}
	})
}

func (s *session) closeRuntime() {
	rt := s.runtime
	if rt == nil {
		return
	}
	if rt.kind != runtimeBuiltin && !rt.dead() {
		s.endTurn(turnStop, false)
	}
	rt.close()
	s.d.locked(func() { s.runtime, s.apps, s.turn, s.turnOver = nil, nil, "", "" })
}

// ready makes sure that there is a healthy runtime, so that starting and
// recovering are one path.
func (s *session) ready() error {
	if s.runtime != nil && s.runtime.outdated() {
		s.loseRuntime("the app that carries the runtime was updated")
	}
	if now := fileStamp(configFile()); now != s.configStamp {
		s.configStamp = now
		s.news = append(s.news, "config.toml has changed since this session began; it applies after: cuad stop")
	}
	if s.runtime != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), startTimeout)
	defer cancel()
	go s.cancelWhenUnwanted(ctx, cancel)
	rt, err := s.startRuntime(ctx)
	if err == nil {
		s.news = append(s.news, rt.notes...)
		s.d.locked(func() {
			if s.runtime = rt; !s.stopping {
				s.farewell = ""
			}
		})
	}
	return err
}

// cancelWhenUnwanted gives up a start for which no job waits any more.
func (s *session) cancelWhenUnwanted(ctx context.Context, cancel func()) {
	defer cancel()
	s.d.mu.Lock()
	defer s.d.mu.Unlock()
	for len(s.queued) > 0 && s.wake.wait(ctx, &s.d.mu) == nil {
	}
}

// blocked says why a job should not queue here: the running one waits for a
// person who is not looking.
func (s *session) blocked() string {
	if j := s.running; j != nil && j.asking != nil && j.asking.asker == nil {
		return fmt.Sprintf("job %s %s\nThen collect it with: cuad wait %[1]s", j.ID, j.asking.instructions())
	}
	return ""
}

func (s *session) status() sessionStatus {
	status := sessionStatus{Name: s.name, Runtime: s.kind, Profile: s.config.Browser.Profile, Queued: len(s.queued)}
	if s.runtime != nil {
		status.PID = s.runtime.pid
	}
	if s.running != nil {
		status.Running = s.running.ID
	}
	for _, p := range s.granted {
		status.Grants = append(status.Grants, p.String())
	}
	return status
}

// swapEndReason stores why s ended, for the next session of its name, and
// returns what was stored before. A live session's farewell is the one that
// holds if its daemon dies.
func (d stateDir) swapEndReason(s *session, why string) (earlier string) {
	path := filepath.Join(d.endReasons(), fmt.Sprintf("%x", sha256.Sum256([]byte(string(s.kind)+" "+s.name)))[:32])
	data, _ := os.ReadFile(path)
	if why == "" {
		os.Remove(path)
	} else if err := writePrivate(path, []byte(why)); err != nil {
		slog.Warn("cannot record a session", "error", err)
	}
	all := filesByAge(d.endReasons())
	for _, old := range all[:max(0, len(all)-keptEndReasons)] {
		os.Remove(old)
	}
	return string(data)
}

const keptEndReasons = 200
