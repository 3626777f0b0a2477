//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
)

// A walk reads an app level by level, and nothing below a widget that is not showing. The widgets of a level
// are read side by side, but are counted in the tree's order. So a tree that is too large is always cut at
// the same place, whichever reply comes first.

const (
	maxWidgets        = 5000
	maxWidgetDepth    = 64
	maxWidgetChildren = 500 // of a list or a table
	maxWidgetActions  = 10
	maxWidgetText     = 20_000 // characters
	// maxWidgetReaders is enough to keep the app busy. With more, calls would use up their time waiting in line.
	maxWidgetReaders = 64
)

type widgetWalk struct {
	ctx  context.Context
	fail context.CancelCauseFunc
}

// readWidgets fills in all that is below the root.
func readWidgets(ctx context.Context, root *widget) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	walk := widgetWalk{ctx: ctx, fail: fail}
	root.children = walk.showingChildren(root)
	room := maxWidgets
	level := []*widget{root}
	for depth := 0; len(level) > 0 && ctx.Err() == nil; depth++ {
		if depth == maxWidgetDepth {
			room = 0
		}
		children := admitWidgets(level, room)
		room -= len(children)
		walk.readLevel(children)
		for _, parent := range level {
			parent.children = slices.DeleteFunc(parent.children, hasVanished)
		}
		level = slices.DeleteFunc(children, hasVanished)
	}
	return context.Cause(ctx)
}

// hasVanished reports whether a widget went away before it could be read.
func hasVanished(w *widget) bool { return w.role == "" }

// admitWidgets returns as many of a level's children as there is room for, and cuts off the rest.
func admitWidgets(level []*widget, room int) []*widget {
	var admitted []*widget
	for _, parent := range level {
		left := room - len(admitted)
		if len(parent.children) > left {
			parent.children = parent.children[:left]
			parent.cut = "the tree is too large"
		}
		admitted = append(admitted, parent.children...)
	}
	return admitted
}

// readLevel reads each of the widgets, and lists its children.
func (walk widgetWalk) readLevel(level []*widget) {
	unread := make(chan *widget, len(level))
	for _, w := range level {
		unread <- w
	}
	close(unread)
	var readers sync.WaitGroup
	for range min(len(level), maxWidgetReaders) {
		readers.Go(func() {
			for w := range unread {
				walk.read(w)
				w.children = walk.showingChildren(w)
			}
		})
	}
	readers.Wait()
}

// awaitInWalk returns a reply, and ends the walk if the app has stopped answering. Any other error gives a zero
// value, since it comes from a widget that has gone, or that lacks what it was asked for.
func awaitInWalk[T any](walk widgetWalk, pending busReply[T]) T {
	value, err := pending.wait()
	if errors.Is(err, errNoAnswer) {
		walk.fail(err)
	}
	return value
}

// read fills in a widget, but not its children.
func (walk widgetWalk) read(w *widget) {
	role := w.object.role(walk.ctx)
	name := w.object.name(walk.ctx)
	w.role = awaitInWalk(walk, role)
	w.name = awaitInWalk(walk, name)
	if isLayoutRole(w.role) || w.isOrnament() {
		return
	}
	description := atspiProperty[string](walk.ctx, w.object, "Accessible", "Description")
	interfaces := atspiCall[[]string](walk.ctx, w.object, "Accessible.GetInterfaces")
	w.description = awaitInWalk(walk, description)
	w.interfaces = awaitInWalk(walk, interfaces)
	if w.offers("Action") {
		w.actions = walk.actionNames(w)
	}
	switch {
	case w.hasText() && (w.name == "" || w.isEditable() || w.role == "text"):
		w.value = walk.shownText(w)
	case w.offers("Value"):
		const digits = 10
		w.value = strconv.FormatFloat(awaitInWalk(walk, w.askNumber(walk.ctx)), 'g', digits, 64)
	}
}

// actionNames asks for each name by itself, since GetActions has them only in the user's language.
func (walk widgetWalk) actionNames(w *widget) []string {
	count := awaitInWalk(walk, atspiProperty[int32](walk.ctx, w.object, "Action", "NActions"))
	var pending []busReply[string]
	for i := range min(count, maxWidgetActions) {
		pending = append(pending, atspiCall[string](walk.ctx, w.object, "Action.GetName", i))
	}
	return awaitAllInWalk(walk, pending)
}

