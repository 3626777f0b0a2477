package main

import (
	"errors"
	"fmt"
	"os"
	"time"
)

// A runtimeKind names what runs a session's scripts.
type runtimeKind string

const (
	runtimeAuto    runtimeKind = "auto"
	runtimeCodex   runtimeKind = "codex"
	runtimeLCU     runtimeKind = "lcu"
	runtimeBuiltin runtimeKind = "builtin"
)

func (k runtimeKind) check() error {
	switch k {
	case runtimeAuto, runtimeCodex, runtimeLCU, runtimeBuiltin:
		return nil
	}
	return fmt.Errorf("unknown runtime %q: use auto, codex, lcu or builtin", k)
}

// config is config.toml. That file is the user's, and cuad never writes it.
type config struct {
	Runtime runtimeKind   `toml:"runtime"`
	Idle    string        `toml:"idle"`
	Codex   codexConfig   `toml:"codex"`
	Browser browserConfig `toml:"browser"`

	idle time.Duration // Idle, parsed
}

type codexConfig struct {
	Chrome      bool   `toml:"chrome"`
	Audio       bool   `toml:"audio"`
	Unsandboxed bool   `toml:"unsandboxed"`
	LCU         string `toml:"lcu"`
}

type browserConfig struct {
	Path     string   `toml:"path"`
	Args     []string `toml:"args"`
	Headless bool     `toml:"headless"`
	Profile  string   `toml:"profile"`
	CDPURL   string   `toml:"cdp_url"`
	Trace    bool     `toml:"trace"`
}

// loadConfig reads config.toml over the defaults. With an error, it still returns as much as it has read.
func loadConfig() (config, error) {
	c := config{
		Runtime: runtimeAuto,
		Idle:    "30m",
		Codex:   codexConfig{Chrome: true},
		Browser: browserConfig{Headless: true},
	}
	file, err := readTOML(configFile(), &c)
	if err != nil {
		return c, err
	}
	if err := c.Runtime.check(); err != nil {
		return c, file.errorAt("runtime", err)
	}
	c.idle, err = time.ParseDuration(c.Idle)
	if err != nil || c.idle <= 0 {
		return c, file.errorAt("idle", errors.New(`idle must be a positive duration, such as "30m" or "2h"`))
	}
	if err := checkProfileName(c.Browser.Profile); err != nil {
		return c, file.errorAt("profile", err)
	}
	if path := os.Getenv("CUAD_BROWSER"); path != "" {
		c.Browser.Path = path
	}
	c.Browser.Path = expandHome(c.Browser.Path)
	return c, nil
}
