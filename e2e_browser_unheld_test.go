package main

import (
	"strings"
	"testing"
)

// These tests need a browser with a past, or one that cuad has not started and that has none of its flags.

func newUnheldWorld(t *testing.T) *testWorld {
	w := newBrowserWorld(t)
	w.load("browser_unheld")
	return w
}

func TestBrowserChecksPagesThatComeWithoutARequest(t *testing.T) {
	for name, setUp := range map[string]func(*testWorld){
		"kept profile": func(w *testWorld) { w.write("config/config.toml", "[browser]\nprofile = \"kept\"") },
		"attached":     func(w *testWorld) { w.startUsersBrowser("about:blank") },
	} {
		t.Run(name, func(t *testing.T) {
			w := newUnheldWorld(t)
			setUp(w)
			w.expect(t, w.say(t, caseHelpers+w.script("install.js")), "^Offline$", "!dialog")
			w.approve(w.site)
			sentBack := []string{"^Start$", "sent back .*access to $OTHER was not approved"}
			w.expect(t, w.say(t, w.script("helpers.js")+w.script("follow.js")), sentBack...)
			w.say(t, w.script("open_tabs.js"))

			w.visit(t, "$SITE/prefetches.html")
			w.awaitRequest(t, "other GET /runs.html")
			w.expect(t, w.say(t, w.script("follow.js")), sentBack...)
			w.expect(t, w.siteLog(), `!hit\?servedlink`, `!hit\?prefetched`)
		})
	}
}

func TestBrowserLeavesAnUnapprovedPageFromTheBackForwardCache(t *testing.T) {
	w := newUnheldWorld(t)
	w.startUsersBrowser("about:blank")
	w.visit(t, "$OTHER/runs.html")
	w.say(t, `await tab.goto("$SITE/links.html")`)
	w.approve(w.site)
	out := w.say(t, w.script("helpers.js")+w.script("go_back.js"))
	w.expect(t, out, "^Start$", "sent back .*access to $OTHER was not approved")
}

func TestBrowserListsOnlyTheOriginOfAnUnapprovedTab(t *testing.T) {
	w := newUnheldWorld(t)
	w.approve(w.site)
	w.startUsersBrowser(w.other + "/mine.html?WORDS")
	w.awaitRequest(t, "hit?loaded")
	w.expect(t, w.say(t, caseHelpers+w.script("list.js")), `$OTHER`, "!WORDS", "!mine.html")
}

func TestBrowserDoesNotResendAFormThatTheUserSent(t *testing.T) {
	w := newUnheldWorld(t)
	w.startUsersBrowser(w.site + "/posts.html")
	w.awaitRequest(t, "hit?order")
	w.say(t, caseHelpers+w.script("helpers.js")+w.script("reload_the_users_tab.js"))
	if hits := w.hitsAfter(0); len(hits) != 1 {
		t.Errorf("the server got %q, want one order", hits)
	}
}

// The browser would reload an error page after a second. Only waiting can show that it does not.
func TestBrowserErrorPageDoesNotReloadItself(t *testing.T) {
	needs(t, "browser")
	t.Parallel()
	for _, isAttached := range []bool{false, true} {
		w := newCaseWorld(t, nil)
		if isAttached {
			w.startUsersBrowser("about:blank")
		}
		w.visit(t, "$SITE/last.html")
		w.say(t, `await refused(tab.goto("$HANGUP"), /ERR_EMPTY_RESPONSE/)`)
		out := w.say(t, `await page.waitForTimeout(3000); say(JSON.stringify(await tab.dev.requests()))`)
		if sent := strings.Count(out, "ERR_EMPTY_RESPONSE"); sent != 1 {
			t.Errorf("attached: %v; the page was asked for %d times:\n%s", isAttached, sent, out)
		}
	}
}
