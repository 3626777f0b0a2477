package main

import (
	"cmp"
	"errors"
	"os"
	"slices"
)

// These commands show and change the lasting grants and the policy, both of which are in approvals.toml.

// changeGrants edits approvals.toml, records the command in the audit log if it changed anything, and has the daemon
// decide its open requests again.
func (c *client) changeGrants(apply func(*grants), commandText string) (changed bool, err error) {
	changed, err = editGrants(apply)
	if err != nil {
		return false, usageErrorf("cannot change the grants: %w", err)
	}
	if changed {
		if err := os.MkdirAll(string(c.state), 0o700); err != nil {
			notify("the change is not in the audit log: " + err.Error())
		} else {
			newAudit(c.state).record(auditEntry{Event: "grants", Detail: commandText})
		}
	}
	if _, err := c.control(opRecheck, ""); err != nil && !errors.Is(err, errNoDaemon) {
		notify("open requests were not decided again: " + err.Error())
	}
	return changed, nil
}

type allowCmd struct {
	What string `arg:"" optional:"" help:"An origin, an app's id, a folder, downloads:ORIGIN, localhost or public-web."`
	jsonFlag
}

func (cmd *allowCmd) Run(c *client) error {
	if cmd.What == "" {
		return cmd.list(c)
	}
	entry, err := parseGrant(cmd.What)
	if err != nil {
		return usageErrorf("%w", err)
	}
	if err := entry.check(); err != nil {
		return usageErrorf("%w", err)
	}
	if err := requirePersonOrCI("allow", entry.argument()); err != nil {
		return err
	}
	if _, err := c.changeGrants(func(g *grants) { g.set(entry, true) }, "allow "+entry.argument()); err != nil {
		return err
	}
	return cmd.reportLines("allowed " + entry.describe())
}

func (g grant) describe() string {
	switch g.key {
	case keyOrigins:
		return "the site " + g.value
	case keyApps:
		return "the app " + g.value
	case keyFolders:
		return "pages and uploads below " + g.value
	case keyDownloads:
		return "downloads from " + g.value
	case keyLocalhost:
		return "every port of this machine's loopback"
	case keyPublicWeb:
		return "every public site, on a throwaway profile of the built-in browser"
	}
	return g.value
}

// A grantListing is what `cuad allow` shows: the lasting grants, and the sessions with their own.
type grantListing struct {
	grants
	Sessions []sessionStatus `json:"sessions"`
}

func (cmd *allowCmd) list(c *client) error {
	lasting, err := loadGrants()
	if err != nil {
		return usageErrorf("%w", err)
	}
	status, err := c.status()
	if err != nil {
		return err
	}
	notify(lasting.invalidEntries()...)
	shown := grantListing{lasting, status.Sessions}
	return cmd.report(shown, shown.print)
}

func (l grantListing) print() {
	var rows [][]string
	add := func(label string, values ...string) {
		for _, value := range values {
			rows = append(rows, []string{label, value})
		}
	}
	add("policy", string(l.Policy))
	add("site", l.Origins...)
	add("app", l.Apps...)
	add("folder", l.Folders...)
	add("downloads", l.Downloads...)
	if l.Localhost {
		add("sites", "localhost")
	}
	if l.PublicWeb {
		add("sites", "public-web")
	}
	for _, s := range l.Sessions {
		add("session "+s.Name, s.Grants...)
	}
	printTable("", rows)
}

type revokeCmd struct {
	What string `arg:"" help:"An origin, an app's id, a folder, downloads:ORIGIN, localhost or public-web."`
	jsonFlag
}

func (cmd *revokeCmd) Run(c *client) error {
	entry, err := parseGrant(cmd.What)
	if err != nil {
		return usageErrorf("%w", err)
	}
	if isBareSiteName(entry) {
		entry = grant{keyOrigins, guessOrigin(entry.value)}
	}

	// The file is changed first, or a session could take the grant up again from it. The sessions are told even if
	// the file cannot be written.
	changed, fileErr := c.changeGrants(func(g *grants) { g.set(entry, false) }, "revoke "+entry.argument())
	reply, daemonErr := c.control(opRevoke, entry.argument())
	if errors.Is(daemonErr, errNoDaemon) {
		daemonErr = nil
	}
	if err := errors.Join(fileErr, daemonErr); err != nil {
		notify(reply.Text...)
		return err
	}

	var lines []string
	if changed {
		lines = append(lines, "revoked "+entry.describe())
	} else {
		lines = append(lines, entry.argument()+" has no lasting grant of its own; see: cuad allow")
	}
	return cmd.reportLines(slices.Concat(lines, grantsLeftAfter(entry), reply.Text)...)
}

// grantsLeftAfter names what a site may still do after its revocation.
func grantsLeftAfter(revoked grant) []string {
	if revoked.key != keyOrigins {
		return nil
	}
	var lines []string
	if grantedBy := lastingGrantKey(permission{kindSite, revoked.value}, true); grantedBy != "" {
		lines = append(lines, revoked.value+" is still granted by "+grantedBy)
	}
	if lastingGrantKey(permission{kindDownload, revoked.value}, true) != "" {
		command := commandLine("revoke", downloadsPrefix+revoked.value)
		lines = append(lines, "its downloads have a grant of their own; to take that back too: "+command)
	}
	return lines
}

// isBareSiteName reports whether what was parsed as an app's id is rather a name such as example.com. It is if allow
// would refuse it as an app, and no app of that name has been granted by hand.
func isBareSiteName(entry grant) bool {
	if entry.key != keyApps || entry.check() == nil {
		return false
	}
	return lastingGrantKey(permission{kindApp, entry.value}, false) == ""
}

// lastingGrantKey returns the key of approvals.toml that grants wanted, or "" if none does. The flag says whether a
// throwaway profile is meant. A file that cannot be read grants nothing.
func lastingGrantKey(wanted permission, throwaway bool) string {
	lasting, err := loadGrants()
	if err != nil {
		return ""
	}
	return lasting.keyGranting(accessRequest{permission: wanted}, throwaway)
}

type policyCmd struct {
	Policy policy `arg:"" optional:"" help:"manual, auto-safe or deny."`
	jsonFlag
}

func (cmd *policyCmd) Run(c *client) error {
	current, err := loadGrants()
	if err != nil {
		return usageErrorf("%w", err)
	}
	wanted := cmp.Or(cmd.Policy, current.Policy)
	if err := wanted.check(); err != nil {
		return usageErrorf("%w", err)
	}
	loosens := slices.Index(policies, wanted) > slices.Index(policies, current.Policy)
	if loosens {
		if err := requirePersonOrCI("policy", string(wanted)); err != nil {
			return err
		}
	}
	if wanted != current.Policy {
		if _, err := c.changeGrants(func(g *grants) { g.Policy = wanted }, "policy "+string(wanted)); err != nil {
			return err
		}
	}
	if cmd.Policy == policyAutoSafe {
		notify("auto-safe is no safe mode: an agent may now read, unasked, whatever a low-risk app shows")
	}
	asJSON := struct {
		Policy policy `json:"policy"`
	}{wanted}
	return cmd.report(asJSON, func() { printLine(string(wanted)) })
}
