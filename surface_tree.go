package main

import (
	"fmt"
	"maps"
	"slices"
	"sort"
	"strconv"
	"strings"
)

// Tabs and apps are observed as the same kind of tree, a line for each node:
//
//	INDEX ROLE (flags) title, Field: value, …
//
// An index belongs to one node and is never reused, so a diff is a matter of
// comparing lines by index, however far apart the changes lie.

// A node is one element of a page or an app.
type node struct {
	role, title string
	flags       []string
	// Fields, in the order in which they are printed.
	description, url, help, value, placeholder, id, actions string
}

// text is the node's line after its index. Whatever a page put in it stays on that line.
func (n node) text() string {
	var b strings.Builder
	word := func(separator string, parts ...string) {
		if b.Len() > 0 {
			b.WriteString(separator)
		}
		for _, part := range parts {
			b.WriteString(oneLine(part))
		}
	}
	word("", n.role)
	if len(n.flags) > 0 {
		word(" ", "(", strings.Join(n.flags, ", "), ")")
	}
	separator := " "
	if n.title != "" {
		word(separator, n.title)
		separator = ", "
	}
	all := [...][2]string{
		{"Description: ", n.description}, {"URL: ", n.url}, {"Help: ", n.help}, {"Value: ", n.value},
		{"Placeholder: ", n.placeholder}, {"ID: ", n.id}, {"Secondary Actions: ", n.actions},
	}
	fields := slices.DeleteFunc(all[:], func(f [2]string) bool { return f[1] == "" || f[1] == n.title && f[0] != "Value: " })
	if len(fields) == 1 && n.title == "" && n.actions == "" {
		fields[0][0] = ""
	}
	for _, field := range fields {
		word(separator, field[0], field[1])
		separator = ", "
	}
	return b.String()
}

type line struct {
	index, depth int
	text         string
	usable       bool // it can be acted on
	nameless     bool
}

// A tree is one observation, in preorder.
type tree struct {
	header string
	lines  []line
	focus  int // an index, or -1
	footer string
}

// observation holds the options of getAXState.
type observation struct {
	aim
	Emit           *bool `json:"emit"`
	DisableDiffing bool  `json:"disableDiffing"`
	KeepBaseline   bool  `json:"keepBaseline"` // a search does not count as having seen the tree
	Root           *int  `json:"root"`
	Interactive    bool  `json:"interactive"`
}

func emits(option *bool) bool { return option == nil || *option }

// A baseline is what the agent last saw of a tab or an app.
type baseline struct {
	lines []line
	turn  int64
}

// report returns the tree whole or as a diff, and prints it unless told not to.
func (b *baseline) report(now tree, o observation, out *transcript) (string, error) {
	before, turn := b.lines, out.turn.Load()
	shown := now.lines
	if o.Root != nil {
		if shown = subtree(shown, *o.Root); shown == nil {
			return "", errStale(*o.Root, "it is not in the tree")
		}
	}
	if o.Interactive {
		shown = usableLines(shown)
	}
	partial := o.Root != nil || o.Interactive
	var text strings.Builder
	text.WriteString(now.header + "\n")
	// A new document has a new root, and nothing in common with the last.
	if partial || o.DisableDiffing || turn != b.turn || len(before) == 0 || len(shown) == 0 || before[0].index != shown[0].index {
		for _, l := range shown {
			l.write(&text)
		}
		text.WriteByte('\n')
	} else {
		diffLines(before, shown).write(&text)
	}
	if i := slices.IndexFunc(now.lines, func(l line) bool { return l.index == now.focus }); i >= 0 {
		fmt.Fprintf(&text, "The focused UI element is %d %s\n", now.focus, shortLine(now.lines[i].text, 300))
	}
	text.WriteString(now.footer)
	state := strings.TrimRight(text.String(), "\n")
	if emits(o.Emit) {
		if err := out.show(state); err != nil {
			return "", err
		}
	}
	if !partial && !o.KeepBaseline {
		b.lines, b.turn = now.lines, turn
	}
	return state, nil
}

func errStale(index int, why string) error {
	return fmt.Errorf("Accessibility element %d is stale or missing: %s; observe again", index, why) //nolint:staticcheck // the vendor's wording, which scripts match
}

