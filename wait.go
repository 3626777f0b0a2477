package main

import (
	"context"
	"sync"
	"time"
)

// A broadcast wakes all who wait for a change in some state. The mutex of that
// state guards it too, and its zero value is ready.
type broadcast struct{ ch chan struct{} }

// next returns a channel that closes at the next change.
func (s *broadcast) next() <-chan struct{} {
	if s.ch == nil {
		s.ch = make(chan struct{})
	}
	return s.ch
}

func (s *broadcast) notify() {
	if s.ch != nil {
		close(s.ch)
		s.ch = nil
	}
}

// wait lets go of mu until the next change, or the end of ctx.
func (s *broadcast) wait(ctx context.Context, mu sync.Locker) error {
	changed := s.next()
	mu.Unlock()
	defer mu.Lock()
	select {
	case <-changed:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// A pausableTimer is a deadline that stands still while a person is asked. It runs on
// the monotonic clock, so a clock jump does not move it.
type pausableTimer struct {
	mu     sync.Mutex
	left   time.Duration // as of since
	since  time.Time
	pauses int
	timer  *time.Timer
}

// newPausableTimer calls spent, once, when d has passed.
func newPausableTimer(d time.Duration, spent func()) *pausableTimer {
	return &pausableTimer{left: d, since: time.Now(), timer: time.AfterFunc(d, sync.OnceFunc(spent))}
}

func (b *pausableTimer) remaining() time.Duration {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.pauses > 0 {
		return b.left
	}
	return b.left - time.Since(b.since)
}

// pause stops the clock until resume is called. Pauses may overlap.
func (b *pausableTimer) pause() (resume func()) {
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
func (b *pausableTimer) stop() { b.pause() }

// sleep waits, for a key or a button that is to be held.
func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}

func fromMilliseconds(ms float64) time.Duration {
	return time.Duration(min(max(ms, 0), maxMS) * float64(time.Millisecond))
}
