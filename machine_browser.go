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

// The built-in runtime and `cuad login` start a browser in the same way: they find it, take a profile,
// and give it the flags that suit that profile.

// findBrowser checks the browser that the user has configured. If that is "", it looks for an installed one.
func (m machine) findBrowser(configured string) (string, error) {
	if configured != "" {
		path, err := exec.LookPath(configured)
		if err != nil {
			return "", fmt.Errorf("cannot use the browser that CUAD_BROWSER or browser.path names: %w", err)
		}
		return path, nil
	}
	candidates := []string{
		"google-chrome", "google-chrome-stable", "chromium", "chromium-browser",
		"microsoft-edge", "microsoft-edge-stable", "brave-browser", "brave",
	}
	for _, name := range []string{"Google Chrome", "Chromium", "Microsoft Edge", "Brave Browser"} {
		for _, dir := range []string{m.root, m.home} {
			candidates = append(candidates, filepath.Join(dir, "Applications", name+".app", "Contents/MacOS", name))
		}
	}
	if path := firstProgram(candidates...); path != "" {
		return path, nil
	}
	fix := m.browserInstallAdvice() + ", or set `path` under [browser] in " + configFile()
	return "", withFix(errors.New("no Chrome, Chromium, Edge or Brave was found"), fix)
}

// browserInstallAdvice knows each system by a file that only that system has.
func (m machine) browserInstallAdvice() string {
	systems := []struct{ file, installCommand string }{
		{"usr/bin/apt-get", "sudo apt-get install chromium"},
		{"usr/bin/dnf", "sudo dnf install chromium"},
		{"usr/bin/pacman", "sudo pacman -S chromium"},
		{"usr/bin/zypper", "sudo zypper install chromium"},
		{"sbin/apk", "apk add chromium"},
		{"Applications", "brew install --cask google-chrome"},
	}
	for _, system := range systems {
		if exists(filepath.Join(m.root, system.file)) {
			return "install one with `" + system.installCommand + "`"
		}
	}
	return "install one"
}

// browserCommand returns the command that starts a browser on a profile. The caller's flags come last.
func browserCommand(cfg browserConfig, profile browserProfile, flags ...string) (*exec.Cmd, error) {
	m := thisMachine()
	path, err := m.findBrowser(cfg.Path)
	if err != nil {
		return nil, err
	}
	proxyFlags := proxyFromEnvironment().browserFlags(cfg.Args)
	args := slices.Concat(profile.flags(), m.browserFlags(), proxyFlags, cfg.Args, flags)
	cmd := exec.Command(path, mergeListFlags(args)...)
	// A crash dump holds what was on the page, and by default would go to the folder of the user's own browser.
	cmd.Env = append(inheritEnv(accountVars), "BREAKPAD_DUMP_LOCATION="+filepath.Join(profile.dir, "Crashpad"))
	// In the C locale, the browser on Linux cannot name a file that is not ASCII.
	locale := cmp.Or(os.Getenv("LC_ALL"), os.Getenv("LC_CTYPE"), os.Getenv("LANG"), "C")
	if m.os == "linux" && (locale == "C" || locale == "POSIX") {
		cmd.Env = append(cmd.Env, "LC_ALL=C.UTF-8")
	}
	return cmd, nil
}

// flags returns the flags that every use of the profile shares.
func (p browserProfile) flags() []string {
	flags := []string{
		"--user-data-dir=" + p.dir,
		"--no-first-run", "--no-default-browser-check", "--disable-background-networking", "--disable-sync",
	}
	if p.isKept() {
		return append(flags, "--restore-last-session", "--hide-crash-restore-bubble")
	}
	// A throwaway profile has nothing for the system's keychain to protect, or for updates to improve.
	return append(flags,
		"--password-store=basic", "--use-mock-keychain", "--disable-component-update", "--disable-extensions",
		"--disable-component-extensions-with-background-pages", "--disable-default-apps",
	)
}

