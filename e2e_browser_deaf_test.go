package main

import (
	"context"
	"strings"
	"testing"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/input"
	cdptarget "github.com/chromedp/cdproto/target"
)

// A second client tells the browser to ignore a tab's input, which is what a dialog of the browser's own does.
func TestInputThatThePageDidNotReceiveIsAnError(t *testing.T) {
	w := newBrowserWorld(t)
	transport, err := dialBrowser(context.Background(), w.startUsersBrowser("about:blank"))
	must(t, err)
	defer transport.Close()
	other := &bareCDP{session: cdpSession{conn: newCDPConn(transport, false)}}
	go other.session.conn.serve(func(*cdproto.Message) {})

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

	attach := cdptarget.AttachToTargetParams{TargetID: cdptarget.ID(strings.TrimSpace(id)), Flatten: new(true)}
	other.session.id = callBare(other, cdptarget.AttachToTarget, attach).SessionID
	callBare(other, input.SetIgnoreInputEvents, input.SetIgnoreInputEventsParams{Ignore: true})

	w.expect(t, w.say(t, `
		for (const act of [...actions, () => tab.drag(send, word)]) await refused(act(), /the page did not receive it/);
		say(await page.getByLabel("Word").inputValue());`), `\A(refused: .*\n){9}abc$`)
}
