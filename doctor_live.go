package main

import (
	"context"
	"strings"
	"time"
)

// examineLive takes the real path, a layer at a time, so that a failure names its layer.
func (d *doctor) examineLive(limit time.Duration) {
	deadline := time.Now().Add(limit)
	c := &client{d.c.state, sessionRef{Session: "doctor-" + newID(), Runtime: d.kind, Profile: d.c.target.Profile}}
	defer c.control(opStop, "") //nolint:errcheck // there may be no daemon

	run := func(code, fix string) finding {
		s := &scriptRequest{ID: newID(), Code: code, MS: max(1, time.Until(deadline).Milliseconds()), MaxBytes: defaultMaxBytes}
		r, err := c.submit(context.Background(), daemonRequest{Op: opSend, sessionRef: c.target, Script: s}, func(daemonReply, *daemonConn) {})
		if err != nil {
			return failure(err)
		} else if !r.OK {
			why := strings.ReplaceAll(joinLines(r.Out, strings.Join(r.Notes, "\n")), "\n", " ")
			return finding{Status: healthFail, Detail: shortLine(why, 600), Fix: fix}
		}
		return fine(r.Out[strings.LastIndexByte(r.Out, '\n')+1:])
	}
	d.examine(true,
		probe{"live-daemon", "", func() finding {
			l, err := c.connect(deadline)
			if err != nil {
				return failure(err)
			}
			l.Close()
			return fine("answers as version " + l.Build.Version)
		}},
		probe{"live-handshake", "live-daemon", func() finding {
			if started := run(`0`, "see the findings above"); started.Status == healthFail && !strings.Contains(started.Detail, string(stateUnknown)+":") {
				return started
			}
			answer, err := c.control(opHandshake, "")
			if err != nil {
				return failure(err)
			}
			_, said, _ := strings.Cut(strings.Join(answer.Text, ""), "): ")
			return fine(said)
		}},
		probe{"live-script", "live-handshake", func() finding {
			return run(`if (typeof cua !== "object") throw new Error("there is no cua object"); nodeRepl.write("ran")`, "see "+c.state.log())
		}},
	)
	switch {
	case d.kind == runtimeBuiltin:
		d.examine(true,
			probe{"live-page", "live-script", func() finding { return run(livePage, "see the browser's finding above") }},
			probe{"live-screenshot", "live-page", func() finding { return run(liveScreenshot, "check `args` under [browser] in "+configFile()) }},
		)
	case d.config.Codex.Chrome:
		d.examine(true,
			probe{"live-browsers", "live-script", func() finding {
				return run(liveBrowsers, "start the browser with the extension, or set `chrome = false` under [codex]")
			}},
			probe{"live-tabs", "live-browsers", func() finding { return run(liveTabs, "sign in to ChatGPT under "+d.machine.codexHome) }},
		)
	}
}

const (
	livePage = `const tab = await cua.createBrowserTab("1", "data:text/html,<button>Doctor</button>");
		if (!(await Q("button Doctor")).length) throw new Error("the page's tree lacks its button");
		nodeRepl.write("opened a page and read its tree")`
	liveScreenshot = `const image = await tab.getScreenshot({emit: false});
		if (image.length < 1000) throw new Error("the screenshot is empty");
		nodeRepl.write(image.length + " bytes")`
	liveBrowsers = `const browsers = (await cua.listBrowsers?.({emit: false}) ?? []).filter((b) => b.type === "extension");
		if (!browsers.length) throw new Error("no browser is connected through the extension");
		nodeRepl.write(browsers.map((b) => b.name).join(", "))`
	liveTabs = `nodeRepl.write((await cua.listTabs({browser: browsers[0].id, emit: false})).length + " tabs, so the sign-in holds")`
)
