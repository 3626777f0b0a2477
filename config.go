package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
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
	if !slices.Contains([]runtimeKind{runtimeAuto, runtimeCodex, runtimeLCU, runtimeBuiltin}, k) {
		return fmt.Errorf("unknown runtime %q: use auto, codex, lcu or builtin", k)
	}
	return nil
}

// config is config.toml. It is the user's: cuad never writes it.
type config struct {
	Runtime runtimeKind   `toml:"runtime"`
	Idle    string        `toml:"idle"`
	Codex   codexConfig   `toml:"codex"`
	Browser browserConfig `toml:"browser"`

	idle time.Duration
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
	if c.idle, err = time.ParseDuration(c.Idle); err != nil || c.idle <= 0 {
		return c, file.errorAt("idle", errors.New(`idle must be a positive duration, such as "30m" or "2h"`))
	}
	if err := checkProfileName(c.Browser.Profile); err != nil {
		return c, file.errorAt("profile", err)
	}
	c.Browser.Path = expandHome(cmp.Or(os.Getenv("CUAD_BROWSER"), c.Browser.Path))
	return c, nil
}
