package main

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// chaosScript has one effect, a numbered request, and first replaces a lost tab.
const chaosScript = `
try { await tab.playwright.evaluate(() => 1) } catch { globalThis.tab = await cua.createBrowserTab("1", "%s/hit", {emit: false}) }
await tab.playwright.evaluate(() => fetch("/hit?job=%d", {method: "POST"}).then((r) => r.text()))`

// A chaos sends numbered jobs while it kills and stops what carries them.
type chaos struct {
	*testWorld
	completed chan struct{}

	mu      sync.Mutex
	calls   []*chaosCall // by number
	clients map[*chaosCall]*os.Process
}

type chaosCall struct {
	deadline, took time.Duration
	harmed         bool // its client was killed or stopped
	state          jobState
	said           string
}

type fault struct {
	victim string
	signal syscall.Signal
}

func TestChaos(t *testing.T) {
	c := &chaos{testWorld: newWorld(t, t.TempDir()), completed: make(chan struct{}), clients: map[*chaosCall]*os.Process{}}
	c.approve(c.site)
	rounds, jobs, sessions := 1, 0, 2
	if *soak {
		rounds, jobs, sessions = 25, 5000, 3
	}
	var faults []fault
	for _, victim := range []string{"daemon", "runtime", "browser", "client"} {
		faults = append(faults, fault{victim, syscall.SIGKILL}, fault{victim, syscall.SIGSTOP})
	}

	var running sync.WaitGroup
	ctx, stop := context.WithCancel(t.Context())
	defer running.Wait()
	defer stop()
	for i := range uint64(16) {
		running.Go(func() {
			for random := rand.New(rand.NewPCG(*chaosSeed, i+1)); ctx.Err() == nil; {
				c.call(fmt.Sprint("s", random.IntN(sessions)), random)
			}
		})
	}
	random, struck := rand.New(rand.NewPCG(*chaosSeed, 0)), 0
	for round := 0; round < rounds || c.sent() < jobs; round++ {
		for _, i := range random.Perm(len(faults)) {
			for c.awaitCompleted(1 + random.IntN(30)); !c.strike(faults[i], random, &running); {
				c.awaitCompleted(1)
			}
			struck++
		}
	}
	c.awaitCompleted(1)
	stop()
	running.Wait()

	c.send("1") // a daemon, to sweep after the last one
	must(t, c.command("stop", "--all").Run())
	if !waitUntil(func() bool { return len(c.leftovers()) == 0 }) {
		t.Errorf("left behind:\n%s", strings.Join(c.leftovers(), "\n"))
	}
	c.judge(struck)
}

func (c *chaos) sent() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.calls)
}

func (c *chaos) call(session string, random *rand.Rand) {
	call := &chaosCall{deadline: 30 * time.Second}
	if random.IntN(8) == 0 { // short enough to pass in any phase of a job
		call.deadline = time.Duration(1+random.IntN(500)) * time.Millisecond
	}
	c.mu.Lock()
	number := len(c.calls)
	c.calls = append(c.calls, call)
	c.mu.Unlock()

	var out, stderr bytes.Buffer
	cmd := c.command("send", "--json", "--session", session, fmt.Sprint("--ms=", call.deadline.Milliseconds()), fmt.Sprintf(chaosScript, c.site, number))
	cmd.Stdout, cmd.Stderr = &out, &stderr
	if err := cmd.Start(); err != nil {
		c.t.Error(err)
		return
	}
	began := time.Now()
	c.mu.Lock()
	c.clients[call] = cmd.Process
	c.mu.Unlock()
	_ = cmd.Wait() // the state says it
	took := time.Since(began)

	var r jobResult
	_ = json.Unmarshal(out.Bytes(), &r) // a killed client leaves no state
	c.mu.Lock()
	delete(c.clients, call)
	call.took, call.state, call.said = took, r.State, shortLine(out.String()+stderr.String(), 600)
	c.mu.Unlock()
	if r.State == stateCompleted {
		select {
		case c.completed <- struct{}{}:
		default:
		}
	}
}

