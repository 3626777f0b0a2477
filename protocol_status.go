package main

import (
	"fmt"
	"strings"
	"time"
)

// What the daemon reports of itself and of its sessions.

type daemonStatus struct {
	Running   bool            `json:"running"`
	PID       int             `json:"pid,omitempty"`
	Version   string          `json:"version,omitempty"`
	Stay      bool            `json:"stay,omitempty"`
	Since     time.Time       `json:"since,omitzero"`
	StartedBy string          `json:"started_by,omitempty"`
	StateDir  string          `json:"state_dir"`
	Dialog    string          `json:"dialog,omitempty"` // The daemon can ask a person with this program.
	Guarded   []string        `json:"guarded,omitempty"`
	Sessions  []sessionStatus `json:"sessions"`
	Pending   []approval      `json:"pending"`
}

func (s *daemonStatus) String() string {
	lifetime := "leaves with its last session"
	if s.Stay {
		lifetime = "stays until `cuad stop --all`"
	}
	return fmt.Sprintf("daemon %s, pid %d, started by %s, %s", s.Version, s.PID, s.StartedBy, lifetime)
}

type sessionStatus struct {
	Name    string      `json:"name"`
	Runtime runtimeKind `json:"runtime"`
	PID     int         `json:"pid,omitempty"`
	Profile string      `json:"profile,omitempty"`
	Running string      `json:"running,omitempty"` // This is the id of the running job.
	Queued  int         `json:"queued"`
	Grants  []string    `json:"grants,omitempty"`
}

// A usedApp is an app that a session has used in the current turn.
type usedApp struct {
	ID   string `json:"id"`
	Name string `json:"name,omitempty"`
}

func (a usedApp) named(idOrName string) bool {
	return strings.EqualFold(a.ID, idOrName) || strings.EqualFold(a.Name, idOrName)
}

func describeUsedApps(apps []usedApp) []string {
	if len(apps) == 0 {
		return []string{"no app has been used in this turn"}
	}
	var lines []string
	for _, used := range apps {
		lines = append(lines, oneLine(strings.TrimSpace(used.ID+"  "+used.Name)))
	}
	return lines
}
