package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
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
	vendorTeam  = "2DC432GLL2"
	vendorAppID = "com.openai.codex"
)

// The way to launch the runtime is known for this range of the app's releases.
const (
	oldestKnownApp = "26.915"
	newestKnownApp = "26.1013"
)

// codesignTimeout is generous, as codesign is asked only to read a signature.
const codesignTimeout = 2 * time.Second

// A codexDoctor holds what the checks of the vendor's runtime share.
type codexDoctor struct {
	doctor      *doctor
	machine     machine
	app         codexApp // set by checkFiles
	running     []vendorProcess
	accountHome string // the home folder by the user database, which HOME may contradict
}

func (d *doctor) examineCodex(running []vendorProcess) {
	c := &codexDoctor{doctor: d, machine: d.machine, running: running, accountHome: d.machine.home}
	if account, err := user.Current(); err == nil && d.machine.root == "/" {
		c.accountHome = account.HomeDir
	}
	onFailure := failIf(d.runtime != runtimeBuiltin)
	d.examine(onFailure,
		diagnostic{name: "codex-files", run: c.checkFiles},
		diagnostic{name: "codex-version", needs: "codex-files", run: c.checkVersion},
		diagnostic{name: "codex-signature", needs: "codex-files", run: c.checkSignature},
		diagnostic{name: "codex-sandbox", needs: "codex-files", run: c.checkScriptSandbox},
		diagnostic{name: "codex-policy", run: c.checkManagedPolicy},
	)
	if d.machine.os == "darwin" {
		c.examineSky(onFailure)
	}
	if d.config.Codex.Chrome {
		c.examineChrome(onFailure)
	}
}

func (c *codexDoctor) checkFiles() finding {
	var err error
	if c.app, err = c.machine.findCodex(); err != nil {
		return errorFinding(err)
	}
	if err := c.app.checkFiles(); err != nil {
		return errorFinding(err)
	}
	var manifest struct {
		Platform string `json:"platform"`
		Arch     string `json:"arch"`
		Version  string `json:"runtime_archive_version"`
	}
	if err := readVendorJSON(c.app.manifest(), &manifest); err != nil {
		return failFinding(fmt.Sprintf("%s cannot be read: %v", c.app.manifest(), err), awaitAppUpdate)
	}
	arch := c.machine.arch
	if arch == "amd64" {
		arch = "x64" // The manifest uses Node's names.
	}
	if manifest.Platform != c.machine.os || manifest.Arch != arch {
		detail := fmt.Sprintf("the runtime is for %s/%s, but this is %s/%s",
			manifest.Platform, manifest.Arch, c.machine.os, arch)
		return failFinding(detail, "install the app, and cuad, for this machine")
	}
	return okFinding(fmt.Sprintf("runtime %s in %s", manifest.Version, c.app))
}

// readVendorJSON fills v from one of the vendor's files, and ignores the fields that v lacks.
func readVendorJSON(path string, v any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, v)
}

func (c *codexDoctor) checkVersion() finding {
	appVersion := c.app.version()
	if appVersion == "" {
		return warnFinding("the app's version cannot be read", "reinstall the app")
	}
	if c.machine.demandsBrowserAccess(c.app, appVersion) {
		return warnFinding("app "+appVersion+" keeps its browser surface to itself, so that is off",
			"use --runtime builtin for web pages")
	}
	release := majorAndMinor(appVersion)
	if compareVersions(release, oldestKnownApp) < 0 || compareVersions(release, newestKnownApp) > 0 {
		detail := fmt.Sprintf("app %s is outside %s to %s, whose launch is known",
			appVersion, oldestKnownApp, newestKnownApp)
		return warnFinding(detail, "if it fails, use --runtime builtin for web pages")
	}
	return okFinding("app " + appVersion)
}

func majorAndMinor(appVersion string) string {
	parts := strings.Split(appVersion, ".")
	return strings.Join(parts[:min(2, len(parts))], ".")
}

