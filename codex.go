package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"howett.net/plist"
)

// The vendor's runtime is launched unmodified, by its own Node through its own
// launcher, and its checks stand.

// A codexApp is the path of an app's cua_node folder.
type codexApp string

func (a codexApp) path(parts ...string) string {
	return filepath.Join(string(a), filepath.Join(parts...))
}
func (a codexApp) resources() string { return a.path("..") }
func (a codexApp) bundle() string    { return a.path("../../..") }
func (a codexApp) infoPlist() string { return a.path("../../Info.plist") }
func (a codexApp) manifest() string  { return a.path("manifest.json") }
func (a codexApp) node() string      { return a.path("bin/node") }
func (a codexApp) nodeRepl() string  { return a.path("bin/node_repl") }
func (a codexApp) modules() string   { return a.path("lib/node_modules") }
func (a codexApp) launcher() string {
	return filepath.Join(a.modules(), "@oai/cua-repl/bin/cua-repl.mjs")
}
func (a codexApp) sky() string { return filepath.Join(a.modules(), "@oai/sky/Codex Computer Use.app") }

func (a codexApp) cli() string {
	return firstExisting(a.path("../codex-cli/CodexCLI.app/Contents/MacOS/codex"), a.path("../codex-cli/bin/codex"), a.path("../codex"))
}

func firstExisting(paths ...string) string {
	if i := slices.IndexFunc(paths, exists); i >= 0 {
		return paths[i]
	}
	return ""
}

// findCodex prefers an app that has the launcher to one that is too old or new.
func (m machine) findCodex() (codexApp, error) {
	if m.runtime != "" {
		dir := absolutePath(m.runtime)
		if found := firstExisting(dir+"/Contents/Resources/cua_node", dir+"/cua_node", dir); found != "" {
			return codexApp(realPath(found)), nil // the rest of the app lies above it
		}
		return "", fmt.Errorf("CUA_RUNTIME_DIR names %s, which does not exist; point it at the app's cua_node folder, or unset it", dir)
	}
	candidates := []codexApp{codexApp(filepath.Join(m.root, "usr/lib/chatgpt/resources/cua_node"))}
	for _, dir := range []string{m.root, m.home} {
		for _, name := range []string{"ChatGPT.app", "Codex.app"} {
			candidates = append(candidates, codexApp(filepath.Join(dir, "Applications", name, "Contents/Resources/cua_node")))
		}
	}
	for _, sign := range []func(codexApp) string{codexApp.launcher, codexApp.node} {
		if i := slices.IndexFunc(candidates, func(a codexApp) bool { return exists(sign(a)) }); i >= 0 {
			return candidates[i], nil
		}
	}
	return "", errors.New("no ChatGPT or Codex app with a computer-use runtime is installed; install one, set CUA_RUNTIME_DIR, or use --runtime builtin")
}

func (a codexApp) checkFiles() error {
	for _, path := range []string{a.node(), a.nodeRepl()} {
		if !exists(path) {
			return fmt.Errorf("the Codex runtime lacks %s; wait for the app's update to finish, or reinstall it", path)
		}
	}
	if !exists(a.launcher()) {
		return fmt.Errorf("this build of the app is not supported: it has no launcher at %s; use --runtime builtin for web pages", a.launcher())
	}
	return nil
}

type bundleInfo struct {
	ID      string `plist:"CFBundleIdentifier"`
	Version string `plist:"CFBundleShortVersionString"`
}

func readBundleInfo(path string) (info bundleInfo, err error) {
	data, err := os.ReadFile(path)
	if err == nil {
		_, err = plist.Unmarshal(data, &info)
	}
	return info, err
}

// version is the app's, or empty if that cannot be read.
func (a codexApp) version() string {
	if info, err := readBundleInfo(a.infoPlist()); err == nil {
		return info.Version
	}
	out, _ := exec.Command("dpkg-query", "--show", "--showformat=${Version}", "chatgpt").Output()
	return string(out)
}

// compareVersions is numeric: 26.1013 is later than 26.930.
func compareVersions(a, b string) int {
	return slices.CompareFunc(strings.Split(a, "."), strings.Split(b, "."), func(a, b string) int {
		x, _ := strconv.Atoi(a)
		y, _ := strconv.Atoi(b)
		return cmp.Compare(x, y)
	})
}

// demandsBrowserAccess reports whether the app's own launch settings ask for its
// browser authorisation, which only the app can give.
func (m machine) demandsBrowserAccess(a codexApp, version string) bool {
	cache := filepath.Join(m.codexHome, "plugins/cache/openai-bundled/unified-computer-use")
	entries, _ := os.ReadDir(cache)
	if !exists(filepath.Join(cache, version, ".mcp.json")) && len(entries) > 0 { // the cache can lag an update
		version = slices.MaxFunc(entries, func(a, b os.DirEntry) int { return compareVersions(a.Name(), b.Name()) }).Name()
	}
	for _, dir := range []string{filepath.Join(cache, version), a.path("../plugins/openai-bundled/plugins/unified-computer-use")} {
		settings, _ := os.ReadFile(filepath.Join(dir, ".mcp.json"))
		if text := string(settings); strings.Contains(text, "--require-browser-access") || strings.Contains(text, "BROWSER_USE_ACCESS_") {
			return true
		}
	}
	return false
}

