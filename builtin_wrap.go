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

// QuickJS will not declare a global name twice, but a script may declare again what an earlier one did.
// So a script runs as a function. A hoisted function at its end hands the kernel a getter and a setter for each
// top-level name, and the kernel makes those global.

// scriptPrefix shares the script's first line, so that lines keep their numbers.
const scriptPrefix = `(async function(__cuadShare){"use strict";__cuadShare(__cuadNames());`

// wrapScript returns the function's source. It does so even with an error, so that the engine can word that.
func wrapScript(code string) (string, error) {
	code = withoutShebang(code)
	names, err := declaredNames(code)
	return scriptPrefix + code + "\n;function __cuadNames(){return [" + strings.Join(names, ",") + "]}})", err
}

var errStaticImport = errors.New("is not supported in node_repl")

// declaredNames returns, for each top-level name, the source of a Declaration of embed/js/session/names.js.
func declaredNames(code string) ([]string, error) {
	ast, err := js.Parse(parse.NewInputString(code), js.Options{})
	if err != nil {
		return nil, err
	}
	for _, statement := range ast.List {
		if imported, ok := statement.(*js.ImportStmt); ok {
			return nil, vendorErrorf("Top-level static import %s %w. Use await import(%[1]s) instead.",
				imported.Module, errStaticImport)
		}
	}

	const declaration = `{name:"%s",kind:"%s",line:%d,get:()=>%[1]s,set(__cuadValue){%[1]s=__cuadValue}}`
	lines := sync.OnceValue(func() map[string]int { return functionLines(code) })
	var names []string
	for _, variable := range ast.Declared {
		kind := "let"
		line := 0
		switch variable.Decl {
		case js.VariableDecl:
			kind = "var"
		case js.FunctionDecl:
			kind = "function"
			line = lines()[string(variable.Data)]
		}
		names = append(names, fmt.Sprintf(declaration, variable.Data, kind, line))
	}
	return names, nil
}

var functionHead = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`function[\s*]+([^\s*(]+)\s*\(`)
})

// functionLines returns the line on which each function is first declared. The parser keeps no positions.
// The kernel needs the line to tell whether a throw came before a hoisted function.
func functionLines(code string) map[string]int {
	lines := map[string]int{}
	line := 1
	counted := 0
	for _, at := range functionHead().FindAllStringSubmatchIndex(code, -1) {
		line += strings.Count(code[counted:at[0]], "\n")
		counted = at[0]
		if name := code[at[2]:at[3]]; lines[name] == 0 {
			lines[name] = line
		}
	}
	return lines
}

// describeSyntaxError prefers the engine's words to the parser's, unless the engine stumbled only over the wrapper.
func describeSyntaxError(code string, engineErr, parserErr error) string {
	const format = "SyntaxError: %s\n    at line %d, column %d"
	if errors.Is(parserErr, errStaticImport) {
		return parserErr.Error()
	}
	parsed, parserHasPlace := errors.AsType[*parse.Error](parserErr)
	if e, ok := errors.AsType[*quickjs.Error](engineErr); ok && e.Name == "SyntaxError" {
		inWrapper := e.LineNumber > 1+strings.Count(code, "\n")
		if e.LineNumber == 1 {
			e.ColumnNumber -= len(scriptPrefix)
		}
		if !inWrapper || !parserHasPlace {
			return fmt.Sprintf(format, e.Message, e.LineNumber, e.ColumnNumber)
		}
	}
	if parserHasPlace {
		return fmt.Sprintf(format, parsed.Message, parsed.Line, parsed.Column)
	}
	return cmp.Or(engineErr, parserErr).Error()
}
