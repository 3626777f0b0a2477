package main

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
)

func (w *testWorld) drivesAPage(binary string) {
	w.t.Helper()
	w.allowSites()
	if out, err := w.run(nil, binary, "open", w.site+"/signup.html"); err != nil || !strings.Contains(out, "button Sign up") {
		w.t.Errorf("%v\n%s", err, out)
	}
}

func TestRelease(t *testing.T) {
	t.Parallel()
	w := newWorld(t, t.TempDir())
	dist, platform := t.TempDir(), runtime.GOOS+"-"+runtime.GOARCH
	server := httptest.NewServer(http.FileServer(http.Dir(dist)))
	defer server.Close()
	mustRun(t, exec.Command("make", "dist", "DIST="+dist, "TARGETS="+platform, "RELEASE_URL="+server.URL, "VERSION=v9.9.9"))
	binary, installed := filepath.Join(dist, "cuad-"+platform), w.work+"/home/.local/bin/cuad"
	if info, err := os.Stat(binary); err != nil || info.Size() > 25e6 {
		t.Errorf("the binary is over 25 MB, or missing: %v", err)
	}

	script, err := os.ReadFile(dist + "/install.sh")
	must(t, err)
	for cut := len(script) - 3; cut > 0; cut -= 1 + (len(script)-cut)/4 {
		_, _ = w.run(nil, "sh", "-c", string(script[:cut])) // mostly a syntax error
		if exists(w.work + "/home/.local") {
			t.Fatalf("the script acted when cut at byte %d", cut)
		}
	}
	out, err := w.run(nil, "sh", "-c", string(script))
	if err != nil || !strings.Contains(out, "is not on your PATH") || !exists(w.work+"/home/.dsh/skills/codex-cua/SKILL.md") {
		t.Fatalf("%v\n%s", err, out)
	}
	w.drivesAPage(installed)

	must(t, os.Truncate(binary, 1000))
	if out, err := w.run(nil, "sh", "-c", string(script)); err == nil || !strings.Contains(out, "does not match its checksum") {
		t.Errorf("a damaged download: %v\n%s", err, out)
	}
	if out, _ := w.run([]string{"CUAD_RELEASE_URL=" + server.URL + "/elsewhere"}, "sh", "-c", string(script)); !strings.Contains(out, "cannot download "+server.URL+"/elsewhere") {
		t.Errorf("another address:\n%s", out)
	}
	left, _ := os.ReadDir(filepath.Dir(installed))
	if out, _ := w.run(nil, installed, "--version"); out != "cuad v9.9.9\n" || len(left) != 1 {
		t.Errorf("after the failures: %q, and %v", out, left)
	}
}

func TestGoInstallFromAClone(t *testing.T) {
	t.Parallel()
	w := newWorld(t, t.TempDir())
	repo, _ := os.Getwd()
	mustRun(t, exec.Command("git", "clone", "--quiet", fileURL(repo), w.work+"/clone"))
	install := exec.Command("go", "install", "-trimpath", ".")
	install.Dir, install.Env = w.work+"/clone", append(os.Environ(), "CGO_ENABLED=0", "GOBIN="+w.work+"/bin")
	mustRun(t, install)
	must(t, os.RemoveAll(install.Dir))
	w.drivesAPage(w.work + "/bin/cuad")
}

// Each example of the installed skill runs, with nothing of cuad's on PATH.
func TestSkillExamples(t *testing.T) {
	t.Parallel()
	w := newWorld(t, t.TempDir())
	repo, _ := os.Getwd()
	app, err := layOutCodexApp(w.work+"/ChatGPT.app", "26.1013.5", repo)
	must(t, err)
	w.env = append(w.env, "CUA_RUNTIME_DIR="+string(app), "CUAD_RUNTIME=builtin", "DSH_HOME="+w.work+"/it's 中文")
	w.write("config/approvals.toml", `allow_localhost = true`+"\n"+`allowed_apps = ["com.apple.TextEdit"]`)
	mustRun(t, w.command("install"))
	examples, skill := 0, w.work+"/it's 中文/skills/codex-cua/"
	for _, name := range []string{"SKILL.md", "references/api.md", "references/pitfalls.md", "references/protocol.md"} {
		page, err := os.ReadFile(skill + name)
		must(t, err)
		for _, block := range regexp.MustCompile("(?s)```(\\w+)\n(.*?)```").FindAllStringSubmatch(string(page), -1) {
			code := strings.ReplaceAll(block[2], "https://example.com", w.site+"/signup.html")
			program, args := "sh", []string{"-ec", code}
			if block[1] == "js" {
				program, args = skill+"cuad", []string{"send", code}
			}
			if strings.Contains(code, "getApp") {
				args = append(args, "--runtime=codex")
			}
			if out, err := w.run([]string{"PATH=/usr/bin:/bin"}, program, args...); err != nil {
				t.Errorf("%s:\n%s\n%v\n%s", name, code, err, out)
			}
			examples++
		}
	}
	if examples < 10 {
		t.Errorf("only %d examples were found", examples)
	}
	text := []rune(skillPage("SKILL.md", "/Users/somebody/.dsh/skills/codex-cua/cuad"))
	description := regexp.MustCompile(`(?m)^description: "([^"]*)"$`).FindStringSubmatch(string(text))
	if len(text) >= 7500 || len([]rune(description[1])) > 500 || len(builtinManual()) >= 3000 {
		t.Errorf("too long: the skill has %d characters, its description %d, the manual %d bytes", len(text), len([]rune(description[1])), len(builtinManual()))
	}
}
