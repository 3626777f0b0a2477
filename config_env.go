package main

import (
	"os"
	"slices"
	"strings"
)

// A child gets only the variables that are listed here. An agent's shell is full of tokens,
// and a runtime hands its environment on to every app that it opens.

var (
	// accountVars describe the user, the desktop and the way to the network.
	accountVars = append([]string{
		"HOME", "USER", "LOGNAME", "PATH", "TMPDIR",
		"TZ", "LANG", "LANGUAGE", "LC_ALL", "LC_CTYPE", "__CF_USER_TEXT_ENCODING",
		"DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "DBUS_SESSION_BUS_ADDRESS", "AT_SPI_BUS_ADDRESS",
		"XDG_RUNTIME_DIR", "XDG_DATA_DIRS", "XDG_DATA_HOME", "XDG_CONFIG_HOME",
		"XDG_CURRENT_DESKTOP", "XDG_SESSION_TYPE", "FONTCONFIG_FILE", "FONTCONFIG_PATH",
	}, proxyVars...)
	// goVars are for the children that are cuad itself.
	goVars = []string{"GODEBUG", "GORACE", "GOTRACEBACK"}
	// launchVars decide what a daemon launches. Each holds a path.
	launchVars = []string{"CUA_RUNTIME_DIR", "CUA_BROWSER_SERVICE_DIR", "CODEX_HOME", "CUAD_BROWSER"}
	// hostVars tell a daemon where the agent hosts' skills are. Each holds a path.
	hostVars = []string{"DSH_HOME", "CLAUDE_CONFIG_DIR"}
)

// inheritEnv returns NAME=value for each of the named variables that is set.
func inheritEnv(names ...[]string) []string {
	var env []string
	for _, name := range slices.Concat(names...) {
		if value := os.Getenv(name); value != "" {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// settings returns the variables with which a daemon for this state directory is to start.
func (s stateDir) settings() []string {
	return slices.Concat([]string{"CUAD_STATE_DIR=" + string(s)}, launchSettings(), inheritEnv(hostVars))
}

// launchSettings returns NAME=value for each setting with which this process would start a daemon.
// Paths are made absolute, so that they mean the same in any folder.
func launchSettings() []string {
	settings := inheritEnv([]string{"CUAD_KEEP_SHOTS"})
	settings = append(settings, "CUAD_CONFIG_DIR="+configDir())
	for _, name := range launchVars {
		value := os.Getenv(name)
		if value == "" {
			continue
		}
		isProgramOnPath := name == "CUAD_BROWSER" && !strings.Contains(value, "/")
		if !isProgramOnPath {
			value = absolutePath(value)
		}
		settings = append(settings, name+"="+value)
	}
	return settings
}

// firstEnv returns the value of the first of the variables that is set, or "".
func firstEnv(names ...string) string {
	for _, name := range names {
		if value := os.Getenv(name); value != "" {
			return value
		}
	}
	return ""
}
