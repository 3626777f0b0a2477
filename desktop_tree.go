package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// An app is a process that a script has bound.
type app struct {
	*desktop
	identity
	pid    int
	path   string
	window uint32 // if it was bound by one

	root      *accessible
	toolkit   string
	seen      baseline
	widgets   map[int]*widget // of the last walk, by index
	indexOf   map[ref]int
	nextIndex int
	acted     time.Time // zero once it has settled
	shot      window    // of the last screenshot, by which points are read
	scale     float64
}

// A widget is a node of an app's tree that is showing.
type widget struct {
	accessible
	role, name, description, value string
	states                         stateSet
	interfaces, actions            []string
	children                       []*widget
	parent                         *widget
	cut                            string // what was left out of its children
}

func (w *widget) offers(iface string) bool { return slices.Contains(w.interfaces, atspi+iface) }
func (w *widget) isSecret() bool           { return w.role == "password text" }
func (w *widget) takesText() bool          { return w.states.has(isEditable) && w.offers("EditableText") }

// isDisabled leaves out GTK's tabs, which never say that they are enabled.
func (w *widget) isDisabled() bool {
	return w.parent != nil && w.role != "page tab" && !w.states.has(isSensitive)
}

func (w *widget) isCheckable() bool {
	return strings.HasPrefix(w.role, "check ") || strings.HasPrefix(w.role, "radio ") || w.role == "toggle button"
}

// toplevel is the window that w is in.
func (w *widget) toplevel() *widget {
	for w.parent != nil && w.parent.parent != nil {
		w = w.parent
	}
	return w
}

const (
	maxWidgets  = 5000
	maxDepth    = 64
	maxChildren = 500
	maxText     = 20_000 // characters of one widget
)

var (
	layoutRoles = []string{"panel", "filler", "section", "group", "grouping", "generic", "scroll pane", "viewport", "split pane", "layered pane", "unknown", "widget"}
	// clickActions are what toolkits call a plain click.
	clickActions = []string{"click", "press", "toggle", "jump", "showmenu"}
)

// An appWalk reads widgets side by side, and nothing below what is not showing.
type appWalk struct {
	context.Context
	fail    context.CancelCauseFunc
	count   atomic.Int32
	showing stateSet
	sized   bool // only its size tells whether a widget is folded away
}

// heard ends the walk if the app has stopped answering. Any other error is a
// widget that has gone, or lacks what it was asked for.
func heard[T any](walk *appWalk, reply promise[T]) T {
	value, err := reply()
	if errors.Is(err, errNoAnswer) {
		walk.fail(err)
	}
	return value
}

// read fills in w, but not its children.
func (walk *appWalk) read(w *widget) {
	role, name := invoke[string](walk, w.accessible, "Accessible.GetRoleName"), property[string](walk, w.accessible, "Accessible", "Name")
	w.role, w.name = heard(walk, role), heard(walk, name)
	if slices.Contains(layoutRoles, w.role) || w.role == "separator" || w.role == "scroll bar" {
		return
	}
	description := property[string](walk, w.accessible, "Accessible", "Description")
	w.interfaces = heard(walk, invoke[[]string](walk, w.accessible, "Accessible.GetInterfaces"))
	w.description = heard(walk, description)
	if w.offers("Action") {
		count := heard(walk, property[int32](walk, w.accessible, "Action", "NActions"))
		for i := range min(count, 10) { // GetActions has the names only in the user's language
			w.actions = append(w.actions, heard(walk, invoke[string](walk, w.accessible, "Action.GetName", i)))
		}
	}
	switch {
	case w.offers("Text") && (w.name == "" || w.states.has(isEditable) || w.role == "text"):
		length := heard(walk, property[int32](walk, w.accessible, "Text", "CharacterCount"))
		if w.isSecret() && length > 0 {
			w.value = "••••"
		} else if length > 0 {
			w.value = heard(walk, invoke[string](walk, w.accessible, "Text.GetText", int32(0), min(length, maxText)))
		}
		if length > maxText {
			w.value += fmt.Sprintf("… (cut, of %d characters)", length)
		}
	case w.offers("Value"):
		w.value = strconv.FormatFloat(heard(walk, property[float64](walk, w.accessible, "Value", "CurrentValue")), 'g', 10, 64)
	}
}

