package main

import "slices"

// An indexTable gives out a tab's indices, and remembers which document each belongs to.
// No index is given out twice.
type indexTable struct {
	next   int
	floor  int // those below it are of earlier pages
	ranges []indexRange
}

// An indexRange is a run of indices that were given out in one document.
type indexRange struct {
	from, to int
	frame    *frame // nil for a dialog's
	world    world  // the document's isolated one
}

// lostIndices is how many are skipped after a walk whose answer did not come.
// The page may yet give out indices that nobody will hear of.
const lostIndices = 1_000_000

// beginWalk makes all earlier indices those of a previous page, if the tab has a new top document.
func (table *indexTable) beginWalk(top *document) {
	if len(table.ranges) == 0 || table.ranges[0].world != top.isolated {
		table.floor = table.next
		table.ranges = nil
	}
}

// record notes that a document has given out the indices up to next.
func (table *indexTable) record(d *document, next int) {
	last := len(table.ranges) - 1
	switch {
	case last >= 0 && table.ranges[last].world == d.isolated:
		table.ranges[last].to = next
	case next > table.next:
		table.ranges = append(table.ranges, indexRange{table.next, next, d.frame, d.isolated})
	}
	table.next = next
}

// reserve gives out count indices for a dialog, and returns the first.
func (table *indexTable) reserve(count int) int {
	first := table.next
	table.next += count
	table.ranges = append(table.ranges, indexRange{from: first, to: table.next})
	return first
}

// frameOf returns the frame in whose present document an index was given out.
func (table *indexTable) frameOf(t *tab, index int) (*frame, error) {
	i := slices.IndexFunc(table.ranges, func(r indexRange) bool { return index >= r.from && index < r.to })
	if i < 0 && (index < 0 || index >= table.floor) {
		return nil, errStale(index, "no observation of this tab has shown it")
	}
	var isCurrent bool
	if i >= 0 && table.ranges[i].frame != nil {
		t.withLock(func() { isCurrent = table.ranges[i].frame.isolated == table.ranges[i].world })
	}
	if !isCurrent {
		return nil, vendorErrorf("Accessibility element %d belongs to a previous page; observe again", index)
	}
	return table.ranges[i].frame, nil
}
