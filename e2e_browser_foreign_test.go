package main

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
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

func (w *testWorld) serveFolder(name, folder string) {
	folder, _ = filepath.Abs(folder)
	if !exists(folder) {
		w.t.Fatalf("%s is missing; `make test` installs it", folder)
	}
	must(w.t, os.MkdirAll(w.work+"/site", 0o700))
	must(w.t, os.Symlink(folder, filepath.Join(w.work, "site", name)))
}

const todoByIndex = `
	for (const todo of ["Milk", "Eggs", "Tea"]) { await tab.typeText(await n("What needs to be done"), todo); await tab.pressKey(null, "Return") }
	await tab.click(await n(/Eggs$/), {clickCount: 2}); await tab.setValue(await n(/text field.*Eggs/), "Bread"); await tab.pressKey(null, "Return");
	const lines = await tab.find(/./, {emit: false, limit: 999});
	await tab.click(lines[lines.findIndex(({line}) => line.endsWith("Milk")) - 1].n);
	await tab.click(await n(/link.* Active/)); await listed();
	await tab.click(await n(/link.* Completed/)); await listed();
	await tab.click(await n(/link.* All/)); await tab.hover(await n(/Tea$/)); await tab.click(await n(/\d button( .)?$/)); await listed();`

const todoByLocator = `
	const entry = page.getByPlaceholder("What needs to be done?"), item = (hasText) => page.getByRole("listitem").filter({hasText});
	for (const todo of ["Milk", "Eggs", "Tea"]) { await entry.fill(todo); await entry.press("Enter") }
	await page.getByText("Eggs").dblclick(); await page.locator("li.editing .edit").fill("Bread"); await page.locator("li.editing .edit").press("Enter");
	await item("Milk").getByRole("checkbox").check();
	await page.getByRole("link", {name: "Active"}).click(); await listed();
	await page.getByRole("link", {name: "Completed"}).click(); await listed();
	await page.getByRole("link", {name: "All", exact: true}).click(); await item("Tea").hover(); await item("Tea").getByRole("button").click(); await listed();`

func TestBrowserTodoMVC(t *testing.T) {
	w := newBrowserWorld(t)
	w.serveFolder("todo", "testdata/node_modules/todomvc/examples")
	w.send(caseHelpers + `
		var listed = async () => {
			await tab.getAXState({emit: false});
			say(await page.evaluate(() => [...document.querySelectorAll("#todo-list li")].filter((li) => li.checkVisibility())
				.map((li) => li.querySelector("label").textContent + (li.matches(".completed") ? "+" : "")).join()));
		}`)
	for _, app := range todoApps {
		for way, script := range map[string]string{"indices": todoByIndex, "locators": todoByLocator} {
			t.Run(app+" by "+way, func(t *testing.T) {
				out := w.say(t, `await visit("$SITE/signup.html"); await page.evaluate(() => localStorage.clear()); await tab.goto("$SITE/todo/`+app+`/index.html");`+script)
				w.expect(t, out, `\ABread,Tea\nMilk\+\nMilk\+,Bread$`)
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
