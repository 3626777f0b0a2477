package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/remote"
)

// A browser that the runtime starts is reached over a pipe.
// So there is no port for others to use, and the browser exits when its owner dies.

// throwawayPreferences turn off what remembers passwords, addresses and visits.
// There is no later time to remember them for, and their bubbles slow every form down.
// They also turn off prefetching, so that a link's request can be held while its page stays.
const throwawayPreferences = `{
	"credentials_enable_service": false,
	"autofill": {"profile_enabled": false, "credit_card_enabled": false},
	"history": {"saving_disabled": true},
	"net": {"network_prediction_options": 2}
}`

var automationFlags = []string{
	"--remote-debugging-pipe",
	"--no-startup-window",
	"--disable-breakpad",
	"--disable-smooth-scrolling",
	"--disable-popup-blocking",
	"--disable-hang-monitor",
	"--disable-ipc-flooding-protection",
	"--disable-back-forward-cache",
	"--disable-auto-reload",
	"--allow-pre-commit-input",

	// A tab in the background has to work like the one in front.
	"--disable-background-timer-throttling",
	"--disable-backgrounding-occluded-windows",
	"--disable-renderer-backgrounding",

	"--disable-features=Translate,MediaRouter,OptimizationHints,AutofillServerCommunication," +
		"PaintHolding,Prerender2,HttpsUpgrades,NetworkTimeServiceQuerying," +
		// These would cost a renderer for toolbars that nobody uses, and a new frame for each navigation.
		"PreloadTopChromeWebUI,WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI,WebUIReloadButton,RenderDocument",
	// With this a screenshot takes one frame, and not two.
	"--enable-features=CDPScreenshotNewSurface",
}

var headlessFlags = []string{
	"--headless", "--hide-scrollbars", "--mute-audio", "--disable-gpu",
	// On a machine with no mouse, pages would be told so, and would drop their hover styles.
	"--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4",
}

// A browserProcess is a browser that the runtime started.
type browserProcess struct {
	cmd     *exec.Cmd
	profile browserProfile
	stderr  *tailBuffer
	exited  chan struct{}
}

func launchBrowser(ctx context.Context, settings builtinSettings) (*browserProcess, chromedp.Transport, error) {
	profile, err := takeProfile(ctx, settings)
	if err != nil {
		return nil, nil, err
	}
	p := &browserProcess{profile: profile, stderr: &tailBuffer{}, exited: make(chan struct{})}
	transport, err := p.start(settings.Browser)
	if err != nil {
		profile.release()
		return nil, nil, err
	}
	return p, transport, nil
}

func takeProfile(ctx context.Context, settings builtinSettings) (browserProfile, error) {
	if name := settings.Browser.Profile; name != "" {
		session := settings.Session
		holder := fmt.Sprintf("session %s; free it with: cuad stop --session %s", session, shellQuote(session))
		return lockKeptProfile(ctx, settings.State, name, profileUser{description: holder, isUnique: true})
	}
	profile := browserProfile{dir: throwawayProfileDir(settings.Dir)}
	if os.Mkdir(profile.dir, 0o700) == nil {
		// The preferences are only a matter of speed.
		_ = writePrivate(filepath.Join(profile.dir, "Default/Preferences"), []byte(throwawayPreferences))
	}
	return profile, nil
}

func (p *browserProcess) start(cfg browserConfig) (chromedp.Transport, error) {
	flags := automationFlags
	if cfg.Headless {
		flags = slices.Concat(flags, headlessFlags)
	}
	var err error
	if p.cmd, err = browserCommand(cfg, p.profile, flags...); err != nil {
		return nil, err
	}
	browserInput, commands, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer browserInput.Close()
	replies, browserOutput, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, commands.Close())
	}
	defer browserOutput.Close()
	transport := newPipeTransport(replies, commands)

	// The browser's children may hold its standard error and its pipe open after it has exited.
	p.cmd.WaitDelay = 50 * time.Millisecond
	p.cmd.ExtraFiles = append([]*os.File{browserInput, browserOutput}, p.profile.inheritedFiles()...)
	p.cmd.Stderr = p.stderr
	if err := p.cmd.Start(); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot start the browser: %w", err), transport.Close())
	}
	go func() {
		_ = p.cmd.Wait() // what it printed says more
		close(p.exited)
		_ = replies.SetReadDeadline(time.Now()) // it may be closed already
	}()
	return transport, nil
}

// end gives the browser some time to exit by itself, and then kills it.
func (p *browserProcess) end(grace time.Duration) {
	select {
	case <-p.exited:
	case <-time.After(grace):
		_ = p.cmd.Process.Kill() // it may just have exited
		<-p.exited
	}
	p.profile.release()
}

const attachLimit = 10 * time.Second

// dialBrowser attaches to a running browser, by its WebSocket or its HTTP address.
func dialBrowser(ctx context.Context, address string) (chromedp.Transport, error) {
	ctx, cancel := context.WithTimeout(ctx, attachLimit)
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
		return nil, fmt.Errorf("cannot attach to the browser at %s: %w\n"+
			"start it with --remote-debugging-port and a --user-data-dir, or check browser.cdp_url", u.Host, err)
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
