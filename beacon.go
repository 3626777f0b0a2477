package main

import (
	"context"
	"sync"
)

// A beacon wakes all who wait for a change in some state. The mutex of that
// state guards it too, and its zero value is ready.
type beacon struct{ ch chan struct{} }

// next returns a channel that closes at the next change.
func (s *beacon) next() <-chan struct{} {
	if s.ch == nil {
		s.ch = make(chan struct{})
	}
	return s.ch
}

func (s *beacon) fire() {
	if s.ch != nil {
		close(s.ch)
		s.ch = nil
	}
}

// wait lets go of mu until the next change, or the end of ctx.
func (s *beacon) wait(ctx context.Context, mu sync.Locker) error {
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
