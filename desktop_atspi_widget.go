//go:build linux

package main

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strings"
)

// A widget is an element of an app that was showing when it was read.
// Its methods say what AT-SPI's roles and states mean, in each toolkit.
type widget struct {
	object  accessible
	toolkit appToolkit

	role        string
	name        string
	description string
	value       string
	states      atspiStates
	interfaces  []string
	actions     []string

	parent   *widget
	children []*widget
	cut      string // why some of its children were left out
}

func (w *widget) id() widgetID { return w.object.id }

// window returns the window that the widget is in. For a window and for the root, that is the widget itself.
func (w *widget) window() *widget {
	for w.parent != nil && w.parent.parent != nil {
		w = w.parent
	}
	return w
}

func (w *widget) offers(iface string) bool     { return slices.Contains(w.interfaces, atspiPrefix+iface) }
func (w *widget) hasRole(roles ...string) bool { return slices.Contains(roles, w.role) }

func (w *widget) isPassword() bool  { return w.role == "password text" }
func (w *widget) isEditable() bool  { return w.states.has(atspiEditable) }
func (w *widget) isMultiLine() bool { return w.states.has(atspiMultiLine) }
func (w *widget) isChecked() bool   { return w.states.has(atspiChecked) }
func (w *widget) isModal() bool     { return w.states.has(atspiModal) }
func (w *widget) isRadio() bool     { return strings.HasPrefix(w.role, "radio ") }
func (w *widget) isTab() bool       { return w.role == "page tab" }
func (w *widget) isItem() bool      { return w.isTab() || w.hasRole("list item", "table cell", "tree item") }
func (w *widget) isOrnament() bool  { return w.hasRole("separator", "scroll bar") }
func (w *widget) hasText() bool     { return w.offers("Text") }
func (w *widget) takesText() bool   { return w.isEditable() && w.offers("EditableText") }
func (w *widget) takesNumber() bool { return w.offers("Value") && w.role != "progress bar" }

func (w *widget) isCheckable() bool {
	return strings.HasPrefix(w.role, "check ") || w.isRadio() || w.role == "toggle button"
}

// isDisabled leaves out the root and GTK's tabs, which never say that they are enabled.
func (w *widget) isDisabled() bool {
	return w.parent != nil && !w.isTab() && !w.states.has(atspiSensitive)
}

// isControl reports whether the widget is made to be acted on. GTK 4 and Chromium give actions to mere text too.
func (w *widget) isControl() bool {
	hasActions := len(w.actions) > 0 && !isPlainTextRole(w.role)
	return hasActions || w.takesText() || w.takesNumber() || w.isCheckable() || w.isSelectable()
}

// isSelectable reports whether the widget is an item that its parent can select.
func (w *widget) isSelectable() bool { return w.isItem() && w.parent.offers("Selection") }

func isPlainTextRole(role string) bool { return role == "label" || role == "static" }

// isLayoutRole reports whether widgets of a role only arrange others.
func isLayoutRole(role string) bool {
	switch role {
	case "panel", "filler", "section", "group", "grouping", "generic", "unknown", "widget",
		"scroll pane", "viewport", "split pane", "layered pane":
		return true
	}
	return false
}

// isClickAction reports whether an action's name is what some toolkit calls a plain click.
func isClickAction(name string) bool {
	switch strings.ToLower(name) {
	case "click", "press", "toggle", "jump", "showmenu":
		return true
	}
	return false
}

// isWorthALine reports whether the widget is shown in the tree. If it is not, its children take its place.
func (w *widget) isWorthALine() bool {
	switch {
	case w.cut != "" || w.window() == w || w.role == "scroll pane":
		return true
	case w.isOrnament():
		return false
	case isLayoutRole(w.role):
		return w.name != "" && w.role != "widget" // GTK 4 names a plain widget after its class.
	case w.hasRole("label", "icon", "image", "table cell"):
		return w.name != "" || w.value != "" || len(w.children) > 0
	}
	return true
}

// widgetRoleWord returns what the vendor's grammar calls a role.
func widgetRoleWord(n *node) string {
	switch {
	case isLayoutRole(n.role):
		return "container"
	case isPlainTextRole(n.role):
		return "text"
	case n.role == "menu item":
		return ""
	}
	return n.role
}

func (w *widget) node(index int) *node {
	n := &node{
		index:       index,
		role:        w.role,
		states:      w.nodeStates(),
		name:        strings.TrimSpace(w.name),
		description: w.description,
		value:       w.value,
	}
	if w.cut != "" {
		n.help = "cut: " + w.cut
	}
	for _, name := range w.actions {
		// GTK 4 lists all of its inner actions, which have names such as "clipboard.copy".
		isInternal := name == "" || name == "SetFocus" || strings.Contains(name, ".")
		if !isInternal && !isClickAction(name) {
			n.actions = append(n.actions, name)
		}
	}
	return n
}

