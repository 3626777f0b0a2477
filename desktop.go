//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"
)

// Apps are driven through three parts, and only those know the system's protocols:
//
//   - accessibility (desktop_atspi*.go) says what an app shows, and does what its widgets offer;
//   - the screen (desktop_x11*.go) has the windows, their pixels, and real input;
//   - the catalogue (desktop_xdg.go) knows the installed apps, and which of them a process is.
//
// The other files give out indices, wait for an app to settle, and choose how to act.

const (
	// appAnswerLimit is how long an app may take to answer before it counts as stopped.
	appAnswerLimit = 3 * time.Second
	appLaunchLimit = 20 * time.Second
	// appPollInterval is about one frame. It spaces the looks at what an app sends no word of.
	appPollInterval   = 20 * time.Millisecond
	desktopCloseLimit = 2 * time.Second
)

// errNoAnswer marks the error of an app or a bus that has not answered in time.
var errNoAnswer = errors.New("did not answer")

func noAnswerFrom(name string) error {
	return fmt.Errorf("%s %w within %v; it may be busy or stopped", name, errNoAnswer, appAnswerLimit)
}

// mayYetAct is for a failure that came after an action was sent.
func mayYetAct(err error) error { return fmt.Errorf("%w, and may yet act", err) }

// A hostDesktop is the desktop that the daemon was started from.
type hostDesktop struct {
	gate *gate

	// There is one pointer and one keyboard, so all apps share a queue.
	// The operation whose turn it is owns the two connections and every app.
	queue         actionQueue
	accessibility accessibilityBus
	screen        desktopScreen

	mu    sync.Mutex
	bound map[string]*desktopApp // by the key in its handle
}

func newDesktop(g *gate) desktop {
	return &hostDesktop{gate: g, bound: map[string]*desktopApp{}}
}

// enter waits for a turn in the queue, and connects.
func (d *hostDesktop) enter(c *call) (leave func(), err error) {
	leave, err = d.queue.enter(c)
	if err != nil {
		return nil, err
	}
	if err := d.connect(c); err != nil {
		leave()
		return nil, err
	}
	return leave, nil
}

// connect makes the two connections, or checks that they still work. One of them is enough:
// whatever needs the other then says why it is missing.
func (d *hostDesktop) connect(c *call) error {
	screenErr := d.screen.connect()
	if errors.Is(screenErr, errScreenStalled) {
		return screenErr // The apps are waiting for it too.
	}
	accessibilityErr := d.accessibility.connect(c)
	if screenErr != nil && accessibilityErr != nil {
		return fmt.Errorf("there is no desktop: %w; %w", screenErr, accessibilityErr)
	}
	return nil
}

// close never leaves the queue, so nothing acts after it.
func (d *hostDesktop) close() {
	ctx, cancel := context.WithTimeout(context.Background(), desktopCloseLimit)
	defer cancel()
	if _, err := d.queue.enter(ctx); err != nil {
		return // An operation still uses the connections, which end with the process.
	}
	for _, a := range d.boundApps() {
		d.unbind(a)
	}
	d.accessibility.close()
	d.screen.close()
}

// A runningApp is a process with a window or an accessibility tree.
type runningApp struct {
	identity appIdentity
	process  process
	windows  []appWindow
}

// runningApps lists the apps, topmost first. It calls none of them, so one that hangs does no harm.
func (d *hostDesktop) runningApps(c *call, catalogue appCatalogue) ([]runningApp, error) {
	windows, err := d.screen.windows()
	if err != nil {
		return nil, err
	}
	accessiblePIDs, err := d.accessibility.processes(c)
	if err != nil && !d.screen.isConnected() {
		return nil, err
	}
	var pids []int
	for _, w := range windows {
		pids = append(pids, w.pid)
	}
	pids = append(pids, accessiblePIDs...)

	var apps []runningApp
	findProcess := processTable()
	for i, pid := range pids {
		if slices.Contains(pids[:i], pid) {
			continue
		}
		p, err := findProcess(pid)
		if err != nil || p.path == "" {
			continue // It has ended, or is another user's.
		}
		found := runningApp{identity: catalogue.identify(p), process: p, windows: windowsOfProcess(windows, pid)}
		// The desktop's own background services have accessibility trees too.
		if len(found.windows) > 0 || found.identity.installed {
			apps = append(apps, found)
		}
	}
	return apps, nil
}

func (d *hostDesktop) listApps(c *call) ([]appInfo, error) {
	leave, err := d.enter(c)
	if err != nil {
		return nil, err
	}
	defer leave()
	return d.describeApps(c)
}

