package main

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// `make bench` times whole processes of the release build, interleaved with the
// peer's, on one Chromium with one set of flags. Each step's result is checked.

type bench struct {
	*testWorld
	cuad, peer string
	host       *bufio.ReadWriter
	calls      int
}

func newBench(b *testing.B) *bench {
	repo, _ := os.Getwd()
	w := newWorld(b, b.TempDir())
	w.allowSites()
	flags := slices.Concat(automationFlags[2:], headlessFlags) // all but the way of connecting
	w.write("browser", "#!/bin/sh\nexec "+repo+`/testdata/offline-browser.sh "$@" `+strings.Join(flags, " "))
	w.env = append(w.env, "CUAD_BROWSER="+w.work+"/browser", "CUAD_SESSION=bench",
		"AGENT_BROWSER_EXECUTABLE_PATH="+w.work+"/browser", "AGENT_BROWSER_SOCKET_DIR="+w.work, "AGENT_BROWSER_NO_VERSION_CHECK=1",
		"AGENT_BROWSER_SCREENSHOT_FORMAT=jpeg", fmt.Sprint("AGENT_BROWSER_SCREENSHOT_QUALITY=", shotQuality))
	w.write("site/table.html", tablePage(2000))
	w.write("site/tenfold.html", tablePage(20_000))
	must(b, os.Symlink("/usr/share/doc/python3/html", w.work+"/site/python"))
	peer := fmt.Sprintf("%s/.tools/agent-browser/node_modules/agent-browser/bin/agent-browser-%s-%s", repo, runtime.GOOS, strings.Replace(runtime.GOARCH, "amd64", "x64", 1))
	must(b, os.Chmod(peer, 0o755))
	bn := &bench{testWorld: w, cuad: repo + "/bin/cuad", peer: peer}
	b.Cleanup(func() { bn.exec(peer, "close") })
	return bn
}

func tablePage(rows int) string {
	var page strings.Builder
	page.WriteString(`<title>Table</title><p id=first>Top 0</p><button id=both onclick="first.textContent = 'Top ' + ++n; last.textContent = 'Bottom ' + n">Both</button><table>`)
	for i := range rows {
		fmt.Fprintf(&page, `<tr><td>%d<td>Item %[1]d<td>item%[1]d@example.com<td><button id=b%[1]d>Edit %[1]d</button>`, i)
	}
	page.WriteString(`</table><p id=last>Bottom 0</p><script>let n = 0;
		document.querySelector("table").onclick = (e) => first.textContent = e.target.textContent + " clicked " + ++n</script>`)
	return page.String()
}

func (b *bench) exec(program string, args ...string) string {
	var stderr strings.Builder
	cmd := exec.Command(program, args...)
	cmd.Env, cmd.Stderr = b.env, &stderr
	out, err := cmd.Output()
	if err != nil {
		b.t.Fatalf("%v: %v\n%s%s", args, err, out, &stderr)
	}
	return string(out)
}

func (b *bench) js(code string) string    { return b.exec(b.cuad, "send", "--max-bytes=0", code) }
func (b *bench) ab(args ...string) string { return b.exec(b.peer, args...) }

