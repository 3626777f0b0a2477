package main

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"modernc.org/quickjs"
)

// A vm is a QuickJS heap and the one goroutine that may touch it. Other goroutines post tasks to it.
// A task enters the kernel (embed/js/session/kernel.js), and ends when no promise job is left.
type vm struct {
	runtime *builtin

	// Only the VM's goroutine uses these.
	js          *quickjs.VM
	kernel      quickjs.Value
	internals   *engineInternals
	spareHeap   int      // how far the heap may pass its limit
	scriptsRun  int      // makes each module load anew for each script
	sources     []string // of the latest scripts and modules
	lastMissing string   // explains the member that the script last looked for in vain
	afterTask   []func() // what waits for the end of the running task

	alarm *time.Timer // for the kernel's earliest timer

	mu       sync.Mutex
	changed  broadcast
	tasks    []func() error
	busy     bool // a task is running
	aborting bool
	closed   bool
	scopes   scopeTable
	calls    map[int]*call // those that have begun and are yet to be answered, and listeners
	awaited  map[int]chan callbackReturn
	lastID   int // of a scope or of a callback's run
	lastUsed surface
}

const (
	maxHeap = 512 << 20
	// spareHeapStep is added whenever the heap is full, or not even a script that frees it could run.
	spareHeapStep = 4 << 20
	maxSpareHeap  = 64 << 20

	// abortLimit is how long an interrupted script has to stop.
	abortLimit = time.Second
	// idleTaskLimit is how long a script's code may run at a stretch while no job is open.
	idleTaskLimit = 5 * time.Second
)

// sessionScripts are joined into one module, in this order.
var sessionScripts = []string{
	"js/session/kernel.js", "js/session/scopes.js", "js/session/timers.js", "js/session/names.js",
	"js/session/errors.js", "js/session/calls.js", "js/session/inspect.js", "js/session/cua.js",
	"js/session/globals.js", "js/session/url.js", "js/session/buffer.js", "js/session/helpers.js",
}

func newVM(b *builtin) (*vm, error) {
	js, err := quickjs.NewVM()
	if err != nil {
		return nil, err
	}
	v := &vm{runtime: b, js: js, calls: map[int]*call{}, awaited: map[int]chan callbackReturn{}}
	v.alarm = time.AfterFunc(time.Hour, func() { v.postEvent("alarm") })
	v.alarm.Stop()
	js.SetMemoryLimit(maxHeap)
	js.SetModuleLoader(v.loadModule, v.resolveModule)
	if err := js.RegisterHostFunc("__cuadHost", v.host); err != nil {
		return nil, err
	}
	// As a module, the kernel keeps its names to itself and its lines out of a script's errors.
	if _, err := js.Eval(`import "`+kernelModule+`"`, quickjs.EvalModule); err != nil {
		return nil, err
	}
	if v.kernel, err = js.EvalValue("__cuadKernel", quickjs.EvalGlobal); err != nil {
		return nil, err
	}
	v.internals = reachInternals(js)
	v.internals.trackRejections(v.kernel)
	go v.serve()
	return v, nil
}

// post has the VM's goroutine run task. It does not wait, and returns false if the VM is closed.
func (v *vm) post(task func() error) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.closed {
		return false
	}
	v.tasks = append(v.tasks, task)
	v.changed.notifyLocked()
	return true
}

func (v *vm) postEvent(event ...any) {
	v.post(func() error { return v.sendEvent(event...) })
}

// sendEvent calls the kernel with an event's name and arguments.
func (v *vm) sendEvent(event ...any) error {
	_, err := v.kernel.Call(quickjs.UndefinedValue, event...)
	return err
}

// serve is the VM's goroutine.
func (v *vm) serve() {
	v.mu.Lock()
	defer v.mu.Unlock()
	for {
		switch {
		case v.aborting:
			v.unlocked(v.discardRunningCode)
			v.aborting = false
			v.changed.notifyLocked()
		case len(v.tasks) > 0:
			v.runNextTaskLocked()
		case v.closed:
			v.internals.stopTrackingRejections()
			v.kernel.Free()
			v.js.Close()
			return
		default:
			_ = v.changed.waitLocked(context.Background(), &v.mu) // that context never ends
		}
	}
}

// unlocked calls f without the lock, which the caller holds.
func (v *vm) unlocked(f func()) {
	v.mu.Unlock()
	defer v.mu.Lock()
	f()
}