func (walk *appWalk) descend(w *widget, depth int) {
	if depth > maxDepth || walk.count.Add(1) > maxWidgets {
		w.cut = "the tree is too large"
		return
	}
	refs := walk.childrenOf(w)
	states := make([]promise[stateSet], len(refs))
	for i, r := range refs {
		states[i] = w.at(r).readStates(walk)
	}
	var reading sync.WaitGroup
	for i, r := range refs {
		if child := (&widget{accessible: w.at(r), states: heard(walk, states[i]), parent: w}); child.states.has(walk.showing) && r.Owner == w.Owner {
			w.children = append(w.children, child)
			reading.Go(func() {
				if !walk.isFoldedAway(child) {
					walk.read(child)
					walk.descend(child, depth+1)
				}
			})
		}
	}
	reading.Wait()
	w.children = slices.DeleteFunc(w.children, func(child *widget) bool { return child.role == "" })
}

func (walk *appWalk) isFoldedAway(w *widget) bool {
	if !walk.sized {
		return false
	}
	box, err := invoke[extents](walk, w.accessible, "Component.GetExtents", inWindow)()
	return err == nil && min(box.Width, box.Height) <= 0
}

// childrenOf takes only the part of a long list that is on the screen.
func (walk *appWalk) childrenOf(w *widget) []ref {
	switch w.role {
	case "label", "separator", "scroll bar", "password text":
		return nil
	case "table", "tree table", "tree", "list", "list box":
		total := heard(walk, property[int32](walk, w.accessible, "Accessible", "ChildCount"))
		if total <= maxChildren {
			break
		}
		box := heard(walk, invoke[extents](walk, w.accessible, "Component.GetExtents", inWindow))
		middle := heard(walk, invoke[ref](walk, w.accessible, "Component.GetAccessibleAtPoint", box.X+box.Width/2, box.Y+box.Height/2, inWindow))
		first := max(0, min(total-maxChildren, heard(walk, invoke[int32](walk, w.at(middle), "Accessible.GetIndexInParent"))-maxChildren/2))
		w.cut = fmt.Sprintf("it has %d items; scroll for those that are not showing", total)
		var replies []promise[ref]
		for i := range int32(maxChildren) {
			replies = append(replies, invoke[ref](walk, w.accessible, "Accessible.GetChildAtIndex", first+i))
		}
		refs := make([]ref, len(replies))
		for i, reply := range replies {
			refs[i] = heard(walk, reply)
		}
		return refs
	}
	return heard(walk, invoke[[]ref](walk, w.accessible, "Accessible.GetChildren"))
}

func (a *app) isQt() bool   { return strings.HasPrefix(a.toolkit, "qt") }
func (a *app) isGTK4() bool { return strings.HasPrefix(a.toolkit, "gtk 4") }

// showing is the state that says so. GTK 4 gives the usual one only to windows.
func (a *app) showing() stateSet {
	if a.isGTK4() {
		return isVisible
	}
	return isShowing
}

// walk returns the app's tree, which is just its root if it offers none.
func (a *app) walk(c *call) (*widget, error) {
	if a.root == nil || !a.root.conn.Connected() {
		root, ok := a.bus.applications(c)[a.pid]
		if !ok {
			return &widget{role: "application", name: a.name}, nil
		}
		toolkit, version := property[string](c, root, "Application", "ToolkitName"), property[string](c, root, "Application", "Version")
		name, err := toolkit()
		if errors.Is(err, errNoAnswer) {
			return nil, err
		}
		release, _ := version()
		if conn, _ := root.dialDirect(c); conn != nil { // half the hops of the bus
			root.conn = conn
		}
		a.root, a.toolkit = &root, strings.ToLower(name+" "+release)
	}
	walk := &appWalk{showing: a.showing(), sized: a.isGTK4()}
	walk.Context, walk.fail = context.WithCancelCause(c)
	defer walk.fail(nil)
	root := &widget{accessible: *a.root, role: "application", name: a.name}
	walk.descend(root, 0)
	return root, context.Cause(walk)
}

