package main

import (
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A caller's ancestors show what it runs in: an agent host, a terminal or some other app.
// The guard refuses those apps, and a prompt tells by them whether its caller is a person.

// These are the signs by which an agent host is known. Bundle ids are in lower case.
var (
	agentBundles = []string{
		"com.anthropic.claudefordesktop", "com.anthropic.claude-code", "com.openai.codex", "ai.opencode.desktop",
		"com.electron.factory", "com.nousresearch.hermes", "com.deepseek.dsh",
	}
	agentPrograms = []string{
		"dsh", "claude", "codex", "gemini", "opencode", "pi", "cursor-agent", "claude-desktop", "chatgpt",
	}
	// agentPackages are parts of the paths at which the hosts are installed.
	agentPackages = []string{
		"/@deepseek-ai/dsh/", "/@anthropic-ai/claude-code/", "/@openai/codex/", "/@google/gemini-cli/",
		"/pi-coding-agent/", "/claude/versions/",
	}
	// agentVars are set in the shells that the hosts start.
	agentVars = []string{
		"DSH_SHELL", "CODEX_SESSION_ID", "CODEX_SANDBOX", "CLAUDECODE", "GEMINI_CLI", "OPENCODE", "PI_CODING_AGENT",
		"CURSOR_AGENT", "AI_AGENT",
	}
	// conversationVars are where the hosts name the conversation.
	conversationVars = []string{
		"DSH_SESSION_ID", "CODEX_THREAD_ID", "CLAUDE_CODE_SESSION_ID", "PI_SESSION_ID", "CURSOR_CONVERSATION_ID",
	}
)

// These are the signs by which a terminal is known.
var (
	terminalBundles = []string{
		"com.apple.terminal", "com.googlecode.iterm2", "com.mitchellh.ghostty", "dev.warp.warp-stable",
		"dev.warp.warp-preview", "com.github.wez.wezterm", "net.kovidgoyal.kitty", "co.zeit.hyper",
		"com.raphaelamorim.rio", "org.alacritty", "io.alacritty", "dev.commandline.waveterm", "dev.commandline.wave",
	}
	terminalPrograms = []string{
		"xterm", "uxterm", "rxvt", "urxvt", "st", "gnome-terminal-server", "kgx", "ptyxis", "konsole", "yakuake",
		"xfce4-terminal", "mate-terminal", "lxterminal", "qterminal", "terminator", "tilix", "guake", "alacritty",
		"kitty", "foot", "ghostty", "wezterm-gui", "warp",
	}
)

const (
	// maxAncestry is the most processes that one walk visits.
	maxAncestry = 64
	// maxKnownAncestors is how many the guard remembers before it forgets those that have exited.
	maxKnownAncestors = 256
)

// An ancestor is a process, together with the macOS apps that its executable is part of.
type ancestor struct {
	process
	bundles []string // the ids of those apps, innermost first
}

// An ancestry starts with a process and ends with its oldest ancestor.
type ancestry []ancestor

// walkAncestry returns as much as it could find, with an error if that is not all.
func walkAncestry(pid int, lookUp func(int) (process, error)) (ancestry, error) {
	var chain ancestry
	for pid > 0 && len(chain) < maxAncestry {
		p, err := lookUp(pid)
		if err != nil {
			return chain, err
		}
		chain = append(chain, ancestor{process: p, bundles: enclosingBundles(p.path)})
		pid = p.parent
	}
	return chain, nil
}

// enclosingBundles returns the id of every app above path, since an Electron helper is an app inside an app.
func enclosingBundles(path string) []string {
	var ids []string
	for dir := path; len(dir) > 1; dir = filepath.Dir(dir) {
		if !strings.HasSuffix(dir, ".app") {
			continue
		}
		info, err := readBundleInfo(filepath.Join(dir, "Contents/Info.plist"))
		if err != nil {
			slog.Warn("the guard cannot read a host app; its fixed list still holds", "app", dir, "error", err)
			continue
		}
		if info.ID != "" {
			ids = append(ids, strings.ToLower(info.ID))
		}
	}
	return ids
}

// agent names the agent host that a is, or returns "".
func (a ancestor) agent() string {
	for _, id := range a.bundles {
		if slices.Contains(agentBundles, id) {
			return id
		}
	}
	for _, program := range []string{a.name, a.path, a.interpretedScript()} {
		if name := filepath.Base(program); slices.Contains(agentPrograms, name) {
			return name
		}
		for _, installPath := range agentPackages {
			if strings.Contains(program, installPath) {
				return strings.Trim(installPath, "/")
			}
		}
	}
	return ""
}

// interpretedScript returns the script that p runs if p is a JavaScript interpreter, or else "".
func (p process) interpretedScript() string {
	program := filepath.Base(p.path)
	isInterpreter := program == "node" || program == "bun"
	if !isInterpreter || len(p.args) == 0 {
		return ""
	}
	for _, arg := range p.args[1:] {
		if !strings.HasPrefix(arg, "-") {
			return arg
		}
	}
	return ""
}

// agent names the nearest agent host among the ancestors, or returns "".
func (chain ancestry) agent() string {
	for _, a := range chain {
		if name := a.agent(); name != "" {
			return name
		}
	}
	return ""
}

// host names what a process runs in: an agent host, or else an app, or else the nearest program that is not cuad.
func (chain ancestry) host() string {
	if name := chain.agent(); name != "" {
		return name
	}
	for _, a := range chain {
		if len(a.bundles) > 0 {
			outermost := a.bundles[len(a.bundles)-1]
			return outermost
		}
	}
	self := filepath.Base(os.Args[0])
	for _, a := range chain {
		if a.name != self {
			return oneLine(a.name)
		}
	}
	return "an unknown program"
}

// agentInEnvironment says which variable shows that this process runs in an agent host, or returns "".
func agentInEnvironment() string {
	for _, name := range slices.Concat(agentVars, conversationVars) {
		if os.Getenv(name) != "" {
			return name + " is set"
		}
	}
	return ""
}
