//go:build linux

package main

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/adrg/xdg"
	"github.com/kballard/go-shellquote"
	"golang.org/x/sys/unix"
)

// An appIdentity says which app a process is. It comes from the process's program, never from a title that it chooses.
type appIdentity struct {
	// The id and the name are those of the app's desktop entry if it is installed, and else the program's name.
	id, name   string
	installed  bool
	program    string
	categories []string
}

const desktopEntrySuffix = ".desktop"

func (who appIdentity) answersTo(name string) bool {
	names := []string{who.id, strings.TrimSuffix(who.id, desktopEntrySuffix), who.name, who.program}
	return slices.ContainsFunc(names, func(own string) bool { return strings.EqualFold(own, name) })
}

// access describes the app to the daemon. The risk is high for an app that is unknown, or holds sign-ins or secrets.
func (who appIdentity) access(pid int, acting bool) appAccess {
	isIn := func(category string) bool { return slices.Contains(who.categories, category) }
	return appAccess{
		id:       who.id,
		name:     who.name,
		pid:      pid,
		terminal: isIn("TerminalEmulator"),
		highRisk: !who.installed || isIn("WebBrowser") || isIn("Security") || isIn("Email"),
		acting:   acting,
	}
}

// An appCatalogue lists the installed apps, by their desktop entries. Nothing else is ever started.
type appCatalogue struct {
	apps []installedApp // a program's main entry comes before its others
}

type installedApp struct {
	identity appIdentity
	command  []string
	unlisted bool // menus do not show it
}

func readAppCatalogue() appCatalogue {
	var apps []installedApp
	seen := map[string]bool{}
	for _, dir := range xdg.ApplicationDirs {
		// The walk cannot fail, since it passes over folders that are missing or unreadable.
		_ = fs.WalkDir(os.DirFS(dir), ".", func(path string, _ fs.DirEntry, _ error) error {
			id := strings.ReplaceAll(path, "/", "-")
			if !strings.HasSuffix(id, desktopEntrySuffix) || seen[id] {
				return nil
			}
			seen[id] = true
			if installed, ok := readDesktopEntry(id, filepath.Join(dir, path)); ok {
				apps = append(apps, installed)
			}
			return nil
		})
	}
	slices.SortStableFunc(apps, compareInstalledApps)
	return appCatalogue{apps}
}

// compareInstalledApps puts first the entries that menus show, and of those, the ones with the fewest arguments.
func compareInstalledApps(a, b installedApp) int {
	switch {
	case a.unlisted == b.unlisted:
		return cmp.Compare(len(a.command), len(b.command))
	case a.unlisted:
		return 1
	}
	return -1
}

// readDesktopEntry returns false for a file that names no app that may be started.
func readDesktopEntry(id, path string) (installedApp, bool) {
	content, err := readTextFile(path)
	if err != nil {
		return installedApp{}, false
	}
	fields := desktopEntryFields(content)
	// An entry with Terminal=true would only be a way to a terminal.
	if fields["Type"] != "Application" || fields["Hidden"] == "true" || fields["Terminal"] == "true" {
		return installedApp{}, false
	}
	words, err := shellquote.Split(strings.ReplaceAll(fields["Exec"], `\\`, `\`))
	// A code such as %F marks where the files to open would go.
	words = slices.DeleteFunc(words, func(word string) bool { return len(word) == 2 && word[0] == '%' })
	if err != nil || len(words) == 0 {
		return installedApp{}, false
	}
	who := appIdentity{
		id:         id,
		name:       oneLine(cmp.Or(fields["Name"], id)),
		installed:  true,
		program:    programOfCommand(words[0], words[1:]),
		categories: strings.Split(fields["Categories"], ";"),
	}
	return installedApp{identity: who, command: words, unlisted: fields["NoDisplay"] == "true"}, true
}

// desktopEntryFields returns the keys and values of the file's main group.
func desktopEntryFields(content string) map[string]string {
	_, group, _ := strings.Cut(content, "[Desktop Entry]")
	group, _, _ = strings.Cut(group, "\n[")
	fields := map[string]string{}
	for assignment := range strings.Lines(group) {
		name, value, _ := strings.Cut(assignment, "=")
		fields[strings.TrimSpace(name)] = strings.TrimSpace(value)
	}
	return fields
}

// programOfCommand names what a command line runs. For an interpreter or a launcher, that is what it is given to run.
func programOfCommand(path string, args []string) string {
	program := filepath.Base(path)
	if !runsAnotherProgram(program) {
		return program
	}
	for i, arg := range args {
		isSetting := strings.HasPrefix(arg, "-") || strings.Contains(arg, "=")
		if !isSetting && arg != "run" { // as in `flatpak run`
			return programOfCommand(arg, args[i+1:])
		}
	}
	return program
}

func runsAnotherProgram(program string) bool {
	switch program {
	case "env", "node", "java", "flatpak", "sh", "bash", "dash":
		return true
	}
	withoutVersion := strings.TrimRight(program, "0123456789.")
	switch withoutVersion {
	case "python", "perl", "ruby", "electron":
		return true
	}
	return strings.HasPrefix(program, "gjs") || strings.HasPrefix(program, "mono")
}

func (catalogue appCatalogue) identify(p process) appIdentity {
	var args []string
	if len(p.args) > 0 {
		args = p.args[1:]
	}
	program := programOfCommand(p.path, args)
	for _, installed := range catalogue.apps {
		if installed.identity.program == program {
			return installed.identity
		}
	}
	return appIdentity{id: program, name: program, program: program}
}

func (catalogue appCatalogue) find(name string) (installedApp, bool) {
	for _, installed := range catalogue.apps {
		if installed.identity.answersTo(name) {
			return installed, true
		}
	}
	return installedApp{}, false
}

// listed returns the apps that the desktop's menus show.
func (catalogue appCatalogue) listed() []appIdentity {
	var shown []appIdentity
	for _, installed := range catalogue.apps {
		if !installed.unlisted {
			shown = append(shown, installed.identity)
		}
	}
	return shown
}

// A startedApp is an installed app whose command has been run.
type startedApp struct {
	pid     int
	program string
	failed  <-chan error // gets nothing if the command ends well, as a launcher does
}

// start runs the app in a session of its own, since it is the user's and outlives cuad.
func (installed installedApp) start() (startedApp, error) {
	cmd := exec.Command(installed.command[0], installed.command[1:]...)
	cmd.Dir = xdg.Home
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	// These switch accessibility on for this app alone.
	cmd.Env = append(inheritEnv(accountVars),
		"QT_LINUX_ACCESSIBILITY_ALWAYS_ON=1", "ACCESSIBILITY_ENABLED=1", "GNOME_ACCESSIBILITY=1")
	if err := cmd.Start(); err != nil {
		return startedApp{}, fmt.Errorf("cannot start %s: %w", installed.identity.name, err)
	}
	failed := make(chan error, 1)
	go func() {
		if err := cmd.Wait(); err != nil {
			failed <- err
		}
	}()
	return startedApp{pid: cmd.Process.Pid, program: installed.identity.program, failed: failed}, nil
}

// includes reports whether a running app came of the command. It may be the command's process, a process that
// this has started, or an instance that was running already and to which the command has handed over.
func (started startedApp) includes(running runningApp) bool {
	if running.process.pid == started.pid || running.identity.program == started.program {
		return true
	}
	leader, err := unix.Getsid(running.process.pid)
	return err == nil && leader == started.pid
}
