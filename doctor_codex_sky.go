package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// Sky is the vendor's name for its Computer Use service, which drives the apps on a Mac.

const (
	skyID        = "com.openai.sky.CUAService"
	skyContainer = "Library/Group Containers/" + vendorTeam + "." + skyID // in the account's home folder
)

func (c *codexDoctor) examineSky(onFailure health) {
	c.doctor.examine(onFailure,
		diagnostic{name: "sky-bundle", needs: "codex-files", run: c.checkSkyBundle},
		diagnostic{name: "sky-socket", run: c.checkSkySocket},
		diagnostic{name: "sky-process", needs: "sky-bundle", run: c.checkSkyProcess},
		diagnostic{name: "permissions", needs: "sky-bundle", run: c.checkPermissions},
		diagnostic{name: "always-list", run: c.checkAlwaysList},
	)
}

func (c *codexDoctor) checkSkyBundle() finding {
	info, err := readBundleInfo(filepath.Join(c.app.sky(), "Contents/Info.plist"))
	if err != nil || info.ID != skyID {
		return failFinding(c.app.sky()+" is missing or damaged", "reinstall the app")
	}
	return okFinding(c.app.sky())
}

func (c *codexDoctor) checkSkySocket() finding {
	path := filepath.Join(c.accountHome, skyContainer, "IPC/computeruse.sock")
	pathOnMachine := strings.TrimPrefix(path, strings.TrimSuffix(c.machine.root, "/"))
	if len(pathOnMachine) > maxSocketPath {
		detail := fmt.Sprintf("the service's socket path has %d bytes, and macOS allows %d",
			len(pathOnMachine), maxSocketPath)
		return failFinding(detail, "use an account whose home path has at most 20, as the app itself fails too")
	}
	if c.accountHome != c.machine.home {
		return failFinding("HOME is "+c.machine.home+", not the account's", "start the daemon with HOME="+c.accountHome)
	}
	return okFinding(path)
}

func (c *codexDoctor) checkSkyProcess() finding {
	service, found := c.findRunning(skyServicePrefix)
	if !found {
		return okFinding("not running, as is usual: it starts on demand")
	}
	if service.predatesItsProgram() {
		detail := fmt.Sprintf("process %d is from before the app's update", service.pid)
		return failFinding(detail, "quit it, or relaunch the app")
	}
	return okFinding(fmt.Sprintf("running as process %d", service.pid))
}

// predatesItsProgram reports whether the executable has been removed or replaced since the process started.
func (p vendorProcess) predatesItsProgram() bool {
	var stat unix.Stat_t
	if err := unix.Stat(p.path, &stat); err != nil {
		return true
	}
	// An update keeps the mtime that the file had when it was built, so only the ctime shows it.
	replaced := time.Unix(stat.Ctim.Unix())
	return p.started.Before(replaced)
}

func (c *codexDoctor) checkPermissions() finding {
	starter := "the app that starts the daemon"
	if c.doctor.daemon != nil {
		starter = c.doctor.daemon.StartedBy + ", which started the daemon"
	}
	fix := "on error -10009, grant both in System Settings > Privacy & Security " +
		"to Codex Computer Use, then to ChatGPT, then to " + starter
	return warnFinding("Accessibility and Screen Recording cannot be read from here", fix)
}

// checkAlwaysList looks at the apps that the service uses without asking, which the guard therefore never sees.
func (c *codexDoctor) checkAlwaysList() finding {
	const listFile = "Library/Application Support/Software/ComputerUseAppApprovals.json"
	path := filepath.Join(c.accountHome, skyContainer, listFile)
	var approved struct {
		IDs []string `json:"approvedBundleIdentifiers"`
	}
	if err := readVendorJSON(path, &approved); err != nil && !errors.Is(err, os.ErrNotExist) {
		return warnFinding(fmt.Sprintf("%s cannot be read: %v", path, err),
			`check in the app that no agent host or terminal is on its "always" list`)
	}
	hosts := slices.Concat(agentBundles, terminalBundles, c.doctor.guardedHosts())
	for _, id := range approved.IDs {
		if slices.Contains(hosts, strings.ToLower(id)) {
			detail := id + ` is on the app's "always" list, where the guard never sees it, ` +
				"so an agent can approve itself"
			return failFinding(detail, "remove it in the app's Computer Use settings")
		}
	}
	return okFinding(`no agent host is on the app's "always" list`)
}
