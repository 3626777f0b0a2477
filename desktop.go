package main

import "errors"

// desktop is the built-in runtime's surface for native apps.
type desktop struct{}

func newDesktop(*builtin) *desktop { return &desktop{} }

func (*desktop) close() {}

func (*desktop) methods() map[string]method {
	refuse := command(func(*call, struct{}) error { return errors.New("native apps need the Codex runtime") })
	return map[string]method{"desktop.apps": refuse, "desktop.windows": refuse, "desktop.bind": refuse, "desktop.launch": refuse}
}
