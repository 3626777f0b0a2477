package main

import (
	"bufio"
	"context"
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
	"howett.net/plist"
	"pgregory.net/rapid"
)

// The test binary doubles as cuad, so the race detector watches the daemon and
// the built-in runtime too. Each script gets a scratch home and two web sites.

// testPrograms are on each script's PATH. Other files add theirs in init.
var testPrograms = map[string]func(){"cuad": testCuad}

func TestMain(m *testing.M) { testscript.Main(m, testPrograms) }

// testCuad is main, with two hooks. A file "waits" in the configuration folder
// holds the three durations of waits; a file "build" beside the binary holds a
// version and a commit time.
func testCuad() {
	runtime.MemProfileRate = 0 // as in a release; the profile's records would pass for a leak
	if text, err := os.ReadFile(filepath.Join(configDir(), "waits")); err == nil {
		for i, field := range strings.Fields(string(text)) {
			*[]*time.Duration{&waits.agent, &waits.dialog, &waits.approval}[i], _ = time.ParseDuration(field)
		}
	}
	self, _ := os.Executable()
	if text, err := os.ReadFile(filepath.Join(filepath.Dir(self), "build")); err == nil {
		version, committed, _ = strings.Cut(strings.TrimSpace(string(text)), " ")
	}
	main()
}

// A testWorld is a scratch home with its own daemon. Its files are in work:
// config/ is the configuration folder, site/ has pages, site.log has requests.
type testWorld struct {
	t           testing.TB
	work        string
	site, other string
	env         []string
}

func newWorld(t testing.TB, work string) *testWorld {
	repo, _ := os.Getwd()
	temp, err := os.MkdirTemp("/tmp", "cuad") // short, for the browser's socket
	must(t, err)
	w := &testWorld{t: t, work: work}
	w.serveSites()
	w.env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + work + "/home", "TMPDIR=" + temp, "REPO=" + repo, "SITE=" + w.site, "OTHER=" + w.other,
		"CUAD_STATE_DIR=" + work + "/state", "CUAD_CONFIG_DIR=" + work + "/config", "CUAD_BROWSER=" + repo + "/testdata/offline-browser.sh",
		"GORACE=atexit_sleep_ms=0 log_path=" + work + "/race",
	}
	must(t, os.MkdirAll(work+"/home", 0o700))
	t.Cleanup(func() {
		_ = w.command("stop", "--all").Run() // a script may have ended it in some other way
		reports, _ := filepath.Glob(work + "/race.*")
		for _, report := range reports {
			text, _ := os.ReadFile(report)
			t.Errorf("%s", text)
		}
		os.RemoveAll(temp)
	})
	return w
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (w *testWorld) write(name, text string) {
	w.t.Helper()
	must(w.t, os.MkdirAll(filepath.Dir(filepath.Join(w.work, name)), 0o700))
	must(w.t, os.WriteFile(filepath.Join(w.work, name), []byte(text), 0o700))
}

func (w *testWorld) allowSites() {
	w.write("config/approvals.toml", fmt.Sprintf("allowed_origins = [%q, %q]\n", w.site, w.other))
}

func (w *testWorld) command(args ...string) *exec.Cmd {
	cmd := exec.Command("cuad", args...)
	cmd.Dir, cmd.Env = "/", w.env
	return cmd
}

// send runs a script that has to complete, and returns what it printed.
func (w *testWorld) send(code string) string {
	w.t.Helper()
	var stderr strings.Builder
	cmd := w.command("send", "--max-bytes=0")
	cmd.Stdin, cmd.Stderr = strings.NewReader(code), &stderr
	out, err := cmd.Output()
	if err != nil {
		w.t.Fatalf("%s\n%v\n%s%s", code, err, out, &stderr)
	}
	return strings.TrimSuffix(string(out), "\n")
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
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

// waitUntil reports whether met came true, within a limit that only a failure reaches.
func waitUntil(met func() bool) bool {
	for deadline := time.Now().Add(40 * time.Second); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if met() {
			return true
		}
	}
	return false
}

