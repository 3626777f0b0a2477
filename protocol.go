package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"regexp"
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
	Build    build    `json:"build"`
	Stay     bool     `json:"stay"`
	Settings []string `json:"settings"`
}

type op string

const (
	opSend      op = "send"
	opWait      op = "wait"
	opCancel    op = "cancel" // follows a send or a wait on its connection
	opPass      op = "pass"   // likewise: the caller turns out to have nobody to ask
	opStay      op = "stay"
	opHold      op = "hold" // keeps the daemon up, and any session that it names, while the connection lasts
	opStatus    op = "status"
	opStop      op = "stop"
	opStopAll   op = "stop-all"
	opRetire    op = "retire" // leave, if there is no session
	opReset     op = "reset"
	opEndTurn   op = "end-turn"
	opClean     op = "clean"
	opApps      op = "apps"
	opRelease   op = "release"
	opLook      op = "look" // at answers/ and the grants
	opDecline   op = "decline"
	opRevoke    op = "revoke"
	opModules   op = "modules"
	opHandshake op = "handshake"
	opRecord    op = "record"
)

// An addressee says which session a request means.
type addressee struct {
	Session string      `json:"session,omitempty" placeholder:"NAME" help:"Session to use (default: CUAD_SESSION, the host's conversation, or \"default\")."`
	Runtime runtimeKind `json:"runtime,omitempty" placeholder:"KIND" help:"auto, codex, lcu or builtin (default: CUAD_RUNTIME or the configuration)."`
	Profile string      `json:"profile,omitempty" placeholder:"NAME" help:"Browser profile that keeps its sign-ins."`
}

const maxSessionName = 200

var profileName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL\pN][\pL\pM\pN_-]{0,63}$`) })

func (t addressee) check() error {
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

type request struct {
	Op op `json:"op"`
	addressee
	Script  *script `json:"script,omitempty"`
	Subject string  `json:"subject,omitempty"` // the job, approval, app, event or folder that op is about
	Follow  follow  `json:"follow,omitzero"`
}

// A script is a job as its caller describes it.
type script struct {
	ID         string `json:"id"`
	Code       string `json:"code"`
	Title      string `json:"title,omitempty"`
	Folder     string `json:"folder,omitempty"`
	MS         int64  `json:"ms"`
	MaxBytes   int    `json:"maxBytes,omitempty"`
	Shot       bool   `json:"shot,omitempty"`
	Background bool   `json:"background,omitempty"`
}

// follow says how a caller stays with its job.
type follow struct {
	Surface  surface `json:"surface,omitempty"`  // where the caller can ask a person
	Agent    bool    `json:"agent,omitempty"`    // its environment is an agent host's
	Hurried  bool    `json:"hurried,omitempty"`  // an agent host would kill it before the deadline
	Limit    int64   `json:"limit,omitempty"`    // milliseconds after which it wants `waiting`
	Progress bool    `json:"progress,omitempty"` // it shows what the job waits for
}

type reply struct {
	// While a job is open.
	Progress string    `json:"progress,omitempty"`
	Ask      *approval `json:"ask,omitempty"`
	Left     int64     `json:"left,omitempty"` // milliseconds within which the next reply comes

	// In the last reply.
	Error   string    `json:"error,omitempty"`
	Result  *result   `json:"result,omitempty"`
	Status  *status   `json:"status,omitempty"`
	Apps    []heldApp `json:"apps,omitempty"`
	Text    []string  `json:"text,omitempty"`
	Leaving bool      `json:"leaving,omitempty"` // the daemon exits after this reply
}

// A state is where a job stands.
type state string

const (
	stateCompleted state = "completed"
	stateFailed    state = "failed"
	stateNotSent   state = "not_sent"
	stateUnknown   state = "unknown"
	stateWaiting   state = "waiting"
)

type result struct {
	ID      string      `json:"id"`
	OK      bool        `json:"ok"`
	State   state       `json:"state"`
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

// A wire is one end of a socket connection.
type wire struct {
	*net.UnixConn
	lines *bufio.Scanner
}

const (
	maxRequestLine = 6*maxScript + 1<<16 // JSON writes a byte in at most six
	maxReplyLine   = 6*maxRuntimeMessage + 1<<16
)

func newWire(conn *net.UnixConn, maxLine int) *wire {
	return &wire{conn, scanLines(conn, maxLine)}
}

func (w *wire) write(v any) error {
	return writeJSON(w, v)
}

func (w *wire) read(v any) error {
	if !w.lines.Scan() {
		return errors.Join(io.EOF, w.lines.Err())
	}
	return json.Unmarshal(w.lines.Bytes(), v)
}

// maxSocketPath is what macOS allows, and a little less than Linux does.
const maxSocketPath = 103

var workingFolder sync.Mutex

// atSocket calls use with an address for the socket at path. A path that is too
// long for an address is reached from its own folder.
func atSocket[T any](path string, use func(*net.UnixAddr) (T, error)) (T, error) {
	if len(path) <= maxSocketPath {
		return use(&net.UnixAddr{Net: "unix", Name: path})
	}
	workingFolder.Lock()
	defer workingFolder.Unlock()
	if back, err := os.Open("."); err == nil {
		defer back.Close()
		defer back.Chdir() //nolint:errcheck // the folder is open, so it can be entered
	}
	if err := os.Chdir(filepath.Dir(path)); err != nil {
		return *new(T), err
	}
	return use(&net.UnixAddr{Net: "unix", Name: filepath.Base(path)})
}

func dialSocket(path string) (*net.UnixConn, error) {
	return atSocket(path, func(addr *net.UnixAddr) (*net.UnixConn, error) { return net.DialUnix("unix", nil, addr) })
}
