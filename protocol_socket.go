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

// A jsonConn is one end of a socket connection that carries a JSON value to a line.
type jsonConn struct {
	*net.UnixConn
	lines *bufio.Scanner
}

const (
	// JSON needs up to six bytes to write one, and a message has a few small fields beside its script or output.
	maxJSONExpansion = 6
	maxEnvelope      = 64 << 10

	maxRequestLine = maxJSONExpansion*maxScript + maxEnvelope
	maxReplyLine   = maxJSONExpansion*maxRuntimeMessage + maxEnvelope
)

func newJSONConn(conn *net.UnixConn, maxLine int) *jsonConn {
	return &jsonConn{UnixConn: conn, lines: scanLines(conn, maxLine)}
}

func (c *jsonConn) write(value any) error { return writeJSON(c, value) }

// read fails with io.EOF, and with the cause if there is one, when no whole line is left.
func (c *jsonConn) read(value any) error {
	if !c.lines.Scan() {
		return errors.Join(io.EOF, c.lines.Err())
	}
	return json.Unmarshal(c.lines.Bytes(), value)
}

func dialSocket(path string) (*net.UnixConn, error) {
	return atSocket(path, func(address *net.UnixAddr) (*net.UnixConn, error) {
		return net.DialUnix("unix", nil, address)
	})
}

// maxSocketPath is what macOS allows in a socket's address. Linux allows a little more.
const maxSocketPath = 103

// chdirMutex is held while atSocket has changed the working folder, which all goroutines share.
var chdirMutex sync.Mutex

// atSocket calls use with an address for the socket at path. If the path is too long for an address, the process
// enters the socket's folder for the time of the call, and the address is relative.
func atSocket[T any](path string, use func(*net.UnixAddr) (T, error)) (T, error) {
	if len(path) <= maxSocketPath {
		return use(&net.UnixAddr{Net: "unix", Name: path})
	}
	chdirMutex.Lock()
	defer chdirMutex.Unlock()
	if previous, err := os.Open("."); err == nil {
		defer previous.Close()
		defer previous.Chdir() //nolint:errcheck // The folder is open, so it can be entered.
	}
	if err := os.Chdir(filepath.Dir(path)); err != nil {
		var zero T
		return zero, err
	}
	return use(&net.UnixAddr{Net: "unix", Name: filepath.Base(path)})
}
