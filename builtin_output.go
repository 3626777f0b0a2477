package main

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A transcript gathers what the next result will say, in the order it was said.
type transcript struct {
	turn atomic.Int64 // counts turn ends

	mu sync.Mutex
	unsaid
}

type unsaid struct {
	text    []byte
	prints  int
	trim    bool // the last newline is cuad's, not the script's
	media   []mcp.Content
	size    int // of media
	notes   []string
	dropped int // notes
	manual  bool
}

// Together, and as JSON, these stay within a runtime message.
const (
	maxOutput = 16 << 20
	maxMedia  = 24 << 20
)

// maxPrints stops a loop of tiny prints, which would take long to fill maxOutput.
const maxPrints = 200_000

var (
	errTooMuchOutput = errors.New("the script printed more than the limit of 16 MiB, or more than 200,000 times; print less")
	errTooMuchMedia  = errors.New("the script emitted more than the limit of 24 MiB of images; emit fewer in one call")
)

func (t *transcript) write(text string) error { return t.append(text, "", false) }

// line is console.log.
func (t *transcript) line(text string) error { return t.append(text, "\n", false) }

// show prints an observation, on lines of its own.
func (t *transcript) show(text string) error { return t.append(text, "\n", true) }

func (t *transcript) append(text, end string, fresh bool) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.prints++; t.prints > maxPrints || len(t.text)+len(text) > maxOutput {
		return errTooMuchOutput
	}
	if fresh && len(t.text) > 0 && t.text[len(t.text)-1] != '\n' {
		t.text = append(t.text, '\n')
	}
	t.text, t.trim = append(append(t.text, text...), end...), end != ""
	return nil
}

func (t *transcript) emit(data []byte) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.size+len(data) > maxMedia {
		return errTooMuchMedia
	}
	var block mcp.Content
	switch mime := http.DetectContentType(data); {
	case strings.HasPrefix(mime, "image/"):
		block = &mcp.ImageContent{Data: data, MIMEType: mime}
	case strings.HasPrefix(mime, "audio/"):
		block = &mcp.AudioContent{Data: data, MIMEType: mime}
	default:
		return errors.New("these bytes are no PNG, JPEG, WebP or GIF image")
	}
	t.media, t.size = append(t.media, block), t.size+len(data)
	return nil
}

// note says what else happened. It is one line, whatever a page put in it.
func (t *transcript) note(text string) {
	text = shortLine(text, 1000)
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case slices.Contains(t.notes, text):
	case len(t.notes) < maxNotes:
		t.notes = append(t.notes, text)
	default:
		t.dropped++
	}
}

func (t *transcript) showManual() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.manual = true
}

func builtinManual() string { return embeddedText("manual.md") }

// take empties the transcript into a result, laid out as the vendor's are.
func (t *transcript) take(failure string, survival survival) *mcp.CallToolResult {
	t.mu.Lock()
	defer t.mu.Unlock()
	r := &mcp.CallToolResult{IsError: failure != ""}
	add := func(kind, text string) {
		r.Content = append(r.Content, &mcp.TextContent{Text: text, Meta: mcp.Meta{metaKind: kind}})
	}
	if failure != "" {
		add("error", truncate(failure, maxScript))
	}
	if survival != "" {
		r.Meta = mcp.Meta{metaSurvival: survival}
	}
	if t.manual {
		add("manual", builtinManual())
	}
	if t.trim {
		t.text = t.text[:len(t.text)-1]
	}
	add("output", string(t.text))
	for _, note := range t.notes {
		add("note", note)
	}
	if t.dropped > 0 {
		add("note", fmt.Sprintf("%d more notes were left out", t.dropped))
	}
	r.Content = append(r.Content, t.media...)
	t.unsaid = unsaid{}
	return r
}
