package main

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/adrg/xdg"
	"howett.net/plist"
)

// A service keeps the daemon available from outside any sandbox. It comes back
// after a crash, but not after `stop --all`.

const launchdLabel = "cuad.daemon"

type launchdAgent struct {
	Label                string
	ProgramArguments     []string
	EnvironmentVariables map[string]string
	RunAtLoad            bool
	KeepAlive            struct{ SuccessfulExit bool }
	ProcessType          string // launchd would throttle a background job
}

// A service is its file, and the commands that start and stop it.
type service struct {
	path        string
	start, stop [][]string
}

func (m machine) userService() service {
	if m.os == "darwin" {
		path, domain := filepath.Join(m.home, "Library/LaunchAgents", launchdLabel+".plist"), "gui/"+strconv.Itoa(os.Getuid())
		return service{path, [][]string{{"launchctl", "bootstrap", domain, path}}, [][]string{{"launchctl", "bootout", domain + "/" + launchdLabel}}}
	}
	systemctl := func(args ...string) []string { return append([]string{"systemctl", "--user"}, args...) }
	return service{
		filepath.Join(xdg.ConfigHome, "systemd/user/cuad.service"),
		[][]string{systemctl("daemon-reload"), systemctl("enable", "--now", "cuad.service")},
		[][]string{systemctl("disable", "--now", "cuad.service")},
	}
}

func (m machine) serviceFile(binary string, env []string) ([]byte, error) {
	if m.os == "darwin" {
		agent := launchdAgent{
			Label: launchdLabel, ProgramArguments: []string{binary, "daemon", "--stay"},
			EnvironmentVariables: map[string]string{}, RunAtLoad: true, ProcessType: "Interactive",
		}
		for _, setting := range env {
			name, value, _ := strings.Cut(setting, "=")
			agent.EnvironmentVariables[name] = value
		}
		return plist.MarshalIndent(agent, plist.XMLFormat, "\t")
	}
	quote := func(s string) string { return strings.ReplaceAll(strconv.Quote(s), "%", "%%") }
	settings := make([]string, len(env))
	for i, setting := range env {
		settings[i] = "Environment=" + quote(setting)
	}
	return fmt.Appendf(nil, systemdUnit, quote(binary), strings.Join(settings, "\n")), nil
}

const systemdUnit = `[Unit]
Description=cuad, a resident JavaScript session for agents

[Service]
ExecStart=%s daemon --stay
Restart=on-failure
# The daemon ends its own runtimes; apps that a script opened are the user's.
KillMode=process
%s

[Install]
WantedBy=default.target
`

func (l *ledger) installService(m machine, binary string) []string {
	s := m.userService()
	desktop := []string{"PATH", "LANG", "DISPLAY", "WAYLAND_DISPLAY", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"}
	data, err := m.serviceFile(binary, slices.Concat(l.state.settings(), inheritEnv(desktop)))
	if err != nil {
		l.err = err
		return nil
	}
	if file := (plannedFile{s.path, data, 0o600}); !file.isCurrent() {
		l.stopService(m) // if it was not running, there is nothing to say
		l.put(file)
		return l.manage("start", s.start)
	}
	return nil
}

func (l *ledger) stopService(m machine) []string {
	if s := m.userService(); l.Files[s.path] != "" {
		return l.manage("stop", s.stop)
	}
	return nil
}

// manage runs the service manager, and if that fails says what to run instead.
func (l *ledger) manage(verb string, commands [][]string) []string {
	for i, command := range commands {
		if l.dryRun || l.err != nil {
			break
		}
		if out, err := exec.Command(command[0], command[1:]...).CombinedOutput(); err != nil {
			reason := cmp.Or(shortLine(strings.TrimSpace(string(out)), 200), err.Error())
			advice := []string{fmt.Sprintf("The service manager did not %s the service (%s); from your desktop, run:", verb, reason)}
			for _, left := range commands[i:] {
				advice = append(advice, "  "+shellQuote(left...))
			}
			return advice
		}
	}
	l.do(verb, "the service", func() error { return nil })
	return nil
}
