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

// A ledger records what install wrote, so that it can tell its own files from the user's, and so that uninstall can
// take back exactly those.
type ledger struct {
	Files   map[string]string `json:"files"`   // the SHA-256 of each, by path
	Folders []string          `json:"folders"` // that install made
	Patches []string          `json:"patches"` // DSH's patch files that have cuad's row

	Displaced map[string]displacedFile `json:"displaced"` // what was at a path before install wrote there
}

// digestsAt returns the digests of what install wrote to a file, by whichever of its paths.
func (l ledger) digestsAt(path string) []string {
	inRealFolder := func(path string) string { return filepath.Join(realPath(filepath.Dir(path)), filepath.Base(path)) }
	var digests []string
	for other, sum := range l.Files {
		if inRealFolder(other) == inRealFolder(path) {
			digests = append(digests, sum)
		}
	}
	return digests
}

func (s stateDir) ledger() string { return s.path("installed.json") }

func digest(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// A plannedFile is what install wants a file to be.
type plannedFile struct {
	path string
	data []byte
	mode os.FileMode
}

// isCurrent reports whether the file is as planned. Of its mode, only whether its owner may run it counts.
func (f plannedFile) isCurrent() bool {
	const ownerMayRun = 0o100
	info, err := os.Stat(f.path)
	if err != nil || info.Mode()&ownerMayRun != f.mode&ownerMayRun {
		return false
	}
	data, err := os.ReadFile(f.path)
	return err == nil && bytes.Equal(data, f.data)
}

// An installer makes the changes of one install or uninstall, and keeps the ledger in step with them. It overwrites or
// removes nothing of the user's without a backup. After its first failure it changes nothing more.
type installer struct {
	state  stateDir
	dryRun bool

	ledger       ledger
	ledgerAtOpen []byte // as JSON, to see whether it has to be saved

	changes []string // what was done, or in a dry run would be
	removed []string // the files that were removed, or in a dry run would be
	advice  []string // what to tell the user if nothing fails
	err     error    // the first failure
}

func newInstaller(state stateDir, dryRun bool) (*installer, error) {
	in := &installer{state: state, dryRun: dryRun, ledger: ledger{Files: map[string]string{}}}
	data, err := os.ReadFile(state.ledger())
	if err == nil {
		err = json.Unmarshal(data, &in.ledger)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		const fix = "remove it, and run: cuad install"
		return nil, fmt.Errorf("cannot read %s, the record of what is installed: %w\n%s", state.ledger(), err, fix)
	}
	if in.ledger.Displaced == nil {
		in.findDisplaced()
	}
	in.ledgerAtOpen = jsonLine(in.ledger)
	return in, nil
}

func (in *installer) advise(lines ...string) { in.advice = append(in.advice, lines...) }

// change calls apply, unless this is a dry run, and adds the description to the report. A description reads like
// "write PATH".
func (in *installer) change(description string, apply func() error) {
	if in.err != nil {
		return
	}
	if !in.dryRun {
		if err := apply(); err != nil {
			in.err = fmt.Errorf("cannot %s: %w", description, err)
			return
		}
	}
	in.reportChange(description)
}

func (in *installer) reportChange(description string) {
	if in.dryRun {
		description = "would " + description
	}
	in.changes = append(in.changes, description)
}

// syncFolder installs files, and removes every other file that an earlier install put below dir. What those had
// displaced is put back.
func (in *installer) syncFolder(dir string, files []plannedFile) {
	for _, file := range files {
		in.installFile(file)
	}
	below := strings.TrimSuffix(dir, "/") + "/"
	for _, path := range slices.Sorted(maps.Keys(in.ledger.Files)) {
		planned := slices.ContainsFunc(files, func(f plannedFile) bool { return f.path == path })
		if !planned && strings.HasPrefix(path, below) {
			in.removeFile(path)
		}
	}
	in.restoreBelow(below)
}

func (in *installer) installFile(f plannedFile) {
	if !f.isCurrent() {
		in.recordDisplaced(f.path, in.backUp(f.path))
		in.change("write "+f.path, func() error {
			// A symbolic link has to go, or the write would follow it into somebody else's file.
			if isLink(f.path) {
				if err := os.Remove(f.path); err != nil {
					return err
				}
			}
			return in.write(f)
		})
	}
	if in.err == nil {
		in.ledger.Files[f.path] = digest(f.data)
	}
}

// write writes a file, and records the folders that it has to make.
func (in *installer) write(f plannedFile) error {
	for dir := filepath.Dir(f.path); !exists(dir); dir = filepath.Dir(dir) {
		in.ledger.Folders = append(in.ledger.Folders, dir)
	}
	return writeAtomic(f.path, f.data, f.mode)
}

func (in *installer) removeFile(path string) {
	in.backUp(path)
	if exists(path) {
		in.remove(path)
	}
	if in.err == nil {
		delete(in.ledger.Files, path)
	}
}

func (in *installer) remove(path string) {
	in.change("remove "+path, func() error { return os.Remove(path) })
	in.removed = append(in.removed, path)
}

func isLink(path string) bool {
	_, err := os.Readlink(path)
	return err == nil
}

// backUp keeps a copy of a file that is not as install left it. Backups go to the state directory, because a host
// would load them from its skills folder. It returns the backup's name in there, or "" if none was needed.
func (in *installer) backUp(path string) string {
	data, readErr := os.ReadFile(path)
	if errors.Is(readErr, fs.ErrNotExist) {
		return ""
	}
	if readErr == nil && slices.Contains(in.ledger.digestsAt(path), digest(data)) {
		return ""
	}
	name := filepath.Join(time.Now().Format("20060102-150405.000"), path)
	backup := filepath.Join(in.state.backups(), name)
	in.change("back up "+path+" as "+backup, func() error {
		if readErr != nil {
			return readErr
		}
		return writeAtomic(backup, data, 0o600)
	})
	return name
}

// finish saves the ledger, also after a failure, and prints what was done.
func (in *installer) finish(format jsonFlag) error {
	err := in.err
	if !in.dryRun {
		in.removeEmptyFolders()
		err = errors.Join(err, in.saveLedger())
	}
	lines := in.changes
	if err == nil {
		if len(lines) == 0 {
			lines = []string{"nothing to change"}
		}
		lines = append(lines, in.advice...)
	}
	return errors.Join(format.reportLines(lines...), err)
}

// removeEmptyFolders removes the folders that install made and that hold nothing, and keeps the rest in the ledger.
func (in *installer) removeEmptyFolders() {
	folders := in.ledger.Folders
	slices.Sort(folders)
	slices.Reverse(folders) // so that a folder comes before its parent
	in.ledger.Folders = slices.DeleteFunc(slices.Compact(folders), func(dir string) bool {
		_ = os.Remove(dir) // it fails for a folder that is not empty
		return !exists(dir)
	})
}

func (in *installer) saveLedger() error {
	data := jsonLine(in.ledger)
	if bytes.Equal(data, in.ledgerAtOpen) {
		return nil
	}
	return writeAtomic(in.state.ledger(), data, 0o600)
}
