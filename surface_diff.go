package main

import (
	"fmt"
	"maps"
	"slices"
	"sort"
	"strconv"
	"strings"
)

// An index belongs to one node and is never reused. So a diff compares nodes by their indices,
// however far apart the changes lie.

// A diff lists what differs between two trees.
type diff struct {
	removed []int // indices, in rising order
	edits   []edit
}

// An edit is a node that is new, reads differently, or has moved.
type edit struct {
	placedNode
	added bool
}

// isNew marks a node that has no place in the earlier tree.
const isNew = -1

func diffNodes(g *grammar, before, after []placedNode) diff {
	unmatched := make(map[int]int, len(before)) // from an index to its position in before
	for i, n := range before {
		unmatched[n.index] = i
	}
	earlier := make([]int, len(after)) // each node's position in before
	for i, n := range after {
		at, existed := unmatched[n.index]
		if !existed {
			at = isNew
		}
		earlier[i] = at
		delete(unmatched, n.index)
	}

	changes := diff{removed: slices.Sorted(maps.Keys(unmatched))}
	keptOrder := longestRise(earlier)
	oldParents, newParents := parents(before), parents(after)
	for i, n := range after {
		at := earlier[i]
		unchanged := keptOrder[i] &&
			g.text(before[at].node) == g.text(n.node) &&
			indexAt(before, oldParents[at]) == indexAt(after, newParents[i])
		if !unchanged {
			changes.edits = append(changes.edits, edit{n, at == isNew})
		}
	}
	return changes
}

func indexAt(nodes []placedNode, position int) int {
	if position == noParent {
		return noParent
	}
	return nodes[position].index
}

// longestRise marks a longest rising subsequence of the positions, leaving out the new nodes.
// Those nodes have kept their order, so the fewest count as moved.
func longestRise(positions []int) []bool {
	const start = -1
	var ends []int // ends[n] is where the best subsequence of n+1 positions ends
	previous := make([]int, len(positions))
	for i, position := range positions {
		if position == isNew {
			continue
		}
		length := sort.Search(len(ends), func(n int) bool { return positions[ends[n]] >= position })
		previous[i] = start
		if length > 0 {
			previous[i] = ends[length-1]
		}
		if length == len(ends) {
			ends = append(ends, i)
		} else {
			ends[length] = i
		}
	}

	marked := make([]bool, len(positions))
	if len(ends) == 0 {
		return marked
	}
	for i := ends[len(ends)-1]; i != start; i = previous[i] {
		marked[i] = true
	}
	return marked
}

// These sentences are the vendor's, since scripts look for them.
const (
	noChange    = "There has been no change in the accessibility tree.\n"
	diffHeading = "The following is a diff from the previous accessibility tree with ~ and + representing " +
		"changed and added elements, respectively. Removed elements are summarized by ID range.\n"
)

func (d diff) write(to *strings.Builder, g *grammar) {
	if len(d.removed) == 0 && len(d.edits) == 0 {
		to.WriteString(noChange)
		return
	}
	to.WriteString(diffHeading)
	if len(d.removed) > 0 {
		to.WriteString("Removed element IDs: " + describeRanges(d.removed) + "\n")
	}
	for _, e := range d.edits {
		if e.added {
			to.WriteByte('+')
		} else {
			to.WriteByte('~')
		}
		g.writeLine(to, e.placedNode)
	}
}

// describeRanges writes rising numbers as in "3-5, 12".
func describeRanges(numbers []int) string {
	var ranges []string
	for len(numbers) > 0 {
		length := 1
		for length < len(numbers) && numbers[length] == numbers[0]+length {
			length++
		}
		if length == 1 {
			ranges = append(ranges, strconv.Itoa(numbers[0]))
		} else {
			ranges = append(ranges, fmt.Sprintf("%d-%d", numbers[0], numbers[length-1]))
		}
		numbers = numbers[length:]
	}
	return strings.Join(ranges, ", ")
}
