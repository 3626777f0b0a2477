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
