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

// The browser is reached over a pipe: there is no port for others to use, and it
// exits when its owner dies.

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
	profile browserProfile
	stderr  *tailBuffer
	exited  chan struct{}
}

func launchBrowser(s builtinSettings) (_ *browserProcess, _ chromedp.Transport, err error) {
	p := &browserProcess{profile: browserProfile{dir: throwawayProfile(s.Dir)}, stderr: &tailBuffer{}, exited: make(chan struct{})}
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
