package main

import (
	"cmp"
	"context"
	"encoding/json"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/cdp"
	cdptarget "github.com/chromedp/cdproto/target"
)

// These tests run on pages that were not written for cuad.

const todoExamples = "testdata/node_modules/todomvc/examples"

var todoApps = []string{"vanillajs", "react", "vue", "angularjs", "backbone", "knockoutjs"}

func TestBrowserTodoMVC(t *testing.T) {
	w := newBrowserWorld(t)
	w.load("todomvc")
	w.serveFolder("todo", todoExamples)
	w.send(caseHelpers)
	for _, app := range todoApps {
		open := strings.ReplaceAll(w.script("open.js"), "$APP", app)
		for _, way := range []string{"indices", "locators"} {
			t.Run(app+" by "+way, func(t *testing.T) {
				w.expect(t, w.say(t, open+w.script(way+".js")), `\ABread,Tea\nMilk\+\nMilk\+,Bread$`)
			})
		}
	}
}

// A namedControl is something that can be acted on, by its role and its name.
type namedControl struct{ role, name string }

// A chromiumControl is a control as Chromium sees it.
type chromiumControl struct {
	role, name string
	toggles    bool // It is a button that stays pressed.
}

// ariaControls are ARIA's roles for what can be acted on, each with its word in the tree.
var ariaControls = map[string]string{
	"link": "link", "button": "button", "checkbox": "checkbox", "radio": "radio button", "switch": "switch",
	"textbox": "text field", "searchbox": "search text field", "combobox": "combo box", "listbox": "list",
	"slider": "slider", "spinbutton": "stepper", "tab": "tab", "treeitem": "row",
	"option": "option", "menuitem": "option", "menuitemcheckbox": "option", "menuitemradio": "option",
}

// chromiumSynonyms are Chromium's finer roles.
var chromiumSynonyms = map[string]string{
	"doc-backlink": "link", "doc-noteref": "link", "doc-biblioref": "link", "doc-glossref": "link",
	"DisclosureTriangle": "button",
}

// chromiumControls returns the controls in Chromium's own accessibility tree of a tab.
func chromiumControls(t *testing.T, conn cdpSession, id cdptarget.ID) []chromiumControl {
	params := cdptarget.AttachToTargetParams{TargetID: id, Flatten: new(true)}
	attached, err := decodeReply[cdptarget.AttachToTargetResult](<-cdpSend(conn, cdptarget.AttachToTarget, params))
	must(t, err)
	type property struct{ Name string }
	type fullTree struct {
		Nodes []struct {
			Ignored    bool
			Role, Name struct{ Value string }
			Properties []property
		}
	}
	getFullTree := cdp.Command[cdp.Empty, fullTree]{Method: "Accessibility.getFullAXTree"}
	reply := <-cdpSend(cdpSession{conn.conn, attached.SessionID}, getFullTree, cdp.Empty{})
	var full fullTree
	must(t, json.Unmarshal(reply.Result, &full))

	var controls []chromiumControl
	for _, element := range full.Nodes {
		role := cmp.Or(chromiumSynonyms[element.Role.Value], element.Role.Value)
		if ariaControls[role] != "" && !element.Ignored {
			controls = append(controls, chromiumControl{
				role:    role,
				name:    strings.Join(strings.Fields(element.Name.Value), " "),
				toggles: role == "button" && slices.Contains(element.Properties, property{"pressed"}),
			})
		}
	}
	return controls
}

// snapshotControls returns the controls in the text of domSnapshot.
func snapshotControls(snapshot string) []namedControl {
	var controls []namedControl
	entry := regexp.MustCompile(`(?m)^ *- (\w+)(?: ("(?:[^"\\]|\\.)*"))?`)
	for _, found := range entry.FindAllStringSubmatch(snapshot, -1) {
		control := namedControl{role: found[1]}
		_ = json.Unmarshal([]byte(found[2]), &control.name) // It may have none.
		if ariaControls[control.role] != "" {
			controls = append(controls, control)
		}
	}
	return controls
}