// describeApps lists the running apps and then the installed ones. The processes of one app make one entry.
func (d *hostDesktop) describeApps(c *call) ([]appInfo, error) {
	catalogue := readAppCatalogue()
	running, err := d.runningApps(c, catalogue)
	if err != nil {
		return nil, err
	}
	infos := []appInfo{}
	add := func(who appIdentity, isRunning bool, windows []appWindow) {
		i := slices.IndexFunc(infos, func(info appInfo) bool { return info.ID == who.id })
		if i < 0 {
			i = len(infos)
			infos = append(infos, appInfo{ID: who.id, Name: who.name, Running: isRunning})
		}
		for _, w := range windows {
			infos[i].Windows = append(infos[i].Windows, w.info(who.id))
		}
	}
	for _, a := range running {
		// A title is the app's content, such as a mail's subject.
		if len(a.windows) > 0 && !d.gate.isAppGranted(c, a.identity.access(a.process.pid, false)) {
			for i := range a.windows {
				a.windows[i].title = ""
			}
		}
		add(a.identity, true, a.windows)
	}
	for _, who := range catalogue.listed() {
		add(who, false, nil)
	}
	return infos, nil
}

func (d *hostDesktop) listWindows(c *call) ([]windowInfo, error) {
	leave, err := d.enter(c)
	if err != nil {
		return nil, err
	}
	defer leave()
	if !d.screen.isConnected() {
		return nil, d.screen.errNoWindow()
	}
	apps, err := d.describeApps(c)
	if err != nil {
		return nil, err
	}
	windows := []windowInfo{}
	for _, a := range apps {
		windows = append(windows, a.Windows...)
	}
	return windows, nil
}

func (d *hostDesktop) bind(c *call, which appChoice) (surface, error) {
	leave, err := d.enter(c)
	if err != nil {
		return nil, err
	}
	defer leave()
	catalogue := readAppCatalogue()
	running, err := d.runningApps(c, catalogue)
	if err != nil {
		return nil, err
	}
	for _, a := range running {
		if a.matches(which) {
			return d.bindRunning(a, which.Window), nil
		}
	}
	if which.Window != 0 {
		return nil, vendorErrorf("Window %d is unavailable.", which.Window)
	}
	started, err := d.start(c, catalogue, which.App)
	if err != nil {
		return nil, err
	}
	a := d.bindRunning(started, 0)
	a.markActed() // It is still building its window.
	return a, nil
}

func (a runningApp) matches(which appChoice) bool {
	if which.Window == 0 {
		return a.identity.answersTo(which.App)
	}
	return slices.ContainsFunc(a.windows, func(w appWindow) bool { return w.id == which.Window })
}

// bindRunning returns the same app each time for one process and window, so that its indices stay valid.
func (d *hostDesktop) bindRunning(running runningApp, windowID uint32) *desktopApp {
	pid := running.process.pid
	accessibility := d.accessibility.app(pid, running.identity.name)
	for _, other := range d.boundApps() {
		switch {
		case other.hasQuit():
			d.unbind(other)
		case other.process.pid == pid && other.windowID == windowID:
			return other
		case other.process.pid == pid:
			accessibility = other.accessibility // One connection serves all the windows of a process.
		}
	}
	a := &desktopApp{
		desktop:       d,
		screen:        &d.screen,
		accessibility: accessibility,
		key:           fmt.Sprintf("%d/%d", pid, windowID),
		identity:      running.identity,
		process:       running.process,
		windowID:      windowID,
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.bound[a.key] = a
	return a
}

func (d *hostDesktop) unbind(a *desktopApp) {
	a.accessibility.close()
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.bound[a.key] == a {
		delete(d.bound, a.key)
	}
}

func (d *hostDesktop) boundApps() []*desktopApp {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Collect(maps.Values(d.bound))
}

func (d *hostDesktop) boundApp(appKey string) (surface, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	a, found := d.bound[appKey]
	if !found {
		return nil, errAppQuit("that app")
	}
	return a, nil
}

func errAppQuit(name string) error {
	return fmt.Errorf("%s has quit; bind it again with cua.getApp", name)
}

func (d *hostDesktop) launch(c *call, name string) error {
	leave, err := d.enter(c)
	if err != nil {
		return err
	}
	defer leave()
	_, err = d.start(c, readAppCatalogue(), name)
	return err
}

// start asks for approval, starts an installed app, and returns it once it has a window.
func (d *hostDesktop) start(c *call, catalogue appCatalogue, name string) (runningApp, error) {
	installed, found := catalogue.find(name)
	if !found {
		return runningApp{}, fmt.Errorf("no app %q is running or installed; see cua.listApps()", name)
	}
	who := installed.identity
	if err := d.gate.allowApp(c, who.access(0, true)); err != nil {
		return runningApp{}, err
	}
	started, err := installed.start()
	if err != nil {
		return runningApp{}, err
	}
	deadline := time.Now().Add(appLaunchLimit)
	for time.Now().Before(deadline) {
		running, err := d.runningApps(c, catalogue)
		if err != nil {
			return runningApp{}, err
		}
		for _, a := range running {
			isReady := len(a.windows) > 0 || !d.screen.seesAllWindows()
			if isReady && started.includes(a) {
				return a, nil
			}
		}
		select {
		case err := <-started.failed:
			return runningApp{}, fmt.Errorf("%s ended at its start: %w", who.name, err)
		case <-c.Done():
			return runningApp{}, context.Cause(c)
		case <-time.After(appPollInterval):
		}
	}
	return runningApp{}, fmt.Errorf("%s was started, but showed no window within %v", who.name, appLaunchLimit)
}
