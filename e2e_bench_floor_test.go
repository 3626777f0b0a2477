package main

import (
	"fmt"
	"testing"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"
)

// A floor is the browser's own share of a piece of work: the fewest commands that
// do it with real input, sent straight down the pipe, with no check of any kind.
type floor struct {
	session cdpSession
	parsed  chan struct{}
}

func newFloor(tb *testing.B, b *bench) *floor {
	tb.Setenv("HOME", b.work+"/home")
	process, transport, err := launchBrowser(builtinSettings{Dir: tb.TempDir(), Browser: browserConfig{Path: b.work + "/browser", Headless: true}})
	must(tb, err)
	f := &floor{cdpSession{conn: newCDPConn(transport)}, make(chan struct{}, 1)}
	tb.Cleanup(func() { transport.Close(); process.end(browserTimeout) })
	go f.session.conn.serve(func(m *cdproto.Message) {
		on(m, page.DomContentEventFired, func(page.EventDomContentEventFired) {
			if len(f.parsed) == 0 {
				f.parsed <- struct{}{}
			}
		})
	})
	tab := bare(f, target.CreateTarget, target.CreateTargetParams{URL: "about:blank"})
	f.session.id = bare(f, target.AttachToTarget, target.AttachToTargetParams{TargetID: tab.TargetID, Flatten: new(true)}).SessionID
	bare(f, emulation.SetDeviceMetricsOverride, emulation.SetDeviceMetricsOverrideParams{Width: int64(usualViewport.Width), Height: int64(usualViewport.Height)})
	bare(f, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
	bare(f, page.Enable, page.EnableParams{})
	return f
}

func bare[P, R any](f *floor, command cdp.Command[P, R], params P) R {
	return orPanic(decodeReply[R](<-send(f.session, command, params)))
}

func (f *floor) evaluate(expression string) string {
	return string(bare(f, runtime.Evaluate, runtime.EvaluateParams{Expression: expression, ReturnByValue: new(true)}).Result.Value)
}

func (f *floor) open(address string) string {
	if len(f.parsed) > 0 {
		<-f.parsed
	}
	bare(f, page.Navigate, page.NavigateParams{URL: address})
	<-f.parsed
	return f.evaluate("document.title")
}

func (f *floor) screenshot() string {
	shot := bare(f, page.CaptureScreenshot, page.CaptureScreenshotParams{Format: "jpeg", Quality: new(int64(shotQuality)), OptimizeForSpeed: new(true)})
	return fmt.Sprintf("[image: %d bytes]", len(shot.Data))
}

func (f *floor) click(id string) {
	var at point
	if err := decodeCDP([]byte(f.evaluate(`(({x, y}) => [x + 5, y + 5])(byId("`+id+`").getBoundingClientRect())`)), &at); err != nil {
		panic(err)
	}
	press := input.DispatchMouseEventParams{Type: "mousePressed", X: at[0], Y: at[1], Button: "left", ClickCount: 1}
	send(f.session, input.DispatchMouseEvent, press)
	press.Type = "mouseReleased"
	bare(f, input.DispatchMouseEvent, press)
}

func (f *floor) form(address string) string {
	f.open(address)
	for _, field := range [][2]string{{"name", "Ada"}, {"email", "ada@example.com"}, {"company", "Engines"}, {"password", "difference"}} {
		f.evaluate(`byId("` + field[0] + `").focus()`)
		bare(f, input.InsertText, input.InsertTextParams{Text: field[1]})
	}
	f.evaluate(`byId("plan").value = "Team"`)
	f.click("newsletter")
	f.click("submit")
	return f.evaluate(`byId("result").innerText`)
}
