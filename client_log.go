package main

import (
	"cmp"
	"slices"
	"time"
)

type logCmd struct {
	N int `arg:"" optional:"" default:"20" help:"How many entries."`
	jsonFlag
}

func (cmd *logCmd) Run(c *client) error {
	entries := mergeAuditLogs(cmd.N, newAudit(c.state).entries(), newHostAudit(c.state).entries())
	return cmd.report(entries, func() {
		var rows [][]string
		for _, entry := range entries {
			when := entry.Time.Local().Format(time.DateTime)
			subject := cmp.Or(entry.Asked, string(entry.Runtime))
			decidedBy := ""
			if entry.By != "" {
				decidedBy = "by " + string(entry.By)
			}
			rows = append(rows, []string{when, entry.Session, entry.Event, subject, decidedBy, entry.Detail})
		}
		printTable("the log is empty", rows)
	})
}

// mergeAuditLogs merges two logs and returns the last n entries.
// It does not sort by time: each log keeps its own order, which is the true one even where the clock has jumped.
func mergeAuditLogs(n int, a, b []auditEntry) []auditEntry {
	merged := []auditEntry{}
	for len(merged) < n && len(a)+len(b) > 0 {
		if endsLater(b, a) {
			a, b = b, a
		}
		last := len(a) - 1
		merged = append(merged, a[last])
		a = a[:last]
	}
	slices.Reverse(merged)
	return merged
}

// endsLater reports whether the last entry of a is later than that of b. Any entry is later than none.
func endsLater(a, b []auditEntry) bool {
	if len(a) == 0 || len(b) == 0 {
		return len(a) > 0
	}
	return a[len(a)-1].Time.After(b[len(b)-1].Time)
}
