package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"
)

// These are the checks of what the built-in runtime drives: a browser and, on Linux, the desktop.

// childStartAllowance is how long a child may take to start on a busy machine.
const childStartAllowance = 5 * time.Second

func (d *doctor) checkBrowser() finding {
	settings := d.config.Browser
	if settings.CDPURL != "" {
		return okFinding("attaches by cdp_url, which --live tries")
	}
	path, err := d.machine.findBrowser(settings.Path)
	if err != nil {
		return errorFinding(err).orFix("mend that setting, or unset it and " + d.machine.browserInstallAdvice())
	}
	if !settings.Headless && d.machine.os == "linux" && !hasDisplay() {
		return failFinding(path+" is to be headed, but there is no display",
			"set `headless = true`, or start the daemon from the desktop")
	}
	if d.machine.superuser {
		return warnFinding(path+" runs without its sandbox, as it does not start with one for root",
			"run cuad as an ordinary user, or open only pages that you trust")
	}
	return okFinding(path)
}

// examineDesktop only warns, since web pages need no desktop.
// Its probes run side by side, so that two services that hang cost no more time than one.
func (d *doctor) examineDesktop() {
	displayProbe := startDesktopProbe(desktopDisplay)
	accessibilityProbe := startDesktopProbe(desktopAccessibility)
	d.examine(healthWarn,
		diagnostic{name: "display", run: func() finding { return displayFinding(<-displayProbe) }},
		diagnostic{name: "accessibility", run: func() finding { return accessibilityFinding(<-accessibilityProbe) }},
	)
}

func displayFinding(err error) finding {
	if err != nil {
		return errorFinding(err)
	}
	if os.Getenv("WAYLAND_DISPLAY") != "" {
		return warnFinding("Wayland: only XWayland windows can be photographed or sent keys",
			"for the rest, act by index, or use an X11 session")
	}
	return okFinding("X11 at " + os.Getenv("DISPLAY"))
}

func accessibilityFinding(err error) finding {
	if err != nil {
		return errorFinding(err)
	}
	return okFinding("the session has an accessibility bus")
}

func startDesktopProbe(part desktopPart) <-chan error {
	done := make(chan error, 1)
	go func() { done <- probeDesktop(part) }()
	return done
}

// probeDesktop has a child look at one part of the desktop. Only the built-in runtime speaks X11 and D-Bus,
// and a child that hangs can be killed.
func probeDesktop(part desktopPart) error {
	report, err := runDesktopProbe(part)
	if err != nil {
		return withFix(fmt.Errorf("the check did not finish: %w", err), "run doctor again")
	}
	if report.Problem != "" {
		return withFix(errors.New(report.Problem), report.Fix)
	}
	return nil
}

func runDesktopProbe(part desktopPart) (desktopProbe, error) {
	var report desktopProbe
	self, err := os.Executable()
	if err != nil {
		return report, err
	}
	var printed bytes.Buffer
	cmd := exec.Command(self, "probe-desktop", string(part))
	cmd.Stdout = &printed
	if err := runWithin(desktopProbeTimeout+childStartAllowance, cmd); err != nil {
		return report, err
	}
	err = json.Unmarshal(printed.Bytes(), &report)
	return report, err
}
