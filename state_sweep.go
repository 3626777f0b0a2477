package main

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
)

// This file clears away what outlives a session on disk.

// clean does the work of `cuad clean`, and returns its report. The holder of the daemon's lock says how the
// finished jobs are dropped, because a running daemon has their file open.
func (s stateDir) clean(files *attachments, dropOutcomes func() error) ([]string, error) {
	jobCount := len(readJSONL[jobOutcome](s.outcomes()))
	fileCount := files.shots.trim(0) + files.outputs.trim(0)
	report := fmt.Sprintf("removed %s and %s", plural(fileCount, "saved file"), plural(jobCount, "finished job"))
	return []string{report}, dropOutcomes()
}

// sweep removes what the sessions of a dead daemon have left.
func (s stateDir) sweep() {
	os.RemoveAll(s.answers())
	for _, dir := range filesByAge(s.work()) {
		removeWorkDir(dir)
	}
}

// removeWorkDir removes a runtime's folder, which includes its throwaway profile.
func removeWorkDir(dir string) {
	removeBrowserSocket(throwawayProfileDir(dir))
	if err := os.RemoveAll(dir); err != nil {
		slog.Warn("cannot remove a runtime's folder", "error", err)
	}
}

// removeBrowserSocket removes the folder that a killed Chromium leaves in the system's temporary folder.
// A link in the profile leads there. Only Chromium's own two files are removed, in case it leads somewhere else.
func removeBrowserSocket(profile string) {
	const socketName = "SingletonSocket"
	socket, err := os.Readlink(filepath.Join(profile, socketName))
	if err != nil || !strings.HasSuffix(socket, "/"+socketName) {
		return
	}
	dir := filepath.Dir(socket)
	os.Remove(socket)
	os.Remove(filepath.Join(dir, "SingletonCookie"))
	os.Remove(dir)
}
