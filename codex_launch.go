package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// The vendor's runtime is launched unmodified, by its own Node through its own launcher, and its checks stand.

const browserGated = "this build of the app keeps its browser surface to itself, so that is off; " +
	"for web pages use --runtime builtin"

const unsetServiceDir = "unset it to use the runtime's own"

// planCodex says how to start the vendor's runtime as its own app would.
func (m machine) planCodex(cfg codexConfig) (launchPlan, error) {
	vendorApp, err := m.findCodex()
	if err != nil {
		return launchPlan{}, err
	}
	if err := vendorApp.checkFiles(); err != nil {
		return launchPlan{}, err
	}
	if !cfg.Unsandboxed {
		if err := m.requireSandbox(vendorApp); err != nil {
			return launchPlan{}, err
		}
	}
	plan := launchPlan{
		argv:    []string{vendorApp.node(), vendorApp.launcher()},
		watched: []string{vendorApp.infoPlist(), vendorApp.manifest(), vendorApp.launcher()},
		meta:    m.sandboxMeta(cfg),
	}
	appVersion := vendorApp.version()
	if cfg.Chrome && m.demandsBrowserAccess(vendorApp, appVersion) {
		cfg.Chrome = false
		plan.notes = []string{browserGated}
	}
	var browserService string
	if m.serviceDir != "" {
		// An update swaps a link on the way to the script, so the path is watched with its links unresolved.
		plan.watched = append(plan.watched, m.browserServiceScript())
		if browserService, err = filepath.EvalSymlinks(m.browserServiceScript()); err != nil {
			cause := fmt.Errorf("CUA_BROWSER_SERVICE_DIR has no browser service: %w", err)
			return plan, withFix(cause, unsetServiceDir)
		}
	}
	plan.env = m.codexEnv(vendorApp, appVersion, cfg, browserService)
	return plan, nil
}

// browserServiceScript is the service that CUA_BROWSER_SERVICE_DIR puts in place of the runtime's own.
func (m machine) browserServiceScript() string {
	return filepath.Join(absolutePath(m.serviceDir), "scripts/browser-service.mjs")
}

// codexEnv returns the runtime's whole environment. If browserService is empty, the runtime uses its own.
func (m machine) codexEnv(vendorApp codexApp, appVersion string, cfg codexConfig, browserService string) []string {
	env := inheritEnv(accountVars)
	set := func(name, value string) {
		if value != "" {
			env = append(env, name+"="+value)
		}
	}
	// The runtime compares real paths.
	trustedDirs := []string{realPath(m.codexHome), realPath(vendorApp.modules()), realPath(vendorApp.plugins())}
	if browserService != "" {
		services := struct {
			Browser string `json:"browser"`
			Sky     string `json:"sky"`
		}{browserService, "@oai/sky/service"}
		set("NODE_REPL_TRUSTED_SERVICES", string(mustMarshalJSON(services)))
		trustedDirs = append(trustedDirs, filepath.Dir(filepath.Dir(browserService)))
	}
	enabledSurfaces := "computer"
	if cfg.Chrome {
		enabledSurfaces = "browser,computer"
	}
	set("PATH", vendorApp.path("bin")+":"+cmp.Or(os.Getenv("PATH"), "/usr/bin:/bin"))
	set("CUA_REPL_NODE_REPL_PATH", vendorApp.nodeRepl())
	set("CUA_REPL_ENABLED_SURFACES", enabledSurfaces)
	set("NODE_REPL_NODE_MODULE_DIRS", vendorApp.modules())
	set("NODE_REPL_TRUSTED_CODE_PATHS", strings.Join(trustedDirs, ":"))
	set("NODE_REPL_NODE_PATH", vendorApp.node())
	set("NODE_REPL_NATIVE_PIPE_CONNECT_TIMEOUT_MS", "1000")
	set("NODE_REPL_DISABLE_ANALYTICS", "1")
	set("CODEX_HOME", m.codexHome)
	set("CODEX_CLI_PATH", vendorApp.cli())
	set("SKY_CUA_SERVICE_PATH", firstExisting(vendorApp.sky()))
	set("BROWSER_USE_AVAILABLE_BACKENDS", "chrome")
	set("BROWSER_USE_TINYSKY_ENABLED", "1")
	set("BROWSER_USE_CODEX_APP_BUILD_FLAVOR", "prod")
	set("BROWSER_USE_CODEX_APP_VERSION", appVersion)
	if firstEnv("HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy") != "" {
		set("NODE_USE_ENV_PROXY", "1")
	}
	if cfg.Audio {
		set("SKY_ENABLE_AUDIO", "1")
		set("NODE_REPL_ENABLE_AUDIO", "1")
	}
	return env
}

// requireSandbox returns an error unless the runtime is known to run scripts in its sandbox.
// Where it cannot, the runtime would run them without one.
func (m machine) requireSandbox(vendorApp codexApp) error {
	if vendorApp.cli() == "" {
		return errUnsandboxed("the app has no Codex CLI")
	}
	if m.os != "linux" {
		return nil
	}
	err := tryUserNamespace()
	if errors.Is(err, errProgramTimedOut) {
		cause := fmt.Errorf("refusing this runtime, as its sandbox could not be tested: %w", err)
		return withFix(cause, "try again, or use --runtime builtin")
	}
	if err != nil {
		return errUnsandboxed("this system allows no user namespaces")
	}
	return nil
}

func errUnsandboxed(why string) error {
	cause := fmt.Errorf("refusing this runtime: %s, so scripts would run with all your rights", why)
	return withFix(cause, "to accept that, set `unsandboxed = true` under [codex] in "+configFile())
}

// sandboxMeta picks the vendor's full-access profile for a user who has opted in.
// One reason to do so is that on Linux the vendor's sandbox also blocks X11 and D-Bus.
func (m machine) sandboxMeta(cfg codexConfig) mcp.Meta {
	if !cfg.Unsandboxed {
		return nil
	}
	var state struct {
		Profile struct {
			Type string `json:"type"`
		} `json:"permissionProfile"`
		Folder string `json:"sandboxCwd"`
	}
	state.Profile.Type = "disabled"
	state.Folder = fileURL(m.home)
	return mcp.Meta{"codex/sandbox-state-meta": json.RawMessage(mustMarshalJSON(state))}
}
