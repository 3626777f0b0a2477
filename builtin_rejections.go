package main

import (
	"reflect"
	"unsafe"

	"modernc.org/libc"
	lib "modernc.org/libquickjs"
	"modernc.org/quickjs"
)

// The quickjs package has no hook for unhandled rejections, so they would vanish.
// This file reaches the engine's own through two private fields. It can go when
// the package wraps JS_SetHostPromiseRejectionTracker.

type rejectionTracker struct {
	tls     *libc.TLS
	runtime uintptr
	// The engine holds only the address of this closure, which does not keep it alive.
	callback func(tls *libc.TLS, ctx uintptr, promise, reason lib.TJSValue, handled int32, _ uintptr)
}

// trackRejections calls kernel(promise, reason) when a promise is rejected with
// no handler, and kernel(promise) when it gets one later.
func trackRejections(js *quickjs.VM, kernel quickjs.Value) *rejectionTracker {
	engine := reflect.ValueOf(js).Elem().FieldByName("runtime").Elem()
	function := *(*lib.TJSValue)(unsafe.Pointer(reflect.ValueOf(&kernel).Elem().FieldByName("v").UnsafeAddr()))
	t := &rejectionTracker{tls: (*libc.TLS)(engine.FieldByName("tls").UnsafePointer()), runtime: uintptr(engine.FieldByName("cRuntime").Uint())}
	t.callback = func(tls *libc.TLS, ctx uintptr, promise, reason lib.TJSValue, handled int32, _ uintptr) {
		const size = int(2 * unsafe.Sizeof(promise))
		argv := tls.Alloc(size)
		defer tls.Free(size)
		*(*[2]lib.TJSValue)(unsafe.Pointer(&libc.GoBytes(argv, size)[0])) = [2]lib.TJSValue{promise, reason}
		if result := lib.XJS_Call(tls, ctx, function, function, 2-handled, argv); result.Ftag == int64(lib.EJS_TAG_EXCEPTION) {
			lib.XFreeValue(tls, ctx, lib.XJS_GetException(tls, ctx)) // an interrupt, which comes again
		}
	}
	lib.XJS_SetHostPromiseRejectionTracker(t.tls, t.runtime, *(*uintptr)(unsafe.Pointer(&t.callback)), 0)
	return t
}

func (t *rejectionTracker) stop() { lib.XJS_SetHostPromiseRejectionTracker(t.tls, t.runtime, 0, 0) }
