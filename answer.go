package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// The commands by which a person decides. Whatever loosens needs a person;
// declining, revoking and tightening are open to all.

// requirePerson stops mistakes and casual self-approval. What stops a determined
// agent is its sandbox, in which the files that these commands write are read-only.
func requirePerson(orCI bool, command ...string) error {
	line, _ := walkAncestry(os.Getppid(), processTable())
	tty, noTerminal := os.Open("/dev/tty")
	if noTerminal == nil {
		tty.Close()
	}
	var why string
	switch agent := cmp.Or(line.agent(), agentInEnvironment()); {
	case agent != "":
		why = "this runs under an agent host (" + agent + ")"
	case noTerminal != nil && (!orCI || os.Getenv("CI") != "true"):
		why = "there is no terminal here"
	default:
		return nil
	}
	return usageErrorf("only a person may do that, and %s\ntell the user what you need and why, and ask them to run, in a terminal of their own:\n  %s", why, pasteable(command...))
}

type pendingCmd struct{ jsonFlag }

func (cmd *pendingCmd) Run(c *client) error {
	s, err := c.status()
	if err != nil {
		return err
	}
	return cmd.report(s.Pending, func() {
		for _, a := range s.Pending {
			printLine(fmt.Sprintf("%s  job %s, open for %v", a.ID, a.Job, time.Since(a.Opened).Round(time.Second)))
			printLine(strings.Join(slices.Concat([]string{a.question()}, a.Hints, a.commands()), "\n"))
		}
		if len(s.Pending) == 0 {
			printLine("nothing waits for a person")
		}
	})
}

type answerCmd struct {
	Answer string `arg:"" enum:"accept,decline" help:"accept or decline."`
	ID     string `arg:"" optional:"" name:"id" help:"The request, as pending lists it."`
	Scope  scope  `placeholder:"once|session|always" help:"How long an accept lasts (default: the shortest that is offered)."`
}

func (cmd *answerCmd) Run(c *client) error {
	accept := cmd.Answer == "accept"
	if accept {
		if err := requirePerson(false, os.Args[1:]...); err != nil {
			return err
		}
	}
	s, err := c.status()
	if err != nil {
		return err
	}
	i := slices.IndexFunc(s.Pending, func(a approval) bool {
		return a.ID == cmd.ID || cmd.ID == "" && cmp.Or(c.target.Session, a.Session) == a.Session
	})
	if i < 0 && cmd.ID == "" {
		return usageErrorf("nothing waits for a person")
	} else if i < 0 {
		return usageErrorf("%w", errNotPending(cmd.ID))
	}
	a := s.Pending[i]
	var chosen scope
	if accept {
		if chosen = cmp.Or(cmd.Scope, a.Scopes[0]); !slices.Contains(a.Scopes, chosen) {
			return usageErrorf("this request does not offer the scope %q, only %v", chosen, a.Scopes)
		}
	}
	if accept && cmd.ID == "" { // the request may not be the one that the person has in mind
		if cmd.Scope != "" {
			a.Scopes = scopes{chosen}
		}
		if chosen, err = askAtTerminal(a); err != nil {
			return err
		}
	}
	if err := c.answer(a, chosen); err != nil {
		return err
	}
	if chosen == "" {
		printLine("declined: " + a.describe())
	} else {
		printLine(fmt.Sprintf("accepted (%s): %s", chosen, a.describe()))
	}
	return nil
}

func askAtTerminal(a approval) (scope, error) {
	tty, err := os.OpenFile("/dev/tty", os.O_RDWR, 0)
	if err != nil {
		return "", err
	}
	defer tty.Close()
	discardTypeAhead(tty)
	for lines := bufio.NewScanner(tty); ; {
		if fmt.Fprint(tty, a.prompt()); !lines.Scan() {
			return "", errors.New("no answer was given; the request stays open")
		}
		if chosen, ok := a.typed(lines.Text()); ok {
			return chosen, nil
		}
	}
}

// answer gives the daemon a person's choice; an empty scope declines.
func (c *client) answer(a approval, chosen scope) error {
	if chosen == "" {
		_, err := c.control(opDecline, a.ID)
		return err
	}
	proof := filepath.Join(c.state.answers(), a.ID)
	if err := writeAtomic(proof, []byte(chosen), 0o600); err != nil {
		return fmt.Errorf("cannot record the answer: %w\nanswer from outside any sandbox", err)
	}
	defer os.Remove(proof)
	looked, err := c.control(opLook, "")
	if err == nil && !slices.Contains(looked.Text, a.ID) {
		return usageErrorf("request %s was settled before this answer could count; to see how: cuad log", a.ID)
	}
	return err
}

