package main

import (
	"maps"
	"strings"
	"testing"

	"modernc.org/quickjs"
)

// The wrapper breaks no script that the engine takes, and lets none out of its function.
func FuzzWrapScript(f *testing.F) {
	for _, seed := range []string{
		"const {a, b: [c = 1], ...d} = await e; let f; var g // end",
		"#!shebang\r\nclass K { #p = 1 }",
		"async function* f() {}\nfunction 好() {}",
		"for (var i of []) { var j; function k() {} }",
		"label: { break label }",
		"`${a}` / 2; /}/.test(a)",
		`var \u0061b`,
		"}); 1; (function () {",
	} {
		f.Add(seed)
	}
	js := orPanic(quickjs.NewVM())
	f.Cleanup(func() { js.Close() })
	f.Fuzz(func(t *testing.T, code string) {
		source, parseErr := wrapScript(code)
		_, engineErr := js.Compile(source, quickjs.EvalGlobal)
		if parseErr != nil || engineErr != nil {
			if describeSyntaxError(code, engineErr, parseErr) == "" {
				t.Fatal("the error has no words")
			}
		}
		if parseErr != nil || strings.Contains(code, "__cuad") {
			return
		}
		// As a module it is strict, may await, and has no brace around it to close.
		_, moduleErr := js.Compile(code, quickjs.EvalModule)
		mayImportOrExport := strings.Contains(code, "port")
		if moduleErr == nil && engineErr != nil && !mayImportOrExport {
			t.Fatalf("wrapped as %s: %v", source, engineErr)
		}
		if engineErr == nil {
			value, err := js.EvalValue("typeof "+source, quickjs.EvalGlobal)
			must(t, err)
			defer value.Free()
			if kind, _ := value.Any(); kind != "function" {
				t.Fatalf("wrapped as %s, it is a %v", source, kind)
			}
		}
	})
}

func TestFunctionLines(t *testing.T) {
	got := functionLines("function a() {}\r\n\r\nasync function *$b\n() { function a() {} }\nfunction 好 () {}")
	if want := map[string]int{"a": 1, "$b": 3, "好": 5}; !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
