package main

// The chaos test sends numbered jobs while it kills and stops the processes that carry them. Then it compares what
// each caller was told with what the site saw.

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

var chaosSeed = flag.Uint64("chaos.seed", 1, "the seed of the chaos test's faults and deadlines")

const chaosCallers = 16

type chaosRun struct {
	t         *testing.T
	world     *testWorld
	script    string
	completed chan struct{}
	running   sync.WaitGroup // It counts the callers, and the timers that continue a stopped process.

	mu      sync.Mutex
	calls   []*chaosCall // A call's place is its number.
	clients map[*chaosCall]*os.Process
}

type chaosCall struct {
	deadline, took time.Duration
	clientHarmed   bool // Its client was killed or stopped.
	state          jobState
	said           string
}

type chaosFault struct {
	victim string
	signal syscall.Signal
}

func TestChaos(t *testing.T) {
	needs(t, "browser")
	w := newWorld(t, t.TempDir())
	w.approve(w.site)
	w.load("chaos")
	c := &chaosRun{
		t:         t,
		world:     w,
		script:    w.script("job.js"),
		completed: make(chan struct{}),
		clients:   map[*chaosCall]*os.Process{},
	}
	minRounds, minJobs, sessions := 1, 0, 2
	if *soak {
		minRounds, minJobs, sessions = 25, 5000, 3
	}

	ctx, stop := context.WithCancel(t.Context())
	defer c.running.Wait()
	defer stop()
	c.startCallers(ctx, sessions)
	random := rand.New(rand.NewPCG(*chaosSeed, 0))
	faults := 0
	for round := 0; round < minRounds || c.sent() < minJobs; round++ {
		faults += c.injectEveryFault(random)
	}
	c.awaitCompleted(1)
	stop()
	c.running.Wait()

	w.send("1") // A new daemon sweeps after the last one.
	w.succeeds(t, "stop", "--all")
	if !waitUntil(func() bool { return len(w.leftovers()) == 0 }) {
		t.Errorf("left behind:\n%s", strings.Join(w.leftovers(), "\n"))
	}
	c.checkOutcomes(faults)
}

func (c *chaosRun) startCallers(ctx context.Context, sessions int) {
	for i := range uint64(chaosCallers) {
		c.running.Go(func() {
			random := rand.New(rand.NewPCG(*chaosSeed, i+1))
			for ctx.Err() == nil {
				c.send(fmt.Sprint("s", random.IntN(sessions)), random)
			}
		})
	}
}

func (c *chaosRun) sent() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.calls)
}

func (c *chaosRun) send(sessionName string, random *rand.Rand) {
	sent := &chaosCall{deadline: 30 * time.Second}
	if random.IntN(8) == 0 { // Some deadlines are short enough to pass in any phase of a job.
		sent.deadline = time.Duration(1+random.IntN(500)) * time.Millisecond
	}
	c.mu.Lock()
	number := len(c.calls)
	c.calls = append(c.calls, sent)
	c.mu.Unlock()

	code := strings.Replace(c.script, "$NUMBER", strconv.Itoa(number), 1)
	deadline := fmt.Sprint("--ms=", sent.deadline.Milliseconds())
	var stdout, stderr bytes.Buffer
	cmd := c.world.command("send", "--json", "--session", sessionName, deadline, code)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Start(); err != nil {
		c.t.Error(err)
		return
	}
	began := time.Now()
	c.mu.Lock()
	c.clients[sent] = cmd.Process
	c.mu.Unlock()
	_ = cmd.Wait() // The printed state says more than the exit code.
	took := time.Since(began)

	var result jobResult
	_ = json.Unmarshal(stdout.Bytes(), &result) // A killed client prints no state.
	c.mu.Lock()
	delete(c.clients, sent)
	sent.took = took
	sent.state = result.State
	sent.said = shortLine(stdout.String()+stderr.String(), 600)
	c.mu.Unlock()
	if result.State == stateCompleted {
		select {
		case c.completed <- struct{}{}:
		default:
		}
	}
}

// awaitCompleted paces the faults, and shows that work goes on after each.
func (c *chaosRun) awaitCompleted(jobs int) {
	for range jobs {
		select {
		case <-c.completed:
		case <-time.After(2 * time.Minute):
			c.t.Fatal("no job completes any more")
		}
	}
}

