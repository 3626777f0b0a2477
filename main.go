// Command cuad gives a coding agent a resident JavaScript session for driving a browser and desktop apps.
//
// One binary is three programs, and the prefix of a file says which of them it belongs to:
//
//   - The client (main.go, client*, mcp*, install*, doctor*) is every command that a person or an agent host runs.
//   - The daemon (daemon*, session*, approval*, guard*) owns the sessions, their jobs and the approvals.
//   - The built-in runtime (builtin*, surface*, browser*, desktop*) runs the scripts, and drives tabs and apps.
//
// All other files are shared: protocol*, state*, config*, grants*, codex*, machine*, proc* and a few small ones.
// A program uses only its own files and the shared ones, which e2e_layers_test.go checks.
//
// A request travels like this. A command (client_send.go) or an MCP tool call (mcp_job.go) reaches the daemon over a
// Unix socket, starting it if need be (client_connect.go), and writes one line (protocol.go). The daemon
// (daemon_serve.go) records the job (state_queue.go) and gives it to a session (session.go). The session's runtime is
// an MCP child process (session_child.go): either the user's Codex runtime (codex.go) or this same binary
// (builtin.go). Whatever the runtime wants approved comes back to one decision (approval.go), which starts with the
// host guard (guard.go).
package main

import (
	"os"
	"slices"

	"github.com/alecthomas/kong"
)

const usage = `Drive a browser and desktop apps from a JavaScript session that stays alive between calls.

    cuad open https://example.com            # open a page and print its tree
    cuad send 'await CUATAB.click(3); await OBS()'
    cuad send --shot 'await QC(/button Save/)'
    cuad pending                             # see what waits for a person
    cuad install                             # give the skill to your agent
    cuad doctor                              # find out why it does not work

Exit codes: 0 completed, 1 failed, 2 wrong usage, 3 not sent (safe to send again), 4 unknown (observe first),
5 waiting.`

// A subcommand is one of cuad's commands. One that has no group is hidden.
type subcommand struct {
	group   string
	name    string
	grammar any // a struct with the command's arguments, and a Run method
	help    string
}

// A varsProvider is a grammar whose tags refer to variables, such as ${topics}.
type varsProvider interface {
	vars() kong.Vars
}

func subcommands() []subcommand {
	return []subcommand{
		{"Scripts", "send", &sendCmd{}, "Run JavaScript in the session."},
		{"Scripts", "run", &runCmd{}, "Run a JavaScript file in the session."},
		{"Scripts", "open", &openCmd{}, "Open a URL, set CUATAB and print the tree."},
		{"Scripts", "wait", &waitCmd{}, "Collect the result of a job."},
		{"Scripts", "jobs", &jobsCmd{}, "List open and recent jobs."},

		{"Sessions", "start", &startCmd{}, "Start a daemon that stays until stop --all."},
		{"Sessions", "status", &statusCmd{}, "Show the daemon and its sessions."},
		{"Sessions", "stop", &stopCmd{}, "End the session and its processes."},
		{"Sessions", "reset", &resetCmd{}, "Interrupt the session and drop its variables."},
		{"Sessions", "end-turn", &endTurnCmd{}, "Tell the runtime that the agent's turn is over."},
		{"Sessions", "clean", &cleanCmd{}, "Remove saved images, saved output and finished jobs."},
		{"Sessions", "apps", &appsCmd{}, "List the apps that the session has used in this turn."},
		{"Sessions", "release", &releaseCmd{}, "Take an app back: its next use needs a person."},
		{"Sessions", "login", &loginCmd{}, "Open a window on a kept profile, for a person to sign in."},

		{"Approvals", "pending", &pendingCmd{}, "List the requests that wait for a person."},
		{"Approvals", "answer", &answerCmd{}, "Accept or decline a request."},
		{"Approvals", "allow", &allowCmd{}, "Grant a site, its downloads, an app or a folder; alone, list grants."},
		{"Approvals", "revoke", &revokeCmd{}, "Take a grant back."},
		{"Approvals", "policy", &policyCmd{}, "Show or set what happens to requests without a grant."},
		{"Approvals", "log", &logCmd{}, "Show the latest sessions and decisions."},

		{"Setup", "install", &installCmd{}, "Give the skill, and DSH its plugin, to your agent hosts."},
		{"Setup", "uninstall", &uninstallCmd{}, "Take back what install wrote."},
		{"Setup", "doctor", &doctorCmd{}, "Find out why it does not work."},
		{"Setup", "docs", &docsCmd{}, "Print the skill or a reference page."},
		{"Setup", "mcp", &mcpCmd{}, "Serve the session to an MCP host, on standard input and output."},
		{"Setup", "completion", &completionCmd{}, "Print a shell's completion script."},

		{"", "daemon", &daemonCmd{}, ""},
		{"", "builtin", &builtinCmd{}, ""},
		{"", "probe-desktop", &probeDesktopCmd{}, ""},
	}
}

func main() { os.Exit(reportError(runCommandLine(os.Args[1:]))) }

func runCommandLine(args []string) error {
	if len(args) == 0 {
		args = []string{"--help"}
	}
	options := []kong.Option{
		kong.Name("cuad"),
		kong.Description(usage),
		kong.Vars{"version": "cuad " + thisBuild().Version},
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, FlagsLast: true}),
	}
	for _, sub := range subcommandsFor(args[0]) {
		options = append(options, sub.parserOptions()...)
	}
	var flags struct {
		sessionRef
		Version kong.VersionFlag `help:"Print the version."`
	}
	parsed, err := kong.Must(&flags, options...).Parse(args)
	if err != nil {
		return usageErrorf("%w\nsee: cuad --help", err)
	}
	return parsed.Run(newClient(flags.sessionRef))
}

// subcommandsFor returns the commands that the parser has to know, given the first argument. Every call is a new
// process, and reading the tags of all commands would take a third of its time.
func subcommandsFor(firstArg string) []subcommand {
	all := subcommands()
	i := slices.IndexFunc(all, func(sub subcommand) bool { return sub.name == firstArg })
	if i < 0 || firstArg == "completion" {
		return all
	}
	return all[i : i+1]
}

func (sub subcommand) parserOptions() []kong.Option {
	var tags []string
	if sub.group == "" {
		tags = []string{`hidden:""`}
	}
	options := []kong.Option{kong.DynamicCommand(sub.name, sub.help, sub.group, sub.grammar, tags...)}
	if provider, ok := sub.grammar.(varsProvider); ok {
		options = append(options, provider.vars())
	}
	return options
}
