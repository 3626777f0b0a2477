package main

import (
	"cmp"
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

// The commands that run a script or collect one.

type resultFlags struct {
	jsonFlag
	Out string `placeholder:"DIR" help:"Copy images and saved output to this folder."`
}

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
	if term.IsTerminal(int(os.Stdin.Fd())) {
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

func (cmd *openCmd) Run(c *client) error {
	address := cmd.URL
	if info, err := os.Stat(address); err == nil && info.Mode().IsRegular() {
		address = fileURL(absolutePath(address))
	}
	quoted, _ := json.Marshal(address)
	code := fmt.Sprintf("globalThis.CUATAB = await cua.createBrowserTab((await cua.getBrowser({url: %s})).browserId, %[1]s);", quoted)
	return cmd.send(c, strings.NewReader(code), defaultMS)
}

func (f *scriptFlags) send(c *client, source io.Reader, ms int64) error {
	code, err := readText(source)
	if err != nil {
		return usageErrorf("cannot read the script: %w", err)
	}
	if err := f.prepare(); err != nil {
		return err
	}
	folder, _ := os.Getwd()
	req := daemonRequest{Op: opSend, sessionRef: c.session(), Follow: followFromShell(f.MS == nil), Script: &scriptRequest{
		ID: newID(), Code: code, Folder: folder, MS: *cmp.Or(f.MS, &ms), MaxBytes: f.MaxBytes, Shot: f.Shot, Background: f.Bg,
	}}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	go whileWaiting(cancel)
	screen := newTerminal(c)
	r, err := c.submit(ctx, req, screen.show)
	screen.close()
	if err != nil {
		return err
	}
	if f.Bg && r.State == stateWaiting {
		return f.report(r, func() { printLine(r.ID) })
	}
	return f.printResult(r)
}

// whileWaiting does what a short call has no time for before it is sent.
func whileWaiting(interrupted func()) {
	_ = json.Unmarshal([]byte(`{"result":{"timing":{}}}`), &daemonReply{}) // a type's first use is slow
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	<-ctx.Done()
	stop() // a second Ctrl-C ends this process
	interrupted()
}

func followFromShell(hurried bool) followOptions {
	f := followOptions{Agent: agentInEnvironment() != "", HostTimesOut: hurried, Progress: term.IsTerminal(int(os.Stderr.Fd()))}
	if f.Progress && !f.Agent && inForeground() {
		f.Prompt = promptInTerminal
	}
	return f
}

type waitCmd struct {
	Job string `arg:"" help:"The job's id."`
	MS  int64  `name:"ms" placeholder:"N" help:"Hand back \"waiting\" after this many milliseconds."`
	resultFlags
}

func (cmd *waitCmd) Run(c *client) error {
	if err := cmd.prepare(); err != nil {
		return err
	}
	req := daemonRequest{Op: opWait, Subject: cmd.Job, Follow: followFromShell(cmd.MS == 0)}
	req.Follow.Limit = cmd.MS
	screen := newTerminal(c)
	r, err := c.collect(context.Background(), req, screen.show)
	screen.close()
	if err != nil {
		return err
	}
	return cmd.printResult(r)
}

// collect gets a job's result from the daemon or, without one, from the files.
func (c *client) collect(ctx context.Context, req daemonRequest, watch watcher) (*jobResult, error) {
	deadline := time.Now().Add(controlTimeout)
	if l, err := c.dial(deadline); err == nil {
		defer l.Close()
		return c.follow(ctx, l, req, &jobResult{ID: req.Subject}, deadline, watch)
	}
	r := c.state.storedResult(req.Subject)
	if r == nil {
		return nil, usageErrorf("%w", errNoJob(req.Subject))
	}
	c.state.forgetResult(r.ID)
	return r, nil
}

type jobsCmd struct {
	All bool `help:"List every job that is on record, not the last 20."`
	jsonFlag
}

func (cmd *jobsCmd) Run(c *client) error {
	jobs := append([]jobOutcome{}, c.state.listJobs()...)
	if named := c.target.Session; named != "" {
		jobs = slices.DeleteFunc(jobs, func(o jobOutcome) bool { return o.Session != named })
	}
	if open := slices.IndexFunc(jobs, func(o jobOutcome) bool { return o.State == stateWaiting }); !cmd.All && open >= 0 {
		jobs = jobs[max(0, min(open, len(jobs)-20)):]
	} else if !cmd.All {
		jobs = jobs[max(0, len(jobs)-20):]
	}
	return cmd.report(jobs, func() {
		var rows [][]string
		for _, o := range jobs {
			if o.Why == "" && exists(filepath.Join(c.state.results(), o.ID)) {
				o.Why = "not collected: cuad wait " + o.ID
			}
			rows = append(rows, []string{o.ID, string(o.State), o.Session, string(o.Runtime), o.Arrived.Local().Format(time.DateTime), o.Why})
		}
		printTable("no jobs", rows)
	})
}
