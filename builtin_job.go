package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// runJob is the js tool. It runs one script, and returns once nothing of it can act any more.
func (b *builtin) runJob(
	_ context.Context, req *mcp.CallToolRequest, arguments jsArguments,
) (*mcp.CallToolResult, error) {
	ctx, stop := context.WithCancelCause(context.Background())
	defer stop(nil)
	deadline := newPausableTimer(time.Duration(arguments.Timeout)*time.Millisecond, func() { stop(errDeadline) })
	defer deadline.stop()

	engine, err := b.beginJob(req.Params.Meta, stop)
	if err != nil {
		return nil, err
	}
	defer b.endJob()
	grantsStamp, _ := req.Params.Meta[metaGrants].(string)
	b.gate.open(req.Session, deadline, grantsStamp)

	began := time.Now()
	var left survival
	job := &scriptScope{}
	thrown, finished := engine.runScript(ctx, job, arguments.Code)
	if finished {
		b.tabs.finishJob(ctx, began)
	} else {
		left = b.abortScript(engine)
	}
	if err := b.tabs.closeDownloads(ctx, job); err != nil && finished && thrown == "" {
		thrown = "Error: " + err.Error()
	}
	b.tabs.closeJob(ctx, began)
	b.gate.close(ctx)
	return spool(b.out.takeResult(thrown, left, b.masker), b.settings.Dir), nil
}

// beginJob returns the VM for a job. A new VM's first reply has the manual.
func (b *builtin) beginJob(meta mcp.Meta, stop context.CancelCauseFunc) (*vm, error) {
	b.mu.Lock()
	b.stopJob = stop
	b.turn = meta[metaTurn]
	b.folder, _ = meta[metaFolder].(string)
	engine := b.vm
	b.mu.Unlock()
	if engine != nil {
		return engine, nil
	}

	engine, err := newVM(b)
	if err != nil {
		return nil, fmt.Errorf("cannot start JavaScript: %w", err)
	}
	b.out.includeManual()
	b.mu.Lock()
	defer b.mu.Unlock()
	b.vm = engine
	return engine, nil
}

func (b *builtin) endJob() {
	b.memory.postpone()
	b.mu.Lock()
	defer b.mu.Unlock()
	b.stopJob = nil
}

// abortScript stops a script whose job was cut short, and says what is left of the session.
func (b *builtin) abortScript(engine *vm) survival {
	if running := engine.runningOperations(); len(running) > 0 {
		b.out.note("the script was in " + strings.Join(running, ", "))
	}
	if engine.abort() {
		return allKept
	}
	b.out.note("the script could not be interrupted within a second, so the runtime was restarted")
	return allLost
}