func awaitAllInWalk[T any](walk widgetWalk, pending []busReply[T]) []T {
	values := make([]T, len(pending))
	for i := range pending {
		values[i] = awaitInWalk(walk, pending[i])
	}
	return values
}

func (walk widgetWalk) shownText(w *widget) string {
	length := awaitInWalk(walk, w.askTextLength(walk.ctx))
	if length <= 0 {
		return ""
	}
	if w.isPassword() {
		return hiddenPassword
	}
	shown := awaitInWalk(walk, w.askText(walk.ctx, widgetSpan{end: min(length, maxWidgetText)}))
	if length > maxWidgetText {
		shown += fmt.Sprintf("… (cut, of %d characters)", length)
	}
	return shown
}

// showingChildren returns a widget's children, of which only the states have been read.
func (walk widgetWalk) showingChildren(parent *widget) []*widget {
	var children []*widget
	var pending []busReply[atspiStates]
	for _, id := range walk.childIDs(parent) {
		// An embedded window of another process is not the approved app's.
		if id.Owner == parent.id().Owner {
			child := &widget{object: parent.object.relative(id), toolkit: parent.toolkit, parent: parent}
			children = append(children, child)
			pending = append(pending, child.object.states(walk.ctx))
		}
	}
	for i, states := range awaitAllInWalk(walk, pending) {
		children[i].states = states
	}
	showing := parent.toolkit.showingState()
	children = slices.DeleteFunc(children, func(child *widget) bool { return !child.states.has(showing) })
	if parent.toolkit == gtk4Toolkit {
		return walk.withoutFolded(children)
	}
	return children
}

// withoutFolded drops the widgets that are folded away. In GTK 4, only their size shows that.
func (walk widgetWalk) withoutFolded(widgets []*widget) []*widget {
	pending := make([]busReply[atspiExtents], len(widgets))
	for i, w := range widgets {
		pending[i] = w.object.extents(walk.ctx, atspiFromWindow)
	}
	var unfolded []*widget
	for i, w := range widgets {
		extents, err := pending[i].wait()
		if errors.Is(err, errNoAnswer) {
			walk.fail(err)
		}
		if err != nil || !extents.isEmpty() {
			unfolded = append(unfolded, w)
		}
	}
	return unfolded
}

func (walk widgetWalk) childIDs(w *widget) []widgetID {
	if w.role == "label" || w.isOrnament() || w.isPassword() || hasVanished(w) {
		return nil
	}
	if w.hasRole("table", "tree table", "tree", "list", "list box") {
		total := awaitInWalk(walk, atspiProperty[int32](walk.ctx, w.object, "Accessible", "ChildCount"))
		if total > maxWidgetChildren {
			w.cut = fmt.Sprintf("it has %d items; scroll for those that are not showing", total)
			return walk.itemsOnScreen(w.object, total)
		}
	}
	return awaitInWalk(walk, w.object.children(walk.ctx))
}

// itemsOnScreen returns the items of a long list that are nearest to the one in the middle of its view.
func (walk widgetWalk) itemsOnScreen(list accessible, total int32) []widgetID {
	view := awaitInWalk(walk, list.extents(walk.ctx, atspiFromWindow))
	x := view.X + view.Width/2
	y := view.Y + view.Height/2
	atCentre := atspiCall[widgetID](walk.ctx, list, "Component.GetAccessibleAtPoint", x, y, atspiFromWindow)
	middle := list.relative(awaitInWalk(walk, atCentre))
	first := awaitInWalk(walk, middle.indexInParent(walk.ctx)) - maxWidgetChildren/2
	first = max(0, min(first, total-maxWidgetChildren))
	pending := make([]busReply[widgetID], maxWidgetChildren)
	for i := range pending {
		pending[i] = atspiCall[widgetID](walk.ctx, list, "Accessible.GetChildAtIndex", first+int32(i))
	}
	return awaitAllInWalk(walk, pending)
}
