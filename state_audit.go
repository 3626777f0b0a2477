package main

import (
	"errors"
	"log/slog"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// An auditLog has the start and the end of each session, and each decision on access. It holds no script and no
// text from a page. The daemon and the commands that change grants both append to it, so the file is opened anew
// for each entry.
type auditLog struct {
	path    string
	writing sync.Mutex // It keeps this process's entries in order. Nothing but record needs it.
}

// maxAuditFile bounds each of a log's three files: the current one, the last full one, and the archive.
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

func (a *auditLog) olderPath() string   { return a.path + ".1" }
func (a *auditLog) archivePath() string { return a.path + ".2" }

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
	if a.isFull() {
		a.rotate()
	}
	file, err := os.OpenFile(a.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(line)
	return errors.Join(err, file.Close())
}

func (a *auditLog) isFull() bool {
	info, err := os.Stat(a.path)
	return err == nil && info.Size() > maxAuditFile
}

// rotate moves the last full file into the archive, and the current one into its place.
// If another process is doing so, or a step fails, the next entry tries again.
func (a *auditLog) rotate() {
	lock, err := flock(a.path, os.O_RDONLY, unix.LOCK_EX|unix.LOCK_NB)
	if err != nil {
		return
	}
	defer lock.Close()
	if !a.isFull() {
		return
	}
	if older := readJSONL[auditEntry](a.olderPath()); len(older) > 0 {
		archive := archiveOf(append(readJSONL[auditEntry](a.archivePath()), older...))
		if err := writeAtomic(a.archivePath(), archive, 0o600); err != nil {
			slog.Error("cannot archive the audit log", "error", err)
			return
		}
	}
	_ = os.Rename(a.path, a.olderPath())
}

// entries returns all that the log still has, the oldest first.
func (a *auditLog) entries() []auditEntry {
	var all []auditEntry
	for _, path := range []string{a.archivePath(), a.olderPath(), a.path} {
		all = append(all, readJSONL[auditEntry](path)...)
	}
	return all
}
