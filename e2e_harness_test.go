package main

// This file holds what the tests share. The test binary doubles as cuad, so the race detector watches the daemon and
// the built-in runtime too. Each test gets a testWorld: a scratch home with its own daemon, and two web sites.

import (
	"bufio"
	"context"
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/rogpeppe/go-internal/testscript"
	"github.com/rogpeppe/go-internal/txtar"
	"howett.net/plist"
	"pgregory.net/rapid"
)

var soak = flag.Bool("soak", false, "run the long tests at full length, and hold them to their times")

// testPrograms are on each test's PATH. Other files add theirs in init.
var testPrograms = map[string]func(){"cuad": testCuad}

func TestMain(m *testing.M) { testscript.Main(tieredTests{m}, testPrograms) }

// testCuad is main, with three hooks. A file "waits" in the configuration folder holds the durations of personWaits.
// A file "panics" in the home folder gives tabs a method with a bug. A file "build" beside the binary holds a version
// and a commit time.
func testCuad() {
	runtime.MemProfileRate = 0 // A release keeps no profile, and its records would pass for a leak.
	if text, err := os.ReadFile(filepath.Join(configDir(), "waits")); err == nil {
		durations := []*time.Duration{&personWaits.agent, &personWaits.dialog, &personWaits.approval}
		for i, field := range strings.Fields(string(text)) {
			*durations[i] = orPanic(time.ParseDuration(field))
		}
	}
	if exists(os.Getenv("HOME") + "/panics") {
		buggy := func(*call, *tab, none) error { panic("a bug for the test") }
		testOnlyRows = []row{{of(kindOfTab), acts, "buggy()", doing(buggy)}}
	}
	self, _ := os.Executable()
	if text, err := os.ReadFile(filepath.Join(filepath.Dir(self), "build")); err == nil {
		version, committed, _ = strings.Cut(strings.TrimSpace(string(text)), " ")
	}
	main()
}

// The short tier. `go test -short` leaves out the tests that call needs, and the scripts that say "needs".

// testNeeds are what the short tier does without. A test needs time if it waits out a limit, or compiles.
var testNeeds = []string{"browser", "desktop", "node", "time"}

// barredPrograms are those that no test of the short tier may start.
var barredPrograms = []string{"chromium", "Xvfb", "dbus-run-session", "node", "npm"}

func needs(t testing.TB, need string) {
	t.Helper()
	if !slices.Contains(testNeeds, need) {
		t.Fatalf("a test can need one of %q, but not %q", testNeeds, need)
	}
	if testing.Short() {
		t.Skip("the short tier has no " + need)
	}
}

// tieredTests fails a short run in which a test started a barred program. A test that lacks its mark therefore fails
// also on a machine that has the program, and also if it takes no notice of the program's failure.
type tieredTests struct{ tests *testing.M }

func (tiered tieredTests) Run() int {
	flag.Parse()
	if !testing.Short() {
		return tiered.tests.Run()
	}
	stubs := orPanic(os.MkdirTemp("", "cuad-barred"))
	defer os.RemoveAll(stubs)
	const complaint = `echo "a test without its 'needs' mark started %s, with HOME=$HOME" | tee -a %s >&2`
	const stub = "#!/bin/sh\n" + complaint + "\nexit 1\n"
	started := stubs + "/started"
	for _, program := range barredPrograms {
		orPanic(0, os.WriteFile(filepath.Join(stubs, program), fmt.Appendf(nil, stub, program, started), 0o700))
	}
	os.Setenv("PATH", stubs+":"+os.Getenv("PATH"))

	code := tiered.tests.Run()
	if report, err := os.ReadFile(started); err == nil {
		fmt.Printf("FAIL\n%s", report)
		return 1
	}
	return code
}

// Small helpers, which unit tests use too.

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func orPanic[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func mustRun(t testing.TB, cmd *exec.Cmd) {
	t.Helper()
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %v\n%s", cmd.Args, err, out)
	}
}

