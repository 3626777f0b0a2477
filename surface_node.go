package main

import "slices"

// A node is one element of a page or an app. Every view of a surface is rendered from nodes:
// the tree's text, the diff, search and domSnapshot.
//
// A node does not change once it is in a tree, so a surface may use it again in the next one.
type node struct {
	// index names the element in a script. It belongs to one element, and is never given to another.
	index int
	// role is ARIA's name for it in a tab, and the toolkit's in an app.
	role   string
	states nodeState

	name        string
	description string
	value       string // for a password, always hiddenPassword
	url         string
	help        string
	placeholder string
	id          string
	actions     []string // what performSecondaryAction takes

	line string // the rendered text, kept from the first time that it is needed
}

// hiddenPassword stands for a password, in a node's value and in all that the agent is shown.
const hiddenPassword = "••••"

// A nodeState is a set of the flags below.
type nodeState uint32

const (
	// nodeControl marks an element that is made to be acted on, whether or not it is disabled.
	nodeControl nodeState = 1 << iota
	// nodeClickable marks an element that takes clicks but has no role that says so.
	nodeClickable
	// nodeDescribed marks an element whose name is shown as its Description.
	nodeDescribed
	nodeDialog
	nodeModal
	nodeSelected
	nodeDisabled
	nodeExpanded
	nodeCollapsed
	nodeSettable
	// nodeCheckable marks a tab's checkbox or the like. Its value is 0, 1, or 2 for mixed.
	nodeCheckable
	nodeChecked
	nodeUnchecked
	nodeIndeterminate
	nodeCurrent
	nodeInvalid
	nodeMultiple
	nodeMultiLine
	// nodePartial marks an editor whose value is only the part of its text that it draws.
	nodePartial
	nodeHasPopup
	nodeDateOrTime
	nodeAscending
	nodeDescending
)

// is reports whether the node has any of the states.
func (n *node) is(states nodeState) bool { return n.states&states != 0 }

// usable reports whether the node is something to act on.
func (n *node) usable() bool { return n.is(nodeControl | nodeClickable) }

// A placedNode is a node with its depth in one tree.
type placedNode struct {
	*node
	depth int
}

// A tree is what a surface shows at one moment.
type tree struct {
	grammar *grammar
	header  string       // names the tab or the app
	nodes   []placedNode // in preorder, so the root comes first
	focus   int          // an index, or one that no node has
	footer  string       // advice to print below the tree
	// temporary marks a tree that covers the real one for a while, as a dialog's does. No diff starts from it.
	temporary bool
}

// positionOfIndex returns where in nodes an index is, or -1.
func positionOfIndex(nodes []placedNode, index int) int {
	return slices.IndexFunc(nodes, func(n placedNode) bool { return n.index == index })
}

// subtree returns the node with an index and all below it, or nil.
func subtree(nodes []placedNode, root int) []placedNode {
	start := positionOfIndex(nodes, root)
	if start < 0 {
		return nil
	}
	end := start + 1
	for end < len(nodes) && nodes[end].depth > nodes[start].depth {
		end++
	}
	return nodes[start:end]
}

// noParent is the parent of a root.
const noParent = -1

// parents returns, for each of the nodes, the position of its parent.
func parents(nodes []placedNode) []int {
	parentOf := make([]int, len(nodes))
	var ancestors []int
	for i, n := range nodes {
		ancestors = ancestors[:min(n.depth, len(ancestors))]
		parentOf[i] = noParent
		if len(ancestors) > 0 {
			parentOf[i] = ancestors[len(ancestors)-1]
		}
		ancestors = append(ancestors, i)
	}
	return parentOf
}
