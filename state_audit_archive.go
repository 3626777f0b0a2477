package main

import (
	"bytes"
	"cmp"
	"slices"
	"time"
)

// Any caller can add to the audit log without end, by starting sessions or by being refused. So a full archive does
// not drop its oldest entries. It drops repeats, and then the tail of the largest floods.

// auditLifetime is the age after which an entry is the first to give way.
const auditLifetime = 90 * 24 * time.Hour

// An auditWorth says how soon an entry leaves a full archive. The highest leaves first.
type auditWorth int

const (
	auditByPerson auditWorth = iota // No caller can make such an entry at will.
	auditDistinct
	auditRepeated
	auditExpired
)

// An auditBurst is the entries of one kind in one hour.
type auditBurst struct {
	event string
	by    decider
	hour  int64
}

// An archiveLine is an entry with its claim to a place.
type archiveLine struct {
	text  []byte
	index int
	worth auditWorth
	depth int // how many bytes of its burst there are up to its end
}

// archiveOf returns the lines of those entries that fit into maxAuditFile, in their order.
func archiveOf(entries []auditEntry) []byte {
	lines := weighEntries(entries)
	slices.SortFunc(lines, func(a, b archiveLine) int {
		return cmp.Or(cmp.Compare(a.worth, b.worth), cmp.Compare(a.depth, b.depth), cmp.Compare(b.index, a.index))
	})
	kept := make([][]byte, len(lines))
	size := 0
	for _, line := range lines {
		if size += len(line.text); size > maxAuditFile {
			break
		}
		kept[line.index] = line.text
	}
	return bytes.Join(kept, nil)
}

func weighEntries(entries []auditEntry) []archiveLine {
	type statement struct {
		burst         auditBurst
		asked, detail string
	}
	seen := map[statement]bool{}
	burstSizes := map[auditBurst]int{}
	lines := make([]archiveLine, len(entries))
	for i, entry := range entries {
		line := archiveLine{text: jsonLine(entry), index: i}
		burst := auditBurst{entry.Event, entry.By, entry.Time.Truncate(time.Hour).Unix()}
		said := statement{burst, entry.Asked, entry.Detail}
		switch {
		case time.Since(entry.Time) > auditLifetime:
			line.worth = auditExpired
		case entry.needsPerson():
			line.worth = auditByPerson
		case seen[said]:
			line.worth = auditRepeated
		default:
			seen[said] = true
			burstSizes[burst] += len(line.text)
			line.worth = auditDistinct
			line.depth = burstSizes[burst]
		}
		lines[i] = line
	}
	return lines
}

// needsPerson reports whether the entry is a person's yes or a change of the grants. Anyone may revoke a grant,
// but that is recorded only if a person gave it. Anyone may also decline in a person's name.
func (e auditEntry) needsPerson() bool {
	return e.Event == auditGrants || e.Event == auditAccept && e.By == byPerson
}
