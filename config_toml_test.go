package main

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"
)

func TestSettingsErrorsNameTheLineAndTheSpelling(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("CUAD_CONFIG_DIR", dir)
	for _, c := range []struct{ file, text, want string }{
		{"config.toml", `runtme = "auto"`, `2: unknown key "runtme"; did you mean "runtime"`},
		{"config.toml", "headless = true", `2: unknown key "headless"; did you mean "browser.headless"`},
		{"config.toml", "[browsers]\npath = ''", `2: unknown key "browsers"; did you mean "browser"`},
		{"config.toml", "[browser]\nheadless = 'no'", `3: browser.headless must be true or false`},
		{"config.toml", "[browser]\nheadless = False", `3: browser.headless must be true or false`},
		{"config.toml", "[browser]\nargs = '--x'", `3: browser.args must be a list`},
		{"config.toml", "[browser]\nargs = [1]", `3: browser.args must be a list`},
		{"config.toml", "browser = 'chrome'", `2: browser must be a section`},
		{"config.toml", "idle = 30", `2: idle must be text in straight quotes`},
		{"config.toml", "idle = 30m", `2: idle must be text in straight quotes`},
		{"config.toml", "idle = 'soon'", `2: idle must be a positive duration`},
		{"config.toml", "runtime = builtin", `2: runtime must be text in straight quotes`},
		{"config.toml", "runtime = “builtin”", `2: runtime must be text in straight quotes`},
		{"config.toml", "Runtime = 'built-in'", `2: unknown runtime "built-in": use auto, codex, lcu or builtin`},
		{"config.toml", "[codex]\naudio = true\naudio = true", `4: .*already defined`},
		{"config.toml", "idle =\u00a0'1m'", `2: this line has a no-break or wide space`},
		{"config.toml", "# caf\xe9", ` not UTF-8 text`},
		{"approvals.toml", "allow_origins = []", `2: unknown key "allow_origins"; did you mean "allowed_origins"`},
		{"approvals.toml", "allowed_apps = 'a'", `2: allowed_apps must be a list`},
		{"approvals.toml", "allow_localhost = yes", `2: allow_localhost must be true or false`},
		{"approvals.toml", "policy = 'auto'", `2: unknown policy "auto": use manual, auto-safe or deny`},
	} {
		t.Run(c.text, func(t *testing.T) {
			must(t, os.WriteFile(filepath.Join(dir, c.file), []byte("# mine\n"+c.text+"\n"), 0o600))
			_, err := loadConfig()
			if c.file == "approvals.toml" {
				_, err = loadGrants()
			}
			if err == nil {
				t.Fatal("it was accepted")
			}
			if !regexp.MustCompile(c.file + ":" + c.want).MatchString(err.Error()) {
				t.Errorf("got %q, want %s", err, c.want)
			}
		})
	}
}
