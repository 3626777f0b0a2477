package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// `cuad install` writes the skill with a copy of this binary beside it, so that the skill works with nothing on PATH.
// It runs no agent host's program.

const (
	skillName        = "codex-cua"
	embeddedSkillDir = "embed/skill"
)

// The names that --host takes.
const (
	hostNameDSH    = "dsh"
	hostNameClaude = "claude"
	hostNameAgents = "agents"
)

// An agentHost is a program, or a family of them, that reads skills from a folder.
type agentHost struct{ name, home string }

// agentHosts returns the known hosts, with DSH first.
func agentHosts() []agentHost {
	return []agentHost{
		{hostNameDSH, dshHome()},
		{hostNameClaude, claudeHome()},
		{hostNameAgents, agentsHome()},
	}
}

func (h agentHost) ownSkill() string { return filepath.Join(h.home, "skills", skillName) }
func (h agentHost) binary() string   { return filepath.Join(h.skill(), "cuad") }
func (h agentHost) isDSH() bool      { return h.name == hostNameDSH }

// skill returns the skill's folder. Hosts whose folders are linked to each other get the same path, so that they agree
// on what its pages say. That is the path without a link, or else the first.
func (h agentHost) skill() string {
	resolved := realPath(h.ownSkill())
	var shared []string
	for _, other := range agentHosts() {
		if realPath(other.ownSkill()) == resolved {
			shared = append(shared, other.ownSkill())
		}
	}
	if len(shared) == 0 {
		return h.ownSkill()
	}
	return shared[max(0, slices.Index(shared, resolved))]
}

// chooseHosts returns the named hosts. Without names it returns those whose folder exists, and failing that DSH.
func chooseHosts(names []string) []agentHost {
	known := agentHosts()
	var chosen []agentHost
	for _, h := range known {
		if slices.Contains(names, h.name) || (len(names) == 0 && exists(h.home)) {
			chosen = append(chosen, h)
		}
	}
	if len(chosen) == 0 {
		return known[:1]
	}
	return chosen
}

// skillFiles plans the host's skill folder, given the bytes of this binary. The binary comes first, so that no page
// names it before it is there.
func (h agentHost) skillFiles(self []byte) []plannedFile {
	files := []plannedFile{{h.binary(), self, 0o755}}
	// A walk over embedded files cannot fail.
	_ = fs.WalkDir(embedded, embeddedSkillDir, func(path string, entry fs.DirEntry, _ error) error {
		if !entry.IsDir() {
			name := strings.TrimPrefix(path, embeddedSkillDir+"/")
			content := skillPage(name, shellQuote(h.binary()))
			files = append(files, plannedFile{filepath.Join(h.skill(), name), []byte(content), 0o644})
		}
		return nil
	})
	return files
}

// skillPage returns a page of the skill, with the command that runs cuad filled in.
func skillPage(name, cuadCommand string) string {
	return strings.ReplaceAll(embeddedText("skill/"+name), "{{cuad}}", cuadCommand)
}

// readSelf returns the bytes of the running binary.
func readSelf() ([]byte, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return os.ReadFile(self)
}

type installCmd struct {
	Host    []string `enum:"dsh,claude,agents" placeholder:"NAME" help:"${hostHelp}"`
	Presets []string `placeholder:"A,B" help:"${presetsHelp}"`
	Service bool     `help:"Also keep the daemon running, by launchd or systemd."`
	DryRun  bool     `help:"Only print what would change."`
	jsonFlag
}

func (*installCmd) vars() kong.Vars {
	return kong.Vars{
		"hostHelp":    "dsh, claude or agents; repeatable (default: each whose folder exists, else dsh).",
		"presetsHelp": `Give DSH's tools only to Agents of these presets, or to "all" (the default).`,
	}
}

func (cmd *installCmd) Run(c *client) error {
	hosts := chooseHosts(cmd.Host)
	if cmd.Presets != nil && !slices.ContainsFunc(hosts, agentHost.isDSH) {
		return usageErrorf("--presets is for DSH; add --host dsh")
	}
	self, err := readSelf()
	if err != nil {
		return fmt.Errorf("cannot read this binary, to copy it: %w", err)
	}
	in, err := newInstaller(c.state, cmd.DryRun)
	if err != nil {
		return err
	}
	for i, h := range hosts {
		if !slices.ContainsFunc(hosts[:i], func(earlier agentHost) bool { return earlier.skill() == h.skill() }) {
			in.syncFolder(h.skill(), h.skillFiles(self))
		}
		if h.isDSH() {
			in.installPlugin(h, cmd.Presets)
		} else {
			in.advise(h.mcpRegistrationAdvice(c.state))
		}
	}
	if cmd.Service {
		in.installService(thisMachine(), hosts[0].binary())
	}
	in.advise("From now on a sandboxed command can reach the daemon, which acts with your rights; " +
		"a site or an app still needs your approval.")
	return in.finish(cmd.jsonFlag)
}

// mcpRegistrationAdvice tells the command that gives a host the MCP server. Hosts strip a server's environment, so the
// command names the variables that the daemon needs.
func (h agentHost) mcpRegistrationAdvice(state stateDir) string {
	words := []string{"codex", "mcp", "add", "cuad"}
	if h.name == hostNameClaude {
		words = []string{"claude", "mcp", "add", "--scope", "user", "cuad"}
	}
	needed := []string{"DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR"}
	for _, setting := range slices.Concat(state.settings(), inheritEnv(needed), storableProxyEnv()) {
		words = append(words, "--env", setting)
	}
	words = append(words, "--", h.binary(), "mcp")
	return "To give that host the js tool too, run (for other hosts see `cuad docs hosts`):\n  " + shellQuote(words...)
}

type uninstallCmd struct {
	DryRun bool `help:"Only print what would change."`
	jsonFlag
}

func (cmd *uninstallCmd) Run(c *client) error {
	in, err := newInstaller(c.state, cmd.DryRun)
	if err != nil {
		return err
	}
	in.advise(in.stopService(thisMachine())...)
	// DSH's rows go before the plugin that they name.
	for _, path := range slices.Clone(in.ledger.Patches) {
		in.removePluginRow(path)
	}
	in.syncFolder("/", nil)
	in.adviseOfLeftovers()
	return in.finish(cmd.jsonFlag)
}
