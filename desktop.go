package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// desktop is the built-in runtime's surface for Linux apps: AT-SPI for what they
// show and offer, X11 for pixels and for input that AT-SPI cannot give. Every
// operation first asks for its app, as on a Mac.
type desktop struct {
	*builtin
	turn chan struct{} // there is one pointer and one keyboard; its holder owns the rest

	bus   *a11yBus
	x     *display
	bound map[string]*app
}

func newDesktop(b *builtin) *desktop {
	return &desktop{builtin: b, turn: make(chan struct{}, 1), bound: map[string]*app{}}
}

func (d *desktop) methods() map[string]method {
	return map[string]method{
		"desktop.apps":    onDesktop(d, (*desktop).listApps),
		"desktop.windows": onDesktop(d, (*desktop).listWindows),
		"desktop.bind":    onDesktop(d, (*desktop).bind),
		"desktop.launch":  onDesktop(d, void((*desktop).launchByName)),

		"app.getAXState":             onApp(d, readAppTool, (*app).observe),
		"app.getScreenshot":          onApp(d, readAppTool, (*app).screenshot),
		"app.click":                  onApp(d, "click", void((*app).click)),
		"app.drag":                   onApp(d, "drag", void((*app).drag)),
		"app.scroll":                 onApp(d, "scroll", void((*app).scroll)),
		"app.setValue":               onApp(d, "set_value", void((*app).setValue)),
		"app.selectText":             onApp(d, "select_text", void((*app).selectText)),
		"app.performSecondaryAction": onApp(d, "perform_secondary_action", void((*app).secondaryAction)),
		"app.typeText":               onApp(d, "type_text", void((*app).typeText)),
		"app.pressKey":               onApp(d, "press_key", void((*app).pressKey)),
		"app.paste":                  onApp(d, "paste", void((*app).paste)),
	}
}

func onDesktop[A, R any](d *desktop, f func(*desktop, *call, A) (R, error)) method {
	return query(func(c *call, arguments A) (result R, err error) {
		if runtime.GOOS == "darwin" {
			return result, errors.New("on macOS native apps need the Codex runtime; install the ChatGPT app, and use --runtime codex")
		}
		release, err := acquire(c, d.turn)
		if err != nil {
			return result, err
		}
		defer release()
		if err := d.connect(c); err != nil {
			return result, err
		}
		return f(d, c, arguments)
	})
}

func onApp[A aimed, R any](d *desktop, tool string, f func(*app, *call, A) (R, error)) method {
	return onDesktop(d, func(d *desktop, c *call, arguments A) (result R, err error) {
		a := d.bound[arguments.surface()]
		if a == nil {
			return result, errors.New("that app has quit; bind it again with cua.getApp")
		}
		if err := d.approve(c, tool, a.identity, a.pid); err != nil {
			return result, err
		}
		if now, _ := processTable()(a.pid); now.path != a.path { // so that a grant never passes to the pid's next owner
			delete(d.bound, arguments.surface())
			return result, fmt.Errorf("%s has quit; bind it again with cua.getApp", a.name)
		}
		if result, err = f(a, c, arguments); tool != readAppTool {
			a.acted = time.Now()
		}
		if errors.Is(err, errNoAnswer) {
			err = fmt.Errorf("%s %w", a.name, err)
		}
		return result, err
	})
}

// connect needs only one of the two; what the other would do then says why not.
func (d *desktop) connect(c *call) error {
	var noBus, noDisplay error
	if d.bus == nil || !d.bus.Connected() {
		d.bus, noBus = openA11yBus(c)
	}
	if d.x == nil || !d.x.alive() {
		d.x, noDisplay = openDisplay()
	}
	if noBus != nil && noDisplay != nil {
		return fmt.Errorf("there is no desktop: %w; %w", noDisplay, noBus)
	}
	return nil
}

// close waits for input that is under way, so that no key stays down.
func (d *desktop) close() {
	select {
	case d.turn <- struct{}{}:
	case <-time.After(2 * time.Second):
	}
}

func (d *desktop) approve(c *call, tool string, who identity, pid int) error {
	if !d.gate.ask(c, elicitationMeta{
		Connector: appConnector, Tool: tool, Risk: who.risk(), Persist: scopes{scopeSession, scopeAlways},
		Params: toolParams{App: who.id, PID: pid, Terminal: who.isTerminal()}, Display: []toolParam{{"app", who.name}},
	}) {
		return fmt.Errorf("Computer Use was not approved to use %s", who.name) //nolint:staticcheck // the vendor's wording
	}
	return nil
}

// A runningApp is a process with a window or an accessibility tree.
type runningApp struct {
	identity
	pid     int
	path    string
	windows []window
}

