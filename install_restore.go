package main

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// What stood at a path before install wrote there is put back when install's file goes.

// A displacedFile is a link, a file that has a backup, or else an empty file.
type displacedFile struct {
	Link   string      `json:"link,omitempty"`
	Backup string      `json:"backup,omitempty"` // relative to the folder of backups
	Mode   os.FileMode `json:"mode,omitempty"`
}

func (s stateDir) backups() string { return s.path("backups") }

// recordDisplaced notes what stands at path, unless that is nothing, or install has been there before.
func (in *installer) recordDisplaced(path, backup string) {
	info, err := os.Lstat(path)
	_, recorded := in.ledger.Displaced[path]
	if err != nil || recorded || in.err != nil || len(in.ledger.digestsAt(path)) > 0 {
		return
	}
	link, _ := os.Readlink(path) // it is empty for a file
	in.ledger.Displaced[path] = displacedFile{Link: link, Backup: backup, Mode: info.Mode().Perm()}
}

// findDisplaced completes a ledger of the first release, which made backups but kept no list of them. The oldest backup
// of a path is the user's own file, unless it is a version of what install wrote.
func (in *installer) findDisplaced() {
	in.ledger.Displaced = map[string]displacedFile{}
	dates, _ := os.ReadDir(in.state.backups()) // they come sorted, and there may be none
	for path := range in.ledger.Files {
		installed, err := os.Stat(path)
		if err != nil || slices.Contains(in.ledger.Folders, filepath.Dir(path)) {
			continue
		}
		for _, date := range dates {
			backup := filepath.Join(date.Name(), path)
			data, err := os.ReadFile(filepath.Join(in.state.backups(), backup))
			if err == nil && !in.ledger.isVersionOfOwn(path, data) {
				in.ledger.Displaced[path] = displacedFile{Backup: backup, Mode: installed.Mode().Perm()}
				break
			}
		}
	}
}

// isVersionOfOwn knows a page of the skill, edited or not, by the path of the binary in it.
func (l ledger) isVersionOfOwn(path string, data []byte) bool {
	for own := range l.Files {
		if strings.HasSuffix(own, "/"+skillName+"/cuad") && bytes.Contains(data, []byte(shellQuote(own))) {
			return true
		}
	}
	return slices.Contains(l.digestsAt(path), digest(data))
}

// restoreBelow gives back what was displaced below a folder, wherever install has no file any more.
func (in *installer) restoreBelow(prefix string) {
	for _, path := range slices.Sorted(maps.Keys(in.ledger.Displaced)) {
		inUse := len(in.ledger.digestsAt(path)) > 0 || slices.Contains(in.ledger.Patches, path)
		if strings.HasPrefix(path, prefix) && !inUse {
			in.restore(path, in.ledger.Displaced[path])
		}
	}
}

func (in *installer) restore(path string, was displacedFile) {
	_, err := os.Lstat(path)
	isTaken := err == nil && !slices.Contains(in.removed, path)
	backup := filepath.Join(in.state.backups(), was.Backup)
	switch {
	case isTaken && was.Link != "":
		in.advise(fmt.Sprintf("%s was a link to %s; it stays a file, as it has changed since", path, was.Link))
	case isTaken:
	case was.Link == "" && !exists(backup) && was.Backup != "":
		in.advise(fmt.Sprintf("%s cannot be restored, as its backup %s is gone", path, backup))
	default:
		in.change("restore "+path, func() error { return was.putBack(path, backup) })
		in.removed = append(in.removed, backup)
	}
	if in.err == nil {
		delete(in.ledger.Displaced, path)
	}
}

// putBack also removes the backup, unless that has all that is left of a link's file.
func (was displacedFile) putBack(path, backup string) error {
	err := was.recreate(path, backup)
	if err == nil && was.Backup != "" && exists(path) {
		os.Remove(backup)
	}
	return err
}

func (was displacedFile) recreate(path, backup string) (err error) {
	if was.Link != "" {
		return cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), os.Symlink(was.Link, path))
	}
	var data []byte
	if was.Backup != "" {
		if data, err = os.ReadFile(backup); err != nil {
			return err
		}
	}
	return cmp.Or(writeAtomic(path, data, was.Mode), os.Chmod(path, was.Mode)) // the umask may have cut the mode
}

// adviseOfLeftovers says what an uninstall leaves on the disk.
func (in *installer) adviseOfLeftovers() {
	for _, path := range in.remainingFiles(in.state.backups()) {
		in.advise("This backup stays: " + path)
	}
	for _, h := range agentHosts() {
		if kept := in.remainingFiles(h.skill()); len(kept) > 0 && h.skill() == h.ownSkill() {
			in.advise(fmt.Sprintf("%s stays, with %s that cuad did not write", h.skill(), plural(len(kept), "file")))
		}
	}
	const stays = "Configuration and grants stay in %s, and profiles, downloads and logs in %s."
	in.advise(fmt.Sprintf(stays, configDir(), in.state),
		"If you gave a host the MCP server by hand, remove it there. A running daemon ends with: cuad stop --all")
}

// remainingFiles lists the files below dir, without those that a dry run would have removed.
func (in *installer) remainingFiles(dir string) (paths []string) {
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		path := filepath.Join(dir, name)
		if err == nil && !entry.IsDir() && (!in.dryRun || !slices.Contains(in.removed, path)) {
			paths = append(paths, path)
		}
		return nil // a folder that cannot be read has nothing to list
	})
	return paths
}
