package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/js"
)

// A script that uses a method which does not exist is told its name, and what to use instead.
//
// Scripts also test for methods, as in `if (tab.cua)`, and there the member has to be undefined. The engine does
// not say which of the two a script is doing when it reads a member, so the script's text decides.

// keptSources is how many of the latest scripts and modules are looked at.
const keptSources = 32

func (v *vm) rememberSource(code string) { v.sources = appendBounded(v.sources, code, keptSources) }

// explainMissing returns the error for a member that an object lacks, or "" if the script may only be testing for it.
func (v *vm) explainMissing(kind objectKind, name string) string {
	v.lastMissing = fmt.Sprintf("%s.%s does not exist on the built-in runtime; %s",
		kind, shortLine(name, maxQuotedArgument), adviceFor(kind, name, v.runtime.operations))
	if !isOnlyUsed(name, v.sources) {
		return ""
	}
	return v.lastMissing
}

// noteLastMissing is for a script that used a missing member in a way that its text did not show, as in page[name]().
func (v *vm) noteLastMissing(thrown string) {
	if v.lastMissing != "" && hasAnyPrefix(thrown, "TypeError: not a function", "TypeError: cannot read property") {
		v.runtime.out.note(v.lastMissing)
	}
	v.lastMissing = ""
}

// isOnlyUsed reports whether the latest source that mentions a member calls it, or reads from it, every time.
func isOnlyUsed(name string, sources []string) bool {
	for _, source := range slices.Backward(sources) {
		if !strings.Contains(source, name) {
			continue
		}
		ast, err := js.Parse(parse.NewInputString(withoutShebang(source)), js.Options{})
		if err != nil {
			continue // it never ran
		}
		member := memberCounter{name: name}
		js.Walk(&member, ast)
		if member.mentions > 0 {
			return member.uses == member.mentions
		}
	}
	return false
}

// A memberCounter walks a script, and counts how it mentions one member.
type memberCounter struct {
	name     string
	mentions int
	uses     int // the mentions that would throw if the member were undefined
}

func (m *memberCounter) Enter(n js.INode) js.IVisitor {
	if m.isMention(n) {
		m.mentions++
	}
	var needed js.INode
	var optional bool
	switch expression := n.(type) {
	case *js.CallExpr:
		needed, optional = expression.X, expression.Optional
	case *js.DotExpr:
		needed, optional = expression.X, expression.Optional
	case *js.IndexExpr:
		needed, optional = expression.X, expression.Optional
	}
	if !optional && m.isMention(needed) {
		m.uses++
	}
	return m
}

func (*memberCounter) Exit(js.INode) {}

func (m *memberCounter) isMention(n js.INode) bool {
	access, ok := n.(*js.DotExpr)
	return ok && access.Y.String() == m.name
}

// An alternative says what to use in place of members that scripts often reach for.
type alternative struct {
	names  string // separated by spaces
	advice string
}

var alternatives = []alternative{
	{"keyboard keypress", `use tab.pressKey(null, "Enter") and tab.typeText(null, text), or locator.press(key)`},
	{"mouse cua dom_cua ax", "use tab.click([x, y]), tab.hover, tab.drag and tab.scroll"},
	{"$ $$ querySelector waitForSelector", "use page.locator(selector), and its waitFor()"},
	{"$eval $$eval evaluateHandle", "use page.locator(selector).evaluate(fn), or evaluateAll(fn)"},
	{"content innerHTML outerHTML", "use page.domSnapshot(), or locator.evaluate((el) => el.innerHTML)"},
	{"waitForFunction", "use locator.waitFor(), or wait inside page.evaluate"},
	{"waitForNavigation", "use page.expectNavigation(action), or page.waitForURL(url)"},
	{"waitForRequest waitForResponse", "act, and then read tab.dev.requests()"},
	{"clear", `use locator.fill("")`},
	{"focus blur scrollIntoViewIfNeeded", "an action scrolls to its element and gives it the focus by itself"},
	{"dragTo dragAndDrop", "use tab.drag(from, to), with indices or points"},
	{"allInnerTexts", "use locator.allTextContents()"},
	{"isHidden", "use locator.isVisible()"},
	{"isDisabled isEditable", "use locator.isEnabled()"},
	{"getByTitle getByAltText", `use getByRole(role, {name}), or locator('[title="…"]')`},
	{"goBack goForward", "use tab.back() or tab.forward()"},
	{"frames frame mainFrame", "use page.frameLocator(selector)"},
	{"context newPage", `use cua.createBrowserTab("1", url), and cua.listTabs()`},
	{"setViewportSize", `use (await (await cua.getBrowser()).capabilities.get("viewport")).set({width, height})`},
	{"saveAs", "the file is at await download.path(); copy it with the shell"},
	{"ariaSnapshot snapshot", "use page.domSnapshot(), or tab.getAXState()"},
}

func adviceFor(kind objectKind, name string, operations []*operation) string {
	for _, known := range alternatives {
		if slices.Contains(strings.Fields(known.names), name) {
			return known.advice
		}
	}
	var own, elsewhere []string
	for _, op := range operations {
		switch {
		case op.isInternal():
		case op.kind == kind:
			own = append(own, op.name)
		case op.name == name:
			elsewhere = append(elsewhere, string(op.kind)+"."+op.signature.text)
		}
	}
	if len(elsewhere) > 0 {
		return "there is " + strings.Join(elsewhere, " and ")
	}
	return "all methods are in `cuad docs api`" + didYouMean(name, own)
}
