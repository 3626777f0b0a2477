package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

func TestAuditLogIsBounded(t *testing.T) {
	dir := t.TempDir()
	log := newAudit(stateDir(dir))
	for i := range 300 {
		log.record(auditEntry{Event: "refuse", Asked: fmt.Sprint(i), Detail: strings.Repeat("x", maxAuditFile/64)})
	}
	var size int64
	for _, file := range orPanic(os.ReadDir(dir)) {
		size += orPanic(file.Info()).Size()
	}
	if size > 3*maxAuditFile+maxAuditFile/16 { // Each of the two newer files may pass its bound by one entry.
		t.Errorf("the log holds %d bytes", size)
	}
	kept := readJSONL[auditEntry](log.path)
	if last := kept[len(kept)-1].Asked; last != "299" {
		t.Errorf("the log ends with entry %s", last)
	}
}

func TestNoisePushesNoDecisionOutOfTheAuditLog(t *testing.T) {
	log := newAudit(stateDir(t.TempDir()))
	padding := strings.Repeat("x", 1000)
	flood := func(round string) {
		for i := range 1500 {
			name := fmt.Sprint(round, i, padding)
			log.record(auditEntry{Event: auditStart, Session: name})
			log.record(auditEntry{Event: auditRefuse, Session: name, Asked: "site https://same.test", By: byPolicy})
			log.record(auditEntry{Event: auditRefuse, Asked: name, By: byPolicy})
			log.record(auditEntry{Event: auditRelease, Asked: name})
		}
	}
	decisions := []auditEntry{
		{Event: auditRefuse, Asked: "decision 1", By: byPolicy},
		{Event: auditAccept, Asked: "decision 2", By: byGrant},
		{Event: auditAccept, Asked: "decision 3", By: byPerson},
		{Event: auditRefuse, Asked: "decision 4", By: byGuard},
		{Event: auditGrants, Asked: "decision 5"},
	}
	var want, got []string
	for i, decision := range decisions {
		log.record(decision)
		want = append(want, decision.Asked)
		if i%2 == 0 {
			flood(decision.Asked[len("decision"):])
		}
	}
	for _, entry := range log.entries() {
		if strings.HasPrefix(entry.Asked, "decision") {
			got = append(got, entry.Asked)
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("the log has %q", got)
	}
}
