package main

import (
	"errors"
	"fmt"
	"slices"
)

func (s *session) hold(id, name string) {
	released := slices.ContainsFunc(s.released, permission{kindApp, id}.same)
	if id != "" && !slices.ContainsFunc(s.apps, func(a usedApp) bool { return a.named(id) }) && (name != "" || !released) {
		s.apps = append(s.apps, usedApp{id, name})
	}
}

// askLCU uses lcu's control socket, if the session has one and a turn is open.
func (s *session) askLCU(kind, app string) (result lcuResult, err error) {
	var socket string
	req := lcuRequest{Type: kind, App: app}
	s.d.locked(func() {
		if s.runtime != nil && s.turn != "" {
			socket, req.turnMetadata = s.runtime.control, turnMetadata{s.id, s.turn}
		}
	})
	if !exists(socket) {
		return result, errNoControl
	}
	return askLCU(socket, req)
}

var errNoControl = errors.New("the runtime has no way to be told")

func (s *session) heldApps() []usedApp {
	status, _ := s.askLCU("status", "") // it adds to what cuad has seen for itself
	s.d.mu.Lock()
	defer s.d.mu.Unlock()
	for _, app := range status.ComputerUse.Active {
		s.hold(app.ID, app.Name)
	}
	return slices.Clone(s.apps)
}

// release makes the next use of an app need a person, whatever the grants.
func (s *session) release(what string) string {
	held := s.heldApps()
	app, said := permission{kindApp, what}, fmt.Sprintf("%s is not in use; under that id, its next use needs a person", what)
	if i := slices.IndexFunc(held, func(a usedApp) bool { return a.named(what) }); i >= 0 {
		app.Subject, said = held[i].ID, fmt.Sprintf("released %s; its next use needs a person", held[i].ID)
	}
	s.d.locked(func() {
		s.apps = slices.DeleteFunc(s.apps, func(a usedApp) bool { return a.named(app.Subject) })
		s.released = append(slices.DeleteFunc(s.released, app.same), app)
		if j := s.running; j != nil {
			j.once = slices.DeleteFunc(j.once, app.same)
		}
	})
	s.d.audit.record(auditEntry{Event: "release", Session: s.name, Runtime: s.kind, Asked: shortLine(app.String(), 200)})
	if _, err := s.askLCU("stop", app.Subject); err != nil && s.kind != runtimeBuiltin {
		said += fmt.Sprintf("; the vendor's in-use indicator may stay (%v)", err)
	}
	return said
}
