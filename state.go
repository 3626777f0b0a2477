package main

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/adrg/xdg"
)

// This file says where cuad keeps its state and its configuration.

// A stateDir is the path of the folder that holds everything that a daemon writes. Its mode is 0700.
type stateDir string

func defaultStateDir() string  { return filepath.Join(xdg.StateHome, "cuad") }
func defaultConfigDir() string { return filepath.Join(xdg.ConfigHome, "cuad") }

func findStateDir() stateDir { return stateDir(folderSetting("CUAD_STATE_DIR", defaultStateDir())) }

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
func (s stateDir) profiles() string   { return s.path("profiles") }
func (s stateDir) downloads() string  { return s.path("downloads") }

// results holds the output that nobody has collected.
func (s stateDir) results() string { return s.path("results") }

// shots holds the images and the audio of results.
func (s stateDir) shots() string { return s.path("shots") }

// outputs holds the whole text of results that were cut.
func (s stateDir) outputs() string { return s.path("outputs") }

// answers holds the files by which a person accepts a request.
func (s stateDir) answers() string { return s.path("answers") }

// endReasons holds a file for each session that ended without being asked to.
func (s stateDir) endReasons() string { return s.path("farewells") }

// work holds a folder for each live runtime.
func (s stateDir) work() string { return s.path("run") }

func configDir() string  { return folderSetting("CUAD_CONFIG_DIR", defaultConfigDir()) }
func configFile() string { return filepath.Join(configDir(), "config.toml") }
func grantsFile() string { return filepath.Join(configDir(), "approvals.toml") }
func codexHome() string  { return folderSetting("CODEX_HOME", "~/.codex") }

// folderSetting returns the absolute path of the folder that an environment variable names, or else of fallback.
func folderSetting(variable, fallback string) string {
	return absolutePath(cmp.Or(os.Getenv(variable), fallback))
}

// commandLine returns a cuad command that uses this state and this configuration, in whichever shell it is pasted.
func commandLine(args ...string) string {
	var words []string
	if dir := string(findStateDir()); dir != defaultStateDir() {
		words = append(words, "CUAD_STATE_DIR="+shellQuote(dir))
	}
	if dir := configDir(); dir != defaultConfigDir() {
		words = append(words, "CUAD_CONFIG_DIR="+shellQuote(dir))
	}
	argv := append([]string{programName()}, args...)
	words = append(words, shellQuote(argv...))
	return strings.Join(words, " ")
}

// programName returns the word that runs cuad here, which is its path if it is not on PATH.
func programName() string {
	if _, err := exec.LookPath("cuad"); err == nil {
		return "cuad"
	}
	if self, err := os.Executable(); err == nil {
		return self
	}
	return os.Args[0]
}
