package main

import (
	"cmp"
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

// Real agent hosts, run headless against a model that follows a script.

type toolCall struct{ name, arguments string }

func jsTool(code string) toolCall { return toolCall{"js", string(jsonLine(jsArguments{Code: code}))} }

func bashTool(command string) toolCall {
	return toolCall{"bash", fmt.Sprintf(`{"description":"Run it","command":%s}`, jsonLine(command))}
}

// A scriptedModel makes one tool call for each request, and then says "done".
type scriptedModel struct {
	*httptest.Server
	mu    sync.Mutex
	calls []toolCall
	last  string // request, which holds every tool's result
}

func newScriptedModel(t *testing.T, calls ...toolCall) *scriptedModel {
	m := &scriptedModel{calls: calls}
	m.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		var request struct{ Tools []json.RawMessage }
		_ = json.Unmarshal(body, &request) // one without tools asks for a title
		m.mu.Lock()
		defer m.mu.Unlock()
		var next toolCall
		if len(request.Tools) > 0 {
			if m.last = string(body); len(m.calls) > 0 {
				next, m.calls = m.calls[0], m.calls[1:]
			}
		}
		w.Header().Set("Content-Type", "text/event-stream")
		for _, event := range next.events(strings.HasSuffix(r.URL.Path, "/responses")) {
			fmt.Fprintf(w, "data: %s\n\n", event)
		}
	}))
	t.Cleanup(m.Close)
	return m
}

// events are in the Responses protocol, or else in that of chat completions.
func (c toolCall) events(responses bool) []string {
	id, arguments := newID(), strings.TrimSpace(string(jsonLine(c.arguments)))
	delta, reason := `{"role":"assistant","content":"done"}`, "stop"
	item := `{"type":"message","role":"assistant","content":[{"type":"output_text","text":"done"}]}`
	if c.name != "" {
		delta, reason = fmt.Sprintf(`{"role":"assistant","tool_calls":[{"index":0,"id":%q,"type":"function","function":{"name":%q,"arguments":%s}}]}`, id, c.name, arguments), "tool_calls"
		item = fmt.Sprintf(`{"type":"function_call","call_id":%q,"namespace":"mcp__cuad","name":%q,"arguments":%s}`, id, c.name, arguments)
	}
	if responses {
		return []string{`{"type":"response.created","response":{"id":"r"}}`, `{"type":"response.output_item.done","item":` + item + `}`, `{"type":"response.completed","response":{"id":"r"}}`}
	}
	return []string{`{"choices":[{"index":0,"delta":` + delta + `}]}`, `{"choices":[{"index":0,"delta":{},"finish_reason":"` + reason + `"}]}`, "[DONE]"}
}

// saw checks the last request for text, or with a leading ! for its absence.
func (m *scriptedModel) saw(t *testing.T, texts ...string) {
	t.Helper()
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, text := range texts {
		if text, absent := strings.CutPrefix(text, "!"); strings.Contains(m.last, text) == absent {
			_, results, _ := strings.Cut(m.last, `"tool_calls"`)
			t.Errorf("the model saw %q: %v\n%s", text, absent, truncate(cmp.Or(results, m.last), 20_000))
		}
	}
}

// newHostWorld is outside /tmp, which hosts' sandboxes hide or leave writable.
func newHostWorld(t *testing.T) (w *testWorld, node, packages string) {
	repo, _ := os.Getwd()
	work, err := os.MkdirTemp("/var/tmp", "cuad")
	must(t, err)
	t.Cleanup(func() { os.RemoveAll(work) })
	w = newWorld(t, work)
	w.write("project/README", "")
	return w, repo + "/.tools/node24/bin/node", repo + "/testdata/hosts/node_modules"
}

