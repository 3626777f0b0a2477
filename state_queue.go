package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// A request runs at most once. It has a line in req.jsonl from its arrival, is
// marked there before it goes to the runtime, and leaves for res.jsonl with its
// outcome. Nothing is ever run from these files, so they hold no script, which
// could hold a password, and they need no fsync.

// A queuedRequest is a line of req.jsonl.
type queuedRequest struct {
	Sent    int         `json:"sent"` // 0 or 1; first, so that one byte marks it
	ID      string      `json:"id"`
	Session string      `json:"session"`
	Runtime runtimeKind `json:"runtime"`
	Arrived time.Time   `json:"arrived"`
	Boot    string      `json:"boot"` // a mark from before a reboot may not have reached the disk
}

const markOffset = int64(len(`{"sent":`))

// An jobOutcome is a line of res.jsonl.
type jobOutcome struct {
	ID      string      `json:"id"`
	State   jobState    `json:"state"`
	Session string      `json:"session"`
	Runtime runtimeKind `json:"runtime"`
	Arrived time.Time   `json:"arrived"`
	Timing  timing      `json:"timing,omitzero"`
	Why     string      `json:"why,omitempty"` // in cuad's words, for not_sent and unknown
}

const (
	keptOutcomes  = 1000    // and as many again whose output is uncollected
	maxTicketFile = 1 << 20 // bytes, before the gaps in req.jsonl are closed
)

// A jobQueue is the daemon's hold on both files. The daemon's mutex guards it.
type jobQueue struct {
	state    stateDir
	boot     string
	tickets  *os.File
	size     int64
	open     map[string]requestLine
	outcomes *os.File
	appended int
}

type requestLine struct {
	at   int64
	line []byte
}

// openQueue settles what an earlier daemon left, and starts with no request.
func openQueue(state stateDir) (*jobQueue, error) {
	q := &jobQueue{state: state, boot: bootID(), open: map[string]requestLine{}}
	outcomes := readLines[jobOutcome](state.outcomes())
	for _, t := range readLines[queuedRequest](state.requests()) {
		if !slices.ContainsFunc(outcomes, func(o jobOutcome) bool { return o.ID == t.ID }) {
			outcomes = append(outcomes, t.orphaned(q.boot))
		}
	}
	if err := q.rewriteOutcomes(outcomes); err != nil {
		return nil, err
	}
	return q, q.rewriteTickets()
}

// orphaned is the outcome of a request whose daemon died.
func (t queuedRequest) orphaned(boot string) jobOutcome {
	o := jobOutcome{ID: t.ID, Session: t.Session, Runtime: t.Runtime, Arrived: t.Arrived}
	if t.Sent == 0 && t.Boot == boot && boot != "" {
		o.State, o.Why = stateNotSent, "the daemon died while the job was queued"
	} else {
		o.State, o.Why = stateUnknown, "the daemon died before the job ended; "+allLost.String()
	}
	return o
}

func (q *jobQueue) add(t queuedRequest) error {
	t.Boot = q.boot
	line := jsonLine(t)
	if _, err := q.tickets.WriteAt(line, q.size); err != nil {
		return err
	}
	q.open[t.ID] = requestLine{q.size, line}
	q.size += int64(len(line))
	return nil
}

// mark must succeed before the request goes to a runtime.
func (q *jobQueue) mark(id string) error {
	s := q.open[id]
	s.line[markOffset] = '1'
	_, err := q.tickets.WriteAt([]byte{'1'}, s.at+markOffset)
	return err
}

// finish writes the outcome before it removes the request, so that a reader
// who looks at the requests first always finds one of them.
func (q *jobQueue) finish(o jobOutcome) error {
	_, err := q.outcomes.Write(freshLine(o))
	if q.appended++; q.appended >= keptOutcomes {
		err = errors.Join(err, q.rewriteOutcomes(readLines[jobOutcome](q.state.outcomes())))
	}
	s := q.open[o.ID]
	delete(q.open, o.ID)
	if q.size > maxTicketFile {
		return errors.Join(err, q.rewriteTickets())
	}
	// Blanked and written over, which costs less than cutting the file and growing it.
	if len(q.open) == 0 {
		q.size = 0
	}
	_, blankErr := q.tickets.WriteAt(bytes.Repeat([]byte{'\n'}, len(s.line)), s.at)
	return errors.Join(err, blankErr)
}

