package main

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// A search looks for a pattern in each node's line. It moves no baseline.

const usualMatchLimit = 40

// A resultLimit is a number of results, or Infinity.
type resultLimit int

func (l *resultLimit) decodeArgument(name string, raw json.RawMessage) error {
	if tagged, ok := asTagged(raw); ok && tagged.Tag == "Infinity" {
		*l = math.MaxInt32
		return nil
	}
	if json.Unmarshal(raw, (*int)(l)) != nil || *l < 0 {
		return wrongType(name, "a whole number from 0", raw)
	}
	return nil
}

// or returns the limit, or usual if the script gave none.
func (l *resultLimit) or(usual int) int {
	if l == nil {
		return usual
	}
	return int(*l)
}

// matchingNodes returns the positions of the nodes whose lines match, in rising order.
func matchingNodes(c *call, t tree, wanted *pattern) ([]int, error) {
	if wanted.Regexp != nil {
		var lines strings.Builder
		t.grammar.writeLines(&lines, t.nodes)
		return c.matchLines(wanted, strings.TrimSuffix(lines.String(), "\n"))
	}
	text := strings.ToLower(wanted.Text)
	var found []int
	for i, n := range t.nodes {
		if strings.Contains(strings.ToLower(matchOf(t, n).Line), text) {
			found = append(found, i)
		}
	}
	return found, nil
}

// A match is a node as a search returns it.
type match struct {
	Index int    `json:"n"`
	Line  string `json:"line"`
}

func matchOf(t tree, n placedNode) match {
	return match{n.index, strings.TrimSpace(strconv.Itoa(n.index) + " " + t.grammar.text(n.node))}
}

type findArguments struct {
	emitOption
	Pattern pattern      `json:"pattern"`
	Limit   *resultLimit `json:"limit"`
}

// findLines returns the matching lines, and prints them below their ancestors.
func findLines(c *call, s surface, a findArguments) ([]match, error) {
	t, err := s.readTree(c)
	if err != nil {
		return nil, err
	}
	all, err := matchingNodes(c, t, &a.Pattern)
	if err != nil {
		return nil, err
	}
	found := all[:min(len(all), a.Limit.or(usualMatchLimit))]
	matches := make([]match, len(found))
	for i, at := range found {
		matches[i] = matchOf(t, t.nodes[at])
	}
	if !a.emits() {
		return matches, nil
	}

	var text strings.Builder
	t.grammar.writeLines(&text, withAncestors(t.nodes, found))
	if len(all) == 0 {
		fmt.Fprintf(&text, "No line matches %s.", &a.Pattern)
	} else if more := len(all) - len(found); more > 0 {
		fmt.Fprintf(&text, "(%d more matches)", more)
	}
	return matches, c.runtime.out.show(strings.TrimSuffix(text.String(), "\n"))
}

func withAncestors(nodes []placedNode, positions []int) []placedNode {
	parentOf := parents(nodes)
	wanted := make([]bool, len(nodes))
	for _, at := range positions {
		for ; at != noParent && !wanted[at]; at = parentOf[at] {
			wanted[at] = true
		}
	}
	var kept []placedNode
	for i, n := range nodes {
		if wanted[i] {
			kept = append(kept, n)
		}
	}
	return kept
}

type helperSearchArguments struct {
	Pattern pattern      `json:"pattern"`
	Limit   *resultLimit `json:"limit"`
	// Name also finds the nodes that have exactly this name, even where flags keep their lines from matching.
	Name string `json:"name"`
}

// A candidate is a match with what QC and QT choose by. It is the Match of embed/js/session/helpers.js.
type candidate struct {
	match
	Usable bool `json:"usable"`
	Exact  bool `json:"exact"`
	Root   bool `json:"root"`
}

func searchForHelpers(c *call, s surface, a helperSearchArguments) ([]candidate, error) {
	t, err := s.readTree(c)
	if err != nil {
		return nil, err
	}
	found, err := matchingNodes(c, t, &a.Pattern)
	if err != nil {
		return nil, err
	}
	name := collapseSpace(a.Name)
	parentOf := parents(t.nodes)
	candidates := []candidate{}
	for i, n := range t.nodes {
		_, matches := slices.BinarySearch(found, i)
		exact := name != "" && isNamed(t.grammar, n.node, name)
		if (matches || exact) && len(candidates) < a.Limit.or(len(t.nodes)) {
			usable := n.usable() || isLabelOfClickable(t.nodes, parentOf, found, i)
			candidates = append(candidates, candidate{matchOf(t, n), usable, exact, i == 0})
		}
	}
	return candidates, nil
}

// isNamed reports whether text is a node's name, its role and its name, or its whole line.
func isNamed(g *grammar, n *node, text string) bool {
	if strings.EqualFold(text, n.name) || strings.EqualFold(text, g.text(n)) {
		return true
	}
	roleLength := len(text) - len(n.name) - len(" ")
	return roleLength > 0 && strings.EqualFold(text[roleLength:], " "+n.name) &&
		strings.EqualFold(text[:roleLength], g.roleWord(n))
}

// isLabelOfClickable reports whether a node is how a script would name a nameless thing that takes clicks,
// as the text in a clickable card is.
func isLabelOfClickable(nodes []placedNode, parentOf, found []int, at int) bool {
	for at = parentOf[at]; at != noParent; at = parentOf[at] {
		if nodes[at].usable() {
			_, matchesItself := slices.BinarySearch(found, at)
			return nodes[at].name == "" && !matchesItself
		}
	}
	return false
}