// serveSites starts $SITE and $OTHER, which a browser puts in different processes.
// Both serve site/ and testdata/pages/, with those two names filled in, and write
// each request to site.log: that is where tests look for effects.
func (w *testWorld) serveSites() {
	log, err := os.OpenFile(filepath.Join(w.work, "site.log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	must(w.t, err)
	pages, _ := filepath.Abs("testdata/pages")
	serve := func(name string) string {
		server := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			fmt.Fprintln(log, strings.TrimSpace(fmt.Sprintf("%s %s %s %s", name, r.Method, r.URL.RequestURI(), body)))
			w.respond(rw, r, firstExisting(filepath.Join(w.work, "site", r.URL.Path), filepath.Join(pages, r.URL.Path)))
		}))
		w.t.Cleanup(func() { server.CloseClientConnections(); server.Close() })
		return server.URL
	}
	w.t.Cleanup(func() { log.Close() })
	w.site, w.other = serve("site"), strings.Replace(serve("other"), "127.0.0.1", "localhost", 1)
}

// respond obeys the query: delay=MS, status=N, to=URL (a redirect), save=NAME (a download).
func (w *testWorld) respond(rw http.ResponseWriter, r *http.Request, file string) {
	query := r.URL.Query()
	ms, _ := strconv.Atoi(query.Get("delay"))
	sleep(r.Context(), time.Duration(ms)*time.Millisecond)
	if name := query.Get("save"); name != "" {
		rw.Header().Set("Content-Disposition", "attachment; filename="+name)
	}
	status, _ := strconv.Atoi(query.Get("status"))
	switch {
	case query.Has("to"):
		http.Redirect(rw, r, query.Get("to"), http.StatusFound)
	case status != 0:
		http.Error(rw, http.StatusText(status), status)
	case r.URL.Path == "/hit":
		fmt.Fprint(rw, "ok")
	case !exists(file):
		http.NotFound(rw, r)
	case strings.HasSuffix(file, ".html"):
		page, _ := os.ReadFile(file)
		rw.Header().Set("Content-Type", "text/html; charset=utf-8")
		fmt.Fprint(rw, strings.NewReplacer("$SITE", w.site, "$OTHER", w.other).Replace(string(page)))
	default:
		http.ServeFile(rw, r, file)
	}
}

// newDaemonWorld has a daemon that stays, for clients that the command line cannot play.
func newDaemonWorld(t *testing.T) *testWorld {
	t.Parallel()
	w := newWorld(t, t.TempDir())
	must(t, w.command("start").Run())
	return w
}

// newBrowserWorld approves both sites, and has nobody to ask for anything else.
func newBrowserWorld(t *testing.T) *testWorld {
	t.Parallel()
	w := newWorld(t, t.TempDir())
	w.approve(w.site, w.other)
	return w
}

func (w *testWorld) approve(origins ...string) {
	w.write("config/approvals.toml", fmt.Sprintf("policy = \"deny\"\nallowed_origins = %s\nallowed_folders = [%q]\n", jsonLine(origins), w.work+"/files"))
}

func (w *testWorld) withSites(text string) string {
	return strings.NewReplacer("$SITE", w.site, "$OTHER", w.other, "$WORK", w.work).Replace(text)
}

func (w *testWorld) siteLog() string {
	text, err := os.ReadFile(filepath.Join(w.work, "site.log"))
	must(w.t, err)
	return string(text)
}

func (w *testWorld) read(name string) string {
	data, _ := os.ReadFile(w.work + "/" + name)
	return string(data)
}