func (q *jobQueue) rewriteTickets() error {
	var all []byte
	moved := map[string]requestLine{}
	for _, id := range slices.SortedFunc(maps.Keys(q.open), func(a, b string) int { return cmp.Compare(q.open[a].at, q.open[b].at) }) {
		moved[id] = requestLine{int64(len(all)), q.open[id].line}
		all = append(all, q.open[id].line...)
	}
	if err := replaceOpen(&q.tickets, q.state.requests(), all, 0); err != nil {
		return err
	}
	q.open, q.size = moved, int64(len(all))
	return nil
}

// rewriteOutcomes keeps the newest outcomes, and drops the others' output.
func (q *jobQueue) rewriteOutcomes(outcomes []jobOutcome) error {
	q.appended = 0
	uncollected := map[string]bool{}
	files, _ := os.ReadDir(q.state.results())
	for _, file := range files {
		uncollected[file.Name()] = true
	}
	var lines [][]byte
	for _, o := range slices.Backward(outcomes) {
		if len(lines) < keptOutcomes || uncollected[o.ID] && len(lines) < 2*keptOutcomes {
			lines = append(lines, jsonLine(o))
			delete(uncollected, o.ID)
		}
	}
	slices.Reverse(lines)
	for id := range uncollected {
		q.state.forgetResult(id)
	}
	return replaceOpen(&q.outcomes, q.state.outcomes(), bytes.Join(lines, nil), os.O_APPEND)
}

// replaceOpen gives the file at path new content in one step, and leaves it open in *f.
func replaceOpen(f **os.File, path string, data []byte, flag int) error {
	next, err := os.OpenFile(path+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC|flag, 0o600)
	if err != nil {
		return err
	}
	if _, err = next.Write(data); err == nil {
		err = os.Rename(next.Name(), path)
	}
	if err != nil {
		return errors.Join(err, next.Close(), os.Remove(next.Name()))
	}
	(*f).Close()
	*f = next
	return nil
}

func (t queuedRequest) intact() bool { return isID(t.ID) && isEncodableTime(t.Arrived) }

func (o jobOutcome) intact() bool {
	return isID(o.ID) && isEncodableTime(o.Arrived) && slices.Contains([]jobState{stateCompleted, stateFailed, stateNotSent, stateUnknown}, o.State)
}

// isEncodableTime is needed because Go reads some times, such as one in the zone
// +24:00, that it then refuses to write.
func isEncodableTime(t time.Time) bool {
	_, err := t.MarshalJSON()
	return err == nil
}

// listJobs reads the queue's files, oldest job first. Open jobs are `waiting`.
func (s stateDir) listJobs() []jobOutcome {
	// In this order: tickets that are read after the daemon's death are final.
	alive := s.daemonAlive()
	tickets := readLines[queuedRequest](s.requests())
	jobs := readLines[jobOutcome](s.outcomes())
	alive = alive || s.daemonAlive()
	for _, t := range tickets {
		if slices.ContainsFunc(jobs, func(o jobOutcome) bool { return o.ID == t.ID }) {
			continue
		}
		o := t.orphaned(bootID())
		if alive {
			o.State, o.Why = stateWaiting, [2]string{"queued", "running"}[min(1, max(0, t.Sent))]
		}
		jobs = append(jobs, o)
	}
	return jobs
}

// keepResult saves output that nobody has collected.
func (s stateDir) keepResult(r *jobResult) error {
	err := writePrivate(filepath.Join(s.results(), r.ID), jsonLine(r))
	if err != nil {
		s.forgetResult(r.ID) // half of it would only fill the disk further
	}
	return err
}

func (s stateDir) forgetResult(id string) {
	if err := os.Remove(filepath.Join(s.results(), id)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		slog.Debug("cannot remove collected output", "job", id, "error", err)
	}
}

// storedResult returns what the files say of a job, or nil.
func (s stateDir) storedResult(id string) *jobResult {
	jobs := s.listJobs()
	i := slices.IndexFunc(jobs, func(o jobOutcome) bool { return o.ID == id })
	if i < 0 {
		return nil
	}
	var r jobResult
	if data, err := os.ReadFile(filepath.Join(s.results(), id)); err == nil && json.Unmarshal(data, &r) == nil {
		return &r
	}
	o := jobs[i]
	r = jobResult{ID: id, Session: o.Session, Runtime: o.Runtime, Timing: o.Timing}
	return r.conclude(o.State, cmp.Or(o.Why, "the job's output is no longer kept: it was handed out once"))
}
