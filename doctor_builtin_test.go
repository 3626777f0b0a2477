package main

import (
	"slices"
	"strings"
	"testing"
)

func TestDoctorWarnsWhenTheBrowserLosesItsSandbox(t *testing.T) {
	launched := config{Browser: browserConfig{Path: "/bin/sh", Headless: true}}
	for _, superuser := range []bool{false, true} {
		d := &doctor{machine: machine{superuser: superuser}, config: launched}
		f := d.checkBrowser()
		warned := f.Status == healthWarn && strings.Contains(f.Detail, "without its sandbox") && f.Fix != ""
		dropped := slices.Contains(d.machine.browserFlags(), "--no-sandbox")
		if warned != superuser || dropped != superuser {
			t.Errorf("as root: %v; the sandbox is dropped: %v; doctor finds %+v", superuser, dropped, f)
		}
	}
	attached := &doctor{machine: machine{superuser: true}, config: config{Browser: browserConfig{CDPURL: "ws://x"}}}
	if f := attached.checkBrowser(); f.Status != healthOK {
		t.Errorf("cuad does not start an attached browser, yet doctor finds %+v", f)
	}
}
