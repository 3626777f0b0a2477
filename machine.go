package main

import (
	"os"
	"os/exec"
	"runtime"

	"github.com/adrg/xdg"
	"howett.net/plist"
)

// A machine is the system on which cuad looks for other programs: the vendor's app, a browser, a dialog.
// It is a value, so that tests can run the logic for macOS on any system.
type machine struct {
	os, arch   string
	superuser  bool   // cuad runs as root
	root       string // the file system's root, which is "/" except in tests
	home       string
	codexHome  string
	runtimeDir string // CUA_RUNTIME_DIR
	serviceDir string // CUA_BROWSER_SERVICE_DIR
}

func thisMachine() machine {
	return machine{
		os:         runtime.GOOS,
		arch:       runtime.GOARCH,
		superuser:  os.Geteuid() == 0,
		root:       "/",
		home:       xdg.Home,
		codexHome:  codexHome(),
		runtimeDir: os.Getenv("CUA_RUNTIME_DIR"),
		serviceDir: os.Getenv("CUA_BROWSER_SERVICE_DIR"),
	}
}

// chooseRuntime resolves "auto", and says why it chose as it did.
func chooseRuntime(wanted runtimeKind) (chosen runtimeKind, why string) {
	if wanted != runtimeAuto {
		return wanted, "it was asked for by name"
	}
	m := thisMachine()
	if m.runtimeDir != "" {
		return runtimeCodex, "CUA_RUNTIME_DIR is set"
	}
	if m.os != "darwin" {
		return runtimeBuiltin, "this is not a Mac, and CUA_RUNTIME_DIR is not set"
	}
	if vendorApp, err := m.findCodex(); err == nil && exists(vendorApp.launcher()) {
		return runtimeCodex, vendorApp.bundle() + " is installed"
	}
	return runtimeBuiltin, "no app with the cua-repl launcher is installed"
}

// hasDisplay reports whether a program that is started from here on Linux can open a window.
func hasDisplay() bool { return firstEnv("DISPLAY", "WAYLAND_DISPLAY") != "" }

// These programs can ask a person in a dialog.
const (
	zenityProgram    = "zenity"
	kdialogProgram   = "kdialog"
	osascriptProgram = "osascript"
)

var dialogPrograms = []string{zenityProgram, kdialogProgram, osascriptProgram}

// findDialog returns the path of the program that can ask a person here, or "".
func findDialog() string {
	if runtime.GOOS == "darwin" {
		return firstProgram(osascriptProgram)
	}
	if !hasDisplay() {
		return ""
	}
	return firstProgram(zenityProgram, kdialogProgram)
}

// firstProgram returns the path of the first candidate that can be run, or "". A bare name is looked for on PATH.
func firstProgram(candidates ...string) string {
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	return ""
}

// A bundleInfo is what a macOS app says of itself in its Info.plist.
type bundleInfo struct {
	ID      string `plist:"CFBundleIdentifier"`
	Version string `plist:"CFBundleShortVersionString"`
}

func readBundleInfo(path string) (bundleInfo, error) {
	var info bundleInfo
	data, err := os.ReadFile(path)
	if err != nil {
		return info, err
	}
	_, err = plist.Unmarshal(data, &info)
	return info, err
}
