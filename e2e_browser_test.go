package main

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

// TestBrowser runs the page cases, whose format testdata/browser/README.md describes.
func TestBrowser(t *testing.T) {
	needs(t, "browser")
	t.Parallel()
	for _, entry := range orPanic(os.ReadDir(pageCaseRoot)) {
		if entry.IsDir() {
			t.Run(entry.Name(), func(t *testing.T) { runGroup(t, filepath.Join(pageCaseRoot, entry.Name())) })
		}
	}
}

const pageCaseRoot = "testdata/browser"

// runGroup runs the cases of a folder, once for each of its setups.
func runGroup(t *testing.T, folder string) {
	t.Parallel()
	cases := readPageCases(t, folder)
	setups := orPanic(filepath.Glob(folder + "/_*.txtar"))
	if len(setups) <= 1 {
		runAfterSetup(t, cases, setups...)
		return
	}
	for _, setup := range setups {
		t.Run(strings.TrimPrefix(archiveName(setup), "_"), func(t *testing.T) {
			t.Parallel()
			runAfterSetup(t, cases, setup)
		})
	}
}

func runAfterSetup(t *testing.T, cases []pageCase, setups ...string) {
	shared := newCaseWorld(t, setups)
	for number, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			w := shared
			if c.changesConfig() {
				w = newCaseWorld(t, setups)
			}
			w.runCase(t, number, c)
		})
	}
}

func (c pageCase) changesConfig() bool {
	return slices.ContainsFunc(c.files, func(file txtar.File) bool { return strings.HasPrefix(file.Name, "config/") })
}

// newCaseWorld has the files of the setups, and two more servers, from which no page can be loaded.
func newCaseWorld(t *testing.T, setups []string) *testWorld {
	w := newWorld(t, t.TempDir())

	untrusted := httptest.NewUnstartedServer(http.NotFoundHandler())
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0) // It would report each refused handshake.
	untrusted.StartTLS()
	t.Cleanup(untrusted.Close)
	hangingUp := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		panic(http.ErrAbortHandler)
	}))
	t.Cleanup(hangingUp.Close)
	w.placeholders = []string{"$UNTRUSTED", untrusted.URL, "$HANGUP", hangingUp.URL}

	for _, setup := range slices.Concat([]string{pageCaseRoot + "/_setup.txtar"}, setups) {
		w.writeFiles(readArchive(t, setup))
	}
	return w
}

func TestEndOfATurnBringsTheWholeTreeAgain(t *testing.T) {
	w := newBrowserWorld(t)
	w.visit(t, "$SITE/signup.html")
	w.send("await tab.getAXState()")
	w.expect(t, w.send("await tab.getAXState()"), "!button Sign up")
	mustRun(t, w.command("end-turn"))
	w.expect(t, w.send("await tab.getAXState()"), `^\t+\d+ button Sign up`)
}