func (v *vm) runNextTaskLocked() {
	task := v.tasks[0]
	v.tasks[0] = nil
	v.tasks = v.tasks[1:]
	if v.scopes.job == nil {
		// No job's deadline would stop a loop in a handler.
		watchdog := time.AfterFunc(idleTaskLimit, v.abortIdleLoop)
		defer watchdog.Stop()
	}
	v.busy = true
	v.unlocked(func() { v.runTask(task) })
	v.busy = false
	v.changed.notifyLocked()
}

func (v *vm) abortIdleLoop() {
	v.runtime.out.notef("code that ran outside a job did not return within %v, and was stopped", idleTaskLimit)
	v.abort()
}

// runTask runs task, and then all the promise jobs that follow from it.
func (v *vm) runTask(task func() error) {
	err := recovering("the script engine", func() error {
		if err := task(); err != nil {
			return err
		}
		return v.runPromiseJobs()
	})
	if err != nil && !v.isAborting() {
		// The kernel itself failed, as it does on a full heap.
		v.endScript(err.Error())
		v.discardRunningCode()
	}
	pending := v.afterTask
	v.afterTask = nil
	for _, f := range pending {
		f()
	}
}

func (v *vm) runPromiseJobs() error {
	for !v.isAborting() {
		// A job's own error goes to its promise.
		if ran, _ := v.js.ExecutePendingJobs(); ran > 0 {
			continue
		}
		more, err := v.kernel.Call(quickjs.UndefinedValue, "idle")
		if err != nil || more != true {
			return err
		}
	}
	return nil
}

func (v *vm) isAborting() bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.aborting
}

// abort stops whatever code is running, and drops the timers and calls of the job and of running handlers.
// It reports whether that worked in time. The variables are then intact.
func (v *vm) abort() bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.closeAllScopesLocked()
	v.aborting = true
	v.changed.notifyLocked()
	for deadline := time.Now().Add(abortLimit); v.aborting && !v.closed; {
		if time.Now().After(deadline) {
			return false
		}
		// One interrupt stops only the function that happens to be running.
		if v.busy {
			v.js.Interrupt()
		}
		round, cancel := context.WithTimeout(context.Background(), time.Millisecond)
		_ = v.changed.waitLocked(round, &v.mu) // the loop looks again either way
		cancel()
	}
	return true
}

// discardRunningCode empties the queue of promise jobs without running a line of them, and has the kernel forget
// all that the stopped code was waiting for.
func (v *vm) discardRunningCode() {
	// With no room on the stack, each job fails at its first call.
	v.js.SetMaxStackSize(1)
	for ran := 1; ran > 0; {
		ran, _ = v.js.ExecutePendingJobs()
	}
	v.js.SetMaxStackSize(0)
	if err := v.sendEvent("discard", jsonText(v.openCallIDs())); err != nil {
		v.runtime.out.note(v.explainLimit(err.Error()))
	}
}

// close frees the VM, and reports whether it could be stopped for that.
func (v *vm) close() bool {
	if !v.abort() {
		return false
	}
	v.alarm.Stop()
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, c := range v.calls {
		c.cancel(errLeftOver)
	}
	v.closed = true
	v.changed.notifyLocked()
	return true
}

// isOutOfMemory knows that the engine throws null when it has no room for an error.
func (v *vm) isOutOfMemory(thrown string) bool {
	headline, _, _ := strings.Cut(thrown, "\n")
	if headline == "null" || headline == "Uncaught null" {
		return v.internals.heapAtLastCollection() > maxHeap/2
	}
	return strings.HasPrefix(headline, "InternalError: out of memory")
}

// explainLimit adds to an error of the engine's which limit was passed.
func (v *vm) explainLimit(thrown string) string {
	switch {
	case v.isOutOfMemory(thrown):
		return thrown + "\nThe script may have passed the heap limit of 512 MiB; " +
			"drop large variables, or run: cuad reset"
	case strings.HasPrefix(thrown, "InternalError: stack overflow"):
		return thrown + "\nThe script passed the recursion limit of about 5,000 calls."
	}
	return thrown
}

// lendSpareHeap raises the heap's limit a little.
func (v *vm) lendSpareHeap() {
	v.spareHeap = min(v.spareHeap+spareHeapStep, maxSpareHeap)
	v.js.SetMemoryLimit(uintptr(maxHeap + v.spareHeap))
}

// takeBackSpareHeap restores the heap's limit once there is room below it again.
func (v *vm) takeBackSpareHeap() {
	if v.spareHeap == 0 {
		return
	}
	v.js.SetMemoryLimit(maxHeap)
	if _, err := v.js.Eval(fmt.Sprintf("void new ArrayBuffer(%d)", spareHeapStep), quickjs.EvalGlobal); err == nil {
		v.spareHeap = 0
	}
	v.js.SetMemoryLimit(uintptr(maxHeap + v.spareHeap))
}
