package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/adrg/xdg"
	"github.com/google/renameio/v2"
)

// These are the operations on paths and files that all three programs use.

// absolutePath expands a leading ~, and resolves path against the working folder.
func absolutePath(path string) string {
	path = expandHome(path)
	if absolute, err := filepath.Abs(path); err == nil {
		return absolute
	}
	return path
}

func expandHome(path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		return xdg.Home + path[1:]
	}
	return path
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// fileStamp returns a text that changes when the file at path does. It is empty if there is no such file.
func fileStamp(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return ""
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano(), info.Sys().(*syscall.Stat_t).Ino)
}

// filesByAge returns the paths in a folder, the oldest first. A folder that cannot be read counts as empty.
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

// writeAtomic replaces the file at path in one step, and creates its folder if need be.
// If path is a symbolic link, such as a dotfile manager makes, the file behind it is replaced and the link stays.
func writeAtomic(path string, data []byte, mode os.FileMode) error {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(path, data, mode, renameio.WithTempDir(filepath.Dir(path)))
}

// writePrivate writes a file in a folder of the state directory. It creates that folder, but never the state
// directory itself. It does not sync, because a crash may lose the file but a sync would slow every call.
func writePrivate(path string, data []byte) error {
	if err := os.Mkdir(filepath.Dir(path), 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return os.WriteFile(path, data, 0o600)
}
