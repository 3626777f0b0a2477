package main

import (
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// What outlives a session on disk, and how it is cleared away.

// filesByAge lists a folder, oldest file first.
func filesByAge(dir string) []string {
	entries, _ := os.ReadDir(dir)
	var infos []os.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			infos = append(infos, info)
		}
	}
	slices.SortFunc(infos, func(a, b os.FileInfo) int { return a.ModTime().Compare(b.ModTime()) })
	paths := make([]string, len(infos))
	for i, info := range infos {
		paths[i] = filepath.Join(dir, info.Name())
	}
	return paths
}

// sweep removes what the sessions of a dead daemon left.
func (d stateDir) sweep() {
	os.RemoveAll(d.answers())
	for _, dir := range filesByAge(d.work()) {
		removeWorkDir(dir)
	}
}

// removeWorkDir removes a runtime's folder, and its throwaway profile with it.
func removeWorkDir(dir string) {
	removeBrowserSocket(throwawayProfile(dir))
	if err := os.RemoveAll(dir); err != nil {
		slog.Warn("cannot remove a runtime's folder", "error", err)
	}
}

// removeBrowserSocket removes the folder that a killed Chromium leaves in the
// system's temporary one.
func removeBrowserSocket(profile string) {
	socket, err := os.Readlink(filepath.Join(profile, "SingletonSocket"))
	if err != nil || !strings.HasSuffix(socket, "/SingletonSocket") {
		return
	}
	dir := filepath.Dir(socket)
	for _, path := range []string{socket, filepath.Join(dir, "SingletonCookie"), dir} {
		os.Remove(path)
	}
}
