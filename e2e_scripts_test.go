package main

// The scripts in testdata/script read like terminal sessions. This file has their runner, and the commands that they
// can use beyond testscript's own.

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/sys/unix"
)

// scriptWorldKey finds a script's world among its values.
type scriptWorldKey struct{}

func TestScripts(t *testing.T) {
	t.Parallel()
	runScripts(t, "testdata/script")
}

// runScripts runs the scripts of a folder, each in a world of its own.
func runScripts(t *testing.T, folder string) {
	testscript.Run(t, testscript.Params{
		Dir:  folder,
		Cmds: scriptCommands,
		Setup: func(env *testscript.Env) error {
			w := newWorld(env.T().(testing.TB), env.WorkDir)
			env.Values[scriptWorldKey{}] = w
			env.Vars = append(env.Vars, w.env...)
			return nil
		},
	})
}

func scriptWorld(ts *testscript.TestScript) *testWorld {
	return ts.Value(scriptWorldKey{}).(*testWorld)
}

type scriptCommand = func(ts *testscript.TestScript, negated bool, args []string)

// Other files add their commands in init.
var scriptCommands = map[string]scriptCommand{
	"allowsites": allowSitesCommand,
	"capture":    captureCommand,
	"codexapp":   codexAppCommand,
	"desktop":    desktopCommand,
	"eventually": eventuallyCommand,
	"exits":      exitsCommand,
	"expand":     expandCommand,
	"family":     familyCommand,
	"gone":       goneCommand,
	"needs":      needsCommand,
	"picture":    pictureCommand,
	"signal":     signalCommand,
	"xdisplay":   xDisplayCommand,
}

func init() { testPrograms["rawrequest"] = rawRequest }

// needs browser|desktop|node|time ends the script here in the short tier. The commands desktop, xdisplay and codexapp
// imply theirs.
func needsCommand(ts *testscript.TestScript, _ bool, args []string) {
	scriptNeeds(ts, strings.Join(args, " "))
}

func scriptNeeds(ts *testscript.TestScript, need string) {
	needs(scriptWorld(ts).t, need)
}

