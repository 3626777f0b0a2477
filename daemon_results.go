package main

import (
	"context"
	"log/slog"
	"slices"
	"sync"
)

// maxUnsavedResults is how many results stay in memory when the disk refuses them.
const maxUnsavedResults = 32

// A resultStore keeps the results that nobody has collected, for `cuad wait`. A result is written to a file in the
// background, and is served from memory until that is done. On a full disk the newest results stay in memory,
// because a caller who is told that there is no such job would send it again.
type resultStore struct {
	state stateDir

	mu      sync.Mutex
	lent    []*jobResult // A client has these, and has yet to confirm that it has passed them on.
	saving  []*jobResult
	unsaved []*jobResult // The disk refused these. The oldest is first.
	saved   broadcast    // It is notified when a write ends.
}

// keep does not wait for the disk, so it may be called under the daemon's mutex.
func (s *resultStore) keep(result *jobResult) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if resultWithID(result.ID, s.saving, s.unsaved) == nil {
		s.saving = append(s.saving, result)
		go s.save(result)
	}
}

// lend lets find see a result until the returned function is called. A client that could not print it may be back
// before the daemon has noticed that it left.
func (s *resultStore) lend(result *jobResult) (end func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lent = append(s.lent, result)
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.lent = deleteItem(s.lent, result)
	}
}

func (s *resultStore) save(result *jobResult) {
	err := s.state.keepResult(result)
	if err != nil {
		slog.Error("cannot save a job's output", "job", result.ID, "error", err)
	}
	if wanted := s.finishSaving(result, err); !wanted {
		s.state.forgetResult(result.ID)
	}
}

// finishSaving returns false if the result was collected or cleaned away while it was being written.
func (s *resultStore) finishSaving(result *jobResult, err error) (wanted bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.saved.notifyLocked()
	if !slices.Contains(s.saving, result) {
		return false
	}
	s.saving = deleteItem(s.saving, result)
	if err != nil {
		s.unsaved = append(s.unsaved, result)
	}
	if len(s.unsaved) > maxUnsavedResults {
		s.unsaved = slices.Delete(s.unsaved, 0, 1)
	}
	return true
}

// find returns what is known of a finished job, or nil.
func (s *resultStore) find(id string) *jobResult {
	s.mu.Lock()
	result := resultWithID(id, s.lent, s.saving, s.unsaved)
	s.mu.Unlock()
	if result != nil {
		return result
	}
	return s.state.storedResult(id)
}

func resultWithID(id string, lists ...[]*jobResult) *jobResult {
	for _, result := range slices.Concat(lists...) {
		if result.ID == id {
			return result
		}
	}
	return nil
}

// forget drops a result that has been collected.
func (s *resultStore) forget(result *jobResult) {
	s.mu.Lock()
	s.saving = deleteItem(s.saving, result)
	s.unsaved = deleteItem(s.unsaved, result)
	s.mu.Unlock()
	s.state.forgetResult(result.ID)
}

// clearMemory drops every result that is not in a file.
func (s *resultStore) clearMemory() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.saving = nil
	s.unsaved = nil
}

// flush waits for the writes that are under way, but no longer than diskTimeout.
func (s *resultStore) flush() {
	ctx, cancel := context.WithTimeout(context.Background(), diskTimeout)
	defer cancel()
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.saving) > 0 {
		if s.saved.waitLocked(ctx, &s.mu) != nil {
			return
		}
	}
}
