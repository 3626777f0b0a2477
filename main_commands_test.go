package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/sys/unix"
	"howett.net/plist"
)

type scriptCommand = func(ts *testscript.TestScript, negated bool, args []string)

// scriptCommands are what scripts can do beyond testscript's own. Other files add theirs in init.
var scriptCommands = map[string]scriptCommand{
	"exits": exitsCommand, "eventually": eventuallyCommand, "capture": captureCommand, "expand": expandCommand,
	"signal": signalCommand, "family": familyCommand, "gone": goneCommand, "allowsites": allowSitesCommand, "codexapp": codexAppCommand,
}

// exits CODE PROGRAM ARGS... is exec with the exit code checked.
func exitsCommand(ts *testscript.TestScript, _ bool, args []string) {
	code, err := 0, ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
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

// [!] eventually PATTERN PROGRAM ARGS... runs a program until its output matches, or no longer does.
func eventuallyCommand(ts *testscript.TestScript, negated bool, args []string) {
	pattern := regexp.MustCompile("(?m)" + args[0])
	if !waitUntil(func() bool {
		_ = ts.Exec(args[1], args[2:]...) // only the output counts
		return pattern.MatchString(ts.ReadFile("stdout")+ts.ReadFile("stderr")) != negated
	}) {
		ts.Fatalf("gave up waiting on %q", args[0])
	}
}

// capture NAME PATTERN FILE sets a variable to the pattern's last group.
func captureCommand(ts *testscript.TestScript, _ bool, args []string) {
	found := regexp.MustCompile("(?m)" + args[1]).FindStringSubmatch(ts.ReadFile(args[2]))
	if found == nil {
		ts.Fatalf("no match for %q in %s", args[1], args[2])
	}
	ts.Setenv(args[0], found[len(found)-1])
}

// expand FILE... fills in ${VARIABLES} that are set.
func expandCommand(ts *testscript.TestScript, _ bool, args []string) {
	for _, name := range args {
		text := regexp.MustCompile(`\$\{[A-Z_]+\}`).ReplaceAllStringFunc(ts.ReadFile(name), func(ref string) string {
			return cmp.Or(ts.Getenv(ref[2:len(ref)-1]), ref)
		})
		ts.Check(os.WriteFile(ts.MkAbs(name), []byte(text), 0o600))
	}
}

// signal KILL|STOP|CONT|TERM|INT PID
func signalCommand(ts *testscript.TestScript, _ bool, args []string) {
	pid, err := strconv.Atoi(args[1])
	ts.Check(err)
	ts.Check(syscall.Kill(pid, unix.SignalNum("SIG"+args[0])))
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

// family NAME PID sets a variable to the ids of a process's descendants.
func familyCommand(ts *testscript.TestScript, _ bool, args []string) {
	pid, err := strconv.Atoi(args[1])
	ts.Check(err)
	ts.Setenv(args[0], strings.Trim(fmt.Sprint(descendants(pid)), "[]"))
}

func isRunning(pid string) bool {
	state, _ := exec.Command("ps", "-o", "stat=", "-p", pid).Output()
	return len(state) > 0 && state[0] != 'Z'
}

// gone [-soon] PIDS checks that processes have ended, or waits for that.
func goneCommand(ts *testscript.TestScript, _ bool, args []string) {
	pids := strings.Fields(args[len(args)-1])
	if len(pids) == 0 {
		ts.Fatalf("no process was named")
	}
	for _, pid := range pids {
		if isRunning(pid) && (args[0] != "-soon" || !waitUntil(func() bool { return !isRunning(pid) })) {
			ts.Fatalf("process %s is still running", pid)
		}
	}
}

// allowsites grants $SITE and $OTHER.
func allowSitesCommand(ts *testscript.TestScript, _ bool, _ []string) {
	text := fmt.Sprintf("allowed_origins = [%q, %q]\n", ts.Getenv("SITE"), ts.Getenv("OTHER"))
	ts.Check(writeAtomic(filepath.Join(ts.Getenv("CUAD_CONFIG_DIR"), "approvals.toml"), []byte(text), 0o600))
}

// codexapp [VERSION] lays out $WORK/ChatGPT.app around the stand-in runtime, and
// points CUA_RUNTIME_DIR at it. The stand-in logs to $CODEX_HOME/standin.log.
func codexAppCommand(ts *testscript.TestScript, _ bool, args []string) {
	app, err := layOutCodexApp(ts.MkAbs("ChatGPT.app"), cmp.Or(strings.Join(args, ""), "26.1013.5"), ts.Getenv("REPO"))
	ts.Check(err)
	ts.Setenv("CUA_RUNTIME_DIR", string(app))
	ts.Setenv("CODEX_HOME", ts.MkAbs("codex"))
	ts.Check(os.MkdirAll(ts.MkAbs("codex"), 0o700))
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