// injectEveryFault kills and stops each kind of process once, in a random order, and returns the number of faults.
func (c *chaosRun) injectEveryFault(random *rand.Rand) int {
	var faults []chaosFault
	for _, victim := range []string{"daemon", "runtime", "browser", "client"} {
		faults = append(faults, chaosFault{victim, syscall.SIGKILL}, chaosFault{victim, syscall.SIGSTOP})
	}
	for _, i := range random.Perm(len(faults)) {
		c.awaitCompleted(1 + random.IntN(30))
		for !c.inject(faults[i], random) {
			c.awaitCompleted(1)
		}
	}
	return len(faults)
}

// inject reports whether there was such a victim. A stopped one continues later.
func (c *chaosRun) inject(fault chaosFault, random *rand.Rand) bool {
	pick := random.IntN(1 << 16)
	pause := time.Duration(random.IntN(500)) * time.Millisecond
	if random.IntN(4) == 0 {
		pause += replyGrace + interruptGrace/2 // That outlasts the patience of whoever waits for the victim.
	}
	var victim *os.Process
	if fault.victim == "client" {
		victim = c.pickClient(pick)
	} else if pid := c.pickServer(fault.victim, pick); pid != 0 {
		victim = orPanic(os.FindProcess(pid))
	}
	if victim == nil || victim.Signal(fault.signal) != nil {
		return false
	}
	if fault.signal == syscall.SIGSTOP {
		c.running.Go(func() {
			<-time.After(pause)
			_ = victim.Signal(syscall.SIGCONT) // It may have been killed since.
		})
	}
	return true
}

// pickClient marks one of the running clients as harmed, and returns it. There may be none.
func (c *chaosRun) pickClient(pick int) *os.Process {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.clients) == 0 {
		return nil
	}
	picked := slices.Collect(maps.Keys(c.clients))[pick%len(c.clients)]
	picked.clientHarmed = true
	return c.clients[picked]
}

// pickServer returns the pid of the daemon, or of a session's runtime or browser. It is 0 if there is none.
func (c *chaosRun) pickServer(victim string, pick int) int {
	status, err := c.world.client().status()
	if err != nil || len(status.Sessions) == 0 {
		return 0
	}
	if victim == "daemon" {
		return status.PID
	}
	runtimePID := status.Sessions[pick%len(status.Sessions)].PID
	if victim == "runtime" || runtimePID == 0 {
		return runtimePID
	}
	oldestChild, _ := exec.Command("pgrep", "-o", "-P", strconv.Itoa(runtimePID)).Output()
	pid, _ := strconv.Atoi(strings.TrimSpace(string(oldestChild)))
	return pid
}

func (c *chaosRun) checkOutcomes(faults int) {
	runs := map[string]int{}
	for _, found := range regexp.MustCompile(`job=(\d+)`).FindAllStringSubmatch(c.world.siteLog(), -1) {
		runs[found[1]]++
	}
	states := map[jobState]int{}
	var latest time.Duration
	for number, sent := range c.calls {
		states[sent.state]++
		if times := runs[strconv.Itoa(number)]; !stateAllowsRuns(sent.state, times) {
			c.t.Errorf("job %d ran %d times: %s", number, times, sent.said)
		}
		if sent.clientHarmed {
			continue
		}
		if sent.state == "" || sent.state == stateWaiting {
			c.t.Errorf("job %d has no outcome: %s", number, sent.said)
		}
		late := sent.took - sent.deadline
		latest = max(latest, late)
		if *soak && late > 2*time.Second {
			c.t.Errorf("job %d came back %v after its deadline: %s", number, late, sent.said)
		}
	}
	c.t.Logf("seed %d: %d jobs, %d faults, states %v", *chaosSeed, len(c.calls), faults, states)
	c.t.Logf("the latest job came back %v after its deadline", latest)
}

func stateAllowsRuns(state jobState, times int) bool {
	switch state {
	case stateCompleted:
		return times == 1
	case stateNotSent:
		return times == 0
	default:
		return times <= 1
	}
}

// leftovers lists the processes, profiles and sockets of a world.
func (w *testWorld) leftovers() []string {
	var left []string
	for _, glob := range []string{w.work + "/state/run/*", w.work + "/state/*.sock", w.temp + "/*/SingletonSocket"} {
		left = append(left, orPanic(filepath.Glob(glob))...)
	}
	for _, dir := range orPanic(filepath.Glob("/proc/[0-9]*")) {
		// A browser writes its title over its environment, but stays in the runtime's folder.
		folder, _ := os.Readlink(dir + "/cwd")
		args, _ := os.ReadFile(dir + "/cmdline")
		env, _ := os.ReadFile(dir + "/environ")
		if strings.Contains(folder+string(args)+string(env), w.work+"/") {
			left = append(left, dir+" "+shortLine(string(args), 200))
		}
	}
	return left
}
