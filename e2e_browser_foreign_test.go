package main

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/target"
)

// These tests run on pages that were not written for cuad.

var todoApps = []string{"vanillajs", "react", "vue", "angularjs", "backbone", "knockoutjs"}

func TestBrowserTodoMVC(t *testing.T) {
	w := newBrowserWorld(t)
	w.load("todomvc")
	w.serveFolder("todo", "testdata/node_modules/todomvc/examples")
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

type namedRole struct{ role, name string }

// chromiumControls returns the interactive nodes of Chromium's own tree for a tab.
func chromiumControls(t *testing.T, browser cdpSession, tab target.ID) (controls []namedRole) {
	attached, err := decodeReply[target.AttachToTargetResult](<-send(browser, target.AttachToTarget, target.AttachToTargetParams{TargetID: tab, Flatten: new(true)}))
	must(t, err)
	type fullTree struct {
		Nodes []struct {
			Ignored    bool
			Role, Name struct{ Value string }
		}
	}
	var full fullTree
	reply := <-send(cdpSession{browser.conn, attached.SessionID}, cdp.Command[cdp.Empty, fullTree]{Method: "Accessibility.getFullAXTree"}, cdp.Empty{})
	must(t, json.Unmarshal(reply.Result, &full))
	for _, n := range full.Nodes {
		role := n.Role.Value
		if slices.Contains([]string{"doc-backlink", "doc-noteref", "doc-biblioref", "doc-glossref"}, role) {
			role = "link" // ARIA's kinds of link
		} else if role == "DisclosureTriangle" {
			role = "button"
		}
		if _, interactive := controlWords[role]; interactive && !n.Ignored {
			controls = append(controls, namedRole{role, strings.Join(strings.Fields(n.Name.Value), " ")})
		}
	}
	return controls
}

func TestBrowserAgreesWithChromium(t *testing.T) {
	w := newBrowserWorld(t)
	w.serveFolder("todo", "testdata/node_modules/todomvc/examples")
	w.serveFolder("python", "/usr/share/doc/python3/html")
	transport, err := dialBrowser(context.Background(), w.startUsersBrowser("about:blank"))
	must(t, err)
	defer transport.Close()
	browser := cdpSession{conn: newCDPConn(transport)}
	go browser.conn.serve(func(*cdproto.Message) {})

	var pages []string
	for name := range strings.FieldsSeq(`index search genindex about bugs copyright download py-modindex tutorial/index tutorial/errors howto/sorting faq/gui
		library/json library/bisect library/heapq reference/simple_stmts`) {
		pages = append(pages, "python/"+name+".html")
	}
	for _, app := range todoApps {
		pages = append(pages, "todo/"+app+"/index.html")
	}
	w.send(caseHelpers)
	all, missed := 0, 0
	for _, name := range pages {
		tab, snapshot, _ := strings.Cut(w.send(`await visit("`+w.site+"/"+name+`");
			await tab.getAXState({emit: false});
			const entry = page.locator("#new-todo");
			if (await entry.count()) { await entry.fill("Milk"); await entry.press("Enter") }
			say((await cua.listTabs({emit: false})).find(({id}) => id === tab.id).providerTabId); say(await page.domSnapshot())`), "\n")
		ours := map[namedRole]int{}
		for _, found := range regexp.MustCompile(`(?m)^ *- (\w+)(?: ("(?:[^"\\]|\\.)*"))?`).FindAllStringSubmatch(snapshot, -1) {
			control := namedRole{role: found[1]}
			_ = json.Unmarshal([]byte(found[2]), &control.name) // it may have none
			ours[control]++
		}
		controls := chromiumControls(t, browser, target.ID(tab))
		if len(controls) == 0 {
			t.Errorf("%s has no controls", name)
		}
		for _, control := range controls {
			if all, ours[control] = all+1, ours[control]-1; ours[control] < 0 {
				missed++
				t.Logf("%s lacks %s %q", name, control.role, control.name)
			}
		}
	}
	t.Logf("%d of Chromium's %d interactive nodes on %d pages have the same role and name: %.2f%%", all-missed, all, len(pages), 100*float64(all-missed)/float64(all))
	if missed*100 > all {
		t.Error("that is less than 99%")
	}
}
