package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/google/uuid"
)

// finishDownloads is the last task of a session that is stopped. The built-in runtime waits briefly for the downloads
// that are under way, and says what became of each. It is asked only if there are any, so that a runtime that hangs
// does not delay a usual stop.
func (s *session) finishDownloads() {
	if s.child == nil || s.child.hasExited() {
		return
	}
	folder := incomingDir(s.child.workDir)
	var files []os.DirEntry
	// The folder is missing unless the built-in browser has downloaded something.
	if !runBriefly("looking for downloads", func() { files, _ = os.ReadDir(folder) }) || len(files) == 0 {
		return
	}
	report, err := s.child.askTool(context.Background(), uuid.NewString(), finishDownloadsTool, struct{}{})
	if err != nil {
		report = fmt.Sprintf("gave up %s, about which the runtime did not answer", plural(len(files), "download"))
	}
	if report != "" {
		s.lastDownloads = strings.Split(report, "\n")
	}
}
