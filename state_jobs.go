package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// The records of jobs in the state directory, which a client can read whether or not a daemon is running.
// They hold no script, because nothing is ever run from them, and a script may contain a password.

// A queuedRequest is a line of req.jsonl, which lists the open jobs.
type queuedRequest struct {
	Sent    int         `json:"sent"` // It is 0 or 1. It comes first, so that one byte at a fixed offset marks it.
	ID      string      `json:"id"`
	Session string      `json:"session"`
	Runtime runtimeKind `json:"runtime"`
	Arrived time.Time   `json:"arrived"`
	Boot    string      `json:"boot"` // This identifies the machine's boot in which the line was written.
}

func (r queuedRequest) intact() bool { return isID(r.ID) && isEncodableTime(r.Arrived) }

// orphaned returns the outcome of a request whose daemon has died. A request with no mark never ran, unless the
// machine has rebooted since, in which case a mark may have been made and not have reached the disk.
func (r queuedRequest) orphaned(currentBoot string) jobOutcome {
	if r.Sent == 0 && r.Boot == currentBoot && currentBoot != "" {
		return r.outcome(stateNotSent, "the daemon died while the job was queued")
	}
	return r.outcome(stateUnknown, "the daemon died before the job ended; "+allLost.String())
}

// stillOpen describes a request whose daemon is alive.
func (r queuedRequest) stillOpen() jobOutcome {
	if r.Sent > 0 {
		return r.outcome(stateWaiting, "running")
	}
	return r.outcome(stateWaiting, "queued")
}

func (r queuedRequest) outcome(state jobState, why string) jobOutcome {
	return jobOutcome{ID: r.ID, State: state, Session: r.Session, Runtime: r.Runtime, Arrived: r.Arrived, Why: why}
}

// A jobOutcome is a line of res.jsonl, which lists the finished jobs.
type jobOutcome struct {
	ID      string      `json:"id"`
	State   jobState    `json:"state"`
	Session string      `json:"session"`
	Runtime runtimeKind `json:"runtime"`
	Arrived time.Time   `json:"arrived"`
	Timing  timing      `json:"timing,omitzero"`
	Why     string      `json:"why,omitempty"` // It gives the reason for `not_sent` and `unknown`, in cuad's words.
}

func (o jobOutcome) intact() bool {
	switch o.State {
	case stateCompleted, stateFailed, stateNotSent, stateUnknown:
		return isID(o.ID) && isEncodableTime(o.Arrived)
	}
	return false
}

// isEncodableTime is needed because Go reads some times that it then refuses to write, such as one in zone +24:00.
func isEncodableTime(t time.Time) bool {
	_, err := t.MarshalJSON()
	return err == nil
}

func indexOfOutcome(outcomes []jobOutcome, id string) int {
	return slices.IndexFunc(outcomes, func(outcome jobOutcome) bool { return outcome.ID == id })
}

// listJobs returns the finished jobs and then the open ones, which are `waiting`. Each part has its oldest first.
func (s stateDir) listJobs() []jobOutcome {
	// The requests are read before the outcomes, so that a job that ends meanwhile is found in one or the other.
	// They count as orphaned only if there was no daemon either before or after, since only then are they final.
	aliveBefore := s.daemonAlive()
	requests := readJSONL[queuedRequest](s.requests())
	jobs := readJSONL[jobOutcome](s.outcomes())
	alive := aliveBefore || s.daemonAlive()
	for _, request := range requests {
		switch {
		case indexOfOutcome(jobs, request.ID) >= 0:
			// The job has ended, and its request was about to be removed.
		case alive:
			jobs = append(jobs, request.stillOpen())
		default:
			jobs = append(jobs, request.orphaned(bootID()))
		}
	}
	return jobs
}

func (s stateDir) resultFile(id string) string { return filepath.Join(s.results(), id) }

// keepResult saves a result that nobody has collected.
func (s stateDir) keepResult(result *jobResult) error {
	err := writePrivate(s.resultFile(result.ID), jsonLine(result))
	if err != nil {
		s.forgetResult(result.ID) // A part of it would only fill the disk further.
	}
	return err
}

func (s stateDir) forgetResult(id string) {
	if err := os.Remove(s.resultFile(id)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		slog.Debug("cannot remove collected output", "job", id, "error", err)
	}
}

// storedResult returns what the files say of a job, or nil if they do not know it.
func (s stateDir) storedResult(id string) *jobResult {
	jobs := s.listJobs()
	i := indexOfOutcome(jobs, id)
	if i < 0 {
		return nil
	}
	var saved jobResult
	if data, err := os.ReadFile(s.resultFile(id)); err == nil && json.Unmarshal(data, &saved) == nil {
		return &saved
	}
	outcome := jobs[i]
	why := cmp.Or(outcome.Why, "the job's output is no longer kept: it was handed out once")
	result := &jobResult{ID: id, Session: outcome.Session, Runtime: outcome.Runtime, Timing: outcome.Timing}
	return result.setState(outcome.State, why)
}
