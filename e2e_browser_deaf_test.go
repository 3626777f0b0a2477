package main

import (
	"context"
	"strings"
	"testing"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/input"
	cdptarget "github.com/chromedp/cdproto/target"
)

// shareBrowser has cuad use a browser of the user's, and returns a second client of that.
func (w *testWorld) shareBrowser(t *testing.T) *bareCDP {
	transport, err := dialBrowser(context.Background(), w.startUsersBrowser("about:blank"))
	must(t, err)
	t.Cleanup(func() { transport.Close() })
	other := &bareCDP{session: cdpSession{conn: newCDPConn(transport, false)}}
	go other.session.conn.serve(func(*cdproto.Message) {})
	return other
}

func (bare *bareCDP) attach(providerTabID string) {
	id := cdptarget.ID(strings.TrimSpace(providerTabID))
	attach := cdptarget.AttachToTargetParams{TargetID: id, Flatten: new(true)}
	bare.session.id = callBare(bare, cdptarget.AttachToTarget, attach).SessionID
}

// A second client tells the browser to ignore a tab's input, which is what a dialog of the browser's own does.
func TestInputThatThePageDidNotReceiveIsAnError(t *testing.T) {
	w := newBrowserWorld(t)
	other := w.shareBrowser(t)

	w.write("site/deaf.html", `<input aria-label=Word><button>Send</button><div style="height:3000px"></div>`)
	w.send(caseHelpers)
	id := w.send(`await visit("` + w.site + `/deaf.html");
		var [word, send] = [await n("Word"), await n("Send")];
		var actions = [
			() => tab.pressKey(word, "a"),
			() => page.getByLabel("Word").pressSequentially("bc"),
			() => tab.click(send),
			() => tab.click([300, 300]),
			() => page.getByText("Send").click({ force: true }),
			() => tab.hover(send),
			() => tab.drag([300, 300], [400, 300]),
			() => tab.scroll(send, "down"),
		];
		for (const act of actions) await act();
		say((await cua.listTabs({ emit: false })).find(({ id }) => id === tab.id).providerTabId);`)

	other.attach(id)
	callBare(other, input.SetIgnoreInputEvents, input.SetIgnoreInputEventsParams{Ignore: true})

	w.expect(t, w.say(t, `
		for (const act of [...actions, () => tab.drag(send, word)]) await refused(act(), /the page did not receive it/);
		say(await page.getByLabel("Word").inputValue());`), `\A(refused: .*\n){9}abc$`)
}

func (w *testWorld) typeBesideUnapprovedFrame(t *testing.T) (providerTabID string) {
	w.approve(w.site)
	w.write("site/shop.html", `<body style="margin:0"><iframe src="$OTHER/pay.html"></iframe><input aria-label=Word>`)
	w.write("site/pay.html", casePrelude+`<button style="width:200px;height:99px" onclick="hit('paid')">Pay</button>`)
	w.visit(t, "$SITE/shop.html")
	return w.send(`await page.getByLabel("Word").pressSequentially("ab");
		say((await cua.listTabs({ emit: false })).find(({ id }) => id === tab.id).providerTabId);`)
}

// A second client plays the person.
func TestAPersonCanUseAnUnapprovedFrame(t *testing.T) {
	w := newBrowserWorld(t)
	person := w.shareBrowser(t)
	person.attach(w.typeBesideUnapprovedFrame(t))
	hasPaid := waitUntil(func() bool {
		for _, kind := range []input.DispatchMouseEventType{"mousePressed", "mouseReleased"} {
			event := input.DispatchMouseEventParams{Type: kind, X: 50, Y: 50, Button: "left", ClickCount: 1}
			callBare(person, input.DispatchMouseEvent, event)
		}
		return len(w.hitsAfter(0)) > 0
	})
	if !hasPaid {
		t.Error("the frame got none of the person's clicks")
	}
}

func TestAFrameTakesInputOnceItIsApproved(t *testing.T) {
	w := newBrowserWorld(t)
	w.typeBesideUnapprovedFrame(t)
	w.approve(w.site, w.other)
	w.say(t, `await page.frameLocator("iframe").getByText("Pay").click()`)
	w.awaitRequest(t, "/hit?paid")
}
