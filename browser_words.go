package main

import (
	"cmp"
	"slices"
	"strings"
)

// A page's nodes are worded as the vendor's are, or as Playwright's for domSnapshot.

// roleWords are the vendor's words for ARIA's roles. All others are containers.
var roleWords = map[string]string{
	"document": "AXWebArea", "text": "text", "heading": "heading", "img": "image", "video": "media player", "list": "content list",
	"table": "table", "grid": "table", "treegrid": "table", "row": "row", "cell": "cell", "gridcell": "cell", "columnheader": "cell", "rowheader": "cell",
	"tablist": "tab group", "tree": "outline", "menu": "menu", "menubar": "menu", "toolbar": "toolbar", "radiogroup": "radio group",
	"progressbar": "progress indicator", "meter": "progress indicator", "iframe": "frame", "unapproved": "frame (not approved)",
}

// controlWords are the same for what can be acted on.
var controlWords = map[string]string{
	"link": "link", "button": "button", "checkbox": "checkbox", "radio": "radio button", "switch": "switch", "textbox": "text field",
	"searchbox": "search text field", "combobox": "combo box", "listbox": "list", "slider": "slider", "spinbutton": "stepper",
	"tab": "tab", "treeitem": "row", "option": "", "menuitem": "", "menuitemcheckbox": "", "menuitemradio": "",
}

func (n *pageNode) usable() bool {
	_, isControl := controlWords[n.role]
	return isControl || n.is('k')
}

func (n *pageNode) word() node {
	w := node{title: n.name, url: shortURL(n.url), help: shortLine(n.help, 300), value: n.value, placeholder: n.placeholder, id: n.id}
	role, isControl := controlWords[n.role]
	switch {
	case !isControl:
		role = cmp.Or(roleWords[n.role], "container")
	case n.is('p'):
		role = "pop up button"
	case n.is('m'):
		role = "text entry area"
	case n.is('t'):
		role = "date field"
	case n.is('x') && n.role == "button":
		role = "checkbox"
	}
	w.role = role
	if n.role == "link" {
		w.value, w.url = w.url, ""
	}
	if n.role == "link" || n.is('a') {
		w.title, w.description = "", n.name
		if w.placeholder == n.name {
			w.placeholder = ""
		}
	}
	if n.role == "dialog" || n.role == "alertdialog" {
		w.flags = append(w.flags, "dialog")
	}
	if n.states == "" {
		return w
	}
	for _, flag := range []struct {
		state        byte
		word, action string
	}{
		{'S', "selected", ""}, {'d', "disabled", ""}, {'e', "expanded", "Collapse"}, {'c', "collapsed", "Expand"}, {'s', "settable", ""}, {'x', "integer", ""},
		{'k', "clickable", ""}, {'C', "current", ""}, {'i', "invalid", ""}, {'M', "multiple", ""}, {'<', "ascending", ""}, {'>', "descending", ""},
	} {
		if n.is(flag.state) {
			w.flags, w.actions = append(w.flags, flag.word), w.actions+flag.action
		}
	}
	return w
}

func shortURL(address string) string {
	for _, prefix := range []string{"https://", "http://", "www."} {
		address = strings.TrimPrefix(address, prefix)
	}
	return shortLine(address, 200)
}

// snapshot is the tree in the form of Playwright's ARIA snapshot.
func (t *tab) snapshot(c *call, _ aim) (string, error) {
	page, err := t.walk(c, true)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	var open []int // the depths of the enclosing lines that were printed
	for i, n := range page.nodes {
		for len(open) > 0 && open[len(open)-1] >= n.depth {
			open = open[:len(open)-1]
		}
		if n.role == "img" || n.depth == 0 || n.name == "" && slices.Contains([]string{"generic", "listitem", "group", "menu"}, n.role) {
			continue
		}
		hasChildren := i+1 < len(page.nodes) && page.nodes[i+1].depth > n.depth
		text.WriteString(n.yaml(strings.Repeat("  ", len(open)), n.index == page.focus, hasChildren))
		open = append(open, n.depth)
	}
	return strings.TrimSuffix(text.String(), "\n"), nil
}

func (n *pageNode) yaml(indent string, focused, hasChildren bool) string {
	text := indent + "- " + cmp.Or(map[string]string{"document": "iframe", "unapproved": "iframe"}[n.role], n.role)
	if n.role == "text" {
		return text + ": " + oneLine(n.name) + "\n"
	} else if n.name != "" {
		text += " " + jsonString(n.name, maxScript)
	}
	checked := "checked"
	if n.role == "button" {
		checked = "pressed"
	}
	for _, mark := range []struct {
		set  bool
		word string
	}{
		{n.is('x') && n.value == "1", checked}, {n.is('x') && n.value == "2", checked + "=mixed"}, {n.is('d'), "disabled"}, {n.is('e'), "expanded"},
		{focused, "active"}, {n.role == "heading", "level=" + n.value}, {n.is('S'), "selected"}, {n.role == "unapproved", "not approved"},
	} {
		if mark.set {
			text += " [" + oneLine(mark.word) + "]"
		}
	}
	switch {
	case n.role == "link":
		text += ":\n" + indent + "  - /url: " + shortLine(n.url, 500)
	case hasChildren:
		text += ":"
	case n.value != "" && !n.is('x') && n.role != "heading":
		text += ": " + jsonString(n.value, maxScript)
	}
	return text + "\n"
}
