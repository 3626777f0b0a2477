package main

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// plainGrammar writes a node as its role.
var plainGrammar = &grammar{roleWord: func(n *node) string { return n.role }}

// drawTree draws a tree whose root is 0, and whose other indices are among a few.
func drawTree(t *rapid.T, label string) []placedNode {
	nodes := []placedNode{{node: &node{role: "root"}}}
	for _, index := range rapid.SliceOfDistinct(rapid.IntRange(1, 14), rapid.ID).Draw(t, label) {
		depth := rapid.IntRange(1, nodes[len(nodes)-1].depth+1).Draw(t, "depth")
		role := rapid.SampledFrom([]string{"a", "a", "b"}).Draw(t, "role")
		nodes = append(nodes, placedNode{&node{index: index, role: role}, depth})
	}
	return nodes
}

func printedDiff(before, after []placedNode) string {
	var printed strings.Builder
	diffNodes(plainGrammar, before, after).write(&printed, plainGrammar)
	return printed.String()
}

func rolesByIndex(nodes []placedNode) map[int]string {
	roles := map[int]string{}
	for _, n := range nodes {
		roles[n.index] = n.role
	}
	return roles
}

// readDiff applies a printed diff to the roles, as an agent would. It returns the indices that have a line.
func readDiff(t *rapid.T, printed string, roles map[int]string) (listed []int) {
	for line := range strings.Lines(printed) {
		if ranges, ok := strings.CutPrefix(strings.TrimSpace(line), "Removed element IDs: "); ok {
			for span := range strings.SplitSeq(ranges, ", ") {
				ends := strings.Split(span, "-")
				last := orPanic(strconv.Atoi(ends[len(ends)-1]))
				for index := orPanic(strconv.Atoi(ends[0])); index <= last; index++ {
					delete(roles, index)
				}
			}
		}
		if line[0] != '+' && line[0] != '~' {
			continue
		}
		words := strings.Fields(line[1:])
		index := orPanic(strconv.Atoi(words[0]))
		if _, known := roles[index]; known == (line[0] == '+') {
			t.Fatalf("%q has the wrong mark", line)
		}
		roles[index] = words[1]
		listed = append(listed, index)
	}
	return listed
}

// placesExcept returns each node's index and its parent's, in their order, for the nodes that are not skipped.
func placesExcept(nodes []placedNode, skip func(index int) bool) (places [][2]int) {
	for i, parent := range parents(nodes) {
		if !skip(nodes[i].index) {
			places = append(places, [2]int{nodes[i].index, indexAt(nodes, parent)})
		}
	}
	return places
}

// What is printed is enough to know what each index says. A node that has no line has not moved.
func diffTellsEveryChange(t *rapid.T) {
	before, after := drawTree(t, "before"), drawTree(t, "after")
	printed := printedDiff(before, after)
	roles := rolesByIndex(before)
	listed := readDiff(t, printed, roles)
	if want := rolesByIndex(after); !maps.Equal(roles, want) {
		t.Fatalf("%s gives %v, want %v", printed, roles, want)
	}

	isMentioned := func(index int) bool { return roles[index] == "" || slices.Contains(listed, index) }
	if was, is := placesExcept(before, isMentioned), placesExcept(after, isMentioned); !slices.Equal(was, is) {
		t.Fatalf("%s does not show that %v became %v", printed, was, is)
	}
}

func TestDiffTellsEveryChange(t *testing.T) { checkSeeded(t, diffTellsEveryChange) }

func FuzzDiff(f *testing.F) {
	// The bytes are rapid's source of randomness.
	for _, seed := range []string{"a tree and its next state", "\xff\x80\x41\x07\xc3\x19\xe2"} {
		f.Add([]byte(strings.Repeat(seed, 200)))
	}
	f.Fuzz(rapid.MakeFuzz(diffTellsEveryChange))
}

func TestDiffHasOnlyWhatChanged(t *testing.T) {
	checkSeeded(t, func(t *rapid.T) {
		before := drawTree(t, "before")
		after := slices.Clone(before)
		var changed []int
		for i, n := range after {
			if rapid.Bool().Draw(t, "changed") {
				after[i].node = &node{index: n.index, role: "c"}
				changed = append(changed, n.index)
			}
		}
		printed := printedDiff(before, after)
		listed := readDiff(t, printed, rolesByIndex(before))
		if !slices.Equal(listed, changed) || strings.Contains(printed, "Removed element IDs") {
			t.Fatalf("the nodes %v changed, but the diff is %s", changed, printed)
		}
	})
}
