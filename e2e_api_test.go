package main

// These tests hold the objects that a script really gets to the table of operations.

import (
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// apiObjectSources has an expression for an object of each kind.
var apiObjectSources = map[objectKind]string{
	kindOfCua:           `cua`,
	kindOfComputer:      `cua.computer`,
	kindOfBrowsers:      `cua.browsers`,
	kindOfAgent:         `agent`,
	kindOfDocumentation: `agent.documentation`,

	kindOfBrowser:             `await cua.getBrowser()`,
	kindOfBrowserTabs:         `(await cua.getBrowser()).tabs`,
	kindOfBrowserUser:         `(await cua.getBrowser()).user`,
	kindOfBrowserCapabilities: `(await cua.getBrowser()).capabilities`,
	kindOfViewport:            `await (await cua.getBrowser()).capabilities.get("viewport")`,
	kindOfVisibility:          `await (await cua.getBrowser()).capabilities.get("visibility")`,

	kindOfApp:             `await cua.getApp("zenity")`,
	kindOfTab:             `tab`,
	kindOfTabDev:          `tab.dev`,
	kindOfTabClipboard:    `tab.clipboard`,
	kindOfTabCapabilities: `tab.capabilities`,
	kindOfJSDialog:        `await dialogOfTab()`,

	kindOfPage:         `page`,
	kindOfLocator:      `page.locator("button")`,
	kindOfFrameLocator: `page.frameLocator("iframe")`,
	kindOfDialog:       `await dialogOfHandler()`,
	kindOfFileChooser:  `await eventOfClick("filechooser", "input")`,
	kindOfDownload:     `await eventOfClick("download", "a")`,
}

// apiObjectFields are the plain values that an object has beside its rows.
var apiObjectFields = map[objectKind][]string{
	kindOfBrowser:  {"browserId"},
	kindOfApp:      {"id", "name"},
	kindOfTab:      {"id"},
	kindOfJSDialog: {"message", "type"},
}

const apiObjectsHelpers = `
var eventOfClick = async (event, selector) => {
  const coming = page.waitForEvent(event, patient);
  await page.locator(selector).click(patient);
  return coming;
};
var dialogOfTab = async () => {
  await page.locator("button").click(patient);
  const dialog = await tab.getJsDialog();
  await dialog.dismiss();
  return dialog;
};
var dialogOfHandler = async () => {
  const handled = new Promise((resolve) => page.once("dialog", (d) => d.dismiss().then(() => resolve(d))));
  await page.locator("button").click(patient);
  return handled;
};
var membersOf = (object) => {
  const names = new Set();
  for (let link = object; link !== Object.prototype; link = Object.getPrototypeOf(link)) {
    Object.getOwnPropertyNames(link).forEach((name) => names.add(name));
  }
  names.delete("constructor");
  return [...names].sort().join(" ");
};`

func operationsByKind() map[objectKind][]*operation {
	byKind := map[objectKind][]*operation{}
	for _, op := range compileOperations(operationTable()) {
		byKind[op.kind] = append(byKind[op.kind], op)
	}
	return byKind
}

func TestAPIObjectsMatchTheTable(t *testing.T) {
	w := newBrowserWorld(t)
	w.allowSites()
	w.load("api_objects")
	w.visit(t, "$SITE/objects.html")
	w.say(t, apiObjectsHelpers)
	w.approveDownloads(t)
	for kind, operations := range operationsByKind() {
		if kind != kindOfApp {
			t.Run(string(kind), func(t *testing.T) { w.checkAPIObject(t, kind, operations) })
		}
	}
}

// approveDownloads starts a download, and plays the person who approves such for the session.
func (w *testWorld) approveDownloads(t *testing.T) {
	job, err := w.command("send", "--bg", apiObjectSources[kindOfDownload]).Output()
	must(t, err)
	person := w.client()
	var status *daemonStatus
	isAsked := func() bool {
		status, err = person.status()
		return err == nil && len(status.Pending) > 0
	}
	if !waitUntil(isAsked) {
		t.Fatal("nobody was asked about the download")
	}
	must(t, person.answer(status.Pending[0], scopeSession))
	w.succeeds(t, "wait", strings.TrimSpace(string(job)))
}

func TestAPIAppMatchesTheTable(t *testing.T) {
	needs(t, "desktop")
	t.Parallel()
	w := newWorld(t, t.TempDir())
	variables, stop, err := startDesktop(w.env, w.temp+"/run")
	must(t, err)
	t.Cleanup(stop)
	w.env = append(w.env, variables...)
	w.write("config/approvals.toml", `allowed_apps = ["zenity"]`)

	app := exec.Command("zenity", "--info")
	app.Env = w.env
	must(t, app.Start())
	t.Cleanup(func() {
		_ = app.Process.Kill() // It may have ended already.
		_ = app.Wait()
	})
	if !waitUntil(func() bool { return strings.Contains(w.say(t, "await cua.listWindows()"), "zenity") }) {
		t.Fatal("zenity opened no window")
	}
	w.say(t, apiObjectsHelpers)
	w.checkAPIObject(t, kindOfApp, operationsByKind()[kindOfApp])
}

// checkAPIObject checks that an object has just the members of its kind, and that each refuses an unknown option.
func (w *testWorld) checkAPIObject(t *testing.T, kind objectKind, operations []*operation) {
	source, known := apiObjectSources[kind]
	if !known {
		t.Fatalf("say in apiObjectSources how a script gets the kind %s", kind)
	}
	w.say(t, "var object = "+source)

	members := slices.Clone(apiObjectFields[kind])
	for _, op := range operations {
		members = append(members, op.name)
	}
	slices.Sort(members)
	want := strings.Join(members, " ")
	if got := w.send("console.log(membersOf(object))"); got != want {
		t.Errorf("the %s has the members\n%s\nbut the table says\n%s", kind, got, want)
	}

	for _, op := range operations {
		for position, p := range op.signature.parameters {
			if p.options != nil {
				w.checkUnknownOptionIsRefused(t, op, position)
			}
		}
	}
}

func (w *testWorld) checkUnknownOptionIsRefused(t *testing.T, op *operation, position int) {
	t.Helper()
	// Names are checked before values, so any value will do for the arguments before the options.
	code := fmt.Sprintf("await object.%s(%s{unheardOf: 1})", op.name, strings.Repeat("0, ", position))
	w.expect(t, w.fails(t, "send", code),
		regexp.QuoteMeta(op.String())+`: there is no option "unheardOf"$`,
		`^Nothing was done\. The method is: `+regexp.QuoteMeta(op.signature.text)+`$`)
}
