package main

import (
	"fmt"
	"testing"
)

// The race detector multiplies what the runtime takes at rest, so this bounds what each page adds to the peak.
func TestMemoryDoesNotFollowThePage(t *testing.T) {
	const maxGrowthKiB = 40 << 10
	w := newBrowserWorld(t)
	w.load("browser_memory")
	w.visit(t, "$SITE/heavy.html")
	w.say(t, "await tab.getAXState()")
	status, err := w.client().status()
	must(t, err)
	peak := func() float64 { return statusField(status.Sessions[0].PID, "VmHWM") }

	const press = `await page.getByText(%q, { exact: true }).click(patient);
		await page.waitForLoadState({ timeout: 80000 });
		await page.getByText("Done").waitFor(patient);
		await tab.getAXState({ disableDiffing: true })`
	before := peak()
	for _, step := range []string{"Fetch", "Log", "Links", "Root", "Submit"} {
		w.expect(t, w.say(t, fmt.Sprintf(press, step)), "Done")
		if growth := peak() - before; growth > maxGrowthKiB || before == 0 {
			t.Errorf("after %s, the runtime's peak has grown by %.0f KiB from %.0f", step, growth, before)
		}
	}
}
