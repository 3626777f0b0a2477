package main

import (
	"cmp"
	"errors"
	"os/exec"
	"time"
)

type loginCmd struct {
	URL string `arg:"" name:"url" help:"The page on which to sign in."`
}

// Run opens an ordinary window, with no debugger attached: sign-in pages refuse
// automated browsers, and what a person types there is not cuad's to see.
func (cmd *loginCmd) Run(c *client) error {
	cfg, err := loadConfig()
	if err = cmp.Or(err, c.target.check()); err != nil {
		return usageErrorf("%w", err)
	}
	address, err := pageAddress(cmd.URL)
	if err != nil {
		return usageErrorf("%w", err)
	}
	name := cmp.Or(c.target.Profile, cfg.Browser.Profile)
	if name == "" {
		return usageErrorf("name the profile that is to keep the sign-in: cuad login --profile work %s", shellQuote(cmd.URL))
	}
	p, err := keptProfile(c.state, name, "`cuad login`; close its window to free it")
	if err != nil {
		return err
	}
	defer p.release()
	browser, err := browserCommand(cfg.Browser, p, address)
	if err != nil {
		return usageErrorf("%w", err)
	}
	stderr := &tailBuffer{}
	browser.Stderr, browser.WaitDelay = stderr, time.Second
	notify("sign in, then quit that browser")
	if err := browser.Run(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return launchFailure(browser, cmp.Or(stderr.String(), err.Error()))
	}
	printLine("use the sign-in with: cuad open --runtime builtin --profile " + name + " " + shellQuote(address))
	return nil
}