func (w *widget) nodeStates() nodeState {
	var states nodeState
	set := func(flag nodeState, holds bool) {
		if holds {
			states |= flag
		}
	}
	set(nodeControl, w.isControl())
	set(nodeModal, w.isModal())
	set(nodeSelected, w.states.has(atspiSelected))
	set(nodeExpanded, w.states.has(atspiExpanded))
	set(nodeIndeterminate, w.states.has(atspiIndeterminate))
	set(nodeChecked, w.isChecked())
	set(nodeUnchecked, w.isCheckable() && !w.isChecked())
	set(nodeSettable, w.takesText() || w.takesNumber())
	set(nodeDisabled, w.isDisabled())
	return states
}

// findFocusedWidget returns the widget in the tree that has the focus, or nil. Several may claim it.
func findFocusedWidget(root *widget) *widget {
	var focus *widget
	var search func(w *widget)
	search = func(w *widget) {
		// Qt says that the current item of every list has the focus.
		isDoubtful := w.hasRole("page tab", "list item", "table cell")
		if w.states.has(atspiFocused) && w.isWorthALine() && (focus == nil || !isDoubtful) {
			focus = w
		}
		for _, child := range w.children {
			search(child)
		}
	}
	// GTK leaves the focus in a window that is behind a modal one.
	hasModal := slices.ContainsFunc(root.children, (*widget).isModal)
	for _, window := range root.children {
		if window.states.has(atspiActive) && (window.isModal() || !hasModal) {
			search(window)
		}
	}
	return focus
}

var errWidgetGone = errors.New("the widget is no longer showing")

// reread returns a copy of the widget with its present role, name and states, or errWidgetGone.
func (w *widget) reread(ctx context.Context) (*widget, error) {
	roleReply := w.object.role(ctx)
	nameReply := w.object.name(ctx)
	statesReply := w.object.states(ctx)
	current := *w
	var roleErr, nameErr, statesErr error
	current.role, roleErr = roleReply.wait()
	current.name, nameErr = nameReply.wait()
	current.states, statesErr = statesReply.wait()
	if err := unanswered(ctx, roleErr, nameErr, statesErr); err != nil {
		return nil, err
	}
	isShowing := current.states.has(w.toolkit.showingState()) && !current.states.has(atspiDefunct)
	if cmp.Or(roleErr, nameErr, statesErr) != nil || !isShowing {
		return nil, errWidgetGone
	}
	return &current, nil
}

// blockingDialog looks for a modal dialog that keeps a person from the widget, and returns its title.
func (w *widget) blockingDialog(ctx context.Context) (title string, found bool, err error) {
	own := w.window()
	// A popup belongs to whatever opened it, which may be the dialog. In GTK 4, "window" is an ordinary window's role.
	isPopup := own.hasRole("window", "popup menu", "list") && w.toolkit != gtk4Toolkit
	if own.isModal() || isPopup {
		return "", false, nil
	}
	windows, err := own.parent.object.children(ctx).wait()
	if err != nil {
		return "", false, err
	}
	for _, id := range windows {
		if id == own.id() {
			continue
		}
		other := w.object.relative(id)
		states, err := other.states(ctx).wait()
		if err := unanswered(ctx, err); err != nil {
			return "", false, err
		}
		if states.has(atspiModal) && states.has(atspiShowing) {
			title, err := other.name(ctx).wait()
			return title, true, unanswered(ctx, err)
		}
	}
	return "", false, nil
}

// place returns where the widget is, or errWidgetOffScreen.
func (w *widget) place(ctx context.Context) (widgetPlace, error) {
	corner := atspiFromScreen
	if w.toolkit == gtk4Toolkit { // GTK 4 does not know where its windows are.
		corner = atspiFromWindow
	}
	windowReply := w.window().object.extents(ctx, corner)
	own, err := w.object.extents(ctx, corner).wait()
	window, _ := windowReply.wait() // Without the window's size, the toolkit counts as unscaled.
	if err != nil {
		return widgetPlace{}, err
	}
	// GTK puts a widget that is scrolled away at the lowest coordinates that there are.
	if own.isEmpty() || min(own.X, own.Y) < math.MinInt16 {
		return widgetPlace{}, errWidgetOffScreen
	}
	area := size{Width: float64(own.Width), Height: float64(own.Height)}
	return widgetPlace{
		box:         box{X: float64(own.X), Y: float64(own.Y), size: area},
		inWindow:    corner == atspiFromWindow,
		windowWidth: float64(window.Width),
	}, nil
}
