package main

// These programs stand in for a person's surroundings. cuad looks at a caller's ancestors and terminal, so they give
// it the same ones whoever started the tests.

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
)

func init() {
	testPrograms["detached"] = func() { os.Exit(runDetached(os.Args[1:])) }
	testPrograms["orphan"] = func() { reportAsOrphan(os.Args[1:]) }
	testPrograms["onpty"] = func() { os.Exit(runOnPTY(os.Args[1:])) }
	testPrograms["person"] = func() { os.Exit(runDetached(append([]string{"onpty"}, os.Args[1:]...))) }
}

func exitCodeOf(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	}
	return orPanic(0, err)
}

// detached PROGRAM ARGS... runs a program with no terminal and none of the test's ancestors. A shell starts the
// program "orphan" and exits. Over a socket, the orphan learns when the shell is gone, and reports the exit code.
func runDetached(args []string) int {
	ends := orPanic(syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0))
	syscall.CloseOnExec(ends[0])
	syscall.CloseOnExec(ends[1])
	ours := os.NewFile(uintptr(ends[0]), "ours")
	theirs := os.NewFile(uintptr(ends[1]), "theirs")

	shell := exec.Command("sh", append([]string{"-c", `orphan "$@" &`, "sh"}, args...)...)
	shell.Stdout = os.Stdout
	shell.Stderr = os.Stderr
	shell.ExtraFiles = []*os.File{theirs}
	shell.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	orPanic(0, errors.Join(shell.Run(), theirs.Close()))

	fmt.Fprintln(ours)
	code := orPanic(io.ReadAll(ours))
	return orPanic(strconv.Atoi(string(code)))
}

func reportAsOrphan(args []string) {
	const firstExtraFile = 3
	syscall.CloseOnExec(firstExtraFile)
	starter := os.NewFile(firstExtraFile, "starter")
	orPanic(starter.Read(make([]byte, 1)))
	if args[0] == "onpty" { // Running it here saves a process.
		fmt.Fprint(starter, runOnPTY(args[1:]))
		return
	}
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	fmt.Fprint(starter, exitCodeOf(cmd.Run()))
}

// onpty [-early LINE] [-type LINE]... PROGRAM ARGS... runs a program on a terminal of its own, types a line at each of
// its prompts, and prints the screen. An early line is typed before the program starts. "^D" stands for that key.
// person is onpty, detached.
func runOnPTY(args []string) int {
	terminal, tty, err := pty.Open()
	orPanic(0, err)
	var answers []string
	for ; strings.HasPrefix(args[0], "-"); args = args[2:] {
		typed := strings.Replace(args[1]+"\n", "^D\n", "\x04", 1)
		if args[0] == "-early" {
			fmt.Fprint(terminal, typed)
		} else {
			answers = append(answers, typed)
		}
	}
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = tty, tty, tty
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	orPanic(0, errors.Join(cmd.Start(), tty.Close()))

	shown := answerPrompts(terminal, answers)
	fmt.Print(strings.NewReplacer("\r\n", "\n", "\r\x1b[K", "\n").Replace(shown))
	return exitCodeOf(cmd.Wait())
}

// answerPrompts types an answer at each prompt until the terminal closes, and returns all that it showed.
func answerPrompts(terminal io.ReadWriter, answers []string) string {
	var shown strings.Builder
	output := bufio.NewReader(terminal)
	for {
		next, err := output.ReadByte()
		if err != nil {
			return shown.String()
		}
		shown.WriteByte(next)
		if len(answers) > 0 && strings.HasSuffix(shown.String(), "[n] Decline: ") {
			fmt.Fprint(terminal, answers[0])
			answers = answers[1:]
		}
	}
}
