package main

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
)

// A session's start and end are in the audit log. If it ends without being asked to, the reason is also kept in a
// file, so that the next session of that name can tell its caller why the variables are gone.

const (
	keptEndReasons = 200

	// endReasonHashBytes is how much of a hash names the file of a session, whose own name may be any text.
	endReasonHashBytes = 16
)

// An endReason says why a session or its runtime child ended. It is zero if the user asked for the end.
type endReason struct {
	summary string // It is in cuad's own words.
	detail  string // It may quote a dying runtime, so it stays out of the audit log.
}

func (r endReason) isZero() bool { return r == endReason{} }

func (r endReason) String() string {
	if r.detail == "" {
		return r.summary
	}
	return r.summary + ": " + r.detail
}

// record adds an entry about this session to the audit log.
func (s *session) record(entry auditEntry) {
	entry.Session = s.name
	entry.Runtime = s.kind
	recordBriefly(s.daemon.audit, entry)
}

func (s *session) recordStart() {
	s.record(auditEntry{Event: auditStart})
	// While the session lives, its file holds the reason that is true if it never gets to record another.
	if earlier := s.swapEndReason(endReason{summary: "its daemon died"}); earlier != "" {
		s.noteForNextJob(fmt.Sprintf("this is a new session: the earlier one ended because %s; %s", earlier, allLost))
	}
}

func (s *session) recordEnd() {
	var reason endReason
	s.daemon.withLock(func() { reason = s.endReason })
	s.swapEndReason(reason)
	s.record(auditEntry{Event: auditEnd, Detail: cmp.Or(reason.summary, "stopped")})
}

// swapEndReason stores reason in the session's file, and returns the text that was there before.
func (s *session) swapEndReason(reason endReason) string {
	hash := sha256.Sum256([]byte(string(s.kind) + " " + s.name))
	path := filepath.Join(s.daemon.state.endReasons(), hex.EncodeToString(hash[:endReasonHashBytes]))
	var earlier []byte
	finished := runBriefly("recording why a session ends", func() {
		earlier, _ = os.ReadFile(path) // Most sessions have no predecessor that left a file.
		writeEndReason(path, reason)
	})
	if !finished {
		return ""
	}
	return string(earlier)
}

// writeEndReason also removes the oldest reasons of other sessions.
func writeEndReason(path string, reason endReason) {
	if reason.isZero() {
		os.Remove(path)
	} else if err := writePrivate(path, []byte(reason.String())); err != nil {
		slog.Warn("cannot record a session", "error", err)
	}
	files := filesByAge(filepath.Dir(path))
	excess := max(0, len(files)-keptEndReasons)
	for _, old := range files[:excess] {
		os.Remove(old)
	}
}
