package main

// These tests run real agent hosts, headless, against a model that follows a script.

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

// `make test` installs these.
const (
	hostNode     = ".tools/node24/bin/node"
	hostPackages = "testdata/hosts/node_modules"
)

// A toolCall is a model's turn. One without a name is the final answer, "done".
type toolCall struct{ name, arguments string }

func jsTool(code string) toolCall { return toolCall{"js", string(jsonLine(jsArguments{Code: code}))} }

func bashTool(command string) toolCall {
	return toolCall{"bash", fmt.Sprintf(`{"description":"Run it","command":%s}`, jsonLine(command))}
}

// A scriptedModel makes one tool call for each request, and then says "done".
type scriptedModel struct {
	url string

	mu          sync.Mutex
	calls       []toolCall
	lastRequest string // It holds the result of every tool call so far.
}

func newScriptedModel(t *testing.T, calls ...toolCall) *scriptedModel {
	model := &scriptedModel{calls: calls}
	server := httptest.NewServer(model)
	t.Cleanup(server.Close)
	model.url = server.URL
	return model
}

func (m *scriptedModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	turn := m.nextTurn(body)
	events := turn.chatEvents()
	if strings.HasSuffix(r.URL.Path, "/responses") {
		events = turn.responsesEvents()
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events {
		fmt.Fprintf(w, "data: %s\n\n", event)
	}
}

func (m *scriptedModel) nextTurn(body []byte) toolCall {
	var request struct{ Tools []json.RawMessage }
	if json.Unmarshal(body, &request) != nil || len(request.Tools) == 0 {
		return toolCall{} // A request without tools asks for the conversation's title.
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.lastRequest = string(body)
	if len(m.calls) == 0 {
		return toolCall{}
	}
	next := m.calls[0]
	m.calls = m.calls[1:]
	return next
}

func (c toolCall) quotedArguments() string { return strings.TrimSpace(string(jsonLine(c.arguments))) }

// chatEvents are the turn in the protocol of chat completions.
func (c toolCall) chatEvents() []string {
	delta := `{"role":"assistant","content":"done"}`
	reason := "stop"
	if c.name != "" {
		function := fmt.Sprintf(`{"name":%q,"arguments":%s}`, c.name, c.quotedArguments())
		use := fmt.Sprintf(`{"index":0,"id":%q,"type":"function","function":%s}`, newID(), function)
		delta = `{"role":"assistant","tool_calls":[` + use + `]}`
		reason = "tool_calls"
	}
	return []string{
		`{"choices":[{"index":0,"delta":` + delta + `}]}`,
		`{"choices":[{"index":0,"delta":{},"finish_reason":"` + reason + `"}]}`,
		"[DONE]",
	}
}

// responsesEvents are the turn in the Responses protocol.
func (c toolCall) responsesEvents() []string {
	item := `{"type":"message","role":"assistant","content":[{"type":"output_text","text":"done"}]}`
	if c.name != "" {
		const format = `{"type":"function_call","call_id":%q,"namespace":"mcp__cuad","name":%q,"arguments":%s}`
		item = fmt.Sprintf(format, newID(), c.name, c.quotedArguments())
	}
	return []string{
		`{"type":"response.created","response":{"id":"r"}}`,
		`{"type":"response.output_item.done","item":` + item + `}`,
		`{"type":"response.completed","response":{"id":"r"}}`,
	}
}

// saw checks that the last request has each phrase, and none of those that start with "!".
func (m *scriptedModel) saw(t *testing.T, phrases ...string) {
	t.Helper()
	m.mu.Lock()
	defer m.mu.Unlock()
	shown := m.lastRequest
	if _, results, found := strings.Cut(shown, `"tool_calls"`); found {
		shown = results // The host's own prompt is long, and of no interest.
	}
	for _, want := range phrases {
		phrase, absent := strings.CutPrefix(want, "!")
		if strings.Contains(m.lastRequest, phrase) == absent {
			t.Errorf("want %q in what the model saw:\n%s", want, truncate(shown, 20_000))
		}
	}
}

// newHostWorld is outside /tmp, which hosts' sandboxes hide or leave writable.
func newHostWorld(t *testing.T) *testWorld {
	needs(t, "node")
	t.Parallel()
	folder, err := os.MkdirTemp("/var/tmp", "cuad")
	must(t, err)
	t.Cleanup(func() { os.RemoveAll(folder) })
	w := newWorld(t, folder)
	w.write("project/README", "")
	return w
}

// converseInDSH runs one conversation of DSH, in which the model makes the calls.
func (w *testWorld) converseInDSH(t *testing.T, flags []string, calls ...toolCall) *scriptedModel {
	t.Helper()
	model := newScriptedModel(t, calls...)
	program := inRepo(hostPackages + "/@deepseek-ai/dsh/lib/bin.js")
	args := slices.Concat([]string{program, "--profile", "headless"}, flags, []string{"go"})
	dsh := exec.Command(inRepo(hostNode), args...)
	dsh.Dir = w.work + "/project"
	dsh.Env = slices.Concat(w.env, []string{
		"PATH=" + w.work + "/bin:" + filepath.Dir(inRepo(hostNode)) + ":/usr/bin:/bin",
		"DSH_TELEMETRY_DISABLED=1",
		"DEEPSEEK_API_KEY=none",
		"DEEPSEEK_BASE_URL=" + model.url,
		"DEEPSEEK_SEARCH_BASE_URL=" + model.url,
	})
	mustRun(t, dsh)
	return model
}

func TestDSH(t *testing.T) {
	w := newHostWorld(t)
	w.load("dsh")
	// Later versions of DSH hide the other processes like this.
	w.write("bin/bwrap", "#!/bin/sh\nexec "+orPanic(exec.LookPath("bwrap"))+` --unshare-pid "$@"`)
	w.succeeds(t, "install")
	cuad := w.work + "/home/.dsh/skills/codex-cua/cuad"

	// Headless DSH cannot ask, so a request waits unanswered, and grants nothing.
	const inSandbox = "touch ~/probe; echo pid $$; %[1]s open %[2]s/signup.html && %[1]s send 'var shared = 6 * 7'"
	model := w.converseInDSH(t, nil,
		toolCall{"skill", `{"name":"codex-cua"}`},
		bashTool(fmt.Sprintf(inSandbox, cuad, w.site)),
		jsTool(`console.log("shared is", shared); await CUATAB.getScreenshot()`),
		jsTool(`await CUATAB.goto("`+w.other+`/hit?unanswered")`),
		bashTool(cuad+" answer accept"),
	)
	model.saw(t, "操作浏览器", "Read the state first", "Observations wait by themselves")
	model.saw(t, "Read-only file system", `pid 2\n`, "button Sign up")
	model.saw(t, "shared is 42", "[image: ", "!image_url")
	model.saw(t, "needs a person's approval", "only a person may do that")
	w.expect(t, w.siteLog(), "!unanswered")

	// Another conversation has its own session. This one has a person, and a model that sees images.
	model = w.converseInDSH(t, []string{"--patch", w.work + "/person.yml"}, jsTool(w.script("second_conversation.js")))
	model.saw(t, "shared is undefined in "+w.work+"/project", "image_url")
	w.expect(t, w.read("asked.json"),
		`\[{"label":"Decline"},{"label":"Allow for this session"},{"label":"Always allow"}\]`)
	w.expect(t, w.siteLog(), `\?answered`)

	// Other presets get no tool.
	w.succeeds(t, "install", "--presets", "code")
	w.converseInDSH(t, nil).saw(t, "!js_reset")
	w.expect(t, w.mustRun(t, nil, cuad, "log", "100"), "DSH: attached to an Agent of preset standard", "not attached")

	// A plugin that is broken, or gone, does not stop DSH.
	w.succeeds(t, "install", "--presets", "all")
	must(t, os.Remove(cuad))
	w.converseInDSH(t, nil, jsTool("1")).saw(t, "cuad doctor")
	must(t, os.RemoveAll(w.work+"/home/.dsh/cuad"))
	w.converseInDSH(t, nil).saw(t, "!js_reset")
}

func TestCodexCLI(t *testing.T) {
	w := newHostWorld(t)
	model := newScriptedModel(t,
		jsTool(`console.log("the answer is", 6 * 7)`),
		jsTool(`await cua.createBrowserTab("1", "`+w.site+`/hit?unasked")`),
	)
	w.placeholders = []string{"$MODEL", model.url}
	w.load("codex_cli")
	program := inRepo(hostPackages + "/@openai/codex/bin/codex.js")
	w.write("bin/codex", "#!/bin/sh\nexec "+inRepo(hostNode)+" "+program+` "$@"`)

	// The indented line of install's advice is the command that registers the server.
	_, register, _ := strings.Cut(w.succeeds(t, "install", "--host", "agents"), "\n  ")
	register, _, _ = strings.Cut(register, "\n")
	env := []string{"PATH=" + w.work + "/bin:" + os.Getenv("PATH")}
	w.mustRun(t, env, "sh", "-ec", register+"; cd project; codex exec --skip-git-repo-check go </dev/null")

	// With no person present, Codex gains no site.
	model.saw(t, "codex-cua", "the answer is 42", "refused by")
	w.expect(t, w.siteLog(), "!unasked")
}