func (l line) write(to *strings.Builder) {
	for range l.depth {
		to.WriteByte('\t')
	}
	to.WriteString(strconv.Itoa(l.index))
	to.WriteByte(' ')
	to.WriteString(l.text)
	to.WriteByte('\n')
}

func subtree(lines []line, root int) []line {
	start := slices.IndexFunc(lines, func(l line) bool { return l.index == root })
	if start < 0 {
		return nil
	}
	end := start + 1
	for end < len(lines) && lines[end].depth > lines[start].depth {
		end++
	}
	return lines[start:end]
}

// usableLines keeps the root and what can be acted on, flat. A nameless control
// keeps the line after it, which is mostly the text that it belongs to.
func usableLines(lines []line) []line {
	var kept []line
	for i, l := range lines {
		if i == 0 || l.usable || lines[i-1].usable && lines[i-1].nameless {
			l.depth = min(i, 1)
			kept = append(kept, l)
		}
	}
	return kept
}

// A diff turns one tree into another.
type diff struct {
	removed []int
	edits   []edit
}

// An edit is a line that is new, reads differently, or has moved.
type edit struct {
	line
	added  bool
	at     int // its place in the new tree
	parent int
}

// parents returns the index of each line's parent, or -1.
func parents(lines []line) []int {
	of := make([]int, len(lines))
	var path []int
	for i, l := range lines {
		if path, of[i] = path[:min(l.depth, len(path))], -1; len(path) > 0 {
			of[i] = path[len(path)-1]
		}
		path = append(path, l.index)
	}
	return of
}

func diffLines(before, after []line) diff {
	place := make(map[int]int, len(before))
	for i, l := range before {
		place[l.index] = i
	}
	was := make([]int, len(after)) // each line's earlier place, or -1
	for i, l := range after {
		if at, ok := place[l.index]; ok {
			was[i] = at
			delete(place, l.index)
		} else {
			was[i] = -1
		}
	}
	d := diff{removed: slices.Sorted(maps.Keys(place))}
	inOrder, oldParent, parent := longestRise(was), parents(before), parents(after)
	for i, l := range after {
		if at := was[i]; !inOrder[i] || before[at].text != l.text || oldParent[at] != parent[i] {
			d.edits = append(d.edits, edit{l, at < 0, i, parent[i]})
		}
	}
	return d
}

// longestRise marks a longest rising run of the places that are not negative.
// Those lines have kept their order, so the fewest count as moved.
func longestRise(places []int) []bool {
	var ends []int // ends[n] is where the best run of n+1 places ends
	previous := make([]int, len(places))
	for i, place := range places {
		if place < 0 {
			continue
		}
		n := sort.Search(len(ends), func(n int) bool { return places[ends[n]] >= place })
		if previous[i] = -1; n > 0 {
			previous[i] = ends[n-1]
		}
		if n == len(ends) {
			ends = append(ends, i)
		}
		ends[n] = i
	}
	marked := make([]bool, len(places))
	if len(ends) > 0 {
		for i := ends[len(ends)-1]; i >= 0; i = previous[i] {
			marked[i] = true
		}
	}
	return marked
}

// The sentences are the vendor's, since scripts look for them.
const (
	noChange    = "There has been no change in the accessibility tree.\n"
	diffHeading = "The following is a diff from the previous accessibility tree with ~ and + representing changed and added elements, respectively. Removed elements are summarized by ID range.\n"
)

func (d diff) write(to *strings.Builder) {
	if len(d.removed)+len(d.edits) == 0 {
		to.WriteString(noChange)
		return
	}
	to.WriteString(diffHeading)
	var ranges []string
	for rest := d.removed; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n] == rest[0]+n {
			n++
		}
		if n == 1 {
			ranges = append(ranges, strconv.Itoa(rest[0]))
		} else {
			ranges = append(ranges, fmt.Sprintf("%d-%d", rest[0], rest[n-1]))
		}
		rest = rest[n:]
	}
	if len(ranges) > 0 {
		to.WriteString("Removed element IDs: " + strings.Join(ranges, ", ") + "\n")
	}
	for _, e := range d.edits {
		if e.added {
			to.WriteByte('+')
		} else {
			to.WriteByte('~')
		}
		e.write(to)
	}
}
