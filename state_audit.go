package main

import (
	"errors"
	"log/slog"
	"os"
	"sync"
	"time"
)

// An auditLog has the start and the end of each session, and each decision on access. It holds no script and no
// text from a page. The daemon and the commands that change grants both append to it, so the file is opened anew
// for each entry.
type auditLog struct {
	path    string
	writing sync.Mutex // It keeps this process's entries in order. Nothing but record needs it.
}

// maxAuditFile bounds the log's current file. One full file is kept beside it.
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

// These are the values of an auditEntry's Event.
const (
	auditStart   = "start"
	auditEnd     = "end"
	auditAccept  = "accept"
	auditRefuse  = "refuse"
	auditRelease = "release"
	auditGrants  = "grants"
	auditHost    = "host"
)

// A decider is who or what decided a request.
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

func newAudit(state stateDir) *auditLog { return &auditLog{path: state.audit()} }

// newHostAudit returns the log of what agent hosts report. Any client may write there as much as it likes, so that
// log has files of its own, where a flood cannot push out a decision.
func newHostAudit(state stateDir) *auditLog { return &auditLog{path: state.hostAudit()} }

func (a *auditLog) olderPath() string { return a.path + ".1" }

// record appends an entry, and gives it the present time. A failure is logged, and stops nothing.
func (a *auditLog) record(entry auditEntry) {
	a.writing.Lock()
	defer a.writing.Unlock()
	entry.Time = time.Now()
	if err := a.appendLocked(appendableJSONLine(entry)); err != nil {
		slog.Error("cannot write the audit log", "error", err)
	}
}

func (a *auditLog) appendLocked(line []byte) error {
	if info, err := os.Stat(a.path); err == nil && info.Size() > maxAuditFile {
		_ = os.Rename(a.path, a.olderPath()) // If this fails, the next entry tries again.
	}
	file, err := os.OpenFile(a.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(line)
	return errors.Join(err, file.Close())
}

// entries returns all that the log still has, the oldest first.
func (a *auditLog) entries() []auditEntry {
	return append(readJSONL[auditEntry](a.olderPath()), readJSONL[auditEntry](a.path)...)
}
