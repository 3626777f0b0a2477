package main

import (
	"strconv"
	"strings"
)

// A tree is written in the vendor's grammar, which public scripts parse. Each node is one line:
//
//	INDEX ROLE (flags) name, Field: value, …

// A grammar has the words that differ between tabs and apps.
type grammar struct {
	roleWord func(n *node) string
	flags    []flagWord // in the order in which they are written
}

type flagWord struct {
	state nodeState
	word  string
}

// The most bytes that a line shows of these fields.
const (
	maxShownURL  = 200
	maxShownHelp = 300
)

// text returns the node's line after its index. Whatever a page put in the node stays on that one line.
func (g *grammar) text(n *node) string {
	if n.line == "" {
		n.line = g.render(n)
	}
	return n.line
}

func (g *grammar) render(n *node) string {
	var text strings.Builder
	add := func(separator string, parts ...string) {
		if text.Len() > 0 {
			text.WriteString(separator)
		}
		for _, part := range parts {
			text.WriteString(oneLine(part))
		}
	}
	add("", g.roleWord(n))
	if flags := g.flagWords(n); len(flags) > 0 {
		add(" ", "(", strings.Join(flags, ", "), ")")
	}

	var buffer [maxLineFields]lineField
	title, fields := lineFields(n, buffer[:0])
	separator := " "
	if title != "" {
		add(separator, title)
		separator = ", "
	}
	for _, field := range fields {
		add(separator, field.label, field.value)
		separator = ", "
	}
	return text.String()
}

func (g *grammar) flagWords(n *node) []string {
	var words []string
	for _, flag := range g.flags {
		if n.is(flag.state) {
			words = append(words, flag.word)
		}
	}
	return words
}

type lineField struct{ label, value string }

const maxLineFields = 7

// lineFields returns what follows a node's role and flags. It appends the fields to the given slice.
func lineFields(n *node, fields []lineField) (title string, _ []lineField) {
	title = n.name
	description, placeholder := n.description, n.placeholder
	if n.is(nodeDescribed) {
		title, description = "", n.name
		if placeholder == n.name {
			placeholder = ""
		}
	}
	address, value := shortURL(n.url), n.value
	if n.role == "link" && address != "" {
		address, value = "", address
	}

	const valueLabel = "Value: "
	for _, field := range [maxLineFields]lineField{
		{"Description: ", description},
		{"URL: ", address},
		{"Help: ", shortLine(n.help, maxShownHelp)},
		{valueLabel, value},
		{"Placeholder: ", placeholder},
		{"ID: ", n.id},
		{"Secondary Actions: ", strings.Join(n.actions, ", ")},
	} {
		repeatsTitle := field.value == title && field.label != valueLabel
		if field.value != "" && !repeatsTitle {
			fields = append(fields, field)
		}
	}
	// A lone field stands in for the title, and loses its label.
	if len(fields) == 1 && title == "" && len(n.actions) == 0 {
		fields[0].label = ""
	}
	return title, fields
}

// shortURL leaves out the scheme. Without one, the masker would not know a password in the address for what it is.
func shortURL(address string) string {
	address = maskURLPasswords(address)
	for _, prefix := range []string{"https://", "http://", "www."} {
		address = strings.TrimPrefix(address, prefix)
	}
	return shortLine(address, maxShownURL)
}

// writeLine writes a node's whole line, with a tab for each level.
func (g *grammar) writeLine(to *strings.Builder, n placedNode) {
	for range n.depth {
		to.WriteByte('\t')
	}
	to.WriteString(strconv.Itoa(n.index))
	to.WriteByte(' ')
	to.WriteString(g.text(n.node))
	to.WriteByte('\n')
}

func (g *grammar) writeLines(to *strings.Builder, nodes []placedNode) {
	for _, n := range nodes {
		g.writeLine(to, n)
	}
}
