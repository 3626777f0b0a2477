package main

import (
	"bytes"
	"context"
	"slices"
	"sync/atomic"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/domdebugger"
	"github.com/chromedp/cdproto/runtime"
)

// No script can see who listens for clicks, what is in a closed shadow root, or which frame an <iframe> holds.
// The browser can. This file asks it, and reports each such node to the isolated world once.

// reportedNodes is what one document's isolated world has been told.
type reportedNodes struct {
	searchedRoots atomic.Bool // it has been searched for closed shadow roots at least once
	hasRoots      atomic.Bool // it has had one

	// Reads run beside actions, so one report at a time holds this queue. The holder owns the rest.
	turn     actionQueue
	document runtime.RemoteObjectID
	nodes    map[cdp.BackendNodeID]bool
	frames   map[cdp.FrameID]bool
}

// A hiddenKind is what the browser knows of a node. The words are those of `register` in requests.js.
type hiddenKind string

const (
	hiddenListeners hiddenKind = "listeners"
	hiddenRoots     hiddenKind = "roots"
	hiddenFrames    hiddenKind = "frames"
)

var pressEvents = []string{"click", "dblclick", "mousedown", "mouseup", "pointerdown", "pointerup"}

// reportHiddenNodes reports all three kinds.
func (d *document) reportHiddenNodes(ctx context.Context) error {
	finish, err := d.beginReport(ctx)
	if err != nil {
		return err
	}
	return finish()
}

// reportAndWalk is reportHiddenNodes followed by walk. Most documents have no closed shadow root.
// So one that has had none is walked during the search for them, and walked again only if that finds one.
func (d *document) reportAndWalk(ctx context.Context, walk func() error) error {
	finish, err := d.beginReport(ctx)
	if err != nil {
		return err
	}
	walkedEarly := !d.reported.hasRoots.Load()
	if walkedEarly {
		if err := walk(); err != nil {
			return err
		}
	}
	if err := finish(); err != nil {
		return err
	}
	if walkedEarly && !d.reported.hasRoots.Load() {
		return nil
	}
	return walk()
}

// beginReport does all but the search for closed shadow roots, which finish does.
// That search needs the page's whole markup, which can travel while the page does something else.
func (d *document) beginReport(ctx context.Context) (finish func() error, err error) {
	leave, err := d.reported.turn.enter(ctx)
	if err != nil {
		return nil, err
	}
	defer leave()
	if err := d.findDocumentObject(ctx); err != nil {
		return nil, err
	}
	if err := d.reportFrames(ctx); err != nil {
		return nil, err
	}
	if err := d.reportListeners(ctx); err != nil {
		return nil, err
	}

	// The markup is only searched, so it is not decoded.
	s := d.isolated.session
	rawOuterHTML := cdp.Command[dom.GetOuterHTMLParams, jsonv2.Value](dom.GetOuterHTML)
	whole := dom.GetOuterHTMLParams{ObjectID: d.reported.document, IncludeShadowDOM: new(true)}
	reply := cdpSend(s, rawOuterHTML, whole)
	return func() error {
		defer d.reported.searchedRoots.Store(true)
		markup, err := reply.await(ctx, d.tab, s)
		if err != nil || !bytes.Contains(markup, []byte(closedRootMarkup)) {
			return err
		}
		return d.reportRoots(ctx)
	}, nil
}

func (d *document) findDocumentObject(ctx context.Context) error {
	if d.reported.document != "" {
		return nil
	}
	// The handle is the main world's. Chromium 156 crashes on a large page after a piercing search for listeners that
	// starts from an isolated world. Either world will do once that is mended.
	params := runtime.EvaluateParams{Expression: "document", UniqueContextID: d.main.unique}
	found, err := cdpCall(ctx, d.tab, d.isolated.session, runtime.Evaluate, params)
	if err != nil {
		return err
	}
	d.reported.document = found.Result.ObjectID
	d.reported.nodes = map[cdp.BackendNodeID]bool{}
	d.reported.frames = map[cdp.FrameID]bool{}
	return nil
}

func (d *document) reportListeners(ctx context.Context) error {
	params := domdebugger.GetEventListenersParams{
		ObjectID: d.reported.document,
		Depth:    new(int64(-1)),
		Pierce:   new(true),
	}
	found, err := cdpCall(ctx, d.tab, d.isolated.session, domdebugger.GetEventListeners, params)
	if err != nil {
		return err
	}
	var listening []cdp.BackendNodeID
	for _, l := range found.Listeners {
		if slices.Contains(pressEvents, l.Type) {
			listening = append(listening, l.BackendNodeID)
		}
	}
	return d.register(ctx, hiddenListeners, "", listening)
}

func (d *document) reportRoots(ctx context.Context) error {
	leave, err := d.reported.turn.enter(ctx)
	if err != nil {
		return err
	}
	defer leave()
	d.reported.hasRoots.Store(true)
	params := dom.DescribeNodeParams{ObjectID: d.reported.document, Depth: new(int64(-1)), Pierce: new(true)}
	described, err := cdpCall(ctx, d.tab, d.isolated.session, dom.DescribeNode, params)
	if err != nil {
		return err
	}
	return d.register(ctx, hiddenRoots, "", appendClosedRoots(nil, described.Node))
}