// awaitCompleted paces the faults, and shows that work goes on after each.
func (c *chaos) awaitCompleted(n int) {
	for range n {
		select {
		case <-c.completed:
		case <-time.After(2 * time.Minute):
			c.t.Fatal("no job completes any more")
		}
	}
}

// strike reports whether there was such a victim. A stopped one continues later.
func (c *chaos) strike(f fault, random *rand.Rand, running *sync.WaitGroup) bool {
	pick, length := random.IntN(1<<16), time.Duration(random.IntN(500))*time.Millisecond
	if random.IntN(4) == 0 {
		length += replyGrace + interruptGrace/2 // past the patience of whoever waits for it
	}
	victim := c.find(f.victim, pick)
	if victim == nil || victim.Signal(f.signal) != nil {
		return false
	}
	if f.signal == syscall.SIGSTOP {
		running.Go(func() {
			<-time.After(length)
			_ = victim.Signal(syscall.SIGCONT) // it may have been killed since
		})
	}
	return true
}

func (c *chaos) find(victim string, pick int) *os.Process {
	if victim == "client" {
		c.mu.Lock()
		defer c.mu.Unlock()
		if len(c.clients) == 0 {
			return nil
		}
		call := slices.Collect(maps.Keys(c.clients))[pick%len(c.clients)]
		call.harmed = true
		return c.clients[call]
	}
	s, err := c.client().status()
	if err != nil || len(s.Sessions) == 0 {
		return nil
	}
	pid := s.Sessions[pick%len(s.Sessions)].PID
	if victim == "daemon" {
		pid = s.PID
	} else if victim == "browser" && pid != 0 {
		child, _ := exec.Command("pgrep", "-o", "-P", strconv.Itoa(pid)).Output()
		pid, _ = strconv.Atoi(strings.TrimSpace(string(child)))
	}
	if pid == 0 {
		return nil
	}
	return orPanic(os.FindProcess(pid))
}

// judge holds what each caller was told against what the site saw.
func (c *chaos) judge(faults int) {
	ran := map[string]int{}
	for _, found := range regexp.MustCompile(`job=(\d+)`).FindAllStringSubmatch(c.siteLog(), -1) {
		ran[found[1]]++
	}
	states, latest := map[jobState]int{}, time.Duration(0)
	for number, call := range c.calls {
		states[call.state]++
		times, late := ran[strconv.Itoa(number)], call.took-call.deadline
		if times > 1 || call.state == stateCompleted && times != 1 || call.state == stateNotSent && times != 0 {
			c.t.Errorf("job %d ran %d times: %s", number, times, call.said)
		}
		if call.harmed {
			continue
		}
		if call.state == "" || call.state == stateWaiting {
			c.t.Errorf("job %d has no outcome: %s", number, call.said)
		}
		if latest = max(latest, late); *soak && late > 2*time.Second {
			c.t.Errorf("job %d came back %v after its deadline: %s", number, late, call.said)
		}
	}
	c.t.Logf("seed %d: %d jobs, %d faults, states %v; the latest came back %v after its deadline", *chaosSeed, len(c.calls), faults, states, latest)
}

// leftovers lists the processes, profiles and sockets of a world.
func (w *testWorld) leftovers() []string {
	temp := strings.TrimPrefix(w.env[slices.IndexFunc(w.env, func(v string) bool { return strings.HasPrefix(v, "TMPDIR=") })], "TMPDIR=")
	var left []string
	for _, pattern := range []string{w.work + "/state/run/*", w.work + "/state/*.sock", temp + "/*/SingletonSocket"} {
		left = append(left, orPanic(filepath.Glob(pattern))...)
	}
	for _, process := range orPanic(filepath.Glob("/proc/[0-9]*")) {
		// A browser writes its title over its environment, but stays in the runtime's folder.
		folder, _ := os.Readlink(process + "/cwd")
		args, _ := os.ReadFile(process + "/cmdline")
		env, _ := os.ReadFile(process + "/environ")
		if strings.Contains(folder+string(args)+string(env), w.work+"/") {
			left = append(left, process+" "+shortLine(string(args), 200))
		}
	}
	return left
}

var chaosSeed = flag.Uint64("chaos.seed", 1, "the seed of the chaos test's faults and deadlines")
