package main

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

// A job as a client describes it, and its result as the daemon reports it.

const (
	// These are deadlines in milliseconds: the default of send, the default of run, and the longest, which is a day.
	defaultMS    = 120_000
	defaultRunMS = 180_000
	maxMS        = 24 * 3600 * 1000

	defaultMaxBytes = 40_000

	// maxNotes bounds the notes that a result collects from one source.
	maxNotes = 30
)

// These are reasons for which a job has to stop.
var (
	errDeadline  = errors.New("the deadline passed")
	errCancelled = errors.New("the caller cancelled it")
	errJobOver   = errors.New("the job is over")
)

func errNoJob(id string) error { return fmt.Errorf("there is no job %q; see: cuad jobs", id) }

// A scriptRequest is a job as its caller describes it.
type scriptRequest struct {
	ID         string `json:"id"`
	Code       string `json:"code"`
	Title      string `json:"title,omitempty"`
	Folder     string `json:"folder,omitempty"`
	MS         int64  `json:"ms"`
	MaxBytes   int    `json:"maxBytes,omitempty"`
	Shot       bool   `json:"shot,omitempty"`
	Background bool   `json:"background,omitempty"`
}

func (s *scriptRequest) check() error {
	switch {
	case s == nil || !isID(s.ID):
		return errors.New("the request has no script with an id")
	case strings.TrimSpace(s.Code) == "":
		return errors.New("the script is empty; try: cuad send 'nodeRepl.write(1 + 1)'")
	case len(s.Code) > maxScript:
		return fmt.Errorf("the script is %w", errScriptTooLarge)
	case s.MS < 1 || s.MS > maxMS:
		return fmt.Errorf("the deadline must be from 1 to %d milliseconds (a day)", maxMS)
	case s.MaxBytes < 0:
		return errors.New("--max-bytes must be 0 (no cut) or more")
	}
	return nil
}

// followOptions says how a caller waits for its job.
type followOptions struct {
	Prompt       promptPlace `json:"surface,omitempty"`  // The caller can ask a person there.
	Agent        bool        `json:"agent,omitempty"`    // The caller's environment is that of an agent host.
	HostTimesOut bool        `json:"hurried,omitempty"`  // An agent host would kill the caller before the deadline.
	Limit        int64       `json:"limit,omitempty"`    // The caller wants `waiting` after this many milliseconds.
	Progress     bool        `json:"progress,omitempty"` // The caller shows what the job is waiting for.
	Confirms     bool        `json:"confirms,omitempty"` // The result is kept unless the caller sends opReceived.
}

// A jobState says where a job stands.
type jobState string

const (
	stateCompleted jobState = "completed"
	stateFailed    jobState = "failed"   // The script threw an error.
	stateNotSent   jobState = "not_sent" // It is certain that the script never started.
	stateUnknown   jobState = "unknown"  // The script may have acted, and did not run to its end.
	stateWaiting   jobState = "waiting"  // The job is still open.
)

type jobResult struct {
	ID      string      `json:"id"`
	OK      bool        `json:"ok"`
	State   jobState    `json:"state"`
	Out     string      `json:"out"`
	Images  []string    `json:"images"`
	Audio   []string    `json:"audio,omitempty"`
	Session string      `json:"session"`
	Runtime runtimeKind `json:"runtime"`
	Timing  timing      `json:"timing"`
	Notes   []string    `json:"notes,omitempty"`
	Saved   string      `json:"saved,omitempty"` // If Out was cut, this file has the whole of it.
	Manual  string      `json:"manual,omitempty"`

	// receipt is set in a client that has promised to confirm the result. See settle.
	receipt func(passedOn bool)
}

// settle says whether the result has reached whoever asked for it. If it has not, it stays to be collected.
func (r *jobResult) settle(passedOn bool) {
	if r != nil && r.receipt != nil {
		r.receipt(passedOn)
	}
}

// setState sets the result's state, and adds a note that gives the reason and says what the caller should do.
// It returns r.
func (r *jobResult) setState(state jobState, why string) *jobResult {
	r.State = state
	r.OK = state == stateCompleted
	note := why
	switch state {
	case stateNotSent:
		note = "not_sent: " + why + "\nThe script never started, so it is safe to send again."
	case stateUnknown:
		note = "unknown: " + why + "\nThe script may have acted: observe first, and do not send it again."
	case stateWaiting:
		note = "waiting: job " + r.ID + " " + why + "\nCollect it with: cuad wait " + r.ID
	}
	if note != "" {
		r.Notes = append(r.Notes, note)
	}
	return r
}

// text returns the result's output, with a line for each of its files.
func (r *jobResult) text() string {
	parts := []string{r.Out}
	for _, path := range r.Images {
		parts = append(parts, "[image: "+path+"]")
	}
	for _, path := range r.Audio {
		parts = append(parts, "[audio: "+path+"]")
	}
	return joinLines(parts...)
}

type timing struct {
	Queued float64 `json:"queued_ms"`
	Run    float64 `json:"run_ms"`
	Total  float64 `json:"total_ms"`
}

// milliseconds keeps three decimals.
func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }

// A survival says what is left of a session after a script was cut short. It is empty if the script was not.
type survival string

const (
	allKept       survival = "all"
	variablesLost survival = "tabs"
	allLost       survival = "nothing"
)

func (s survival) String() string {
	switch s {
	case allKept:
		return "variables and tabs survived"
	case variablesLost:
		return "variables are lost, tabs survived"
	}
	return "variables and tabs are lost"
}
