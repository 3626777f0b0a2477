package main

import (
	"fmt"
	"slices"
	"sync"
)

// The grants that last for a session or for a job are kept in memory. This file gives them and takes them back.

// grantLocked remembers a person's yes. One that lasts for ever is in approvals.toml by now.
func (s *session) grantLocked(j *job, granted permission, lasts scope) {
	if lasts != scopeOnce {
		s.access.released = slices.DeleteFunc(s.access.released, granted.same)
	}
	switch {
	case lasts == scopeSession:
		s.access.granted = append(s.access.granted, granted)
	case lasts == scopeOnce && (granted.Kind == kindApp || granted.Kind == kindRead):
		// A runtime asks for an app at every click, and for each file of a package, so "once" means one job.
		j.granted = append(j.granted, granted)
	}
}

// grantsStamp changes whenever an approval that a runtime remembers may no longer hold.
func (s *session) grantsStamp() string {
	stamp := fileStamp(grantsFile())
	s.daemon.mu.Lock()
	defer s.daemon.mu.Unlock()
	return fmt.Sprintf("%s, revocation %d", stamp, s.access.revocations)
}

// revoke takes back what any session or running job was granted on the subject, and tells the runtimes.
// It returns lines for the user.
func (d *daemon) revoke(subject string) []string {
	revoked, err := parseGrant(subject)
	if err != nil {
		return nil // Nothing can have been granted under such a name, and the client has said what is wrong with it.
	}
	sessions := d.selectSessions(everySession)
	notes := make([][]string, len(sessions))
	var revoking sync.WaitGroup
	for i, s := range sessions {
		revoking.Go(func() { notes[i] = s.revoke(revoked, subject) })
	}
	revoking.Wait()
	return slices.Concat(notes...)
}

func (s *session) revoke(revoked grant, subject string) (notes []string) {
	// Matching a folder reads the file system, so it is done on a copy, outside the mutex.
	covered := slices.DeleteFunc(s.permissions(), func(p permission) bool { return !revocationCovers(revoked, p) })
	hadGrant, child := s.dropPermissions(covered)
	warning := s.driver.revoke(child, revoked)
	if hadGrant {
		notes = append(notes, fmt.Sprintf("session %s: revoked %s", s.name, subject))
		s.record(auditEntry{Event: auditGrants, Detail: "revoke " + shortLine(subject, maxAuditSubject)})
	}
	if warning != "" {
		notes = append(notes, fmt.Sprintf("session %s: %s", s.name, warning))
	}
	return notes
}

// permissions returns a copy of what the session and its running job were granted.
func (s *session) permissions() []permission {
	s.daemon.mu.Lock()
	defer s.daemon.mu.Unlock()
	if s.running == nil {
		return slices.Clone(s.access.granted)
	}
	return slices.Concat(s.access.granted, s.running.granted)
}

// dropPermissions reports whether the session itself had any of them. It also returns the runtime child that may
// still remember them, or nil.
func (s *session) dropPermissions(dropped []permission) (hadGrant bool, child *runtimeChild) {
	isDropped := func(p permission) bool { return slices.Contains(dropped, p) }
	s.daemon.mu.Lock()
	defer s.daemon.mu.Unlock()
	hadGrant = slices.ContainsFunc(s.access.granted, isDropped)
	s.access.granted = slices.DeleteFunc(s.access.granted, isDropped)
	s.access.revocations++
	if s.running != nil {
		s.running.granted = slices.DeleteFunc(s.running.granted, isDropped)
	}
	return hadGrant, s.child
}

// revocationCovers reports whether revoking a grant takes p back. The user may name p as `cuad allow` lists it, or
// by its site, or by any lasting grant that would cover p or its site.
func revocationCovers(revoked grant, p permission) bool {
	if revoked.key == keyDownloads {
		return p.Kind == kindDownload && (p.Subject == revoked.value || p.Subject == guessOrigin(revoked.value))
	}
	if p.String() == revoked.value || p.Subject != "" && p.Subject == guessOrigin(revoked.value) {
		return true
	}
	var onlyRevoked grants
	onlyRevoked.set(revoked, true)
	wouldGrant := func(asked permission) bool {
		return onlyRevoked.keyGranting(accessRequest{permission: asked}, false) != ""
	}
	return wouldGrant(p) || wouldGrant(permission{Kind: kindSite, Subject: p.Subject})
}
