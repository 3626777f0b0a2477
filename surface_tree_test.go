package main

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// drawLines draws a tree whose root is 0, and whose other indices are among a few.
func drawLines(t *rapid.T, label string) []line {
	lines := []line{{text: "root"}}
	for _, index := range rapid.SliceOfDistinct(rapid.IntRange(1, 14), rapid.ID).Draw(t, label) {
		depth := rapid.IntRange(1, lines[len(lines)-1].depth+1).Draw(t, "depth")
		lines = append(lines, line{index: index, depth: depth, text: rapid.SampledFrom([]string{"a", "a", "b"}).Draw(t, "text")})
	}
	return lines
}

// applyDiff makes the new tree of the old one. Lines that the diff does not name
// keep their order, their text and their parent.
func applyDiff(before []line, d diff) []line {
	parentOf := map[int]int{}
	for i, parent := range parents(before) {
		parentOf[before[i].index] = parent
	}
	after := slices.DeleteFunc(slices.Clone(before), func(l line) bool {
		return slices.Contains(d.removed, l.index) || slices.ContainsFunc(d.edits, func(e edit) bool { return e.index == l.index })
	})
	for _, e := range d.edits {
		after, parentOf[e.index] = slices.Insert(after, e.at, e.line), e.parent
	}
	depthOf := map[int]int{-1: -1}
	for i, l := range after {
		depthOf[l.index] = depthOf[parentOf[l.index]] + 1
		after[i].depth = depthOf[l.index]
	}
	return after
}

func diffRebuildsTheTree(t *rapid.T) {
	before, after := drawLines(t, "before"), drawLines(t, "after")
	d := diffLines(before, after)
	if got := applyDiff(before, d); !slices.Equal(got, after) {
		t.Fatalf("got %v, want %v", got, after)
	}

	// What is printed is enough to know each index and what it says.
	says := map[int]string{}
	for _, l := range before {
		says[l.index] = l.text
	}
	var printed strings.Builder
	d.write(&printed)
	for text := range strings.Lines(printed.String()) {
		if ranges, ok := strings.CutPrefix(strings.TrimSpace(text), "Removed element IDs: "); ok {
			for span := range strings.SplitSeq(ranges, ", ") {
				ends := strings.Split(span, "-")
				from, _ := strconv.Atoi(ends[0])
				for to, _ := strconv.Atoi(ends[len(ends)-1]); from <= to; from++ {
					delete(says, from)
				}
			}
		} else if text[0] == '+' || text[0] == '~' {
			words := strings.Fields(text[1:])
			index, _ := strconv.Atoi(words[0])
			if _, known := says[index]; known == (text[0] == '+') {
				t.Fatalf("%q has the wrong mark", text)
			}
			says[index] = words[1]
		}
	}
	if len(says) != len(after) || slices.ContainsFunc(after, func(l line) bool { return says[l.index] != l.text }) {
		t.Fatalf("%s gives %v, want %v", &printed, says, after)
	}
}

func TestDiffRebuildsTheTree(t *testing.T) { checkSeeded(t, diffRebuildsTheTree) }
func FuzzDiff(f *testing.F)                { f.Fuzz(rapid.MakeFuzz(diffRebuildsTheTree)) }

func TestDiffHasOnlyWhatChanged(t *testing.T) {
	checkSeeded(t, func(t *rapid.T) {
		before := drawLines(t, "before")
		after, changed := slices.Clone(before), 0
		for i := range after {
			if rapid.Bool().Draw(t, "changed") {
				after[i].text, changed = "c", changed+1
			}
		}
		if d := diffLines(before, after); len(d.edits) != changed || len(d.removed) > 0 {
			t.Fatalf("%d lines changed, but the diff is %v", changed, d)
		}
	})
}

func FuzzNodeStaysOnItsLine(f *testing.F) {
	f.Add("a\n1 button b", "\u2028\r\u0085\x1b")
	f.Fuzz(func(t *testing.T, title, value string) {
		if text := (node{role: "text", title: title, value: value, id: value}).text(); strings.ContainsAny(text, "\n\r\v\f\x1b\u0085\u2028\u2029") {
			t.Errorf("%q", text)
		}
	})
}
