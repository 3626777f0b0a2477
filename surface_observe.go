package main

import (
	"fmt"
	"strings"
)

// These are the operations that show a tab or an app: as a tree, as a diff, and as a picture.

// baselines are the trees that a surface's next diffs start from.
//
// There are two, so that a silent look hides nothing. What is printed shows every change since the agent last saw
// the surface. What a silent look returns shows every change since the script last looked, silently or not.
type baselines struct {
	printed  baseline
	returned baseline
}

type baseline struct {
	nodes []placedNode
	turn  int64 // the agent's turn in which it was taken
}

// continuesIn reports whether a diff from the baseline to now would mean anything to the agent.
func (b baseline) continuesIn(now baseline) bool {
	if b.turn != now.turn || len(b.nodes) == 0 || len(now.nodes) == 0 {
		return false
	}
	// A new document has a new root, and nothing in common with the last.
	return b.nodes[0].index == now.nodes[0].index
}

type treeArguments struct {
	emitOption
	DisableDiffing bool `json:"disableDiffing"`
	KeepBaseline   bool `json:"keepBaseline"`
	Root           *int `json:"root"`
	Interactive    bool `json:"interactive"`
}

// maxFocusLine is how many bytes of the focused node's line are repeated below a tree.
const maxFocusLine = 300

func getAXState(c *call, s surface, a treeArguments) (string, error) {
	t, err := s.readTree(c)
	if err != nil {
		return "", err
	}
	shown, err := a.narrow(t.nodes)
	if err != nil {
		return "", err
	}
	now := baseline{t.nodes, c.runtime.out.turns.Load()}
	seen := s.baselines()
	before := seen.returned
	if a.emits() {
		before = seen.printed
	}
	isWhole := a.Root == nil && !a.Interactive && !t.temporary

	var text strings.Builder
	text.WriteString(t.header + "\n")
	if isWhole && !a.DisableDiffing && before.continuesIn(now) {
		diffNodes(t.grammar, before.nodes, shown).write(&text, t.grammar)
	} else {
		t.grammar.writeLines(&text, shown)
		text.WriteByte('\n')
	}
	if at := positionOfIndex(t.nodes, t.focus); at >= 0 {
		focused := shortLine(t.grammar.text(t.nodes[at].node), maxFocusLine)
		fmt.Fprintf(&text, "The focused UI element is %d %s\n", t.focus, focused)
	}
	text.WriteString(t.footer)
	state := strings.TrimRight(text.String(), "\n")

	if a.emits() {
		if err := c.runtime.out.show(state); err != nil {
			return "", err
		}
	}
	if isWhole && !a.KeepBaseline {
		seen.returned = now
		if a.emits() {
			seen.printed = now
		}
	}
	return state, nil
}

// narrow returns the nodes that the arguments ask for.
func (a treeArguments) narrow(nodes []placedNode) ([]placedNode, error) {
	if a.Root != nil {
		if nodes = subtree(nodes, *a.Root); nodes == nil {
			return nil, errStale(*a.Root, "it is not in the tree")
		}
	}
	if a.Interactive {
		nodes = usableNodes(nodes)
	}
	return nodes, nil
}

// usableNodes keeps the root and, flat below it, what can be acted on.
// A nameless control also keeps the node after it, which is usually the text that it belongs to.
func usableNodes(nodes []placedNode) []placedNode {
	var kept []placedNode
	for i, n := range nodes {
		followsNameless := i > 0 && nodes[i-1].usable() && nodes[i-1].name == ""
		if i == 0 || n.usable() || followsNameless {
			kept = append(kept, placedNode{n.node, min(i, 1)})
		}
	}
	return kept
}

// introduce prints the whole tree of a surface that the call has just opened or bound, unless it is to be silent.
func introduce(c *call, s surface, option emitOption) error {
	if !option.emits() {
		c.vm.setLastUsed(s)
		return nil
	}
	return c.within(s, func() error {
		_, err := getAXState(c, s, treeArguments{DisableDiffing: true})
		return err
	})
}

type screenshotArguments struct {
	emitOption
	screenshotOptions
}

func getScreenshot(c *call, s surface, a screenshotArguments) (scriptBytes, error) {
	image, err := s.screenshot(c, a.screenshotOptions)
	if err == nil && a.emits() {
		err = c.runtime.out.attach(image)
	}
	return image, err
}

func takeScreenshot(c *call, s surface, options screenshotOptions) (scriptBytes, error) {
	return s.screenshot(c, options)
}

type treeAndScreenshotArguments struct {
	treeArguments
	screenshotOptions
}

type stateAndScreenshot struct {
	State      string      `json:"state"`
	Screenshot scriptBytes `json:"screenshot,omitempty"`
}

func (stateAndScreenshot) hasTags() {}

// getAXStateAndScreenshot returns the tree also when there can be no picture, as while a dialog is open.
func getAXStateAndScreenshot(c *call, s surface, a treeAndScreenshotArguments) (stateAndScreenshot, error) {
	state, err := getAXState(c, s, a.treeArguments)
	if err != nil {
		return stateAndScreenshot{}, err
	}
	image, err := getScreenshot(c, s, screenshotArguments{a.emitOption, a.screenshotOptions})
	if err != nil {
		c.note("no screenshot: " + err.Error())
	}
	return stateAndScreenshot{state, image}, nil
}
