package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mitchellh/go-ps"
	"golang.org/x/sys/unix"
)

// The checks of the vendor's runtime only read. None connects to its sockets.

const (
	vendorTeam                     = "2DC432GLL2"
	skyID                          = "com.openai.sky.CUAService"
	skyContainer                   = "Library/Group Containers/" + vendorTeam + "." + skyID
	oldestKnownApp, newestKnownApp = "26.915", "26.1013"
)

// A sighting is a running process of the vendor's.
type sighting struct {
	process
	started time.Time
}

// findProcesses looks for the starts of names, which the kernel cuts short.
func findProcesses(prefixes ...string) (found []sighting) {
	all, _ := ps.Processes()
	lookUp := processTable()
	for _, p := range all {
		if slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(p.Executable(), prefix) }) {
			whole, _ := lookUp(p.Pid())
			started, _ := startTime(p.Pid())
			found = append(found, sighting{whole, started})
		}
	}
	return found
}

type codexDoctor struct {
	*doctor
	app         codexApp
	running     []sighting
	accountHome string
}

func (d *doctor) examineCodex(running []sighting) {
	c := &codexDoctor{doctor: d, running: running, accountHome: d.machine.home}
	if account, err := user.Current(); err == nil && d.machine.root == "/" {
		c.accountHome = account.HomeDir
	}
	const files = "codex-files"
	used := d.kind != runtimeBuiltin
	d.examine(used,
		probe{files, "", c.checkFiles}, probe{"codex-version", files, c.checkVersion}, probe{"codex-signature", files, c.checkSignature},
		probe{"codex-sandbox", files, c.checkConfinement}, probe{"codex-policy", "", c.checkPolicy},
	)
	if d.machine.os == "darwin" {
		d.examine(used,
			probe{"sky-bundle", files, c.checkSky}, probe{"sky-socket", "", c.checkSocket}, probe{"sky-process", "sky-bundle", c.checkSkyProcess},
			probe{"permissions", "sky-bundle", c.checkPermissions}, probe{"always-list", "", c.checkAlwaysList},
		)
	}
	if d.config.Codex.Chrome {
		d.examine(used, probe{"browser-service", files, c.checkService}, probe{"chrome-plugin", "", c.checkLatest})
		// Native apps work without these.
		d.examine(false,
			probe{"extension", "", c.checkExtension}, probe{"native-messaging", "extension", c.checkManifest},
			probe{"chrome-host", "native-messaging", c.checkChromeHost}, probe{"sign-in", "", c.checkSignIn},
		)
	}
}

func (c *codexDoctor) checkFiles() finding {
	var err error
	if c.app, err = c.machine.findCodex(); err == nil {
		err = c.app.checkFiles()
	}
	if err != nil {
		return failure(err)
	}
	var manifest struct {
		Platform, Arch string
		Version        string `json:"runtime_archive_version"`
	}
	if data, _ := os.ReadFile(c.app.manifest()); json.Unmarshal(data, &manifest) != nil {
		return failuref("%s cannot be read; wait for the app's update to finish, or reinstall it", c.app.manifest())
	}
	if arch := strings.Replace(c.machine.arch, "amd64", "x64", 1); manifest.Platform != c.machine.os || manifest.Arch != arch {
		return failuref("the runtime is for %s/%s, but this is %s/%s; install the app, and cuad, for this machine", manifest.Platform, manifest.Arch, c.machine.os, arch)
	}
	return fine(fmt.Sprintf("runtime %s in %s", manifest.Version, c.app))
}

func (c *codexDoctor) checkVersion() finding {
	const fallback = "if it fails, use --runtime builtin for web pages"
	version := c.app.version()
	parts := strings.SplitN(version, ".", 3)
	switch release := strings.Join(parts[:min(2, len(parts))], "."); {
	case version == "":
		return warning("the app's version cannot be read", "reinstall the app")
	case c.machine.demandsBrowserAccess(c.app, version):
		return warning("app "+version+" keeps its browser surface to itself, so that is off", "use --runtime builtin for web pages")
	case compareVersions(release, oldestKnownApp) < 0, compareVersions(release, newestKnownApp) > 0:
		return warning(fmt.Sprintf("app %s is outside %s to %s, whose launch is known", version, oldestKnownApp, newestKnownApp), fallback)
	}
	return fine("app " + version)
}

