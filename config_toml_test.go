package main

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for name, form := range map[string]struct {
		encoding.Encoding
		newline string
	}{
		"BOM":       {unicode.UTF8BOM, "\n"},
		"CRLF":      {unicode.UTF8, "\r\n"},
		"UTF-16 LE": {unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), "\r\n"},
		"UTF-16 BE": {unicode.UTF16(unicode.BigEndian, unicode.UseBOM), "\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, t.TempDir())
			w.env = append(w.env, "CUAD_CONFIG_DIR="+w.work+"/我的 files")
			save := func(name, text string) string {
				w.write("我的 files/"+name, orPanic(form.NewEncoder().String(strings.ReplaceAll(text, "\n", form.newline))))
				return w.work + "/我的 files/" + name
			}
			output := func(args ...string) string { return string(orPanic(w.command(args...).Output())) }

			save("config.toml", "# 注释\n[browser]\nheadles = true\n")
			w.expect(t, w.fails(t, "send", "1"), `我的 files/config.toml:3: unknown key "browser.headles"; did you mean "browser.headless"`)
			save("config.toml", "# 注释\n[browser]\nprofile = \"工作-cafe\u0301\"\n")
			save("模块.mjs", "export default\n`你\n好`;\n")
			script := save("脚本 1.js", "#!/usr/bin/env cuad\nconsole.log(`é\n🙂`, (await import('"+w.work+"/我的 files/模块.mjs')).default);\nthrow new Error('here');\n")
			w.expect(t, w.fails(t, "run", script), `^é\n🙂 你\n好\nError: here\n +at line 4,`)
			w.expect(t, output("status"), "工作")

			save("approvals.toml", "# 注释\nallowed_apps = [\n  \"微信\",\n  \"other\",\n]\n")
			output("revoke", "other")
			w.expect(t, output("allow"), "微信", "!other")
		})
	}
}

func TestSettingsErrorsNameTheLineAndTheSpelling(t *testing.T) {
	w := newWorld(t, t.TempDir())
	t.Setenv("CUAD_CONFIG_DIR", w.work)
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
			w.write(c.file, "# mine\n"+c.text+"\n")
			_, err := loadConfig()
			if c.file == "approvals.toml" {
				_, err = loadGrants()
			}
			if err == nil {
				t.Fatal("it was accepted")
			}
			w.expect(t, err.Error(), c.file+":"+c.want)
		})
	}
}