// run runs a program with the world's environment, outside the checkout.
func (w *testWorld) run(env []string, program string, args ...string) (string, error) {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = w.work, slices.Concat(w.env, env)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

// say runs a script that has to complete, and returns its output and its notes.
func (w *testWorld) say(t *testing.T, code string) string {
	t.Helper()
	cmd := w.command("send", "--max-bytes=0", "--ms=90000")
	cmd.Dir, cmd.Stdin = w.work, strings.NewReader(w.withSites(code))
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return string(out)
}

// fails runs a command that has to fail, and returns all that it said.
func (w *testWorld) fails(t *testing.T, args ...string) string {
	t.Helper()
	out, err := w.command(args...).CombinedOutput()
	if err == nil {
		t.Fatalf("%q did not fail:\n%s", args, out)
	}
	return string(out)
}

func (w *testWorld) expect(t *testing.T, out string, patterns ...string) {
	t.Helper()
	for _, want := range patterns {
		pattern, absent := strings.CutPrefix(w.withSites(want), "!")
		if regexp.MustCompile("(?m)"+pattern).MatchString(out) == absent {
			t.Fatalf("want %s in:\n%s", want, truncate(out, 4000))
		}
	}
}

func (w *testWorld) awaitRequest(t *testing.T, part string) {
	t.Helper()
	if !waitUntil(func() bool { return strings.Contains(w.siteLog(), part) }) {
		t.Fatalf("no request for %s in:\n%s", part, w.siteLog())
	}
}

// client reaches the world's daemon from the test's own process.
func (w *testWorld) client() *client { return &client{state: stateDir(w.work + "/state")} }

func (w *testWorld) dial() *daemonConn {
	w.t.Helper()
	l, err := w.client().dial(time.Now().Add(2 * time.Minute))
	must(w.t, err)
	w.t.Cleanup(func() { l.Close() })
	return l
}

func sendRequest(code string) daemonRequest {
	return daemonRequest{Op: opSend, Script: &scriptRequest{ID: newID(), Code: code, MS: defaultRunMS}}
}

// submit sends a script to the default session of a daemon that is running.
func (w *testWorld) submit(s scriptRequest) *jobResult {
	w.t.Helper()
	s.ID, s.MS = newID(), defaultRunMS
	r, err := w.client().submit(w.t.Context(), daemonRequest{Op: opSend, Script: &s}, func(daemonReply, *daemonConn) {})
	must(w.t, err)
	return r
}

func (w *testWorld) connectMCP(protocol string, options *mcp.ClientOptions, args ...string) *mcp.ClientSession {
	transport := &mcp.CommandTransport{Command: w.command(append([]string{"mcp"}, args...)...)}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, options).Connect(context.Background(), transport, &mcp.ClientSessionOptions{ProtocolVersion: protocol})
	must(w.t, err)
	w.t.Cleanup(func() { session.Close() })
	return session
}

func callJS(t testing.TB, session *mcp.ClientSession, code string, meta mcp.Meta) (string, *mcp.CallToolResult) {
	t.Helper()
	result, err := session.CallTool(context.Background(), &mcp.CallToolParams{Name: "js", Arguments: mcpArguments{Code: code}, Meta: meta})
	must(t, err)
	var text string
	for _, block := range result.Content {
		if block, ok := block.(*mcp.TextContent); ok {
			text = block.Text // the manual comes first
		}
	}
	return text, result
}

func offlineBrowser() string {
	path, _ := filepath.Abs("testdata/offline-browser.sh")
	return path
}

// recordBrowser has each browser write its pid and its arguments to a file as it starts.
func (w *testWorld) recordBrowser() (pid func() int) {
	w.write("browser.sh", "#!/bin/sh\necho $$ \"$@\" >"+w.work+"/browser.args\nexec "+offlineBrowser()+" \"$@\"\n")
	w.env = append(w.env, "CUAD_BROWSER="+w.work+"/browser.sh")
	return func() int {
		text, _ := os.ReadFile(w.work + "/browser.args")
		first, _, _ := strings.Cut(string(text), " ")
		pid, err := strconv.Atoi(first)
		must(w.t, err)
		return pid
	}
}

// startUsersBrowser runs a browser that is not cuad's, and returns its cdp_url.
func (w *testWorld) startUsersBrowser(page string) string {
	cmd := exec.Command(offlineBrowser(), "--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage", "--remote-debugging-port=0", "--user-data-dir="+w.work+"/users", page)
	said := &tailBuffer{}
	cmd.Env, cmd.Stderr, cmd.SysProcAttr = w.env, said, &syscall.SysProcAttr{Setpgid: true}
	must(w.t, cmd.Start())
	w.t.Cleanup(func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL); _ = cmd.Wait() })
	var found []string
	if !waitUntil(func() bool {
		found = regexp.MustCompile(`listening on ws://([\d.:]+)/`).FindStringSubmatch(said.String())
		return found != nil
	}) {
		w.t.Fatalf("the browser did not start: %s", said)
	}
	w.write("config/config.toml", fmt.Sprintf("[browser]\ncdp_url = 'http://%s'", found[1]))
	return "http://" + found[1]
}

// startScreen gives the world a display of its own.
func (w *testWorld) startScreen() {
	server := exec.Command("Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", "1280x900x24")
	out, err := server.StdoutPipe()
	must(w.t, err)
	must(w.t, server.Start())
	w.t.Cleanup(func() { _ = server.Process.Signal(syscall.SIGTERM); _ = server.Wait() })
	number, err := bufio.NewReader(out).ReadString('\n')
	must(w.t, err)
	w.env = append(w.env, "DISPLAY=:"+strings.TrimSpace(number))
}

