package main

// `make bench` times whole processes of the release build, in turns with those of a peer, on one Chromium with one set
// of flags. Each step's result is checked. This file has the means, and e2e_bench_tables_test.go has the measures.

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

type bench struct {
	t          *testing.B
	world      *testWorld
	cuad, peer string            // These are the paths of the two programs.
	mcpServer  *bufio.ReadWriter // It is started at its first use.
	mcpCalls   int
}

func newBench(t *testing.B) *bench {
	w := newWorld(t, t.TempDir())
	w.allowSites()
	flags := slices.Concat(automationFlags[2:], headlessFlags) // The first two are cuad's way of connecting.
	w.write("browser", "#!/bin/sh\nexec "+offlineBrowser()+` "$@" `+strings.Join(flags, " "))
	w.env = append(w.env,
		"CUAD_BROWSER="+w.work+"/browser",
		"CUAD_SESSION=bench",
		"AGENT_BROWSER_EXECUTABLE_PATH="+w.work+"/browser",
		"AGENT_BROWSER_SOCKET_DIR="+w.work,
		"AGENT_BROWSER_NO_VERSION_CHECK=1",
		"AGENT_BROWSER_SCREENSHOT_FORMAT=jpeg",
		fmt.Sprint("AGENT_BROWSER_SCREENSHOT_QUALITY=", shotQuality),
	)
	w.load("bench")
	w.write("site/table.html", tablePage(w, 2000))
	w.write("site/tenfold.html", tablePage(w, 20_000))
	signup := readFile(t, "testdata/pages/signup.html")
	w.write("site/counter.html", strings.Replace(signup, "</form>", "</form>"+w.script("counter.html"), 1))
	w.serveFolder("python", pythonDocs)

	const peerFolder = ".tools/agent-browser/node_modules/agent-browser/bin/"
	peerPath := inRepo(peerFolder + "agent-browser-" + runtime.GOOS + "-" + nodeArchName())
	must(t, os.Chmod(peerPath, 0o755))
	b := &bench{t: t, world: w, cuad: inRepo("bin/cuad"), peer: peerPath}
	t.Cleanup(func() { b.runPeer("close") })
	return b
}

func tablePage(w *testWorld, rows int) string {
	template := w.script("row.html")
	var body strings.Builder
	for i := range rows {
		body.WriteString(strings.ReplaceAll(template, "$N", strconv.Itoa(i)))
	}
	return strings.Replace(w.script("table.html"), "$ROWS", body.String(), 1)
}

func (b *bench) run(program string, args ...string) string {
	var stderr strings.Builder
	cmd := exec.Command(program, args...)
	cmd.Env = b.world.env
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		b.t.Fatalf("%v: %v\n%s%s", args, err, out, &stderr)
	}
	return string(out)
}

func (b *bench) send(code string) string       { return b.run(b.cuad, "send", "--max-bytes=0", code) }
func (b *bench) runPeer(args ...string) string { return b.run(b.peer, args...) }

// overMCP plays a host that only writes a line and reads one, so that the time is cuad's.
func (b *bench) overMCP(code string) string {
	if b.mcpServer == nil {
		b.startMCPServer()
	}
	quoted := strings.TrimSpace(string(jsonLine(code)))
	reply := b.requestMCP("tools/call", `{"name":"js","arguments":{"code":`+quoted+`}}`)
	if strings.Contains(reply, `"isError":true`) || !strings.Contains(reply, `"content"`) {
		b.t.Fatalf("%s\n%s", code, truncate(reply, maxShown))
	}
	_, content, _ := strings.Cut(reply, `"content"`) // The request's id could pass for a result.
	return content
}

