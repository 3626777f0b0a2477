package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// These are the checks of cuad's own files, its daemon, and its place in the agent hosts. Every runtime needs them.

// doctorDialTimeout keeps the whole of doctor under a second when the daemon hangs.
const doctorDialTimeout = 250 * time.Millisecond

func (d *doctor) examineSetup() {
	d.examine(healthFail,
		diagnostic{name: "config", run: d.checkConfig},
		diagnostic{name: "grants", run: checkGrants},
		diagnostic{name: "runtime", run: d.checkRuntime},
		diagnostic{name: "state", run: d.checkStateDir},
		diagnostic{name: "daemon", run: d.checkDaemon},
		diagnostic{name: "sandbox", run: d.checkHostSandbox},
		diagnostic{name: "skill", run: checkSkill},
		diagnostic{name: "dsh-plugin", run: checkDSHPlugin},
		diagnostic{name: "approvals", run: d.checkPrompts},
		diagnostic{name: "guard", run: d.checkGuard},
	)
}

func (d *doctor) checkConfig() finding {
	var err error
	if d.config, err = loadConfig(); err != nil {
		return errorFinding(err).orFix("mend that line")
	}
	if !exists(configFile()) {
		return okFinding("the defaults, as there is no " + configFile())
	}
	return okFinding(configFile())
}

func checkGrants() finding {
	g, err := loadGrants()
	if err != nil {
		return failFinding(err.Error(), "mend that line; until then every request is refused")
	}
	if faults := g.invalidEntries(); len(faults) > 0 {
		return failFinding(strings.Join(faults, "; "), "respell or remove each")
	}
	return okFinding(fmt.Sprintf("policy %s; %s, %s, %s, downloads from %s",
		g.Policy, plural(len(g.Origins), "site"), plural(len(g.Apps), "app"), plural(len(g.Folders), "folder"),
		plural(len(g.Downloads), "site")))
}

func (d *doctor) checkRuntime() finding {
	wanted := cmp.Or(d.client.requested.Runtime, d.config.Runtime)
	if wanted.check() != nil {
		wanted = runtimeAuto // The configuration's finding has reported the mistake.
	}
	chosen, why := chooseRuntime(wanted)
	d.runtime = chosen
	if wanted == runtimeAuto {
		return okFinding(fmt.Sprintf("auto takes %s: %s", chosen, why))
	}
	return okFinding(fmt.Sprintf("%s: %s", chosen, why))
}

func (d *doctor) checkStateDir() finding {
	const groupAndOthers = 0o077
	const useAnother = "move it away, or set CUAD_STATE_DIR"
	dir := string(d.client.state)
	info, err := os.Stat(dir)
	switch {
	case errors.Is(err, os.ErrNotExist):
		return okFinding(dir + " will be made at the first call")
	case err != nil:
		return failFinding(fmt.Sprintf("%s cannot be used as a folder: %v", dir, errors.Unwrap(err)), useAnother)
	case !info.IsDir():
		return failFinding(dir+" cannot be used as a folder", useAnother)
	case int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid():
		return failFinding(dir+" is another user's", "set CUAD_STATE_DIR to a folder of your own")
	case info.Mode()&groupAndOthers != 0:
		return warnFinding(dir+" is open to other users", "chmod 700 "+shellQuote(dir))
	case isDiskFull(dir):
		return failFinding("the disk of "+dir+" is full", "make room, for a start with: cuad clean")
	}
	return okFinding(dir)
}

func isDiskFull(dir string) bool {
	var disk unix.Statfs_t
	err := unix.Statfs(dir, &disk)
	return err == nil && disk.Bavail == 0
}

func (d *doctor) checkDaemon() finding {
	var answer daemonReply
	conn, err := d.client.dial(time.Now().Add(doctorDialTimeout))
	if err == nil {
		answer, err = conn.roundTrip(daemonRequest{Op: opStatus})
	}
	if err != nil {
		return d.explainNoAnswer(err)
	}
	d.daemon = answer.Status
	if mismatches := conn.mismatches(); len(mismatches) > 0 {
		return warnFinding(detailAndFix(mismatches[0])) // One restart mends them all.
	}
	return okFinding(d.daemon.String())
}

