package main

import (
	"context"
	"log/slog"
	"maps"
	"reflect"
	"syscall"
)

// The guard learns what to protect by walking up from each caller through its ancestors. A walk reads files, so it
// runs beside the caller's request, and only a decision on access has to wait for it.

// A callerIdentity is a caller's ancestry, which may still be being walked.
type callerIdentity struct {
	walked   chan struct{} // The ancestry may be read once this is closed.
	ancestry ancestry
}

// wait returns true when the walk is over, or false if ctx ends first.
func (c *callerIdentity) wait(ctx context.Context) bool {
	select {
	case <-c.walked:
		return true
	case <-ctx.Done():
		return false
	}
}

// mayBeAgent does not wait. Until the walk is over, it assumes that the caller runs under an agent host.
func (c *callerIdentity) mayBeAgent() bool {
	select {
	case <-c.walked:
		return c.ancestry.agent() != ""
	default:
		return true
	}
}

// identifyCaller starts a walk, unless the caller is pinned. The walk begins at the caller's parent, because the
// caller itself may be gone by the time that it runs.
func (g *guard) identifyCaller(pid int) *callerIdentity {
	g.mu.Lock()
	pinned := g.pinned[pid]
	g.mu.Unlock()
	if pinned != nil {
		return pinned
	}
	parent, err := parentOf(pid)
	if err != nil {
		return g.startWalk(pid)
	}
	return g.startWalk(parent)
}

// pinCaller walks once for all the requests that a long-lived caller makes until unpin is called.
func (g *guard) pinCaller(pid int) (unpin func()) {
	caller := g.startWalk(pid)
	g.mu.Lock()
	defer g.mu.Unlock()
	g.pinned[pid] = caller
	return func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		delete(g.pinned, pid)
	}
}

func (g *guard) startWalk(pid int) *callerIdentity {
	caller := &callerIdentity{walked: make(chan struct{})}
	go func() {
		defer close(caller.walked)
		caller.ancestry = g.addAncestry(pid)
	}()
	return caller
}

// addAncestry guards a process and all its ancestors from now on, and returns them.
func (g *guard) addAncestry(pid int) ancestry {
	found, err := walkAncestry(pid, g.withKnownAncestors(processTable()))
	if err != nil {
		slog.Warn("the guard cannot see all of a caller's ancestors; its fixed list still holds", "error", err)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.ancestors) > maxKnownAncestors {
		maps.DeleteFunc(g.ancestors, func(pid int, _ ancestor) bool { return syscall.Kill(pid, 0) == syscall.ESRCH })
	}
	for _, a := range found {
		g.ancestors[a.pid] = a
		for _, id := range a.bundles {
			g.bundles[id] = true
		}
	}
	return found
}

// withKnownAncestors speeds up the look-ups of one walk. Once the walk reaches a process that has not changed since
// the guard last saw it, the processes above that one come from memory. Nearly every walk soon reaches one.
func (g *guard) withKnownAncestors(lookUp func(int) (process, error)) func(int) (process, error) {
	reachedKnown := false
	return func(pid int) (process, error) {
		g.mu.Lock()
		known, isKnown := g.ancestors[pid]
		g.mu.Unlock()
		if reachedKnown && isKnown {
			return known.process, nil
		}
		current, err := lookUp(pid)
		reachedKnown = isKnown && reflect.DeepEqual(current, known.process)
		return current, err
	}
}
