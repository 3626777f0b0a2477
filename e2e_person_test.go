package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"

	"github.com/creack/pty"
	"github.com/rogpeppe/go-internal/testscript"
)

// Stand-ins for a person's surroundings. cuad looks at a caller's ancestors and
// terminal, so these give it the same ones whoever started the tests.

func init() {
	testPrograms["detached"] = func() { os.Exit(runDetached(os.Args[1:])) }
	testPrograms["orphan"] = func() { reportAsOrphan(os.Args[1:]) }
	testPrograms["onpty"] = func() { os.Exit(runOnPTY(os.Args[1:])) }
	testPrograms["person"] = func() { os.Exit(runDetached(append([]string{"onpty"}, os.Args[1:]...))) }
	scriptCommands["xdisplay"] = xDisplayCommand
}

func exitCodeOf(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	}
	return orPanic(0, err)
}

// detached PROGRAM ARGS... runs a program with no terminal and none of the test's ancestors.
func runDetached(args []string) int {
	ends := orPanic(syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0))
	syscall.CloseOnExec(ends[0])
	syscall.CloseOnExec(ends[1])
	ours, theirs := os.NewFile(uintptr(ends[0]), "ours"), os.NewFile(uintptr(ends[1]), "theirs")
	shell := exec.Command("sh", append([]string{"-c", `orphan "$@" &`, "sh"}, args...)...)
	shell.Stdout, shell.Stderr, shell.ExtraFiles = os.Stdout, os.Stderr, []*os.File{theirs}
	shell.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	orPanic(0, errors.Join(shell.Run(), theirs.Close()))
	fmt.Fprintln(ours) // the shell is gone
	return orPanic(strconv.Atoi(string(orPanic(io.ReadAll(ours)))))
}

func reportAsOrphan(args []string) {
	syscall.CloseOnExec(3)
	starter := os.NewFile(3, "starter")
	orPanic(starter.Read(make([]byte, 1)))
	if args[0] == "onpty" { // saves a process
		fmt.Fprint(starter, runOnPTY(args[1:]))
		return
	}
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	fmt.Fprint(starter, exitCodeOf(cmd.Run()))
}

// onpty [-early LINE] [-type LINE]... PROGRAM ARGS... runs a program on a terminal of its
// own, types a line at each of its prompts, and prints the screen. ^D is that key.
// person is onpty, detached.
func runOnPTY(args []string) int {
	keyboard, tty, err := pty.Open()
	orPanic(0, err)
	var lines []string
	for ; strings.HasPrefix(args[0], "-"); args = args[2:] {
		if line := strings.Replace(args[1]+"\n", "^D\n", "\x04", 1); args[0] == "-early" {
			fmt.Fprint(keyboard, line)
		} else {
			lines = append(lines, line)
		}
	}
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = tty, tty, tty
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	orPanic(0, errors.Join(cmd.Start(), tty.Close()))
	var screen strings.Builder
	for shown := bufio.NewReader(keyboard); ; {
		b, err := shown.ReadByte()
		if err != nil {
			break
		}
		if screen.WriteByte(b); len(lines) > 0 && strings.HasSuffix(screen.String(), "[n] Decline: ") {
			fmt.Fprint(keyboard, lines[0])
			lines = lines[1:]
		}
	}
	fmt.Print(strings.NewReplacer("\r\n", "\n", "\r\x1b[K", "\n").Replace(screen.String()))
	return exitCodeOf(cmd.Wait())
}

// xdisplay starts an X server for this script, and sets DISPLAY.
func xDisplayCommand(ts *testscript.TestScript, _ bool, _ []string) {
	server := exec.Command("Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", "1024x768x24")
	out, err := server.StdoutPipe()
	ts.Check(err)
	ts.Check(server.Start())
	ts.Defer(func() { _ = errors.Join(server.Process.Signal(syscall.SIGTERM), server.Wait()) }) // it may be gone
	number, err := bufio.NewReader(out).ReadString('\n')
	ts.Check(err)
	ts.Setenv("DISPLAY", ":"+strings.TrimSpace(number))
}
