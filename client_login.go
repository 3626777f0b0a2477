package main

import (
	"cmp"
	"context"
	"errors"
	"os/exec"
	"time"
)

// loginStderrWait limits the wait for the browser's standard error, which a helper process may keep open after the
// browser has quit.
const loginStderrWait = time.Second

type loginCmd struct {
	URL string `arg:"" name:"url" help:"The page on which to sign in."`
}

// Run opens an ordinary window, with no debugger attached. Sign-in pages refuse automated browsers, and what a person
// types there is not cuad's to see.
func (cmd *loginCmd) Run(c *client) error {
	cfg, err := loadConfig()
	if err != nil {
		return usageErrorf("%w", err)
	}
	if err := c.requested.check(); err != nil {
		return usageErrorf("%w", err)
	}
	address, err := pageAddress(cmd.URL)
	if err != nil {
		return usageErrorf("%w", err)
	}
	name := cmp.Or(c.requested.Profile, cfg.Browser.Profile)
	if name == "" {
		example := "cuad login --profile work " + shellQuote(cmd.URL)
		return usageErrorf("name the profile that is to keep the sign-in: %s", example)
	}
	user := profileUser{description: "`cuad login`; close its window to free it"}
	kept, err := lockKeptProfile(context.Background(), c.state, name, user)
	if err != nil {
		return err
	}
	defer kept.release()
	launch, err := browserCommand(cfg.Browser, kept, address)
	if err != nil {
		return usageErrorf("%w", err)
	}
	stderr := &tailBuffer{}
	launch.Stderr = stderr
	launch.ExtraFiles = kept.inheritedFiles()
	launch.WaitDelay = loginStderrWait
	notify("sign in, then quit that browser")
	if err := launch.Run(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return launchFailure(launch, cmp.Or(stderr.String(), err.Error()))
	}
	printLine("use the sign-in with: cuad open --runtime builtin --profile " + name + " " + shellQuote(address))
	return nil
}