func readFile(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

func readArchive(t testing.TB, path string) []txtar.File {
	t.Helper()
	archive, err := txtar.ParseFile(path)
	must(t, err)
	return archive.Files
}

func archiveName(path string) string { return strings.TrimSuffix(filepath.Base(path), ".txtar") }

// inRepo returns the absolute path of a file of the checkout.
func inRepo(name string) string { return orPanic(filepath.Abs(name)) }

// waitUntil reports whether met came true, within a limit that only a failure reaches.
func waitUntil(met func() bool) bool {
	const limit, interval = 40 * time.Second, 50 * time.Millisecond
	for deadline := time.Now().Add(limit); time.Now().Before(deadline); time.Sleep(interval) {
		if met() {
			return true
		}
	}
	return false
}

// checkSeeded checks a property on the same cases in every run, unless -rapid.seed names others.
func checkSeeded(t *testing.T, property func(*rapid.T)) {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		must(t, flag.Set("rapid.seed", "1"))
	}
	must(t, flag.Set("rapid.nofailfile", "true"))
	rapid.Check(t, property)
}

// The world and its files.

// A testWorld is a scratch home with its own daemon. Its files are in work: config/ is the configuration folder,
// state/ is the state folder, site/ has the pages of both sites, and site.log has their requests.
type testWorld struct {
	t            testing.TB
	work, temp   string
	site, other  string
	env          []string
	placeholders []string // Pairs of a name and its value, beside $SITE, $OTHER and $WORK.
}

func newWorld(t testing.TB, work string) *testWorld {
	temp, err := os.MkdirTemp("/tmp", "cuad") // The path is short, for the browser's socket.
	must(t, err)
	w := &testWorld{t: t, work: work, temp: temp}
	w.serveSites()
	w.env = []string{
		"PATH=" + os.Getenv("PATH"),
		"HOME=" + work + "/home",
		"TMPDIR=" + temp,
		"REPO=" + inRepo("."),
		"SITE=" + w.site,
		"OTHER=" + w.other,
		"CUAD_STATE_DIR=" + work + "/state",
		"CUAD_CONFIG_DIR=" + work + "/config",
		"CUAD_BROWSER=" + offlineBrowser(),
		"GORACE=atexit_sleep_ms=0 log_path=" + work + "/race",
	}
	must(t, os.MkdirAll(work+"/home", 0o700))
	t.Cleanup(w.end)
	return w
}

// end stops the daemon, and reports the data races that any of the world's processes found.
func (w *testWorld) end() {
	_ = w.command("stop", "--all").Run() // The test may have ended it in some other way.
	for _, report := range orPanic(filepath.Glob(w.work + "/race.*")) {
		w.t.Error(readFile(w.t, report))
	}
	os.RemoveAll(w.temp)
}

// newDaemonWorld has a daemon that stays, for clients that the command line cannot play.
func newDaemonWorld(t *testing.T) *testWorld {
	t.Parallel()
	w := newWorld(t, t.TempDir())
	mustRun(t, w.command("start"))
	return w
}

// newBrowserWorld approves both sites, and has nobody to ask for anything else.
func newBrowserWorld(t *testing.T) *testWorld {
	needs(t, "browser")
	t.Parallel()
	w := newWorld(t, t.TempDir())
	w.approve(w.site, w.other)
	return w
}

func (w *testWorld) write(name, text string) {
	w.t.Helper()
	path := filepath.Join(w.work, name)
	must(w.t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(w.t, os.WriteFile(path, []byte(text), 0o700))
}

// read returns the text of one of the world's files, or nothing if it is missing.
func (w *testWorld) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(w.work, name))
	return string(data)
}