// startDesktop returns the variables that lead to a private desktop.
func startDesktop(env []string, runtimeDir string) (variables []string, stop func(), err error) {
	variables = []string{"XDG_RUNTIME_DIR=" + runtimeDir, "LANG=C.UTF-8"}
	cmd := exec.Command("testdata/desktop.sh")
	cmd.Env = slices.Concat(env, variables)
	input, _ := cmd.StdinPipe()
	output, _ := cmd.StdoutPipe()
	if err := errors.Join(os.MkdirAll(runtimeDir, 0o700), cmd.Start()); err != nil {
		return nil, nil, err
	}
	line, err := bufio.NewReader(output).ReadString('\n')
	return append(variables, strings.Fields(line)...), func() { input.Close(); _ = cmd.Wait() }, err // its apps end with its display
}

func layOutCodexApp(bundle, version, repo string) (codexApp, error) {
	app := codexApp(filepath.Join(bundle, "Contents/Resources/cua_node"))
	info, err := plist.Marshal(bundleInfo{ID: "com.openai.codex", Version: version}, plist.BinaryFormat)
	arch := strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	for path, text := range map[string]string{
		app.infoPlist():      string(info),
		app.manifest():       fmt.Sprintf(`{"platform":%q,"arch":%q,"runtime_archive_version":"0.0.30/1"}`, runtime.GOOS, arch),
		app.launcher():       fmt.Sprintf("import %q;\n", fileURL(repo+"/testdata/standin/cua-repl.mjs")),
		app.nodeRepl():       "#!/bin/sh\nexit 1\n",
		app.path("../codex"): "#!/bin/sh\nexit 1\n",
	} {
		err = errors.Join(err, writeAtomic(path, []byte(text), 0o755))
	}
	node, missing := exec.LookPath("node")
	if !exists(app.node()) {
		err = errors.Join(err, missing, os.Symlink(node, app.node()))
	}
	return app, err
}

// descendants returns the live processes below pid, parents first.
func descendants(pid int) []int {
	out, _ := exec.Command("pgrep", "-P", strconv.Itoa(pid)).Output()
	var all []int
	for field := range strings.FieldsSeq(string(out)) {
		child, _ := strconv.Atoi(field)
		all = append(append(all, child), descendants(child)...)
	}
	return all
}

func statusField(pid int, name string) float64 {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(text), name+":")
	value, _ := strconv.ParseFloat(strings.Fields(rest + " 0")[0], 64)
	return value
}

var (
	soak      = flag.Bool("soak", false, "run the long tests at full length, and hold them to their times")
	chaosSeed = flag.Uint64("chaos.seed", 1, "the seed of the chaos test's faults and deadlines")
)

// The request is synchronous, so it is in the log by the time the handler returns.
const casePrelude = `<!doctype html><script>function hit(word) {
	const request = new XMLHttpRequest();
	request.open("GET", "/hit?" + encodeURIComponent(word), false);
	request.send();
}</script>`

const caseHelpers = `
var say = console.log;
var n = async (pattern, nth = 0) => {
	const found = await tab.find(pattern, {emit: false});
	if (!found[nth]) throw new Error("no line matches " + pattern + " in\n" + await tab.getAXState({emit: false, disableDiffing: true}));
	return found[nth].n;
};
var refused = (action) => action.then(() => { throw new Error("that was not refused") }, (error) => say("refused: " + error.message));
var once = {timeoutMs: 0}, patient = {timeoutMs: 30000};
var pixel = (shot, x, y) => page.evaluate(async ([bytes, x, y]) => {
	const image = await createImageBitmap(new Blob([Uint8Array.fromBase64(bytes)]));
	if (x === null) return image.width + "x" + image.height;
	const pen = new OffscreenCanvas(1, 1).getContext("2d");
	pen.drawImage(image, -x, -y);
	const [red, green, blue] = pen.getImageData(0, 0, 1, 1).data;
	return ["black", "blue", "green", "cyan", "red", "magenta", "yellow", "white"][(red >> 7) * 4 + (green >> 7) * 2 + (blue >> 7)];
}, [shot.toBase64(), x ?? null, y]);
var visit = async (url) => {
	await (await cua.getBrowser()).tabs.finalize();
	globalThis.tab = await cua.createBrowserTab("1", url, {emit: false});
	globalThis.page = tab.playwright;
	if (!await tab.getJsDialog()) await page.waitForLoadState(patient);
};`

// checkSeeded is rapid.Check with the same cases on each run, unless -rapid.seed asks for others.
func checkSeeded(t *testing.T, property func(*rapid.T)) {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		must(t, flag.Set("rapid.seed", "1"))
	}
	must(t, flag.Set("rapid.nofailfile", "true"))
	rapid.Check(t, property)
}
