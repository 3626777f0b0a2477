package main

import (
	"context"
	"sync"
	"time"
)

// These are the ways to wait without polling: for a change, for a deadline, or for a length of time.

// A broadcast wakes all who wait for a change in some state. Its zero value is ready for use.
// It has no mutex of its own, so every method needs the mutex of that state to be held.
type broadcast struct{ changed chan struct{} }

// nextLocked returns a channel that closes at the next change.
func (b *broadcast) nextLocked() <-chan struct{} {
	if b.changed == nil {
		b.changed = make(chan struct{})
	}
	return b.changed
}

// notifyLocked announces a change.
func (b *broadcast) notifyLocked() {
	if b.changed != nil {
		close(b.changed)
		b.changed = nil
	}
}

// waitLocked unlocks mu until the next change or the end of ctx, and locks it again before it returns.
func (b *broadcast) waitLocked(ctx context.Context, mu sync.Locker) error {
	changed := b.nextLocked()
	mu.Unlock()
	defer mu.Lock()
	select {
	case <-changed:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// A pausableTimer is a deadline that stands still while a person is asked.
// It runs on the monotonic clock, so a jump of the system's time does not move it.
type pausableTimer struct {
	mu      sync.Mutex
	timer   *time.Timer
	pauses  int           // how many pauses are open
	resumed time.Time     // when the clock last started to run
	left    time.Duration // the time that was left then or, during a pause, that is left
}

// newPausableTimer calls onExpiry, once, when its clock has run for limit.
func newPausableTimer(limit time.Duration, onExpiry func()) *pausableTimer {
	return &pausableTimer{
		left:    limit,
		resumed: time.Now(),
		timer:   time.AfterFunc(limit, sync.OnceFunc(onExpiry)),
	}
}

func (t *pausableTimer) remaining() time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.pauses > 0 {
		return t.left
	}
	return t.left - time.Since(t.resumed)
}

// pause stops the clock until resume is called. Pauses may overlap.
func (t *pausableTimer) pause() (resume func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.pauses++
	if t.pauses == 1 {
		t.timer.Stop()
		t.left -= time.Since(t.resumed)
	}
	return t.endPause
}

func (t *pausableTimer) endPause() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.pauses--
	if t.pauses == 0 {
		t.resumed = time.Now()
		t.timer.Reset(t.left)
	}
}

// stop is a pause that never ends.
func (t *pausableTimer) stop() { t.pause() }

// sleep waits for a length of time, such as that for which a key is held down. It returns early at the end of ctx.
func sleep(ctx context.Context, length time.Duration) {
	select {
	case <-time.After(length):
	case <-ctx.Done():
	}
}

// fromMilliseconds converts a caller's number. It keeps that between 0 and maxMS, so that it cannot overflow.
func fromMilliseconds(ms float64) time.Duration {
	bounded := min(max(ms, 0), maxMS)
	return time.Duration(bounded * float64(time.Millisecond))
}

// isClosed does not wait. It is for a channel on which nothing is ever sent.
func isClosed(channel <-chan struct{}) bool {
	select {
	case <-channel:
		return true
	default:
		return false
	}
}
