package main

import (
	"strconv"
	"strings"

	"github.com/chromedp/cdproto/cdp"
)

// A document sends its nodes as lines of tab-separated fields, which is several times as fast as JSON.
// embed/js/page/indices.js writes them.

// A documentWalk is the nodes of one document.
type documentWalk struct {
	Serial int    `json:"serial"`
	Lines  string `json:"lines"`
	Next   int    `json:"next"` // the first index that is still free
	Focus  int    `json:"focus"`
	Title  string `json:"title"`

	nodes []*pageNode
}

// A pageNode is a node as its document knows it. It serves every walk in which it stays the same.
// Its role is ARIA's, or else "document", "generic", "text" or "iframe".
type pageNode struct {
	node
	depth   int         // within its document
	frameID cdp.FrameID // of an <iframe>
}

// unapprovedRole is that of an <iframe> whose site is not approved.
const unapprovedRole = "unapproved"

// decodeNodes turns the lines into nodes. A line =FROM-TO stands for that run of the earlier walk's nodes.
func (w *documentWalk) decodeNodes(earlier []*pageNode) {
	w.nodes = make([]*pageNode, 0, max(len(earlier), strings.Count(w.Lines, "\n")+1))
	for line := range strings.SplitSeq(w.Lines, "\n") {
		run, isUnchanged := strings.CutPrefix(line, "=")
		if !isUnchanged {
			w.nodes = append(w.nodes, decodePageNode(line))
			continue
		}
		first, last, _ := strings.Cut(run, "-")
		from, _ := strconv.Atoi(first)
		to, _ := strconv.Atoi(last)
		w.nodes = append(w.nodes, earlier[from:to]...)
	}
}

func decodePageNode(line string) *pageNode {
	next := func() (field string) {
		field, line, _ = strings.Cut(line, "\t")
		return field
	}
	n := &pageNode{}
	n.index, _ = strconv.Atoi(next())
	n.depth, _ = strconv.Atoi(next())
	n.role = next()
	for _, letter := range next() {
		n.states |= stateOfLetter(letter)
	}
	n.name = next()
	n.value = next()
	n.url = next()
	n.placeholder = next()
	n.id = next()
	n.help = next()
	n.frameID = cdp.FrameID(next())

	switch n.role {
	case "link":
		n.states |= nodeDescribed
	case "dialog", "alertdialog":
		n.states |= nodeDialog
	}
	if n.is(nodeExpanded) {
		n.actions = []string{collapseAction}
	} else if n.is(nodeCollapsed) {
		n.actions = []string{expandAction}
	}
	return n
}

// stateOfLetter reads the letters of STATE in embed/js/page/items.js.
func stateOfLetter(letter rune) nodeState {
	switch letter {
	case 'a':
		return nodeDescribed
	case 'c':
		return nodeCollapsed
	case 'C':
		return nodeCurrent
	case 'd':
		return nodeDisabled
	case 'e':
		return nodeExpanded
	case 'i':
		return nodeInvalid
	case 'k':
		return nodeClickable
	case 'm':
		return nodeMultiLine
	case 'M':
		return nodeMultiple
	case 'p':
		return nodeHasPopup
	case 'P':
		return nodePartial
	case 's':
		return nodeSettable
	case 'S':
		return nodeSelected
	case 't':
		return nodeDateOrTime
	case 'u':
		return nodeControl
	case 'x':
		return nodeCheckable
	case '<':
		return nodeAscending
	case '>':
		return nodeDescending
	}
	return 0
}

// webGrammar has the vendor's words for a tab's nodes.
var webGrammar = grammar{
	roleWord: webRoleWord,
	flags: []flagWord{
		{nodeDialog, "dialog"},
		{nodeSelected, "selected"},
		{nodeDisabled, "disabled"},
		{nodeExpanded, "expanded"},
		{nodeCollapsed, "collapsed"},
		{nodeSettable, "settable"},
		{nodeCheckable, "integer"},
		{nodeClickable, "clickable"},
		{nodeCurrent, "current"},
		{nodeInvalid, "invalid"},
		{nodeMultiple, "multiple"},
		{nodePartial, "partial"},
		{nodeAscending, "ascending"},
		{nodeDescending, "descending"},
	},
}

func webRoleWord(n *node) string {
	switch {
	case n.is(nodeHasPopup):
		return "pop up button"
	case n.is(nodeMultiLine):
		return "text entry area"
	case n.is(nodeDateOrTime):
		return "date field"
	case n.is(nodeCheckable) && n.role == "button":
		return "checkbox"
	}
	switch n.role {
	case "text", "heading", "link", "button", "checkbox", "switch", "slider", "tab", "table", "row", "cell", "menu",
		"toolbar":
		return n.role
	case "option", "menuitem", "menuitemcheckbox", "menuitemradio":
		return ""
	case "document":
		return "AXWebArea"
	case "iframe":
		return "frame"
	case unapprovedRole:
		return "frame (not approved)"
	case "img":
		return "image"
	case "video":
		return "media player"
	case "list":
		return "content list"
	case "listbox":
		return "list"
	case "grid", "treegrid":
		return "table"
	case "gridcell", "columnheader", "rowheader":
		return "cell"
	case "tree":
		return "outline"
	case "treeitem":
		return "row"
	case "tablist":
		return "tab group"
	case "menubar":
		return "menu"
	case "radio":
		return "radio button"
	case "radiogroup":
		return "radio group"
	case "textbox":
		return "text field"
	case "searchbox":
		return "search text field"
	case "combobox":
		return "combo box"
	case "spinbutton":
		return "stepper"
	case "progressbar", "meter":
		return "progress indicator"
	}
	return "container"
}
