package main

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A transcript gathers what the next reply will say. It is the only way by which text leaves for the agent.
type transcript struct {
	turns atomic.Int64 // how many of the agent's turns have ended

	mu      sync.Mutex
	pending pendingOutput
}

type pendingOutput struct {
	text       []byte
	prints     int
	ownNewline bool // the text's last newline is cuad's, and not the script's
	media      []mcp.Content
	mediaSize  int
	notes      noteList
	withManual bool
}

// Together, and as JSON, these stay within a runtime message.
const (
	maxOutput = 16 << 20
	maxMedia  = 24 << 20
)

const (
	// maxPrints stops a loop of tiny prints, which would take long to fill maxOutput.
	maxPrints   = 200_000
	maxNoteSize = 1000
)

var (
	errTooMuchOutput = errors.New(
		"the script printed more than the limit of 16 MiB, or more than 200,000 times; print less")
	errTooMuchMedia = errors.New("the script emitted more than the limit of 24 MiB of images; emit fewer in one call")
)

// write is nodeRepl.write.
func (t *transcript) write(text string) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.pending.print(text, false)
}

// writeLine is console.log.
func (t *transcript) writeLine(text string) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.pending.print(text, true)
}

// show prints an observation or a listing, on lines of its own.
func (t *transcript) show(text string) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if before := t.pending.text; len(before) > 0 && before[len(before)-1] != '\n' {
		t.pending.text = append(t.pending.text, '\n')
	}
	return t.pending.print(text, true)
}

func (p *pendingOutput) print(text string, endLine bool) error {
	p.prints++
	if p.prints > maxPrints || len(p.text)+len(text) > maxOutput {
		return errTooMuchOutput
	}
	p.text = append(p.text, text...)
	if endLine {
		p.text = append(p.text, '\n')
	}
	p.ownNewline = endLine
	return nil
}

// attach adds an image or a sound.
func (t *transcript) attach(data []byte) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.pending.mediaSize+len(data) > maxMedia {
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
	t.pending.media = append(t.pending.media, block)
	t.pending.mediaSize += len(data)
	return nil
}

// note says what else happened. It is one line, whatever a page put in it, and is not repeated in one reply.
func (t *transcript) note(text string) { t.noteAs(plainNote, text) }

// noteAs is note for a kind that has room of its own in a reply.
func (t *transcript) noteAs(kind noteKind, text string) {
	text = shortLine(text, maxNoteSize)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.pending.notes.add(kind, text)
}

func (t *transcript) notef(format string, args ...any) { t.note(fmt.Sprintf(format, args...)) }

// printedLength returns how much text the next reply has so far.
func (t *transcript) printedLength() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.pending.text)
}

// hasPrinted reports whether each of the lines is in the reply's text, past an offset.
func (t *transcript) hasPrinted(lines []string, offset int) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := t.pending.text[min(offset, len(t.pending.text)):]
	return !slices.ContainsFunc(lines, func(line string) bool { return !bytes.Contains(text, []byte(line)) })
}

func (t *transcript) includeManual() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.pending.withManual = true
}

func builtinManual() string { return embeddedText("manual.md") }

// takeResult empties the transcript into a reply, which is laid out as the vendor's are.
// This is where passwords are masked.
func (t *transcript) takeResult(thrown string, left survival, passwords *masker) *mcp.CallToolResult {
	t.mu.Lock()
	output := t.pending
	t.pending = pendingOutput{}
	t.mu.Unlock()

	reply := &mcp.CallToolResult{IsError: thrown != ""}
	add := func(kind, text string) {
		reply.Content = append(reply.Content, &mcp.TextContent{Text: text, Meta: mcp.Meta{metaKind: kind}})
	}
	if thrown != "" {
		add("error", truncate(passwords.mask(thrown), maxScript))
	}
	if left != "" {
		reply.Meta = mcp.Meta{metaSurvival: left}
	}
	if output.withManual {
		add(metaKindManual, builtinManual())
	}
	text := string(output.text)
	if output.ownNewline {
		text = strings.TrimSuffix(text, "\n")
	}
	add("output", passwords.mask(text))
	for _, note := range output.notes.lines() {
		add(metaKindNote, passwords.mask(note))
	}
	reply.Content = append(reply.Content, output.media...)
	return reply
}
