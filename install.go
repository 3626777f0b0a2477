package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// install writes the skill, with a copy of this binary beside it, so that the
// skill works with nothing on PATH. It runs no host's program.

const skillName = "codex-cua"

// An agentHost is a program, or a family of them, that reads skills from a folder.
type agentHost struct{ name, home string }

func agentHosts() []agentHost {
	return []agentHost{
		{"dsh", folderSetting("DSH_HOME", "~/.dsh")},
		{"claude", folderSetting("CLAUDE_CONFIG_DIR", "~/.claude")},
		{"agents", absolutePath("~/.agents")},
	}
}

func (h agentHost) skill() string  { return filepath.Join(h.home, "skills", skillName) }
func (h agentHost) binary() string { return filepath.Join(h.skill(), "cuad") }

// chooseHosts takes the named hosts, else those whose folder exists, else DSH.
func chooseHosts(names []string) []agentHost {
	hosts := slices.DeleteFunc(agentHosts(), func(h agentHost) bool {
		return !slices.Contains(names, h.name) && (len(names) > 0 || !exists(h.home))
	})
	if len(hosts) == 0 {
		return agentHosts()[:1]
	}
	return hosts
}

// A plannedFile is what install wants a file to be.
type plannedFile struct {
	path string
	data []byte
	mode os.FileMode
}

func (h agentHost) skillFiles(self []byte) []plannedFile {
	files := []plannedFile{{h.binary(), self, 0o755}} // first, as the skill names it
	_ = fs.WalkDir(embedded, "embed/skill", func(path string, entry fs.DirEntry, _ error) error {
		if name := strings.TrimPrefix(path, "embed/skill/"); !entry.IsDir() {
			files = append(files, plannedFile{filepath.Join(h.skill(), name), []byte(skillPage(name, shellQuote(h.binary()))), 0o644})
		}
		return nil
	})
	return files
}

// skillPage returns a page of the skill, with the command that runs cuad filled in.
func skillPage(name, command string) string {
	return strings.ReplaceAll(embeddedText("skill/"+name), "{{cuad}}", command)
}

func readSelf() ([]byte, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return os.ReadFile(self)
}

type installCmd struct {
	Host    []string `enum:"dsh,claude,agents" placeholder:"NAME" help:"dsh, claude or agents; repeatable (default: each whose folder exists, else dsh)."`
	Presets []string `placeholder:"A,B" help:"Give DSH's tools only to Agents of these presets, or to \"all\" (the default)."`
	Service bool     `help:"Also keep the daemon running, by launchd or systemd."`
	DryRun  bool     `help:"Only print what would change."`
	jsonFlag
}

func (cmd *installCmd) Run(c *client) error {
	hosts := chooseHosts(cmd.Host)
	if cmd.Presets != nil && hosts[0].name != "dsh" {
		return usageErrorf("--presets is for DSH; add --host dsh")
	}
	self, err := readSelf()
	if err != nil {
		return fmt.Errorf("cannot read this binary, to copy it: %w", err)
	}
	l, err := openLedger(c.state, cmd.DryRun)
	if err != nil {
		return err
	}
	var advice []string
	for _, h := range hosts {
		l.sync(h.skill(), h.skillFiles(self))
		if h.name == "dsh" {
			advice = slices.Concat(advice, l.installPlugin(h, cmd.Presets), rivalPlugins(h))
		} else {
			advice = append(advice, h.registration(c.state))
		}
	}
	if cmd.Service {
		advice = append(advice, l.installService(thisMachine(), hosts[0].binary())...)
	}
	advice = append(advice, "From now on a sandboxed command can reach the daemon, which acts with your rights; a site or an app still needs your approval.")
	return l.close(cmd.jsonFlag, advice)
}

// registration is the command that gives a host the MCP server. Hosts strip a
// server's environment, so it names what the daemon needs.
func (h agentHost) registration(state stateDir) string {
	command := []string{"codex", "mcp", "add", "cuad"}
	if h.name == "claude" {
		command = []string{"claude", "mcp", "add", "--scope", "user", "cuad"}
	}
	desktop := []string{"DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR"}
	for _, setting := range slices.Concat(state.settings(), inheritEnv(desktop)) {
		command = append(command, "--env", setting)
	}
	return "To give that host the js tool too, run (for other hosts see `cuad docs hosts`):\n  " + shellQuote(append(command, "--", h.binary(), "mcp")...)
}

type uninstallCmd struct {
	DryRun bool `help:"Only print what would change."`
	jsonFlag
}

func (cmd *uninstallCmd) Run(c *client) error {
	l, err := openLedger(c.state, cmd.DryRun)
	if err != nil {
		return err
	}
	advice := l.stopService(thisMachine())
	for _, patch := range slices.Clone(l.Patches) { // before the plugin that the row names
		advice = append(advice, l.editPatch(patch, "")...)
	}
	l.sync("/", nil)
	return l.close(cmd.jsonFlag, append(advice, "Configuration, grants and profiles stay; a running daemon ends with: cuad stop --all"))
}
