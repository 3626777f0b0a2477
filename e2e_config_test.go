package main

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

func TestFilesAsPeopleSaveThem(t *testing.T) {
	t.Parallel()
	for name, form := range map[string]struct {
		encoding encoding.Encoding
		newline  string
	}{
		"BOM":       {unicode.UTF8BOM, "\n"},
		"CRLF":      {unicode.UTF8, "\r\n"},
		"UTF-16 LE": {unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), "\r\n"},
		"UTF-16 BE": {unicode.UTF16(unicode.BigEndian, unicode.UseBOM), "\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, t.TempDir())
			w.load("encodings")
			const folder = "我的 files/"
			w.env = append(w.env, "CUAD_CONFIG_DIR="+w.work+"/"+folder)
			save := func(name, content string) {
				content = strings.ReplaceAll(content, "\n", form.newline)
				w.write(folder+name, orPanic(form.encoding.NewEncoder().String(content)))
			}

			save("config.toml", "# 注释\n[browser]\nheadles = true\n")
			w.expect(t, w.fails(t, "send", "1"),
				`我的 files/config.toml:3: unknown key "browser.headles"; did you mean "browser.headless"`)
			save("config.toml", "# 注释\n[browser]\nprofile = \"工作-cafe\u0301\"\n")
			save("approvals.toml", `allowed_folders = ["`+w.work+"/"+folder+`"]`)
			save("模块.mjs", w.script("module.mjs"))
			save("脚本 1.js", w.script("script.js"))
			w.expect(t, w.fails(t, "run", w.work+"/"+folder+"脚本 1.js"), `^é\n🙂 你\n好\nError: here\n +at line 4,`)
			w.expect(t, w.succeeds(t, "status"), "工作")

			save("approvals.toml", "# 注释\nallowed_apps = [\n  \"微信\",\n  \"other\",\n]\n")
			w.succeeds(t, "revoke", "other")
			w.expect(t, w.succeeds(t, "allow"), "微信", "!other")
		})
	}
}
