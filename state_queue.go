package main

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"log/slog"
	"maps"
	"math"
	"os"
	"slices"
	"sync"
)

// A job runs at most once. It has a line in req.jsonl from its arrival. The daemon marks that line before it sends
// the job to a runtime, and moves it to res.jsonl when the job has an outcome. After a crash, a job with no mark
// never ran, so it is `not_sent`. Any other may have run, so it is `unknown`. Nothing is ever run from these files,
// so they need no fsync.

const (
	// sentMarkOffset is where the value of Sent stands in a queuedRequest's line.
	sentMarkOffset = int64(len(`{"sent":`))

	// keptOutcomes is how many outcomes stay on record. As many again may stay because their output is uncollected.
	keptOutcomes = 1000

	// maxRequestsFile is the size in bytes at which the gaps in req.jsonl are closed.
	maxRequestsFile = 1 << 20
)

// A jobQueue is the daemon's writer of both files. The daemon calls add, mark and finish under its own mutex, so
// they make only small writes to open files, apart from closing the gaps in a req.jsonl that is never empty.
type jobQueue struct {
	state stateDir
	boot  string

	// rewriting is held for a whole rewrite of res.jsonl. Only another rewrite needs it.
	rewriting sync.Mutex

	mu           sync.Mutex
	requests     *os.File
	requestsSize int64
	open         map[string]requestLine
	outcomes     *os.File // It is replaced only while both mutexes are held.
	appended     int      // This many outcomes were added since the last rewrite began.
}

// A requestLine is an open job's line in req.jsonl.
type requestLine struct {
	offset int64
	line   []byte
}

// openQueue gives an outcome to each job that an earlier daemon left open, and starts with no open job.
func openQueue(state stateDir) (*jobQueue, error) {
	q := &jobQueue{state: state, boot: bootID(), open: map[string]requestLine{}}
	outcomes := readJSONL[jobOutcome](state.outcomes())
	for _, request := range readJSONL[queuedRequest](state.requests()) {
		if indexOfOutcome(outcomes, request.ID) < 0 {
			outcomes = append(outcomes, request.orphaned(q.boot))
		}
	}
	replacement, err := q.writeNewestOutcomes(outcomes, q.uncollectedJobs())
	if err != nil {
		return nil, err
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if err := replacement.install(&q.outcomes, nil); err != nil {
		return nil, err
	}
	return q, q.rewriteRequestsLocked()
}

// add records a job that has arrived.
func (q *jobQueue) add(request queuedRequest) error {
	request.Boot = q.boot
	line := jsonLine(request)
	q.mu.Lock()
	defer q.mu.Unlock()
	if _, err := q.requests.WriteAt(line, q.requestsSize); err != nil {
		return err
	}
	q.open[request.ID] = requestLine{offset: q.requestsSize, line: line}
	q.requestsSize += int64(len(line))
	return nil
}

// mark records that a job is about to be sent. The job must not go to a runtime unless this succeeds.
func (q *jobQueue) mark(id string) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	request := q.open[id]
	request.line[sentMarkOffset] = '1'
	_, err := q.requests.WriteAt([]byte{'1'}, request.offset+sentMarkOffset)
	return err
}

// finish writes a job's outcome before it removes the request, so that a reader who reads the requests first is
// sure to find one of the two.
func (q *jobQueue) finish(outcome jobOutcome) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	_, err := q.outcomes.Write(appendableJSONLine(outcome))
	q.appended++
	if q.appended >= keptOutcomes {
		q.appended = 0
		go q.trimOutcomes()
	}
	return errors.Join(err, q.removeRequestLocked(outcome.ID))
}

// removeRequestLocked blanks a request's line. Once no job is open, the next request is written over the blanks,
// which costs less than cutting the file and growing it again.
func (q *jobQueue) removeRequestLocked(id string) error {
	request := q.open[id]
	delete(q.open, id)
	if q.requestsSize > maxRequestsFile {
		return q.rewriteRequestsLocked()
	}
	if len(q.open) == 0 {
		q.requestsSize = 0
	}
	_, err := q.requests.WriteAt(bytes.Repeat([]byte{'\n'}, len(request.line)), request.offset)
	return err
}

