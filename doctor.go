package main

import (
	"slices"
	"strings"
)

// Doctor answers "why does it not work?". It goes on past a failure, and gives the fix for each.
// Without --live, it starts no daemon, runtime or browser.

type health string

const (
	healthOK   health = "ok"
	healthWarn health = "warn"
	healthFail health = "fail"
	healthSkip health = "skip"
)

// A finding is the outcome of one check, and one line of the report.
type finding struct {
	Check  string `json:"check"`
	Status health `json:"status"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

func okFinding(detail string) finding {
	return finding{Status: healthOK, Detail: detail}
}

func warnFinding(detail, fix string) finding {
	return finding{Status: healthWarn, Detail: detail, Fix: fix}
}

func failFinding(detail, fix string) finding {
	return finding{Status: healthFail, Detail: detail, Fix: fix}
}

// errorFinding is one failure for all of errs, with the fixes that they carry.
func errorFinding(errs ...error) finding {
	var details, fixes []string
	for _, err := range errs {
		detail, fix := detailAndFix(err)
		details = append(details, strings.ReplaceAll(detail, "\n", "; "))
		if fix != "" {
			fixes = append(fixes, fix)
		}
	}
	return failFinding(strings.Join(slices.Compact(details), "; "), strings.Join(fixes, "; "))
}

// orFix gives f a fix if it has none.
func (f finding) orFix(fix string) finding {
	if f.Fix == "" {
		f.Fix = fix
	}
	return f
}

// A diagnostic is one check, under the name that the report gives it.
type diagnostic struct {
	name  string
	needs string // the name of an earlier check; if that did not pass, this one is skipped
	run   func() finding
}

// A doctor collects findings. Some checks also leave here what later ones build on.
type doctor struct {
	client  *client
	machine machine

	config  config        // set by checkConfig
	runtime runtimeKind   // set by checkRuntime; never "auto"
	daemon  *daemonStatus // set by checkDaemon, if a daemon answers

	findings  []finding
	notPassed []string // the names of the checks that failed or were skipped
}

type doctorCmd struct {
	Live bool  `help:"Also start the runtime and try it, in a session of its own."`
	MS   int64 `default:"45000" placeholder:"N" help:"The deadline of --live, in milliseconds (default 45000)."`
	jsonFlag
}

func (cmd *doctorCmd) Run(c *client) error {
	if err := c.session().check(); err != nil {
		return usageErrorf("%w", err)
	}
	d := &doctor{client: c, machine: thisMachine()}
	d.examineSetup()
	d.examine(failIf(d.runtime == runtimeBuiltin), diagnostic{name: "browser", run: d.checkBrowser})
	if d.machine.os == "linux" {
		d.examine(healthWarn, diagnostic{name: "fonts", needs: "browser", run: d.checkFonts})
		d.examineDesktop()
	}
	if _, err := d.machine.findCodex(); err == nil || d.runtime == runtimeCodex {
		d.examineCodex(findVendorProcesses())
	}
	if d.runtime == runtimeLCU {
		d.examine(healthFail, diagnostic{name: "lcu", run: d.checkLCU})
	}
	if cmd.Live {
		d.examineLive(fromMilliseconds(float64(cmd.MS)))
	}
	err := cmd.report(d.findings, d.print)
	if slices.ContainsFunc(d.findings, func(f finding) bool { return f.Status == healthFail }) {
		return exitError{exitFailed, err}
	}
	return err
}

// failIf returns how serious the failure of a part is. In a part that is not in use, it is only a warning.
func failIf(inUse bool) health {
	if inUse {
		return healthFail
	}
	return healthWarn
}

// examine runs checks in order, and reports each one that fails with the status onFailure.
func (d *doctor) examine(onFailure health, checks ...diagnostic) {
	for _, next := range checks {
		f := finding{Status: healthSkip, Detail: "because of " + next.needs}
		if !slices.Contains(d.notPassed, next.needs) {
			f = next.run()
		}
		f.Check = next.name
		if f.Status == healthFail || f.Status == healthSkip {
			d.notPassed = append(d.notPassed, next.name)
		}
		if f.Status == healthFail {
			f.Status = onFailure
		}
		d.findings = append(d.findings, f)
	}
}

func (d *doctor) print() {
	var rows [][]string
	for _, f := range d.findings {
		description := f.Detail
		if f.Fix != "" {
			description += " → " + f.Fix
		}
		rows = append(rows, []string{string(f.Status), f.Check, description})
	}
	printTable("", rows)
}
