package main

// A desktop finds and starts the apps that the runtime can drive. Each system has its own newDesktop.
//
// The methods that take a call wait for their own turn, since there is one pointer and one keyboard for all apps.
type desktop interface {
	listApps(c *call) ([]appInfo, error)
	listWindows(c *call) ([]windowInfo, error)
	// bind finds a running app, or starts an installed one. It asks for approval only to start one.
	bind(c *call, which appChoice) (surface, error)
	// launch starts an installed app, and returns once it has a window.
	launch(c *call, name string) error
	// boundApp returns the app that appHandle was given key for. It does not wait.
	boundApp(key string) (surface, error)
	// close waits briefly for input that is under way, so that no key stays down.
	close()
}

// An appChoice names an app, or one of its windows.
type appChoice struct {
	App    string `json:"app"`
	Window uint32 `json:"windowId"`
}

type appInfo struct {
	ID      string       `json:"id"`
	Name    string       `json:"displayName"`
	Running bool         `json:"isRunning"`
	Windows []windowInfo `json:"windows,omitempty"`
}

type windowInfo struct {
	ID      uint32 `json:"id"`
	App     string `json:"app"`
	Title   string `json:"title"`
	Focused bool   `json:"focused"`
	Modal   bool   `json:"modal"`
	X       int    `json:"x"`
	Y       int    `json:"y"`
	Width   int    `json:"width"`
	Height  int    `json:"height"`
}

func listApps(c *call, b *builtin, option emitOption) ([]appInfo, error) {
	apps, err := b.desktop.listApps(c)
	return listed(c, option, apps, err)
}

func listWindows(c *call, b *builtin, option emitOption) ([]windowInfo, error) {
	windows, err := b.desktop.listWindows(c)
	return listed(c, option, windows, err)
}

type getAppArguments struct {
	appChoice
	emitOption
}

func getApp(c *call, b *builtin, a getAppArguments) (handle, error) {
	which := a.appChoice
	if which == (appChoice{}) {
		return handle{}, argumentErrorf("give an app's name or id, or {windowId}; see cua.listApps()")
	}
	app, err := b.desktop.bind(c, which)
	if err != nil {
		return handle{}, err
	}
	return app.handle(), introduce(c, app, a.emitOption)
}

func launchApp(c *call, b *builtin, which appChoice) error {
	if which.App == "" {
		return argumentErrorf("give the app's name or id, as in {app: \"Mousepad\"}; see cua.listApps()")
	}
	return b.desktop.launch(c, which.App)
}
