package main

import (
	"bytes"
	"strings"
	"testing"
	"testing/iotest"
)

// Socket lines come out whole however they arrive, and a request that passes the checks can be recorded.
func FuzzSocketLines(f *testing.F) {
	f.Add(jsonLine(daemonRequest{
		Op:         opSend,
		sessionRef: sessionRef{"s", runtimeBuiltin, "work"},
		Script:     &scriptRequest{ID: "a", Code: "1", MS: 1},
	}))
	f.Add([]byte("\n{\"op\":\"send\",\"session\":\"\\ud800\",\"script\":null}\r\n{\"op\":"))
	f.Fuzz(func(t *testing.T, data []byte) {
		pieces := bytes.Split(data, []byte("\n"))
		conn := &jsonConn{lines: scanLines(iotest.HalfReader(bytes.NewReader(data)), maxRequestLine)}
		for _, want := range pieces[:len(pieces)-1] {
			var req daemonRequest
			err := conn.read(&req)
			if !bytes.Equal(conn.lines.Bytes(), want) {
				t.Fatalf("read %q, want %q", conn.lines.Bytes(), want)
			}
			if err != nil || req.check() != nil || req.Script.check() != nil {
				continue
			}
			if strings.ContainsAny(req.Script.ID+req.Profile, "./\x00") {
				t.Fatalf("%q passed, with a name that is not safe for a file", want)
			}
			recorded := parseJSONL[queuedRequest](jsonLine(queuedRequest{ID: req.Script.ID, Session: req.Session}))
			if len(recorded) != 1 || recorded[0].Session != req.Session {
				t.Fatalf("%q passed, and is recorded as %+v", want, recorded)
			}
		}
		if conn.read(&daemonRequest{}) == nil {
			t.Fatal("a line without its end was read")
		}
	})
}