// exits CODE PROGRAM ARGS... is exec with the exit code checked.
func exitsCommand(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// [!] eventually PATTERN PROGRAM ARGS... runs a program until its output matches or, negated, until it does not.
func eventuallyCommand(ts *testscript.TestScript, negated bool, args []string) {
	wanted := regexp.MustCompile("(?m)" + args[0])
	met := func() bool {
		_ = ts.Exec(args[1], args[2:]...) // Only the output counts.
		return wanted.MatchString(ts.ReadFile("stdout")+ts.ReadFile("stderr")) != negated
	}
	if !waitUntil(met) {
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

// expand FILE... fills in those ${VARIABLES} that are set.
func expandCommand(ts *testscript.TestScript, _ bool, args []string) {
	references := regexp.MustCompile(`\$\{[A-Z_]+\}`)
	valueOf := func(reference string) string { return cmp.Or(ts.Getenv(strings.Trim(reference, "${}")), reference) }
	for _, name := range args {
		expanded := references.ReplaceAllStringFunc(ts.ReadFile(name), valueOf)
		ts.Check(os.WriteFile(ts.MkAbs(name), []byte(expanded), 0o600))
	}
}

// signal KILL|STOP|CONT|TERM|INT PID sends that signal.
func signalCommand(ts *testscript.TestScript, _ bool, args []string) {
	pid, err := strconv.Atoi(args[1])
	ts.Check(err)
	ts.Check(syscall.Kill(pid, unix.SignalNum("SIG"+args[0])))
}

// family NAME PID sets a variable to the ids of a process's descendants.
func familyCommand(ts *testscript.TestScript, _ bool, args []string) {
	pid, err := strconv.Atoi(args[1])
	ts.Check(err)
	ts.Setenv(args[0], strings.Trim(fmt.Sprint(descendants(pid)), "[]"))
}

// gone [-soon] PIDS checks that processes have ended, or waits for that.
func goneCommand(ts *testscript.TestScript, _ bool, args []string) {
	pids := strings.Fields(args[len(args)-1])
	if len(pids) == 0 {
		ts.Fatalf("no process was named")
	}
	for _, pid := range pids {
		if args[0] == "-soon" {
			waitUntil(func() bool { return !isRunning(pid) })
		}
		if isRunning(pid) {
			ts.Fatalf("process %s is still running", pid)
		}
	}
}

// isRunning is false for a zombie too.
func isRunning(pid string) bool {
	state, _ := exec.Command("ps", "-o", "stat=", "-p", pid).Output()
	return len(state) > 0 && state[0] != 'Z'
}

// allowsites grants $SITE and $OTHER.
func allowSitesCommand(ts *testscript.TestScript, _ bool, _ []string) {
	granted := fmt.Sprintf("allowed_origins = [%q, %q]\n", ts.Getenv("SITE"), ts.Getenv("OTHER"))
	ts.Check(writeAtomic(filepath.Join(ts.Getenv("CUAD_CONFIG_DIR"), "approvals.toml"), []byte(granted), 0o600))
}

// codexapp [VERSION] lays out $WORK/ChatGPT.app around the stand-in runtime, and points CUA_RUNTIME_DIR at it. The
// stand-in logs to $CODEX_HOME/standin.log.
func codexAppCommand(ts *testscript.TestScript, _ bool, args []string) {
	scriptNeeds(ts, "node")
	appVersion := standInVersion
	if len(args) > 0 {
		appVersion = args[0]
	}
	app, err := layOutCodexApp(ts.MkAbs("ChatGPT.app"), appVersion, ts.Getenv("REPO"))
	ts.Check(err)
	ts.Setenv("CUA_RUNTIME_DIR", string(app))
	ts.Setenv("CODEX_HOME", ts.MkAbs("codex"))
	ts.Check(os.MkdirAll(ts.MkAbs("codex"), 0o700))
}

// xdisplay starts an X server for this script, and sets DISPLAY.
func xDisplayCommand(ts *testscript.TestScript, _ bool, _ []string) {
	scriptNeeds(ts, "desktop")
	name, stop, err := startXvfb("1024x768")
	ts.Check(err)
	ts.Defer(stop)
	ts.Setenv("DISPLAY", name)
}

// desktop gives the script a display, a session bus and a window manager.
func desktopCommand(ts *testscript.TestScript, _ bool, _ []string) {
	scriptNeeds(ts, "desktop")
	env := []string{"PATH=" + ts.Getenv("PATH"), "HOME=" + ts.Getenv("HOME")}
	variables, stop, err := startDesktop(env, ts.Getenv("TMPDIR")+"/run")
	ts.Check(err)
	ts.Defer(stop)
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		ts.Setenv(name, value)
	}
}

// picture looks at the image that stdout names. It sets WIDTH, HEIGHT, and RED to its number of pure red pixels.
func pictureCommand(ts *testscript.TestScript, _ bool, _ []string) {
	captureCommand(ts, false, []string{"PICTURE", `^\[image: (.*)\]$`, "stdout"})
	picture, _, err := image.Decode(strings.NewReader(ts.ReadFile(ts.Getenv("PICTURE"))))
	ts.Check(err)
	ts.Setenv("WIDTH", strconv.Itoa(picture.Bounds().Dx()))
	ts.Setenv("HEIGHT", strconv.Itoa(picture.Bounds().Dy()))
	ts.Setenv("RED", strconv.Itoa(countRedPixels(picture)))
}

func countRedPixels(picture image.Image) int {
	const nearlyFull, nearlyNone = 0xf000, 0x1000 // JPEG keeps no colour exactly.
	count := 0
	for y := range picture.Bounds().Dy() {
		for x := range picture.Bounds().Dx() {
			red, green, blue, _ := picture.At(x, y).RGBA()
			if red > nearlyFull && green < nearlyNone && blue < nearlyNone {
				count++
			}
		}
	}
	return count
}

// rawrequest JSON... is a program that hands each line to the daemon as it is, and prints the final replies.
func rawRequest() {
	for _, requestJSON := range os.Args[1:] {
		conn := orPanic(newClient(sessionRef{}).dial(time.Now().Add(controlTimeout)))
		fmt.Fprintln(conn, requestJSON)
		var reply daemonReply
		for conn.read(&reply) == nil && reply.Result == nil && reply.Left > 0 {
			reply = daemonReply{} // That one only reported progress.
		}
		fmt.Printf("%s", jsonLine(reply))
		conn.Close()
	}
}
