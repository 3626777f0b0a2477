package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// choreTimeout bounds a turn end or a reset; the vendor gives its handlers 5 s.
const choreTimeout = 6 * time.Second

// steer applies a control request to the sessions that it names.
func (d *daemon) steer(req daemonRequest) (answer daemonReply, err error) {
	sessions := slices.DeleteFunc(d.allSessions(), func(s *session) bool {
		return s.name != req.Session || req.Runtime != "" && req.Runtime != runtimeAuto && s.kind != req.Runtime
	})
	var each func(*session) string
	switch req.Op {
	case opStop:
		d.stopSessions(sessions, "")
		each = func(*session) string { return "stopped" }
	case opReset:
		each = (*session).reset
	case opEndTurn:
		each = func(s *session) string { return s.requestTurnEnd(req.Subject) }
	case opModules:
		each = func(s *session) string { return s.addModules(req.Subject) }
	case opHandshake:
		each = (*session).handshake
	case opApps:
		for _, s := range sessions {
			answer.Apps = append(answer.Apps, s.heldApps()...)
		}
		return answer, nil
	case opRelease:
		each = func(s *session) string { return s.release(req.Subject) }
	default:
		return answer, fmt.Errorf("the daemon (cuad %s) does not know the request %q", thisBuild().Version, req.Op)
	}
	for _, s := range sessions {
		answer.Text = append(answer.Text, fmt.Sprintf("session %s (%s): %s", s.name, s.kind, each(s)))
	}
	if len(sessions) == 0 {
		answer.Text = []string{fmt.Sprintf("session %s is not running", req.Session)}
	}
	return answer, nil
}

// stopSessions returns once their processes are gone. A farewell tells the next
// session of each name why; it is empty when the user asked.
func (d *daemon) stopSessions(sessions []*session, farewell string) {
	why := errStopped
	if farewell != "" {
		why = fmt.Errorf("%w because %s", errStopped, farewell)
	}
	d.locked(func() {
		for _, s := range sessions {
			if !s.stopping {
				s.stopping, s.farewell = true, farewell
			}
			s.interruptAll(why)
		}
	})
	for _, s := range sessions {
		<-s.gone
	}
}

var (
	errStopped = errors.New("the session was stopped")
	errReset   = errors.New("the session was reset")
)

func (s *session) interruptAll(why error) {
	for _, j := range slices.Clone(s.queued) {
		s.d.interrupt(j, why)
	}
	if j := s.running; j != nil {
		s.d.interrupt(j, why)
		if s.kind != runtimeBuiltin {
			go s.runtime.kill() // also when a cancel has already let the job run on
		}
	}
	s.wake.notify()
}

// schedule has the session's goroutine do chore before the next job, and
// returns a function that waits for what the chore has to say.
func (s *session) schedule(chore func() string) (wait func() string) {
	said := make(chan string, 1)
	s.chores = append(s.chores, func() { said <- chore() })
	s.wake.notify()
	return func() string {
		select {
		case text := <-said:
			return text
		case <-s.gone:
			return "ended"
		}
	}
}

func (s *session) reset() string {
	s.d.mu.Lock()
	s.interruptAll(errReset)
	wait := s.schedule(func() string {
		if s.runtime != nil {
			s.endTurn(turnInterrupt, false) // first: a reset can lose the vendor's cleanup hooks
			if err := s.runtime.tool(context.Background(), "js_reset", struct{}{}); err == nil {
				return "reset; " + variablesLost.String()
			}
			s.loseRuntime("its runtime did not answer a reset")
		}
		return "reset; " + allLost.String()
	})
	s.d.mu.Unlock()
	return wait()
}

// afterJob does chore at once, or says that it will follow the running job.
func (s *session) afterJob(chore func() string) string {
	s.d.mu.Lock()
	wait, busy := s.schedule(chore), s.running != nil || s.runtime == nil
	s.d.mu.Unlock()
	if busy {
		return "will be done when the running job ends"
	}
	return wait()
}

func (s *session) requestTurnEnd(event string) string {
	if !slices.Contains([]string{turnInterrupt, "SubagentStop"}, event) {
		event = turnStop
	}
	return s.afterJob(func() string { return s.endTurn(event, true) })
}

// spareTab keeps the vendor's runtime from closing the tab that the agent works in.
const spareTab = "await globalThis.CUATAB?.markHandoff?.()"

// endTurn is tried once more before the next job if it fails. Either way that
// job gets a new turn id, since the vendor refuses one that has ended.
func (s *session) endTurn(event string, spare bool) string {
	s.d.locked(func() { s.apps = nil })
	if s.runtime == nil || s.turn == "" {
		return "no turn was open"
	}
	ctx, cancel := context.WithTimeout(context.Background(), choreTimeout)
	defer cancel()
	retried := s.turnOver != ""
	if spare && !retried && s.kind != runtimeBuiltin {
		_, _ = s.runtime.js(ctx, jsCall{code: spareTab, timeout: choreTimeout, turn: s.turn}) // the tab may be gone
	}
	err := s.runtime.tool(ctx, "turn_ended", turnEnd{event, s.id, s.turn})
	if err != nil && !retried {
		s.turnOver = event
		return fmt.Sprintf("the turn's cleanup failed, and is tried again before the next job: %v", err)
	}
	s.d.locked(func() { s.turn, s.turnOver = "", "" })
	return "turn ended"
}

func (s *session) addModules(folder string) string {
	return s.afterJob(func() string {
		if s.runtime == nil {
			return "no runtime is running"
		}
		if err := s.runtime.tool(context.Background(), "js_add_node_module_dir", moduleDir{folder}); err != nil {
			return err.Error()
		}
		return "added " + strings.TrimSuffix(folder, "/")
	})
}

// handshake says what the runtime said of itself.
func (s *session) handshake() string {
	return s.afterJob(func() string {
		if s.runtime == nil {
			return "no runtime is running"
		}
		ctx, cancel := context.WithTimeout(context.Background(), choreTimeout)
		defer cancel()
		var names []string
		for tool, err := range s.runtime.client.Tools(ctx, nil) {
			if err != nil {
				return fmt.Sprintf("it does not list its tools: %v", err)
			}
			names = append(names, tool.Name)
		}
		hello := s.runtime.client.InitializeResult()
		return fmt.Sprintf("%s %s, protocol %s, tools %s", hello.ServerInfo.Name, hello.ServerInfo.Version, hello.ProtocolVersion, strings.Join(names, ", "))
	})
}
