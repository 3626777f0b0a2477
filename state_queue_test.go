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

// A crash cuts both files anywhere. The next daemon keeps each whole line, and
// calls no job not_sent that was sent.
func TestQueueSurvivesACutAtAnyByte(t *testing.T) {
	root := t.TempDir()
	checkSeeded(t, func(t *rapid.T) {
		state := stateDir(orPanic(os.MkdirTemp(root, "")))
		succeed := func(err error) {
			if err != nil {
				t.Fatal(err)
			}
		}
		reopen := func() *jobQueue {
			q := orPanic(openQueue(state))
			t.Cleanup(func() {
				q.requests.Close()
				q.outcomes.Close()
			})
			return q
		}
		q := reopen()
		want := map[string]jobOutcome{}
		for _, steps := range rapid.SliceOfN(rapid.IntRange(1, 3), 1, 8).Draw(t, "steps") {
			o := jobOutcome{ID: newID(), State: stateNotSent, Session: rapid.String().Draw(t, "session")}
			succeed(q.add(queuedRequest{ID: o.ID, Session: o.Session}))
			if steps > 1 {
				o.State = stateUnknown
				succeed(q.mark(o.ID))
			}
			if steps > 2 {
				o.State = stateCompleted
				succeed(q.finish(o))
			}
			want[o.ID] = o
		}
		for _, path := range []string{state.requests(), state.outcomes()} {
			data := orPanic(os.ReadFile(path))
			cut := rapid.IntRange(0, len(data)).Draw(t, "cut")
			succeed(os.Truncate(path, int64(cut)))
			end := 0
			for line := range bytes.Lines(data) {
				var record queuedRequest
				end += len(line)
				if end-1 > cut && json.Unmarshal(line, &record) == nil {
					delete(want, record.ID)
				}
			}
		}
		q = reopen()
		next := jobOutcome{ID: newID(), State: stateFailed}
		succeed(q.add(queuedRequest{ID: next.ID}))
		succeed(q.finish(next))
		want[next.ID] = next

		jobs := state.listJobs()
		isWrong := func(o jobOutcome) bool { return o.State != want[o.ID].State || o.Session != want[o.ID].Session }
		if len(jobs) != len(want) || slices.ContainsFunc(jobs, isWrong) {
			t.Fatalf("got %+v, want %+v", jobs, want)
		}
	})
}

// Whatever stands in a queue file yields only safe ids, and hides no later line.
func FuzzQueueLines(f *testing.F) {
	f.Add(jsonLine(queuedRequest{ID: "a", Sent: 1}))
	f.Add([]byte("\n\n{\"id\":\"../a\",\"state\":\"failed\"}\n{\"id\":\"b\",\"state\":\"fai"))
	f.Add([]byte(`{"id":"a","state":"failed","arrived":"2030-01-01T00:00:00+23:00","timing":{"run_ms":1e3}}`))
	f.Add([]byte(`{"id":"a","state":"failed","arrived":"2030-01-01T00:00:00+24:00"}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		outcomes := parseLines[jobOutcome](slices.Concat(data, freshLine(jobOutcome{ID: "last", State: stateFailed})))
		if len(outcomes) == 0 || outcomes[len(outcomes)-1].ID != "last" {
			t.Fatalf("the last line is lost: %+v", outcomes)
		}
		for _, request := range parseLines[queuedRequest](data) {
			outcomes = append(outcomes, request.orphaned("boot"))
		}
		for _, o := range outcomes { // Each one is written again when a daemon starts.
			if strings.ContainsAny(o.ID, "./\x00") || len(parseLines[jobOutcome](jsonLine(o))) != 1 {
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
