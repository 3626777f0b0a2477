package main

// Each benchmark prints one table of docs/performance.md.

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"
)

func BenchmarkAgainstPeer(t *testing.B) {
	b := newBench(t)
	form := b.world.site + "/signup.html"
	fmt.Println("\n| Work | agent-browser | `cuad send` | `cuad mcp` | Bare CDP |\n|---|---|---|---|---|")
	b.compareColdStart(form)

	b.runPeer("set", "viewport", fmt.Sprint(usualViewportWidth), fmt.Sprint(usualViewportHeight))
	b.run(b.cuad, "open", form)
	bare := newBareCDP(b)
	bare.open(form)
	for _, task := range b.smallPageTasks(form, bare) {
		b.compare(task)
	}
	b.compareMemory("before the large pages")
	for _, task := range b.largePageTasks() {
		b.compare(task)
	}
	b.compareMemory("after them")
}

func (b *bench) compareColdStart(address string) {
	stopBoth := func() {
		b.runPeer("close")
		b.run(b.cuad, "stop", "--all")
		waitUntil(func() bool { return !exists(b.world.work + "/default.pid") })
	}
	results := b.measure(7, "Create an account",
		contender{stopBoth, b.peerDoes("open", address)},
		contender{stopBoth, func() string { return b.run(b.cuad, "open", address) }},
	)
	theirs, ours := results[0].medianMS, results[1].medianMS
	fmt.Printf("| Cold start to the page's title | %.0f ms | %.0f ms (%.1f×) | |\n", theirs, ours, theirs/ours)
}

func (b *bench) peerDoes(args ...string) func() string {
	return func() string { return b.runPeer(args...) }
}

func (b *bench) peerClicksAndObserves(css string) func() string {
	return func() string { return b.runPeer("click", css) + b.runPeer("snapshot", "--delta") }
}

func clickAndObserveScript(css string) string {
	return fmt.Sprintf("await CUATAB.playwright.locator(%q).click(); await OBS()", css)
}

func (b *bench) smallPageTasks(form string, bare *bareCDP) []benchTask {
	const evaluation = "nodeRepl.write(await CUATAB.playwright.evaluate(() => 6 * 7))"
	return []benchTask{{
		name: "Evaluate in the page", want: "42", rounds: 301, page: "/signup.html",
		script: evaluation,
		peer:   b.peerDoes("eval", "6 * 7"),
	}, {
		name: "The same after a pause", want: "42", rounds: 301, paced: true,
		script: evaluation,
		peer:   b.peerDoes("eval", "6 * 7"),
	}, {
		name: "Screenshot", want: `shot\.jpg|\[image: `, rounds: 101, paced: true,
		script: "await CUATAB.getScreenshot()",
		peer:   b.peerDoes("screenshot", b.world.work+"/shot.jpg"),
		bare:   bare.screenshot,
	}, {
		name: "Click and observe, small form", want: `Clicked \d`, rounds: 51, paced: true, page: "/counter.html",
		script: clickAndObserveScript("#count"),
		peer:   b.peerClicksAndObserves("#count"),
	}, {
		name: "Navigation to that form", want: "Create an account", rounds: 31, paced: true,
		script: fmt.Sprintf("await CUATAB.goto(%q); nodeRepl.write(await CUATAB.title())", form),
		peer:   b.peerDoes("open", form),
		bare:   func() string { return bare.open(form) },
	}, {
		name: "Form of 7 fields and buttons, from navigation to result",
		want: "Welcome, Ada! Plan: Team. Newsletter: yes", rounds: 31, paced: true,
		script: b.world.script("form.js"),
		peer: b.peerDoes("batch", "--bail", "open "+form,
			"fill #name Ada", "fill #email ada@example.com", "fill #company Engines", "fill #password difference",
			"select #plan Team", "check #newsletter", "click #submit", "get text #result"),
		bare: func() string { return bare.fillForm(form) },
	}}
}

func (b *bench) largePageTasks() []benchTask {
	fullTree := func(name, path, lastWords string, rounds int) benchTask {
		return benchTask{
			name: "Full tree, " + name, rounds: rounds, page: path, reload: true,
			want:   lastWords + `|\[cut \d+`, // A host gets the first 40 KB, and the path of the rest.
			script: "await OBS()",
			peer:   b.peerDoes("snapshot"),
		}
	}
	return []benchTask{
		fullTree("2,000-row table", "/table.html", "Edit 1999", 9),
		fullTree("`stdtypes.html`", "/python/library/stdtypes.html", "Please donate", 15),
		fullTree("`asyncio-task.html` (not tuned on)", "/python/library/asyncio-task.html", "Please donate", 9),
		fullTree("`genindex-P.html`", "/python/genindex-P.html", "Please donate", 9),
		{
			name: "Click and observe, that table", want: "Edit 5 clicked", rounds: 21, page: "/table.html",
			script: clickAndObserveScript("#b5"),
			peer:   b.peerClicksAndObserves("#b5"),
		},
		{
			name: "The same, two changes far apart", want: `(?s)Top \d.*Bottom \d`, rounds: 9,
			script: clickAndObserveScript("#both"),
			peer:   b.peerClicksAndObserves("#both"),
		},
	}
}

