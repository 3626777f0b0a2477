package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

func (m machine) findBrowser(path string) (string, error) {
	if path != "" {
		found, err := exec.LookPath(path)
		if err != nil {
			return "", fmt.Errorf("cannot use the browser that CUAD_BROWSER or browser.path names: %w", err)
		}
		return found, nil
	}
	candidates := []string{"google-chrome", "google-chrome-stable", "chromium", "chromium-browser", "microsoft-edge", "microsoft-edge-stable", "brave-browser", "brave"}
	for _, name := range []string{"Google Chrome", "Chromium", "Microsoft Edge", "Brave Browser"} {
		for _, dir := range []string{m.root, m.home} {
			candidates = append(candidates, filepath.Join(dir, "Applications", name+".app", "Contents/MacOS", name))
		}
	}
	for _, candidate := range candidates {
		if found, err := exec.LookPath(candidate); err == nil {
			return found, nil
		}
	}
	return "", fmt.Errorf("no Chrome, Chromium, Edge or Brave was found; %s, or set `path` under [browser] in %s", m.browserAdvice(), configFile())
}

func (m machine) browserAdvice() string {
	for _, system := range [][2]string{
		{"usr/bin/apt-get", "sudo apt-get install chromium"}, {"usr/bin/dnf", "sudo dnf install chromium"},
		{"usr/bin/pacman", "sudo pacman -S chromium"}, {"usr/bin/zypper", "sudo zypper install chromium"}, {"sbin/apk", "apk add chromium"},
		{"Applications", "brew install --cask google-chrome"},
	} {
		if exists(filepath.Join(m.root, system[0])) {
			return "install one with `" + system[1] + "`"
		}
	}
	return "install one"
}

func throwawayProfile(workDir string) string { return filepath.Join(workDir, "profile") }

// A browserProfile is a folder that one browser at a time may use.
type browserProfile struct {
	dir  string
	lock *os.File // nil for a throwaway one
}

// keptProfile takes the named profile for holder, who is named to the next to try.
func keptProfile(state stateDir, name, holder string) (browserProfile, error) {
	p := browserProfile{dir: filepath.Join(state.profiles(), name)}
	err := os.MkdirAll(p.dir, 0o700)
	if err == nil {
		p.lock, err = takeLock(p.dir + ".lock")
	}
	if errors.Is(err, errLocked) {
		other, _ := os.ReadFile(p.dir + ".lock")
		return p, fmt.Errorf("profile %s is in use by %s", name, other)
	} else if err != nil {
		return p, fmt.Errorf("cannot use profile %s: %w", name, err)
	}
	// The last session is "restored" for its cookies' sake, but not its tabs.
	return p, errors.Join(os.WriteFile(p.lock.Name(), []byte(holder), 0o600), os.RemoveAll(filepath.Join(p.dir, "Default/Sessions")))
}

func (p browserProfile) release() {
	removeBrowserSocket(p.dir)
	if p.lock != nil {
		p.lock.Close()
	} else {
		os.RemoveAll(p.dir)
	}
}

// browserCommand has the flags that every use of a profile shares.
func browserCommand(cfg browserConfig, p browserProfile, flags ...string) (*exec.Cmd, error) {
	path, err := thisMachine().findBrowser(cfg.Path)
	if err != nil {
		return nil, err
	}
	args := []string{"--user-data-dir=" + p.dir, "--no-first-run", "--no-default-browser-check", "--disable-background-networking", "--disable-sync"}
	if p.lock != nil {
		args = append(args, "--restore-last-session", "--hide-crash-restore-bubble")
	} else {
		// There is nothing in it for the system's keychain to protect, or for updates to improve.
		args = append(args, "--password-store=basic", "--use-mock-keychain", "--disable-component-update", "--disable-extensions",
			"--disable-component-extensions-with-background-pages", "--disable-default-apps")
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // Chromium will not start as root without
	}
	var shm unix.Statfs_t
	if unix.Statfs("/dev/shm", &shm) == nil && shm.Bavail*uint64(shm.Bsize) < 1<<30 {
		args = append(args, "--disable-dev-shm-usage") // a container's 64 MB would crash tabs
	}
	cmd := exec.Command(path, joinFeatures(slices.Concat(args, cfg.Args, flags))...)
	// A crash dump holds what was on the page, and would go to the user's own browser's folder.
	cmd.Env = append(inheritEnv(accountVars), "BREAKPAD_DUMP_LOCATION="+filepath.Join(p.dir, "Crashpad"))
	return cmd, nil
}

// joinFeatures has each list of features take in the earlier ones, since the
// browser reads only the last, and the user may have given one too.
func joinFeatures(args []string) []string {
	for _, flag := range []string{"--enable-features=", "--disable-features="} {
		var lists []string
		for i, arg := range args {
			if list, ok := strings.CutPrefix(arg, flag); ok {
				lists = append(lists, list)
				args[i] = flag + strings.Join(lists, ",")
			}
		}
	}
	return args
}

// launchFailure gives the browser's own reason, and a remedy.
func launchFailure(cmd *exec.Cmd, stderr string) error {
	remedies := [][2]string{
		{"No usable sandbox", "this system denies the browser its sandbox, which cuad does not drop unasked; allow it user namespaces, or install your distribution's own package"},
		{"Permission denied", "it cannot write its profile; a snap cannot use hidden folders, so set CUAD_STATE_DIR to one that is not hidden"},
		{"Singleton", "another browser seems to use the profile, or cannot write to it; close that one, and check the folder's permissions"},
		{"Missing X server", "a headed browser needs a display; start the daemon from the desktop, or set `headless = true`"},
		{"error while loading shared libraries", "install the library that it names"},
		{"", "check `path` and `args` under [browser] in " + configFile()},
	}
	var said []string
	for line := range strings.Lines(stderr) {
		if !strings.Contains(line, "dbus") && strings.TrimSpace(line) != "" { // complaints about D-Bus come at every start
			said = append(said, shortLine(regexp.MustCompile(`^\[[^\]]*\] `).ReplaceAllString(strings.TrimSpace(line), ""), 300))
		}
	}
	known := slices.IndexFunc(remedies, func(r [2]string) bool { return strings.Contains(strings.Join(said, "\n"), r[0]) })
	first := max(0, slices.IndexFunc(said, func(line string) bool { return strings.Contains(line, remedies[known][0]) }))
	reason := cmp.Or(strings.Join(said[first:min(len(said), first+3)], " | "), "it printed nothing")
	return fmt.Errorf("%s did not start (%v): %s\n%s", cmd.Path, cmd.ProcessState, reason, remedies[known][1])
}
