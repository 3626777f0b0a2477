package main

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

type scriptCommand = func(ts *testscript.TestScript, negated bool, args []string)

// scriptCommands are what scripts can do beyond testscript's own. Other files add theirs in init.
var scriptCommands = map[string]scriptCommand{
	"exits": exitsCommand, "eventually": eventuallyCommand, "capture": captureCommand, "expand": expandCommand,
	"signal": signalCommand, "family": familyCommand, "gone": goneCommand, "allowsites": allowSitesCommand, "codexapp": codexAppCommand,
	"desktop": desktopCommand, "picture": pictureCommand,
}

func init() { testPrograms["rawrequest"] = rawRequest }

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

// rawrequest JSON... hands each line to the daemon as it is, and prints the final replies.
func rawRequest() {
	for _, line := range os.Args[1:] {
		l := orPanic(newClient(sessionRef{}).dial(time.Now().Add(controlTimeout)))
		fmt.Fprintln(l, line)
		var answer daemonReply
		for l.read(&answer) == nil && answer.Result == nil && answer.Left > 0 {
			answer = daemonReply{}
		}
		fmt.Printf("%s", jsonLine(answer))
		l.Close()
	}
}

// desktop gives the script a display, a session bus and a window manager.
func desktopCommand(ts *testscript.TestScript, _ bool, _ []string) {
	variables, stop, err := startDesktop([]string{"PATH=" + ts.Getenv("PATH"), "HOME=" + ts.Getenv("HOME")}, ts.Getenv("TMPDIR")+"/run")
	ts.Check(err)
	ts.Defer(stop)
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		ts.Setenv(name, value)
	}
}

// picture looks at the image that stdout names, and sets WIDTH, HEIGHT, and RED to
// its number of pure red pixels.
func pictureCommand(ts *testscript.TestScript, _ bool, _ []string) {
	captureCommand(ts, false, []string{"PICTURE", `^\[image: (.*)\]$`, "stdout"})
	picture, _, err := image.Decode(strings.NewReader(ts.ReadFile(ts.Getenv("PICTURE"))))
	ts.Check(err)
	red, size := 0, picture.Bounds().Size()
	for i := range size.X * size.Y {
		if r, g, b, _ := picture.At(i%size.X, i/size.X).RGBA(); r > 0xf000 && g < 0x1000 && b < 0x1000 {
			red++
		}
	}
	for name, value := range map[string]int{"WIDTH": size.X, "HEIGHT": size.Y, "RED": red} {
		ts.Setenv(name, strconv.Itoa(value))
	}
}
