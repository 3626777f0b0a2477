package main

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"time"
)

// changeGrants edits approvals.toml, and has open requests decided again.
func (c *client) changeGrants(edit func(*grants), record string) (bool, error) {
	changed, err := editGrants(edit)
	if err != nil {
		return false, usageErrorf("cannot change the grants: %w", err)
	}
	if changed && os.MkdirAll(string(c.state), 0o700) == nil {
		newAudit(c.state).record(auditEntry{Event: "grants", Detail: record})
	}
	if _, err := c.control(opRecheck, ""); err != nil && !errors.Is(err, errNoDaemon) {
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
	notify(g.invalidEntries()...)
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
	if g, _ := loadGrants(); entry.key == keyApps && entry.check() != nil && g.keyGranting(accessRequest{permission: permission{kindApp, entry.value}}, false) == "" {
		entry = grant{keyOrigins, guessOrigin(entry.value)} // a site's bare name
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
		if key := g.keyGranting(accessRequest{permission: permission{kindSite, entry.value}}, true); key != "" {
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

// latest merges the last n entries of two logs. Each keeps its own order, which
// is the true one also where the clock has jumped.
func latest(n int, a, b []auditEntry) []auditEntry {
	merged := []auditEntry{}
	for len(merged) < n && len(a)+len(b) > 0 {
		if len(a) == 0 || len(b) > 0 && b[len(b)-1].Time.After(a[len(a)-1].Time) {
			a, b = b, a
		}
		merged, a = append(merged, a[len(a)-1]), a[:len(a)-1]
	}
	slices.Reverse(merged)
	return merged
}

type logCmd struct {
	N int `arg:"" optional:"" default:"20" help:"How many entries."`
	jsonFlag
}

func (cmd *logCmd) Run(c *client) error {
	entries := latest(cmd.N, newAudit(c.state).entries(), newHostAudit(c.state).entries())
	return cmd.report(entries, func() {
		var rows [][]string
		for _, e := range entries {
			by := ""
			if e.By != "" {
				by = "by " + string(e.By)
			}
			rows = append(rows, []string{e.Time.Local().Format(time.DateTime), e.Session, e.Event, cmp.Or(e.Asked, string(e.Runtime)), by, e.Detail})
		}
		printTable("the log is empty", rows)
	})
}
