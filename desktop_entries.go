package main

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/adrg/xdg"
	"github.com/kballard/go-shellquote"
)

// An identity comes from a process's program, never from a title that it chooses.
type identity struct {
	id, name   string // a desktop entry's, or else the program's
	program    string
	categories []string
}

func (who identity) answersTo(name string) bool {
	return slices.ContainsFunc([]string{who.id, strings.TrimSuffix(who.id, ".desktop"), who.name, who.program}, func(own string) bool {
		return strings.EqualFold(own, name)
	})
}

func (who identity) isTerminal() bool { return slices.Contains(who.categories, "TerminalEmulator") }

// risk is high for what holds sign-ins or secrets, and for what is not known.
func (who identity) risk() string {
	sensitive := func(category string) bool {
		return slices.Contains([]string{"WebBrowser", "Security", "Email"}, category)
	}
	if who.id == who.program || slices.ContainsFunc(who.categories, sensitive) {
		return "high"
	}
	return "low"
}

// programOf names what a command line runs: for an interpreter, its script.
func programOf(path string, args []string) string {
	name := filepath.Base(path)
	if regexp.MustCompile(`^(env|python[\d.]*|perl[\d.]*|ruby[\d.]*|gjs.*|node|electron\d*|java|mono.*|flatpak|(ba|da)?sh)$`).MatchString(name) {
		for i, arg := range args {
			if arg != "run" && !strings.HasPrefix(arg, "-") && !strings.Contains(arg, "=") {
				return programOf(arg, args[i+1:])
			}
		}
	}
	return name
}

func identify(p process, entries []desktopEntry) identity {
	program := programOf(p.path, p.args[min(1, len(p.args)):])
	if i := slices.IndexFunc(entries, func(e desktopEntry) bool { return e.program == program }); i >= 0 {
		return entries[i].identity
	}
	return identity{id: program, name: program, program: program}
}

// A desktopEntry is an installed app. Nothing else is ever launched.
type desktopEntry struct {
	identity
	command  []string
	unlisted bool
}

// desktopEntries puts a program's main entry before its others.
func desktopEntries() []desktopEntry {
	var entries []desktopEntry
	seen := map[string]bool{}
	for _, dir := range xdg.ApplicationDirs {
		_ = fs.WalkDir(os.DirFS(dir), ".", func(path string, _ fs.DirEntry, _ error) error {
			if id := strings.ReplaceAll(path, "/", "-"); strings.HasSuffix(id, ".desktop") && !seen[id] {
				seen[id] = true
				if entry, ok := readDesktopEntry(id, filepath.Join(dir, path)); ok {
					entries = append(entries, entry)
				}
			}
			return nil
		})
	}
	rank := func(e desktopEntry) int {
		if e.unlisted {
			return 1000 + len(e.command)
		}
		return len(e.command)
	}
	slices.SortStableFunc(entries, func(a, b desktopEntry) int { return rank(a) - rank(b) })
	return entries
}

func readDesktopEntry(id, path string) (desktopEntry, bool) {
	text, _ := readTextFile(path)
	_, text, _ = strings.Cut(text, "[Desktop Entry]")
	text, _, _ = strings.Cut(text, "\n[")
	keys := map[string]string{}
	for line := range strings.Lines(text) {
		key, value, _ := strings.Cut(line, "=")
		keys[strings.TrimSpace(key)] = strings.TrimSpace(value)
	}
	command, err := shellquote.Split(strings.ReplaceAll(keys["Exec"], `\\`, `\`))
	command = slices.DeleteFunc(command, func(word string) bool { return len(word) == 2 && word[0] == '%' }) // where files would go
	// One with Terminal=true would only be a way to a terminal.
	if err != nil || len(command) == 0 || keys["Type"] != "Application" || keys["Hidden"] == "true" || keys["Terminal"] == "true" {
		return desktopEntry{}, false
	}
	who := identity{id, oneLine(cmp.Or(keys["Name"], id)), programOf(command[0], command[1:]), strings.Split(keys["Categories"], ";")}
	return desktopEntry{who, command, keys["NoDisplay"] == "true"}, true
}

// start runs the app in a session of its own: it is the user's, and outlives cuad's.
func (e desktopEntry) start() (pid int, failed <-chan error, err error) {
	cmd := exec.Command(e.command[0], e.command[1:]...)
	cmd.Dir, cmd.SysProcAttr = xdg.Home, &syscall.SysProcAttr{Setsid: true}
	// These switch accessibility on for this app alone.
	cmd.Env = append(inheritEnv(accountVars), "QT_LINUX_ACCESSIBILITY_ALWAYS_ON=1", "ACCESSIBILITY_ENABLED=1", "GNOME_ACCESSIBILITY=1")
	if err := cmd.Start(); err != nil {
		return 0, nil, fmt.Errorf("cannot start %s: %w", e.name, err)
	}
	failure := make(chan error, 1)
	go func() {
		if err := cmd.Wait(); err != nil {
			failure <- err
		}
	}()
	return cmd.Process.Pid, failure, nil
}
