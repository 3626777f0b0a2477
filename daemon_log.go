package main

import (
	"context"
	"fmt"
	"sync"

	"gopkg.in/natefinch/lumberjack.v2"
)

const (
	// maxLogMegabytes bounds a log's current file. One full file is kept beside it.
	maxLogMegabytes = 1

	// maxLogBacklog must stay below the size of a log file, because lumberjack refuses a larger write.
	maxLogBacklog = 512 << 10
)

// A backgroundLog is a log file of bounded size in the state directory. The daemon writes two: its own, and that
// of the built-in runtimes. Writers never wait for the disk. If they are too fast for it, the backlog is dropped
// in favour of the newest lines, and the log says so.
type backgroundLog struct {
	file         *lumberjack.Logger
	ownsStateDir func() bool

	mu       sync.Mutex
	backlog  []byte
	draining bool // A goroutine is writing the backlog to the file.
	drained  broadcast
}

func newBackgroundLog(path string, ownsStateDir func() bool) *backgroundLog {
	return &backgroundLog{
		file:         &lumberjack.Logger{Filename: path, MaxSize: maxLogMegabytes, MaxBackups: 1},
		ownsStateDir: ownsStateDir,
	}
}

// Write takes whole lines, and never fails.
func (l *backgroundLog) Write(lines []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.backlog)+len(lines) > maxLogBacklog {
		l.backlog = fmt.Appendf(nil, "[at least %d bytes came too fast, and were dropped]\n", len(l.backlog))
	}
	l.backlog = append(l.backlog, lines...)
	if !l.draining {
		l.draining = true
		go l.drain()
	}
	return len(lines), nil
}

func (l *backgroundLog) drain() {
	for lines := l.takeBacklog(); lines != nil; lines = l.takeBacklog() {
		// If the state directory was deleted, lumberjack would create it again, and let everyone read it.
		if l.ownsStateDir() {
			_, _ = l.file.Write(lines) // The only place to report a failure would be a log on the same disk.
		}
	}
}

// takeBacklog returns nil, and ends the drain, when there is nothing left to write.
func (l *backgroundLog) takeBacklog() []byte {
	l.mu.Lock()
	defer l.mu.Unlock()
	lines := l.backlog
	l.backlog = nil
	if lines == nil {
		l.draining = false
		l.drained.notifyLocked()
	}
	return lines
}

// flush waits until the backlog is in the file, but no longer than diskTimeout.
func (l *backgroundLog) flush() {
	ctx, cancel := context.WithTimeout(context.Background(), diskTimeout)
	defer cancel()
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.draining {
		_ = l.drained.waitLocked(ctx, &l.mu) // Lines that are late are still written.
	}
}