// changeGrants edits approvals.toml, and has open requests decided again.
func (c *client) changeGrants(edit func(*grants), record string) (bool, error) {
	changed, err := editGrants(edit)
	if err != nil {
		return false, usageErrorf("cannot change the grants: %w", err)
	}
	if changed && os.MkdirAll(string(c.state), 0o700) == nil {
		newAudit(c.state).record(auditEntry{Event: "grants", Detail: record})
	}
	if _, err := c.control(opLook, ""); err != nil && !errors.Is(err, errNoDaemon) {
		notify("open requests were not decided again: " + err.Error())
	}
	return changed, nil
}

type allowCmd struct {
	What string `arg:"" optional:"" help:"An origin, an app's id, a folder, localhost or public-web."`
	jsonFlag
}

func (cmd *allowCmd) Run(c *client) error {
	if cmd.What == "" {
		return cmd.list(c)
	}
	entry, err := parseGrant(cmd.What)
	if err = cmp.Or(err, entry.check()); err != nil {
		return usageErrorf("%w", err)
	}
	if err := requirePerson(true, "allow", entry.value); err != nil {
		return err
	}
	if _, err := c.changeGrants(func(g *grants) { g.set(entry, true) }, "allow "+entry.value); err != nil {
		return err
	}
	return cmd.reportLines("allowed " + entry.describe())
}

func (g grant) describe() string {
	return map[string]string{
		keyOrigins:   "the site " + g.value,
		keyApps:      "the app " + g.value,
		keyFolders:   "pages and uploads below " + g.value,
		keyLocalhost: "every port of this machine's loopback",
		keyPublicWeb: "every public site, on a throwaway profile of the built-in browser",
	}[g.key]
}

func (cmd *allowCmd) list(c *client) error {
	g, err := loadGrants()
	if err != nil {
		return usageErrorf("%w", err)
	}
	s, err := c.status()
	if err != nil {
		return err
	}
	notify(g.faults()...)
	return cmd.report(struct {
		grants
		Sessions []sessionStatus `json:"sessions"`
	}{g, s.Sessions}, func() {
		rows := [][]string{{"policy", string(g.Policy)}}
		add := func(lasts string, what ...string) {
			for _, value := range what {
				rows = append(rows, []string{lasts, value})
			}
		}
		add("site", g.Origins...)
		add("app", g.Apps...)
		add("folder", g.Folders...)
		if g.Localhost {
			add("sites", "localhost")
		}
		if g.PublicWeb {
			add("sites", "public-web")
		}
		for _, session := range s.Sessions {
			add("session "+session.Name, session.Grants...)
		}
		printTable("", rows)
	})
}

type revokeCmd struct {
	What string `arg:"" help:"What allow lists: an origin, an app's id, a folder, localhost or public-web."`
	jsonFlag
}

func (cmd *revokeCmd) Run(c *client) error {
	entry, err := parseGrant(cmd.What)
	if err != nil {
		return usageErrorf("%w", err)
	}
	if g, _ := loadGrants(); entry.key == keyApps && entry.check() != nil && g.covering(wish{permission: permission{kindApp, entry.value}}, false) == "" {
		entry = grant{keyOrigins, respell(entry.value)} // a site's bare name
	}
	// The file first, or a session could take the grant up again from it. The
	// sessions are told even where the file cannot be written.
	changed, unchanged := c.changeGrants(func(g *grants) { g.set(entry, false) }, "revoke "+entry.value)
	answer, err := c.control(opRevoke, entry.value)
	if errors.Is(err, errNoDaemon) {
		err = nil
	}
	if err = cmp.Or(unchanged, err); err != nil {
		notify(answer.Text...)
		return err
	}
	lines := []string{entry.value + " has no lasting grant of its own; see: cuad allow"}
	if changed {
		lines = []string{"revoked " + entry.describe()}
	}
	if g, err := loadGrants(); err == nil {
		if key := g.covering(wish{permission: permission{kindSite, entry.value}}, true); key != "" {
			lines = append(lines, entry.value+" is still granted by "+key)
		}
	}
	return cmd.reportLines(append(lines, answer.Text...)...)
}

type policyCmd struct {
	Policy policy `arg:"" optional:"" help:"manual, auto-safe or deny."`
	jsonFlag
}

func (cmd *policyCmd) Run(c *client) error {
	g, err := loadGrants()
	wanted := cmp.Or(cmd.Policy, g.Policy)
	if err = cmp.Or(err, wanted.check()); err != nil {
		return usageErrorf("%w", err)
	}
	if slices.Index(policies, wanted) > slices.Index(policies, g.Policy) {
		if err := requirePerson(true, "policy", string(wanted)); err != nil {
			return err
		}
	}
	if wanted != g.Policy {
		if _, err := c.changeGrants(func(g *grants) { g.Policy = wanted }, "policy "+string(wanted)); err != nil {
			return err
		}
	}
	if cmd.Policy == policyAutoSafe {
		notify("auto-safe is no safe mode: an agent may now read, unasked, whatever a low-risk app shows")
	}
	return cmd.report(struct {
		Policy policy `json:"policy"`
	}{wanted}, func() { printLine(string(wanted)) })
}
