package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"modernc.org/quickjs"
)

// A vm is a QuickJS heap and the one goroutine that may touch it. Scripts reach
// Go only through the method table, and each timer and call belongs to an era.
// An interrupt ends the era, so a script that was cut short never acts again.
type vm struct {
	b       *builtin
	js      *quickjs.VM
	kernel  quickjs.Value // the dispatcher of embed/js/session/kernel.js
	tracker *rejectionTracker
	tasks   chan func()
	alarm   *time.Timer
	ended   chan string // what the running script threw, or ""
	spare   int         // how far the heap may pass its limit
	job     int         // counts scripts, so that each module is loaded anew for each

	mu       sync.Mutex
	era      context.Context
	endEra   func()
	calls    map[int]string // the methods in flight
	returned broadcast
}

const (
	maxHeap = 512 << 20
	// spareHeap is added whenever the heap is full, or not even a script that frees it could run.
	spareHeap, maxSpareHeap = 4 << 20, 64 << 20
	// strayLimit is how long a finished script waits for actions that it did not await.
	strayLimit = 3 * time.Second
)

var sessionScripts = []string{
	"js/session/kernel.js", "js/session/inspect.js", "js/session/globals.js", "js/session/url.js", "js/session/buffer.js",
	"js/session/cua.js", "js/session/playwright.js", "js/session/helpers.js",
}

func newVM(b *builtin) (*vm, error) {
	js, err := quickjs.NewVM()
	if err != nil {
		return nil, err
	}
	v := &vm{b: b, js: js, tasks: make(chan func(), 64), ended: make(chan string, 1), calls: map[int]string{}}
	v.era, v.endEra = context.WithCancel(context.Background())
	v.alarm = time.AfterFunc(time.Hour, func() { v.dispatch(v.currentEra(), "alarm") })
	v.alarm.Stop()
	js.SetMemoryLimit(maxHeap)
	js.SetModuleLoader(v.loadModule, v.resolveModule)
	if err := js.RegisterHostFunc("__cuadHost", v.host); err != nil {
		return nil, err
	}
	// As a module the kernel keeps its names to itself, and its lines out of a script's errors.
	if _, err := js.Eval(`import "`+kernelModule+`"`, quickjs.EvalModule); err != nil {
		return nil, err
	}
	if v.kernel, err = js.EvalValue("__cuadKernel", quickjs.EvalGlobal); err != nil {
		return nil, err
	}
	v.tracker = trackRejections(js, v.kernel)
	go func() {
		for task := range v.tasks {
			if task == nil {
				return
			}
			task()
		}
	}()
	return v, nil
}

func (v *vm) currentEra() context.Context {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.era
}

// post runs task on the VM's goroutine and then all the promise jobs that follow
// from it, unless era is over by then.
func (v *vm) post(era context.Context, task func() error) {
	turn := func() {
		if era.Err() != nil {
			return
		}
		err := task()
		for jobs := 1; jobs > 0 && era.Err() == nil; {
			jobs, _ = v.js.ExecutePendingJobs() // a job's error goes to its promise
		}
		if err == nil && era.Err() == nil {
			_, err = v.kernel.Call(quickjs.UndefinedValue, "idle")
		}
		if err != nil && era.Err() == nil { // the kernel itself failed, as it does on a full heap
			v.end(explainLimit(err.Error()))
			v.dropScripts()
		}
	}
	select {
	case v.tasks <- turn:
	case <-era.Done():
	}
}

func (v *vm) dispatch(era context.Context, event ...any) {
	v.post(era, func() error {
		_, err := v.kernel.Call(quickjs.UndefinedValue, event...)
		return err
	})
}

// end is called on the VM's goroutine.
func (v *vm) end(failure string) {
	if outOfMemory(failure) {
		v.spare = min(v.spare+spareHeap, maxSpareHeap)
		v.js.SetMemoryLimit(uintptr(maxHeap + v.spare))
	}
	select {
	case v.ended <- failure:
	default:
	}
}

// takeBackSpare restores the heap's limit once there is room below it again.
func (v *vm) takeBackSpare() {
	if v.spare == 0 {
		return
	}
	v.js.SetMemoryLimit(maxHeap)
	if _, err := v.js.Eval(fmt.Sprintf("void new ArrayBuffer(%d)", spareHeap), quickjs.EvalGlobal); err == nil {
		v.spare = 0
	}
	v.js.SetMemoryLimit(uintptr(maxHeap + v.spare))
}

// outOfMemory knows that the engine throws null when it has no room for an error.
func outOfMemory(failure string) bool {
	headline, _, _ := strings.Cut(failure, "\n")
	return strings.HasPrefix(headline, "InternalError: out of memory") || headline == "null" || headline == "Uncaught null"
}

func explainLimit(failure string) string {
	switch {
	case outOfMemory(failure):
		return failure + "\nThe script may have passed the heap limit of 512 MiB; drop large variables, or run: cuad reset"
	case strings.HasPrefix(failure, "InternalError: stack overflow"):
		return failure + "\nThe script passed the recursion limit of about 5,000 calls."
	}
	return failure
}

