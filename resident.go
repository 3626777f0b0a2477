package main

import (
	"runtime"
	"runtime/debug"
	"time"
)

// How cuad's resident processes use the machine.

// useOneThread suits them, as a call passes through their goroutines in turn, and
// waking another thread for each costs more than the work.
func useOneThread() { runtime.GOMAXPROCS(1) }

const restAfter = time.Second

// A rest gives memory back once there has been no work for restAfter. An idle
// process collects no garbage, and would keep all that its largest job took.
type rest struct{ timer *time.Timer }

func newRest() rest { return rest{time.AfterFunc(restAfter, debug.FreeOSMemory)} }

func (r rest) worked() { r.timer.Reset(restAfter) }
