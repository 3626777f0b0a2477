package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestLogFloodIsDroppedWhileTheDiskHangs(t *testing.T) {
	path := filepath.Join(t.TempDir(), "flood.log")
	diskAnswers := make(chan struct{})
	log := newBackgroundLog(path, func() bool {
		<-diskAnswers
		return true
	})
	line := strings.Repeat("x", maxStderrLine)
	for range 10 * maxLogBacklog / len(line) {
		fmt.Fprintln(log, line)
	}
	fmt.Fprintln(log, "the newest line")
	close(diskAnswers)

	var logged string
	if !waitUntil(func() bool {
		data, _ := os.ReadFile(path)
		logged = string(data)
		return strings.HasSuffix(logged, "the newest line\n")
	}) {
		t.Fatal("the newest line never reached the file")
	}
	if !strings.Contains(logged, "were dropped]\n") || len(logged) > 2*maxLogBacklog {
		t.Errorf("the log has %d bytes, and starts with %q", len(logged), shortLine(logged, 100))
	}
}

func TestLogDoesNotCreateADeletedFolder(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "deleted")
	log := newBackgroundLog(filepath.Join(folder, "late.log"), func() bool { return false })
	fmt.Fprintln(log, "a late line")
	log.flush()
	if exists(folder) {
		t.Error("the log created its folder")
	}
}
