package main

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"time"
)

// lcu is a third party's launcher for the vendor's runtime. It builds the runtime's environment itself,
// and on macOS it adds a control socket that can release an app.

func (m machine) findLCU(cfg codexConfig) (string, error) {
	program := expandHome(cfg.LCU)
	if program == "" {
		program = m.installedLCU()
	}
	path, err := exec.LookPath(program)
	if err != nil {
		fix := "install it, or set `lcu` under [codex] in " + configFile()
		return "", withFix(fmt.Errorf("cannot use lcu: %w", err), fix)
	}
	return path, nil
}

// installedLCU prefers the user's own copy to the system's. If there is neither, it says where the user's would be.
func (m machine) installedLCU() string {
	forUser := filepath.Join(m.home, ".local/share/lcu/current/bin/lcu")
	forSystem := filepath.Join(m.root, "opt/lcu/current/bin/lcu")
	if !exists(forUser) && exists(forSystem) {
		return forSystem
	}
	return forUser
}

// planLCU says how to start the vendor's runtime through lcu, with the control socket in workDir.
func (m machine) planLCU(cfg codexConfig, workDir string) (launchPlan, error) {
	lcu, err := m.findLCU(cfg)
	if err != nil {
		return launchPlan{}, err
	}
	plan := launchPlan{
		argv:    []string{lcu},
		env:     append(inheritEnv(accountVars), "CODEX_HOME="+m.codexHome, "NODE_REPL_DISABLE_ANALYTICS=1"),
		watched: []string{lcu},
		meta:    m.sandboxMeta(cfg),
	}
	// lcu looks for the app by itself, so it may work where cuad finds none.
	if vendorApp, err := m.findCodex(); err == nil {
		plan.watched = append(plan.watched, vendorApp.infoPlist(), vendorApp.manifest())
		if !cfg.Unsandboxed {
			if err := m.requireSandbox(vendorApp); err != nil {
				return plan, err
			}
		}
		if cfg.Chrome && m.demandsBrowserAccess(vendorApp, vendorApp.version()) {
			cfg.Chrome = false
			plan.notes = []string{browserGated}
		}
	}
	if cfg.Chrome {
		plan.argv = append(plan.argv, "--chrome")
	}
	if cfg.Audio {
		plan.argv = append(plan.argv, "--audio")
	}
	if socket := filepath.Join(workDir, "lcu"); len(socket) <= maxSocketPath {
		plan.control = socket
		plan.env = append(plan.env, "LCU_MAC_CONTROL_SOCKET="+socket)
	}
	return plan, nil
}

// An lcuRequest is what lcu's control socket takes.
type lcuRequest struct {
	Type string `json:"type"` // "status" or "stop"
	turnMetadata
	App string `json:"app,omitempty"`
}

// An lcuResult lists the apps that the turn is using.
type lcuResult struct {
	ComputerUse struct {
		Active []struct {
			Name string `json:"name"`
			ID   string `json:"bundleIdentifier"`
		} `json:"activeApplications"`
	} `json:"computerUse"`
}

// lcuTimeout is shorter than the time for which a client waits. If a stop takes longer, lcu still finishes it.
const lcuTimeout = 10 * time.Second

// askLCU makes one request on lcu's control socket.
func askLCU(socket string, request lcuRequest) (lcuResult, error) {
	socketConn, err := dialSocket(socket)
	if err != nil {
		return lcuResult{}, err
	}
	defer socketConn.Close()
	conn := newJSONConn(socketConn, maxScript)
	if err := conn.SetDeadline(time.Now().Add(lcuTimeout)); err != nil {
		return lcuResult{}, err
	}
	if err := conn.write(request); err != nil {
		return lcuResult{}, err
	}
	var answer struct {
		OK     bool      `json:"ok"`
		Error  string    `json:"error"`
		Result lcuResult `json:"result"`
	}
	if err := conn.read(&answer); err != nil {
		return lcuResult{}, err
	}
	if !answer.OK {
		return answer.Result, errors.New(answer.Error)
	}
	return answer.Result, nil
}
