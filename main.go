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

// cli is the command table.
type cli struct {
	addressee
	Version kong.VersionFlag `help:"Print the version."`

	Send sendCmd `cmd:"" group:"Scripts" help:"Run JavaScript in the session."`
	Run  runCmd  `cmd:"" group:"Scripts" help:"Run a JavaScript file in the session."`
	Open openCmd `cmd:"" group:"Scripts" help:"Open a URL, set CUATAB and print the tree."`
	Wait waitCmd `cmd:"" group:"Scripts" help:"Collect the result of a job."`
	Jobs jobsCmd `cmd:"" group:"Scripts" help:"List open and recent jobs."`

	Start   startCmd   `cmd:"" group:"Sessions" help:"Start a daemon that stays until stop --all."`
	Status  statusCmd  `cmd:"" group:"Sessions" help:"Show the daemon and its sessions."`
	Stop    stopCmd    `cmd:"" group:"Sessions" help:"End the session and its processes."`
	Reset   resetCmd   `cmd:"" group:"Sessions" help:"Interrupt the session and drop its variables."`
	EndTurn endTurnCmd `cmd:"" group:"Sessions" help:"Tell the runtime that the agent's turn is over."`
	Clean   cleanCmd   `cmd:"" group:"Sessions" help:"Remove saved images, saved output and finished jobs."`
	Apps    appsCmd    `cmd:"" group:"Sessions" help:"List the apps that the session has used in this turn."`
	Release releaseCmd `cmd:"" group:"Sessions" help:"Take an app back: its next use needs a person."`
	Login   loginCmd   `cmd:"" group:"Sessions" help:"Open a window on a kept profile, for a person to sign in."`

	Pending pendingCmd `cmd:"" group:"Approvals" help:"List the requests that wait for a person."`
	Answer  answerCmd  `cmd:"" group:"Approvals" help:"Accept or decline a request."`
	Allow   allowCmd   `cmd:"" group:"Approvals" help:"Grant a site, an app or a folder for good; alone, list the grants."`
	Revoke  revokeCmd  `cmd:"" group:"Approvals" help:"Take a grant back."`
	Policy  policyCmd  `cmd:"" group:"Approvals" help:"Show or set what happens to requests without a grant."`
	Log     logCmd     `cmd:"" group:"Approvals" help:"Show the latest sessions and decisions."`

	Install    installCmd    `cmd:"" group:"Setup" help:"Give the skill, and DSH its plugin, to your agent hosts."`
	Uninstall  uninstallCmd  `cmd:"" group:"Setup" help:"Take back what install wrote."`
	Doctor     doctorCmd     `cmd:"" group:"Setup" help:"Find out why it does not work."`
	Docs       docsCmd       `cmd:"" group:"Setup" help:"Print the skill or a reference page."`
	MCP        mcpCmd        `cmd:"" name:"mcp" group:"Setup" help:"Serve the session to an MCP host, on standard input and output."`
	Completion completionCmd `cmd:"" group:"Setup" help:"Print a shell's completion script."`

	Daemon  daemonCmd  `cmd:"" hidden:""`
	Builtin builtinCmd `cmd:"" hidden:""`
}

func main() {
	var commands cli
	parser := kong.Must(&commands, kong.Name("cuad"), kong.Description(usage),
		kong.Vars{"version": "cuad " + thisBuild().Version},
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, FlagsLast: true}))
	args := os.Args[1:]
	if len(args) == 0 {
		args = []string{"--help"}
	}
	command, err := parser.Parse(args)
	if err != nil {
		os.Exit(reportError(usageErrorf("%w\nsee: cuad --help", err)))
	}
	os.Exit(reportError(command.Run(newClient(commands.addressee))))
}
