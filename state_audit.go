package main

import (
	"errors"
	"log/slog"
	"os"
	"sync"
	"time"
)

// The auditLog log has each session's start and end and each decision. It holds no
// script and no page text. The daemon and the commands that change grants both
// append to it, so it is opened for each entry.
type auditLog struct {
	mu   sync.Mutex
	path string
}

// maxAuditFile bounds the log, which keeps one full file beside the current one.
const maxAuditFile = 1 << 20

type auditEntry struct {
	Time    time.Time   `json:"time"`
	Event   string      `json:"event"`
	Session string      `json:"session,omitempty"`
	Runtime runtimeKind `json:"runtime,omitempty"`
	Asked   string      `json:"asked,omitempty"`
	By      decider     `json:"by,omitempty"`
	Detail  string      `json:"detail,omitempty"`
}

func (e auditEntry) intact() bool { return e.Event != "" }

func newAudit(state stateDir) *auditLog { return &auditLog{path: state.audit()} }

// newHostAudit is for what agent hosts report. Any client may write there at
// will, so it is a file of its own, where a flood pushes out no decision.
func newHostAudit(state stateDir) *auditLog { return &auditLog{path: state.hostAudit()} }

func (a *auditLog) older() string { return a.path + ".1" }

func (a *auditLog) record(entry auditEntry) {
	a.mu.Lock()
	defer a.mu.Unlock()
	entry.Time = time.Now()
	if info, err := os.Stat(a.path); err == nil && info.Size() > maxAuditFile {
		_ = os.Rename(a.path, a.older()) // tried again at the next entry
	}
	f, err := os.OpenFile(a.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err == nil {
		_, err = f.Write(freshLine(entry))
		err = errors.Join(err, f.Close())
	}
	if err != nil {
		slog.Error("cannot write the audit log", "error", err)
	}
}

func (a *auditLog) entries() []auditEntry {
	return append(readLines[auditEntry](a.older()), readLines[auditEntry](a.path)...)
}

// A decider is who settled a request.
type decider string

const (
	byGuard        decider = "guard"
	byRelease      decider = "release"
	byGrant        decider = "grant"
	byPolicy       decider = "policy"
	byPerson       decider = "person"
	byTimeout      decider = "time-out"
	byInterruption decider = "interruption"
	byCuad         decider = "cuad"
)