// checkSignature reads who signed the app. To verify every file would take minutes, and macOS does that itself.
func (c *codexDoctor) checkSignature() finding {
	if c.machine.os != "darwin" {
		return c.checkOwnership()
	}
	bundles := []struct{ path, id string }{
		{c.app.bundle(), vendorAppID},
		{c.app.sky(), skyID},
	}
	for _, bundle := range bundles {
		var printed bytes.Buffer
		cmd := exec.Command(filepath.Join(c.machine.root, "usr/bin/codesign"), "-dv", "--verbose=2", bundle.path)
		// It describes a signature on its standard error.
		cmd.Stdout = &printed
		cmd.Stderr = &printed
		if err := runWithin(codesignTimeout, cmd); errors.Is(err, errProgramTimedOut) {
			return warnFinding("codesign did not answer in time", "run doctor again")
		}
		// After any other failure, these lines are missing.
		lines := strings.Split(printed.String(), "\n")
		if !slices.Contains(lines, "Identifier="+bundle.id) || !slices.Contains(lines, "TeamIdentifier="+vendorTeam) {
			detail := fmt.Sprintf("%s is not signed as %s by team %s", bundle.path, bundle.id, vendorTeam)
			return failFinding(detail, "reinstall the app from its vendor")
		}
	}
	return okFinding("signed by team " + vendorTeam)
}

// checkOwnership stands in for the signature on Linux, where there is none.
func (c *codexDoctor) checkOwnership() finding {
	for _, path := range []string{string(c.app), c.app.nodeRepl(), c.app.launcher()} {
		if othersMayChange(path) {
			return failFinding("another user can change "+path, "reinstall the app from its package")
		}
	}
	return okFinding("no other user can change the runtime")
}

// othersMayChange reports false only if it can show that nobody but root and this user can write to path.
func othersMayChange(path string) bool {
	var stat unix.Stat_t
	if err := unix.Stat(path, &stat); err != nil {
		return true
	}
	ownerIsTrusted := stat.Uid == 0 || int(stat.Uid) == os.Geteuid()
	return !ownerIsTrusted || stat.Mode&(unix.S_IWGRP|unix.S_IWOTH) != 0
}

func (c *codexDoctor) checkScriptSandbox() finding {
	if c.doctor.config.Codex.Unsandboxed {
		fix := "remove `unsandboxed` from " + configFile() + " unless you need it"
		return warnFinding("scripts run with all your rights", fix)
	}
	if err := c.machine.requireSandbox(c.app); err != nil {
		return errorFinding(err)
	}
	if c.machine.os == "linux" {
		return warnFinding("scripts are confined, which on Linux also keeps them from native apps",
			"use --runtime builtin for those")
	}
	return okFinding("scripts run in the vendor's sandbox")
}

func (c *codexDoctor) checkManagedPolicy() finding {
	policyFile := firstExisting(
		filepath.Join(c.machine.root, "etc/codex/requirements.toml"),
		filepath.Join(c.machine.root, "etc/codex/managed_config.toml"),
		filepath.Join(c.machine.root, "Library/Managed Preferences", vendorAppID+".plist"),
	)
	if policyFile != "" {
		return warnFinding(policyFile+" may forbid apps or sites", "ask your administrator")
	}
	return okFinding("no managed policy")
}

func (d *doctor) checkLCU() finding {
	plan, err := d.machine.planLCU(d.config.Codex, "")
	if err != nil {
		return errorFinding(err)
	}
	return okFinding(plan.argv[0] + "; for its own checks, run: lcu doctor --non-interactive")
}

// A vendorProcess is a running helper program of the vendor's.
type vendorProcess struct {
	pid     int
	path    string // of the executable; empty if it is another user's
	started time.Time
}

// These are only the starts of the programs' names, as the kernel keeps no more of a name than that.
const (
	skyServicePrefix      = "SkyComputerUseS"
	macChromeHostPrefix   = "ChatGPT for Chr"
	linuxChromeHostPrefix = "extension-host"
)

// findVendorProcesses is for findings that only advise, so a process that cannot be read counts as not running.
func findVendorProcesses() []vendorProcess {
	all, _ := ps.Processes()
	lookUp := processTable()
	var found []vendorProcess
	for _, listed := range all {
		if !hasAnyPrefix(listed.Executable(), skyServicePrefix, macChromeHostPrefix, linuxChromeHostPrefix) {
			continue
		}
		details, _ := lookUp(listed.Pid())
		started, _ := processStartTime(listed.Pid())
		found = append(found, vendorProcess{pid: listed.Pid(), path: details.path, started: started})
	}
	return found
}

// findRunning returns the first of the vendor's processes whose program starts with one of prefixes.
func (c *codexDoctor) findRunning(prefixes ...string) (vendorProcess, bool) {
	for _, p := range c.running {
		if hasAnyPrefix(filepath.Base(p.path), prefixes...) {
			return p, true
		}
	}
	return vendorProcess{}, false
}