// run returns what the script threw, or false if ctx ended first.
func (v *vm) run(ctx context.Context, code string) (failure string, finished bool) {
	source, parseErr := wrapScript(code)
	select {
	case <-v.ended: // from between jobs
	default:
	}
	go v.post(v.currentEra(), func() error {
		v.job++
		v.takeBackSpare()
		if parseErr != nil {
			// Only compiled: after a stray "})" the rest would stand outside the wrapper, and run.
			_, err := v.js.Compile(source, quickjs.EvalGlobal)
			v.end(describeSyntaxError(code, err, parseErr))
			return nil
		}
		script, err := v.js.EvalValue(source, quickjs.EvalGlobal)
		if err != nil {
			v.end(describeSyntaxError(code, err, nil))
			return nil
		}
		defer script.Free()
		_, err = v.kernel.Call(quickjs.UndefinedValue, "run", script, len(scriptPrefix))
		return err
	})
	select {
	case failure = <-v.ended:
	case <-ctx.Done():
		return "", false
	}
	v.awaitStrays(ctx)
	return failure, true
}

// awaitStrays lets a forgotten await still act, and fail, within its own job.
func (v *vm) awaitStrays(ctx context.Context) {
	v.mu.Lock()
	strays := maps.Clone(v.calls)
	v.mu.Unlock()
	maps.DeleteFunc(strays, func(_ int, method string) bool { return strings.Contains(method, ".wait") })
	if len(strays) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, strayLimit)
	defer cancel()
	v.mu.Lock()
	for id, method := range strays {
		for v.calls[id] != "" {
			if v.returned.wait(ctx, &v.mu) != nil {
				v.b.out.note(method + " was not awaited, and is still running")
				break
			}
		}
	}
	v.mu.Unlock()
	seen := make(chan struct{}) // by the script, which may report a rejection
	go v.post(v.currentEra(), func() error { close(seen); return nil })
	select {
	case <-seen:
	case <-ctx.Done():
	}
}

// doing names the calls in flight.
func (v *vm) doing() string {
	v.mu.Lock()
	defer v.mu.Unlock()
	return strings.Join(slices.Compact(slices.Sorted(maps.Values(v.calls))), ", ")
}

// quieten stops whatever runs, and drops every timer, call and promise job. It
// reports whether the VM came to rest in time; its variables are then intact.
func (v *vm) quieten() bool {
	ctx, cancel := context.WithTimeout(context.Background(), quietLimit)
	defer cancel()
	v.mu.Lock()
	v.endEra()
	v.mu.Unlock()
	v.alarm.Stop()

	// One interrupt stops only the function that happens to be running.
	reached, done := make(chan struct{}), make(chan struct{})
	tasks := v.tasks
	for again := time.Tick(time.Millisecond); ; {
		v.js.Interrupt()
		select {
		case tasks <- func() { reached <- struct{}{}; v.dropScripts(); close(done) }:
			tasks = nil
		case <-reached:
			return v.beginEra(ctx, done)
		case <-again:
		case <-ctx.Done():
			return false
		}
	}
}

func (v *vm) beginEra(ctx context.Context, dropped <-chan struct{}) bool {
	select {
	case <-dropped:
	case <-ctx.Done():
		return false
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.era, v.endEra = context.WithCancel(context.Background())
	clear(v.calls)
	return true
}

// dropScripts empties the job queue without running a line of it: with no room
// on the stack, each job fails at its first call.
func (v *vm) dropScripts() {
	v.js.SetMaxStackSize(1)
	for jobs := 1; jobs > 0; {
		jobs, _ = v.js.ExecutePendingJobs()
	}
	v.js.SetMaxStackSize(0)
	if _, err := v.kernel.Call(quickjs.UndefinedValue, "drop"); err != nil {
		v.b.out.note(explainLimit(err.Error()))
	}
}

// close reports whether the VM could be stopped and freed.
func (v *vm) close() bool {
	if !v.quieten() {
		return false
	}
	v.endEra()
	v.tasks <- func() {
		v.tracker.stop()
		v.kernel.Free()
		v.js.Close()
	}
	v.tasks <- nil
	return true
}

// host is a script's one way out. It takes a method, its arguments as JSON, and
// for a method that has to wait, the id under which the answer comes.
func (v *vm) host(args []any) (any, error) {
	era := v.currentEra()
	if era.Err() != nil {
		return nil, errors.New("the script was interrupted")
	}
	args = append(args, nil, nil, nil)
	name, _ := args[0].(string)
	text, _ := args[1].(string)
	switch name {
	case "write":
		return nil, v.b.out.write(text)
	case "line":
		return nil, v.b.out.line(text)
	case "note":
		v.b.out.note(text)
		return nil, nil
	case "end":
		v.end(explainLimit(text))
		return nil, nil
	case "alarm":
		ms, err := strconv.ParseFloat(text, 64)
		v.alarm.Reset(time.Duration(ms * float64(time.Millisecond)))
		return nil, err
	}
	method := v.b.methods[name]
	if method == nil {
		return nil, fmt.Errorf("%s is not a method of the built-in runtime", name)
	}
	c := &call{Context: era, began: time.Now()}
	id, waits := args[2].(int)
	if !waits {
		value, err := method(c, []byte(text))
		return string(jsonLine(value)), err
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.calls[id] = name
	go v.answer(c, id, func() (any, error) { return method(c, []byte(text)) })
	return nil, nil
}

// answer runs a method, and settles its promise.
func (v *vm) answer(era context.Context, id int, run func() (any, error)) {
	value, err := run()
	how, text := "json", ""
	if plain, ok := value.(string); err != nil {
		how, text = "error", err.Error()
	} else if ok {
		how, text = "text", plain // a tree is large, and needs no JSON
	} else if value != nil {
		text = string(jsonLine(value))
	}
	v.post(era, func() error {
		v.mu.Lock()
		delete(v.calls, id)
		v.returned.notify()
		v.mu.Unlock()
		_, err := v.kernel.Call(quickjs.UndefinedValue, "settle", id, how, text)
		return err
	})
}
