package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// doctor answers "why does it not work?". It starts no daemon, runtime or
// browser, goes on past a failure, and gives the fix for each.

type health string

const (
	healthOK   health = "ok"
	healthWarn health = "warn"
	healthFail health = "fail"
	healthSkip health = "skip"
)

type finding struct {
	Check  string `json:"check"`
	Status health `json:"status"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

func fine(detail string) finding { return finding{Status: healthOK, Detail: detail} }
func warning(detail, fix string) finding {
	return finding{Status: healthWarn, Detail: detail, Fix: fix}
}

// failure takes an error whose last part, after a semicolon or a newline, is the fix.
func failure(err error) finding {
	text := strings.ReplaceAll(err.Error(), "\n", "; ")
	detail, fix, _ := strings.Cut(text, "; ")
	return finding{Status: healthFail, Detail: detail, Fix: fix}
}

func failuref(format string, args ...any) finding { return failure(fmt.Errorf(format, args...)) }

// A probe is one check. It is skipped if the one that it needs has not passed.
type probe struct {
	name, needs string
	run         func() finding
}

type doctor struct {
	c        *client
	machine  machine
	config   config
	kind     runtimeKind
	daemon   *daemonStatus
	findings []finding
	failed   []string
}

// examine runs probes. A failure of what this machine does not use is a warning.
func (d *doctor) examine(used bool, probes ...probe) {
	for _, p := range probes {
		f := finding{Status: healthSkip, Detail: "because of " + p.needs}
		if !slices.Contains(d.failed, p.needs) {
			f = p.run()
		}
		if f.Status == healthFail || f.Status == healthSkip {
			d.failed = append(d.failed, p.name)
		}
		if f.Check = p.name; f.Status == healthFail && !used {
			f.Status = healthWarn
		}
		d.findings = append(d.findings, f)
	}
}

type doctorCmd struct {
	Live bool  `help:"Also start the runtime and try it, in a session of its own."`
	MS   int64 `name:"ms" default:"45000" placeholder:"N" help:"The deadline of --live, in milliseconds (default 45000)."`
	jsonFlag
}

func (cmd *doctorCmd) Run(c *client) error {
	if err := c.session().check(); err != nil {
		return usageErrorf("%w", err)
	}
	d := &doctor{c: c, machine: thisMachine()}
	d.examine(true,
		probe{"config", "", d.checkConfig}, probe{"grants", "", checkGrants}, probe{"runtime", "", d.checkRuntime},
		probe{"state", "", d.checkState}, probe{"daemon", "", d.checkDaemon}, probe{"sandbox", "", d.checkSandbox},
		probe{"skill", "", checkSkill}, probe{"dsh-plugin", "", checkPlugin},
		probe{"approvals", "", d.checkSurface}, probe{"guard", "", d.checkGuard},
	)
	d.examine(d.kind == runtimeBuiltin, probe{"browser", "", d.checkBrowser})
	if d.machine.os == "linux" {
		d.examine(false, probe{"display", "", checkDisplay}, probe{"accessibility", "", checkAccessibility})
	}
	if _, err := d.machine.findCodex(); err == nil || d.kind == runtimeCodex {
		d.examineCodex(findProcesses("SkyComputerUse", "ChatGPT for Chr", "extension-host"))
	}
	if d.kind == runtimeLCU {
		d.examine(true, probe{"lcu", "", d.checkLCU})
	}
	if cmd.Live {
		d.examineLive(fromMilliseconds(float64(cmd.MS)))
	}
	err := cmd.report(d.findings, d.print)
	if slices.ContainsFunc(d.findings, func(f finding) bool { return f.Status == healthFail }) {
		return exitError{exitFailed, err}
	}
	return err
}

func (d *doctor) print() {
	var rows [][]string
	for _, f := range d.findings {
		if f.Fix != "" {
			f.Detail += " → " + f.Fix
		}
		rows = append(rows, []string{string(f.Status), f.Check, f.Detail})
	}
	printTable("", rows)
}

func (d *doctor) checkConfig() finding {
	var err error
	if d.config, err = loadConfig(); err != nil {
		f := failure(err)
		f.Fix = cmp.Or(f.Fix, "mend that line")
		return f
	} else if !exists(configFile()) {
		return fine("the defaults, as there is no " + configFile())
	}
	return fine(configFile())
}

func checkGrants() finding {
	g, err := loadGrants()
	if err != nil {
		return finding{Status: healthFail, Detail: err.Error(), Fix: "mend that line; until then every request is refused"}
	} else if faults := g.invalidEntries(); len(faults) > 0 {
		return finding{Status: healthFail, Detail: strings.Join(faults, "; "), Fix: "respell or remove each"}
	}
	return fine(fmt.Sprintf("policy %s; %s, %s, %s", g.Policy, plural(len(g.Origins), "site"), plural(len(g.Apps), "app"), plural(len(g.Folders), "folder")))
}

func (d *doctor) checkRuntime() finding {
	wanted := cmp.Or(d.c.target.Runtime, d.config.Runtime)
	if wanted.check() != nil {
		wanted = runtimeAuto // the configuration's finding has said so
	}
	var why string
	d.kind, why = chooseRuntime(wanted)
	if wanted == runtimeAuto {
		return fine(fmt.Sprintf("auto takes %s: %s", d.kind, why))
	}
	return fine(fmt.Sprintf("%s: %s", d.kind, why))
}

func (d *doctor) checkState() finding {
	dir := string(d.c.state)
	info, err := os.Stat(dir)
	var disk unix.Statfs_t
	switch {
	case errors.Is(err, os.ErrNotExist):
		return fine(dir + " will be made at the first call")
	case err != nil || !info.IsDir():
		return failuref("%s cannot be used as a folder; move it away, or set CUAD_STATE_DIR", dir)
	case int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid():
		return failuref("%s is another user's; set CUAD_STATE_DIR to a folder of your own", dir)
	case info.Mode()&0o077 != 0:
		return warning(dir+" is open to other users", "chmod 700 "+shellQuote(dir))
	case unix.Statfs(dir, &disk) == nil && disk.Bavail == 0:
		return failuref("the disk of %s is full; make room, for a start with: cuad clean", dir)
	}
	return fine(dir)
}

// doctorTimeout keeps the whole of doctor under a second when something hangs.
const doctorTimeout = 250 * time.Millisecond

func (d *doctor) checkDaemon() finding {
	l, err := d.c.dial(time.Now().Add(doctorTimeout))
	var answer daemonReply
	if err == nil {
		answer, err = l.roundTrip(daemonRequest{Op: opStatus})
	}
	switch {
	case errors.Is(err, errNoDaemon) && !d.c.state.daemonAlive():
		return fine("none is running; the first call starts one")
	case errors.Is(err, os.ErrPermission):
		return failure(err)
	case err != nil:
		return failuref("a daemon holds the lock but does not answer; if that lasts, resume or end its process, or remove %s", d.c.state.lock())
	}
	d.daemon = answer.Status
	if differences := l.differences(); len(differences) > 0 {
		f := failure(errors.New(differences[0]))
		return warning(f.Detail, f.Fix)
	}
	return fine(d.daemon.String())
}

func (d *doctor) checkSandbox() finding {
	dir := string(d.c.state)
	for !exists(dir) {
		dir = filepath.Dir(dir)
	}
	switch err := unix.Access(dir, unix.W_OK); {
	case err == nil:
		return fine("not inside one: a daemon can be started from here")
	case d.daemon != nil:
		return fine("inside one, and the daemon outside answers")
	default:
		return failuref("%s: %w, so no daemon can start here; run this outside the sandbox: %s", dir, err, commandLine("start"))
	}
}

func stale(files []plannedFile) bool {
	return slices.ContainsFunc(files, func(f plannedFile) bool { return !f.isCurrent() })
}

func checkSkill() finding {
	self, _ := readSelf()
	var current []string
	for _, h := range agentHosts() {
		if !exists(h.skill()) {
			continue
		} else if stale(h.skillFiles(self)) {
			return warning(h.skill()+" is not this version's", commandLine("install", "--host", h.name))
		}
		current = append(current, h.skill())
	}
	if len(current) == 0 {
		return warning("not installed for any agent host", commandLine("install"))
	}
	return fine("current in " + strings.Join(current, ", "))
}

func checkPlugin() finding {
	dsh := agentHosts()[0]
	if !exists(dsh.home) {
		return fine("not needed, as there is no " + dsh.home)
	} else if rivals := rivalPlugins(dsh); len(rivals) > 0 {
		return failure(errors.New(strings.Join(rivals, "; ")))
	}
	files, row, _ := dsh.plugin(nil)
	patch, _ := os.ReadFile(dsh.patch())
	if _, name, _ := strings.Cut(row, "?v="); stale(files) || !strings.Contains(string(patch), name[:12]) {
		return warning("not installed, or not this version's", commandLine("install", "--host", "dsh"))
	}
	return fine("current in " + dsh.pluginDir())
}

func (d *doctor) checkSurface() finding {
	dialog := findDialog()
	if d.daemon != nil {
		dialog = d.daemon.Dialog
	}
	const others = "in the MCP host or DSH, or the terminal of a person's own call"
	if dialog == "" {
		return warning("asked "+others+", but in no dialog", "answer others with `cuad pending` and `cuad answer`; with a display, zenity or kdialog gives a dialog")
	}
	return fine("asked " + others + ", else in a dialog (" + filepath.Base(dialog) + ")")
}

// guarded lists the hosts that the guard sees from here, and has seen in the daemon.
func (d *doctor) guarded() []string {
	own, _ := walkAncestry(os.Getppid(), processTable())
	var hosts []string
	for _, a := range own {
		hosts = append(hosts, a.bundles...)
		if agent := a.agent(); agent != "" {
			hosts = append(hosts, agent)
		}
	}
	if d.daemon != nil {
		hosts = append(hosts, d.daemon.Guarded...)
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}

func (d *doctor) checkGuard() finding {
	if hosts := d.guarded(); len(hosts) > 0 {
		return fine("guards " + strings.Join(hosts, ", ") + ", and the known agent hosts and terminals")
	}
	return fine("sees no host app here, and guards the known agent hosts and terminals")
}

func (d *doctor) checkBrowser() finding {
	if d.config.Browser.CDPURL != "" {
		return fine("attaches by cdp_url, which --live tries")
	}
	path, err := d.machine.findBrowser(d.config.Browser.Path)
	if err != nil {
		f := failure(err)
		f.Fix = cmp.Or(f.Fix, "mend that setting, or unset it and "+d.machine.browserAdvice())
		return f
	} else if !d.config.Browser.Headless && d.machine.os == "linux" && firstEnv("DISPLAY", "WAYLAND_DISPLAY") == "" {
		return failuref("%s is to be headed, but there is no display; set `headless = true`, or start the daemon from the desktop", path)
	}
	return fine(path)
}

// probeDesktop has a child look at one part of the desktop. Only the built-in runtime speaks X11 and D-Bus,
// and a child that hangs can be killed.
func probeDesktop(part desktopPart) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), desktopProbeTimeout+childStartAllowance)
	defer cancel()
	out, err := exec.CommandContext(ctx, self, "probe-desktop", string(part)).Output()
	var report desktopProbe
	if err = cmp.Or(err, json.Unmarshal(out, &report)); err != nil {
		return fmt.Errorf("the check did not finish: %w; run doctor again", err)
	}
	if report.Problem != "" {
		return withFix(errors.New(report.Problem), report.Fix)
	}
	return nil
}

// childStartAllowance is how long a child may take to start on a busy machine.
const childStartAllowance = 5 * time.Second

func checkDisplay() finding {
	if err := probeDesktop(desktopDisplay); err != nil {
		return failure(err)
	} else if os.Getenv("WAYLAND_DISPLAY") != "" {
		return warning("Wayland: only XWayland windows can be photographed or sent keys", "for the rest, act by index, or use an X11 session")
	}
	return fine("X11 at " + os.Getenv("DISPLAY"))
}

func checkAccessibility() finding {
	if err := probeDesktop(desktopAccessibility); err != nil {
		return failure(err)
	}
	return fine("the session has an accessibility bus")
}

func (d *doctor) checkLCU() finding {
	plan, err := d.machine.planLCU(d.config.Codex, "")
	if err != nil {
		return failure(err)
	}
	return fine(plan.argv[0] + "; for its own checks, run: lcu doctor --non-interactive")
}
