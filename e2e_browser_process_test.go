package main

// These tests start, stop, kill and share the browser's process, which a page case cannot do.

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

func signalRenderers(browserPID int, signal syscall.Signal) {
	for _, pid := range descendants(browserPID) {
		args, _ := exec.Command("ps", "-ww", "-o", "args=", "-p", strconv.Itoa(pid)).Output()
		if strings.Contains(string(args), "--type=renderer") {
			_ = syscall.Kill(pid, signal) // It may have ended with another.
		}
	}
}

// startCapturing starts a command, and returns the place where all that it says is collected.
func startCapturing(t *testing.T, cmd *exec.Cmd) *strings.Builder {
	said := &strings.Builder{}
	cmd.Stdout = said
	cmd.Stderr = said
	must(t, cmd.Start())
	return said
}

func TestBrowserFrozenTab(t *testing.T) {
	w := newBrowserWorld(t)
	w.load("browser_frozen")
	browserPID := w.recordBrowser()
	w.visit(t, "$SITE/signup.html")
	w.say(t, `await cua.createBrowserTab("1", "$OTHER/signup.html")`)
	signalRenderers(browserPID(), syscall.SIGSTOP)
	defer signalRenderers(browserPID(), syscall.SIGCONT)
	said, _ := w.run(nil, "cuad", "send", "--ms=2000", "await tab.getAXState()") // it fails at its deadline
	w.expect(t, said, "tab 1 was slow to answer, though it ran no script")
	w.expect(t, w.say(t, w.script("after_the_tab_froze.js")), `^\[\{"id":"2"`)
}

func TestBrowserFrozen(t *testing.T) {
	w := newBrowserWorld(t)
	w.load("browser_frozen")
	browserPID := w.recordBrowser()
	w.visit(t, "$SITE/signup.html")
	must(t, syscall.Kill(browserPID(), syscall.SIGSTOP))
	w.expect(t, w.say(t, w.script("after_the_browser_froze.js")), "^$SITE/signup.html$")
}

func TestBrowserDeath(t *testing.T) {
	w := newBrowserWorld(t)
	w.load("browser_death")
	browserPID := w.recordBrowser()
	w.visit(t, "$SITE/live.html")
	w.say(t, w.script("before.js"))

	signalRenderers(browserPID(), syscall.SIGKILL)
	w.expect(t, w.say(t, w.script("after_the_tab_crashed.js")), `(refused: tab 1 has crashed.*\n){2}7$`)
	w.awaitRequest(t, "hit?live")

	waiting := w.command("send", w.script("wait_for_ever.js"))
	said := startCapturing(t, waiting)
	w.awaitRequest(t, "hit?waiting")
	must(t, syscall.Kill(browserPID(), syscall.SIGKILL))
	if waiting.Wait() == nil {
		t.Error("the job outlived its browser")
	}
	w.expect(t, said.String(), "the browser has ended", "tabs are lost; variables survived")
	w.expect(t, w.say(t, w.script("after_the_browser_died.js")), "^7 Live$")
	if reports := orPanic(filepath.Glob(w.work + "/home/.config/*/Crash Reports")); len(reports) > 0 {
		t.Errorf("crash dumps would outlive the profile, in %s", reports)
	}
}

func TestBrowserLaunchFailures(t *testing.T) {
	t.Parallel()
	w := newWorld(t, t.TempDir())
	w.approve(w.site)
	w.env = append(w.env, "CUAD_BROWSER="+w.work+"/stub")
	w.expect(t, w.fails(t, "open", w.site), "cannot use the browser that CUAD_BROWSER or browser.path names")
	for _, failure := range []struct{ said, remedy string }{{
		said:   "[1:1:0102/1.2:FATAL:zygote_host_impl_linux.cc(128)] No usable sandbox!",
		remedy: "No usable sandbox!\n.*does not drop unasked",
	}, {
		said:   "Failed to create /p/SingletonLock: Permission denied (13)",
		remedy: "Permission denied.*\n.*cannot write its profile",
	}, {
		said:   "chrome: error while loading shared libraries: libnss3.so: cannot open shared",
		remedy: "libnss3.so.*\n.*install the library",
	}, {
		said:   "something new",
		remedy: "exit status 3.*something new\n.*check `path` and `args`",
	}} {
		w.write("stub", fmt.Sprintf("#!/bin/sh\necho '%s' >&2\nexit 3\n", failure.said))
		w.expect(t, w.fails(t, "open", w.site), failure.remedy, "!tabs are lost")
	}
}

func TestBrowserProfile(t *testing.T) {
	w := newBrowserWorld(t)
	w.load("browser_profile")
	who := w.site + "/who.html"
	w.succeeds(t, "open", w.site+"/in.html", "--session=a", "--profile=work")
	w.expect(t, w.fails(t, "open", who, "--session=b", "--profile=work"),
		"profile work is in use by session a; free it with: cuad stop --session a")
	w.expect(t, w.fails(t, "login", "--profile=work", w.site), "in use by session a")
	w.succeeds(t, "stop", "--session=a")
	w.expect(t, w.succeeds(t, "open", who, "--session=b", "--profile=work"), `I am \[who=anndark\]`, "!new tab")
	w.expect(t, w.succeeds(t, "open", who, "--session=c"), `I am \[\]`)
}

