package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"sync"
)

// A jsonConn is one end of a socket connection.
type jsonConn struct {
	*net.UnixConn
	lines *bufio.Scanner
}

const (
	maxRequestLine = 6*maxScript + 1<<16 // JSON writes a byte in at most six
	maxReplyLine   = 6*maxRuntimeMessage + 1<<16
)

func newJSONConn(conn *net.UnixConn, maxLine int) *jsonConn {
	return &jsonConn{conn, scanLines(conn, maxLine)}
}

func (w *jsonConn) write(v any) error {
	return writeJSON(w, v)
}

func (w *jsonConn) read(v any) error {
	if !w.lines.Scan() {
		return errors.Join(io.EOF, w.lines.Err())
	}
	return json.Unmarshal(w.lines.Bytes(), v)
}

// maxSocketPath is what macOS allows, and a little less than Linux does.
const maxSocketPath = 103

var workingFolder sync.Mutex

// atSocket calls use with an address for the socket at path. A path that is too
// long for an address is reached from its own folder.
func atSocket[T any](path string, use func(*net.UnixAddr) (T, error)) (T, error) {
	if len(path) <= maxSocketPath {
		return use(&net.UnixAddr{Net: "unix", Name: path})
	}
	workingFolder.Lock()
	defer workingFolder.Unlock()
	if back, err := os.Open("."); err == nil {
		defer back.Close()
		defer back.Chdir() //nolint:errcheck // the folder is open, so it can be entered
	}
	if err := os.Chdir(filepath.Dir(path)); err != nil {
		return *new(T), err
	}
	return use(&net.UnixAddr{Net: "unix", Name: filepath.Base(path)})
}

func dialSocket(path string) (*net.UnixConn, error) {
	return atSocket(path, func(addr *net.UnixAddr) (*net.UnixConn, error) { return net.DialUnix("unix", nil, addr) })
}
