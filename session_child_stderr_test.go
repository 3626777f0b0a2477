package main

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func TestStderrIsLoggedInTaggedLines(t *testing.T) {
	var logged strings.Builder
	stderr := &runtimeStderr{session: "work", log: &logged}
	long := strings.Repeat("x", maxStderrLine)
	orPanic(io.Copy(stderr, iotest.OneByteReader(strings.NewReader("one\n"+long+"cut\nlast"))))
	stderr.finish()
	if want := "[work] one\n[work] " + long + "\n[work] last\n"; logged.String() != want {
		t.Errorf("logged %q", shortLine(logged.String(), 100))
	}
}

func TestBuiltinExitIsExplainedByItsCause(t *testing.T) {
	const logLine = "time=2030-01-01T00:00:00Z level=WARN msg=\"panic: recovered\"\n"
	stack := strings.Repeat("goroutine 1 [running]:\nmain.f()\n", 1000)
	for _, c := range []struct{ written, want string }{
		{logLine + "panic: index out of range\n\n" + stack, "exit status 2, after: panic: index out of range"},
		{"fatal error: out of memory\n" + stack + logLine, "exit status 2, after: fatal error: out of memory"},
		{logLine, "exit status 2"},
	} {
		driver := builtinDriver{settings: builtinSettings{State: "/state"}, log: &backgroundLog{}}
		stderr := &runtimeStderr{log: io.Discard}
		orPanic(io.WriteString(stderr, c.written))
		if got := driver.explainExit("exit status 2", stderr); got != c.want+" (see /state/runtime.log)" {
			t.Errorf("got %q, want %q and the log's path", got, c.want)
		}
	}
}
