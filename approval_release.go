package main

import (
	"errors"
	"fmt"
	"slices"
)

// A session keeps a list of the apps that it has used in the current turn. A user can release one of them, after
// which its next use needs a person, whatever the grants say.

// The requests that lcu's control socket takes.
const (
	lcuListApps = "status"
	lcuStopApp  = "stop"
)

var errNoControlSocket = errors.New("the runtime has no way to be told")

// markInUseLocked adds an app to the list. An app without a name comes from the result of a job, which may have
// used it before a release, so that does not put a released app back.
func (a *sessionAccess) markInUseLocked(added usedApp) {
	if added.ID == "" || slices.ContainsFunc(a.appsInUse, func(used usedApp) bool { return used.named(added.ID) }) {
		return
	}
	if added.Name == "" && slices.ContainsFunc(a.released, permission{Kind: kindApp, Subject: added.ID}.same) {
		return
	}
	a.appsInUse = append(a.appsInUse, added)
}

// appsInUse returns the apps that the daemon has seen in use, and any more that lcu knows of.
func (s *session) appsInUse() []usedApp {
	status, _ := s.askLCU(lcuRequest{Type: lcuListApps}) // Without lcu, the daemon's own list is all that there is.
	s.daemon.mu.Lock()
	defer s.daemon.mu.Unlock()
	for _, active := range status.ComputerUse.Active {
		s.access.markInUseLocked(usedApp{ID: active.ID, Name: active.Name})
	}
	return slices.Clone(s.access.appsInUse)
}

// release makes the next use of an app need a person, and returns a line for the user.
func (s *session) release(idOrName string) string {
	released := permission{Kind: kindApp, Subject: idOrName}
	report := fmt.Sprintf("%s is not in use; under that id, its next use needs a person", idOrName)
	inUse := s.appsInUse()
	if i := slices.IndexFunc(inUse, func(used usedApp) bool { return used.named(idOrName) }); i >= 0 {
		released.Subject = inUse[i].ID
		report = fmt.Sprintf("released %s; its next use needs a person", released.Subject)
	}
	s.markReleased(released)
	s.record(auditEntry{Event: auditRelease, Asked: shortLine(released.String(), maxAuditSubject)})

	_, err := s.askLCU(lcuRequest{Type: lcuStopApp, App: released.Subject})
	if err != nil && s.driver.showsAppsInUse() {
		report += fmt.Sprintf("; the vendor's in-use indicator may stay (%v)", err)
	}
	return report
}

func (s *session) markReleased(released permission) {
	s.daemon.mu.Lock()
	defer s.daemon.mu.Unlock()
	access := &s.access
	isReleased := func(used usedApp) bool { return used.named(released.Subject) }
	access.appsInUse = slices.DeleteFunc(access.appsInUse, isReleased)
	access.released = slices.DeleteFunc(access.released, released.same)
	access.released = append(access.released, released)
	if s.running != nil {
		s.running.granted = slices.DeleteFunc(s.running.granted, released.same)
	}
}

// askLCU sends a request about the current turn to lcu's control socket. It fails with errNoControlSocket if the
// runtime has no such socket, or if no turn is open.
func (s *session) askLCU(req lcuRequest) (lcuResult, error) {
	var socket string
	s.daemon.withLock(func() {
		if s.child != nil && s.turn != "" {
			socket = s.child.plan.control
			req.turnMetadata = turnMetadata{Session: s.id, Turn: s.turn}
		}
	})
	if !exists(socket) {
		return lcuResult{}, errNoControlSocket
	}
	return askLCU(socket, req)
}