// checkSignature reads who signed. Verifying every file takes minutes, and macOS does that itself.
func (c *codexDoctor) checkSignature() finding {
	if c.machine.os != "darwin" {
		for _, path := range []string{string(c.app), c.app.nodeRepl(), c.app.launcher()} {
			var stat unix.Stat_t
			if unix.Stat(path, &stat) != nil || stat.Mode&0o022 != 0 || stat.Uid != 0 && int(stat.Uid) != os.Geteuid() {
				return failuref("another user can change %s; reinstall the app from its package", path)
			}
		}
		return fine("no other user can change the runtime")
	}
	for _, bundle := range [][2]string{{c.app.bundle(), "com.openai.codex"}, {c.app.sky(), skyID}} {
		ctx, cancel := context.WithTimeout(context.Background(), 2*doctorTimeout)
		out, _ := exec.CommandContext(ctx, filepath.Join(c.machine.root, "usr/bin/codesign"), "-dv", "--verbose=2", bundle[0]).CombinedOutput()
		slow := ctx.Err() != nil
		cancel()
		if lines := strings.Split(string(out), "\n"); slow {
			return warning("codesign did not answer in time", "run doctor again")
		} else if !slices.Contains(lines, "Identifier="+bundle[1]) || !slices.Contains(lines, "TeamIdentifier="+vendorTeam) {
			return failuref("%s is not signed as %s by team %s; reinstall the app from its vendor", bundle[0], bundle[1], vendorTeam)
		}
	}
	return fine("signed by team " + vendorTeam)
}

func (c *codexDoctor) checkConfinement() finding {
	switch why := c.machine.unconfined(c.app); {
	case c.config.Codex.Unsandboxed:
		return warning("scripts run with all your rights", "remove `unsandboxed` from "+configFile()+" unless you need it")
	case why != "":
		return failure(errUnsandboxed(why))
	case c.machine.os == "linux":
		return warning("scripts are confined, which on Linux also keeps them from native apps", "use --runtime builtin for those")
	}
	return fine("scripts run in the vendor's sandbox")
}

func (c *codexDoctor) checkPolicy() finding {
	for _, path := range []string{"etc/codex/requirements.toml", "etc/codex/managed_config.toml", "Library/Managed Preferences/com.openai.codex.plist"} {
		if path = filepath.Join(c.machine.root, path); exists(path) {
			return warning(path+" may forbid apps or sites", "ask your administrator")
		}
	}
	return fine("no managed policy")
}

func (c *codexDoctor) checkSky() finding {
	info, err := readBundleInfo(filepath.Join(c.app.sky(), "Contents/Info.plist"))
	if err != nil || info.ID != skyID {
		return failuref("%s is missing or damaged; reinstall the app", c.app.sky())
	}
	return fine(c.app.sky())
}

func (c *codexDoctor) checkSocket() finding {
	path := filepath.Join(c.accountHome, skyContainer, "IPC/computeruse.sock")
	if length := len(strings.TrimPrefix(path, strings.TrimSuffix(c.machine.root, "/"))); length > maxSocketPath {
		return failuref("the service's socket path has %d bytes, and macOS allows %d; use an account whose home path has at most 20, as the app itself fails too", length, maxSocketPath)
	} else if c.accountHome != c.machine.home {
		return failuref("HOME is %s, not the account's; start the daemon with HOME=%s", c.machine.home, c.accountHome)
	}
	return fine(path)
}

func (c *codexDoctor) find(prefixes ...string) *sighting {
	for _, p := range c.running {
		if slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(cmp.Or(filepath.Base(p.path), p.name), prefix) }) {
			return &p
		}
	}
	return nil
}

func (c *codexDoctor) checkSkyProcess() finding {
	p := c.find("SkyComputerUseS")
	if p == nil {
		return fine("not running, as is usual: it starts on demand")
	}
	// An update keeps the build's mtime, so only ctime shows it.
	var stat unix.Stat_t
	if unix.Stat(p.path, &stat) != nil || p.started.Before(time.Unix(stat.Ctim.Unix())) {
		return failuref("process %d is from before the app's update; quit it, or relaunch the app", p.pid)
	}
	return fine(fmt.Sprint("running as process ", p.pid))
}

func (c *codexDoctor) checkPermissions() finding {
	starter := "the app that starts the daemon"
	if c.daemon != nil {
		starter = c.daemon.StartedBy + ", which started the daemon"
	}
	return warning("Accessibility and Screen Recording cannot be read from here",
		"on error -10009, grant both in System Settings > Privacy & Security to Codex Computer Use, then to ChatGPT, then to "+starter)
}

