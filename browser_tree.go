package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/chromedp/cdproto/cdp"
)

// Each document builds its own nodes, in embed/js/page/tree.js, since Chromium's accessibility tree takes many times
// as long. This file joins the documents into one tree.

func (t *tab) readTree(c *call) (tree, error) {
	walked, err := walkTab(c, t, false)
	if errors.Is(err, errDialog) {
		if dialogTree, isOpen := t.dialogs.readTree(); isOpen {
			return dialogTree, nil
		}
	}
	return walked, err
}

// maxWalkTries allows for a navigation, which may come between any two commands of a walk.
const maxWalkTries = 3

// walkTab settles the tab and reads all of it. With everyRole it keeps the landmarks that say nothing themselves.
func walkTab(ctx context.Context, t *tab, everyRole bool) (tree, error) {
	for tries := 1; ; tries++ {
		walk := &tabWalk{tab: t, everyRole: everyRole}
		err := t.activity.settle(ctx)
		if err == nil {
			err = walk.addTop(ctx)
		}
		if !isTemporary(err) || tries == maxWalkTries {
			return walk.tree, err
		}
	}
}

// A tabWalk is one reading of a tab's documents.
type tabWalk struct {
	tab       *tab
	everyRole bool
	tree      tree
}

func (w *tabWalk) addTop(ctx context.Context) error {
	t := w.tab
	top, err := t.frames.enter(ctx, t.frames.top)
	if err != nil {
		return err
	}
	t.indices.beginWalk(top)
	if len(top.walk.nodes) == 0 {
		t.seen = baselines{} // no diff starts from an earlier document, and a large one's nodes take much memory
	}
	if err := w.readDocument(ctx, top); err != nil {
		return err
	}
	w.tree = tree{
		grammar: &webGrammar,
		header:  tabHeader(t.id, top.walk.Title, top.url),
		nodes:   make([]placedNode, 0, len(top.walk.nodes)),
		focus:   top.walk.Focus,
	}
	return w.addNodes(ctx, top, 0)
}

func tabHeader(id, title, address string) string {
	const maxTitle, maxAddress = 300, 500
	return fmt.Sprintf("Browser tab: %s, Title: %s, URL: %s.",
		id, jsonString(cmp.Or(title, "Unknown"), maxTitle), jsonString(cmp.Or(address, blankPage), maxAddress))
}

type walkArguments struct {
	Next  int `json:"next"`  // the first index that is free
	Floor int `json:"floor"` // the first that is not of an earlier page
	// Since is the serial of the walk whose nodes need not be sent again.
	Since     int  `json:"since"`
	EveryRole bool `json:"everyRole"`
}

const treeRequest pageRequest[walkArguments, documentWalk] = "tree"

// readDocument brings d.walk up to date.
func (w *tabWalk) readDocument(ctx context.Context, d *document) error {
	indices := &w.tab.indices
	return d.reportAndWalk(ctx, func() error {
		walked, err := treeRequest.query(ctx, d, walkArguments{indices.next, indices.floor, d.walk.Serial, w.everyRole})
		if err != nil {
			if !isTemporary(err) {
				indices.next += lostIndices
			}
			return err
		}
		indices.record(d, walked.Next)
		walked.decodeNodes(d.walk.nodes)
		*d.walk = walked
		return nil
	})
}

// addNodes adds a document that has been read, with its root at depth.
func (w *tabWalk) addNodes(ctx context.Context, d *document, depth int) error {
	for _, n := range d.walk.nodes {
		placed := placedNode{&n.node, depth + n.depth}
		if n.role != "iframe" {
			w.tree.nodes = append(w.tree.nodes, placed)
		} else if err := w.addFrame(ctx, placed, n.frameID); err != nil {
			return err
		}
	}
	return nil
}

// addFrame adds a child frame's document in place of its <iframe>, or else the <iframe> with why it cannot be read.
func (w *tabWalk) addFrame(ctx context.Context, owner placedNode, id cdp.FrameID) error {
	t := w.tab
	var child *frame
	var site string
	var isLoaded bool
	// If this wait runs out, the frame's line says that it has not loaded.
	_ = t.waitUntil(ctx, worldLimit, func() bool {
		if child = t.frames.byID[id]; child == nil {
			return true
		}
		site = child.site
		isLoaded = child.isolated.exists()
		return isLoaded || !child.attaching
	})

	unread := *owner.node
	switch {
	case site == unknownMaker:
		unread.help = unknownMakerHelp
	case site != "" && !isSite(site):
		unread.help = "a page of the browser's own, such as its PDF viewer, which cuad does not read"
	case child != nil && !t.gate.isGranted(ctx, site):
		unread.role = unapprovedRole
		unread.name = site
		unread.help = "ask for it with " + requestAccessCode(site)
	case !isLoaded:
		unread.help = "not loaded"
	default:
		d, err := w.readChild(ctx, child)
		if err == nil {
			if w.tree.focus == owner.index {
				w.tree.focus = d.walk.Focus
			}
			return w.addNodes(ctx, d, owner.depth)
		}
		if errors.Is(err, errStuck) {
			unread.help = "it was stuck; observe again"
		} else if !isTemporary(err) {
			return err
		}
	}
	w.tree.nodes = append(w.tree.nodes, placedNode{&unread, owner.depth})
	return nil
}

func (w *tabWalk) readChild(ctx context.Context, child *frame) (*document, error) {
	d, err := w.tab.frames.enter(ctx, child)
	if err != nil {
		return nil, err
	}
	return d, w.readDocument(ctx, d)
}
