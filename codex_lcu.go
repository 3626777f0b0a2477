package main

import (
	"cmp"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"time"
)

// lcu is a third party's launcher for the same runtime. It builds its own
// environment, and on macOS adds a socket that can release an app.

func (m machine) findLCU(cfg codexConfig) (string, error) {
	usual := filepath.Join(m.home, ".local/share/lcu/current/bin/lcu")
	path, err := exec.LookPath(cmp.Or(expandHome(cfg.LCU), firstExisting(usual, filepath.Join(m.root, "opt/lcu/current/bin/lcu")), usual))
	if err != nil {
		return "", fmt.Errorf("cannot use lcu: %w; install it, or set `lcu` under [codex] in %s", err, configFile())
	}
	return path, nil
}

func (m machine) planLCU(cfg codexConfig, dir string) (launchPlan, error) {
	lcu, err := m.findLCU(cfg)
	if err != nil {
		return launchPlan{}, err
	}
	plan := launchPlan{argv: []string{lcu}, watched: []string{lcu}, meta: m.sandboxMeta(cfg)}
	plan.env = append(inheritEnv(accountVars), "CODEX_HOME="+m.codexHome, "NODE_REPL_DISABLE_ANALYTICS=1")
	if app, err := m.findCodex(); err == nil {
		plan.watched = append(plan.watched, app.infoPlist(), app.manifest())
		if why := m.unconfined(app); why != "" && !cfg.Unsandboxed {
			return plan, errUnsandboxed(why)
		}
		if cfg.Chrome && m.demandsBrowserAccess(app, app.version()) {
			cfg.Chrome, plan.notes = false, []string{browserGated}
		}
	}
	if cfg.Chrome {
		plan.argv = append(plan.argv, "--chrome")
	}
	if cfg.Audio {
		plan.argv = append(plan.argv, "--audio")
	}
	if control := filepath.Join(dir, "lcu"); len(control) <= maxSocketPath {
		plan.control = control
		plan.env = append(plan.env, "LCU_MAC_CONTROL_SOCKET="+control)
	}
	return plan, nil
}

type lcuRequest struct {
	Type string `json:"type"` // "status" or "stop"
	turnMetadata
	App string `json:"app,omitempty"`
}

type lcuResult struct {
	ComputerUse struct {
		Active []struct {
			Name string `json:"name"`
			ID   string `json:"bundleIdentifier"`
		} `json:"activeApplications"`
	} `json:"computerUse"`
}

// lcuTimeout stays under the client's own; lcu goes on with a slower stop.
const lcuTimeout = 10 * time.Second

func askLCU(socket string, req lcuRequest) (lcuResult, error) {
	var answer struct {
		OK     bool      `json:"ok"`
		Error  string    `json:"error"`
		Result lcuResult `json:"result"`
	}
	conn, err := dialSocket(socket)
	if err != nil {
		return answer.Result, err
	}
	defer conn.Close()
	w := newJSONConn(conn, maxScript)
	if err = errors.Join(w.SetDeadline(time.Now().Add(lcuTimeout)), w.write(req), w.read(&answer)); err == nil && !answer.OK {
		err = errors.New(answer.Error)
	}
	return answer.Result, err
}
