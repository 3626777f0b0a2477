package main

import (
	"cmp"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

var (
	agentBundles = []string{
		"com.anthropic.claudefordesktop", "com.anthropic.claude-code", "com.openai.codex", "ai.opencode.desktop",
		"com.electron.factory", "com.nousresearch.hermes", "com.deepseek.dsh",
	}
	terminalBundles = []string{
		"com.apple.terminal", "com.googlecode.iterm2", "com.mitchellh.ghostty", "dev.warp.warp-stable", "dev.warp.warp-preview",
		"com.github.wez.wezterm", "net.kovidgoyal.kitty", "co.zeit.hyper", "com.raphaelamorim.rio", "org.alacritty", "io.alacritty",
		"dev.commandline.waveterm", "dev.commandline.wave",
	}
	agentPrograms = []string{"dsh", "claude", "codex", "gemini", "opencode", "pi", "cursor-agent", "claude-desktop", "chatgpt"}
	agentPackages = []string{"/@deepseek-ai/dsh/", "/@anthropic-ai/claude-code/", "/@openai/codex/", "/@google/gemini-cli/", "/pi-coding-agent/", "/claude/versions/"}
	agentVars     = []string{"DSH_SHELL", "CODEX_SESSION_ID", "CODEX_SANDBOX", "CLAUDECODE", "GEMINI_CLI", "OPENCODE", "PI_CODING_AGENT", "CURSOR_AGENT", "AI_AGENT"}

	terminalPrograms = []string{
		"xterm", "uxterm", "rxvt", "urxvt", "st", "gnome-terminal-server", "kgx", "ptyxis", "konsole", "yakuake", "xfce4-terminal",
		"mate-terminal", "lxterminal", "qterminal", "terminator", "tilix", "guake", "alacritty", "kitty", "foot", "ghostty", "wezterm-gui", "warp",
	}
)

const (
	maxAncestry       = 64
	maxKnownAncestors = 256 // beyond which the dead are forgotten
)

// conversationVars are where agent hosts name the conversation.
var conversationVars = []string{"DSH_SESSION_ID", "CODEX_THREAD_ID", "CLAUDE_CODE_SESSION_ID", "PI_SESSION_ID", "CURSOR_CONVERSATION_ID"}

type ancestor struct {
	process
	bundles []string // the ids of the apps that enclose it, innermost first
}

// An ancestry starts with a process and ends with its oldest ancestor.
type ancestry []ancestor

// walkAncestry returns as much as it could find, with an error if that is not all.
func walkAncestry(pid int, lookUp func(int) (process, error)) (ancestry, error) {
	var line ancestry
	for pid > 0 && len(line) < maxAncestry {
		p, err := lookUp(pid)
		if err != nil {
			return line, err
		}
		line = append(line, ancestor{p, enclosingBundles(p.path)})
		pid = p.parent
	}
	return line, nil
}

// enclosingBundles takes every level, since an Electron helper is an app inside an app.
func enclosingBundles(path string) []string {
	var ids []string
	for ; len(path) > 1; path = filepath.Dir(path) {
		if !strings.HasSuffix(path, ".app") {
			continue
		}
		if info, err := readBundleInfo(filepath.Join(path, "Contents/Info.plist")); err != nil {
			slog.Warn("the guard cannot read a host app; its fixed list still holds", "app", path, "error", err)
		} else if info.ID != "" {
			ids = append(ids, strings.ToLower(info.ID))
		}
	}
	return ids
}

// agent names the agent host that a is, if it is one.
func (a ancestor) agent() string {
	if i := slices.IndexFunc(a.bundles, func(id string) bool { return slices.Contains(agentBundles, id) }); i >= 0 {
		return a.bundles[i]
	}
	programs := []string{a.name, a.path}
	if interpreter := filepath.Base(a.path); interpreter == "node" || interpreter == "bun" {
		if i := slices.IndexFunc(a.args[min(1, len(a.args)):], func(arg string) bool { return !strings.HasPrefix(arg, "-") }); i >= 0 {
			programs = append(programs, a.args[i+1])
		}
	}
	for _, program := range programs {
		if name := filepath.Base(program); slices.Contains(agentPrograms, name) {
			return name
		}
		if i := slices.IndexFunc(agentPackages, func(p string) bool { return strings.Contains(program, p) }); i >= 0 {
			return strings.Trim(agentPackages[i], "/")
		}
	}
	return ""
}

func (line ancestry) agent() string {
	for _, a := range line {
		if name := a.agent(); name != "" {
			return name
		}
	}
	return ""
}

// host names what a process runs in: an agent host, an app, or just its parent.
func (line ancestry) host() string {
	for _, a := range line {
		if len(a.bundles) > 0 && line.agent() == "" {
			return a.bundles[len(a.bundles)-1]
		}
	}
	self := filepath.Base(os.Args[0])
	if i := slices.IndexFunc(line, func(a ancestor) bool { return a.name != self }); i >= 0 {
		return cmp.Or(line.agent(), oneLine(line[i].name))
	}
	return "an unknown program"
}

func agentInEnvironment() string {
	for _, name := range slices.Concat(agentVars, conversationVars) {
		if os.Getenv(name) != "" {
			return name + " is set"
		}
	}
	return ""
}
