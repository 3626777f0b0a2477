package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// A kept profile has two locks. Its user, a session or `cuad login`, holds the first, and whoever finds that taken is
// told who has it. The browser inherits the second, so that is held until the browser has saved the profile and
// exited, even if its user was killed. Whoever finds the second taken waits.

const (
	// saveProfileLimit is how long a browser gets to save a kept profile before it is killed. By itself, Chromium
	// writes its cookies only every 30 s.
	saveProfileLimit = 7 * time.Second

	// profileWaitLimit is longer than a browser that cuad is ending can last.
	profileWaitLimit = saveProfileLimit + groupExitTimeout

	profilePollInterval = 10 * retryInterval
)

// A browserProfile is a folder that one browser at a time may use.
type browserProfile struct {
	dir string
	// Both are nil for a throwaway profile.
	userLock, browserLock *os.File
}

// throwawayProfileDir returns the folder of the profile that lasts only as long as the runtime in workDir.
func throwawayProfileDir(workDir string) string { return filepath.Join(workDir, "profile") }

// A profileUser is who locks a kept profile.
type profileUser struct {
	description string // whoever tries the profile next is told that it is in use by this

	// isUnique means that no other live user has this description, so one that has is on its way out.
	isUnique bool
}

// lockKeptProfile locks the named profile. It waits for a browser that is still closing.
func lockKeptProfile(ctx context.Context, state stateDir, name string, user profileUser) (browserProfile, error) {
	ctx, cancel := context.WithTimeout(ctx, profileWaitLimit)
	defer cancel()
	profile := browserProfile{dir: filepath.Join(state.profiles(), name)}
	if err := profile.lock(ctx, user); err != nil {
		profile.userLock.Close()
		profile.browserLock.Close()
		return browserProfile{}, fmt.Errorf("profile %s %w", name, err)
	}
	return profile, nil
}

// lock returns an error that reads on from the profile's name.
func (p *browserProfile) lock(ctx context.Context, user profileUser) error {
	userLockPath := p.dir + ".lock"
	holder := func() string {
		description, _ := os.ReadFile(userLockPath) // if it cannot be read, nobody is waited for
		return string(description)
	}
	isLeaving := func() bool { return user.isUnique && holder() == user.description }
	err := os.MkdirAll(p.dir, 0o700)
	if err == nil {
		p.userLock, err = awaitLock(ctx, userLockPath, isLeaving)
	}
	if errors.Is(err, errLocked) {
		return fmt.Errorf("is in use by %s", holder())
	}
	if err == nil {
		err = os.WriteFile(userLockPath, []byte(user.description), 0o600)
	}
	if err == nil {
		p.browserLock, err = awaitLock(ctx, p.dir+".browser.lock", func() bool { return true })
	}
	if errors.Is(err, errLocked) {
		return fmt.Errorf("is still open in its last browser, which has been told to close; try again, "+
			"and if that lasts, end the browser that was started with --user-data-dir=%s", p.dir)
	}
	if err == nil {
		// The browser is told to restore its last session, as that keeps the session cookies. The tabs are not wanted.
		savedTabs := filepath.Join(p.dir, "Default/Sessions")
		err = errors.Join(os.RemoveAll(savedTabs), os.RemoveAll(savedTabs+"_Encrypted"))
	}
	if err != nil {
		return fmt.Errorf("cannot be used: %w", err)
	}
	return nil
}

// awaitLock is takeLock, tried again for as long as that is worth it. It polls, as a blocking flock cannot be given up.
func awaitLock(ctx context.Context, path string, isWorthWaiting func() bool) (*os.File, error) {
	for {
		lock, err := takeLock(path)
		if !errors.Is(err, errLocked) || ctx.Err() != nil || !isWorthWaiting() {
			return lock, err
		}
		sleep(ctx, profilePollInterval)
	}
}

func (p browserProfile) isKept() bool { return p.userLock != nil }

// inheritedFiles are to be left open in the profile's browser.
func (p browserProfile) inheritedFiles() []*os.File {
	if !p.isKept() {
		return nil
	}
	return []*os.File{p.browserLock}
}

// beginRelease makes the next user wait for the browser, which has been told to close, rather than fail.
func (p browserProfile) beginRelease() { p.userLock.Close() }

// release unlocks a kept profile, and deletes a throwaway one. The browser must have exited.
func (p browserProfile) release() {
	removeBrowserSocket(p.dir)
	if !p.isKept() {
		os.RemoveAll(p.dir)
		return
	}
	_ = unix.Flock(int(p.browserLock.Fd()), unix.LOCK_UN) // a helper of the browser may still have the file open
	p.browserLock.Close()
	p.userLock.Close()
}
