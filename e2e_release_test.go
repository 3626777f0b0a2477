package main

// The files of an earlier release are laid out here for testdata/script/release_*.txtar.

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

const releasedHome = "testdata/release-762ea18/home"

func init() { scriptCommands["releasedhome"] = releasedHomeCommand }

// releasedhome [BOOT] fills $HOME with what the release left there, and points cuad at it. The queue was written in
// the boot with that id, or else in this one.
func releasedHomeCommand(ts *testscript.TestScript, _ bool, args []string) {
	home := ts.Getenv("HOME")
	boot := bootID()
	if len(args) > 0 {
		boot = args[0]
	}
	site := strings.TrimPrefix(ts.Getenv("SITE"), "http://")
	ts.Check(copyReleasedHome(home, strings.NewReplacer("{{home}}", home, "{{boot}}", boot, "{{site}}", site)))

	// The configuration names this path, and no variable overrides it.
	ts.Check(os.Mkdir(home+"/bin", 0o700))
	ts.Check(os.Symlink(offlineBrowser(), home+"/bin/browser"))
	ts.Setenv("CUAD_BROWSER", "")
	ts.Setenv("CUAD_CONFIG_DIR", home+"/config")
	ts.Setenv("CUAD_STATE_DIR", home+"/state")
}

func copyReleasedHome(home string, placeholders *strings.Replacer) error {
	var checksums []string // These are pairs: a file's checksum before its placeholders were filled in, and after.
	files := os.DirFS(releasedHome)
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() {
			return os.MkdirAll(filepath.Join(home, name), 0o700)
		}
		stored := orPanic(fs.ReadFile(files, name))
		filled := []byte(placeholders.Replace(string(stored)))
		checksums = append(checksums, sha256Hex(stored), sha256Hex(filled))
		return os.WriteFile(filepath.Join(home, name), filled, orPanic(entry.Info()).Mode()&0o700)
	})
	if err != nil {
		return err
	}
	ledgerPath := home + "/state/installed.json"
	renewed := strings.NewReplacer(checksums...).Replace(string(orPanic(os.ReadFile(ledgerPath))))
	return os.WriteFile(ledgerPath, []byte(renewed), 0o600)
}

func sha256Hex(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }
