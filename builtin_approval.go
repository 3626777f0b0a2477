package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// The gate is how the built-in runtime asks the daemon for approval. It decides
// nothing, and remembers a site only until the daemon says that grants changed.
type gate struct {
	clock *pausableTimer // never runs out; the runtime's own waits are measured on it

	mu      sync.Mutex
	daemon  *mcp.ServerSession // nil between jobs
	job     *pausableTimer
	grants  string
	sites   map[string]bool
	asking  int
	changed broadcast
}

func newGate() *gate {
	return &gate{clock: newPausableTimer(math.MaxInt64/2, func() {}), sites: map[string]bool{}}
}

// limit returns a function that says how much of d is left, not counting the
// time in which a person was asked.
func (g *gate) limit(d time.Duration) (left func() time.Duration) {
	end := g.clock.remaining() - d
	return func() time.Duration { return g.clock.remaining() - end }
}

func (g *gate) open(daemon *mcp.ServerSession, job *pausableTimer, grants string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if grants != g.grants || len(g.sites) > 1000 {
		clear(g.sites)
	}
	g.daemon, g.job, g.grants = daemon, job, grants
	g.changed.notify()
}

// forget is how a revocation reaches a job that is under way.
func (g *gate) forget(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.sites = map[string]bool{}
	return textResult("forgotten"), nil
}

// shut ends the job, once all that was asked in it is answered.
func (g *gate) shut(ctx context.Context) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for g.asking > 0 && g.changed.wait(ctx, &g.mu) == nil {
	}
	g.daemon = nil
}

// ask puts a request to the daemon. Outside a job that would be refused, so what
// a page starts between jobs waits for the next one.
func (g *gate) ask(ctx context.Context, meta elicitationMeta) bool {
	g.mu.Lock()
	for g.daemon == nil {
		if g.changed.wait(ctx, &g.mu) != nil {
			g.mu.Unlock()
			return false
		}
	}
	daemon, job := g.daemon, g.job
	g.asking++
	g.mu.Unlock()
	defer func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.asking--
		g.changed.notify()
	}()
	defer job.pause()()
	defer g.clock.pause()()

	meta.Kind = approvalKind
	params := &mcp.ElicitParams{Mode: "form", Message: "Allow " + meta.Tool + "?", RequestedSchema: json.RawMessage(`{"type":"object","properties":{}}`)}
	if err := json.Unmarshal(jsonLine(meta), &params.Meta); err != nil {
		return false
	}
	answer, err := daemon.Elicit(ctx, params)
	return err == nil && answer.Action == "accept"
}

// knows reports, without asking, whether a site was approved. The empty site is
// that of a page with no origin and no network.
func (g *gate) knows(site string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return site == "" || g.sites[site]
}

// granted reports whether a site is approved, and never asks a person.
func (g *gate) granted(ctx context.Context, site string) bool { return g.site(ctx, site, true) == nil }

// allow fails unless a site is approved, by a person if need be.
func (g *gate) allow(ctx context.Context, site string) error { return g.site(ctx, site, false) }

func (g *gate) site(ctx context.Context, site string, quiet bool) error {
	g.mu.Lock()
	sites := g.sites // a yes that a revocation overtakes goes into the map that was dropped
	g.mu.Unlock()
	switch {
	case g.knows(site):
		return nil
	case !isSite(site):
		return fmt.Errorf("%s is refused: cuad opens only http, https, file, data and blank pages", shortLine(site, 100))
	case !g.ask(ctx, elicitationMeta{Connector: browserConnector, Tool: siteTool, Params: toolParams{Origin: site}, Persist: scopes{scopeAlways}, Quiet: quiet}):
		return fmt.Errorf("access to %s was not approved", site)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	sites[site] = true
	return nil
}

// transfer asks for an upload or a download.
func (g *gate) transfer(ctx context.Context, kind permissionKind, site string, files ...string) error {
	tool := map[permissionKind]string{kindUpload: uploadTool, kindDownload: downloadTool}[kind]
	site = cmp.Or(site, noSite)
	if !g.ask(ctx, elicitationMeta{Connector: browserConnector, Tool: tool, Transfer: string(kind), Params: toolParams{Origin: site, Files: files}, Persist: scopes{scopeSession}}) {
		return fmt.Errorf("the %s was not approved for %s", kind, site)
	}
	return nil
}
