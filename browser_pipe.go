package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/chromedp"
)

// A page decides how large the browser's messages are: one may quote a request's body, a data: address or all of the
// markup. So what cuad does not need of a large message is dropped as it comes in, and never held.

const (
	// pipeBufferSize is also the size from which a message counts as large.
	pipeBufferSize = 64 << 10
	// maxQuotedString is where a string is cut. It is a multiple of 4, so that base64 stays valid.
	maxQuotedString = 16 << 10
)

// A pipeTransport is the pipe to a browser that the runtime started. Each message ends in a zero byte.
type pipeTransport struct {
	*chromedp.PipeConn
	input *bufio.Reader
}

func newPipeTransport(r io.ReadCloser, w io.WriteCloser) *pipeTransport {
	return &pipeTransport{chromedp.NewPipeConn(r, w), bufio.NewReaderSize(r, pipeBufferSize)}
}

func (p *pipeTransport) Read(_ context.Context, message *cdproto.Message) error {
	raw, err := readMessage(p.input)
	if err != nil {
		return err
	}
	return decodeCDP(raw, message)
}

// readMessage returns the next message, which is valid until the next read.
func readMessage(input *bufio.Reader) ([]byte, error) {
	chunk, err := input.ReadSlice(0)
	if !errors.Is(err, bufio.ErrBufferFull) {
		return bytes.TrimSuffix(chunk, []byte{0}), err
	}
	message := collectorFor(chunk)
	for errors.Is(err, bufio.ErrBufferFull) {
		message.add(chunk)
		chunk, err = input.ReadSlice(0)
	}
	message.add(bytes.TrimSuffix(chunk, []byte{0}))
	return message.collected(), err
}

// A collector takes a large message piece by piece, and keeps what is needed of it.
type collector interface {
	add(chunk []byte)
	collected() []byte
}

var (
	// quotingMessages matches the start of the messages whose long strings are only quoted, and are of no use whole.
	quotingMessages = lazyPattern(`^\{"method":"(Network\.|Fetch\.|Runtime\.(console|exception))` +
		`|^\{"id":\d+,"result":\{"node":`)
	markupReply = lazyPattern(`^\{"id":\d+,"result":\{"outerHTML":"`)
)

func collectorFor(start []byte) collector {
	if quotingMessages().Match(start) {
		return &stringCutter{}
	}
	if head := markupReply().Find(start); head != nil {
		return &markupSearch{head: bytes.Clone(head)}
	}
	return &wholeMessage{}
}

type wholeMessage struct{ bytes.Buffer }

func (m *wholeMessage) add(chunk []byte)  { m.Write(chunk) }
func (m *wholeMessage) collected() []byte { return m.Bytes() }

// A stringCutter keeps JSON, with only the start of each long string.
type stringCutter struct {
	kept     []byte
	inString bool
	length   int // of the string so far
	// escape is how many bytes of an escape are still to come, or -1 just after its backslash.
	escape     int
	isDropping bool
}

func (s *stringCutter) add(chunk []byte) {
	const hexDigits = 4
	for _, b := range chunk {
		switch {
		case s.escape < 0 && b == 'u':
			s.escape = hexDigits
		case s.escape != 0:
			s.escape = max(s.escape-1, 0)
		case b == '"':
			s.inString = !s.inString
			s.length = -1
			s.isDropping = false
		case s.inString:
			s.isDropping = s.length >= maxQuotedString
			if b == '\\' {
				s.escape = -1
			}
		}
		s.length++
		if !s.isDropping {
			s.kept = append(s.kept, b)
		}
	}
}

func (s *stringCutter) collected() []byte { return s.kept }

// closedRootMarkup is in a document's markup, as JSON has it, if the document has a closed shadow root.
const closedRootMarkup = `shadowrootmode=\"closed\"`

// A markupSearch keeps of a document's markup only whether it has a closed shadow root, which is all that it is for.
type markupSearch struct {
	head  []byte // up to the markup
	tail  []byte // the latest bytes
	found bool
}

func (m *markupSearch) add(chunk []byte) {
	const tailSize = 200 // more than the marker, and than the end of a reply
	m.tail = append(m.tail, chunk...)
	m.found = m.found || bytes.Contains(m.tail, []byte(closedRootMarkup))
	m.tail = append(m.tail[:0], m.tail[max(0, len(m.tail)-tailSize):]...)
}

func (m *markupSearch) collected() []byte {
	if m.found {
		m.head = append(m.head, closedRootMarkup...)
	}
	// The markup ends with the reply's result. Only the session's id may follow that.
	end := bytes.LastIndex(m.tail, []byte(`"},"sessionId"`))
	if end < 0 {
		return append(m.head, `"}}`...)
	}
	return append(m.head, m.tail[end:]...)
}
