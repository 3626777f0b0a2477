package main

import (
	"bytes"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/domdebugger"
	"github.com/chromedp/cdproto/runtime"
)

// A script cannot see who listens for clicks, closed shadow roots, or which frame
// an <iframe> holds. The browser can, and here tells the agent, once for each.

type discoveries struct {
	searched atomic.Bool // at least once
	closed   atomic.Bool // it has had a closed shadow root

	mu       sync.Mutex
	document runtime.RemoteObjectID
	nodes    map[cdp.BackendNodeID]bool
	frames   map[cdp.FrameID]bool
}

var pressEvents = []string{"click", "dblclick", "mousedown", "mouseup", "pointerdown", "pointerup"}

func (t *tab) discover(c *call, f *frame) error {
	finish, err := t.beginDiscovery(c, f)
	if err == nil {
		err = finish()
	}
	return err
}

// discoverAround is discover and then walk. Most documents have no closed shadow
// root, so one that has had none is walked during the search, and again if need be.
func (t *tab) discoverAround(c *call, f *frame, walk func() error) error {
	finish, err := t.beginDiscovery(c, f)
	hopeful := !f.known.closed.Load()
	if err == nil && hopeful {
		err = walk()
	}
	if err == nil {
		err = finish()
	}
	if err != nil || hopeful && !f.known.closed.Load() {
		return err
	}
	return walk()
}

// beginDiscovery does all but the search for closed shadow roots. That takes the
// page's whole markup, which can travel while the page does something else.
func (t *tab) beginDiscovery(c *call, f *frame) (finish func() error, err error) {
	known, s := f.known, f.agent.session
	known.mu.Lock()
	defer known.mu.Unlock()
	if known.document == "" {
		// Not the agent's handle: Chromium 156 crashes on large pages after a piercing
		// search for listeners that starts from an isolated world.
		found, err := do(c, t, s, runtime.Evaluate, runtime.EvaluateParams{Expression: "document", UniqueContextID: f.main.unique})
		if err != nil {
			return nil, err
		}
		known.document, known.nodes, known.frames = found.Result.ObjectID, map[cdp.BackendNodeID]bool{}, map[cdp.FrameID]bool{}
	}
	if err := t.discoverFrames(c, f); err != nil {
		return nil, err
	}
	if err := t.discoverListeners(c, f); err != nil {
		return nil, err
	}
	// The markup is only searched, so it is not decoded.
	markup := send(s, cdp.Command[dom.GetOuterHTMLParams, jsonv2.Value](dom.GetOuterHTML), dom.GetOuterHTMLParams{ObjectID: known.document, IncludeShadowDOM: new(true)})
	return func() error {
		defer known.searched.Store(true)
		if html, err := get(c, t, s, markup); err != nil || !bytes.Contains(html, []byte(`shadowrootmode=\"closed\"`)) {
			return err
		}
		return t.discoverRoots(c, f)
	}, nil
}

func (t *tab) discoverListeners(c *call, f *frame) error {
	found, err := do(c, t, f.agent.session, domdebugger.GetEventListeners, domdebugger.GetEventListenersParams{ObjectID: f.known.document, Depth: new(int64(-1)), Pierce: new(true)})
	if err != nil {
		return err
	}
	var listening []cdp.BackendNodeID
	for _, l := range found.Listeners {
		if slices.Contains(pressEvents, l.Type) {
			listening = append(listening, l.BackendNodeID)
		}
	}
	return t.adopt(c, f, "listeners", "", listening)
}

func (t *tab) discoverRoots(c *call, f *frame) error {
	f.known.mu.Lock()
	defer f.known.mu.Unlock()
	f.known.closed.Store(true)
	described, err := do(c, t, f.agent.session, dom.DescribeNode, dom.DescribeNodeParams{ObjectID: f.known.document, Depth: new(int64(-1)), Pierce: new(true)})
	if err != nil {
		return err
	}
	return t.adopt(c, f, "roots", "", closedRoots(described.Node, nil))
}