func (w *testWorld) awaitWindow(t *testing.T, title string) {
	t.Helper()
	shown := func() bool {
		_, err := w.run(nil, "xdotool", "search", "--onlyvisible", "--name", title)
		return err == nil
	}
	if !waitUntil(shown) {
		t.Fatalf("no window is called %s", title)
	}
}

func TestBrowserHeaded(t *testing.T) {
	w := newBrowserWorld(t)
	w.load("headed")
	w.expect(t, w.fails(t, "open", w.site), "a headed browser needs a display")
	w.succeeds(t, "stop", "--all")

	w.startScreen()
	browserPID := w.recordBrowser()
	login := w.command("login", w.site+"/in.html")
	said := startCapturing(t, login)
	w.awaitWindow(t, "Signed in")
	w.expect(t, w.fails(t, "open", w.site), "in use by `cuad login`")
	must(t, syscall.Kill(browserPID(), syscall.SIGINT)) // This is an orderly exit, like one by its menu.
	must(t, login.Wait())
	w.expect(t, said.String(), "cuad open --runtime builtin --profile work")

	w.runCases(t, readPageCases(t, "testdata/e2e/headed"))
	w.awaitWindow(t, "Headed")
}

func TestBrowserAttached(t *testing.T) {
	w := newBrowserWorld(t)
	w.load("browser_attached")
	w.approve(w.site)
	w.write("config/config.toml", fmt.Sprintf("[browser]\ncdp_url = %q", w.site))
	w.expect(t, w.fails(t, "open", w.site), "cannot attach to the browser at .*404.*\n.*--remote-debugging-port")
	w.succeeds(t, "stop")

	address := w.startUsersBrowser(w.site + "/mine.html")
	w.awaitRequest(t, "hit?loaded")
	out := w.say(t, caseHelpers+w.script("use_the_users_tab.js"))
	w.expect(t, out, `frame \(not approved\)`, "kept from leaving")
	w.expect(t, w.siteLog(), `hit\?mine`, `!hit\?left`)

	w.succeeds(t, "stop")
	onlyTheUsersAreLeft := func() bool {
		titles := tabTitlesAt(t, address)
		return len(titles) == 2 && slices.Contains(titles, "Mine") // The other is the empty one of the middle click.
	}
	if !waitUntil(onlyTheUsersAreLeft) {
		t.Errorf("the browser is left with %q", tabTitlesAt(t, address))
	}
}

// tabTitlesAt asks the browser at a debugging address for the titles of its tabs.
func tabTitlesAt(t *testing.T, address string) []string {
	response, err := http.Get(address + "/json/list")
	must(t, err)
	defer response.Body.Close()
	var listed []struct{ Type, Title string }
	must(t, json.NewDecoder(response.Body).Decode(&listed))
	var titles []string
	for _, entry := range listed {
		if entry.Type == "page" {
			titles = append(titles, entry.Title)
		}
	}
	return titles
}

func TestBrowserDownloads(t *testing.T) {
	w := newBrowserWorld(t)
	w.allowSites()
	w.load("browser_downloads")
	w.visit(t, "$SITE/get.html")
	w.send(w.script("helpers.js"))
	saved := func(out, name string) {
		t.Helper()
		w.expect(t, out, `downloaded $WORK/state/.*`+name+`$`, "!quiet")
		path := regexp.MustCompile(`downloaded (.*)`).FindStringSubmatch(out)[1]
		if got := readFile(t, path); got != "contents" {
			t.Errorf("%s holds %q", name, got)
		}
	}

	id, err := w.command("send", "--bg", `await page.getByText("First").click()`).Output()
	must(t, err)
	person := w.client()
	approved := func() bool {
		status, err := person.status()
		return err == nil && len(status.Pending) == 1 && person.answer(status.Pending[0], scopeSession) == nil
	}
	if !waitUntil(approved) {
		t.Fatal("nobody was asked")
	}
	saved(w.succeeds(t, "wait", strings.TrimSpace(string(id))), "first.txt")
	saved(w.say(t, `await tab.click(await n("Second"))`), "second.txt")
	saved(w.say(t, `await tab.click(await n("Third"))`), "third.txt")
	saved(w.say(t, `await tab.click(await n("Made"))`), "made.txt")
	saved(w.say(t, `await page.getByText("Second").downloadMedia()`), "data.txt")
	saved(w.say(t, `await tab.goto("$SITE/data.txt?save=gone.txt")`), "gone.txt")
	for _, link := range []string{"First", "Third"} {
		said := w.say(t, fmt.Sprintf("await awaitDownload(%q)", link))
		saved(said, strings.ToLower(link)+".txt")
		w.expect(t, said, `^at $WORK/state/.*txt$`, "!new tab")
	}
}
