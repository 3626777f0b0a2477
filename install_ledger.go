package main

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A ledger records what install wrote, so that it can tell its own files from
// the user's, and uninstall can take back exactly those. Nothing of the user's is
// overwritten or removed without a backup.
type ledger struct {
	Files   map[string]string `json:"files"`   // path to SHA-256
	Folders []string          `json:"folders"` // that install made
	Patches []string          `json:"patches"` // DSH patch files that have its row

	state   stateDir
	stored  []byte
	dryRun  bool
	changes []string
	err     error // the first; nothing is changed after it
}

func (s stateDir) ledger() string { return s.path("installed.json") }

func openLedger(state stateDir, dryRun bool) (*ledger, error) {
	l := &ledger{Files: map[string]string{}, state: state, dryRun: dryRun}
	data, err := os.ReadFile(state.ledger())
	if err == nil {
		err = json.Unmarshal(data, l)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot read %s, the record of what is installed: %w\nremove it, and run: cuad install", state.ledger(), err)
	}
	l.stored = jsonLine(l)
	return l, nil
}

func digest(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// do makes one change, and reports it.
func (l *ledger) do(verb, what string, change func() error) {
	if l.err == nil && !l.dryRun {
		if err := change(); err != nil {
			l.err = fmt.Errorf("cannot %s %s: %w", verb, what, err)
		}
	}
	if l.err == nil {
		l.changes = append(l.changes, verb+" "+what)
	}
}

// sync makes files the only ones of install's below dir.
func (l *ledger) sync(dir string, files []plannedFile) {
	for _, file := range files {
		l.put(file)
	}
	for _, path := range slices.Sorted(maps.Keys(l.Files)) {
		planned := slices.ContainsFunc(files, func(f plannedFile) bool { return f.path == path })
		if !planned && strings.HasPrefix(path, strings.TrimSuffix(dir, "/")+"/") {
			l.remove(path)
		}
	}
}

func (f plannedFile) isCurrent() bool {
	data, _ := os.ReadFile(f.path)
	info, err := os.Stat(f.path)
	return err == nil && info.Mode()&0o100 == f.mode&0o100 && bytes.Equal(data, f.data)
}

func (l *ledger) put(f plannedFile) {
	if !f.isCurrent() {
		l.backUp(f.path)
		l.do("write", f.path, func() error { return l.write(f) })
	}
	if l.err == nil {
		l.Files[f.path] = digest(f.data)
	}
}

func (l *ledger) write(f plannedFile) error {
	for dir := filepath.Dir(f.path); !exists(dir); dir = filepath.Dir(dir) {
		l.Folders = append(l.Folders, dir)
	}
	return writeAtomic(f.path, f.data, f.mode)
}

func (l *ledger) remove(path string) {
	if l.backUp(path); exists(path) {
		l.do("remove", path, func() error { return os.Remove(path) })
	}
	if l.err == nil {
		delete(l.Files, path)
	}
}

// backUp keeps a file that is not as install left it. Backups stay outside the
// skills root, where a host would load them.
func (l *ledger) backUp(path string) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && digest(data) == l.Files[path] {
		return
	}
	backup := l.state.path("backups", time.Now().Format("20060102-150405.000"), path)
	l.do("back up", path+" as "+backup, func() error {
		if err == nil {
			err = writeAtomic(backup, data, 0o600)
		}
		if _, notLink := os.Readlink(path); err == nil && notLink == nil {
			return os.Remove(path) // or the write would go through it, into another's file
		}
		return err
	})
}

// close stores the ledger, also after a failure, and prints what was done.
func (l *ledger) close(format jsonFlag, advice []string) error {
	if !l.dryRun {
		slices.Sort(l.Folders)
		slices.Reverse(l.Folders) // children first
		l.Folders = slices.DeleteFunc(slices.Compact(l.Folders), func(dir string) bool { return !exists(dir) || os.Remove(dir) == nil })
		if now := jsonLine(l); !bytes.Equal(now, l.stored) {
			l.err = errors.Join(l.err, writeAtomic(l.state.ledger(), now, 0o600))
		}
	}
	lines := l.changes
	if l.dryRun {
		for i, change := range lines {
			lines[i] = "would " + change
		}
	}
	if l.err == nil && len(lines) == 0 {
		lines = []string{"nothing to change"}
	}
	if l.err == nil {
		lines = append(lines, advice...)
	}
	return errors.Join(format.reportLines(lines...), l.err)
}