// writeFiles writes the sections of an archive, as testdata/browser/README.md describes.
func (w *testWorld) writeFiles(files []txtar.File) {
	w.t.Helper()
	for _, file := range files {
		text := strings.TrimSuffix(w.withSites(string(file.Data)), "\n")
		link, destination, isLink := strings.Cut(file.Name, " -> ")
		switch {
		case isLink:
			must(w.t, os.MkdirAll(filepath.Dir(filepath.Join(w.work, link)), 0o700))
			must(w.t, os.Symlink(destination, filepath.Join(w.work, link)))
		case strings.HasPrefix(file.Name, "site/") && strings.HasSuffix(file.Name, ".html"):
			w.write(file.Name, casePrelude+text)
		default:
			w.write(file.Name, text)
		}
	}
}

// load writes the pages and scripts of testdata/e2e/NAME.txtar.
func (w *testWorld) load(name string) {
	w.t.Helper()
	w.writeFiles(readArchive(w.t, "testdata/e2e/"+name+".txtar"))
}

// script returns the text of a file that load wrote.
func (w *testWorld) script(name string) string {
	w.t.Helper()
	return readFile(w.t, filepath.Join(w.work, name))
}

// withSites fills in $SITE, $OTHER, $WORK and the world's own placeholders.
func (w *testWorld) withSites(text string) string {
	pairs := slices.Concat([]string{"$SITE", w.site, "$OTHER", w.other, "$WORK", w.work}, w.placeholders)
	return strings.NewReplacer(pairs...).Replace(text)
}

// allowSites grants both sites, and leaves the rest to a person.
func (w *testWorld) allowSites() {
	w.write("config/approvals.toml", fmt.Sprintf("allowed_origins = [%q, %q]\n", w.site, w.other))
}

// approve grants some origins and the folder files/, and denies the rest.
func (w *testWorld) approve(origins ...string) {
	const format = "policy = \"deny\"\nallowed_origins = %s\nallowed_folders = [%q]\n"
	w.write("config/approvals.toml", fmt.Sprintf(format, jsonLine(origins), w.work+"/files"))
}

// The command line.

func (w *testWorld) command(args ...string) *exec.Cmd {
	cmd := exec.Command("cuad", args...)
	cmd.Dir = "/"
	cmd.Env = w.env
	return cmd
}

// run runs a program with the world's environment, outside the checkout.
func (w *testWorld) run(env []string, program string, args ...string) (string, error) {
	cmd := exec.Command(program, args...)
	cmd.Dir = w.work
	cmd.Env = slices.Concat(w.env, env)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

// mustRun is run for a program that has to succeed.
func (w *testWorld) mustRun(t *testing.T, env []string, program string, args ...string) string {
	t.Helper()
	out, err := w.run(env, program, args...)
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", program, args, err, out)
	}
	return out
}

// succeeds runs a cuad command that has to succeed, and returns all that it said.
func (w *testWorld) succeeds(t *testing.T, args ...string) string {
	t.Helper()
	out, err := w.command(args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%q: %v\n%s", args, err, out)
	}
	return string(out)
}

// fails runs a cuad command that has to fail, and returns all that it said.
func (w *testWorld) fails(t *testing.T, args ...string) string {
	t.Helper()
	out, err := w.command(args...).CombinedOutput()
	if err == nil {
		t.Fatalf("%q did not fail:\n%s", args, out)
	}
	return string(out)
}

// send runs a script that has to complete, and returns what it printed.
func (w *testWorld) send(code string) string {
	w.t.Helper()
	var stderr strings.Builder
	cmd := w.command("send", "--max-bytes=0")
	cmd.Stdin = strings.NewReader(code)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		w.t.Fatalf("%s\n%v\n%s%s", code, err, out, &stderr)
	}
	return strings.TrimSuffix(string(out), "\n")
}

// say runs a script that has to complete, with its placeholders filled in. It returns the output and the notes.
func (w *testWorld) say(t *testing.T, code string) string {
	t.Helper()
	cmd := w.command("send", "--max-bytes=0", "--ms=90000")
	cmd.Dir = w.work
	cmd.Stdin = strings.NewReader(w.withSites(code))
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return string(out)
}

// visit gives the session the helpers of the page cases, and opens a page as tab.
func (w *testWorld) visit(t *testing.T, address string) {
	t.Helper()
	w.say(t, caseHelpers+fmt.Sprintf("await visit(%q)", address))
}

