package main

import "testing"

func (w *testWorld) writeFrames() {
	w.write("site/inner.html", casePrelude+`<title>Inner</title><body style="margin:0;background:#f00">
		<button style="width:100%;height:120px;background:#f00" onclick="hit('pay')">Pay</button>
		<input aria-label=Card onchange="hit(this.value)"><a href="$SITE/last.html">Onward</a> classified
		<script>console.log("classified"); onkeydown = (e) => e.key === "F2" && hit("key")</script>`)
	w.write("site/last.html", casePrelude+`<title>Last</title><button onclick="hit('last')">Finish</button>`)
	w.write("site/closing.html", `<button onclick="opener.postMessage('agreed', '*'); window.close()">Agree</button>`)
	w.write("site/worker.js", `onconnect = (e) => e.ports[0].postMessage("shared");
		if (location.search) new Worker("/worker.js").onmessage = (e) => postMessage(e.data); else self.postMessage?.("alone")`)
	w.write("site/sandboxed.html", `<iframe sandbox srcdoc="<div style=height:900px></div><input type=checkbox aria-label=Tick><input aria-label=Word><a href=/hit?plain>Plain</a>"></iframe>`)
	w.write("site/middle.html", casePrelude+`<div style="height:900px"></div><iframe src="$SITE/last.html"></iframe>`)
}

func TestBrowserFrames(t *testing.T) {
	w := newBrowserWorld(t)
	w.writeFrames()
	const frame = `<iframe id=f src="$OTHER/inner.html" style="margin-left:200px;border:9px solid;height:200px"></iframe>`
	w.runCases(t, []pageCase{{
		name: "a frame in another process, below the fold", page: `<div style="height:2000px"></div>` + frame,
		script: `await tab.click(await n("Pay")); await tab.setValue(await n("Card"), "4242"); await tab.pressKey(null, "Tab");
			await page.frameLocator("#f").getByRole("button").click(); await tab.getAXState(); say(await page.domSnapshot())`,
		want: []string{`^\t+\d+ AXWebArea Inner`, `Card, Value: 4242`, `focused UI element is \d+ button Pay`, `- iframe.*\n +- button "Pay"`},
		hits: "pay 4242 pay",
	}, {
		name: "a frame in a frame, each in another process", page: `<iframe src="$OTHER/middle.html" style="transform:scale(.7)"></iframe>`,
		script: `await tab.click(await n("Finish")); await page.frameLocator("iframe").frameLocator("iframe").getByText("Finish").click()`,
		hits:   "last last",
	}, {
		name: "a cover above a frame", page: frame + `<div id=veil style="position:fixed;inset:0" onclick="hit('veil')"></div>`,
		script: `await refused(tab.click(await n("Pay"))); await refused(tab.setValue(await n("Card"), "1"));
			await refused(tab.typeText(await n("Card"), "1")); say("holds", await page.frameLocator("#f").getByLabel("Card").inputValue(), ".")`,
		want: []string{`(refused: .*covered by <div#veil>\n){3}holds  \.`},
	}, {
		name: "a frame that moves between processes", page: frame,
		script: `for (let i = 0; i < 4; i++) {
				const old = await n("Pay");
				await tab.click(await n("Onward")); await tab.click(await n("Finish")); await refused(tab.click(old));
				await page.evaluate(() => new Promise((loaded) => { f.onload = loaded; f.src = "$OTHER/inner.html" }));
			}`,
		want: []string{"previous page", "!crashed"}, hits: "last last last last",
	}, {
		name: "a frame that a click adds", page: `<button onclick="document.body.insertAdjacentHTML('beforeend', '<iframe src=$OTHER/inner.html?delay=200></iframe>')">Open</button>`,
		script: `await tab.click(await n("Open")); await tab.click(await n("Pay"))`, hits: "pay",
	}, {
		name: "frames with no address", page: `<iframe sandbox=allow-scripts srcdoc="<button onclick='this.append(1)'>Boxed</button>"></iframe>
			<iframe id=blank></iframe><script>blank.contentDocument.write("<button onclick=top.hit('written')>Written</button>"); blank.contentDocument.close()</script>`,
		script: `await tab.click(await n("Boxed")); await tab.click(await n("Written")); await tab.getAXState()`,
		want:   []string{"button Boxed1"}, hits: "written",
	}, {
		name: "a frame that loads before it is set up", page: `<iframe sandbox srcdoc="<button>Boxed</button>"></iframe>`,
		script: `const address = await tab.url(); for (let i = 0; i < 8; i++) { await visit(address); await n("Boxed") }`,
	}, {
		name: "a frame in a closed shadow root, and an object", page: `<div id=host></div><object data="$OTHER/last.html"></object>
			<script>host.attachShadow({mode: "closed"}).innerHTML = '<iframe src="$OTHER/inner.html"></iframe>'</script>`,
		script: `await tab.click(await n("Pay")); await tab.click(await n("Finish"))`, hits: "pay last",
	}, {
		name: "a click on the frame itself", page: frame,
		script: `await page.locator("#f").click(); await page.locator("#f").press("F2")`, hits: "pay key",
	}, {
		name: "a frameset, and a frame with no scripts", page: `<frameset cols="50%,50%"><frame src="/sandboxed.html"><frame src="$OTHER/inner.html"></frameset>`,
		script: `await tab.click(await n("Pay")); await tab.setValue(await n("Tick"), 1); await tab.typeText(await n("Word"), "x"); await tab.scroll(await n("Word"), "up");
			await tab.getAXState({disableDiffing: true}); await tab.click(await n("Plain")); await n("text ok")`,
		want: []string{"Tick, Value: 1", "Word, Value: x"}, hits: "pay plain",
	}, {
		name: "workers run",
		script: `say(await page.evaluate(async () => {
				const from = (port) => new Promise((done) => { port.onmessage = (e) => done(e.data) });
				await navigator.serviceWorker.register("/worker.js", {scope: location.pathname});
				await new OfflineAudioContext(1, 1, 8000).audioWorklet.addModule("data:text/javascript,");
				return [await from(new Worker("/worker.js?nest")), await from(new SharedWorker("/worker.js").port), Boolean(await navigator.serviceWorker.ready)].join();
			}))`,
		want: []string{"^alone,shared,true$"},
	}, {
		name: "popups", page: `<a target=_blank href="$OTHER/last.html">Link</a> <button onclick="window.open('$OTHER/last.html')">Far</button>
			<button onclick="window.open('/last.html', 'w', 'width=400,height=300')">Near</button> <button onclick="window.open('$OTHER/last.html', '', 'noopener')">Alone</button>
			<button onclick="const d = window.open().document; d.write('<button onclick=opener.hit(&quot;blank&quot;)>Finish</button>'); d.close()">Blank</button>
			<button onclick="window.open().location = '$OTHER/last.html'">Later</button>`,
		script: `for (const opener of ["Link", "Far", "Near", "Alone", "Blank", "Later"]) {
				await page.getByText(opener).click();
				await tab.getAXState({emit: false});
				const popup = await cua.getTab((await cua.listTabs({emit: false})).at(-1).id);
				await popup.playwright.getByText("Finish").click();
				await popup.close();
			}`,
		want: []string{"!crashed"}, hits: "last last last last blank last",
	}, {
		name: "a popup is named, and the tab stays", page: `<a target=_blank href="$OTHER/last.html">Link</a>`,
		script: `await tab.click(await n("Link"))`, then: `say(await tab.url())`,
		want: []string{`a new tab opened: tab \d+, $OTHER/last.html(.*\n)+then:\n$SITE/case`},
	}, {
		name: "a popup that closes itself", page: `<button onclick="window.open('$OTHER/closing.html')">Sign in</button><script>onmessage = (e) => { hit(e.data); document.body.append("Welcome") }</script>`,
		script: `await tab.click(await n("Sign in")); await tab.getAXState({emit: false});
			const popup = await cua.getTab((await cua.listTabs({emit: false})).at(-1).id);
			await popup.playwright.getByText("Agree").click(); await page.getByText("Welcome").waitFor(patient); await refused(popup.playwright.getByText("Never").waitFor(patient))`,
		want: []string{`refused: tab \d+ was closed`}, hits: "agreed",
	}})
}