// An app tells of no work in progress, so it has settled when its tree has stood
// still for appQuiet.
const (
	appQuiet       = 250 * time.Millisecond
	appSettleLimit = 2 * time.Second
)

// settle returns the tree as it is once the last action has had its effect.
func (a *app) settle(c *call) (tree, error) {
	var before []line
	for began, changed := time.Now(), a.acted; ; sleep(c, retryEvery) {
		at := time.Now()
		root, err := a.walk(c)
		if err != nil {
			return tree{}, err
		}
		now := a.word(root)
		if before != nil && !slices.Equal(before, now.lines) {
			changed = time.Now()
		}
		isEmpty := len(root.children) == 0 && at.Sub(a.acted) < appSettleLimit // a new app is yet to join the bus
		if before = now.lines; at.Sub(changed) >= appQuiet && !isEmpty || time.Since(began) > appSettleLimit {
			a.acted = time.Time{}
			return now, nil
		}
	}
}

func (a *app) observe(c *call, o observation) (string, error) {
	now, err := a.settle(c)
	if err != nil {
		return "", err
	}
	return a.seen.report(now, o, a.out)
}

// word gives out indices, and makes the lines.
func (a *app) word(root *widget) tree {
	t := tree{header: fmt.Sprintf("App: %s, ID: %s.", jsonString(a.name, 100), jsonString(a.id, 200)), focus: -1}
	earlier, indexOf := a.widgets, a.indexOf
	a.widgets, a.indexOf = map[int]*widget{}, map[ref]int{}
	hasModal := slices.ContainsFunc(root.children, func(w *widget) bool { return w.states.has(isModal) }) // GTK forgets to take the focus from behind one
	var list func(w *widget, depth int)
	list = func(w *widget, depth int) {
		if _, twice := a.indexOf[w.ref]; twice {
			return
		}
		if w.speaks() {
			index, known := indexOf[w.ref]
			if !known || !earlier[index].saysTheSame(w.role, w.name) {
				index = a.nextIndex
				a.nextIndex++
			}
			a.widgets[index], a.indexOf[w.ref] = w, index
			t.lines = append(t.lines, line{index: index, depth: depth, text: w.word().text(), usable: len(w.actions) > 0 || w.takesText()})
			if depth++; w.states.has(isFocused) && w.toplevel().states.has(isActive) && (!hasModal || w.toplevel().states.has(isModal)) {
				if !slices.Contains([]string{"page tab", "list item", "table cell"}, w.role) || t.focus < 0 { // Qt says so of any current item
					t.focus = index
				}
			}
		}
		for _, child := range w.children {
			list(child, depth)
		}
	}
	list(root, 0)
	if !slices.ContainsFunc(root.children, func(window *widget) bool { return len(window.children) > 0 }) {
		t.footer = "This app shows no accessibility tree, so only screenshots, points and keys work. To switch that on, start Chromium or an Electron app " +
			"with --force-renderer-accessibility, and a Qt app with QT_LINUX_ACCESSIBILITY_ALWAYS_ON=1."
	}
	return t
}

// saysTheSame lets a window keep its index, as its title changes with every edit.
func (w *widget) saysTheSame(role, name string) bool {
	return w.role == role && (w.name == name || w.toplevel() == w)
}

