package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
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

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:  "testdata/script",
		Cmds: scriptCommands,
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, newWorld(env.T().(testing.TB), env.WorkDir).env...)
			return nil
		},
	})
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
