package main

import (
	"crypto/rand"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"
	"unicode/utf8"
)

// The daemon's socket carries one JSON value to a line. The daemon opens with a greeting, so a client that has seen
// none knows that it has sent nothing. The client then writes one request and reads the reply. For a job, progress
// updates may come before that reply.
//
// A request never carries authority. It names no program, no environment, no file to write and no grant.
//
// A client and a daemon of different versions may meet, so the JSON names and values here must not change.

const (
	// controlTimeout is how long a client waits for a request that is not a job.
	// The slowest of them, the shutdown of a vendor's runtime, takes about 10 s.
	controlTimeout = 15 * time.Second

	// replyGrace is how long after a job's deadline a client still waits for its result.
	replyGrace = 1800 * time.Millisecond

	// retryInterval separates two tries at something that is expected to work within moments.
	retryInterval = 2 * time.Millisecond
)

type greeting struct {
	Build    buildInfo      `json:"build"`
	Stay     bool           `json:"stay"`
	Settings []string       `json:"settings"`        // These are the daemon's launchSettings.
	Proxy    *proxySettings `json:"proxy,omitempty"` // The first release does not tell it.
}

// A requestOp says what a request asks for.
type requestOp string

// These requests are about a job.
const (
	opSend requestOp = "send"
	opWait requestOp = "wait"

	// These may follow a send or a wait on its connection.
	opCancel    requestOp = "cancel"
	opCannotAsk requestOp = "pass"     // The caller has found that it has nobody to ask.
	opReceived  requestOp = "received" // The caller has passed the result on, so it need not be kept.
)

// These requests are about the daemon.
const (
	opStatus    requestOp = "status"
	opStay      requestOp = "stay"
	opKeepAlive requestOp = "hold" // The daemon stays while the connection lasts, and the named session ends with it.
	opStopAll   requestOp = "stop-all"
	opRetire    requestOp = "retire" // The daemon exits if it has no session.
	opClean     requestOp = "clean"
	opRecord    requestOp = "record" // The subject goes to the audit log of agent hosts.
)

// These requests are about the sessions that they name.
const (
	opStop      requestOp = "stop"
	opReset     requestOp = "reset"
	opEndTurn   requestOp = "end-turn"
	opApps      requestOp = "apps"
	opRelease   requestOp = "release"
	opModules   requestOp = "modules"
	opHandshake requestOp = "handshake"
)

// These requests are about approvals.
const (
	opRecheck requestOp = "look" // The daemon reads answers/ and the grants again.
	opDecline requestOp = "decline"
	opRevoke  requestOp = "revoke"
)

// These are the subjects of opEndTurn. They are the names that agent hosts give to the events.
const (
	turnStop         = "Stop"
	turnSubagentStop = "SubagentStop"
	turnInterrupt    = "Interrupt"
)

type daemonRequest struct {
	Op requestOp `json:"op"`
	sessionRef
	Script  *scriptRequest `json:"script,omitempty"`
	Subject string         `json:"subject,omitempty"` // It names a job, approval, app, grant, event or folder.
	Follow  followOptions  `json:"follow,omitzero"`
}

type daemonReply struct {
	// A progress update on an open job has these.
	Progress string    `json:"progress,omitempty"`
	Ask      *approval `json:"ask,omitempty"`
	Left     int64     `json:"left,omitempty"` // The next reply comes within this many milliseconds.

	// The last reply has these.
	Error   string        `json:"error,omitempty"`
	Result  *jobResult    `json:"result,omitempty"`
	Status  *daemonStatus `json:"status,omitempty"`
	Apps    []usedApp     `json:"apps,omitempty"`
	Text    []string      `json:"text,omitempty"`
	Leaving bool          `json:"leaving,omitempty"` // The daemon exits after this reply.
}

// A sessionRef says which session a request means. Its fields are also the command line's global flags.
//
//nolint:lll // A struct tag cannot be split over lines.
type sessionRef struct {
	Session string      `json:"session,omitempty" placeholder:"NAME" help:"Session to use (default: CUAD_SESSION, the host's conversation, or \"default\")."`
	Runtime runtimeKind `json:"runtime,omitempty" placeholder:"KIND" help:"auto, codex, lcu or builtin (default: CUAD_RUNTIME or the configuration)."`
	Profile string      `json:"profile,omitempty" placeholder:"NAME" help:"Browser profile that keeps its sign-ins."`
}

const maxSessionName = 200

func (ref sessionRef) check() error {
	if len(ref.Session) > maxSessionName || !utf8.ValidString(ref.Session) || oneLine(ref.Session) != ref.Session {
		return fmt.Errorf("a session name is one line of text, at most %d bytes", maxSessionName)
	}
	if ref.Runtime != "" {
		if err := ref.Runtime.check(); err != nil {
			return err
		}
	}
	return checkProfileName(ref.Profile)
}

// profileNamePattern is compiled on first use, because most commands name no profile.
var profileNamePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[\pL\pN][\pL\pM\pN_-]{0,63}$`)
})

func checkProfileName(name string) error {
	if name != "" && !profileNamePattern().MatchString(name) {
		return fmt.Errorf("profile %q is not a name: use up to 64 letters, digits, - and _", name)
	}
	return nil
}

const (
	newIDLength = 12 // Each character has 5 random bits.
	maxIDLength = 64
)

// newID returns a random name for a job, an approval or a file.
func newID() string { return strings.ToLower(rand.Text()[:newIDLength]) }

// isID reports whether id is safe to use as the name of a file.
func isID(id string) bool {
	const alphabet = "abcdefghijklmnopqrstuvwxyz0123456789-"
	return id != "" && len(id) <= maxIDLength && strings.Trim(id, alphabet) == ""
}
