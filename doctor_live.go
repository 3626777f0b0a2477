package main

import (
	"context"
	"strings"
	"time"
)

// A liveDoctor takes the path of a real request, a layer at a time, so that a failure names its layer.
type liveDoctor struct {
	client   *client // for a session of doctor's own
	deadline time.Time
}

// maxLiveDetail is how many bytes of a failed job's output a finding shows.
const maxLiveDetail = 600

// Each of these scripts prints its finding as its last line. They share one session, and so their variables.
const (
	liveGlobals = `if (typeof cua !== "object") throw new Error("there is no cua object"); nodeRepl.write("ran")`

	livePage = `const tab = await cua.createBrowserTab("1", "data:text/html,<button>Doctor</button>");
		if (!(await Q("button Doctor")).length) throw new Error("the page's tree lacks its button");
		nodeRepl.write("opened a page and read its tree")`

	liveScreenshot = `const image = await tab.getScreenshot({emit: false});
		if (image.length < 1000) throw new Error("the screenshot is empty");
		nodeRepl.write(image.length + " bytes")`

	liveBrowsers = `const listed = await cua.listBrowsers?.({emit: false}) ?? [];
		const browsers = listed.filter((b) => b.type === "extension");
		if (!browsers.length) throw new Error("no browser is connected through the extension");
		nodeRepl.write(browsers.map((b) => b.name).join(", "))`

	liveTabs = `const tabs = await cua.listTabs({browser: browsers[0].id, emit: false});
		nodeRepl.write(tabs.length + " tabs, so the sign-in holds")`
)

func (d *doctor) examineLive(limit time.Duration) {
	ownSession := sessionRef{Session: "doctor-" + newID(), Runtime: d.runtime, Profile: d.client.requested.Profile}
	live := liveDoctor{
		client:   &client{state: d.client.state, requested: ownSession},
		deadline: time.Now().Add(limit),
	}
	defer live.client.control(opStop, "") //nolint:errcheck // There may be no daemon.

	d.examine(healthFail,
		diagnostic{name: "live-daemon", run: live.checkDaemon},
		diagnostic{name: "live-handshake", needs: "live-daemon", run: live.checkHandshake},
		diagnostic{
			name: "live-script", needs: "live-handshake",
			run: live.scriptCheck(liveGlobals, "see "+d.client.state.log()),
		},
	)
	switch {
	case d.runtime == runtimeBuiltin:
		d.examine(healthFail,
			diagnostic{
				name: "live-page", needs: "live-script",
				run: live.scriptCheck(livePage, "see the browser's finding above"),
			},
			diagnostic{
				name: "live-screenshot", needs: "live-page",
				run: live.scriptCheck(liveScreenshot, "check `args` under [browser] in "+configFile()),
			},
		)
	case d.config.Codex.Chrome:
		const connectBrowser = "start the browser with the extension, or set `chrome = false` under [codex]"
		d.examine(healthFail,
			diagnostic{
				name: "live-browsers", needs: "live-script",
				run: live.scriptCheck(liveBrowsers, connectBrowser),
			},
			diagnostic{
				name: "live-tabs", needs: "live-browsers",
				run: live.scriptCheck(liveTabs, "sign in to ChatGPT under "+d.machine.codexHome),
			},
		)
	}
}

func (live liveDoctor) checkDaemon() finding {
	conn, err := live.client.connect(live.deadline)
	if err != nil {
		return errorFinding(err)
	}
	defer conn.Close()
	return okFinding("answers as version " + conn.greeting.Build.Version)
}

// checkHandshake starts the runtime with a script that does nothing, and asks what the runtime said of itself.
func (live liveDoctor) checkHandshake() finding {
	started, err := live.send(`0`)
	if err != nil {
		return errorFinding(err)
	}
	// A job of unknown fate was sent, so the handshake was made. What went wrong after it is for the next check.
	if started.State != stateCompleted && started.State != stateUnknown {
		return failedJobFinding(started, "see the findings above")
	}
	answer, err := live.client.control(opHandshake, "")
	if err != nil {
		return errorFinding(err)
	}
	_, said, _ := strings.Cut(strings.Join(answer.Text, ""), "): ")
	return okFinding(said)
}

// scriptCheck returns a check that passes if code completes, and else advises fix.
func (live liveDoctor) scriptCheck(code, fix string) func() finding {
	return func() finding {
		result, err := live.send(code)
		if err != nil {
			return errorFinding(err)
		}
		if result.State != stateCompleted {
			return failedJobFinding(result, fix)
		}
		lastLine := result.Out[strings.LastIndexByte(result.Out, '\n')+1:]
		return okFinding(lastLine)
	}
}

func (live liveDoctor) send(code string) (*jobResult, error) {
	msLeft := max(1, time.Until(live.deadline).Milliseconds())
	request := daemonRequest{
		Op:         opSend,
		sessionRef: live.client.requested,
		Script:     &scriptRequest{ID: newID(), Code: code, MS: msLeft, MaxBytes: defaultMaxBytes},
	}
	ignoreProgress := func(daemonReply, *daemonConn) {}
	return live.client.submit(context.Background(), request, ignoreProgress)
}

func failedJobFinding(result *jobResult, fix string) finding {
	said := joinLines(result.Out, strings.Join(result.Notes, "\n"))
	return failFinding(shortLine(strings.ReplaceAll(said, "\n", " "), maxLiveDetail), fix)
}
