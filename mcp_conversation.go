package main

import (
	"slices"
	"sync"
)

// A conversation is what this connection knows about one of the daemon's sessions.
type conversation struct {
	ownsSession bool // the session ends with this connection, since the user did not name it

	// joining is held while the daemon is asked for the lease or told of a turn's end. Only calls of this conversation
	// take it, and their scripts must not be sent before either of those is done.
	joining sync.Mutex
	lease   *daemonLease
	turn    string // the host's id of the agent's current turn

	mu        sync.Mutex // is never held over a wait
	cancelled []*mcpJob  // the host has not been told how these ended
}

// conversationOf returns the conversation of c's session, and begins it if there is none.
func (s *mcpServer) conversationOf(c *client) *conversation {
	s.mu.Lock()
	defer s.mu.Unlock()
	name := c.requested.Session
	if s.conversations[name] == nil {
		s.conversations[name] = &conversation{ownsSession: s.client.requested.Session == ""}
	}
	return s.conversations[name]
}

func (s *mcpServer) hasConversation(name string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.conversations[name] != nil
}

// forgetConversation drops a conversation and its lease. It does not wait for the daemon to end the session.
func (s *mcpServer) forgetConversation(name string) {
	s.mu.Lock()
	conv := s.conversations[name]
	delete(s.conversations, name)
	s.mu.Unlock()
	if conv == nil {
		return
	}
	if held := conv.detachLease(); held != nil {
		held.conn.Close()
	}
}

// join ties c's session to this connection. If the host has begun another turn, it also ends the last one.
func (conv *conversation) join(c *client, turn string) {
	conv.joining.Lock()
	defer conv.joining.Unlock()
	needsLease := conv.ownsSession && (conv.lease == nil || isClosed(conv.lease.ended))
	if needsLease && c.requested.check() == nil {
		// If this fails, the request that follows fails too, and says why.
		conv.lease, _ = c.takeLease(c.requested.Session)
	}
	if conv.turn != "" && conv.turn != turn {
		_, _ = c.control(opEndTurn, turnStop) // without a daemon there is no turn to end
	}
	conv.turn = turn
}

// end returns once the daemon has ended the session, if that is tied to this connection.
func (conv *conversation) end() {
	if held := conv.detachLease(); held != nil {
		held.release()
	}
}

// detachLease hands the lease to the caller. It returns nil if there is none.
func (conv *conversation) detachLease() *daemonLease {
	conv.joining.Lock()
	defer conv.joining.Unlock()
	held := conv.lease
	conv.lease = nil
	return held
}

// addCancelled leaves a job for the next call to tell of, because the host throws a cancelled call's result away.
func (conv *conversation) addCancelled(j *mcpJob) {
	conv.mu.Lock()
	defer conv.mu.Unlock()
	conv.cancelled = append(conv.cancelled, j)
}

// cancelledJobs returns the jobs that have yet to be told of. They may not have ended.
func (conv *conversation) cancelledJobs() []*mcpJob {
	conv.mu.Lock()
	defer conv.mu.Unlock()
	return slices.Clone(conv.cancelled)
}

// takeCancelNotes says how each cancelled job that is done has ended. It tells of each only once.
func (conv *conversation) takeCancelNotes() []string {
	conv.mu.Lock()
	defer conv.mu.Unlock()
	var notes []string
	var running []*mcpJob
	for _, j := range conv.cancelled {
		if isClosed(j.done) {
			notes = append(notes, "about the call that was cancelled: "+j.ending())
		} else {
			running = append(running, j)
		}
	}
	conv.cancelled = running
	return notes
}