// browserFlags returns the flags without which a browser would not work on this machine.
func (m machine) browserFlags() []string {
	var flags []string
	if m.superuser {
		// For root, Chromium refuses to start with its sandbox. Doctor warns of this.
		flags = append(flags, "--no-sandbox")
	}
	if isSharedMemoryScarce() {
		flags = append(flags, "--disable-dev-shm-usage")
	}
	return flags
}

// isSharedMemoryScarce reports whether /dev/shm is so small that tabs would crash, as with a container's 64 MB.
func isSharedMemoryScarce() bool {
	const enoughBytes = 1 << 30
	var shm unix.Statfs_t
	if err := unix.Statfs("/dev/shm", &shm); err != nil {
		return false
	}
	return shm.Bavail*uint64(shm.Bsize) < enoughBytes
}

// mergeListFlags has each flag that holds a list take in the earlier ones. The browser reads only the last list,
// and the user may have given one too.
func mergeListFlags(args []string) []string {
	const settingsFlag = "--blink-settings="
	for _, flag := range []string{"--enable-features=", "--disable-features=", settingsFlag} {
		var lists []string
		for i, arg := range args {
			list, ok := strings.CutPrefix(arg, flag)
			if !ok {
				continue
			}
			if flag == settingsFlag {
				// Of two values for a setting the last holds, and the user's flags come before ours.
				lists = slices.Insert(lists, 0, list)
			} else {
				lists = append(lists, list)
			}
			args[i] = flag + strings.Join(lists, ",")
		}
	}
	return args
}

// The order of browserLaunchErrors matters, since the first match wins.
var browserLaunchErrors = []knownError{
	{
		sign: "No usable sandbox",
		remedy: "this system denies the browser its sandbox, which cuad does not drop unasked, except for root; " +
			"allow it user namespaces, or install your distribution's own package",
	},
	{
		sign: "Permission denied",
		remedy: "it cannot write its profile; " +
			"a snap cannot use hidden folders, so set CUAD_STATE_DIR to one that is not hidden",
	},
	{
		sign: "Singleton",
		remedy: "another browser seems to use the profile, or cannot write to it; " +
			"close that one, and check the folder's permissions",
	},
	{
		sign:   "Missing X server",
		remedy: "a headed browser needs a display; start the daemon from the desktop, or set `headless = true`",
	},
	{
		sign:   "error while loading shared libraries",
		remedy: "install the library that it names",
	},
}

// launchFailure explains why a browser did not start: it quotes the browser's own reason, and gives a remedy.
func launchFailure(cmd *exec.Cmd, stderr string) error {
	const maxQuotedLines = 3
	lines := browserComplaints(stderr)
	remedy := "check `path` and `args` under [browser] in " + configFile()
	if known, ok := findKnownError(strings.Join(lines, "\n"), browserLaunchErrors); ok {
		remedy = known.remedy
		first := slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, known.sign) })
		lines = lines[first:]
	}
	reason := "it printed nothing"
	if len(lines) > 0 {
		reason = strings.Join(lines[:min(len(lines), maxQuotedLines)], " | ")
	}
	return fmt.Errorf("%s did not start (%v): %s\n%s", cmd.Path, cmd.ProcessState, reason, remedy)
}

// browserComplaints returns the lines of a browser's log that may explain a failure, without their [prefix].
func browserComplaints(stderr string) []string {
	const maxLineBytes = 300
	logPrefix := regexp.MustCompile(`^\[[^\]]*\] `)
	var complaints []string
	for line := range strings.Lines(stderr) {
		line = strings.TrimSpace(line)
		// The browser complains about D-Bus at every start.
		if line != "" && !strings.Contains(line, "dbus") {
			complaints = append(complaints, shortLine(logPrefix.ReplaceAllString(line, ""), maxLineBytes))
		}
	}
	return complaints
}