// running lists the apps, topmost first. It calls none of them, so one that hangs does no harm.
func (d *desktop) running(c *call, entries []desktopEntry) []runningApp {
	var apps []runningApp
	add := func(pid int, windows ...window) {
		if i := slices.IndexFunc(apps, func(a runningApp) bool { return a.pid == pid }); i >= 0 {
			apps[i].windows = append(apps[i].windows, windows...)
		} else if p, err := processTable()(pid); err == nil && p.path != "" {
			apps = append(apps, runningApp{identify(p, entries), pid, p.path, windows})
		}
	}
	for _, w := range d.x.windows() {
		add(w.pid, w)
	}
	for pid := range d.bus.applications(c) {
		add(pid)
	}
	// The bus also has the desktop's own background services.
	return slices.DeleteFunc(apps, func(a runningApp) bool { return len(a.windows) == 0 && !strings.HasSuffix(a.id, ".desktop") })
}

type appInfo struct {
	ID      string   `json:"id"`
	Name    string   `json:"displayName"`
	Running bool     `json:"isRunning"`
	Windows []window `json:"windows,omitempty"`
}

func (d *desktop) listApps(c *call, _ struct{}) ([]appInfo, error) {
	entries, infos := desktopEntries(), []appInfo{}
	add := func(who identity, running bool, windows []window) {
		i := slices.IndexFunc(infos, func(info appInfo) bool { return info.ID == who.id })
		if i < 0 {
			i, infos = len(infos), append(infos, appInfo{ID: who.id, Name: who.name, Running: running})
		}
		for _, w := range windows {
			w.App = who.id
			infos[i].Windows = append(infos[i].Windows, w)
		}
	}
	for _, a := range d.running(c, entries) {
		add(a.identity, true, a.windows)
	}
	for _, e := range entries {
		if !e.unlisted {
			add(e.identity, false, nil)
		}
	}
	return infos, nil
}

func (d *desktop) listWindows(c *call, _ struct{}) ([]window, error) {
	if d.x == nil {
		return nil, errNoX11
	}
	apps, err := d.listApps(c, struct{}{})
	windows := []window{}
	for _, a := range apps {
		windows = append(windows, a.Windows...)
	}
	return windows, err
}

type appRef struct {
	App    string `json:"app"`
	Window uint32 `json:"windowId"`
}

type binding struct {
	Key  string `json:"key"`
	ID   string `json:"id"`
	Name string `json:"name"`
}

// bind finds a running app, or starts an installed one. The observation that
// follows is what asks for a running one.
func (d *desktop) bind(c *call, ref appRef) (binding, error) {
	entries := desktopEntries()
	apps := d.running(c, entries)
	i := slices.IndexFunc(apps, func(a runningApp) bool {
		return ref.Window == 0 && a.answersTo(ref.App) || slices.ContainsFunc(a.windows, func(w window) bool { return uint32(w.ID) == ref.Window })
	})
	var found runningApp
	var err error
	switch {
	case i >= 0:
		found = apps[i]
	case ref.Window != 0:
		return binding{}, fmt.Errorf("Window %d is unavailable.", ref.Window) //nolint:staticcheck // the vendor's wording
	default:
		if found, err = d.launch(c, ref.App, entries); err != nil {
			return binding{}, err
		}
	}
	key := fmt.Sprint(found.pid, "/", ref.Window)
	if a := d.bound[key]; a == nil || a.path != found.path {
		d.bound[key] = &app{desktop: d, identity: found.identity, pid: found.pid, path: found.path, window: ref.Window, scale: 1}
	}
	if i < 0 {
		d.bound[key].acted = time.Now() // it is still building its window
	}
	return binding{key, found.id, found.name}, nil
}

func (d *desktop) launchByName(c *call, ref appRef) error {
	_, err := d.launch(c, ref.App, desktopEntries())
	return err
}

const launchLimit = 20 * time.Second

// launch starts an installed app, and returns it once it has a window.
func (d *desktop) launch(c *call, name string, entries []desktopEntry) (runningApp, error) {
	i := slices.IndexFunc(entries, func(e desktopEntry) bool { return e.answersTo(name) })
	if i < 0 {
		return runningApp{}, fmt.Errorf("no app %s is running or installed; see cua.listApps()", strconv.Quote(name))
	}
	entry := entries[i]
	if err := d.approve(c, "launch_app", entry.identity, 0); err != nil {
		return runningApp{}, err
	}
	pid, failed, err := entry.start()
	if err != nil {
		return runningApp{}, err
	}
	for deadline := time.Now().Add(launchLimit); time.Now().Before(deadline) && c.Err() == nil; sleep(c, retryEvery) {
		for _, a := range d.running(c, entries) {
			mine := a.pid == pid || a.program == entry.program || sessionOf(a.pid) == pid
			if mine && (len(a.windows) > 0 || d.x == nil || os.Getenv("WAYLAND_DISPLAY") != "") {
				return a, nil
			}
		}
		if len(failed) > 0 {
			return runningApp{}, fmt.Errorf("%s ended at its start: %w", entry.name, <-failed)
		}
	}
	return runningApp{}, cmp.Or(context.Cause(c), fmt.Errorf("%s was started, but showed no window within %v", entry.name, launchLimit))
}

func sessionOf(pid int) int {
	session, _ := unix.Getsid(pid)
	return session
}
