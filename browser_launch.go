package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/remote"
	"golang.org/x/sys/unix"
)

// The browser is reached over a pipe: there is no port for others to use, and it
// exits when its owner dies.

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

// A profile is a folder that one browser at a time may use.
type profile struct {
	dir  string
	lock *os.File // nil for a throwaway one
}

// keptProfile takes the named profile for holder, who is named to the next to try.
func keptProfile(state stateDir, name, holder string) (profile, error) {
	p := profile{dir: filepath.Join(state.profiles(), name)}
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

func (p profile) release() {
	removeBrowserSocket(p.dir)
	if p.lock != nil {
		p.lock.Close()
	} else {
		os.RemoveAll(p.dir)
	}
}

// browserCommand has the flags that every use of a profile shares.
func browserCommand(cfg browserConfig, p profile, flags ...string) (*exec.Cmd, error) {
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
	cmd.Env = append(inherit(accountVars), "BREAKPAD_DUMP_LOCATION="+filepath.Join(p.dir, "Crashpad"))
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

// throwawayPreferences turn off what remembers passwords, addresses and visits.
// There is no later time to remember them for, and their bubbles slow every form.
const throwawayPreferences = `{"credentials_enable_service": false, "autofill": {"profile_enabled": false, "credit_card_enabled": false}, "history": {"saving_disabled": true}}`

var automationFlags = []string{
	"--remote-debugging-pipe", "--no-startup-window", "--disable-breakpad", "--disable-smooth-scrolling", "--disable-popup-blocking",
	// A tab in the background has to work like the one in front.
	"--disable-background-timer-throttling", "--disable-backgrounding-occluded-windows", "--disable-renderer-backgrounding",
	"--disable-hang-monitor", "--disable-ipc-flooding-protection", "--allow-pre-commit-input", "--disable-back-forward-cache",
	"--disable-features=Translate,MediaRouter,OptimizationHints,AutofillServerCommunication,PaintHolding,Prerender2,HttpsUpgrades,NetworkTimeServiceQuerying," +
		// A renderer for toolbars that nobody uses, and a new frame for each navigation.
		"PreloadTopChromeWebUI,WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI,WebUIReloadButton,RenderDocument",
	"--enable-features=CDPScreenshotNewSurface", // one frame for a screenshot, not two
}

var headlessFlags = []string{"--headless", "--hide-scrollbars", "--mute-audio", "--disable-gpu"}

// A browserProcess is a browser that the runtime started.
type browserProcess struct {
	cmd     *exec.Cmd
	profile profile
	stderr  *tail
	exited  chan struct{}
}

func launchBrowser(s builtinSettings) (_ *browserProcess, _ chromedp.Transport, err error) {
	p := &browserProcess{profile: profile{dir: throwawayProfile(s.Dir)}, stderr: &tail{}, exited: make(chan struct{})}
	if name := s.Browser.Profile; name != "" {
		holder := fmt.Sprintf("session %s; free it with: cuad stop --session %s", s.Session, shellQuote(s.Session))
		if p.profile, err = keptProfile(s.State, name, holder); err != nil {
			return nil, nil, err
		}
	} else if os.Mkdir(p.profile.dir, 0o700) == nil {
		_ = writePrivate(filepath.Join(p.profile.dir, "Default/Preferences"), []byte(throwawayPreferences)) // only a matter of speed
	}
	defer func() {
		if err != nil {
			p.profile.release()
		}
	}()
	flags := automationFlags
	if s.Browser.Headless {
		flags = slices.Concat(flags, headlessFlags)
	}
	if p.cmd, err = browserCommand(s.Browser, p.profile, flags...); err != nil {
		return nil, nil, err
	}
	itsInput, commands, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	defer itsInput.Close()
	replies, itsOutput, err := os.Pipe()
	if err != nil {
		return nil, nil, errors.Join(err, commands.Close())
	}
	defer itsOutput.Close()
	transport := chromedp.NewPipeConn(replies, commands)
	p.cmd.ExtraFiles, p.cmd.Stderr, p.cmd.WaitDelay = []*os.File{itsInput, itsOutput}, p.stderr, 50*time.Millisecond
	if err := p.cmd.Start(); err != nil {
		return nil, nil, errors.Join(fmt.Errorf("cannot start the browser: %w", err), transport.Close())
	}
	go func() {
		_ = p.cmd.Wait() // what it printed says more
		close(p.exited)
		_ = replies.SetReadDeadline(time.Now()) // a child of it may hold the pipe open
	}()
	return p, transport, nil
}

// end gives the browser grace to exit by itself, which saves a kept profile's cookies.
func (p *browserProcess) end(grace time.Duration) {
	select {
	case <-p.exited:
	case <-time.After(grace):
		_ = p.cmd.Process.Kill() // it may just have exited
		<-p.exited
	}
	p.profile.release()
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
			said = append(said, brief(regexp.MustCompile(`^\[[^\]]*\] `).ReplaceAllString(strings.TrimSpace(line), ""), 300))
		}
	}
	known := slices.IndexFunc(remedies, func(r [2]string) bool { return strings.Contains(strings.Join(said, "\n"), r[0]) })
	first := max(0, slices.IndexFunc(said, func(line string) bool { return strings.Contains(line, remedies[known][0]) }))
	reason := cmp.Or(strings.Join(said[first:min(len(said), first+3)], " | "), "it printed nothing")
	return fmt.Errorf("%s did not start (%v): %s\n%s", cmd.Path, cmd.ProcessState, reason, remedies[known][1])
}

// dialBrowser attaches to a running browser, by its WebSocket or its HTTP address.
func dialBrowser(ctx context.Context, address string) (chromedp.Transport, error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	u, err := url.Parse(address)
	if err != nil {
		return nil, errors.New("browser.cdp_url is no URL; write it like http://127.0.0.1:9222")
	}
	if strings.HasPrefix(u.Scheme, "http") {
		address, err = debuggerAddress(ctx, u.JoinPath("json/version").String())
	}
	var conn *remote.Conn
	if err == nil {
		conn, err = remote.DialContext(ctx, address)
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err // without the address, which may hold a token
	}
	if err != nil {
		return nil, fmt.Errorf("cannot attach to the browser at %s: %w\nstart it with --remote-debugging-port and a --user-data-dir, or check browser.cdp_url", u.Host, err)
	}
	return conn, nil
}

func debuggerAddress(ctx context.Context, versionURL string) (string, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, versionURL, nil)
	if err != nil {
		return "", err
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	var version struct {
		URL string `json:"webSocketDebuggerUrl"`
	}
	if json.NewDecoder(resp.Body).Decode(&version) != nil || version.URL == "" {
		return "", fmt.Errorf("it answered %s, and with no debugger address", resp.Status)
	}
	return version.URL, nil
}
