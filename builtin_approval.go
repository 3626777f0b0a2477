package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A gate asks the daemon for approval. It decides nothing itself.
// It remembers an approved site only until the daemon says that the grants have changed.
type gate struct {
	// clock never runs out, and stands still while a person is asked. The runtime's own waits are measured on it.
	clock *pausableTimer

	mu       sync.Mutex
	daemon   *mcp.ServerSession // nil between jobs
	deadline *pausableTimer     // of the running job
	grants   string             // the daemon's stamp of the grants that sites rests on
	sites    map[string]bool
	reads    map[string]bool // the paths that the latest job was allowed to read
	asking   int             // how many requests the daemon has yet to answer
	changed  broadcast
}

const maxRememberedSites = 1000

var errNotApproved = errors.New("was not approved")

func newGate() *gate {
	return &gate{clock: newPausableTimer(math.MaxInt64/2, func() {}), sites: map[string]bool{}}
}

// countdown returns a function that says how much of limit is left. Time in which a person is asked does not count.
func (g *gate) countdown(limit time.Duration) (left func() time.Duration) {
	end := g.clock.remaining() - limit
	return func() time.Duration { return g.clock.remaining() - end }
}

// open lets requests through for the length of a job.
func (g *gate) open(daemon *mcp.ServerSession, deadline *pausableTimer, grants string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if grants != g.grants || len(g.sites) > maxRememberedSites {
		clear(g.sites)
	}
	g.reads = map[string]bool{}
	g.daemon = daemon
	g.deadline = deadline
	g.grants = grants
	g.changed.notifyLocked()
}

// close ends the job, once all that was asked in it has been answered.
func (g *gate) close(ctx context.Context) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for g.asking > 0 && ctx.Err() == nil {
		_ = g.changed.waitLocked(ctx, &g.mu) // the loop sees that ctx has ended
	}
	g.daemon = nil
}

// isOpen reports whether a job is running.
func (g *gate) isOpen() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.daemon != nil
}

// forgetSites makes the next use of every site and file ask the daemon again.
func (g *gate) forgetSites() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.sites = map[string]bool{}
	g.reads = map[string]bool{}
}

// ask puts a request to the daemon, and returns errNotApproved if the answer is no.
// The daemon refuses whatever comes outside a job, so a request that a page causes between jobs waits for the next.
func (g *gate) ask(ctx context.Context, request elicitationMeta) error {
	daemon, deadline, err := g.beginAsking(ctx)
	if err != nil {
		return err
	}
	defer g.endAsking()
	resumeJob := deadline.pause()
	defer resumeJob()
	resumeWaits := g.clock.pause()
	defer resumeWaits()

	request.Kind = approvalKind
	params := &mcp.ElicitParams{
		Mode:            "form",
		Message:         "Allow " + request.Tool + "?",
		RequestedSchema: json.RawMessage(`{"type":"object","properties":{}}`),
	}
	if err := json.Unmarshal(jsonLine(request), &params.Meta); err != nil {
		return err
	}
	answer, err := daemon.Elicit(ctx, params)
	if err != nil {
		return fmt.Errorf("could not be put to the daemon: %w", cmp.Or(context.Cause(ctx), err))
	}
	if elicitationAction(answer.Action) != elicitationAccept {
		return errNotApproved
	}
	return nil
}

func (g *gate) beginAsking(ctx context.Context) (*mcp.ServerSession, *pausableTimer, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for g.daemon == nil {
		if err := g.changed.waitLocked(ctx, &g.mu); err != nil {
			return nil, nil, fmt.Errorf("could not be put to the daemon outside a job: %w", err)
		}
	}
	g.asking++
	return g.daemon, g.deadline, nil
}

func (g *gate) endAsking() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.asking--
	g.changed.notifyLocked()
}

// remembers reports whether a site is known to be approved, without asking the daemon.
// The empty site is that of a page with no origin and no network.
func (g *gate) remembers(site string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return site == "" || g.sites[site]
}

// isGranted reports whether a site is approved. It may ask the daemon, but never a person.
func (g *gate) isGranted(ctx context.Context, site string) bool {
	return g.askForSite(ctx, site, true) == nil
}

// allowSite fails unless a site is approved, by a person if need be.
func (g *gate) allowSite(ctx context.Context, site string) error {
	return g.askForSite(ctx, site, false)
}

func (g *gate) askForSite(ctx context.Context, site string, quiet bool) error {
	// A revocation replaces the map. So a yes that one overtakes goes into the old map, and is forgotten.
	g.mu.Lock()
	sites := g.sites
	g.mu.Unlock()
	if g.remembers(site) {
		return nil
	}
	if !isSite(site) {
		return fmt.Errorf("%s is refused: cuad opens only http, https, file, data and blank pages",
			shortLine(site, maxShownURL))
	}
	err := g.ask(ctx, elicitationMeta{
		Connector: browserConnector,
		Tool:      siteTool,
		Params:    toolParams{Origin: site},
		Persist:   scopes{scopeAlways},
		Quiet:     quiet,
	})
	if err != nil {
		return fmt.Errorf("access to %s %w", site, err)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	sites[site] = true
	return nil
}

func (g *gate) remembersRead(path string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.reads[path]
}

// allowRead fails unless a script may read the file at a real path. A path that ends in a slash means a whole folder.
func (g *gate) allowRead(ctx context.Context, path string, quiet bool) error {
	g.mu.Lock()
	reads := g.reads // As with sites, a yes that a revocation overtakes is forgotten.
	g.mu.Unlock()
	err := g.ask(ctx, elicitationMeta{
		Connector: fileConnector,
		Tool:      readFileTool,
		Params:    toolParams{Path: path},
		Persist:   scopes{scopeSession},
		Quiet:     quiet,
	})
	g.mu.Lock()
	defer g.mu.Unlock()
	reads[path] = err == nil
	return err
}

func (g *gate) allowUpload(ctx context.Context, site string, files []string) error {
	return g.askForTransfer(ctx, kindUpload, uploadTool, site, files)
}

func (g *gate) allowDownload(ctx context.Context, site string) error {
	return g.askForTransfer(ctx, kindDownload, downloadTool, site, nil)
}

func (g *gate) askForTransfer(ctx context.Context, kind permissionKind, tool, site string, files []string) error {
	site = cmp.Or(site, noSite)
	err := g.ask(ctx, elicitationMeta{
		Connector: browserConnector,
		Tool:      tool,
		Transfer:  string(kind),
		Params:    toolParams{Origin: site, Files: files},
		Persist:   scopes{scopeSession, scopeAlways},
	})
	if err != nil {
		return fmt.Errorf("the %s %w for %s", kind, err, site)
	}
	return nil
}