// maxShown is how many bytes of an output a failed test prints.
const maxShown = 4000

// expect checks that out matches each pattern, and none of those that start with "!".
func (w *testWorld) expect(t *testing.T, out string, patterns ...string) {
	t.Helper()
	for _, want := range patterns {
		expression, absent := strings.CutPrefix(w.withSites(want), "!")
		if regexp.MustCompile("(?m)"+expression).MatchString(out) == absent {
			t.Fatalf("want %s in:\n%s", want, truncate(out, maxShown))
		}
	}
}

// The socket and MCP.

// client reaches the world's daemon from the test's own process.
func (w *testWorld) client() *client { return &client{state: stateDir(w.work + "/state")} }

func (w *testWorld) dial() *daemonConn {
	w.t.Helper()
	conn, err := w.client().dial(time.Now().Add(2 * time.Minute))
	must(w.t, err)
	w.t.Cleanup(func() { conn.Close() })
	return conn
}

func sendRequest(code string) daemonRequest {
	return daemonRequest{Op: opSend, Script: &scriptRequest{ID: newID(), Code: code, MS: defaultRunMS}}
}

// submit sends a script to the default session of a daemon that is running.
func (w *testWorld) submit(script scriptRequest) *jobResult {
	w.t.Helper()
	script.ID = newID()
	script.MS = defaultRunMS
	ignoreProgress := func(daemonReply, *daemonConn) {}
	result, err := w.client().submit(w.t.Context(), daemonRequest{Op: opSend, Script: &script}, ignoreProgress)
	must(w.t, err)
	return result
}

// connectMCP plays a host of `cuad mcp`. An empty protocol is the latest.
func (w *testWorld) connectMCP(protocol string, options *mcp.ClientOptions, args ...string) *mcp.ClientSession {
	transport := &mcp.CommandTransport{Command: w.command(append([]string{"mcp"}, args...)...)}
	host := mcp.NewClient(&mcp.Implementation{Name: "test"}, options)
	conn, err := host.Connect(context.Background(), transport, &mcp.ClientSessionOptions{ProtocolVersion: protocol})
	must(w.t, err)
	w.t.Cleanup(func() { conn.Close() })
	return conn
}

// callJS calls the tool js. The text is that of the result's last block, because the manual may come before it.
func callJS(t testing.TB, conn *mcp.ClientSession, code string, meta mcp.Meta) (string, *mcp.CallToolResult) {
	t.Helper()
	params := &mcp.CallToolParams{Name: "js", Arguments: mcpJSArguments{Code: code}, Meta: meta}
	result, err := conn.CallTool(context.Background(), params)
	must(t, err)
	var last string
	for _, block := range result.Content {
		if block, ok := block.(*mcp.TextContent); ok {
			last = block.Text
		}
	}
	return last, result
}

// The two sites.

// serveSites starts $SITE and $OTHER, which a browser puts in different processes. Both serve site/ and
// testdata/pages/, with those two names filled in, and write each request to site.log, where tests look for effects.
func (w *testWorld) serveSites() {
	requests, err := os.OpenFile(filepath.Join(w.work, "site.log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	must(w.t, err)
	w.t.Cleanup(func() { requests.Close() })
	w.site = w.serveSite("site", requests)
	w.other = strings.Replace(w.serveSite("other", requests), "127.0.0.1", "localhost", 1)
}

func (w *testWorld) serveSite(name string, requests io.Writer) (origin string) {
	pages := inRepo("testdata/pages")
	server := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		const maxLoggedBody = 1 << 20
		body, _ := io.ReadAll(io.LimitReader(r.Body, maxLoggedBody))
		_, _ = io.Copy(io.Discard, r.Body) // the browser may have gone
		entry := fmt.Sprintf("%s %s %s %s", name, r.Method, r.URL.RequestURI(), body)
		fmt.Fprintln(requests, strings.TrimSpace(entry))
		w.respond(rw, r, firstExisting(filepath.Join(w.work, "site", r.URL.Path), filepath.Join(pages, r.URL.Path)))
		recordWrite(requests, r, body)
	}))
	w.t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server.URL
}

