package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"
	"unicode/utf8"
)

// The socket carries JSON lines. The daemon opens with a greeting, so a client
// that saw none has sent nothing. The client then writes one request, and reads
// the reply. For a job, news may come before that.
//
// A request is never an authority: it names no program, no environment, no file
// to write and no grant.

type greeting struct {
	Build    buildInfo `json:"build"`
	Stay     bool      `json:"stay"`
	Settings []string  `json:"settings"`
}

type requestOp string

const (
	opSend      requestOp = "send"
	opWait      requestOp = "wait"
	opCancel    requestOp = "cancel" // follows a send or a wait on its connection
	opCannotAsk requestOp = "pass"   // likewise: the caller turns out to have nobody to ask
	opStay      requestOp = "stay"
	opKeepAlive requestOp = "hold" // keeps the daemon up, and any session that it names, while the connection lasts
	opStatus    requestOp = "status"
	opStop      requestOp = "stop"
	opStopAll   requestOp = "stop-all"
	opRetire    requestOp = "retire" // leave, if there is no session
	opReset     requestOp = "reset"
	opEndTurn   requestOp = "end-turn"
	opClean     requestOp = "clean"
	opApps      requestOp = "apps"
	opRelease   requestOp = "release"
	opRecheck   requestOp = "look" // at answers/ and the grants
	opDecline   requestOp = "decline"
	opRevoke    requestOp = "revoke"
	opModules   requestOp = "modules"
	opHandshake requestOp = "handshake"
	opRecord    requestOp = "record"
)

// An sessionRef says which session a request means.
type sessionRef struct {
	Session string      `json:"session,omitempty" placeholder:"NAME" help:"Session to use (default: CUAD_SESSION, the host's conversation, or \"default\")."`
	Runtime runtimeKind `json:"runtime,omitempty" placeholder:"KIND" help:"auto, codex, lcu or builtin (default: CUAD_RUNTIME or the configuration)."`
	Profile string      `json:"profile,omitempty" placeholder:"NAME" help:"Browser profile that keeps its sign-ins."`
}

const maxSessionName = 200