func TestBrowserUnapprovedOrigin(t *testing.T) {
	w := newBrowserWorld(t)
	w.approve(w.site)
	w.writeFrames()
	const (
		frame = `<iframe id=f src="$OTHER/inner.html" style="position:absolute;left:0;top:0;border:0"></iframe>`
		held  = `access to $OTHER was not approved`
	)
	w.runCases(t, []pageCase{{
		name:   "by goto and by redirect",
		script: `await refused(tab.goto("$OTHER/hit?goto")); await refused(tab.goto("$SITE/?to=$OTHER/hit?redirect")); say(await tab.url())`,
		want:   []string{`(refused: ` + held + `\n){2}$SITE/case`},
	}, {
		name: "by link, form, script and refresh",
		page: `<a href="$OTHER/hit?link">Link</a><form method=post action="$OTHER/hit?form"><button>Form</button></form>
			<button onclick="location = '$OTHER/hit?script'">Script</button> <a href="/?to=$OTHER/hit?bounce">Bounce</a>
			<button onclick="document.head.innerHTML = '<meta http-equiv=refresh content=0;url=$OTHER/hit?refresh>'">Refresh</button>`,
		script: `for (const way of ["Link", "Form", "Script", "Bounce", "Refresh"]) await tab.click(await n(way)); await tab.getAXState()`,
		want:   []string{"kept from leaving its page: " + held, `URL: "$SITE/case`},
	}, {
		name: "by popup",
		page: `<a target=_blank href="$OTHER/hit?link">Link</a> <button onclick="window.open('$OTHER/hit?open')">Open</button>
			<button onclick="window.open('$OTHER/hit?alone', '', 'noopener')">Alone</button> <button onclick="window.open().location = '$OTHER/hit?later'">Later</button>
			<button onclick="window.open('/?to=$OTHER/hit?bounce')">Bounce</button> <a href="$OTHER/hit?middle">Middle</a>`,
		script: `for (const way of ["Link", "Open", "Alone", "Later", "Bounce"]) await tab.click(await n(way));
			await tab.click(await n("Middle"), {mouseButton: "middle"})`,
		then: `for (const {id} of await cua.listTabs()) await cua.getTab(id).catch((error) => say(error.message))`,
		want: []string{held, "!crashed", "!text ok"},
	}, {
		name: "a frame is one line, and is not read", page: frame,
		script: `await tab.getAXState(); say(await page.domSnapshot(), await tab.dev.logs());
			const inner = page.frameLocator("#f").locator("body");
			await refused(inner.innerText()); await refused(inner.evaluate((body) => body.innerText))`,
		want: []string{`^\t\d+ frame \(not approved\) $OTHER, Help: ask for it with await cua.requestAccess\("$OTHER"\)$`, "!classified", "!Pay", "!refused by"},
	}, {
		name: "a frame gets no input", page: `<div id=wrap style="width:300px;height:150px">` + frame + `</div>`,
		script: `const line = await n("not approved");
			for (const act of [
				() => tab.click([50, 50]), () => tab.click(line), () => page.locator("#f").click({force: true}), () => page.locator("#wrap").click(once),
				() => page.frameLocator("#f").getByText("Pay").click(), () => tab.drag([50, 50], [60, 60]), () => tab.scroll(line, "down"), () => tab.hover(line),
				() => tab.pressKey(line, "F2"), () => page.evaluate(() => f.focus()).then(() => tab.pressKey(null, "F2")), () => tab.paste(null, "x"),
			]) await refused(act())`,
		want: []string{`\A(refused: .*not approved.*\n){11}`},
	}, {
		name: "nor does one that Tab leads to", page: `<input id=first style="margin-top:200px">` + frame,
		script: `await refused(page.locator("#first").pressSequentially("a\t "))`, want: []string{"not approved"},
	}, {
		name: "nor one in a closed shadow root, or an object",
		page: `<body style="margin:0"><div id=host></div><object data="$OTHER/inner.html"></object>
			<script>host.attachShadow({mode: "closed"}).innerHTML = '<iframe src="$OTHER/inner.html"></iframe>'</script>`,
		script: `await refused(tab.click([50, 50])); await refused(tab.click([50, 220]))`,
		want:   []string{`(refused: .*not approved.*\n){2}`},
	}, {
		name: "a frame is not in a screenshot", page: frame + `<embed src="$OTHER/inner.html" style="position:absolute;left:400px;top:0">`,
		script: `const shot = await tab.screenshot(); say(await pixel(shot, 20, 20), await pixel(shot, 420, 20))`,
		want:   []string{"^white white$"},
	}, {
		name: "an approved frame that leaves", page: `<iframe id=f src="/last.html"></iframe>`,
		script: `const old = await n("Finish"); await page.evaluate(() => new Promise((loaded) => { f.onload = loaded; f.src = "$OTHER/inner.html" }));
			await refused(tab.click(old)); await tab.getAXState()`,
		want: []string{"not approved", "!classified"},
	}, {
		name: "the browser's own pages",
		script: `for (const url of ["chrome://version", "view-source:$SITE", "javascript:hit(1)", "devtools://devtools/", "about:version", "file://$WORK/site.log"])
			await refused(tab.goto(url))`,
		want: []string{`(refused: .*is refused.*\n){5}refused: access to file:`},
	}, {
		name: "data and blank pages have no network",
		script: `const attempts = async (url) => {
				const tried = [fetch(url + "fetch"), import(url + "import"), new Promise((done) => Object.assign(new Image(), {onerror: done, src: url + "image"})),
					new Promise((done) => { new WebSocket(url.replace("http", "ws") + "socket").onerror = done }),
					new Promise((done) => { Object.assign(new Worker("data:text/javascript,fetch('" + url + "worker').finally(() => postMessage(0))"), {onmessage: done, onerror: done}) })];
				navigator.sendBeacon(url + "beacon");
				await Promise.allSettled(tried);
				return "tried";
			};
			for (const url of [undefined, "about:blank", "data:text/html,<img src=$SITE/hit?img><iframe src=$SITE/hit?frame></iframe><link rel=stylesheet href=$SITE/hit?css>",
				"data:text/plain,words", "data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg'><image href='$SITE/hit?svg'/></svg>",
				"data:application/xhtml+xml,<html xmlns='http://www.w3.org/1999/xhtml'><body><img src='$SITE/hit?xhtml'/></body></html>"]) {
				await visit(url);
				say(await page.evaluate(attempts, "$SITE/hit?"));
			}
			await visit("$SITE/last.html"); await tab.goto("about:blank"); say(await page.evaluate(attempts, "$SITE/hit?"));
			await page.evaluate(() => open().fetch("$SITE/hit?popup").catch(() => {}));
			await tab.goto("$SITE/last.html"); await tab.click(await n("Finish"))`,
		want: []string{`(tried\n){7}`}, hits: "last",
	}})
}
