package main

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/runtime"
)

// A consoleLog has what a tab's pages logged. The manager's mutex guards it.
type consoleLog struct {
	tab     *tab
	entries []logEntry
}

type logEntry struct {
	Level   string    `json:"level"`
	Message string    `json:"message"`
	Time    time.Time `json:"timestamp"`
	URL     string    `json:"url,omitempty"`

	site string
}

const (
	// keptEntries bounds each of a tab's lists, and the history.
	keptEntries    = 1000
	usualListLimit = 100
	maxLogMessage  = 10_000
	maxPageError   = 300
)

func (l *consoleLog) handleEventLocked(from cdpSession, event *cdproto.Message) {
	frames := &l.tab.frames
	onEvent(event, runtime.ConsoleAPICalled, func(e runtime.EventConsoleAPICalled) {
		f := frames.withWorldLocked(from, e.ExecutionContextID)
		if f == nil || !f.main.is(from, e.ExecutionContextID) {
			return
		}
		words := make([]string, len(e.Args))
		for i, argument := range e.Args {
			words[i] = objectText(argument)
		}
		l.addLocked(f, levelOf(string(e.Type)), strings.Join(words, " "))
	})
	onEvent(event, runtime.ExceptionThrown, func(e runtime.EventExceptionThrown) {
		f := frames.withWorldLocked(from, e.ExceptionDetails.ExecutionContextID)
		if f == nil || !f.main.is(from, e.ExceptionDetails.ExecutionContextID) {
			return
		}
		text := exceptionText(e.ExceptionDetails)
		l.addLocked(f, "error", "Uncaught "+text)
		if l.tab.gate.remembers(f.site) {
			l.tab.noteAs(noiseNote, "had a page error: %s", jsonString(text, maxPageError))
		}
	})
}

func (l *consoleLog) addLocked(f *frame, level, message string) {
	now := time.Now().UTC().Truncate(time.Millisecond)
	entry := logEntry{Level: level, Message: cutTo(message, maxLogMessage), Time: now, URL: f.url, site: f.site}
	l.entries = appendBounded(l.entries, entry, keptEntries)
}

// levelOf returns the level for the name of a console method.
func levelOf(method string) string {
	switch method {
	case "debug", "info", "error":
		return method
	case "warn", "warning":
		return "warn"
	case "assert":
		return "error"
	}
	return "log"
}

type listArguments struct {
	Levels []string     `json:"levels" enum:"debug info log warn warning error"`
	Filter string       `json:"filter"`
	Limit  *resultLimit `json:"limit"`
}

func listLogs(c *call, t *tab, a listArguments) ([]logEntry, error) {
	if err := t.settle(c); err != nil {
		return nil, err
	}
	var entries []logEntry
	t.withLock(func() { entries = slices.Clone(t.console.entries) })
	entries = slices.DeleteFunc(entries, func(entry logEntry) bool {
		hasLevel := func(level string) bool { return levelOf(level) == entry.Level }
		wantedLevel := len(a.Levels) == 0 || slices.ContainsFunc(a.Levels, hasLevel)
		return !wantedLevel || !strings.Contains(entry.Message, a.Filter)
	})
	return newestApproved(c, t.gate, entries, a.Limit, func(entry logEntry) string { return entry.site }), nil
}

// newestApproved keeps the last entries of approved sites. Those of a frame that is not approved are never shown.
func newestApproved[T any](ctx context.Context, g *gate, entries []T, limit *resultLimit, siteOf func(T) string) []T {
	isGranted := map[string]bool{}
	kept := []T{}
	for _, entry := range entries {
		site := siteOf(entry)
		if _, asked := isGranted[site]; !asked {
			isGranted[site] = g.isGranted(ctx, site)
		}
		if isGranted[site] {
			kept = append(kept, entry)
		}
	}
	return kept[max(0, len(kept)-limit.or(usualListLimit)):]
}

// exceptionText is an exception's message, without its stack.
func exceptionText(details *runtime.ExceptionDetails) string {
	text := details.Text
	if details.Exception != nil {
		text = cmp.Or(objectText(details.Exception), text)
	}
	text, _, _ = strings.Cut(text, "\n    at ")
	return text
}

// objectText shows a page's value as its console would, one level deep.
func objectText(object *runtime.RemoteObject) string {
	var text string
	if object.Type == "string" && decodeCDP(object.Value, &text) == nil {
		return text
	}
	if object.Preview == nil || object.Subtype == "error" {
		return cmp.Or(object.Description, string(object.Value), string(object.Type))
	}
	isArray := object.Subtype == "array"
	var parts []string
	for _, property := range object.Preview.Properties {
		if isArray {
			parts = append(parts, property.Value)
		} else {
			parts = append(parts, property.Name+": "+property.Value)
		}
	}
	if isArray {
		return "[" + strings.Join(parts, ", ") + "]"
	}
	return "{" + strings.Join(parts, ", ") + "}"
}
