package main

import (
	"fmt"
	"os"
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
	if size > 2*maxAuditFile+maxAuditFile/16 { // Each of the two files may pass its bound by one entry.
		t.Errorf("the log holds %d bytes", size)
	}
	kept := readJSONL[auditEntry](log.path)
	if last := kept[len(kept)-1].Asked; last != "299" {
		t.Errorf("the log ends with entry %s", last)
	}
}