func appendClosedRoots(found []cdp.BackendNodeID, n *cdp.Node) []cdp.BackendNodeID {
	if n.ShadowRootType == "closed" {
		found = append(found, n.BackendNodeID)
	}
	for _, inner := range slices.Concat(n.ShadowRoots, n.Children) {
		found = appendClosedRoots(found, inner)
	}
	return found
}

// reportNewFrames is reportHiddenNodes, if the document has a child frame that it has not been told of.
// Input could reach that frame unchecked, even inside a closed shadow root.
func (d *document) reportNewFrames(ctx context.Context) error {
	leave, err := d.reported.turn.enter(ctx)
	if err != nil {
		return err
	}
	unreported := d.unreportedFrames()
	leave()
	if len(unreported) == 0 {
		return nil
	}
	return d.reportHiddenNodes(ctx)
}

func (d *document) unreportedFrames() []cdp.FrameID {
	var ids []cdp.FrameID
	d.tab.withLock(func() {
		for _, child := range d.tab.frames.childrenLocked(d.frame) {
			if !d.reported.frames[child.id] {
				ids = append(ids, child.id)
			}
		}
	})
	return ids
}

func (d *document) reportFrames(ctx context.Context) error {
	s := d.isolated.session
	owners := map[cdp.FrameID]pendingReply[dom.GetFrameOwnerResult]{}
	for _, id := range d.unreportedFrames() {
		owners[id] = cdpSend(s, dom.GetFrameOwner, dom.GetFrameOwnerParams{FrameID: id})
	}
	for id, reply := range owners {
		owner, err := reply.await(ctx, d.tab, s)
		if err == nil {
			delete(d.reported.nodes, owner.BackendNodeID) // it may have been reported as a listener
			err = d.register(ctx, hiddenFrames, id, []cdp.BackendNodeID{owner.BackendNodeID})
		}
		if err != nil && !isDocumentGone(err) {
			return err
		}
		d.reported.frames[id] = true
	}
	return nil
}

// register hands the isolated world those of the nodes that it does not have yet.
func (d *document) register(ctx context.Context, kind hiddenKind, child cdp.FrameID, nodes []cdp.BackendNodeID) error {
	nodes = slices.DeleteFunc(slices.Compact(nodes), func(id cdp.BackendNodeID) bool { return d.reported.nodes[id] })
	if len(nodes) == 0 {
		return nil
	}
	objects, release, err := d.resolveNodes(ctx, d.isolated, nodes)
	if err != nil {
		return err
	}
	defer release()
	const maxArguments = 10_000
	for batch := range slices.Chunk(objects, maxArguments) {
		arguments := append([]*runtime.CallArgument{byValue(kind), byValue(child)}, batch...)
		d.isolated.callFunction("(...nodes) => cuad.register(...nodes)", arguments...)
	}
	for _, id := range nodes {
		d.reported.nodes[id] = true
	}
	return nil
}

// resolveNodes returns a world's handles on nodes, which last until release. It leaves out the nodes that are gone.
func (d *document) resolveNodes(
	ctx context.Context, w world, nodes []cdp.BackendNodeID,
) (objects []*runtime.CallArgument, release func(), err error) {
	group, release := w.newObjectGroup()
	replies := make([]pendingReply[dom.ResolveNodeResult], len(nodes))
	for i, id := range nodes {
		params := dom.ResolveNodeParams{BackendNodeID: id, ExecutionContextID: w.id, ObjectGroup: group}
		replies[i] = cdpSend(w.session, dom.ResolveNode, params)
	}
	for _, reply := range replies {
		resolved, err := reply.await(ctx, d.tab, w.session)
		if err != nil && !isDocumentGone(err) {
			release()
			return nil, nil, err
		}
		if err == nil && resolved.Object.ObjectID != "" {
			objects = append(objects, &runtime.CallArgument{ObjectID: resolved.Object.ObjectID})
		}
	}
	return objects, release, nil
}

// takeCollected returns the elements that the isolated world last collected, by the ids that all worlds share.
func (d *document) takeCollected(ctx context.Context) ([]cdp.BackendNodeID, error) {
	s := d.isolated.session
	group, release := d.isolated.newObjectGroup()
	defer release()
	list, err := cdpCall(ctx, d.tab, s, runtime.Evaluate, runtime.EvaluateParams{
		Expression: "cuad.takeCollected()", UniqueContextID: d.isolated.unique, ObjectGroup: group,
	})
	if err != nil {
		return nil, err
	}
	items, err := cdpCall(ctx, d.tab, s, runtime.GetProperties, runtime.GetPropertiesParams{
		ObjectID: list.Result.ObjectID, OwnProperties: new(true),
	})
	if err != nil {
		return nil, err
	}
	var replies []pendingReply[dom.DescribeNodeResult]
	for _, item := range items.Result {
		if item.Value != nil && item.Value.Subtype == "node" {
			params := dom.DescribeNodeParams{ObjectID: item.Value.ObjectID}
			replies = append(replies, cdpSend(s, dom.DescribeNode, params))
		}
	}
	var nodes []cdp.BackendNodeID
	for _, reply := range replies {
		described, err := reply.await(ctx, d.tab, s)
		if err != nil {
			return nil, err
		}
		nodes = append(nodes, described.Node.BackendNodeID)
	}
	return nodes, nil
}
