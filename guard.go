package main

import (
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"syscall"
)

// An agent that can click where its approvals are shown can approve itself. So
// the guard refuses every host that this daemon has met, and all well-known
// agent hosts and terminals. It runs before any grant, and has no switch.
type guard struct {
	mu        sync.Mutex
	bundles   map[string]bool  // the ids of the apps that callers ran in, in lower case
	ancestors map[int]ancestor // of every caller, by pid
	residents map[int]ancestry // of callers that stay connected, and so keep their pid
}

func newGuard() *guard {
	return &guard{bundles: map[string]bool{}, ancestors: map[int]ancestor{}, residents: map[int]ancestry{}}
}

// meet guards the hosts of pid from now on.
func (g *guard) meet(pid int) ancestry {
	line, err := walkAncestry(pid, g.recalling(processTable()))
	if err != nil {
		slog.Warn("the guard cannot see all of a caller's ancestors; its fixed list still holds", "error", err)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.ancestors) > maxKnownAncestors {
		maps.DeleteFunc(g.ancestors, func(pid int, _ ancestor) bool { return syscall.Kill(pid, 0) == syscall.ESRCH })
	}
	for _, a := range line {
		g.ancestors[a.pid] = a
		for _, id := range a.bundles {
			g.bundles[id] = true
		}
	}
	return line
}

// recalling spares a look-up all that lies above a process that is still as the
// guard met it. Nearly every call comes from below one.
func (g *guard) recalling(lookUp func(int) (process, error)) func(int) (process, error) {
	var familiar bool
	return func(pid int) (process, error) {
		g.mu.Lock()
		known, met := g.ancestors[pid]
		g.mu.Unlock()
		if familiar && met {
			return known.process, nil
		}
		p, err := lookUp(pid)
		familiar = met && reflect.DeepEqual(p, known.process)
		return p, err
	}
}

// meetSoon walks off the reply path, and returns a function that waits for the
// walk. It starts from the caller's parent, as the caller may be gone by then.
func (g *guard) meetSoon(caller int) func() ancestry {
	g.mu.Lock()
	line := g.residents[caller]
	g.mu.Unlock()
	if line != nil {
		return func() ancestry { return line }
	}
	parent, err := parentOf(caller)
	if err != nil {
		parent = caller
	}
	walk := sync.OnceValue(func() ancestry { return g.meet(parent) })
	go walk()
	return walk
}

// lodge meets a caller once for all that it sends until it leaves.
func (g *guard) lodge(caller int) (leave func()) {
	line := g.meet(caller)
	g.mu.Lock()
	defer g.mu.Unlock()
	g.residents[caller] = line
	return func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		delete(g.residents, caller)
	}
}

// hosts lists the apps and agent hosts that the guard has met.
func (g *guard) hosts() []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	hosts := maps.Clone(g.bundles)
	for _, a := range g.ancestors {
		hosts[a.agent()] = true
	}
	delete(hosts, "")
	return slices.Sorted(maps.Keys(hosts))
}

// objection says why w must be refused, or returns "".
func (g *guard) objection(w accessRequest) string {
	if w.Kind == kindApp {
		return g.objectToApp(w)
	}
	return g.objectToSite(w.Subject)
}

const selfApproval = ", where an agent could approve its own requests"

func (g *guard) objectToApp(w accessRequest) string {
	id := strings.ToLower(w.Subject)
	var owner, parent process // of a window on Linux
	if w.pid != 0 {
		lookUp := processTable()
		owner, _ = lookUp(w.pid)
		parent, _ = lookUp(owner.parent)
	}
	self, _ := os.Executable()
	g.mu.Lock()
	defer g.mu.Unlock()
	known, isAncestor := g.ancestors[w.pid]
	switch name := strings.TrimSuffix(id, ".desktop"); {
	case g.bundles[id], isAncestor && known.path == owner.path:
		return "this app hosts a caller of cuad" + selfApproval
	case slices.Contains(agentBundles, name), ancestor{process: owner}.agent() != "":
		return "this app is an agent host" + selfApproval
	case w.terminal, slices.Contains(terminalBundles, name), slices.Contains(terminalPrograms, name), slices.Contains(terminalPrograms, filepath.Base(owner.path)):
		return "this app is a terminal" + selfApproval
	case id == "com.apple.osascript", parent.path == self && slices.Contains(dialogPrograms, owner.name):
		return "this is cuad's own approval dialog"
	}
	return ""
}

// objectToSite guards the port of an agent host's web page. On that port a host
// name has to prove that it is another machine, so no spelling of loopback passes.
func (g *guard) objectToSite(origin string) string {
	host, port := hostAndPort(origin)
	g.mu.Lock()
	ancestors := slices.Collect(maps.Values(g.ancestors))
	g.mu.Unlock()
	for _, a := range ancestors {
		if port == 0 || a.agent() == "" {
			continue
		}
		ports, err := listeningPorts(a.pid)
		if err != nil {
			slog.Warn("the guard cannot see an agent host's ports", "host", a.agent(), "error", err)
		}
		if slices.Contains(ports, port) && !isElsewhere(addressesOf(host)) {
			return fmt.Sprintf("the agent host %s listens on port %d%s", a.agent(), port, selfApproval)
		}
	}
	return ""
}