func (w *widget) speaks() bool {
	switch {
	case w.cut != "" || w.toplevel() == w:
		return true
	case w.role == "separator" || w.role == "scroll bar":
		return false
	case slices.Contains(layoutRoles, w.role):
		return w.name != "" && w.role != "widget" || w.role == "scroll pane" // a GTK 4 widget is named for its class
	}
	return w.name != "" || w.value != "" || !slices.Contains([]string{"label", "icon", "image", "table cell"}, w.role) || len(w.children) > 0
}

func (w *widget) word() node {
	n := node{role: w.role, title: strings.TrimSpace(w.name), description: w.description, value: w.value}
	switch {
	case slices.Contains(layoutRoles, w.role):
		n.role = "container"
	case w.role == "label" || w.role == "static":
		n.role = "text"
	case w.role == "menu item":
		n.role = ""
	}
	if w.cut != "" {
		n.help = "cut: " + w.cut
	}
	for _, flag := range []struct {
		word string
		set  bool
	}{
		{"modal", w.states.has(isModal)}, {"selected", w.states.has(isSelected)}, {"expanded", w.states.has(isExpanded)},
		{"indeterminate", w.states.has(isIndeterminate)}, {"checked", w.states.has(isChecked)}, {"unchecked", w.isCheckable() && !w.states.has(isChecked)},
		{"settable", w.takesText() || w.offers("Value") && w.role != "progress bar"}, {"disabled", w.isDisabled()},
	} {
		if flag.set {
			n.flags = append(n.flags, flag.word)
		}
	}
	n.actions = strings.Join(slices.DeleteFunc(slices.Clone(w.actions), func(action string) bool {
		isInternal := action == "" || action == "SetFocus" || strings.Contains(action, ".") // GTK 4 lists all of its own
		return isInternal || slices.Contains(clickActions, strings.ToLower(action))
	}), ", ")
	return n
}

// widgetAt returns the widget with an index as it is now, if it can be acted on.
func (a *app) widgetAt(c *call, index *int) (*widget, error) {
	if index == nil {
		return nil, errors.New("that needs an element's index")
	}
	known := a.widgets[*index]
	if known == nil || known.parent == nil {
		return nil, errStale(*index, "it is not in the app's tree")
	}
	role, name, states := invoke[string](c, known.accessible, "Accessible.GetRoleName"), property[string](c, known.accessible, "Accessible", "Name"), known.readStates(c)
	w := *known
	var failures [3]error
	w.role, failures[0] = role()
	w.name, failures[1] = name()
	w.states, failures[2] = states()
	switch err := cmp.Or(failures[:]...); {
	case errors.Is(err, errNoAnswer) || c.Err() != nil:
		return nil, cmp.Or(context.Cause(c), err)
	case err != nil || w.states.has(isDefunct) || !w.states.has(a.showing()):
		return nil, errStale(*index, "it is no longer showing")
	case !known.saysTheSame(w.role, w.name):
		return nil, errStale(*index, fmt.Sprintf("it was %q and is now %q", known.name, w.name))
	case w.isDisabled():
		return nil, fmt.Errorf("element %d is disabled", *index)
	}
	return &w, a.checkNotBlocked(c, known)
}

// checkNotBlocked refuses what a modal dialog keeps a person from, since an
// accessibility action would go right past it.
func (a *app) checkNotBlocked(c *call, w *widget) error {
	own := w.toplevel()
	if own.states.has(isModal) || slices.Contains([]string{"window", "popup menu", "list"}, own.role) && !a.isGTK4() { // a popup belongs to whoever opened it
		return nil
	}
	windows, err := invoke[[]ref](c, *a.root, "Accessible.GetChildren")()
	for _, r := range windows {
		if states, _ := w.at(r).readStates(c)(); r != own.ref && states.has(isModal) && states.has(isShowing) {
			title, _ := property[string](c, w.at(r), "Accessible", "Name")()
			return fmt.Errorf("the modal dialog %q is in the way; observe, and answer that first", title)
		}
	}
	return err
}
