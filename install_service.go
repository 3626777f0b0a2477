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

// A service of launchd or systemd keeps the daemon available from outside any sandbox. It comes back after a crash,
// but not after `cuad stop --all`.

const (
	launchdLabel    = "cuad.daemon"
	systemdUnitName = "cuad.service"

	// maxServiceManagerOutput is how much is shown of what a failed launchctl or systemctl printed.
	maxServiceManagerOutput = 200
)

// A userService says where the service's file belongs, and which commands start and stop it.
type userService struct {
	path  string
	start []serviceCommand
	stop  []serviceCommand
}

// A serviceCommand is a program and its arguments.
type serviceCommand []string

func (m machine) userService() userService {
	if m.os == "darwin" {
		path := filepath.Join(m.home, "Library/LaunchAgents", launchdLabel+".plist")
		domain := "gui/" + strconv.Itoa(os.Getuid())
		return userService{
			path:  path,
			start: []serviceCommand{{"launchctl", "bootstrap", domain, path}},
			stop:  []serviceCommand{{"launchctl", "bootout", domain + "/" + launchdLabel}},
		}
	}
	return userService{
		path: filepath.Join(xdg.ConfigHome, "systemd/user", systemdUnitName),
		start: []serviceCommand{
			{"systemctl", "--user", "daemon-reload"},
			{"systemctl", "--user", "enable", "--now", systemdUnitName},
		},
		stop: []serviceCommand{{"systemctl", "--user", "disable", "--now", systemdUnitName}},
	}
}

// serviceFile returns the file that has the service manager run binary as the daemon, with the environment env.
func (m machine) serviceFile(binary string, env []string) ([]byte, error) {
	if m.os == "darwin" {
		return launchdFile(binary, env)
	}
	return systemdFile(binary, env), nil
}

type launchdAgent struct {
	Label                string
	ProgramArguments     []string
	EnvironmentVariables map[string]string
	RunAtLoad            bool
	KeepAlive            struct{ SuccessfulExit bool } // false restarts the daemon only after a failure
	ProcessType          string
}

func launchdFile(binary string, env []string) ([]byte, error) {
	agent := launchdAgent{
		Label:                launchdLabel,
		ProgramArguments:     []string{binary, "daemon", "--stay"},
		EnvironmentVariables: map[string]string{},
		RunAtLoad:            true,
		ProcessType:          "Interactive", // launchd would throttle a background job
	}
	for _, setting := range env {
		name, value, _ := strings.Cut(setting, "=")
		agent.EnvironmentVariables[name] = value
	}
	return plist.MarshalIndent(agent, plist.XMLFormat, "\t")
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

func systemdFile(binary string, env []string) []byte {
	var lines []string
	for _, setting := range env {
		lines = append(lines, "Environment="+systemdQuote(setting))
	}
	return fmt.Appendf(nil, systemdUnit, systemdQuote(binary), strings.Join(lines, "\n"))
}

// systemdQuote also doubles each percent sign, which systemd would otherwise read as the start of a specifier.
func systemdQuote(s string) string { return strings.ReplaceAll(strconv.Quote(s), "%", "%%") }

func (in *installer) installService(m machine, binary string) {
	needed := []string{"PATH", "LANG", "DISPLAY", "WAYLAND_DISPLAY"}
	data, err := m.serviceFile(binary, slices.Concat(in.state.settings(), inheritEnv(needed), storableProxyEnv()))
	if err != nil {
		in.err = cmp.Or(in.err, fmt.Errorf("cannot make the service's file: %w", err))
		return
	}
	if !slices.Equal(storableProxyEnv(), inheritEnv(proxyVars)) {
		in.advise("The service has your proxy without its user name and password, which cuad does not store.")
	}
	wanted := m.userService()
	file := plannedFile{wanted.path, data, 0o600}
	if file.isCurrent() {
		return
	}
	in.stopService(m) // this fails if the old service was not running, which needs no advice
	in.installFile(file)
	in.advise(in.runServiceManager("start", wanted.start)...)
}

// stopService stops the service if an earlier install set one up.
func (in *installer) stopService(m machine) (advice []string) {
	installed := m.userService()
	if in.ledger.Files[installed.path] == "" {
		return nil
	}
	return in.runServiceManager("stop", installed.stop)
}

// runServiceManager runs commands, which start or stop the service as verb says. That one of them fails does not fail
// the install. The advice then tells the user what is left to run.
func (in *installer) runServiceManager(verb string, commands []serviceCommand) (advice []string) {
	if in.err != nil {
		return nil
	}
	if !in.dryRun {
		for i, argv := range commands {
			if output, err := exec.Command(argv[0], argv[1:]...).CombinedOutput(); err != nil {
				printed := shortLine(strings.TrimSpace(string(output)), maxServiceManagerOutput)
				return manualServiceAdvice(verb, cmp.Or(printed, err.Error()), commands[i:])
			}
		}
	}
	in.reportChange(verb + " the service")
	return nil
}

func manualServiceAdvice(verb, reason string, commands []serviceCommand) []string {
	advice := []string{
		fmt.Sprintf("The service manager did not %s the service (%s); from your desktop, run:", verb, reason),
	}
	for _, argv := range commands {
		advice = append(advice, "  "+shellQuote(argv...))
	}
	return advice
}