func (c *codexDoctor) checkAlwaysList() finding {
	path := filepath.Join(c.accountHome, skyContainer, "Library/Application Support/Software/ComputerUseAppApprovals.json")
	var stored struct {
		IDs []string `json:"approvedBundleIdentifiers"`
	}
	if data, err := os.ReadFile(path); err != nil && !errors.Is(err, os.ErrNotExist) || err == nil && json.Unmarshal(data, &stored) != nil {
		return warning(path+" cannot be read", `check in the app that no agent host or terminal is on its "always" list`)
	}
	hosts := slices.Concat(agentBundles, terminalBundles, c.guarded())
	if i := slices.IndexFunc(stored.IDs, func(id string) bool { return slices.Contains(hosts, strings.ToLower(id)) }); i >= 0 {
		return failuref(`%s is on the app's "always" list, where the guard never sees it, so an agent can approve itself; remove it in the app's Computer Use settings`, stored.IDs[i])
	}
	return fine(`no agent host is on the app's "always" list`)
}

func (c *codexDoctor) checkService() finding {
	dir, service := filepath.Join(c.app.modules(), "@oai/browser-desktop"), ""
	if c.machine.service != "" {
		dir, service = absolutePath(c.machine.service), "scripts/browser-service.mjs"
	}
	switch {
	case exists(filepath.Join(dir, service)):
		return fine(dir)
	case service != "":
		return failuref("CUA_BROWSER_SERVICE_DIR has no %s; unset it to use the runtime's own", filepath.Join(dir, service))
	}
	return warning(dir+" is missing, so Chrome cannot be driven", "reinstall the app, set CUA_BROWSER_SERVICE_DIR, or use --runtime builtin")
}

const enableChrome = "enable the Chrome plugin in the app once, then restart the browser"

func (c *codexDoctor) checkLatest() finding {
	latest := filepath.Join(c.machine.codexHome, "plugins/cache/openai-bundled/chrome/latest")
	if target, err := os.Readlink(latest); err == nil && !exists(latest) {
		return failuref("%s points at %s, which is gone; open the app so that it mends the link, or %s", latest, target, enableChrome)
	} else if !exists(latest) {
		return warning(latest+" is missing", enableChrome)
	}
	return fine(latest)
}

// inBrowsers returns what matches pattern in any browser's settings folder.
func (c *codexDoctor) inBrowsers(pattern string) []string {
	root := filepath.Join(c.machine.home, "Library/Application Support")
	if c.machine.os != "darwin" {
		root = cmp.Or(firstEnv("CHROME_CONFIG_HOME", "XDG_CONFIG_HOME"), filepath.Join(c.machine.home, ".config"))
	}
	var found []string
	for _, browser := range []string{"Google/*", "BraveSoftware/*", "[Cc]hromium", "google-chrome*", "Microsoft Edge", "microsoft-edge*", "com.operasoftware.Opera", "[Vv]ivaldi"} {
		matches, _ := fs.Glob(os.DirFS(root), browser+"/"+pattern)
		for _, match := range matches {
			found = append(found, filepath.Join(root, match))
		}
	}
	return found
}

func (c *codexDoctor) checkExtension() finding {
	found := slices.Concat(c.inBrowsers("*/Extensions/hehggadaopoacecdllhhajmbjkdcmajg"), c.inBrowsers("*/Extensions/odlomjlbamekndcpllcnffbgeohgkmjh"))
	if len(found) == 0 {
		return failuref("no browser has the vendor's extension; install and enable it, or use --runtime builtin for web pages")
	}
	return fine(found[0])
}

func (c *codexDoctor) checkManifest() finding {
	manifests := c.inBrowsers("NativeMessagingHosts/com.openai.codexextension.json")
	for _, path := range manifests {
		var manifest struct{ Path string }
		if data, _ := os.ReadFile(path); json.Unmarshal(data, &manifest) != nil || !exists(manifest.Path) {
			return failuref("%s names no program that exists; %s", path, enableChrome)
		} else if strings.HasSuffix(manifest.Path, "lcu-native-host") {
			return warning("lcu has taken over "+path, "to use the vendor's own host, "+enableChrome)
		}
	}
	if len(manifests) == 0 {
		return failuref("no browser has the extension's native-messaging manifest; %s", enableChrome)
	}
	return fine(manifests[0])
}

func (c *codexDoctor) checkChromeHost() finding {
	if p := c.find("ChatGPT for Chr", "extension-host"); p != nil {
		return fine(fmt.Sprint("running as process ", p.pid))
	}
	return failuref("the extension's host is not running; start the browser, or turn the extension off and on")
}

func (c *codexDoctor) checkSignIn() finding {
	if !exists(filepath.Join(c.machine.codexHome, "auth.json")) {
		return warning("no sign-in is on file in "+c.machine.codexHome, "Chrome needs a ChatGPT sign-in there, which only --live can prove")
	}
	return fine("on file, though only --live can prove it")
}