// respond obeys the query: delay=MS, status=N, to=URL (a redirect), save=NAME (a download). The path
// /cookies answers with the cookies that came with the request.
func (w *testWorld) respond(rw http.ResponseWriter, r *http.Request, file string) {
	query := r.URL.Query()
	delay, _ := strconv.Atoi(query.Get("delay"))
	sleep(r.Context(), time.Duration(delay)*time.Millisecond)
	if name := query.Get("save"); name != "" {
		rw.Header().Set("Content-Disposition", "attachment; filename="+name)
	}
	status, _ := strconv.Atoi(query.Get("status"))
	switch {
	case query.Has("to"):
		http.Redirect(rw, r, query.Get("to"), http.StatusFound)
	case status != 0:
		http.Error(rw, http.StatusText(status), status)
	case r.URL.Path == "/hit", r.URL.Path == "/write":
		fmt.Fprint(rw, "ok")
	case r.URL.Path == "/feed":
		serveFeed(rw, r)
	case r.URL.Path == "/private":
		servePrivate(rw, r)
	case r.URL.Path == "/cookies":
		fmt.Fprint(rw, r.Header.Get("Cookie"))
	case !exists(file):
		http.NotFound(rw, r)
	case strings.HasSuffix(file, ".html"):
		html, _ := os.ReadFile(file)
		rw.Header().Set("Content-Type", "text/html; charset=utf-8")
		fmt.Fprint(rw, strings.NewReplacer("$SITE", w.site, "$OTHER", w.other).Replace(string(html)))
	default:
		http.ServeFile(rw, r, file)
	}
}

// pythonDocs are many pages that were not written for cuad.
const pythonDocs = "/usr/share/doc/python3/html"

// serveFolder puts a folder on both sites, under a name.
func (w *testWorld) serveFolder(name, folder string) {
	folder = orPanic(filepath.Abs(folder))
	if !exists(folder) {
		w.t.Fatalf("%s is missing; `make test` installs it", folder)
	}
	must(w.t, os.MkdirAll(w.work+"/site", 0o700))
	must(w.t, os.Symlink(folder, filepath.Join(w.work, "site", name)))
}

func (w *testWorld) siteLog() string { return readFile(w.t, w.work+"/site.log") }

func (w *testWorld) awaitRequest(t *testing.T, part string) {
	t.Helper()
	if !waitUntil(func() bool { return strings.Contains(w.siteLog(), part) }) {
		t.Fatalf("no request for %s in:\n%s", part, w.siteLog())
	}
}

// Page cases.

//go:embed testdata/browser/prelude.html
var casePrelude string

//go:embed testdata/browser/helpers.js
var caseHelpers string

// A pageCase is one page in a real browser, a script, and what has to come of it. Its fields are the sections that
// testdata/browser/README.md describes.
type pageCase struct {
	name, page   string
	script, then string
	want         []string
	hits         string
	files        []txtar.File
}

// readPageCases reads the cases of a folder, in the order of their names.
func readPageCases(t *testing.T, folder string) []pageCase {
	var cases []pageCase
	for _, path := range orPanic(filepath.Glob(folder + "/[^_]*.txtar")) {
		cases = append(cases, readPageCase(t, path))
	}
	if len(cases) == 0 {
		t.Fatalf("%s has no cases", folder)
	}
	return cases
}

func readPageCase(t *testing.T, path string) pageCase {
	c := pageCase{name: archiveName(path)}
	for _, file := range readArchive(t, path) {
		content := string(file.Data)
		switch file.Name {
		case "page.html":
			c.page = content
		case "script.js":
			c.script = content
		case "then.js":
			c.then = content
		case "want":
			c.want = readPatterns(content)
		case "hits":
			c.hits = strings.Join(strings.Fields(content), " ")
		default:
			if !strings.Contains(file.Name, "/") { // A misspelt "want" would check nothing.
				t.Fatalf("%s: unknown section %q; a case's own files go in a folder, such as site/", path, file.Name)
			}
			c.files = append(c.files, file)
		}
	}
	if c.script == "" {
		t.Fatalf("%s has no script.js", path)
	}
	return c
}