const browserGated = "this build of the app keeps its browser surface to itself, so that is off; for web pages use --runtime builtin"

// unconfined says why the runtime would run scripts with no sandbox, if it would.
func (m machine) unconfined(a codexApp) string {
	switch {
	case a.cli() == "":
		return "the app has no Codex CLI"
	case m.os == "linux" && !userNamespacesWork():
		return "this system allows no user namespaces"
	}
	return ""
}

func errUnsandboxed(why string) error {
	return fmt.Errorf("refusing this runtime: %s, so scripts would run with all your rights; to accept that, set `unsandboxed = true` under [codex] in %s", why, configFile())
}

func (m machine) planCodex(cfg codexConfig) (launchPlan, error) {
	app, err := m.findCodex()
	if err == nil {
		err = app.checkFiles()
	}
	if err != nil {
		return launchPlan{}, err
	}
	if why := m.unconfined(app); why != "" && !cfg.Unsandboxed {
		return launchPlan{}, errUnsandboxed(why)
	}
	plan := launchPlan{argv: []string{app.node(), app.launcher()}, watched: []string{app.infoPlist(), app.manifest(), app.launcher()}}
	version, surfaces := app.version(), "computer"
	if cfg.Chrome && m.demandsBrowserAccess(app, version) {
		plan.notes = append(plan.notes, browserGated)
	} else if cfg.Chrome {
		surfaces = "browser,computer"
	}
	trusted := []string{realPath(m.codexHome), realPath(app.modules()), realPath(filepath.Join(app.resources(), "plugins"))} // as the runtime compares them
	plan.env = inheritEnv(accountVars)
	set := func(name, value string) {
		if value != "" {
			plan.env = append(plan.env, name+"="+value)
		}
	}
	if m.service != "" {
		named := filepath.Join(absolutePath(m.service), "scripts/browser-service.mjs")
		plan.watched = append(plan.watched, named) // an update swaps the link that it goes through
		service, err := filepath.EvalSymlinks(named)
		if err != nil {
			return plan, fmt.Errorf("CUA_BROWSER_SERVICE_DIR has no browser service: %w; unset it to use the runtime's own", err)
		}
		services, _ := json.Marshal(map[string]string{"browser": service, "sky": "@oai/sky/service"})
		set("NODE_REPL_TRUSTED_SERVICES", string(services))
		trusted = append(trusted, filepath.Dir(filepath.Dir(service)))
	}
	set("PATH", app.path("bin")+":"+cmp.Or(os.Getenv("PATH"), "/usr/bin:/bin"))
	set("CUA_REPL_NODE_REPL_PATH", app.nodeRepl())
	set("CUA_REPL_ENABLED_SURFACES", surfaces)
	set("NODE_REPL_NODE_MODULE_DIRS", app.modules())
	set("NODE_REPL_TRUSTED_CODE_PATHS", strings.Join(trusted, ":"))
	set("NODE_REPL_NODE_PATH", app.node())
	set("NODE_REPL_NATIVE_PIPE_CONNECT_TIMEOUT_MS", "1000")
	set("NODE_REPL_DISABLE_ANALYTICS", "1")
	set("CODEX_HOME", m.codexHome)
	set("CODEX_CLI_PATH", app.cli())
	set("SKY_CUA_SERVICE_PATH", firstExisting(app.sky()))
	set("BROWSER_USE_AVAILABLE_BACKENDS", "chrome")
	set("BROWSER_USE_TINYSKY_ENABLED", "1")
	set("BROWSER_USE_CODEX_APP_BUILD_FLAVOR", "prod")
	set("BROWSER_USE_CODEX_APP_VERSION", version)
	if firstEnv("HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy") != "" {
		set("NODE_USE_ENV_PROXY", "1")
	}
	if cfg.Audio {
		set("SKY_ENABLE_AUDIO", "1")
		set("NODE_REPL_ENABLE_AUDIO", "1")
	}
	plan.meta = m.sandboxMeta(cfg)
	return plan, nil
}

// sandboxMeta picks the vendor's full-access profile for a user who has opted
// in: on Linux its sandbox also blocks X11 and D-Bus.
func (m machine) sandboxMeta(cfg codexConfig) mcp.Meta {
	if !cfg.Unsandboxed {
		return nil
	}
	folder, _ := json.Marshal(fileURL(m.home))
	return mcp.Meta{"codex/sandbox-state-meta": json.RawMessage(`{"permissionProfile":{"type":"disabled"},"sandboxCwd":` + string(folder) + `}`)}
}
