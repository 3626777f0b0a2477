package main

import (
	"sync"
	"time"
)

// A budget is a deadline that stands still while a person is asked. It runs on
// the monotonic clock, so a clock jump does not move it.
type budget struct {
	mu     sync.Mutex
	left   time.Duration // as of since
	since  time.Time
	pauses int
	timer  *time.Timer
}

// newBudget calls spent, once, when d has passed.
func newBudget(d time.Duration, spent func()) *budget {
	return &budget{left: d, since: time.Now(), timer: time.AfterFunc(d, sync.OnceFunc(spent))}
}

func (b *budget) remaining() time.Duration {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.pauses > 0 {
		return b.left
	}
	return b.left - time.Since(b.since)
}

// pause stops the clock until resume is called. Pauses may overlap.
func (b *budget) pause() (resume func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.pauses++; b.pauses == 1 {
		b.timer.Stop()
		b.left -= time.Since(b.since)
	}
	return func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		if b.pauses--; b.pauses == 0 {
			b.since = time.Now()
			b.timer.Reset(b.left)
		}
	}
}

// stop is a pause that never ends.
func (b *budget) stop() { b.pause() }
