package main

import (
	"os"
	"os/exec"
	"runtime"

	"github.com/adrg/xdg"
)

// A machine is where the vendor's files are looked for. It is a value so that
// the macOS logic runs on any system.
type machine struct {
	os, arch  string
	root      string // "/" but in tests
	home      string
	codexHome string
	runtime   string // CUA_RUNTIME_DIR
	service   string // CUA_BROWSER_SERVICE_DIR
}

func thisMachine() machine {
	return machine{
		os: runtime.GOOS, arch: runtime.GOARCH, root: "/", home: xdg.Home, codexHome: codexHome(),
		runtime: os.Getenv("CUA_RUNTIME_DIR"), service: os.Getenv("CUA_BROWSER_SERVICE_DIR"),
	}
}

// chooseRuntime resolves "auto", and says why it chose as it did.
func chooseRuntime(wanted runtimeKind) (kind runtimeKind, why string) {
	switch {
	case wanted != runtimeAuto:
		return wanted, "it was asked for by name"
	case os.Getenv("CUA_RUNTIME_DIR") != "":
		return runtimeCodex, "CUA_RUNTIME_DIR is set"
	case thisMachine().os != "darwin":
		return runtimeBuiltin, "this is not a Mac, and CUA_RUNTIME_DIR is not set"
	}
	if app, err := thisMachine().findCodex(); err == nil && exists(app.launcher()) {
		return runtimeCodex, app.bundle() + " is installed"
	}
	return runtimeBuiltin, "no app with the cua-repl launcher is installed"
}

var dialogPrograms = []string{"zenity", "kdialog", "osascript"}

// findDialog returns the program that can ask a person here, or "".
func findDialog() string {
	candidates := dialogPrograms[:2]
	if runtime.GOOS == "darwin" {
		candidates = dialogPrograms[2:]
	} else if firstEnv("DISPLAY", "WAYLAND_DISPLAY") == "" {
		return ""
	}
	for _, name := range candidates {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	return ""
}