func BenchmarkAlone(t *testing.B) {
	b := newBench(t)
	fmt.Println("\n| Measure | Result |\n|---|---|")
	b.send("0")
	b.printWarmSend("`cuad --version`; a warm `send`")
	for range 10_000 {
		b.overMCP("0")
	}
	b.printWarmSend("The same after 10,000 calls")

	smallMS, smallMB := b.measureFullTree("/table.html")
	largeMS, largeMB := b.measureFullTree("/tenfold.html")
	fmt.Printf("| Full tree of 2,000 and of 20,000 rows | %.0f ms and %.0f ms (%.1f×); ",
		smallMS, largeMS, largeMS/smallMS)
	fmt.Printf("the runtime's peak memory %.0f MB and %.0f MB |\n", smallMB, largeMB)

	b.printIdleTicks()
	fmt.Printf("| The binary | %.1f MB |\n", float64(orPanic(os.Stat(b.cuad)).Size())/1e6)
}

// printWarmSend times a trivial job beside the least that any process of the binary costs.
func (b *bench) printWarmSend(label string) {
	results := b.measure(201, "cuad",
		contender{run: func() string { return b.run(b.cuad, "--version") }},
		contender{run: func() string { return b.send("nodeRepl.write('cuad')") }},
	)
	fmt.Printf("| %s | %.1f ms; %.1f ms |\n", label, results[0].medianMS, results[1].medianMS)
}

// measureFullTree uses a new session, so that the runtime's peak memory is this page's.
func (b *bench) measureFullTree(path string) (medianMS, peakMB float64) {
	b.run(b.cuad, "stop")
	b.send(`CUATAB = await (await cua.getBrowser()).tabs.new()`)
	const load = "await CUATAB.goto(%q); await CUATAB.playwright.waitForLoadState({timeoutMs: 60000})"
	results := b.measure(3, "Bottom 0", contender{
		prepare: func() { b.send(fmt.Sprintf(load, b.world.site+path)) },
		run:     func() string { return b.send("await OBS()") },
	})
	_, runtimePID := b.pids()
	return results[0].medianMS, statusMB(runtimePID, "VmHWM")
}

func (b *bench) printIdleTicks() {
	daemonPID, _ := b.pids()
	ticks := func() string {
		const userTime, systemTime = 13, 14
		stat := strings.Fields(readFile(b.t, fmt.Sprintf("/proc/%d/stat", daemonPID)))
		return stat[userTime] + "+" + stat[systemTime]
	}
	time.Sleep(5 * time.Second) // The daemon gives its memory back first.
	before := ticks()
	time.Sleep(10 * time.Second)
	fmt.Printf("| The idle daemon's CPU ticks, 10 s apart | %s, %s |\n", before, ticks())
}

func BenchmarkDesktop(t *testing.B) {
	b := newBench(t)
	w := b.world
	variables, stop, err := startDesktop(w.env, w.work+"/run")
	must(t, err)
	defer stop()
	w.env = append(w.env, variables...)
	w.write("config/approvals.toml", `allowed_apps = ["org.xfce.mousepad.desktop"]`)
	b.send(`CUATAB = await cua.getApp("Mousepad")`)

	// The plain walk times itself, which leaves out Python's start. It runs once in each round.
	var walkTimes []float64
	var nodeCount string
	walkPlainly := func() {
		said := strings.Fields(b.run("/usr/bin/python3", w.work+"/walk.py"))
		nodeCount = said[0]
		walkTimes = append(walkTimes, orPanic(strconv.ParseFloat(said[2], 64)))
	}
	const observe = "await CUATAB.getAXState({disableDiffing: true})"
	results := b.measure(15, "menu File",
		contender{prepare: walkPlainly, run: func() string { return b.send(observe) }},
		contender{run: func() string { return b.overMCP(observe) }},
	)

	plain := medianOf(walkTimes)
	fmt.Println("\n| Work | pyatspi | `cuad send` | `cuad mcp` |\n|---|---|---|---|")
	fmt.Printf("| Observe Mousepad (%s nodes) | %.1f ms |", nodeCount, plain)
	for _, ours := range results {
		fmt.Printf(" %.1f ms (%.1f×) |", ours.medianMS, plain/ours.medianMS)
	}
	fmt.Println()
}
