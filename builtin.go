package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A builtin is the built-in runtime: this same program, run as a child of the daemon.
// It is an MCP server with the tools and the approval requests of the vendor's runtime.
type builtin struct {
	settings   builtinSettings
	operations []*operation
	gate       *gate
	masker     *masker
	out        *transcript
	tabs       *tabManager
	desktop    desktop
	memory     memoryReleaser
	started    time.Time

	mu         sync.Mutex
	vm         *vm                     // nil until a script needs it
	stopJob    context.CancelCauseFunc // nil between jobs
	folder     string                  // the caller's working folder
	turn       any                     // the turn metadata of the latest job
	moduleDirs []string                // node_modules folders that the host has added
}

type builtinCmd struct{}

func (*builtinCmd) Run() error {
	var settings builtinSettings
	if err := json.Unmarshal([]byte(os.Getenv(builtinVar)), &settings); err != nil {
		return usageErrorf("only the daemon starts the built-in runtime; try: cuad send --runtime builtin")
	}
	daemonPID := os.Getppid()
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGHUP)
	defer stop()

	b := newBuiltin(settings)
	slog.SetDefault(newRuntimeLogger(b.masker, settings.Browser.Trace))
	err := serveStdio(ctx, b.server())

	_ = b.interruptJob(interruptArguments{}) // there may be none
	b.desktop.close()
	b.tabs.close()
	if os.Getppid() != daemonPID {
		// The daemon has died, so nobody else will end the browser's helpers. They could make the profile again.
		signalGroup(os.Getpid(), syscall.SIGTERM)
		awaitGroup(os.Getpid())
	}
	removeWorkDir(settings.Dir)
	return err
}

func newBuiltin(settings builtinSettings) *builtin {
	b := &builtin{
		settings:   settings,
		operations: compileOperations(append(operationTable(), testOnlyRows...)),
		gate:       newGate(),
		masker:     &masker{},
		out:        &transcript{},
		memory:     newMemoryReleaser(),
		started:    time.Now(),
	}
	b.tabs = newTabManager(settings, b.gate, b.out)
	b.desktop = newDesktop(b.gate)
	return b
}

func (b *builtin) server() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "cuad-builtin", Version: thisBuild().Version}, nil)
	addTool(server, runScriptTool, b.runJob)
	addTool(server, interruptTool, silentTool(b.interruptJob))
	addTool(server, resetTool, silentTool(b.reset))
	addTool(server, addModulesTool, silentTool(b.addModuleDir))
	addTool(server, turnEndedTool, silentTool(b.endTurn))
	addTool(server, revokeTool, silentTool(b.revoke))
	addTool(server, finishDownloadsTool, b.finishDownloads)
	return server
}

// silentTool makes an MCP tool of a function that has nothing to say when it succeeds.
func silentTool[A any](
	run func(A) error,
) func(context.Context, *mcp.CallToolRequest, A) (*mcp.CallToolResult, error) {
	return func(_ context.Context, _ *mcp.CallToolRequest, arguments A) (*mcp.CallToolResult, error) {
		if err := run(arguments); err != nil {
			return nil, err
		}
		return textResult("{}"), nil
	}
}

func (b *builtin) interruptJob(why interruptArguments) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.stopJob == nil {
		return errors.New("no script is running")
	}
	if why.IsDeadline {
		b.stopJob(errDeadline)
	} else {
		b.stopJob(errCancelled)
	}
	return nil
}

// reset drops the variables. Tabs and apps stay.
func (b *builtin) reset(none) error {
	b.mu.Lock()
	old := b.vm
	b.vm = nil
	b.mu.Unlock()
	if old != nil && !old.close() {
		return errors.New("the script engine could not be stopped")
	}
	return nil
}

// revoke is how the daemon tells of a revocation, during a job or between two.
func (b *builtin) revoke(none) error {
	b.gate.forgetSites()
	b.mu.Lock()
	current := b.vm
	b.mu.Unlock()
	if current != nil {
		current.dropLastingCalls()
	}
	return nil
}

// finishDownloads answers with a line for each download that was under way.
func (b *builtin) finishDownloads(ctx context.Context, _ *mcp.CallToolRequest, _ none) (*mcp.CallToolResult, error) {
	return textResult(b.masker.mask(strings.Join(b.tabs.finishDownloads(ctx), "\n"))), nil
}

// endTurn closes nothing. It makes the next observations whole, as the agent may have forgotten the last ones.
func (b *builtin) endTurn(turnEnd) error {
	b.out.turns.Add(1)
	return nil
}

// addModuleDir only says where to look. It grants nothing, and does not tell whether the folder exists.
func (b *builtin) addModuleDir(dir moduleDir) error {
	if !filepath.IsAbs(dir.Path) {
		return fmt.Errorf("%q is not the absolute path of a folder", dir.Path)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.moduleDirs = append(b.moduleDirs, dir.Path)
	return nil
}

// resolvePath makes a script's path or file: URL absolute. A relative one starts at the caller's folder.
func (b *builtin) resolvePath(path string) string {
	if file, ok := pathOfFileURL(path); ok {
		return file
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	return filepath.Join(cmp.Or(b.folder, "/"), path)
}
