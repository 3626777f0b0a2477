package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The vendor's runtime comes inside its desktop app. This file finds that app, and reads what it says of itself.

// A codexApp is the path of an app's cua_node folder. The rest of the app lies above that.
type codexApp string

func (a codexApp) path(relative string) string { return filepath.Join(string(a), relative) }

func (a codexApp) bundle() string    { return a.path("../../..") }
func (a codexApp) infoPlist() string { return a.path("../../Info.plist") }
func (a codexApp) plugins() string   { return a.path("../plugins") }
func (a codexApp) manifest() string  { return a.path("manifest.json") }
func (a codexApp) node() string      { return a.path("bin/node") }
func (a codexApp) nodeRepl() string  { return a.path("bin/node_repl") }
func (a codexApp) modules() string   { return a.path("lib/node_modules") }
func (a codexApp) launcher() string  { return a.path("lib/node_modules/@oai/cua-repl/bin/cua-repl.mjs") }
func (a codexApp) sky() string       { return a.path("lib/node_modules/@oai/sky/Codex Computer Use.app") }

// cli returns the Codex CLI, which gives scripts their sandbox, or "" if the app has none.
func (a codexApp) cli() string {
	return firstExisting(
		a.path("../codex-cli/CodexCLI.app/Contents/MacOS/codex"),
		a.path("../codex-cli/bin/codex"),
		a.path("../codex"),
	)
}

// firstExisting returns the first of paths that exists, or "".
func firstExisting(paths ...string) string {
	if i := slices.IndexFunc(paths, exists); i >= 0 {
		return paths[i]
	}
	return ""
}

// findCodex returns the app that CUA_RUNTIME_DIR names, or else an installed one. It prefers an app that has the
// launcher to one that is too old or too new to have it.
func (m machine) findCodex() (codexApp, error) {
	if m.runtimeDir != "" {
		return codexAppIn(absolutePath(m.runtimeDir))
	}
	candidates := m.usualCodexApps()
	for _, candidate := range candidates {
		if exists(candidate.launcher()) {
			return candidate, nil
		}
	}
	for _, candidate := range candidates {
		if exists(candidate.node()) {
			return candidate, nil
		}
	}
	return "", withFix(errors.New("no ChatGPT or Codex app with a computer-use runtime is installed"),
		"install one, set CUA_RUNTIME_DIR, or use --runtime builtin")
}

// codexAppIn takes the app's bundle, its resources folder or the cua_node folder itself.
func codexAppIn(dir string) (codexApp, error) {
	found := firstExisting(dir+"/Contents/Resources/cua_node", dir+"/cua_node", dir)
	if found == "" {
		return "", withFix(fmt.Errorf("CUA_RUNTIME_DIR names %s, which does not exist", dir),
			"point it at the app's cua_node folder, or unset it")
	}
	// The rest of the app lies above the real folder, not above a link to it.
	return codexApp(realPath(found)), nil
}

func (m machine) usualCodexApps() []codexApp {
	apps := []codexApp{codexApp(filepath.Join(m.root, "usr/lib/chatgpt/resources/cua_node"))}
	for _, dir := range []string{m.root, m.home} {
		for _, name := range []string{"ChatGPT.app", "Codex.app"} {
			apps = append(apps, codexApp(filepath.Join(dir, "Applications", name, "Contents/Resources/cua_node")))
		}
	}
	return apps
}

const awaitAppUpdate = "wait for the app's update to finish, or reinstall it"

// checkFiles returns an error unless the app has all that a launch needs.
func (a codexApp) checkFiles() error {
	for _, path := range []string{a.node(), a.nodeRepl()} {
		if !exists(path) {
			return withFix(fmt.Errorf("the Codex runtime lacks %s", path), awaitAppUpdate)
		}
	}
	if !exists(a.launcher()) {
		cause := fmt.Errorf("this build of the app is not supported: it has no launcher at %s", a.launcher())
		return withFix(cause, "use --runtime builtin for web pages")
	}
	return nil
}

// dpkgQueryTimeout leaves room for a slow disk, as dpkg-query reads the whole package database.
const dpkgQueryTimeout = 5 * time.Second

// version returns the app's version, or "" if that cannot be read. On Linux, only the package manager knows it.
func (a codexApp) version() string {
	if info, err := readBundleInfo(a.infoPlist()); err == nil {
		return info.Version
	}
	var printed bytes.Buffer
	cmd := exec.Command("dpkg-query", "--show", "--showformat=${Version}", "chatgpt")
	cmd.Stdout = &printed
	if err := runWithin(dpkgQueryTimeout, cmd); err != nil {
		if errors.Is(err, errProgramTimedOut) {
			slog.Warn("the app's version is unknown", "error", err)
		}
		return ""
	}
	return printed.String()
}

// compareVersions compares by number, so that 26.1013 is later than 26.930. A part that is no number counts as 0.
func compareVersions(a, b string) int {
	return slices.CompareFunc(strings.Split(a, "."), strings.Split(b, "."), func(partOfA, partOfB string) int {
		numberOfA, _ := strconv.Atoi(partOfA)
		numberOfB, _ := strconv.Atoi(partOfB)
		return cmp.Compare(numberOfA, numberOfB)
	})
}

// pluginCache is where the app keeps copies of its plugins, with a folder for each version.
func (m machine) pluginCache() string {
	return filepath.Join(m.codexHome, "plugins/cache/openai-bundled")
}

// demandsBrowserAccess reports whether the app's own launch settings ask for its browser authorisation,
// which only the app can give.
func (m machine) demandsBrowserAccess(vendorApp codexApp, appVersion string) bool {
	bundled := filepath.Join(vendorApp.plugins(), "openai-bundled/plugins/unified-computer-use/.mcp.json")
	for _, path := range []string{m.cachedLaunchSettings(appVersion), bundled} {
		settings, _ := os.ReadFile(path) // Either file may be missing.
		for _, sign := range []string{"--require-browser-access", "BROWSER_USE_ACCESS_"} {
			if strings.Contains(string(settings), sign) {
				return true
			}
		}
	}
	return false
}

// cachedLaunchSettings returns the path of the settings for appVersion. The cache can lag behind an update,
// and then the newest that it has will do.
func (m machine) cachedLaunchSettings(appVersion string) string {
	cache := filepath.Join(m.pluginCache(), "unified-computer-use")
	exact := filepath.Join(cache, appVersion, ".mcp.json")
	versions, _ := os.ReadDir(cache) // There is no cache before the app's first run.
	if exists(exact) || len(versions) == 0 {
		return exact
	}
	latestCached := slices.MaxFunc(versions, func(a, b os.DirEntry) int { return compareVersions(a.Name(), b.Name()) })
	return filepath.Join(cache, latestCached.Name(), ".mcp.json")
}
