package main

import (
	"context"
	"sync"
)

// An actionQueue runs operations one at a time, in the order in which the script made them.
// Its zero value is an empty queue.
type actionQueue struct {
	mu   sync.Mutex
	last *queuePlace
}

// A queuePlace is one operation's place in a queue. Whoever takes one must leave it.
type queuePlace struct {
	ahead <-chan struct{} // closed when all who were ahead have left; nil if there were none
	left  chan struct{}   // closed when this one has left too
	once  sync.Once
}

// join takes the next place, and does not wait.
func (q *actionQueue) join() *queuePlace {
	q.mu.Lock()
	defer q.mu.Unlock()
	place := &queuePlace{left: make(chan struct{})}
	if q.last != nil {
		place.ahead = q.last.left
	}
	q.last = place
	return place
}

// enter takes the next place and waits for its turn.
func (q *actionQueue) enter(ctx context.Context) (leave func(), err error) {
	place := q.join()
	if err := place.wait(ctx); err != nil {
		place.leave()
		return nil, err
	}
	return place.leave, nil
}

// wait returns when it is this place's turn.
func (p *queuePlace) wait(ctx context.Context) error {
	if p.ahead != nil {
		select {
		case <-p.ahead:
		case <-ctx.Done():
		}
	}
	return context.Cause(ctx)
}

// leave may be called more than once, and before the place's turn has come.
func (p *queuePlace) leave() {
	p.once.Do(func() {
		if p.ahead == nil || isClosed(p.ahead) {
			close(p.left)
			return
		}
		go func() {
			<-p.ahead
			close(p.left)
		}()
	})
}
