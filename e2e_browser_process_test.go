package main

import (
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

func TestBrowserLoopingTab(t *testing.T) {
	w := newBrowserWorld(t)
	w.write("site/spin.html", casePrelude+`<button onclick="hit('spin'); for (;;);">Spin</button><button onclick="hit('fine')">Fine</button>`)
	w.runCases(t, []pageCase{{
		name: "a handler that loops", script: `await tab.goto("$SITE/spin.html"); var kept = 7; const other = await cua.createBrowserTab("1", "$OTHER/spin.html", {emit: false});
			await Promise.all([refused(page.getByText("Spin").click()), other.playwright.getByText("Fine").waitFor().then(() => say("the other answers"))])`,
		then: `await tab.click(await n("Fine")); say(kept)`,
		want: []string{`the other answers\nrefused: tab \d+ was stuck in a script`, "^7$"}, hits: "spin fine",
	}, {
		name:   "evaluate that loops",
		script: `await refused(page.evaluate(() => { for (;;); }, null, {timeoutMs: 200})); await tab.goto("$SITE/spin.html"); await tab.click(await n("Fine"))`,
		hits:   "fine",
	}})
}

func TestBrowserLoopingFrame(t *testing.T) {
	w := newBrowserWorld(t)
	w.write("site/spin.html", casePrelude+`<script>onmessage = () => { hit("spin"); parent.postMessage(0, "*"); setTimeout(() => { for (;;); }) }</script>`)
	w.runCases(t, []pageCase{{
		name: "its parent can still be read", page: `<button>Fine</button><iframe src="$OTHER/spin.html"></iframe>`,
		script: `await page.evaluate(() => new Promise((spinning) => { onmessage = () => spinning(); frames[0].postMessage(0, "*") })); await tab.getAXState()`,
		want:   []string{"button Fine"}, hits: "spin",
	}})
}

func signalRenderers(browser int, signal syscall.Signal) {
	for _, pid := range descendants(browser) {
		if args, _ := exec.Command("ps", "-ww", "-o", "args=", "-p", strconv.Itoa(pid)).Output(); strings.Contains(string(args), "--type=renderer") {
			_ = syscall.Kill(pid, signal) // it may have ended with another
		}
	}
}

func TestBrowserFrozenTab(t *testing.T) {
	w := newBrowserWorld(t)
	browser := w.recordBrowser()
	w.say(t, caseHelpers+`await visit("$SITE/signup.html"); var other = await cua.createBrowserTab("1", "$OTHER/signup.html")`)
	signalRenderers(browser(), syscall.SIGSTOP)
	defer signalRenderers(browser(), syscall.SIGCONT)
	w.expect(t, w.say(t, `await refused(tab.getAXState()); await tab.close(); await cua.listTabs()`), "tab 1 was stuck.*still frozen", `^\[\{"id":"2"`)
}

func TestBrowserDeath(t *testing.T) {
	w := newBrowserWorld(t)
	browser := w.recordBrowser()
	w.write("site/live.html", casePrelude+`<title>Live</title><button onclick="hit('live')">Go</button><iframe src="$OTHER/signup.html"></iframe>`)
	w.say(t, caseHelpers+`var kept = 7; await visit("$SITE/live.html"); await n("Go")`)

	signalRenderers(browser(), syscall.SIGKILL)
	out := w.say(t, `await refused(page.getByText("Never").waitFor(patient)); await refused(tab.getAXState()); await tab.reload(); await tab.click(await n("Go")); say(kept)`)
	w.expect(t, out, `(refused: tab 1 has crashed.*\n){2}7$`)
	w.awaitRequest(t, "hit?live")

	var said strings.Builder
	job := w.command("send", `await page.evaluate(() => { hit("waiting"); return new Promise(() => {}) })`)
	job.Stdout, job.Stderr = &said, &said
	must(t, job.Start())
	w.awaitRequest(t, "hit?waiting")
	must(t, syscall.Kill(browser(), syscall.SIGKILL))
	if job.Wait() == nil {
		t.Error("the job outlived its browser")
	}
	w.expect(t, said.String(), "the browser has ended", "tabs are lost; variables survived")
	w.expect(t, w.say(t, `await refused(tab.title()); await visit("$SITE/live.html"); say(kept, await tab.title())`), "lost with its browser", "^7 Live$")
	if reports := orPanic(filepath.Glob(w.work + "/home/.config/*/Crash Reports")); len(reports) > 0 {
		t.Errorf("crash dumps would outlive the profile, in %s", reports)
	}
}

func TestBrowserFrozen(t *testing.T) {
	w := newBrowserWorld(t)
	browser := w.recordBrowser()
	w.say(t, caseHelpers+`await visit("$SITE/signup.html")`)
	must(t, syscall.Kill(browser(), syscall.SIGSTOP))
	w.expect(t, w.say(t, `await refused(tab.getAXState()); await visit("$SITE/signup.html"); say(await tab.url())`), "the browser has ended", "^$SITE/signup.html$")
}

func TestBrowserLaunchFailures(t *testing.T) {
	w := newBrowserWorld(t)
	w.env = append(w.env, "CUAD_BROWSER="+w.work+"/stub")
	w.expect(t, w.fails(t, "open", w.site), "cannot use the browser that CUAD_BROWSER or browser.path names")
	for said, remedy := range map[string]string{
		"[1:1:0102/1.2:FATAL:zygote_host_impl_linux.cc(128)] No usable sandbox!":       "No usable sandbox!\n.*does not drop unasked",
		"Failed to create /p/SingletonLock: Permission denied (13)":                    "Permission denied.*\n.*cannot write its profile",
		"chrome: error while loading shared libraries: libnss3.so: cannot open shared": "libnss3.so.*\n.*install the library",
		"something new": "exit status 3.*something new\n.*check `path` and `args`",
	} {
		w.write("stub", fmt.Sprintf("#!/bin/sh\necho '%s' >&2\nexit 3\n", said))
		w.expect(t, w.fails(t, "open", w.site), remedy, "!tabs are lost")
	}
}

func TestBrowserWithTheUsersFeatures(t *testing.T) {
	w := newBrowserWorld(t)
	w.write("config/config.toml", "[browser]\nargs = ['--disable-features=WebXR,CDPScreenshotNewSurface']")
	w.runCases(t, []pageCase{{
		name: "they hold beside cuad's own", script: `say("xr:", await page.evaluate(() => "xr" in navigator))`, want: []string{"xr: false"},
	}, {
		name: "a tab that has stopped drawing behind another", page: `<body bgcolor=blue>`,
		script: `await cua.createBrowserTab("1", "data:text/html,<body bgcolor=red>", {emit: false});
			for (let i = 0; i < 3; i++) { await page.waitForTimeout(300); say(await pixel(await tab.screenshot(), 600, 300)) }`,
		want: []string{"^blue\nblue\nblue$"},
	}})
}

func TestBrowserUnreachableSites(t *testing.T) {
	w := newBrowserWorld(t)
	secure, hangingUp := httptest.NewUnstartedServer(http.NotFoundHandler()), httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.StartTLS()
	defer secure.Close()
	defer hangingUp.Close()
	w.approve(w.site, secure.URL, hangingUp.URL)
	w.runCases(t, []pageCase{{
		name: "a certificate", script: `await refused(tab.goto("` + secure.URL + `")); await tab.goto("$SITE/signup.html")`,
		want: []string{"net::ERR_CERT_AUTHORITY_INVALID; .*trust its issuer"},
	}, {
		name: "a link to nowhere", page: `<a href="` + hangingUp.URL + `">Go</a>`, script: `await tab.click(await n("Go")); say(await tab.url())`,
		want: []string{"could not load .*ERR_EMPTY_RESPONSE", "^" + hangingUp.URL},
	}, {
		name: "a server that does not answer", script: `await refused(tab.goto("$SITE/?delay=600000", {timeoutMs: 300})); await tab.getAXState()`,
		want: []string{"Timed out waiting for tab", `URL: "$SITE/case`},
	}})
}

func TestBrowserProfile(t *testing.T) {
	w := newBrowserWorld(t)
	w.write("site/in.html", `<script>document.cookie = "who=ann"; localStorage.theme = "dark"</script>`)
	w.write("site/who.html", `<script>document.write("I am [", document.cookie, localStorage.theme ?? "", "]")</script>`)
	open := func(page string, flags ...string) string {
		out, err := w.command(append([]string{"open", w.site + page}, flags...)...).CombinedOutput()
		return fmt.Sprint(string(out), err)
	}
	w.expect(t, open("/in.html", "--session=a", "--profile=work"), "<nil>")
	w.expect(t, open("/who.html", "--session=b", "--profile=work"), "profile work is in use by session a; free it with: cuad stop --session a")
	w.expect(t, w.fails(t, "login", "--profile=work", w.site), "in use by session a")
	must(t, w.command("stop", "--session=a").Run())
	w.expect(t, open("/who.html", "--session=b", "--profile=work"), `I am \[who=anndark\]`, "!new tab")
	w.expect(t, open("/who.html", "--session=c"), `I am \[\]`)
}

func (w *testWorld) awaitWindow(t *testing.T, title string) {
	t.Helper()
	if !waitUntil(func() bool {
		search := exec.Command("xdotool", "search", "--onlyvisible", "--name", title)
		search.Env = w.env
		return search.Run() == nil
	}) {
		t.Fatalf("no window is called %s", title)
	}
}

func TestBrowserHeaded(t *testing.T) {
	w := newBrowserWorld(t)
	w.write("config/config.toml", "[browser]\nheadless = false\nprofile = 'work'\nargs = ['--password-store=basic']")
	w.expect(t, w.fails(t, "open", w.site), "a headed browser needs a display")
	must(t, w.command("stop", "--all").Run())

	w.startScreen()
	browser := w.recordBrowser()
	w.write("site/in.html", casePrelude+`<script>document.cookie = "who=ann"; hit("in"); document.title = "Signed in"</script>`)
	var said strings.Builder
	login := w.command("login", w.site+"/in.html")
	login.Stdout, login.Stderr = &said, &said
	must(t, login.Start())
	w.awaitWindow(t, "Signed in")
	w.expect(t, w.fails(t, "open", w.site), "in use by `cuad login`")
	must(t, syscall.Kill(browser(), syscall.SIGINT)) // an orderly exit, as by its menu
	must(t, login.Wait())
	w.expect(t, said.String(), "cuad open --runtime builtin --profile work")

	w.runCases(t, []pageCase{{
		name: "the sign-in is kept, and a tab behind another works",
		page: `<title>Headed</title><button style="position:absolute;left:300px;top:200px;width:60px;height:60px;border:0;background:#00f" onclick="hit(document.cookie.slice(4))"></button><input oninput="hit(this.value)">`,
		script: `const front = await cua.createBrowserTab("1", "data:text/html,<title>Front</title><body bgcolor=red>", {emit: false});
			say(await pixel(await tab.screenshot(), 330, 230)); await tab.click([330, 230]); await page.locator("input").fill("typed"); say((await cua.listTabs({emit: false})).length, "tabs")`,
		want: []string{"^blue\n2 tabs"}, hits: "ann typed",
	}, {
		name: "the last tab is closed, and another opened", page: `<title>Headed</title><a href="/in.html" onclick="return confirm('Sure?')">Go</a>`,
		script: `await tab.click(await n("Go")); await (await tab.getJsDialog()).dismiss()`, want: []string{"!lost"},
	}})
	w.awaitWindow(t, "Headed")
}

func TestBrowserAttached(t *testing.T) {
	w := newBrowserWorld(t)
	w.approve(w.site)
	w.write("config/config.toml", fmt.Sprintf("[browser]\ncdp_url = %q", w.site))
	w.expect(t, w.fails(t, "open", w.site), "cannot attach to the browser at .*404.*\n.*--remote-debugging-port")
	must(t, w.command("stop").Run())

	w.write("site/mine.html", casePrelude+`<title>Mine</title><button onclick="hit('mine')">Go</button><a href="$OTHER/hit?left">Leave</a>
		<a target=_blank href="$OTHER/hit?left">Popup</a><iframe src="$OTHER/signup.html"></iframe><body onload="hit('loaded')">`)
	address := w.startUsersBrowser(w.site + "/mine.html")
	w.awaitRequest(t, "hit?loaded")
	out := w.say(t, caseHelpers+`var tab = await cua.getTab({url: "$SITE/mine.html"}, {browser: "chrome"});
		for (const name of ["Go", "Leave", "Popup"]) await tab.click(await n(name));
		await tab.click(await n("Leave"), {mouseButton: "middle"});
		await refused(tab.close()); await cua.createBrowserTab("iab", "$SITE/signup.html")`)
	w.expect(t, out, `frame \(not approved\)`, "kept from leaving", "is the user's own")
	w.expect(t, w.siteLog(), `hit\?mine`, `!hit\?left`)

	must(t, w.command("stop").Run())
	var pages []string
	if !waitUntil(func() bool {
		resp, err := http.Get(address + "/json/list")
		must(t, err)
		defer resp.Body.Close()
		var targets []struct{ Type, Title string }
		must(t, json.NewDecoder(resp.Body).Decode(&targets))
		pages = nil
		for _, target := range targets {
			if target.Type == "page" {
				pages = append(pages, target.Title)
			}
		}
		return len(pages) == 2 && slices.Contains(pages, "Mine") // and the empty one of the middle click
	}) {
		t.Errorf("the browser is left with %q", pages)
	}
}

func TestBrowserDownloads(t *testing.T) {
	w := newBrowserWorld(t)
	w.allowSites()
	w.write("site/data.txt", "contents")
	w.write("site/get.html", `<a href="/data.txt?save=first.txt">First</a> <a download=second.txt href="/data.txt?delay=300">Second</a> <a target=_blank href="/data.txt?save=third.txt">Third</a>
		<button onclick="Object.assign(document.createElement('a'), {download: '../made.txt', href: window.URL.createObjectURL(new Blob(['contents']))}).click()">Made</button>`)
	w.say(t, caseHelpers+`await visit("$SITE/get.html")`)
	saved := func(out, name string) {
		t.Helper()
		w.expect(t, out, `downloaded $WORK/state/.*`+name+`$`, "!quiet")
		if text, err := os.ReadFile(regexp.MustCompile(`downloaded (.*)`).FindStringSubmatch(out)[1]); string(text) != "contents" {
			t.Errorf("%s holds %q, %v", name, text, err)
		}
	}

	job, err := w.command("send", "--bg", `await page.getByText("First").click()`).Output()
	must(t, err)
	person := &client{state: stateDir(w.work + "/state")}
	if !waitUntil(func() bool {
		s, err := person.status()
		return err == nil && len(s.Pending) == 1 && person.answer(s.Pending[0], scopeSession) == nil
	}) {
		t.Fatal("nobody was asked")
	}
	out, err := w.command("wait", strings.TrimSpace(string(job))).CombinedOutput()
	must(t, err)
	saved(string(out), "first.txt")
	saved(w.say(t, `await tab.click(await n("Second"))`), "second.txt")
	saved(w.say(t, `await tab.click(await n("Third"))`), "third.txt")
	saved(w.say(t, `await tab.click(await n("Made"))`), "made.txt")
	saved(w.say(t, `await page.getByText("Second").downloadMedia()`), "data.txt")
	saved(w.say(t, `await tab.goto("$SITE/data.txt?save=gone.txt")`), "gone.txt")
	for _, link := range []string{"First", "Third"} {
		said := w.say(t, `{ const coming = page.waitForEvent("download", {timeoutMs: 10000}); await page.getByText("`+link+`").click(); say("at", await (await coming).path()) }`)
		saved(said, strings.ToLower(link)+".txt")
		w.expect(t, said, `^at $WORK/state/.*txt$`, "!new tab")
	}
}
