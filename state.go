package main

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/adrg/xdg"
	"github.com/google/renameio/v2"
)

// A stateDir holds everything that a daemon writes. Its mode is 0700.
type stateDir string

func findStateDir() stateDir {
	return stateDir(folderSetting("CUAD_STATE_DIR", filepath.Join(xdg.StateHome, "cuad")))
}

func (s stateDir) path(parts ...string) string {
	return filepath.Join(string(s), filepath.Join(parts...))
}

func (s stateDir) lock() string       { return s.path("daemon.lock") }
func (s stateDir) socket() string     { return s.path("daemon.sock") }
func (s stateDir) log() string        { return s.path("daemon.log") }
func (s stateDir) runtimeLog() string { return s.path("runtime.log") }
func (s stateDir) audit() string      { return s.path("audit.jsonl") }
func (s stateDir) hostAudit() string  { return s.path("audit-host.jsonl") }
func (s stateDir) requests() string   { return s.path("req.jsonl") }
func (s stateDir) outcomes() string   { return s.path("res.jsonl") }
func (s stateDir) results() string    { return s.path("results") }   // output that nobody has collected
func (s stateDir) shots() string      { return s.path("shots") }     // images and audio
func (s stateDir) outputs() string    { return s.path("outputs") }   // the whole of replies that were cut
func (s stateDir) answers() string    { return s.path("answers") }   // a person's accepts
func (s stateDir) endReasons() string { return s.path("farewells") } // how sessions ended unasked
func (s stateDir) work() string       { return s.path("run") }       // a folder for each live runtime
func (s stateDir) profiles() string   { return s.path("profiles") }
func (s stateDir) downloads() string  { return s.path("downloads") }

func configDir() string {
	return folderSetting("CUAD_CONFIG_DIR", filepath.Join(xdg.ConfigHome, "cuad"))
}
func configFile() string { return filepath.Join(configDir(), "config.toml") }
func grantsFile() string { return filepath.Join(configDir(), "approvals.toml") }
func codexHome() string  { return folderSetting("CODEX_HOME", "~/.codex") }

func folderSetting(name, fallback string) string {
	return absolutePath(cmp.Or(os.Getenv(name), fallback))
}

// absolutePath expands a leading ~ and resolves path against the current folder.
func absolutePath(path string) string {
	path = expandHome(path)
	if abs, err := filepath.Abs(path); err == nil {
		return abs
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

// writeAtomic replaces the file at path in one step, and makes its folder.
func writeAtomic(path string, data []byte, mode os.FileMode) error {
	if real, err := filepath.EvalSymlinks(path); err == nil {
		path = real // a dotfile manager's link stays a link
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(path, data, mode, renameio.WithTempDir(filepath.Dir(path)))
}

// writePrivate writes a file of the state directory, where a crash may cost
// the file but a sync would cost every call.
func writePrivate(path string, data []byte) error {
	if err := os.Mkdir(filepath.Dir(path), 0o700); err != nil && !os.IsExist(err) {
		return err
	}
	return os.WriteFile(path, data, 0o600)
}

// programName is what runs cuad here, also where it is not on PATH.
func programName() string {
	if _, err := exec.LookPath("cuad"); err == nil {
		return "cuad"
	}
	self, _ := os.Executable()
	return cmp.Or(self, os.Args[0])
}

// commandLine is a cuad command line that means this state and configuration in any shell.
func commandLine(args ...string) string {
	var words []string
	if state := string(findStateDir()); state != filepath.Join(xdg.StateHome, "cuad") {
		words = append(words, "CUAD_STATE_DIR="+shellQuote(state))
	}
	if config := configDir(); config != filepath.Join(xdg.ConfigHome, "cuad") {
		words = append(words, "CUAD_CONFIG_DIR="+shellQuote(config))
	}
	return strings.Join(append(words, shellQuote(slices.Concat([]string{programName()}, args)...)), " ")
}

// fileStamp changes when the file at path does. It is empty if there is none.
func fileStamp(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return ""
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano(), info.Sys().(*syscall.Stat_t).Ino)
}