// treeControls returns the controls in the text of getAXState, read as an agent reads it.
func treeControls(state string) []namedControl {
	const (
		roles = `link|button|checkbox|radio button|switch|text field|text entry area|search text field|` +
			`combo box|pop up button|list|slider|stepper|tab`
		flagsAndName = `(?:\([a-z, ]+\)(?: |$))?(?:Description: )?(.*?)`
		fields       = `(?:(?:^|, |\b)(?:Description|URL|Help|Value|Placeholder|ID|Secondary Actions): .*)?$`
	)
	control := regexp.MustCompile(`^\d+ (` + roles + `)(?: |$)` + flagsAndName + fields)
	option := regexp.MustCompile(`^\d+ ` + flagsAndName + fields)
	synonyms := map[string]string{"pop up button": "combo box", "text entry area": "text field"}

	var controls []namedControl
	menuDepth := math.MaxInt // An option has no role of its own, and is known by being inside a menu.
	for indented := range strings.SplitSeq(state, "\n") {
		entry := strings.TrimLeft(indented, "\t")
		depth := len(indented) - len(entry)
		if depth > menuDepth {
			controls = append(controls, namedControl{"option", option.FindStringSubmatch(entry)[1]})
			continue
		}
		menuDepth = math.MaxInt
		if strings.HasSuffix(entry, " menu") && strings.Count(entry, " ") == 1 {
			menuDepth = depth
		} else if found := control.FindStringSubmatch(entry); found != nil {
			name := found[2]
			if strings.Contains(entry, "integer") && !strings.Contains(entry, "Value: ") {
				name = "" // A checkbox without a name has its value in that place.
			}
			controls = append(controls, namedControl{cmp.Or(synonyms[found[1]], found[1]), name})
		}
	}
	return controls
}

// expectedOf says what the tree and the snapshot should have for Chromium's controls.
func expectedOf(controls []chromiumControl) (inTree, inSnapshot []namedControl) {
	for _, control := range controls {
		word := ariaControls[control.role]
		if control.toggles {
			word = "checkbox" // The vendor's tree has that word for it too.
		}
		inTree = append(inTree, namedControl{word, control.name})
		inSnapshot = append(inSnapshot, namedControl{control.role, control.name})
	}
	return inTree, inSnapshot
}

// An oracleScore counts how far one of cuad's views of the pages is from Chromium's.
type oracleScore struct {
	view                  string
	total, missing, extra int
}

func (score *oracleScore) compare(t *testing.T, pageName string, theirs, ours []namedControl) {
	surplus := map[namedControl]int{}
	for _, control := range ours {
		surplus[control]++
	}
	for _, control := range theirs {
		surplus[control]--
	}
	score.total += len(theirs)
	for control, count := range surplus {
		if count == 0 {
			continue
		}
		t.Logf("%s of %s: %+d %s %q", score.view, pageName, count, control.role, control.name)
		score.extra += max(count, 0)
		score.missing += max(-count, 0)
	}
}

// maxDisagreement bounds the missing controls, and the extra ones, in percent of Chromium's. Both views measure 0.32:
// in four TodoMVC apps cuad names a checkbox by a hidden label, which Chromium leaves unnamed.
const maxDisagreement = 0.5

func (score *oracleScore) checkWithinBound(t *testing.T) {
	missing := 100 * float64(score.missing) / float64(score.total)
	extra := 100 * float64(score.extra) / float64(score.total)
	t.Logf("%s: of Chromium's %d controls %.2f%% are missing, and %.2f%% are extra",
		score.view, score.total, missing, extra)
	if max(missing, extra) > maxDisagreement {
		t.Errorf("for %s neither may be over %v%%", score.view, maxDisagreement)
	}
}

func oraclePages() []string {
	var pages []string
	for _, name := range []string{
		"index", "search", "genindex", "about", "bugs", "copyright", "download", "py-modindex",
		"tutorial/index", "tutorial/errors", "howto/sorting", "faq/gui",
		"library/json", "library/bisect", "library/heapq", "reference/simple_stmts",
	} {
		pages = append(pages, "python/"+name+".html")
	}
	for _, app := range todoApps {
		pages = append(pages, "todo/"+app+"/index.html")
	}
	return pages
}

// cuad works out roles and names in the page, so Chromium's own accessibility tree is an independent oracle.
func TestBrowserAgreesWithChromium(t *testing.T) {
	w := newBrowserWorld(t)
	w.load("oracle")
	w.serveFolder("todo", todoExamples)
	w.serveFolder("python", pythonDocs)
	transport, err := dialBrowser(context.Background(), w.startUsersBrowser("about:blank"))
	must(t, err)
	defer transport.Close()
	conn := cdpSession{conn: newCDPConn(transport, false)}
	go conn.conn.serve(func(*cdproto.Message) {})

	treeScore := oracleScore{view: "getAXState"}
	snapshotScore := oracleScore{view: "domSnapshot"}
	for _, name := range oraclePages() {
		w.visit(t, "$SITE/"+name)
		var read struct {
			ProviderTabID  cdptarget.ID
			Tree, Snapshot string
		}
		must(t, json.Unmarshal([]byte(w.send(w.script("read.js"))), &read))
		theirs := chromiumControls(t, conn, read.ProviderTabID)
		if len(theirs) == 0 {
			t.Errorf("%s has no controls", name)
		}
		inTree, inSnapshot := expectedOf(theirs)
		treeScore.compare(t, name, inTree, treeControls(read.Tree))
		snapshotScore.compare(t, name, inSnapshot, snapshotControls(read.Snapshot))
	}
	treeScore.checkWithinBound(t)
	snapshotScore.checkWithinBound(t)
}
