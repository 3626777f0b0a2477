package main

import (
	"bufio"
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
)

func readThroughPipe(t *testing.T, message string, into any) {
	t.Helper()
	const next = `{"id":2}`
	input := bufio.NewReaderSize(strings.NewReader(message+"\x00"+next+"\x00"), pipeBufferSize)
	raw, err := readMessage(input)
	must(t, err)
	must(t, json.Unmarshal(raw, into))
	if raw, err := readMessage(input); string(raw) != next {
		t.Fatalf("the next message is %q, %v", raw, err)
	}
}

func TestAnEventsLongStringsAreCutAndTheRestIsKept(t *testing.T) {
	pieces := []string{"a", `\"`, `\\`, `\u00e9`, `\n`, "u", `{`}
	random := rand.New(rand.NewPCG(1, 1))
	for range 50 {
		var long strings.Builder
		for long.Len() < 2*pipeBufferSize {
			long.WriteString(pieces[random.IntN(len(pieces))])
		}
		params := `{"long":"` + long.String() + `","short":"\"kept\\"}`
		var whole, event struct{ Params struct{ Long, Short string } }
		readThroughPipe(t, `{"method":"Runtime.bindingCalled","params":`+params+`}`, &whole)
		readThroughPipe(t, `{"method":"Network.requestWillBeSent","params":`+params+`}`, &event)

		cut := event.Params.Long
		if len(cut) > maxQuotedString+4 || len(cut) < maxQuotedString/6 || !strings.HasPrefix(whole.Params.Long, cut) {
			t.Fatalf("of %d bytes, %d were kept, or they are not the first", len(whole.Params.Long), len(cut))
		}
		if event.Params.Short != `"kept\` || len(whole.Params.Long) <= maxQuotedString+4 {
			t.Fatalf("the short string is %q, and the other event has %d bytes",
				event.Params.Short, len(whole.Params.Long))
		}
	}
}

func TestAClosedRootIsFoundWhereverAPieceEnds(t *testing.T) {
	for before := pipeBufferSize - 70; before < pipeBufferSize; before++ {
		for _, marker := range []string{closedRootMarkup, `shadowrootmode=\"open\"`} {
			var reply struct {
				ID        int
				SessionID string
				Result    struct{ OuterHTML string }
			}
			markup := strings.Repeat("x", before) + marker + strings.Repeat("y", 99)
			readThroughPipe(t, `{"id":7,"result":{"outerHTML":"`+markup+`"},"sessionId":"S"}`, &reply)
			if isFound := reply.Result.OuterHTML != ""; isFound != (marker == closedRootMarkup) ||
				reply.ID != 7 || reply.SessionID != "S" {
				t.Fatalf("after %d bytes, %s gives %+v", before, marker, reply)
			}
		}
	}
}