// discoverNewFrames is discover if f has a child that the agent has not heard of.
// Input could reach that one unchecked, even in a closed shadow root.
func (t *tab) discoverNewFrames(c *call, f *frame) error {
	f.known.mu.Lock()
	unknown := t.unknownChildren(f)
	f.known.mu.Unlock()
	if len(unknown) == 0 {
		return nil
	}
	return t.discover(c, f)
}

func (t *tab) unknownChildren(f *frame) (ids []cdp.FrameID) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for id, child := range t.frames {
		if child.parent != nil && child.parent.id == f.id && !f.known.frames[id] {
			ids = append(ids, id)
		}
	}
	return ids
}

func closedRoots(n *cdp.Node, found []cdp.BackendNodeID) []cdp.BackendNodeID {
	if n.ShadowRootType == "closed" {
		found = append(found, n.BackendNodeID)
	}
	for _, inner := range slices.Concat(n.ShadowRoots, n.Children) {
		found = closedRoots(inner, found)
	}
	return found
}

func (t *tab) discoverFrames(c *call, f *frame) error {
	owners := map[cdp.FrameID]pending[dom.GetFrameOwnerResult]{}
	for _, id := range t.unknownChildren(f) {
		owners[id] = send(f.agent.session, dom.GetFrameOwner, dom.GetFrameOwnerParams{FrameID: id})
	}
	for id, reply := range owners {
		owner, err := get(c, t, f.agent.session, reply)
		if err == nil {
			delete(f.known.nodes, owner.BackendNodeID) // it may be known as a listener
			err = t.adopt(c, f, "frames", id, []cdp.BackendNodeID{owner.BackendNodeID})
		}
		if err != nil && !mayPass(err) {
			return err
		}
		f.known.frames[id] = true
	}
	return nil
}

// adopt hands the agent those of the nodes that it does not have yet.
func (t *tab) adopt(c *call, f *frame, kind string, child cdp.FrameID, nodes []cdp.BackendNodeID) error {
	nodes = slices.DeleteFunc(slices.Compact(nodes), func(id cdp.BackendNodeID) bool { return f.known.nodes[id] })
	if len(nodes) == 0 {
		return nil
	}
	group, release := objectGroup(f.agent)
	defer release()
	objects, err := t.resolve(c, f.agent, group, nodes)
	if err != nil {
		return err
	}
	for batch := range slices.Chunk(objects, 10_000) { // a call takes only so many arguments
		callIn(f.agent, "(...nodes) => cuad.register(...nodes)", append([]*runtime.CallArgument{byValue(kind), byValue(child)}, batch...)...)
	}
	for _, id := range nodes {
		f.known.nodes[id] = true
	}
	return nil
}

// resolve gets a world's handles on nodes, and leaves out those that it cannot reach.
func (t *tab) resolve(c *call, w world, group string, nodes []cdp.BackendNodeID) ([]*runtime.CallArgument, error) {
	replies := make([]pending[dom.ResolveNodeResult], len(nodes))
	for i, id := range nodes {
		replies[i] = send(w.session, dom.ResolveNode, dom.ResolveNodeParams{BackendNodeID: id, ExecutionContextID: w.id, ObjectGroup: group})
	}
	var objects []*runtime.CallArgument
	for _, reply := range replies {
		if resolved, err := get(c, t, w.session, reply); err == nil && resolved.Object.ObjectID != "" {
			objects = append(objects, &runtime.CallArgument{ObjectID: resolved.Object.ObjectID})
		} else if err != nil && !mayPass(err) {
			return nil, err
		}
	}
	return objects, nil
}

// objectGroup names a set of handles, which keep their objects alive until release.
func objectGroup(w world) (name string, release func()) {
	name = newID()
	return name, func() {
		send(w.session, runtime.ReleaseObjectGroup, runtime.ReleaseObjectGroupParams{ObjectGroup: name})
	}
}
