package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// The built-in runtime is this same program as a child of the daemon. It has
// the tools and the approvals of the vendor's, so the daemon treats both alike.
type builtin struct {
	settings builtinSettings
	gate     *gate
	out      *transcript
	methods  map[string]method
	web      *web
	desktop  *desktop
	rest     memoryReleaser

	mu      sync.Mutex
	vm      *vm // nil until a script needs it
	halt    context.CancelCauseFunc
	folder  string   // the caller's
	modules []string // node_modules folders that the host has added
	meta    mcp.Meta
}

type builtinCmd struct{}

func (*builtinCmd) Run() error {
	b := &builtin{gate: newGate(), out: &transcript{}, rest: newMemoryReleaser()}
	if err := json.Unmarshal([]byte(os.Getenv(builtinVar)), &b.settings); err != nil {
		return usageErrorf("only the daemon starts the built-in runtime; try: cuad send --runtime builtin")
	}
	daemon := os.Getppid()
	b.web, b.desktop = newWeb(b), newDesktop(b)
	b.methods = b.methodTable()
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGHUP)
	defer stop()

	server := mcp.NewServer(&mcp.Implementation{Name: "cuad-builtin", Version: thisBuild().Version}, nil)
	addTool(server, "js", b.js)
	addTool(server, "js_interrupt", b.interrupt)
	addTool(server, revokeTool, b.gate.forget)
	addTool(server, "js_reset", b.reset)
	addTool(server, "turn_ended", b.turnEnded)
	addTool(server, "js_add_node_module_dir", b.addModules)
	err := serveStdio(ctx, server)
	_, _ = b.interrupt(ctx, nil, struct{}{}) // there may be no script
	b.desktop.close()
	b.web.close()
	if os.Getppid() != daemon {
		// Nobody else will end the browser's helpers, which can make the profile again.
		signalGroup(os.Getpid(), syscall.SIGTERM)
		awaitGroup(os.Getpid())
	}
	removeWorkDir(b.settings.Dir)
	return err
}

// quietLimit is how long an interrupted VM has to come to rest.
const quietLimit = time.Second

func (b *builtin) js(_ context.Context, req *mcp.CallToolRequest, arguments jsArguments) (*mcp.CallToolResult, error) {
	ctx, halt := context.WithCancelCause(context.Background())
	defer halt(nil)
	clock := newPausableTimer(time.Duration(arguments.Timeout)*time.Millisecond, func() { halt(errDeadline) })
	defer clock.stop()
	vm, err := b.begin(req.Params.Meta, halt)
	if err != nil {
		return nil, err
	}
	grants, _ := req.Params.Meta[metaGrants].(string)
	b.gate.open(req.Session, clock, grants)

	began := time.Now()
	failure, finished := vm.run(ctx, arguments.Code)
	var survival survival
	if finished {
		b.web.linger(ctx, began)
	} else {
		if doing := vm.doing(); doing != "" {
			b.out.note("the script was in " + doing)
		}
		if survival = allKept; !vm.quieten() {
			survival = allLost
			b.out.note("the script could not be interrupted within a second, so the runtime was restarted")
		}
	}
	b.gate.shut(ctx)
	b.rest.postpone()
	b.mu.Lock()
	b.halt = nil
	b.mu.Unlock()
	return spool(b.out.take(failure, survival), b.settings.Dir), nil
}

// begin returns the VM for a new job, and prints the manual if the VM is new.
func (b *builtin) begin(meta mcp.Meta, halt context.CancelCauseFunc) (_ *vm, err error) {
	b.mu.Lock()
	b.halt, b.meta = halt, meta
	b.folder, _ = meta[metaFolder].(string)
	vm := b.vm
	b.mu.Unlock()
	if vm != nil {
		return vm, nil
	}
	if vm, err = newVM(b); err != nil {
		return nil, fmt.Errorf("cannot start JavaScript: %w", err)
	}
	b.out.showManual()
	b.mu.Lock()
	defer b.mu.Unlock()
	b.vm = vm
	return vm, nil
}

// resolve makes a script's path absolute, from its caller's folder.
func (b *builtin) resolve(path string) string {
	if file, ok := filePath(path); ok {
		return file
	} else if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	return filepath.Join(cmp.Or(b.folder, "/"), path)
}

func (b *builtin) interrupt(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.halt == nil {
		return nil, errors.New("no script is running")
	}
	b.halt(errCancelled)
	return textResult("interrupted"), nil
}

func (b *builtin) reset(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, error) {
	b.mu.Lock()
	vm := b.vm
	b.vm = nil
	b.mu.Unlock()
	if vm != nil && !vm.close() {
		return nil, errors.New("the VM does not come to rest")
	}
	return textResult("js kernel reset"), nil
}

// turnEnded closes nothing. It makes the next observations whole.
func (b *builtin) turnEnded(context.Context, *mcp.CallToolRequest, turnEnd) (*mcp.CallToolResult, error) {
	b.out.turn.Add(1)
	return textResult("{}"), nil
}

func (b *builtin) addModules(_ context.Context, _ *mcp.CallToolRequest, dir moduleDir) (*mcp.CallToolResult, error) {
	if !filepath.IsAbs(dir.Path) || !exists(dir.Path) {
		return nil, fmt.Errorf("%q is not the absolute path of a folder", dir.Path)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.modules = append(b.modules, dir.Path)
	return textResult("{}"), nil
}
