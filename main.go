// Command cuad gives a coding agent a resident JavaScript session for driving
// a browser and desktop apps.
//
// A request travels like this: a client (client.go, mcp.go) hands one line to
// the daemon over a Unix socket (daemon.go). The daemon records it (queue.go)
// and gives it to a session (session.go), whose runtime is an MCP child
// (runtime.go): the user's Codex runtime (codex.go), or this same program
// (builtin.go). Whatever the runtime wants approved comes back through one
// decision (approval.go), which starts with the host guard (guard.go).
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

Exit codes: 0 completed, 1 failed, 2 wrong usage, 3 not sent (safe to send again), 4 unknown (observe first), 5 waiting.`

// A verb is one of cuad's commands. One in no group is hidden.
type verb struct {
	group, name string
	command     any
	help        string
}

func verbs() []verb {
	return []verb{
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
		{"Approvals", "allow", &allowCmd{}, "Grant a site, an app or a folder for good; alone, list the grants."},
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

func main() {
	args := os.Args[1:]
	if len(args) == 0 {
		args = []string{"--help"}
	}
	options := []kong.Option{
		kong.Name("cuad"), kong.Description(usage), kong.Vars{"version": "cuad " + thisBuild().Version},
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, FlagsLast: true}),
	}
	// Every call is a new process, and reading all commands' tags would be a third of its time.
	known := verbs()
	if i := slices.IndexFunc(known, func(v verb) bool { return v.name == args[0] }); i >= 0 && args[0] != "completion" {
		known = known[i : i+1]
	}
	for _, v := range known {
		var tags []string
		if v.group == "" {
			tags = []string{`hidden:""`}
		}
		options = append(options, kong.DynamicCommand(v.name, v.help, v.group, v.command, tags...))
	}
	var flags struct {
		sessionRef
		Version kong.VersionFlag `help:"Print the version."`
	}
	command, err := kong.Must(&flags, options...).Parse(args)
	if err != nil {
		os.Exit(reportError(usageErrorf("%w\nsee: cuad --help", err)))
	}
	os.Exit(reportError(command.Run(newClient(flags.sessionRef))))
}
