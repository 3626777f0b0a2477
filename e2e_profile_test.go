package main

import (
	"fmt"
	"strconv"
	"syscall"
	"testing"
)

// Chromium writes cookies only every 30 s, so a new sign-in lasts only if the browser closes itself.
func TestBrowserProfileSurvivesKills(t *testing.T) {
	w := newBrowserWorld(t)
	w.load("browser_profile_kills")
	w.write("config/config.toml", "[browser]\nprofile = \"work\"\n")
	signal := func(signal syscall.Signal, pids ...int) {
		for _, pid := range pids {
			must(t, syscall.Kill(pid, signal))
		}
	}
	endings := []struct {
		name string
		end  func(daemon, runtime int)
	}{
		{"runtime", func(_, runtime int) { signal(syscall.SIGKILL, runtime) }},
		{"daemon", func(daemon, _ int) { signal(syscall.SIGKILL, daemon) }},
		{"both", func(daemon, runtime int) { signal(syscall.SIGKILL, runtime, daemon) }},
		{"deadline", func(_, runtime int) {
			signal(syscall.SIGSTOP, runtime)
			w.expect(t, w.fails(t, "send", "--ms=500", "1"), "unknown: ")
		}},
		{"stop", func(_, runtime int) {
			signal(syscall.SIGSTOP, runtime)
			w.succeeds(t, "stop")
		}},
	}
	var ended []int
	for _, ending := range endings {
		w.succeeds(t, "open", w.site+"/in.html?"+ending.name)
		status := orPanic(w.client().status())
		runtime := status.Sessions[0].PID
		ended = append(ended, descendants(status.PID)...)
		ending.end(status.PID, runtime)
		if ending.name == "runtime" { // A job that met the dying runtime would rightly be unknown.
			waitUntil(func() bool { return !isRunning(strconv.Itoa(runtime)) })
		}

		w.succeeds(t, "open", w.site+"/report.html?"+ending.name)
		w.awaitRequest(t, "POST /write?after="+ending.name)
		w.expect(t, w.siteLog(), fmt.Sprintf(`after=%[1]s lasting=%[1]s; passing=%[1]s stored=%[1]s$`, ending.name))
	}

	w.succeeds(t, "stop", "--all")
	for _, pid := range ended {
		if isRunning(strconv.Itoa(pid)) {
			t.Errorf("process %d is left", pid)
		}
	}
}
