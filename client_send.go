package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/term"
)

// These commands run a script, collect its result, or list the jobs.

// scriptFlags are those of every command that runs a script.
type scriptFlags struct {
	MS       *int64 `name:"ms" placeholder:"N" help:"Whole deadline in milliseconds (default 120000; for run 180000)."`
	Shot     bool   `help:"Take a screenshot after the script."`
	Bg       bool   `help:"Print the job's id and return; collect it with wait."`
	MaxBytes int    `default:"40000" placeholder:"N" help:"Cut the reply at this size (default 40000); 0 for no cut."`
	resultFlags
}

type sendCmd struct {
	JS *string `arg:"" optional:"" name:"js" help:"The script; read from standard input if absent or -."`
	scriptFlags
}

func (cmd *sendCmd) Run(c *client) error {
	if cmd.JS != nil && *cmd.JS != "-" {
		return cmd.send(c, strings.NewReader(*cmd.JS), defaultMS)
	}
	if isTerminalFile(os.Stdin) {
		notify("reading the script from this terminal; end it with Ctrl-D")
	}
	return cmd.send(c, os.Stdin, defaultMS)
}

type runCmd struct {
	File string `arg:"" help:"The JavaScript file."`
	scriptFlags
}

func (cmd *runCmd) Run(c *client) error {
	file, err := os.Open(cmd.File)
	if err != nil {
		return usageErrorf("cannot read the script: %w", err)
	}
	defer file.Close()
	return cmd.send(c, file, defaultRunMS)
}

type openCmd struct {
	URL string `arg:"" name:"url" help:"An address, or the path of a file."`
	scriptFlags
}

// openScript is what `cuad open` sends. It takes the address as a JavaScript string.
const openScript = "globalThis.CUATAB = " +
	"await cua.createBrowserTab((await cua.getBrowser({url: %[1]s})).browserId, %[1]s);"

func (cmd *openCmd) Run(c *client) error {
	address := cmd.URL
	if info, err := os.Stat(address); err == nil && info.Mode().IsRegular() {
		address = fileURL(absolutePath(address))
	}
	quoted, _ := json.Marshal(address) // a string always encodes
	return cmd.send(c, strings.NewReader(fmt.Sprintf(openScript, quoted)), defaultMS)
}

// send runs the script in source and prints its result. The deadline is ms, unless --ms gives another.
func (f *scriptFlags) send(c *client, source io.Reader, ms int64) error {
	code, err := readText(source)
	if err != nil {
		return usageErrorf("cannot read the script: %w", err)
	}
	if err := f.makeOutFolder(); err != nil {
		return err
	}
	if f.MS != nil {
		ms = *f.MS
	}
	folder, _ := os.Getwd() // a script runs also from a folder that has been deleted
	req := daemonRequest{
		Op:         opSend,
		sessionRef: c.session(),
		Follow:     shellFollowOptions(f.MS == nil),
		Script: &scriptRequest{
			ID:         newID(),
			Code:       code,
			Folder:     folder,
			MS:         ms,
			MaxBytes:   f.MaxBytes,
			Shot:       f.Shot,
			Background: f.Bg,
		},
	}

	// Both of these take too long to do before the request is sent, so they run beside it.
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	go func() {
		warmUpReplyDecoder()
		waitForCtrlC()
		cancel()
	}()

	progress := newJobProgress(c)
	result, err := c.submit(ctx, req, progress.update)
	progress.close()
	if err != nil {
		return err
	}
	if f.Bg && result.State == stateWaiting {
		return settlePrinted(result, f.report(result, func() { printLine(result.ID) }))
	}
	return f.printResult(result)
}

// warmUpReplyDecoder decodes a dummy reply, because encoding/json is slow the first time that it meets a type.
func warmUpReplyDecoder() {
	_ = json.Unmarshal([]byte(`{"result":{"timing":{}}}`), &daemonReply{})
}

// waitForCtrlC returns at the first Ctrl-C. A second one ends this process as usual.
func waitForCtrlC() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	<-ctx.Done()
}

// shellFollowOptions describes this process to the daemon. A caller that gave no deadline of its own may be killed by
// an agent host before the default one, which hostTimesOut says.
func shellFollowOptions(hostTimesOut bool) followOptions {
	options := followOptions{
		Agent:        agentInEnvironment() != "",
		HostTimesOut: hostTimesOut,
		Progress:     isTerminalFile(os.Stderr),
		Confirms:     true,
	}
	if options.Progress && !options.Agent && inForeground() {
		options.Prompt = promptInTerminal
	}
	return options
}

func isTerminalFile(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

type waitCmd struct {
	Job string `arg:"" help:"The job's id."`
	MS  int64  `name:"ms" placeholder:"N" help:"Hand back \"waiting\" after this many milliseconds."`
	resultFlags
}

func (cmd *waitCmd) Run(c *client) error {
	if err := cmd.makeOutFolder(); err != nil {
		return err
	}
	req := daemonRequest{Op: opWait, Subject: cmd.Job, Follow: shellFollowOptions(cmd.MS == 0)}
	req.Follow.Limit = cmd.MS
	progress := newJobProgress(c)
	result, err := c.collect(context.Background(), req, progress.update)
	progress.close()
	if err != nil {
		return err
	}
	return cmd.printResult(result)
}

type jobsCmd struct {
	All bool `help:"List every job that is on record, not the last 20."`
	jsonFlag
}

func (cmd *jobsCmd) Run(c *client) error {
	outcomes := emptyIfNil(c.state.listJobs())
	if name := c.requested.Session; name != "" {
		outcomes = slices.DeleteFunc(outcomes, func(o jobOutcome) bool { return o.Session != name })
	}
	if !cmd.All {
		outcomes = recentJobs(outcomes)
	}
	return cmd.report(outcomes, func() {
		var rows [][]string
		for _, o := range outcomes {
			if o.Why == "" && exists(filepath.Join(c.state.results(), o.ID)) {
				o.Why = "not collected: cuad wait " + o.ID
			}
			arrived := o.Arrived.Local().Format(time.DateTime)
			rows = append(rows, []string{o.ID, string(o.State), o.Session, string(o.Runtime), arrived, o.Why})
		}
		printTable("no jobs", rows)
	})
}

const recentJobCount = 20

// recentJobs returns the last few jobs, or more if that is what it takes to include every open one.
func recentJobs(outcomes []jobOutcome) []jobOutcome {
	start := max(0, len(outcomes)-recentJobCount)
	firstOpen := slices.IndexFunc(outcomes, func(o jobOutcome) bool { return o.State == stateWaiting })
	if firstOpen >= 0 {
		start = min(start, firstOpen)
	}
	return outcomes[start:]
}