// readPatterns returns the lines of a text. A backslash at the end of a line joins it to the next.
func readPatterns(lines string) []string {
	return strings.FieldsFunc(strings.ReplaceAll(lines, "\\\n", ""), func(r rune) bool { return r == '\n' })
}

// runCases runs cases in the world's session, each in a new tab.
func (w *testWorld) runCases(t *testing.T, cases []pageCase) {
	for number, c := range cases {
		t.Run(c.name, func(t *testing.T) { w.runCase(t, number, c) })
	}
}

func (w *testWorld) runCase(t *testing.T, number int, c pageCase) {
	// The page is not named for its case, because the name's words would be in the output that is checked.
	name := fmt.Sprintf("case%d.html", number)
	w.writeFiles(c.files)
	w.write("site/"+name, casePrelude+w.withSites(c.page))
	logged := len(w.siteLog())

	// The helpers go in a job of their own, so that an error names the line that it has in script.js.
	w.say(t, caseHelpers)
	out := w.say(t, fmt.Sprintf(`await visit("$SITE/%s"); %s`, name, c.script))
	if c.then != "" {
		out += "then:\n" + w.say(t, c.then)
	}
	w.expect(t, out, c.want...)

	// A page may have to read a file before it reports.
	waitUntil(func() bool { return len(w.hitsAfter(logged)) >= len(strings.Fields(c.hits)) })
	if got := strings.Join(w.hitsAfter(logged), " "); got != c.hits {
		t.Errorf("the servers got %q, want %q; the script said:\n%s", got, c.hits, truncate(out, maxShown))
	}
}

// hitsAfter returns the words that pages have reported, from an offset in the sites' log.
func (w *testWorld) hitsAfter(offset int) []string {
	var words []string
	hit := regexp.MustCompile(`(?m)^\w+ \w+ /hit\?([^&\s]*)`)
	for _, found := range hit.FindAllStringSubmatch(w.siteLog()[offset:], -1) {
		words = append(words, found[1])
	}
	return words
}

// Browsers, displays and other processes.

func offlineBrowser() string { return inRepo("testdata/offline-browser.sh") }

// recordBrowser has each browser write its pid and its arguments to browser.args as it starts.
func (w *testWorld) recordBrowser() (pid func() int) {
	const wrapper = "#!/bin/sh\necho $$ \"$@\" >%s/browser.args\nexec %s \"$@\"\n"
	w.write("browser.sh", fmt.Sprintf(wrapper, w.work, offlineBrowser()))
	w.env = append(w.env, "CUAD_BROWSER="+w.work+"/browser.sh")
	return func() int {
		first, _, _ := strings.Cut(w.read("browser.args"), " ")
		pid, err := strconv.Atoi(first)
		must(w.t, err)
		return pid
	}
}

// startUsersBrowser runs a browser that is not cuad's, sets cdp_url to it, and returns that address.
func (w *testWorld) startUsersBrowser(firstPage string) string {
	said := &tailBuffer{}
	cmd := exec.Command(offlineBrowser(), "--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage",
		"--remote-debugging-port=0", "--user-data-dir="+w.work+"/users", firstPage)
	cmd.Env = w.env
	cmd.Stderr = said
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	must(w.t, cmd.Start())
	w.t.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_ = cmd.Wait()
	})
	listening := regexp.MustCompile(`listening on ws://([\d.:]+)/`)
	if !waitUntil(func() bool { return listening.MatchString(said.String()) }) {
		w.t.Fatalf("the browser did not start: %s", said)
	}
	address := "http://" + listening.FindStringSubmatch(said.String())[1]
	w.write("config/config.toml", fmt.Sprintf("[browser]\ncdp_url = %q", address))
	return address
}

