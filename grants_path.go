package main

import (
	"net/url"
	"os"
	"path/filepath"
)

// A granted folder covers the files below it. Real paths decide that, so that no link leads out of the folder.

// pathOfFileURL returns the path that a file: URL names on this machine.
func pathOfFileURL(address string) (string, bool) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme != "file" {
		return "", false
	}
	isThisMachine := parsed.Host == "" || parsed.Host == "localhost"
	if !isThisMachine || !filepath.IsAbs(parsed.Path) {
		return "", false
	}
	return filepath.Clean(parsed.Path), true
}

func fileURL(path string) string { return (&url.URL{Scheme: "file", Path: path}).String() }

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// folderOf returns path itself if that is a folder, and else the folder that holds it.
func folderOf(path string) string {
	if isFolder(path) {
		return path
	}
	return filepath.Dir(path)
}

// isBelow reports whether path is folder, or lies inside it. A folder that does not exist holds nothing.
func isBelow(path, folder string) bool {
	realFolder, err := filepath.EvalSymlinks(folder)
	if err != nil {
		return false
	}
	relative, err := filepath.Rel(realFolder, realPath(path))
	return err == nil && filepath.IsLocal(relative)
}

// realPath resolves the links in as much of path as exists. A link counts as its target also where that is missing,
// so that the result does not tell whether it is.
func realPath(path string) string {
	linksLeft := 40 // as many as Linux follows
	var resolve func(path string) string
	resolve = func(path string) string {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			return resolved
		}
		path = filepath.Clean(path)
		parent := filepath.Dir(path)
		if parent == path {
			return path
		}
		parent = resolve(parent)
		path = filepath.Join(parent, filepath.Base(path))
		target, err := os.Readlink(path)
		if err != nil || linksLeft == 0 {
			return path
		}
		linksLeft--
		if !filepath.IsAbs(target) {
			target = filepath.Join(parent, target)
		}
		return resolve(target)
	}
	return resolve(path)
}
