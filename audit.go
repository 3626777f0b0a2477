package main

import (
	"cmp"
	"errors"
	"log/slog"
	"os"
	"slices"
	"sync"
	"time"
)

// The audit log has each session's start and end and each decision. It holds no
// script and no page text. The daemon and the commands that change grants both
// append to it, so it is opened for each entry.
type audit struct {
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

func newAudit(state stateDir) *audit { return &audit{path: state.audit()} }

// newHostAudit is for what agent hosts report. Any client may write there at
// will, so it is a file of its own, where a flood pushes out no decision.
func newHostAudit(state stateDir) *audit { return &audit{path: state.hostAudit()} }

func (a *audit) older() string { return a.path + ".1" }

func (a *audit) record(entry auditEntry) {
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

func (a *audit) entries() []auditEntry {
	return append(readLines[auditEntry](a.older()), readLines[auditEntry](a.path)...)
}

// latest merges the last n entries of two logs. Each keeps its own order, which
// is the true one also where the clock has jumped.
func latest(n int, a, b []auditEntry) []auditEntry {
	merged := []auditEntry{}
	for len(merged) < n && len(a)+len(b) > 0 {
		if len(a) == 0 || len(b) > 0 && b[len(b)-1].Time.After(a[len(a)-1].Time) {
			a, b = b, a
		}
		merged, a = append(merged, a[len(a)-1]), a[:len(a)-1]
	}
	slices.Reverse(merged)
	return merged
}

type logCmd struct {
	N int `arg:"" optional:"" default:"20" help:"How many entries."`
	jsonFlag
}

func (cmd *logCmd) Run(c *client) error {
	entries := latest(cmd.N, newAudit(c.state).entries(), newHostAudit(c.state).entries())
	return cmd.report(entries, func() {
		var rows [][]string
		for _, e := range entries {
			by := ""
			if e.By != "" {
				by = "by " + string(e.By)
			}
			rows = append(rows, []string{e.Time.Local().Format(time.DateTime), e.Session, e.Event, cmp.Or(e.Asked, string(e.Runtime)), by, e.Detail})
		}
		printTable("the log is empty", rows)
	})
}
