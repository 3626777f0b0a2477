package main

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/js"
	"modernc.org/quickjs"
)

// QuickJS will not declare a global name twice. So a script runs as a function,
// and a hoisted function at its end hands the kernel a getter and a setter for
// each top-level name. The prefix shares the first line, so lines keep their numbers.
const scriptPrefix = `(async function(__cuadShare){"use strict";__cuadShare(__cuadNames());`

// wrapScript returns the function's source, also when it cannot find the names:
// the engine then words the syntax error.
func wrapScript(code string) (string, error) {
	code = withoutShebang(code)
	names, err := declaredNames(code)
	return scriptPrefix + code + "\n;function __cuadNames(){return [" + strings.Join(names, ",") + "]}})", err
}

var errStaticImport = errors.New("is not supported in node_repl")

// declaredNames returns, for each, the source of a Declaration of kernel.js.
func declaredNames(code string) ([]string, error) {
	ast, err := js.Parse(parse.NewInputString(code), js.Options{})
	if err != nil {
		return nil, err
	}
	for _, statement := range ast.List {
		if imported, ok := statement.(*js.ImportStmt); ok {
			return nil, fmt.Errorf("Top-level static import %s %w. Use await import(%[1]s) instead.", imported.Module, errStaticImport) //nolint:staticcheck // the vendor's wording, which scripts match
		}
	}
	var names []string
	lines := sync.OnceValue(func() map[string]int { return functionLines(code) })
	for _, v := range ast.Declared {
		kind, line := "let", 0
		switch v.Decl {
		case js.VariableDecl:
			kind = "var"
		case js.FunctionDecl:
			kind, line = "function", lines()[string(v.Data)]
		}
		names = append(names, fmt.Sprintf(`{name:"%s",kind:"%s",line:%d,get:()=>%[1]s,set(__cuadValue){%[1]s=__cuadValue}}`, v.Data, kind, line))
	}
	return names, nil
}

var functionHead = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`function[\s*]+([^\s*(]+)\s*\(`) })

// functionLines tell the kernel whether a throw came before a hoisted function.
// The parser keeps no positions.
func functionLines(code string) map[string]int {
	lines, line, counted := map[string]int{}, 1, 0
	for _, at := range functionHead().FindAllStringSubmatchIndex(code, -1) {
		line, counted = line+strings.Count(code[counted:at[0]], "\n"), at[0]
		name := code[at[2]:at[3]]
		lines[name] = cmp.Or(lines[name], line)
	}
	return lines
}

// describeSyntaxError prefers the engine's words, unless it stumbled only over
// the wrapper.
func describeSyntaxError(code string, engine, parser error) string {
	const format = "SyntaxError: %s\n    at line %d, column %d"
	parsed, located := errors.AsType[*parse.Error](parser)
	if errors.Is(parser, errStaticImport) {
		return parser.Error()
	}
	if e, ok := errors.AsType[*quickjs.Error](engine); ok && e.Name == "SyntaxError" && (!located || e.LineNumber <= 1+strings.Count(code, "\n")) {
		if e.LineNumber == 1 {
			e.ColumnNumber -= len(scriptPrefix)
		}
		return fmt.Sprintf(format, e.Message, e.LineNumber, e.ColumnNumber)
	}
	if located {
		return fmt.Sprintf(format, parsed.Message, parsed.Line, parsed.Column)
	}
	return explainLimit(cmp.Or(engine, parser).Error())
}
