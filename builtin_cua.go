package main

import (
	"runtime"
	"sync"
)

// These are the operations of `cua` that belong to neither tabs nor apps alone.

// An emitOption says whether an operation prints its result as well as returning it.
type emitOption struct {
	Emit *bool `json:"emit"`
}

func (o emitOption) emits() bool { return o.Emit == nil || *o.Emit }

// listed prints a listing as one line of JSON, unless the script said not to, and returns it.
func listed[T any](c *call, option emitOption, listing T, err error) (T, error) {
	if err == nil && option.emits() {
		err = c.runtime.out.show(jsonText(listing))
	}
	return listing, err
}

type sessionState struct {
	Apps     []appInfo         `json:"apps"`
	Browsers []browserWithTabs `json:"browsers"`
	Errors   []string          `json:"errors,omitempty"`
}

type browserWithTabs struct {
	browserInfo
	Tabs []tabInfo `json:"tabs"`
}

// getState lists the apps and the tabs. If one half fails, it is empty, and the result says why.
func getState(c *call, b *builtin, option emitOption) (sessionState, error) {
	var apps []appInfo
	var appsErr error
	var listing sync.WaitGroup
	listing.Go(func() {
		appsErr = recovering(c.op.String(), func() (err error) {
			apps, err = b.desktop.listApps(c)
			return err
		})
	})
	tabs, tabsErr := b.tabs.list(c)
	listing.Wait()

	state := sessionState{
		Apps:     append([]appInfo{}, apps...),
		Browsers: []browserWithTabs{{theBrowser(), append([]tabInfo{}, tabs...)}},
	}
	if appsErr != nil {
		state.Errors = append(state.Errors, "Native apps: "+appsErr.Error())
	}
	if tabsErr != nil {
		state.Errors = append(state.Errors, "Browsers: "+tabsErr.Error())
	}
	return listed(c, option, state, nil)
}

// lastUsed returns the tab or app that an operation was last made on, or nil if that is gone.
func (c *call) lastUsed() surface {
	c.vm.mu.Lock()
	last := c.vm.lastUsed
	c.vm.mu.Unlock()
	if last == nil {
		return nil
	}
	if _, err := c.runtime.surfaceOf(last.handle().Ref); err != nil {
		return nil
	}
	return last
}

func lastUsedSurface(c *call, _ *builtin, _ none) (any, error) {
	if last := c.lastUsed(); last != nil {
		return last.handle(), nil
	}
	return nil, nil
}

func computerTarget(*call, *builtin, none) (string, error) {
	if runtime.GOOS == "darwin" {
		return "mac", nil
	}
	return "linux", nil
}

type manualArguments struct {
	Topic string `json:"topic"`
}

// readManual returns the one manual that there is. It covers every topic.
func readManual(*call, *builtin, manualArguments) (string, error) { return builtinManual(), nil }

func printManual(_ *call, b *builtin, _ none) error { return b.out.show(builtinManual()) }
