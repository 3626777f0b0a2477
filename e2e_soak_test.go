package main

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

// What holds over a long run. CI runs each briefly, and `make soak` at full length.

// A footprint is what the daemon and its runtime hold.
type footprint struct{ DaemonKiB, RuntimeKiB, Descriptors, StateBytes int }

func TestGrowth(t *testing.T) {
	w := newWorld(t, t.TempDir())
	w.send("1")
	// Both counts find res.jsonl at the same point between two rewrites.
	early, late := keptOutcomes, 2*keptOutcomes
	if *soak {
		early, late = 5000, 50_000
	}
	var before footprint
	for n := 1; n <= late; n++ {
		code := fmt.Sprintf("const list = [%d]; function first() { return list[0] } console.log(await first())", n)
		if r := w.submit(scriptRequest{Code: code}); r.Out != strconv.Itoa(n) {
			t.Fatalf("call %d: %+v", n, r)
		}
		if n == early {
			before = w.footprint()
		}
	}
	after := w.footprint()
	t.Logf("after %d calls %+v, after %d %+v", early, before, late, after)
	// Memory comes in pages that a collection may leave half used, and a line's length moves with its timings.
	grew := func(before, after, percent int) bool { return after > before+before*percent/100 }
	if after.Descriptors > before.Descriptors || grew(before.StateBytes, after.StateBytes, 1) ||
		*soak && grew(before.DaemonKiB+before.RuntimeKiB, after.DaemonKiB+after.RuntimeKiB, 3) {
		t.Error("that is growth")
	}
}

func (w *testWorld) footprint() footprint {
	s, err := w.client().status()
	must(w.t, err)
	if *soak {
		time.Sleep(2 * releaseMemoryAfter) // memory is given back at rest
	}
	resident := func(pid int) int { return int(statusField(pid, "RssAnon")) } // without the pages of the binary
	f := footprint{DaemonKiB: resident(s.PID), RuntimeKiB: resident(s.Sessions[0].PID)}
	descriptors := func(pid int) []string { return orPanic(filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))) }
	waitUntil(func() bool { // for the last clients' connections to close, which leaves the listener
		sockets := 0
		f.Descriptors = 0
		for _, path := range append(descriptors(s.PID), descriptors(s.Sessions[0].PID)...) {
			target, _ := os.Readlink(path)
			if strings.HasPrefix(target, "socket:") {
				sockets++
			}
			if target != "" && !strings.HasPrefix(target, "/proc") { // the guard looks at callers in its own time
				f.Descriptors++
			}
		}
		return sockets == 1
	})
	must(w.t, filepath.Walk(w.work+"/state", func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			f.StateBytes += int(info.Size())
		}
		return err
	}))
	return f
}

func TestTabOutlivesIdleness(t *testing.T) {
	w := newBrowserWorld(t)
	w.say(t, caseHelpers+`await visit("$SITE/signup.html"); await page.locator("#name").fill("Ada")`)
	idle := 2 * releaseMemoryAfter
	if *soak {
		idle = 30 * time.Second
	}
	time.Sleep(idle) // which is the thing tested: a browser tied to a thread would end with it
	w.expect(t, w.say(t, `say(await page.locator("#name").inputValue())`), `\AAda\n\z`)
}

func TestControlAnswersBesideALoop(t *testing.T) {
	w := newWorld(t, t.TempDir())
	w.approve(w.site)
	w.write("site/loop.html", casePrelude)
	for place, loop := range map[string]string{
		"session": `await page.evaluate(() => hit("MARK")); for (;;);`,
		"page":    `await page.evaluate(() => { hit("MARK"); for (;;); })`,
	} {
		for _, last := range []string{"reset", "stop"} {
			w.say(t, caseHelpers+`await visit("$SITE/loop.html")`)
			must(t, w.command("send", "--bg", strings.Replace(loop, "MARK", place+last, 1)).Run())
			w.awaitRequest(t, "hit?"+place+last)
			for _, command := range [][]string{{"status"}, {"pending"}, {"revoke", "localhost"}, {"end-turn"}, {last}} {
				began := time.Now()
				must(t, w.command(command...).Run())
				if took := time.Since(began); *soak && took > time.Second {
					t.Errorf("beside a loop in the %s, %s took %v", place, command[0], took)
				}
			}
			w.expect(t, string(orPanic(w.command("jobs").Output())), `unknown .* the session was (reset|stopped).*\n\z`)
		}
	}
}