// explainNoAnswer tells by the daemon's lock whether a daemon ought to have answered.
func (d *doctor) explainNoAnswer(err error) finding {
	switch {
	case errors.Is(err, os.ErrPermission):
		return errorFinding(err)
	case d.client.state.daemonAlive():
		fix := "if that lasts, resume or end its process, or remove " + d.client.state.lock()
		return failFinding("a daemon holds the lock but does not answer", fix)
	case errors.Is(err, errNoDaemon):
		return okFinding("none is running; the first call starts one")
	}
	return errorFinding(err)
}

// checkHostSandbox knows an agent host's sandbox by its effect: the state directory cannot be written, or made.
func (d *doctor) checkHostSandbox() finding {
	dir := string(d.client.state)
	for !exists(dir) {
		dir = filepath.Dir(dir)
	}
	err := unix.Access(dir, unix.W_OK)
	if err == nil {
		return okFinding("not inside one: a daemon can be started from here")
	}
	if d.daemon != nil {
		return okFinding("inside one, and the daemon outside answers")
	}
	detail := fmt.Sprintf("%s: %v, so no daemon can start here", dir, err)
	return failFinding(detail, "run this outside the sandbox: "+commandLine("start"))
}

func checkSkill() finding {
	self, _ := readSelf() // If this binary cannot be read, no installed copy counts as current.
	isOutdated := func(file plannedFile) bool { return !file.isCurrent() }
	var current []string
	for _, host := range agentHosts() {
		if !exists(host.skill()) {
			continue
		}
		if slices.ContainsFunc(host.skillFiles(self), isOutdated) {
			return warnFinding(host.skill()+" is not this version's", commandLine("install", "--host", host.name))
		}
		current = append(current, host.skill())
	}
	if len(current) == 0 {
		return warnFinding("not installed for any agent host", commandLine("install"))
	}
	return okFinding("current in " + strings.Join(current, ", "))
}

func checkDSHPlugin() finding {
	hosts := agentHosts()
	dsh := hosts[slices.IndexFunc(hosts, agentHost.isDSH)]
	if !exists(dsh.home) {
		return okFinding("not needed, as there is no " + dsh.home)
	}
	if rivals := findRivalPlugins(dsh); len(rivals) > 0 {
		return errorFinding(rivals...)
	}
	if !dsh.pluginIsCurrent() {
		return warnFinding("not installed, or not this version's", commandLine("install", "--host", dsh.name))
	}
	return okFinding("current in " + dsh.pluginDir())
}

// checkPrompts says where a person is asked. It is the daemon that shows a dialog, so a running one is believed.
func (d *doctor) checkPrompts() finding {
	dialogProgram := findDialog()
	if d.daemon != nil {
		dialogProgram = d.daemon.Dialog
	}
	const alwaysPossible = "asked in the MCP host or DSH, or the terminal of a person's own call"
	if dialogProgram == "" {
		return warnFinding(alwaysPossible+", but in no dialog",
			"answer others with `cuad pending` and `cuad answer`; with a display, zenity or kdialog gives a dialog")
	}
	return okFinding(alwaysPossible + ", else in a dialog (" + filepath.Base(dialogProgram) + ")")
}

func (d *doctor) checkGuard() finding {
	if hosts := d.guardedHosts(); len(hosts) > 0 {
		return okFinding("guards " + strings.Join(hosts, ", ") + ", and the known agent hosts and terminals")
	}
	return okFinding("sees no host app here, and guards the known agent hosts and terminals")
}

// guardedHosts lists the hosts that the guard would see from here, and those that it has seen in the daemon.
func (d *doctor) guardedHosts() []string {
	ancestors, _ := walkAncestry(os.Getppid(), processTable()) // The guard too makes do with those that it can see.
	var hosts []string
	for _, a := range ancestors {
		hosts = append(hosts, a.bundles...)
		if name := a.agent(); name != "" {
			hosts = append(hosts, name)
		}
	}
	if d.daemon != nil {
		hosts = append(hosts, d.daemon.Guarded...)
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}
