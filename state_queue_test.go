package main

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// A crash cuts both files anywhere. The next daemon keeps each whole line, and calls no job not_sent that was sent.
func TestQueueSurvivesACutAtAnyByte(t *testing.T) {
	root := t.TempDir()
	checkSeeded(t, func(t *rapid.T) {
		state := stateDir(orPanic(os.MkdirTemp(root, "")))
		want := drawQueuedJobs(t, openQueueForTest(t, state))
		for _, path := range []string{state.requests(), state.outcomes()} {
			for _, id := range cutQueueFile(t, path) {
				delete(want, id)
			}
		}

		reopened := openQueueForTest(t, state)
		next := jobOutcome{ID: newID(), State: stateFailed}
		orPanic(0, reopened.add(queuedRequest{ID: next.ID}))
		orPanic(0, reopened.finish(next))
		want[next.ID] = next

		jobs := state.listJobs()
		differs := func(got jobOutcome) bool {
			return got.State != want[got.ID].State || got.Session != want[got.ID].Session
		}
		if len(jobs) != len(want) || slices.ContainsFunc(jobs, differs) {
			t.Fatalf("got %+v, want %+v", jobs, want)
		}
	})
}

func openQueueForTest(t *rapid.T, state stateDir) *jobQueue {
	queue := orPanic(openQueue(state))
	t.Cleanup(func() {
		queue.requests.Close()
		queue.outcomes.Close()
	})
	return queue
}

// drawQueuedJobs adds jobs, of which some are sent and some finish. It returns what each should be after a crash.
func drawQueuedJobs(t *rapid.T, queue *jobQueue) map[string]jobOutcome {
	states := rapid.SampledFrom([]jobState{stateNotSent, stateUnknown, stateCompleted})
	outcomes := map[string]jobOutcome{}
	for _, state := range rapid.SliceOfN(states, 1, 8).Draw(t, "states") {
		outcome := jobOutcome{ID: newID(), State: state, Session: rapid.String().Draw(t, "session")}
		orPanic(0, queue.add(queuedRequest{ID: outcome.ID, Session: outcome.Session}))
		if state != stateNotSent {
			orPanic(0, queue.mark(outcome.ID))
		}
		if state == stateCompleted {
			orPanic(0, queue.finish(outcome))
		}
		outcomes[outcome.ID] = outcome
	}
	return outcomes
}

// cutQueueFile truncates a file at any byte, and returns the jobs whose lines lost more than their newline.
func cutQueueFile(t *rapid.T, path string) (lost []string) {
	data := orPanic(os.ReadFile(path))
	cut := rapid.IntRange(0, len(data)).Draw(t, "cut")
	orPanic(0, os.Truncate(path, int64(cut)))
	end := 0
	for encoded := range bytes.Lines(data) {
		end += len(encoded)
		var record queuedRequest
		if end-1 > cut && json.Unmarshal(encoded, &record) == nil {
			lost = append(lost, record.ID)
		}
	}
	return lost
}

// Whatever stands in a queue file yields only safe ids, and hides no later line.
func FuzzQueueLines(f *testing.F) {
	f.Add(jsonLine(queuedRequest{ID: "a", Sent: 1}))
	f.Add([]byte("\n\n{\"id\":\"../a\",\"state\":\"failed\"}\n{\"id\":\"b\",\"state\":\"fai"))
	f.Add([]byte(`{"id":"a","state":"failed","arrived":"2030-01-01T00:00:00+23:00","timing":{"run_ms":1e3}}`))
	f.Add([]byte(`{"id":"a","state":"failed","arrived":"2030-01-01T00:00:00+24:00"}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		appended := appendableJSONLine(jobOutcome{ID: "last", State: stateFailed})
		outcomes := parseJSONL[jobOutcome](slices.Concat(data, appended))
		if len(outcomes) == 0 || outcomes[len(outcomes)-1].ID != "last" {
			t.Fatalf("the last line is lost: %+v", outcomes)
		}
		for _, request := range parseJSONL[queuedRequest](data) {
			outcomes = append(outcomes, request.orphaned("boot"))
		}
		for _, o := range outcomes { // Each one is written again when a daemon starts.
			if strings.ContainsAny(o.ID, "./\x00") || len(parseJSONL[jobOutcome](jsonLine(o))) != 1 {
				t.Fatalf("read %+v", o)
			}
		}
	})
}

// A rewrite of the outcomes holds up no job, and keeps the outcome of one that finishes meanwhile.
func TestJobFinishesDuringARewriteOfOutcomes(t *testing.T) {
	state := stateDir(t.TempDir())
	q := orPanic(openQueue(state))
	defer q.requests.Close()
	finish := func(id string) {
		must(t, q.add(queuedRequest{ID: id}))
		must(t, q.finish(jobOutcome{ID: id, State: stateCompleted}))
	}
	finish("before")
	must(t, q.rewriteOutcomes(func([]byte) []jobOutcome {
		finish("during")
		return nil
	}))
	defer q.outcomes.Close()
	finish("after")
	if jobs := state.listJobs(); len(jobs) != 2 || jobs[0].ID != "during" || jobs[1].ID != "after" {
		t.Errorf("got %+v, want the jobs during and after", jobs)
	}
}
