package main

// These tests check what has to hold over a long run. `make test` runs each briefly. `make soak` runs them at full
// length, and holds them to their times.

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

// A footprint is what the daemon and its runtime hold.
type footprint struct{ DaemonKiB, RuntimeKiB, Descriptors, StateBytes int }

func TestGrowth(t *testing.T) {
	needs(t, "time")
	if !*soak {
		t.Parallel()
	}
	// Both counts find res.jsonl at the same point between two rewrites.
	early, late := keptOutcomes, 3*keptOutcomes
	// Memory comes in pages that a collection may leave half used. In a short run the race detector's own memory still
	// grows, by about 10%.
	memoryPercent := 20
	if *soak {
		early, late = 5000, 50_000
		memoryPercent = 3
	}

	w := newWorld(t, t.TempDir())
	w.send("1")
	w.submitNumbered(t, 1, early)
	before := w.footprint()
	w.submitNumbered(t, early+1, late)
	after := w.footprint()
	t.Logf("after %d calls %+v, after %d %+v", early, before, late, after)

	checkGrowth := func(what string, before, after, percent int) {
		if after > before+before*percent/100 {
			t.Errorf("%s grew from %d to %d, which is more than %d%%", what, before, after, percent)
		}
	}
	checkGrowth("the descriptors", before.Descriptors, after.Descriptors, 0)
	checkGrowth("the state folder", before.StateBytes, after.StateBytes, 1) // A line's length varies with its timings.
	checkGrowth("memory", before.DaemonKiB+before.RuntimeKiB, after.DaemonKiB+after.RuntimeKiB, memoryPercent)
}

// submitNumbered runs a job for each number from first to last. Each declares the same names again.
func (w *testWorld) submitNumbered(t *testing.T, first, last int) {
	const format = "const list = [%d]; function first() { return list[0] } console.log(await first())"
	for number := first; number <= last; number++ {
		result := w.submit(scriptRequest{Code: fmt.Sprintf(format, number)})
		if result.Out != strconv.Itoa(number) {
			t.Fatalf("call %d: %+v", number, result)
		}
	}
}

func (w *testWorld) footprint() footprint {
	status, err := w.client().status()
	must(w.t, err)
	daemonPID, runtimePID := status.PID, status.Sessions[0].PID
	time.Sleep(2 * releaseMemoryAfter) // The footprint is that at rest, since memory is given back only then.

	var held footprint
	held.DaemonKiB = int(statusField(daemonPID, "RssAnon")) // That leaves out the pages of the binary.
	held.RuntimeKiB = int(statusField(runtimePID, "RssAnon"))
	waitUntil(func() bool { // The last clients' connections have to close, which leaves the listener.
		var sockets int
		held.Descriptors, sockets = countDescriptors(daemonPID, runtimePID)
		return sockets == 1
	})
	must(w.t, filepath.Walk(w.work+"/state", func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			held.StateBytes += int(info.Size())
		}
		return err
	}))
	return held
}

// countDescriptors leaves out those of /proc, because the guard looks at callers in its own time.
func countDescriptors(pids ...int) (all, sockets int) {
	for _, pid := range pids {
		for _, path := range orPanic(filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))) {
			opened, err := os.Readlink(path)
			if err != nil || strings.HasPrefix(opened, "/proc") {
				continue
			}
			all++
			if strings.HasPrefix(opened, "socket:") {
				sockets++
			}
		}
	}
	return all, sockets
}

// A browser that was tied to the thread that started it would end when Go retires that idle thread.
func TestTabOutlivesIdleness(t *testing.T) {
	w := newBrowserWorld(t)
	w.visit(t, "$SITE/signup.html")
	w.say(t, `await page.locator("#name").fill("Ada")`)
	idle := 2 * releaseMemoryAfter
	if *soak {
		idle = 30 * time.Second
	}
	time.Sleep(idle) // Idleness is the thing tested.
	w.expect(t, w.say(t, `say(await page.locator("#name").inputValue())`), `\AAda\n\z`)
}

func TestControlAnswersBesideALoop(t *testing.T) {
	needs(t, "browser")
	w := newWorld(t, t.TempDir())
	w.approve(w.site)
	w.write("site/loop.html", casePrelude)
	for place, loop := range map[string]string{
		"session": `await page.evaluate(() => hit("MARK")); for (;;);`,
		"page":    `await page.evaluate(() => { hit("MARK"); for (;;); })`,
	} {
		for _, last := range []string{"reset", "stop"} {
			w.visit(t, "$SITE/loop.html")
			w.succeeds(t, "send", "--bg", strings.Replace(loop, "MARK", place+last, 1))
			w.awaitRequest(t, "hit?"+place+last)
			for _, command := range [][]string{{"status"}, {"pending"}, {"revoke", "localhost"}, {"end-turn"}, {last}} {
				began := time.Now()
				w.succeeds(t, command...)
				if took := time.Since(began); *soak && took > time.Second {
					t.Errorf("beside a loop in the %s, %s took %v", place, command[0], took)
				}
			}
			w.expect(t, w.succeeds(t, "jobs"), `unknown .* the session was (reset|stopped).*\n\z`)
		}
	}
}