// startXvfb starts an X server, and returns its DISPLAY. The size is WIDTHxHEIGHT.
func startXvfb(size string) (name string, stop func(), err error) {
	server := exec.Command("Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", size+"x24")
	output := orPanic(server.StdoutPipe())
	if err := server.Start(); err != nil {
		return "", nil, err
	}
	stop = func() {
		_ = server.Process.Signal(syscall.SIGTERM) // It may have ended already.
		_ = server.Wait()
	}
	number, err := bufio.NewReader(output).ReadString('\n')
	return ":" + strings.TrimSpace(number), stop, err
}

// startScreen gives the world a display of its own.
func (w *testWorld) startScreen() {
	name, stop, err := startXvfb("1280x900")
	must(w.t, err)
	w.t.Cleanup(stop)
	w.env = append(w.env, "DISPLAY="+name)
}

// startDesktop returns the variables that lead to a private desktop.
func startDesktop(env []string, runtimeDir string) (variables []string, stop func(), err error) {
	variables = []string{"XDG_RUNTIME_DIR=" + runtimeDir, "LANG=C.UTF-8"}
	cmd := exec.Command("testdata/desktop.sh")
	cmd.Env = slices.Concat(env, variables)
	input := orPanic(cmd.StdinPipe())
	output := orPanic(cmd.StdoutPipe())
	if err := errors.Join(os.MkdirAll(runtimeDir, 0o700), cmd.Start()); err != nil {
		return nil, nil, err
	}
	stop = func() { // The desktop's apps end with its display.
		input.Close()
		_ = cmd.Wait()
	}
	printed, err := bufio.NewReader(output).ReadString('\n')
	return append(variables, strings.Fields(printed)...), stop, err
}

// standInVersion is a version of the Codex app that cuad supports.
const standInVersion = "26.1013.5"

// layOutCodexApp writes an app bundle around the stand-in for the Codex runtime.
func layOutCodexApp(bundle, appVersion, repo string) (codexApp, error) {
	const manifest = `{"platform":%q,"arch":%q,"runtime_archive_version":"0.0.30/1"}`
	const failing = "#!/bin/sh\nexit 1\n"
	app := codexApp(filepath.Join(bundle, "Contents/Resources/cua_node"))
	info := orPanic(plist.Marshal(bundleInfo{ID: "com.openai.codex", Version: appVersion}, plist.BinaryFormat))
	files := map[string]string{
		app.infoPlist():      string(info),
		app.manifest():       fmt.Sprintf(manifest, runtime.GOOS, nodeArchName()),
		app.launcher():       fmt.Sprintf("import %q;\n", fileURL(repo+"/testdata/standin/cua-repl.mjs")),
		app.nodeRepl():       failing,
		app.path("../codex"): failing,
	}
	for path, content := range files {
		if err := writeAtomic(path, []byte(content), 0o755); err != nil {
			return app, err
		}
	}
	if exists(app.node()) {
		return app, nil
	}
	installed, err := exec.LookPath("node")
	if err != nil {
		return app, err
	}
	return app, os.Symlink(installed, app.node())
}

// nodeArchName is Node's name for this machine's processor.
func nodeArchName() string { return strings.Replace(runtime.GOARCH, "amd64", "x64", 1) }

// descendants returns the live processes below pid, parents first.
func descendants(pid int) []int {
	out, _ := exec.Command("pgrep", "-P", strconv.Itoa(pid)).Output() // It fails when there are none.
	var all []int
	for field := range strings.FieldsSeq(string(out)) {
		childPID := orPanic(strconv.Atoi(field))
		all = append(all, childPID)
		all = append(all, descendants(childPID)...)
	}
	return all
}

// statusField returns a number from /proc/PID/status, or 0 if it has none of that name.
func statusField(pid int, name string) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), name+":")
	var value float64
	_, _ = fmt.Sscan(rest, &value)
	return value
}
