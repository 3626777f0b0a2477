package main

import (
	"fmt"
	"sync"
	"time"

	"gopkg.in/natefinch/lumberjack.v2"
)

// The daemon writes two logs: its own, and that of the built-in runtimes.

// maxLogMegabytes bounds a log's current file. One full file is kept beside it.
const maxLogMegabytes = 1

// A rotatingLog is a log file of bounded size in the state directory.
type rotatingLog struct {
	file         *lumberjack.Logger
	ownsStateDir func() bool
}

func newRotatingLog(path string, ownsStateDir func() bool) rotatingLog {
	return rotatingLog{
		file:         &lumberjack.Logger{Filename: path, MaxSize: maxLogMegabytes, MaxBackups: 1},
		ownsStateDir: ownsStateDir,
	}
}

// Write discards p once the state directory has been deleted. Otherwise lumberjack would create the directory
// again, and with a mode that lets everyone read it.
func (l rotatingLog) Write(p []byte) (int, error) {
	if !l.ownsStateDir() {
		return len(p), nil
	}
	return l.file.Write(p)
}

const (
	// maxLogBacklog must stay below the size of a log file, because lumberjack refuses a larger write.
	maxLogBacklog = 512 << 10

	// logFlushTimeout is how long anyone waits for a disk that does not take the log.
	logFlushTimeout = time.Second
)

// A backgroundLog is a log whose writers never wait for the disk. If they are too fast for it, the backlog is
// dropped in favour of the newest lines, and the log says how much is missing.
type backgroundLog struct {
	file rotatingLog

	mu      sync.Mutex
	backlog []byte
	drained chan struct{} // It is nil while nothing is being written, and is closed when the backlog is empty.
}

// Write takes whole lines, and never fails.
func (l *backgroundLog) Write(lines []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.backlog)+len(lines) > maxLogBacklog {
		l.backlog = fmt.Appendf(nil, "[at least %d bytes came too fast, and were dropped]\n", len(l.backlog))
	}
	l.backlog = append(l.backlog, lines...)
	if l.drained == nil {
		l.drained = make(chan struct{})
		go l.drain()
	}
	return len(lines), nil
}

func (l *backgroundLog) drain() {
	for lines := l.takeBacklog(); lines != nil; lines = l.takeBacklog() {
		_, _ = l.file.Write(lines) // The only place to report a failure would be a log on the same disk.
	}
}

// takeBacklog returns nil, and ends the drain, when there is nothing left to write.
func (l *backgroundLog) takeBacklog() []byte {
	l.mu.Lock()
	defer l.mu.Unlock()
	lines := l.backlog
	l.backlog = nil
	if lines == nil {
		close(l.drained)
		l.drained = nil
	}
	return lines
}

// flush waits until the backlog is in the file, but no longer than logFlushTimeout.
func (l *backgroundLog) flush() {
	l.mu.Lock()
	drained := l.drained
	l.mu.Unlock()
	if drained == nil {
		return
	}
	select {
	case <-drained:
	case <-time.After(logFlushTimeout):
	}
}
