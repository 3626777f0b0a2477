//go:build linux

package main

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// An app sends no word of work in progress. So it has settled once its tree has stood still for appQuietTime.
const (
	appQuietTime   = 250 * time.Millisecond
	appSettleLimit = 2 * time.Second
)

var appGrammar = grammar{
	roleWord: widgetRoleWord,
	flags: []flagWord{
		{nodeModal, "modal"},
		{nodeSelected, "selected"},
		{nodeExpanded, "expanded"},
		{nodeIndeterminate, "indeterminate"},
		{nodeChecked, "checked"},
		{nodeUnchecked, "unchecked"},
		{nodeSettable, "settable"},
		{nodeDisabled, "disabled"},
	},
}

// An appSnapshot is what one walk over an app's widgets has found.
type appSnapshot struct {
	root   *widget
	focus  *widget // nil if the app names none
	advice string  // says why there are no widgets, if there are none
}

func (a *desktopApp) settle(c *call) error {
	if a.actedAt.IsZero() {
		return nil
	}
	_, err := a.readTree(c)
	return err
}

func (a *desktopApp) readTree(c *call) (tree, error) {
	began := time.Now()
	changedAt := a.actedAt
	var previous []placedNode
	for {
		readAt := time.Now()
		snapshot, err := a.accessibility.walk(c)
		if err != nil {
			return tree{}, err
		}
		current := a.treeOf(snapshot)
		if previous != nil && !slices.EqualFunc(previous, current.nodes, isSameAppNode) {
			changedAt = time.Now()
		}
		isQuiet := readAt.Sub(changedAt) >= appQuietTime
		// An app that has just started shows its window before it offers a tree.
		mayBeStarting := len(snapshot.root.children) == 0 && readAt.Sub(a.actedAt) < appSettleLimit
		if isQuiet && !mayBeStarting || time.Since(began) > appSettleLimit {
			a.actedAt = time.Time{}
			return current, nil
		}
		previous = current.nodes
		sleep(c, appPollInterval)
	}
}

// isSameAppNode compares all that an app's nodes can differ in.
func isSameAppNode(a, b placedNode) bool {
	return a.index == b.index && a.depth == b.depth && a.role == b.role && a.states == b.states &&
		a.name == b.name && a.description == b.description && a.value == b.value && a.help == b.help &&
		slices.Equal(a.actions, b.actions)
}

func (a *desktopApp) treeOf(snapshot appSnapshot) tree {
	const maxName, maxID = 100, 200
	name := jsonString(a.identity.name, maxName)
	id := jsonString(a.identity.id, maxID)
	nodes := a.indices.assign(snapshot.root)
	return tree{
		grammar: &appGrammar,
		header:  fmt.Sprintf("App: %s, ID: %s.", name, id),
		nodes:   nodes,
		focus:   a.indices.focusIndex(snapshot.focus),
		footer:  snapshot.advice,
	}
}

// widgetIndices holds the widgets of the last walk. An index stays with its widget for as long as that
// is showing and reads the same, and is never given to another.
type widgetIndices struct {
	widgets map[int]*widget
	indexOf map[widgetID]int
	next    int
}

// assign gives an index to each widget that is worth a line, and returns their nodes in preorder.
func (x *widgetIndices) assign(root *widget) []placedNode {
	earlier := *x
	x.widgets = make(map[int]*widget, len(earlier.widgets))
	x.indexOf = make(map[widgetID]int, len(earlier.indexOf))
	var nodes []placedNode
	var add func(w *widget, depth int)
	add = func(w *widget, depth int) {
		if _, seen := x.indexOf[w.id()]; seen {
			return // A toolkit may give one widget two parents.
		}
		if w.isWorthALine() {
			index, known := earlier.indexOf[w.id()]
			if !known || !earlier.widgets[index].readsLike(w) {
				index = x.next
				x.next++
			}
			x.widgets[index] = w
			x.indexOf[w.id()] = index
			nodes = append(nodes, placedNode{node: w.node(index), depth: depth})
			depth++
		}
		for _, child := range w.children {
			add(child, depth)
		}
	}
	add(root, 0)
	return nodes
}

func (x *widgetIndices) focusIndex(focus *widget) int {
	if focus == nil {
		return noFocus
	}
	return x.indexOf[focus.id()]
}

// readsLike reports whether a later reading of a widget still means the same to a script.
// A window does whatever its title, since that changes with every edit.
func (w *widget) readsLike(later *widget) bool {
	return w.role == later.role && (w.name == later.name || w.window() == w)
}

// widgetAt returns the widget at a target as it is at this moment, if it can be acted on.
func (a *desktopApp) widgetAt(c *call, on target) (*widget, error) {
	if on.Index == nil {
		return nil, errors.New("that needs an element's index")
	}
	index := *on.Index
	known := a.indices.widgets[index]
	if known == nil || known.parent == nil {
		return nil, errStale(index, "it is not in the app's tree")
	}
	current, err := known.reread(c)
	switch {
	case errors.Is(err, errWidgetGone):
		return nil, errStale(index, "it is no longer showing")
	case err != nil:
		return nil, err
	case !known.readsLike(current):
		return nil, errStale(index, fmt.Sprintf("it was %q and is now %q", known.name, current.name))
	case current.isDisabled() && !on.Force:
		return nil, fmt.Errorf("%s is disabled", widgetLabel(on))
	}
	// An accessibility action would go right past a modal dialog, which a person cannot.
	title, blocked, err := known.blockingDialog(c)
	if err != nil {
		return nil, err
	}
	if blocked {
		return nil, fmt.Errorf("the modal dialog %q is in the way; observe, and answer that first", title)
	}
	return current, nil
}

// widgetLabel names, in an error, the widget at a target that has an index.
func widgetLabel(on target) string { return fmt.Sprintf("element %d", *on.Index) }

// noFocus is the focus of a tree in which nothing has it.
const noFocus = -1