func (b *bench) startMCPServer() {
	server := exec.Command(b.cuad, "mcp")
	server.Env = b.world.env
	input := orPanic(server.StdinPipe())
	b.mcpServer = bufio.NewReadWriter(bufio.NewReader(orPanic(server.StdoutPipe())), bufio.NewWriter(input))
	must(b.t, server.Start())
	b.t.Cleanup(func() {
		input.Close()
		_ = server.Wait()
	})
	const hello = `{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}`
	b.requestMCP("initialize", hello)
	fmt.Fprintln(b.mcpServer, `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
}

func (b *bench) requestMCP(method, params string) string {
	b.mcpCalls++
	fmt.Fprintf(b.mcpServer, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", b.mcpCalls, method, params)
	must(b.t, b.mcpServer.Flush())
	return orPanic(b.mcpServer.ReadString('\n'))
}

// A contender is one way of doing a task. Only run is timed, and prepare may be nil.
type contender struct {
	prepare func()
	run     func() string
}

type measurement struct {
	medianMS float64
	bytes    int
}

// measure lets the contenders take turns, so that all see the same load. Each output must match want.
func (b *bench) measure(rounds int, want string, contenders ...contender) []measurement {
	wanted := regexp.MustCompile(want)
	times := make([][]float64, len(contenders))
	results := make([]measurement, len(contenders))
	for range rounds {
		// The order is random, because each inherits what the one before it left running.
		for _, i := range rand.Perm(len(contenders)) {
			if contenders[i].prepare != nil {
				contenders[i].prepare()
			}
			began := time.Now()
			out := contenders[i].run()
			times[i] = append(times[i], milliseconds(time.Since(began)))
			results[i].bytes = len(out)
			if !wanted.MatchString(out) {
				b.t.Fatalf("contender %d did not print %q:\n%s", i, want, truncate(out, maxShown))
			}
		}
	}
	for i := range results {
		results[i].medianMS = medianOf(times[i])
	}
	return results
}

func medianOf(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// A benchTask is the same thing done by the peer and by a script.
type benchTask struct {
	name, want string
	rounds     int
	page       string // It is loaded before the first round or, with reload, before each.
	reload     bool
	// paced puts a pause of up to a frame before each turn. Without it, their order decides who just misses a frame.
	paced  bool
	script string
	peer   func() string
	bare   func() string // It does the task by bare CDP, and may be nil.
}

// compare prints a task's row of the table.
func (b *bench) compare(task benchTask) {
	address := b.world.site + task.page
	loadPeer := func() { b.runPeer("open", address) }
	loadOurs := func() { // This is like the peer's open, which prints the title after the load.
		const load = "await CUATAB.goto(%q); await CUATAB.playwright.waitForLoadState(); await CUATAB.title()"
		b.send(fmt.Sprintf(load, address))
	}
	var preparePeer, prepareOurs func()
	switch {
	case task.reload:
		preparePeer, prepareOurs = loadPeer, loadOurs
	case task.page != "":
		loadPeer()
		b.runPeer("snapshot", "--delta")
		loadOurs()
		b.send("await OBS()")
	}
	contenders := []contender{
		{preparePeer, task.peer},
		{prepareOurs, func() string { return b.send(task.script) }},
		{prepareOurs, func() string { return b.overMCP(task.script) }},
	}
	if task.bare != nil {
		contenders = append(contenders, contender{run: task.bare})
	}
	if task.paced {
		for i := range contenders {
			contenders[i].prepare = func() { time.Sleep(rand.N(time.Second / 60)) }
		}
	}

	results := b.measure(task.rounds, task.want, contenders...)
	theirs := results[0]
	fmt.Printf("| %s | %.1f ms, %d B |", task.name, theirs.medianMS, theirs.bytes)
	for _, ours := range results[1:] {
		fmt.Printf(" %.1f ms (%.2f×), %d B |", ours.medianMS, theirs.medianMS/ours.medianMS, ours.bytes)
	}
	fmt.Println()
}

func (b *bench) pids() (daemonPID, runtimePID int) {
	status, err := b.world.client().status()
	must(b.t, err)
	return status.PID, status.Sessions[0].PID
}

// statusMB returns a memory field of a process's status, in megabytes.
func statusMB(pid int, field string) float64 { return statusField(pid, field) / 1024 }

func (b *bench) compareMemory(when string) {
	time.Sleep(2 * releaseMemoryAfter)
	daemonPID, runtimePID := b.pids()
	ours := statusMB(daemonPID, "VmRSS") + statusMB(runtimePID, "VmRSS")
	peerPID := orPanic(strconv.Atoi(strings.TrimSpace(b.world.read("default.pid"))))
	theirs := statusMB(peerPID, "VmRSS")
	fmt.Printf("| Memory at rest without the browser, %s | %.0f MB | %.0f MB | |\n", when, theirs, ours)
}