// rewriteRequestsLocked replaces req.jsonl with a file that has the open jobs in their order, and no gaps.
func (q *jobQueue) rewriteRequestsLocked() error {
	byOffset := func(a, b string) int { return cmp.Compare(q.open[a].offset, q.open[b].offset) }
	var content []byte
	moved := map[string]requestLine{}
	for _, id := range slices.SortedFunc(maps.Keys(q.open), byOffset) {
		line := q.open[id].line
		moved[id] = requestLine{offset: int64(len(content)), line: line}
		content = append(content, line...)
	}
	replacement, err := newFileReplacement(q.state.requests(), os.O_WRONLY, content)
	if err != nil {
		return err
	}
	if err := replacement.install(&q.requests, nil); err != nil {
		return err
	}
	q.open = moved
	q.requestsSize = int64(len(content))
	return nil
}

// trimOutcomes drops the oldest outcomes, and their output.
func (q *jobQueue) trimOutcomes() {
	if err := q.rewriteOutcomes(parseJSONL[jobOutcome]); err != nil {
		slog.Error("cannot drop the oldest jobs from the record", "error", err)
	}
}

// dropOutcomes drops every outcome, and all output that is uncollected.
func (q *jobQueue) dropOutcomes() error {
	return q.rewriteOutcomes(func([]byte) []jobOutcome { return nil })
}

// rewriteOutcomes replaces res.jsonl with the newest of the outcomes that choose finds in its content. Jobs go on
// finishing meanwhile, and their outcomes are carried over to the new file at the end.
func (q *jobQueue) rewriteOutcomes(choose func(content []byte) []jobOutcome) error {
	q.rewriting.Lock()
	defer q.rewriting.Unlock()
	// A job's output is saved after its outcome, so the outcome of every job in this list is in what is read next.
	uncollected := q.uncollectedJobs()
	content, err := readFrom(q.outcomes, 0)
	if err != nil {
		return err
	}
	content = content[:bytes.LastIndexByte(content, '\n')+1] // The last line may be only partly written.
	replacement, err := q.writeNewestOutcomes(choose(content), uncollected)
	if err != nil {
		return err
	}

	q.mu.Lock()
	defer q.mu.Unlock()
	addedSince, err := readFrom(q.outcomes, int64(len(content)))
	if err != nil {
		return replacement.discard(err)
	}
	return replacement.install(&q.outcomes, addedSince)
}

func readFrom(file *os.File, offset int64) ([]byte, error) {
	return io.ReadAll(io.NewSectionReader(file, offset, math.MaxInt64-offset))
}

// uncollectedJobs returns the ids of the jobs whose output is in a file.
func (q *jobQueue) uncollectedJobs() map[string]bool {
	ids := map[string]bool{}
	files, _ := os.ReadDir(q.state.results()) // The folder does not exist until a result has been saved.
	for _, file := range files {
		ids[file.Name()] = true
	}
	return ids
}

// writeNewestOutcomes prepares the next res.jsonl. It first removes the output of the jobs that do not stay on
// record, which makes room on a full disk.
func (q *jobQueue) writeNewestOutcomes(outcomes []jobOutcome, uncollected map[string]bool) (fileReplacement, error) {
	var lines [][]byte
	dropped := maps.Clone(uncollected)
	for _, outcome := range slices.Backward(outcomes) {
		if len(lines) < keptOutcomes || uncollected[outcome.ID] && len(lines) < 2*keptOutcomes {
			lines = append(lines, jsonLine(outcome))
			delete(dropped, outcome.ID)
		}
	}
	slices.Reverse(lines)
	for id := range dropped {
		q.state.forgetResult(id)
	}
	return newFileReplacement(q.state.outcomes(), os.O_RDWR|os.O_APPEND, bytes.Join(lines, nil))
}

// A fileReplacement is an open file that is to take the place of the one at path, and to stay open after that.
type fileReplacement struct {
	path string
	file *os.File
}

func newFileReplacement(path string, openFlags int, content []byte) (fileReplacement, error) {
	file, err := os.OpenFile(path+".new", openFlags|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return fileReplacement{}, err
	}
	replacement := fileReplacement{path: path, file: file}
	if _, err := file.Write(content); err != nil {
		return fileReplacement{}, replacement.discard(err)
	}
	return replacement, nil
}

// install appends the last of the content, and gives the file its place in one step. It then closes *current,
// which may be nil, and leaves the new file there.
func (r fileReplacement) install(current **os.File, last []byte) error {
	if _, err := r.file.Write(last); err != nil {
		return r.discard(err)
	}
	if err := os.Rename(r.file.Name(), r.path); err != nil {
		return r.discard(err)
	}
	(*current).Close()
	*current = r.file
	return nil
}

// discard removes the file after a failure, and returns that failure.
func (r fileReplacement) discard(cause error) error {
	return errors.Join(cause, r.file.Close(), os.Remove(r.file.Name()))
}