var profileName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL\pN][\pL\pM\pN_-]{0,63}$`) })

func (t sessionRef) check() error {
	if len(t.Session) > maxSessionName || !utf8.ValidString(t.Session) || oneLine(t.Session) != t.Session {
		return fmt.Errorf("a session name is one line of text, at most %d bytes", maxSessionName)
	}
	if t.Runtime != "" {
		if err := t.Runtime.check(); err != nil {
			return err
		}
	}
	return checkProfileName(t.Profile)
}

func checkProfileName(name string) error {
	if name != "" && !profileName().MatchString(name) {
		return fmt.Errorf("profile %q is not a name: use up to 64 letters, digits, - and _", name)
	}
	return nil
}

type daemonRequest struct {
	Op requestOp `json:"op"`
	sessionRef
	Script  *scriptRequest `json:"script,omitempty"`
	Subject string         `json:"subject,omitempty"` // the job, approval, app, event or folder that op is about
	Follow  followOptions  `json:"follow,omitzero"`
}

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

// followOptions says how a caller stays with its job.
type followOptions struct {
	Prompt       promptPlace `json:"surface,omitempty"`  // where the caller can ask a person
	Agent        bool        `json:"agent,omitempty"`    // its environment is an agent host's
	HostTimesOut bool        `json:"hurried,omitempty"`  // an agent host would kill it before the deadline
	Limit        int64       `json:"limit,omitempty"`    // milliseconds after which it wants `waiting`
	Progress     bool        `json:"progress,omitempty"` // it shows what the job waits for
}

type daemonReply struct {
	// While a job is open.
	Progress string    `json:"progress,omitempty"`
	Ask      *approval `json:"ask,omitempty"`
	Left     int64     `json:"left,omitempty"` // milliseconds within which the next reply comes

	// In the last reply.
	Error   string        `json:"error,omitempty"`
	Result  *jobResult    `json:"result,omitempty"`
	Status  *daemonStatus `json:"status,omitempty"`
	Apps    []usedApp     `json:"apps,omitempty"`
	Text    []string      `json:"text,omitempty"`
	Leaving bool          `json:"leaving,omitempty"` // the daemon exits after this reply
}

// A jobState is where a job stands.
type jobState string

const (
	stateCompleted jobState = "completed"
	stateFailed    jobState = "failed"
	stateNotSent   jobState = "not_sent"
	stateUnknown   jobState = "unknown"
	stateWaiting   jobState = "waiting"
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
	Saved   string      `json:"saved,omitempty"` // the file with all of a cut Out
	Manual  string      `json:"manual,omitempty"`
}

type timing struct {
	Queued float64 `json:"queued_ms"`
	Run    float64 `json:"run_ms"`
	Total  float64 `json:"total_ms"`
}

func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }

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

// conclude sets the state, and says what that state asks of the caller.
func (r *jobResult) conclude(s jobState, why string) *jobResult {
	r.State, r.OK = s, s == stateCompleted
	switch s {
	case stateNotSent:
		why = "not_sent: " + why + "\nThe script never started, so it is safe to send again."
	case stateUnknown:
		why = "unknown: " + why + "\nThe script may have acted: observe first, and do not send it again."
	case stateWaiting:
		why = "waiting: job " + r.ID + " " + why + "\nCollect it with: cuad wait " + r.ID
	}
	if why != "" {
		r.Notes = append(r.Notes, why)
	}
	return r
}

// text is a result's output, with a line for each of its files.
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

var (
	errDeadline  = errors.New("the deadline passed")
	errCancelled = errors.New("the caller cancelled it")
	errJobOver   = errors.New("the job is over")
)

// A survival says what is left of a session after a script was cut short. It is empty if none was.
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

func errNoJob(id string) error { return fmt.Errorf("there is no job %q; see: cuad jobs", id) }

// newID names a job or an approval, with 60 random bits.
func newID() string { return strings.ToLower(rand.Text()[:12]) }

// isID holds for names that are safe as file names.
func isID(id string) bool {
	return id != "" && len(id) <= 64 && strings.Trim(id, "abcdefghijklmnopqrstuvwxyz0123456789-") == ""
}

type daemonStatus struct {
	Running   bool            `json:"running"`
	PID       int             `json:"pid,omitempty"`
	Version   string          `json:"version,omitempty"`
	Stay      bool            `json:"stay,omitempty"`
	Since     time.Time       `json:"since,omitzero"`
	StartedBy string          `json:"started_by,omitempty"`
	StateDir  string          `json:"state_dir"`
	Dialog    string          `json:"dialog,omitempty"` // the program with which it can ask a person
	Guarded   []string        `json:"guarded,omitempty"`
	Sessions  []sessionStatus `json:"sessions"`
	Pending   []approval      `json:"pending"`
}

type sessionStatus struct {
	Name    string      `json:"name"`
	Runtime runtimeKind `json:"runtime"`
	PID     int         `json:"pid,omitempty"`
	Profile string      `json:"profile,omitempty"`
	Running string      `json:"running,omitempty"`
	Queued  int         `json:"queued"`
	Grants  []string    `json:"grants,omitempty"`
}

func (s *daemonStatus) String() string {
	lifetime := "leaves with its last session"
	if s.Stay {
		lifetime = "stays until `cuad stop --all`"
	}
	return fmt.Sprintf("daemon %s, pid %d, started by %s, %s", s.Version, s.PID, s.StartedBy, lifetime)
}

// A usedApp is one that a session has used in this turn.
type usedApp struct {
	ID   string `json:"id"`
	Name string `json:"name,omitempty"`
}

func (a usedApp) named(what string) bool {
	return strings.EqualFold(a.ID, what) || strings.EqualFold(a.Name, what)
}

func describeUsedApps(apps []usedApp) []string {
	if len(apps) == 0 {
		return []string{"no app has been used in this turn"}
	}
	var lines []string
	for _, app := range apps {
		lines = append(lines, oneLine(strings.TrimSpace(app.ID+"  "+app.Name)))
	}
	return lines
}

// The events with which a turn ends.
const (
	turnStop      = "Stop"
	turnInterrupt = "Interrupt"
)

const (
	controlTimeout = 15 * time.Second // the slowest, a vendor runtime's shutdown, takes about 10 s
	replyGrace     = 1800 * time.Millisecond
	retryInterval  = 2 * time.Millisecond
)

const (
	defaultMS       = 120_000
	defaultRunMS    = 180_000
	maxMS           = 24 * 3600 * 1000
	defaultMaxBytes = 40_000
)