// overMCP is a host that only writes a line and reads one, so that the time is cuad's.
func (b *bench) overMCP(code string) string {
	if b.host == nil {
		server := exec.Command(b.cuad, "mcp")
		server.Env = b.env
		in := orPanic(server.StdinPipe())
		b.host = bufio.NewReadWriter(bufio.NewReader(orPanic(server.StdoutPipe())), bufio.NewWriter(in))
		must(b.t, server.Start())
		b.t.Cleanup(func() { in.Close(); _ = server.Wait() })
		b.exchange("initialize", `{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}`)
		fmt.Fprintln(b.host, `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	}
	answer := b.exchange("tools/call", `{"name":"js","arguments":{"code":`+jsonString(strings.Join(strings.Fields(code), " "), maxScript)+`}}`)
	if strings.Contains(answer, `"isError":true`) || !strings.Contains(answer, `"content"`) {
		b.t.Fatalf("%s\n%s", code, truncate(answer, 2000))
	}
	_, content, _ := strings.Cut(answer, `"content"`) // the id could pass for a result
	return content
}

func (b *bench) exchange(method, params string) string {
	b.calls++
	fmt.Fprintf(b.host, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", b.calls, method, params)
	must(b.t, b.host.Flush())
	return orPanic(b.host.ReadString('\n'))
}

// A contender is one way of doing a piece of work. Only run is timed.
type contender struct {
	prepare func()
	run     func() string
}

type measure struct {
	median float64 // milliseconds
	bytes  int
}

// race takes turns, so that all see the same load. Each output must match want.
func (b *bench) race(rounds int, want string, contenders ...contender) []measure {
	times, results := make([][]float64, len(contenders)), make([]measure, len(contenders))
	for range rounds {
		for _, i := range rand.Perm(len(contenders)) { // each inherits what the one before left running
			c := contenders[i]
			if c.prepare != nil {
				c.prepare()
			}
			began := time.Now()
			out := c.run()
			times[i], results[i].bytes = append(times[i], milliseconds(time.Since(began))), len(out)
			if !regexp.MustCompile(want).MatchString(out) {
				b.t.Fatalf("contender %d did not print %q:\n%s", i, want, truncate(out, 2000))
			}
		}
	}
	for i := range results {
		results[i].median = slices.Sorted(slices.Values(times[i]))[rounds/2]
	}
	return results
}

// A work is the same thing done by the peer and by a script.
type work struct {
	name, want  string
	rounds      int
	page        string // loaded before the first round, or with reload before each
	reload      bool
	paced       bool          // each turn follows a pause of up to a frame, or their order would decide who just misses one
	peer, floor func() string // there may be no floor
	script      string
}

func (b *bench) compare(w work) {
	loadPeer := func() { b.ab("open", b.site+w.page) }
	loadOurs := func() { // like the peer's open, which prints the title after the load
		b.js(`await CUATAB.goto("` + b.site + w.page + `"); await CUATAB.playwright.waitForLoadState(); await CUATAB.title()`)
	}
	contenders := []contender{{nil, w.peer}, {nil, func() string { return b.js(w.script) }}, {nil, func() string { return b.overMCP(w.script) }}}
	if w.reload {
		contenders[0].prepare, contenders[1].prepare, contenders[2].prepare = loadPeer, loadOurs, loadOurs
	} else if w.page != "" {
		loadPeer()
		b.ab("snapshot", "--delta")
		loadOurs()
		b.js("await OBS()")
	}
	if w.floor != nil {
		contenders = append(contenders, contender{nil, w.floor})
	}
	for i := range contenders {
		if w.paced {
			contenders[i].prepare = func() { time.Sleep(rand.N(time.Second / 60)) }
		}
	}
	m := b.race(w.rounds, w.want, contenders...)
	fmt.Printf("| %s | %.1f ms, %d B |", w.name, m[0].median, m[0].bytes)
	for _, ours := range m[1:] {
		fmt.Printf(" %.1f ms (%.2f×), %d B |", ours.median, m[0].median/ours.median, ours.bytes)
	}
	fmt.Println()
}

// pids are those of the daemon and its runtime.
func (b *bench) pids() []int {
	s, err := (&client{state: stateDir(b.work + "/state")}).status()
	must(b.t, err)
	return []int{s.PID, s.Sessions[0].PID}
}

func (b *bench) memory(when string) {
	time.Sleep(2 * releaseMemoryAfter)
	var ours float64
	for _, pid := range b.pids() {
		ours += statusField(pid, "VmRSS") / 1024
	}
	pid, _ := strconv.Atoi(strings.TrimSpace(b.read("default.pid")))
	fmt.Printf("| Memory at rest without the browser, %s | %.0f MB | %.0f MB | |\n", when, statusField(pid, "VmRSS")/1024, ours)
}

func BenchmarkAgainstPeer(tb *testing.B) {
	b := newBench(tb)
	form := b.site + "/signup.html"
	fmt.Println("\n| Work | agent-browser | `cuad send` | `cuad mcp` | Bare CDP |\n|---|---|---|---|---|")
	stopBoth := func() {
		b.ab("close")
		b.exec(b.cuad, "stop", "--all")
		waitUntil(func() bool { return !exists(b.work + "/default.pid") })
	}
	cold := b.race(7, "Create an account",
		contender{stopBoth, func() string { return b.ab("open", form) }}, contender{stopBoth, func() string { return b.exec(b.cuad, "open", form) }})
	fmt.Printf("| Cold start to the page's title | %.0f ms | %.0f ms (%.1f×) | |\n", cold[0].median, cold[1].median, cold[0].median/cold[1].median)

	b.ab("set", "viewport", fmt.Sprint(usualViewport.Width), fmt.Sprint(usualViewport.Height))
	b.exec(b.cuad, "open", form)
	floor := newFloor(tb, b)
	floor.open(form)
	clickAndObserve := func(selector string) func() string {
		return func() string { return b.ab("click", selector) + b.ab("snapshot", "--delta") }
	}
	click := func(selector string) string {
		return `await CUATAB.playwright.locator("` + selector + `").click(); await OBS()`
	}
	evaluate := func() string { return b.ab("eval", "6 * 7") }
	const evaluation = "nodeRepl.write(await CUATAB.playwright.evaluate(() => 6 * 7))"
	snapshot := func() string { return b.ab("snapshot") }
	b.write("site/counter.html", strings.Replace(readFile(tb, "testdata/pages/signup.html"), "</form>", `</form><button id=count onclick="out.textContent = 'Clicked ' + ++n">Count</button><p id=out></p><script>let n = 0</script>`, 1))
	for _, w := range []work{
		{name: "Evaluate in the page", want: "42", rounds: 301, page: "/signup.html", peer: evaluate, script: evaluation},
		{name: "The same after a pause", want: "42", rounds: 301, paced: true, peer: evaluate, script: evaluation},
		{name: "Screenshot", want: `shot\.jpg|\[image: `, rounds: 101, paced: true, floor: floor.screenshot,
			peer: func() string { return b.ab("screenshot", b.work+"/shot.jpg") }, script: "await CUATAB.getScreenshot()"},
		{name: "Click and observe, small form", want: `Clicked \d`, rounds: 51, paced: true, page: "/counter.html", peer: clickAndObserve("#count"), script: click("#count")},
		{name: "Navigation to that form", want: "Create an account", rounds: 31, paced: true, floor: func() string { return floor.open(form) },
			peer: func() string { return b.ab("open", form) }, script: `await CUATAB.goto("` + form + `"); nodeRepl.write(await CUATAB.title())`},
		{name: "Form of 7 fields and buttons, from navigation to result", want: "Welcome, Ada! Plan: Team. Newsletter: yes", rounds: 31, paced: true, floor: func() string { return floor.form(form) },
			peer: func() string {
				return b.ab("batch", "--bail", "open "+form, "fill #name Ada", "fill #email ada@example.com", "fill #company Engines", "fill #password difference",
					"select #plan Team", "check #newsletter", "click #submit", "get text #result")
			},
			script: `await CUATAB.goto("` + form + `"); const at = (id) => CUATAB.playwright.locator("#" + id);
				for (const [id, text] of [["name", "Ada"], ["email", "ada@example.com"], ["company", "Engines"], ["password", "difference"]]) await at(id).fill(text);
				await at("plan").selectOption("Team"); await at("newsletter").check(); await at("submit").click(); nodeRepl.write(await at("result").innerText())`},
	} {
		b.compare(w)
	}
	b.memory("before the large pages")
	const whole = `|\[cut \d+` // a host gets the first 40 KB, and the path of the rest
	for _, w := range []work{
		{name: "Full tree, 2,000-row table", want: "Edit 1999" + whole, rounds: 9, page: "/table.html", reload: true, peer: snapshot, script: "await OBS()"},
		{name: "Full tree, `stdtypes.html`", want: "Please donate" + whole, rounds: 15, page: "/python/library/stdtypes.html", reload: true, peer: snapshot, script: "await OBS()"},
		{name: "Full tree, `asyncio-task.html` (not tuned on)", want: "Please donate" + whole, rounds: 9, page: "/python/library/asyncio-task.html", reload: true, peer: snapshot, script: "await OBS()"},
		{name: "Full tree, `genindex-P.html`", want: "Please donate" + whole, rounds: 9, page: "/python/genindex-P.html", reload: true, peer: snapshot, script: "await OBS()"},
		{name: "Click and observe, that table", want: "Edit 5 clicked", rounds: 21, page: "/table.html", peer: clickAndObserve("#b5"), script: click("#b5")},
		{name: "The same, two changes far apart", want: `(?s)Top \d.*Bottom \d`, rounds: 9, peer: clickAndObserve("#both"), script: click("#both")},
	} {
		b.compare(w)
	}
	b.memory("after them")
}

func BenchmarkAlone(tb *testing.B) {
	b := newBench(tb)
	fmt.Println("\n| Measure | Result |\n|---|---|")
	b.js("0")
	trivial := contender{nil, func() string { return b.js("nodeRepl.write('cuad')") }}
	floor := contender{nil, func() string { return b.exec(b.cuad, "--version") }}
	early := b.race(201, "cuad", floor, trivial)
	fmt.Printf("| `cuad --version`; a warm `send` | %.1f ms; %.1f ms |\n", early[0].median, early[1].median)
	for range 10_000 {
		b.overMCP("0")
	}
	late := b.race(201, "cuad", floor, trivial)
	fmt.Printf("| The same after 10,000 calls | %.1f ms; %.1f ms |\n", late[0].median, late[1].median)

	var took, peak [2]float64
	for i, page := range []string{"/table.html", "/tenfold.html"} {
		b.exec(b.cuad, "stop")
		b.js(`CUATAB = await (await cua.getBrowser()).tabs.new()`)
		load := func() {
			b.js(`await CUATAB.goto("` + b.site + page + `"); await CUATAB.playwright.waitForLoadState({timeoutMs: 60000})`)
		}
		took[i] = b.race(3, "Bottom 0", contender{load, func() string { return b.js("await OBS()") }})[0].median
		peak[i] = statusField(b.pids()[1], "VmHWM") / 1024
	}
	fmt.Printf("| Full tree of 2,000 and of 20,000 rows | %.0f ms and %.0f ms (%.1f×); the runtime's peak memory %.0f MB and %.0f MB |\n", took[0], took[1], took[1]/took[0], peak[0], peak[1])

	daemon := b.pids()[0]
	ticks := func() string {
		return strings.Join(strings.Fields(readFile(tb, fmt.Sprintf("/proc/%d/stat", daemon)))[13:15], "+")
	}
	time.Sleep(5 * time.Second) // for memory to be given back
	before := ticks()
	time.Sleep(10 * time.Second)
	fmt.Printf("| The idle daemon's CPU ticks, 10 s apart | %s, %s |\n", before, ticks())
	fmt.Printf("| The binary | %.1f MB |\n", float64(len(readFile(tb, b.cuad)))/1e6)
}

// plainWalk reads the role, name and states of every node, and times itself.
const plainWalk = `import pyatspi, time
def walk(node):
    node.getRoleName(), node.name, node.getState()
    return 1 + sum(walk(child) for child in node)
app = next(app for app in pyatspi.Registry.getDesktop(0) if app.name == "mousepad")
began = time.perf_counter()
print(walk(app), "nodes", (time.perf_counter() - began) * 1000)`

func BenchmarkDesktop(tb *testing.B) {
	b := newBench(tb)
	variables, stop, err := startDesktop(b.env, b.work+"/run")
	must(tb, err)
	defer stop()
	b.env = append(b.env, variables...)
	b.write("config/approvals.toml", `allowed_apps = ["org.xfce.mousepad.desktop"]`)
	b.js(`CUATAB = await cua.getApp("Mousepad")`)
	var walks []float64
	var nodes string
	const rounds, observe = 15, "await CUATAB.getAXState({disableDiffing: true})"
	m := b.race(rounds, "menu File", contender{func() {
		said := strings.Fields(b.exec("/usr/bin/python3", "-c", plainWalk))
		ms, _ := strconv.ParseFloat(said[2], 64)
		nodes, walks = said[0], append(walks, ms)
	}, func() string { return b.js(observe) }}, contender{nil, func() string { return b.overMCP(observe) }})
	plain := slices.Sorted(slices.Values(walks))[rounds/2]
	fmt.Printf("\n| Work | pyatspi | `cuad send` | `cuad mcp` |\n|---|---|---|---|\n| Observe Mousepad (%s nodes) | %.1f ms | %.1f ms (%.1f×) | %.1f ms (%.1f×) |\n",
		nodes, plain, m[0].median, plain/m[0].median, m[1].median, plain/m[1].median)
}
