package main

import (
	"fmt"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	cdptarget "github.com/chromedp/cdproto/target"
)

// bareCDP measures the browser's own share of a task. It sends the fewest commands that do the task with real input,
// straight down the pipe, and checks nothing.
type bareCDP struct {
	session cdpSession
	parsed  chan struct{} // It holds a value once a document has been parsed.
}

func newBareCDP(b *bench) *bareCDP {
	b.t.Setenv("HOME", b.world.work+"/home")
	settings := builtinSettings{
		Dir:     b.t.TempDir(),
		Browser: browserConfig{Path: b.world.work + "/browser", Headless: true},
	}
	launched, transport, err := launchBrowser(b.t.Context(), settings)
	must(b.t, err)
	b.t.Cleanup(func() {
		transport.Close()
		launched.end(browserLimit)
	})
	bare := &bareCDP{session: cdpSession{conn: newCDPConn(transport, false)}, parsed: make(chan struct{}, 1)}
	go bare.session.conn.serve(func(message *cdproto.Message) {
		onEvent(message, page.DomContentEventFired, func(page.EventDomContentEventFired) {
			if len(bare.parsed) == 0 {
				bare.parsed <- struct{}{}
			}
		})
	})

	created := callBare(bare, cdptarget.CreateTarget, cdptarget.CreateTargetParams{URL: "about:blank"})
	attach := cdptarget.AttachToTargetParams{TargetID: created.TargetID, Flatten: new(true)}
	bare.session.id = callBare(bare, cdptarget.AttachToTarget, attach).SessionID
	callBare(bare, emulation.SetDeviceMetricsOverride, emulation.SetDeviceMetricsOverrideParams{
		Width:  usualViewportWidth,
		Height: usualViewportHeight,
	})
	callBare(bare, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
	callBare(bare, page.Enable, page.EnableParams{})
	return bare
}

func callBare[P, R any](bare *bareCDP, command cdp.Command[P, R], params P) R {
	return orPanic(decodeReply[R](<-cdpSend(bare.session, command, params)))
}

func (bare *bareCDP) evaluate(expression string) string {
	params := runtime.EvaluateParams{Expression: expression, ReturnByValue: new(true)}
	return string(callBare(bare, runtime.Evaluate, params).Result.Value)
}

// open returns the page's title.
func (bare *bareCDP) open(address string) string {
	if len(bare.parsed) > 0 {
		<-bare.parsed
	}
	callBare(bare, page.Navigate, page.NavigateParams{URL: address})
	<-bare.parsed
	return bare.evaluate("document.title")
}

func (bare *bareCDP) screenshot() string {
	shot := callBare(bare, page.CaptureScreenshot, page.CaptureScreenshotParams{
		Format:           "jpeg",
		Quality:          new(int64(shotQuality)),
		OptimizeForSpeed: new(true),
	})
	return fmt.Sprintf("[image: %d bytes]", len(shot.Data))
}

func (bare *bareCDP) click(id string) {
	corner := bare.evaluate(fmt.Sprintf("(({x, y}) => [x + 5, y + 5])(byId(%q).getBoundingClientRect())", id))
	var x, y float64
	orPanic(fmt.Sscanf(corner, "[%g,%g]", &x, &y))
	event := input.DispatchMouseEventParams{Type: "mousePressed", X: x, Y: y, Button: "left", ClickCount: 1}
	cdpSend(bare.session, input.DispatchMouseEvent, event)
	event.Type = "mouseReleased"
	callBare(bare, input.DispatchMouseEvent, event)
}

// fillForm fills in and sends signup.html, and returns what the page then says.
func (bare *bareCDP) fillForm(address string) string {
	bare.open(address)
	for _, field := range []struct{ id, value string }{
		{"name", "Ada"}, {"email", "ada@example.com"}, {"company", "Engines"}, {"password", "difference"},
	} {
		bare.evaluate(fmt.Sprintf("byId(%q).focus()", field.id))
		callBare(bare, input.InsertText, input.InsertTextParams{Text: field.value})
	}
	bare.evaluate(`byId("plan").value = "Team"`)
	bare.click("newsletter")
	bare.click("submit")
	return bare.evaluate(`byId("result").innerText`)
}
