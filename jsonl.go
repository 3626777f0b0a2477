package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
)

// The queue, the logs and every connection carry JSON, a value to a line. A torn
// line costs only itself.

func jsonLine(v any) []byte {
	line, err := json.Marshal(v)
	if err != nil {
		panic(fmt.Sprintf("%T is not JSON: %v", v, err))
	}
	return append(line, '\n')
}

// freshLine is for appending: it first ends whatever torn line may stand before.
func freshLine(v any) []byte { return append([]byte{'\n'}, jsonLine(v)...) }

// readLines returns the intact records of a JSONL file, and skips all else.
func readLines[T interface{ intact() bool }](path string) []T {
	data, _ := os.ReadFile(path)
	return parseLines[T](data)
}

func parseLines[T interface{ intact() bool }](data []byte) []T {
	var records []T
	for line := range bytes.Lines(data) {
		var record T
		if line[0] == '{' && json.Unmarshal(line, &record) == nil && record.intact() {
			records = append(records, record)
		}
	}
	return records
}

// writeJSON writes one line, with <, > and & as they are.
func writeJSON(w io.Writer, v any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(v)
}

// scanLines yields only whole lines, so that a line cut short shows as the
// error that cut it. It searches each byte once: bufio.ScanLines starts over
// after every read, which costs seconds on a line near the limit.
func scanLines(r io.Reader, maxLine int) *bufio.Scanner {
	lines, searched := bufio.NewScanner(r), 0
	lines.Buffer(nil, maxLine)
	lines.Split(func(data []byte, _ bool) (int, []byte, error) {
		i := bytes.IndexByte(data[searched:], '\n')
		if i < 0 {
			searched = len(data)
			return 0, nil, nil
		}
		end := searched + i
		searched = 0
		return end + 1, data[:end], nil
	})
	return lines
}
