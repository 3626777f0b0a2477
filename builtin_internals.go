package main

import (
	"reflect"
	"unsafe"

	"modernc.org/libc"
	lib "modernc.org/libquickjs"
	"modernc.org/quickjs"
)

// The quickjs package has no hook for unhandled rejections, and no way to ask how large the heap has been.
// This file reaches the engine itself through the package's private fields. It is the only one that uses unsafe,
// and it can go when the package wraps JS_SetHostPromiseRejectionTracker and the collector's threshold.

type engineInternals struct {
	tls     *libc.TLS
	runtime uintptr
	// onRejection is kept here because the engine holds only its address, which does not keep it alive.
	onRejection func(tls *libc.TLS, ctx uintptr, promise, reason lib.TJSValue, handled int32, _ uintptr)
}

func reachInternals(js *quickjs.VM) *engineInternals {
	engine := reflect.ValueOf(js).Elem().FieldByName("runtime").Elem()
	return &engineInternals{
		tls:     (*libc.TLS)(engine.FieldByName("tls").UnsafePointer()),
		runtime: uintptr(engine.FieldByName("cRuntime").Uint()),
	}
}

// engineMemory returns a pointer to a T in the engine's own memory.
func engineMemory[T any](address uintptr) *T {
	var value T
	return (*T)(unsafe.Pointer(&libc.GoBytes(address, int(unsafe.Sizeof(value)))[0]))
}

// trackRejections calls kernel(promise, reason) when a promise is rejected with no handler,
// and kernel(promise) when it gets one later.
func (e *engineInternals) trackRejections(kernel quickjs.Value) {
	function := *(*lib.TJSValue)(unsafe.Pointer(reflect.ValueOf(&kernel).Elem().FieldByName("v").UnsafeAddr()))
	e.onRejection = func(tls *libc.TLS, ctx uintptr, promise, reason lib.TJSValue, handled int32, _ uintptr) {
		arguments := [2]lib.TJSValue{promise, reason}
		const size = int(unsafe.Sizeof(arguments))
		argv := tls.Alloc(size)
		defer tls.Free(size)
		*engineMemory[[2]lib.TJSValue](argv) = arguments
		result := lib.XJS_Call(tls, ctx, function, function, int32(len(arguments))-handled, argv)
		if result.Ftag == int64(lib.EJS_TAG_EXCEPTION) {
			lib.XFreeValue(tls, ctx, lib.XJS_GetException(tls, ctx)) // it is an interrupt, which comes again
		}
	}
	lib.XJS_SetHostPromiseRejectionTracker(e.tls, e.runtime, *(*uintptr)(unsafe.Pointer(&e.onRejection)), 0)
}

func (e *engineInternals) stopTrackingRejections() {
	lib.XJS_SetHostPromiseRejectionTracker(e.tls, e.runtime, 0, 0)
}

// heapAtLastCollection returns how many bytes were in use after the last garbage collection.
// It tells of a heap that was full even after what filled it has been freed.
func (e *engineInternals) heapAtLastCollection() int {
	// The engine collects next when the heap has grown by half.
	return int(engineMemory[lib.TJSRuntime](e.runtime).Fmalloc_gc_threshold) / 3 * 2
}
