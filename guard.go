package main

import (
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// An agent that can click where its approvals are shown can approve its own requests. So the guard refuses every
// app that has hosted a caller of this daemon, and all well-known agent hosts and terminals. It is consulted before
// any grant, and cannot be switched off.
type guard struct {
	mu        sync.Mutex
	bundles   map[string]bool         // These are the ids, in lower case, of the apps that callers ran in.
	ancestors map[int]ancestor        // These are the ancestors of every caller, by pid.
	pinned    map[int]*callerIdentity // These callers stay connected, so their pids cannot be reused.
}

const selfApprovalRisk = ", where an agent could approve its own requests"

func newGuard() *guard {
	return &guard{bundles: map[string]bool{}, ancestors: map[int]ancestor{}, pinned: map[int]*callerIdentity{}}
}

// hosts lists the apps and the agent hosts that the guard has seen above a caller.
func (g *guard) hosts() []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	hosts := maps.Clone(g.bundles)
	for _, a := range g.ancestors {
		if agent := a.agent(); agent != "" {
			hosts[agent] = true
		}
	}
	return slices.Sorted(maps.Keys(hosts))
}

// objection says why a request must be refused, or returns "".
func (g *guard) objection(request accessRequest) string {
	if request.Kind == kindApp {
		return g.objectionToApp(request)
	}
	return g.objectionToSite(request.Subject)
}

func (g *guard) objectionToApp(request accessRequest) string {
	id := strings.ToLower(request.Subject)
	name := strings.TrimSuffix(id, ".desktop")
	owner, parent := windowProcesses(request.pid)
	switch {
	case g.hostsCaller(id, request.pid, owner.path):
		return "this app hosts a caller of cuad" + selfApprovalRisk
	case slices.Contains(agentBundles, name), ancestor{process: owner}.agent() != "":
		return "this app is an agent host" + selfApprovalRisk
	case request.terminal, isKnownTerminal(name, owner):
		return "this app is a terminal" + selfApprovalRisk
	case id == "com.apple.osascript", isOwnDialog(owner, parent):
		return "this is cuad's own approval dialog"
	}
	return ""
}

// windowProcesses returns the process that owns a window, and its parent. Only a request on Linux has a pid.
// A process that is unknown or gone is empty, and the app is then judged by its id alone.
func windowProcesses(pid int) (owner, parent process) {
	if pid == 0 {
		return process{}, process{}
	}
	lookUp := processTable()
	owner, _ = lookUp(pid)
	parent, _ = lookUp(owner.parent)
	return owner, parent
}

// hostsCaller compares the executable as well as the pid, because an ancestor's pid may have been reused.
func (g *guard) hostsCaller(appID string, pid int, executable string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	known, isAncestor := g.ancestors[pid]
	return g.bundles[appID] || isAncestor && known.path == executable
}

func isKnownTerminal(name string, owner process) bool {
	return slices.Contains(terminalBundles, name) ||
		slices.Contains(terminalPrograms, name) ||
		slices.Contains(terminalPrograms, filepath.Base(owner.path))
}

func isOwnDialog(owner, parent process) bool {
	self, _ := os.Executable() // If this fails, any dialog with an unknown parent counts, which is the safe side.
	return parent.path == self && slices.Contains(dialogPrograms, owner.name)
}

// objectionToSite guards the ports on which agent hosts serve their web pages. On such a port a host name has to
// prove that it is another machine, so that no spelling of the loopback address gets through.
func (g *guard) objectionToSite(origin string) string {
	host, port := hostAndPort(origin)
	if port == 0 {
		return ""
	}
	for _, a := range g.agentHosts() {
		ports, err := listeningPorts(a.pid)
		if err != nil {
			slog.Warn("the guard cannot see an agent host's ports", "host", a.agent(), "error", err)
		}
		if slices.Contains(ports, port) && !isElsewhere(addressesOf(host)) {
			return fmt.Sprintf("the agent host %s listens on port %d%s", a.agent(), port, selfApprovalRisk)
		}
	}
	return ""
}

func (g *guard) agentHosts() []ancestor {
	g.mu.Lock()
	defer g.mu.Unlock()
	var hosts []ancestor
	for _, a := range g.ancestors {
		if a.agent() != "" {
			hosts = append(hosts, a)
		}
	}
	return hosts
}
