package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/chromedp/cdproto/cdp"
)

// The tree is built in the page, by embed/js/page/tree.js: Chromium's own takes
// many times as long. Go joins the frames and words the lines.

// A pageNode is a line from tree.js. It serves each walk in which the line is the same.
type pageNode struct {
	index, depth int
	role         string // ARIA's, or "document", "generic", "text", "iframe", "unapproved"
	// states has a letter for each: a named by an attribute, c collapsed, C current,
	// d disabled, e expanded, i invalid, k clickable, m multi-line, M multiple, p has a
	// popup, s settable, S selected, t date or time, x checkable, < and > sorted.
	states                                           string
	name, value, url, placeholder, id, help, frameID string

	worded string // on first use
}

// A placedNode has its depth in the whole tab, and not in its frame.
type placedNode struct {
	*pageNode
	depth int
}

func (n *pageNode) is(state byte) bool { return strings.IndexByte(n.states, state) >= 0 }

func parsePageNode(text string) *pageNode {
	n := &pageNode{}
	var index, depth string
	for _, field := range []*string{&index, &depth, &n.role, &n.states, &n.name, &n.value, &n.url, &n.placeholder, &n.id, &n.help, &n.frameID} {
		*field, text, _ = strings.Cut(text, "\t")
	}
	n.index, _ = strconv.Atoi(index)
	n.depth, _ = strconv.Atoi(depth)
	return n
}

// masked returns n, or a copy if it has a secret to hide.
func (n *pageNode) masked(secrets *strings.Replacer) *pageNode {
	if secrets == nil {
		return n
	}
	hidden := *n
	hidden.name, hidden.value, hidden.url, hidden.help = secrets.Replace(n.name), secrets.Replace(n.value), secrets.Replace(n.url), secrets.Replace(n.help)
	if hidden == *n {
		return n
	}
	hidden.worded = ""
	return new(hidden)
}

// An indexSpan is a run of indices that were given out in one document.
type indexSpan struct {
	from, to int
	frame    *frame
	document string // its agent's unique id
}

type walkRequest struct {
	Next      int  `json:"next"`
	Floor     int  `json:"floor"`
	Since     int  `json:"since"` // the serial of the walk whose lines need not come again
	EveryRole bool `json:"everyRole"`
}

// A documentWalk is the tree of one frame.
type documentWalk struct {
	Serial int    `json:"serial"`
	Lines  string `json:"lines"`
	Next   int    `json:"next"`
	Focus  int    `json:"focus"`
	Title  string `json:"title"`

	nodes []*pageNode
}

// parse turns the lines into nodes. A line =FROM-TO stands for those of the earlier ones.
func (w *documentWalk) parse(earlier []*pageNode) {
	w.nodes = make([]*pageNode, 0, max(len(earlier), strings.Count(w.Lines, "\n")+1))
	for text := range strings.SplitSeq(w.Lines, "\n") {
		if run, ok := strings.CutPrefix(text, "="); ok {
			first, last, _ := strings.Cut(run, "-")
			from, _ := strconv.Atoi(first)
			to, _ := strconv.Atoi(last)
			w.nodes = append(w.nodes, earlier[from:to]...)
		} else {
			w.nodes = append(w.nodes, parsePageNode(text))
		}
	}
}

type pageTree struct {
	nodes      []placedNode
	focus      int
	title, url string
}

// walk reads the whole tab, once it has settled.
func (t *tab) walk(c *call, everyRole bool) (tree pageTree, err error) {
	for range 3 { // a navigation may come between any two calls
		tree = pageTree{}
		if err = t.settle(c); err == nil {
			err = t.walkFrame(c, t.top, 0, everyRole, &tree)
		}
		if !mayPass(err) {
			break
		}
	}
	return tree, err
}

func (t *tab) walkFrame(c *call, live *frame, depth int, everyRole bool, into *pageTree) error {
	f, err := t.enter(c, live)
	if err != nil {
		return err
	}
	if live == t.top && (len(t.spans) == 0 || t.spans[0].document != f.agent.unique) {
		t.floor, t.spans = t.nextIndex, nil
	}
	if err := t.discoverAround(c, f, func() error { return t.walkDocument(c, live, f, everyRole) }); err != nil {
		return err
	}
	walked := *f.walked
	if live == t.top {
		into.focus, into.title, into.url = walked.Focus, walked.Title, f.url
		into.nodes = make([]placedNode, 0, len(walked.nodes))
	} else {
		owner := len(into.nodes) - 1
		if into.focus == into.nodes[owner].index {
			into.focus = walked.Focus
		}
		into.nodes = into.nodes[:owner] // the document takes its place
	}
	var secrets *strings.Replacer
	t.locked(func() { secrets = t.masker })
	for _, n := range walked.nodes {
		if into.nodes = append(into.nodes, placedNode{n.masked(secrets), n.depth + depth}); n.role == "iframe" {
			if err := t.walkChild(c, everyRole, into); err != nil {
				return err
			}
		}
	}
	return nil
}

