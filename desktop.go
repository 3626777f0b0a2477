package main

import (
	"context"
	"errors"
	"os"

	"github.com/jezek/xgb"
)

// desktop is the built-in runtime's surface for native apps.
type desktop struct{}

func newDesktop(*builtin) *desktop { return &desktop{} }

func (*desktop) close() {}

func (*desktop) methods() map[string]method {
	refuse := command(func(*call, struct{}) error { return errors.New("native apps need the Codex runtime") })
	return map[string]method{"desktop.apps": refuse, "desktop.windows": refuse, "desktop.bind": refuse, "desktop.launch": refuse}
}

func probeDisplay(context.Context) error {
	if os.Getenv("DISPLAY") == "" {
		return errors.New("DISPLAY is not set; start the daemon from an X11 desktop session to use native apps")
	}
	conn, err := xgb.NewConn()
	if err == nil {
		conn.Close()
	}
	return err
}

func probeAccessibility(context.Context) error {
	if os.Getenv("DBUS_SESSION_BUS_ADDRESS") == "" {
		return errors.New("there is no session bus; start the daemon from a desktop session to use native apps")
	}
	return nil
}