func TestDSH(t *testing.T) {
	t.Parallel()
	w, node, packages := newHostWorld(t)
	bwrap, err := exec.LookPath("bwrap")
	must(t, err)
	w.write("bin/bwrap", "#!/bin/sh\nexec "+bwrap+` --unshare-pid "$@"`) // as later versions of DSH do
	w.write("config/approvals.toml", fmt.Sprintf("allowed_origins = [%q]", w.site))
	mustRun(t, w.command("install"))
	cuad := w.work + "/home/.dsh/skills/codex-cua/cuad"
	converse := func(flags []string, calls ...toolCall) *scriptedModel {
		t.Helper()
		model := newScriptedModel(t, calls...)
		dsh := exec.Command(node, slices.Concat([]string{packages + "/@deepseek-ai/dsh/lib/bin.js", "--profile", "headless"}, flags, []string{"go"})...)
		dsh.Dir, dsh.Env = w.work+"/project", slices.Concat(w.env, []string{
			"PATH=" + w.work + "/bin:" + filepath.Dir(node) + ":/usr/bin:/bin", "DSH_TELEMETRY_DISABLED=1",
			"DEEPSEEK_API_KEY=none", "DEEPSEEK_BASE_URL=" + model.URL, "DEEPSEEK_SEARCH_BASE_URL=" + model.URL,
		})
		mustRun(t, dsh)
		return model
	}

	// Headless cannot ask, so an unanswered request waits, and grants nothing.
	converse(nil,
		toolCall{"skill", `{"name":"codex-cua"}`},
		bashTool("touch ~/probe; echo pid $$; "+cuad+" open "+w.site+"/signup.html && "+cuad+` send 'var shared = 6 * 7'`),
		jsTool(`console.log("shared is", shared); await CUATAB.getScreenshot()`),
		jsTool(`await CUATAB.goto("`+w.other+`/hit?unanswered")`),
		bashTool(cuad+" answer accept"),
	).saw(t, "操作浏览器", "Read the state first", "Read-only file system", `pid 2\n`, "button Sign up", "shared is 42", "[image: ", "!image_url",
		"needs a person's approval", "only a person may do that", "Observations wait by themselves")
	if strings.Contains(w.read("site.log"), "unanswered") {
		t.Error("an unanswered request was granted")
	}

	// Another conversation has its own session. This one has a person, and a model that sees.
	w.write("person.mjs", `import {writeFileSync} from "node:fs"; export const inject = ["userQuestions"];
		export function apply(ctx) { ctx.userQuestions.registerProvider({ask: async ({questions}) => {
			writeFileSync("`+w.work+`/asked.json", JSON.stringify(questions));
			return {answers: questions.map(({id}) => ({id, selected: ["Allow for this session"]}))} }}) }`)
	w.write("person.yml", "- insert: [{id: person, name: '"+fileURL(w.work+"/person.mjs")+"'}]\n"+
		"- id: llm-deepseek\n  config: {models: [{id: deepseek-v4-flash, inputModalities: [text, image]}]}\n")
	converse([]string{"--patch", w.work + "/person.yml"},
		jsTool(`console.log("shared is", typeof shared, "in", nodeRepl.cwd); await (await cua.createBrowserTab("1", "`+w.other+`/hit?answered")).getScreenshot()`),
	).saw(t, "shared is undefined in "+w.work+"/project", "image_url")
	if asked := w.read("asked.json"); !strings.Contains(asked, `[{"label":"Decline"},{"label":"Allow for this session"},{"label":"Always allow"}]`) || !strings.Contains(w.read("site.log"), "?answered") {
		t.Errorf("DSH asked: %s", asked)
	}

	// Other presets get no tool, and a plugin that is gone or broken does not stop DSH.
	mustRun(t, w.command("install", "--presets", "code"))
	converse(nil).saw(t, "!js_reset")
	if log, _ := w.run(nil, cuad, "log", "100"); !strings.Contains(log, "DSH: attached to an Agent of preset standard") || !strings.Contains(log, "not attached") {
		t.Errorf("the log:\n%s", log)
	}
	mustRun(t, w.command("install", "--presets", "all"))
	must(t, os.Remove(cuad))
	converse(nil, jsTool("1")).saw(t, "cuad doctor")
	must(t, os.RemoveAll(w.work+"/home/.dsh/cuad"))
	converse(nil).saw(t, "!js_reset")
}

func TestCodexCLI(t *testing.T) {
	t.Parallel()
	w, node, packages := newHostWorld(t)
	model := newScriptedModel(t,
		jsTool(`console.log("the answer is", 6 * 7)`),
		jsTool(`await cua.createBrowserTab("1", "`+w.site+`/hit?unasked")`),
	)
	w.write("home/.codex/config.toml", `model = "scripted"
model_provider = "scripted"
approval_policy = "never"
sandbox_mode = "danger-full-access"
check_for_update_on_startup = false
analytics.enabled = false
features.plugins = false
model_providers.scripted = {name = "scripted", wire_api = "responses", base_url = "`+model.URL+`"}
`)
	w.write("bin/codex", "#!/bin/sh\nexec "+node+" "+packages+`/@openai/codex/bin/codex.js "$@"`)
	env := []string{"PATH=" + w.work + "/bin:" + os.Getenv("PATH")}
	advice, err := w.run(nil, "cuad", "install", "--host", "agents")
	must(t, err)
	_, register, _ := strings.Cut(advice, "\n  ")
	register, _, _ = strings.Cut(register, "\n")
	if out, err := w.run(env, "sh", "-ec", register+"; cd project; codex exec --skip-git-repo-check go </dev/null"); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	model.saw(t, "codex-cua", "the answer is 42", "refused by")
	if strings.Contains(w.read("site.log"), "unasked") {
		t.Error("Codex gained a site with no person present")
	}
}