// walkDocument brings f.walked up to date, and notes which indices it gave out.
func (t *tab) walkDocument(c *call, live, f *frame, everyRole bool) error {
	now, err := ask[documentWalk](c, t, f, "tree", walkRequest{t.nextIndex, t.floor, f.walked.Serial, everyRole})
	if err != nil {
		if !mayPass(err) {
			t.nextIndex += 1_000_000 // the page may yet give out indices that nobody will hear of
		}
		return err
	}
	if last := len(t.spans) - 1; last >= 0 && t.spans[last].document == f.agent.unique {
		t.spans[last].to = now.Next
	} else if now.Next > t.nextIndex {
		t.spans = append(t.spans, indexSpan{t.nextIndex, now.Next, live, f.agent.unique})
	}
	t.nextIndex = now.Next
	now.parse(f.walked.nodes)
	*f.walked = now
	return nil
}

// walkChild replaces the last line, a frame's, with its tree, or with why it cannot be read.
func (t *tab) walkChild(c *call, everyRole bool, into *pageTree) error {
	owner := &into.nodes[len(into.nodes)-1]
	line := new(*owner.pageNode)
	owner.pageNode = line
	var child *frame
	var site string
	var loaded bool
	_ = t.until(c, worldLimit, func() bool { // else its line says so
		if child = t.frames[cdp.FrameID(owner.frameID)]; child != nil {
			site, loaded = child.site, child.agent.unique != ""
		}
		return child == nil || loaded || !child.attaching
	})
	switch {
	case site != "" && !isSite(site):
		line.help = "a page of the browser's own, such as its PDF viewer, which cuad does not read"
	case child != nil && !t.gate.granted(c, site):
		line.role, line.name, line.help = "unapproved", site, "ask for it with "+askForAccess(site)
	case !loaded:
		line.help = "not loaded"
	default:
		if err := t.walkFrame(c, child, owner.depth, everyRole, into); errors.Is(err, errStuck) {
			line.help = "it was stuck; observe again"
		} else if !mayPass(err) {
			return err
		}
	}
	return nil
}

// frameOfIndex finds the frame in which an index was given out.
func (t *tab) frameOfIndex(index int) (*frame, error) {
	i := slices.IndexFunc(t.spans, func(s indexSpan) bool { return index >= s.from && index < s.to })
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case i < 0 && (index < 0 || index >= t.floor):
		return nil, errStale(index, "no observation of this tab has shown it")
	case i < 0, t.spans[i].frame.agent.unique != t.spans[i].document:
		return nil, fmt.Errorf("Accessibility element %d belongs to a previous page; observe again", index) //nolint:staticcheck // the vendor's wording
	}
	return t.spans[i].frame, nil
}

func (t *tab) observe(c *call, o observation) (string, error) {
	page, err := t.walk(c, false)
	if errors.Is(err, errDialog) {
		if shown, ok := t.dialogTree(); ok {
			o.KeepBaseline, o.DisableDiffing = true, true
			return t.seen.report(shown, o, t.out)
		}
	}
	if err != nil {
		return "", err
	}
	now := tree{header: t.header(page.title, page.url), focus: page.focus, lines: make([]line, len(page.nodes))}
	for i, n := range page.nodes {
		if n.worded == "" {
			n.worded = n.word().text()
		}
		now.lines[i] = line{index: n.index, depth: n.depth, text: n.worded, usable: n.usable(), nameless: n.name == ""}
	}
	return t.seen.report(now, o, t.out)
}

func (t *tab) header(title, address string) string {
	return fmt.Sprintf("Browser tab: %s, Title: %s, URL: %s.", t.id, jsonString(cmp.Or(t.redact(title), "Unknown"), 300), jsonString(cmp.Or(t.redact(address), "about:blank"), 500))
}
