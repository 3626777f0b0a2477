package main

import (
	"slices"
	"strings"
)

// domSnapshot renders a tab's nodes in the form of Playwright's ARIA snapshot.
func domSnapshot(c *call, t *tab, _ none) (string, error) {
	walked, err := walkTab(c, t, true)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	var ancestors []int // the depths of the enclosing nodes that were written
	for i, n := range walked.nodes {
		for len(ancestors) > 0 && ancestors[len(ancestors)-1] >= n.depth {
			ancestors = ancestors[:len(ancestors)-1]
		}
		if isLeftOutOfSnapshot(n) {
			continue
		}
		hasChildren := i+1 < len(walked.nodes) && walked.nodes[i+1].depth > n.depth
		indent := strings.Repeat("  ", len(ancestors))
		text.WriteString(snapshotLine(n.node, indent, n.index == walked.focus, hasChildren))
		text.WriteByte('\n')
		ancestors = append(ancestors, n.depth)
	}
	return strings.TrimSuffix(text.String(), "\n"), nil
}

// isLeftOutOfSnapshot follows the vendor, whose snapshot has no root, no images and no nameless wrappers.
func isLeftOutOfSnapshot(n placedNode) bool {
	isWrapper := slices.Contains([]string{"generic", "listitem", "group", "menu"}, n.role)
	return n.depth == 0 || n.role == "img" || isWrapper && n.name == ""
}

const maxSnapshotURL = 500

func snapshotLine(n *node, indent string, isFocused, hasChildren bool) string {
	role := n.role
	if role == "document" || role == unapprovedRole {
		role = "iframe"
	}
	line := indent + "- " + role
	if role == "text" {
		return line + ": " + oneLine(n.name)
	}
	if n.name != "" {
		line += " " + jsonString(n.name, maxScript)
	}
	for _, mark := range snapshotMarks(n, isFocused) {
		line += " [" + oneLine(mark) + "]"
	}
	switch {
	case role == "link":
		line += ":\n" + indent + "  - /url: " + shortLine(n.url, maxSnapshotURL)
	case hasChildren:
		line += ":"
	case n.value != "" && !n.is(nodeCheckable) && role != "heading":
		line += ": " + jsonString(n.value, maxScript)
	}
	return line
}

func snapshotMarks(n *node, isFocused bool) []string {
	var marks []string
	addIf := func(condition bool, mark string) {
		if condition {
			marks = append(marks, mark)
		}
	}
	checked := "checked"
	if n.role == "button" {
		checked = "pressed"
	}
	addIf(n.is(nodeCheckable) && n.value == "1", checked)
	addIf(n.is(nodeCheckable) && n.value == "2", checked+"=mixed")
	addIf(n.is(nodeDisabled), "disabled")
	addIf(n.is(nodeExpanded), "expanded")
	addIf(isFocused, "active")
	addIf(n.role == "heading", "level="+n.value)
	addIf(n.is(nodeSelected), "selected")
	addIf(n.role == unapprovedRole, "not approved")
	return marks
}
