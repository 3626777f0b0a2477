package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
)

// The queue, the logs and every connection carry JSON, one value to a line.
// A line that a crash or a full disk has cut short is lost, but the lines around it are not.

// mustMarshalJSON is for values whose type is known to have a JSON form.
func mustMarshalJSON(v any) []byte {
	data, err := json.Marshal(v)
	if err != nil {
		panic(fmt.Sprintf("%T is not JSON: %v", v, err))
	}
	return data
}

func jsonLine(v any) []byte { return append(mustMarshalJSON(v), '\n') }

// appendableJSONLine is jsonLine for appending to a file.
// It starts with a line break, in case the last line was cut short.
func appendableJSONLine(v any) []byte { return append([]byte{'\n'}, jsonLine(v)...) }

// writeJSON writes one line, and leaves <, > and & unescaped.
func writeJSON(w io.Writer, v any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(v)
}

// A jsonlRecord is the value on one line of a file. It can tell whether it has the fields that it needs.
type jsonlRecord interface{ intact() bool }

// readJSONL returns the intact records of a JSONL file. A file that is missing or cannot be read has none.
func readJSONL[T jsonlRecord](path string) []T {
	data, _ := os.ReadFile(path)
	return parseJSONL[T](data)
}

// parseJSONL returns the intact records in data, and skips every other line.
func parseJSONL[T jsonlRecord](data []byte) []T {
	var records []T
	for line := range bytes.Lines(data) {
		if line[0] != '{' {
			continue
		}
		var parsed T
		if err := json.Unmarshal(line, &parsed); err == nil && parsed.intact() {
			records = append(records, parsed)
		}
	}
	return records
}

// scanLines yields only whole lines, so that a line that is cut short shows as the error that cut it.
// It searches each byte once. bufio.ScanLines starts over after every read, which costs seconds on a very long line.
func scanLines(r io.Reader, maxLine int) *bufio.Scanner {
	searched := 0 // how many bytes of the coming line are known to have no line break
	splitWholeLine := func(data []byte, _ bool) (advance int, line []byte, err error) {
		found := bytes.IndexByte(data[searched:], '\n')
		if found < 0 {
			searched = len(data)
			return 0, nil, nil
		}
		end := searched + found
		searched = 0
		return end + 1, data[:end], nil
	}
	scanner := bufio.NewScanner(r)
	scanner.Buffer(nil, maxLine)
	scanner.Split(splitWholeLine)
	return scanner
}
