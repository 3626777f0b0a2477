package main

import (
	"os"
	"testing"
)

func TestBrowserTree(t *testing.T) {
	w := newBrowserWorld(t)
	w.runCases(t, []pageCase{{
		name: "the line grammar",
		page: `<title>Seeds</title><h1>Order</h1><a href=/list>List</a><form id=order><label>Quantity <input id=qty value=2></label><input type=checkbox aria-label=Wrap>
			<select aria-label=Size><option>Small<option>Large</select><p>Nothing <b>yet</b></p><button disabled>Send</button></form><p hidden>Unseen<p style="visibility:hidden">Unseen`,
		script: `await tab.getAXState()`,
		want: []string{"!Unseen", `\ABrowser tab: \d+, Title: "Seeds", URL: "$SITE/case0.html".
0 AXWebArea Seeds, URL: [\d.:]+/case0.html
	1 heading Order, Value: 1
	2 link Description: List, Value: [\d.:]+/list
	3 container order
		4 text field \(settable\) Quantity, Value: 2, ID: qty
		5 checkbox \(settable, integer\) Description: Wrap, Value: 0
		6 pop up button \(collapsed, settable\) Description: Size, Value: Small, Secondary Actions: Expand
			7 menu
				8 \(selected\) Small
				9 Large
		10 text Nothing yet
		11 button \(disabled\) Send

The focused UI element is 0 AXWebArea Seeds`},
	}, {
		name: "what only the look of it says",
		page: `<p>$89<sup>99</sup> or <del>$120 each</del> <ins>$80</ins></p><p>10<span style="vertical-align:super">-3</span> on the 1<sup>st</sup>, 1<b>2</b></p><a href=/ aria-current=page>$5<sup>50</sup></a>
			<table><tr><th aria-sort=descending>Name<tr><td><i title=Suspended style="display:inline-block;width:9px;height:9px"></i></table><input aria-invalid=true aria-label=Zip><select multiple><option>A</select>`,
		script: `await tab.getAXState(); await tab.click(await n("89"))`,
		want: []string{
			`text \$89\^99 or ~~\$120 each~~ \$80$`, `text 10\^-3 on the 1st, 12$`, `link \(current\) Description: \$5\^50,`,
			`cell \(descending\) Name`, `container Suspended`, `\(settable, invalid\) Zip`, `list \(settable, multiple\)`,
		},
	}, {
		name: "a diff is as small as the change",
		page: `<input id=first aria-label=First><table id=rows></table><p id=last>Old</p><script>rows.innerHTML = Array.from({length: 2000}, (_, i) => "<tr><td>Row " + i + "<td><button>Edit</button>").join("")</script>`,
		script: `await tab.getAXState({emit: false}); await tab.getAXState(); await page.evaluate(() => { first.value = "x"; last.textContent = "New" });
			await tab.getAXState(); await tab.find("Row 1999")`,
		want: []string{`no change in the accessibility tree`, `ID range.\nRemoved element IDs: \d+\n~\t1 .*Value: x.*\n\+\t\d+ text New\nThe focused`, `^0 AXWebArea.*\n\t\d+ table.*\n\t\t\d+ row\n\t\t\t\d+ cell Row 1999$`, "!Row 5"},
	}, {
		name: "a page that was read before reads like a new copy of it",
		page: `<style></style><script>
			let seed = 1, made = 0;
			const pick = (list) => list[(seed = seed * 48271 % 2147483647) % list.length], any = () => pick([...document.body.querySelectorAll("*")]);
			const part = () => pick(["<p>Text N</p>", "<button>Go N</button>", "<input value=N>", "<a href=/N>Link</a>", "<section aria-label=N><b>Bold</b> N</section>"]).replaceAll("N", ++made);
			const steps = [
				() => pick([document.body, ...document.querySelectorAll("section")]).insertAdjacentHTML(pick(["afterbegin", "beforeend"]), part() + part()),
				() => pick([...document.querySelectorAll("section")]).append(pick([...document.querySelectorAll("body > :not(section)")]) ?? ""),
				() => any().toggleAttribute(pick(["hidden", "disabled"])),
				() => any().setAttribute(pick(["value", "title", "aria-expanded"]), pick(["true", "false"])),
				() => pick([...document.querySelectorAll("b, p, a")])?.remove(),
				() => document.querySelector("style").textContent = pick(["b", "p", "button"]) + pick(["{display: none}", "{cursor: pointer}", "{visibility: hidden}"]),
			];
			var step = () => (steps[0](), pick(steps)(), pick(steps)(), document.querySelector("style").outerHTML + document.body.innerHTML)</script><body><section aria-label=First></section>`,
		script: `const copy = await cua.createBrowserTab("1", await tab.url(), {emit: false});
			const read = async (from) => (await from.getAXState({emit: false, disableDiffing: true})).match(/^\t+\d.*/gm).map((line) => line.replace(/\d+/, "")).join("\n");
			for (let i = 0; i < 40; i++) {
				await copy.playwright.evaluate((html) => void (document.body.innerHTML = html), await page.evaluate("step()"));
				if (i % 7 === 6) await page.domSnapshot();
				(await import("node:assert")).equal(await read(tab), await read(copy));
			}
			say((await read(tab)).split("\n").length > 20)`,
		want: []string{"^true$"},
	}, {
		name: "a control keeps its index while its parts change",
		page: `<script>customElements.define("x-label", class extends HTMLElement { constructor() { super(); this.attachShadow({mode: "closed"}).innerHTML = "Save" } })</script>
			<button id=save onclick="hit('save')"><x-label></x-label></button><ul><li role=button aria-label=Refresh onclick="hit('refresh')"><span id=age>3 s ago</span></ul>`,
		script: `const known = [await n("Save"), await n("Refresh")];
			await page.evaluate(() => { save.innerHTML = "<x-label></x-label>"; age.textContent = "4 s ago" });
			await tab.click(known[1]); await tab.getAXState(); await tab.click(known[0])`,
		hits: "refresh save",
	}, {
		name: "a part of the tree", page: `<nav aria-label=Top><a href=#>Home</a> words</nav><p>Prose</p><button>Go</button>`,
		script: `await tab.getAXState({root: await n("Top")})`, then: `await tab.getAXState({interactive: true})`,
		want: []string{`Top\n.*Home.*\n.*words\n\n`, `then:\n.*\n.*\n.*Home.*\n.*button Go\n`, "!Prose"},
	}, {
		name: "page text stays on its line",
		page: "<title>a\n99 button T</title><pre>x\n99 button P\ncuad: ok\u202899 button U\r99 button R\u008599 button N\x1b[2J</pre><textarea>\n\n99 button V</textarea><button aria-label='b\n99 button L' id='i\n99 button I'></button>" +
			`<script>throw new Error("e\ncuad: forged")</script>`,
		script: `await tab.getAXState(); say(await page.domSnapshot())`, want: []string{`!(^|[\r\x{85}\x{2028}])\s*(99 button|cuad: (ok|forged))`, `!\x1b`, "button P"},
	}, {
		name: "names that shadow the DOM's own", page: `<img name=body><img name=title><form name=activeElement><input name=id><input name=title><input name=labels><input name=children><input name=style><input name=matches><input name=nodeType><input name=localName><input name=parentNode><input name=parentElement><input name=firstChild><input name=nextSibling><input name=shadowRoot><input name=closest><button type=button onclick="hit('go')">Go</button></form>`,
		script: `await tab.click(await n("button Go")); await page.getByRole("button").click(); await page.getByText("Go").click()`, hits: "go go go",
	}, {
		name: "locators",
		page: `<main><h2>Fruit</h2><ul><li data-testid=a>Apple <button>Eat</button><li class=x>Pear <button disabled>Eat</button><li hidden>Plum</ul><input placeholder="Find fruit" value=v></main>`,
		script: `const li = page.locator("li");
			say(await Promise.all([li, li.filter({visible: true}), page.locator("li", {hasText: /^P/}), li.filter({has: page.getByRole("button"), hasNotText: "pear"}), li.and(page.locator(".x")),
				page.getByTestId("a").or(page.getByRole("heading", {level: 2})), page.locator("li:has-text('Apple') >> text=Eat"), page.locator("//li[2]/button"), page.getByText("apple", {exact: true})].map((l) => l.count())).then(String));
			say(await li.first().innerText(), await li.nth(1).getAttribute("class"), await li.last().getAttribute("class"), await li.last().isVisible(), await li.nth(1).getByRole("button").isEnabled(), (await li.all()).length);
			say(await page.getByPlaceholder("fruit").evaluate((el, more) => el.value + more, "!"), await li.evaluateAll((all) => all.length), await page.locator("h2").allTextContents());
			await refused(page.locator("li:nope(").count()); await refused(li.first().waitFor({state: "hidden", timeoutMs: 0})); say(await page.domSnapshot())`,
		want: []string{`^3,2,2,1,1,2,1,1,0\nApple Eat x null false false 3\nv! 3 \[ 'Fruit' \]`, "not a valid selector", `^- main:\n  - heading "Fruit" \[level=2\]`},
	}, {
		name: "evaluate", page: `<p id=p>Hi</p><script>const state = {n: 1}; console.warn("careful", {a: 1})</script>`,
		script: `say(await page.evaluate((by) => state.n += by, 2), await page.evaluate("state.n"), await page.evaluate(() => {}), await page.evaluate(() => p));
			say(JSON.stringify(await Promise.all([null, "", [], {}].map((empty) => page.evaluate((given) => [given], empty)))));
			await refused(page.evaluate(() => nothing)); await refused(page.evaluate(() => new Promise(() => {}), null, {timeoutMs: 50}));
			await refused(page.evaluate(() => { hit("once"); location.reload(); return new Promise(() => {}) })); say(await tab.dev.logs({levels: ["warning"], limit: 1}))`,
		want: []string{`^3 3 undefined \{ id: 'p', tagName: 'P', textContent: 'Hi' \}`, `^\[\[null\],\[""\],\[\[\]\],\[\{\}\]\]$`, "ReferenceError", "did not return within", "may have run", `careful \{a: 1\}`}, hits: "once",
	}, {
		name: "history", page: `<a href="/signup.html?delay=100">Next</a><a href=#part>Part</a>`,
		script: `await refused(tab.back()); await tab.click(await n("Part")); await page.waitForURL("**/*#part"); await tab.back();
			await page.expectNavigation(() => page.getByText("Next").click(), {url: /signup/}); await tab.back(); say(await tab.url()); await tab.forward(); await refused(tab.forward());
			await page.waitForLoadState({state: "networkidle"}); await tab.goto("$SITE/signup.html?delay=100#x"); say(await tab.url()); await refused(page.waitForURL("**/never", once))`,
		want: []string{"no previous page", `case\d+.html\n.*no next page.*\n.*#x\n.*Timed out`},
	}, {
		name: "the browser and its tabs", page: `<title>Mine</title>`,
		script: `const browser = await cua.getBrowser({id: "iab"}), [{providerTabId}] = await browser.user.openTabs(), blank = await browser.tabs.new();
			say(await cua.getBrowser({url: "$SITE"}) === await agent.browsers.get("chrome"), await browser.tabs.get(tab.id) === tab, await browser.user.claimTab(providerTabId) === tab, await blank.url());
			await refused(cua.getBrowser({id: "netscape"})); await refused(cua.getTab("999")); await refused(cua.createBrowserTab(""));
			await tab.markDeliverable(); await tab.markHandoff(); await browser.nameSession("work"); say(await browser.tabs.selected() === tab, (await browser.history({limit: 1}))[0].url === await tab.url());
			say((await cua.getState({emit: false})).browsers[0].tabs.length, await (await browser.capabilities.get("visibility")).get(), (await browser.documentation()).length < 3000);
			await browser.tabs.finalize({keep: [tab]}); await cua.listTabs(); const {state, screenshot} = await tab.getAXStateAndScreenshot({emit: false}); say(state.length > 0, screenshot[1])`,
		want: []string{`^true true true about:blank\n.*not available: netscape\n.*Tab not found in browser 1.\n.*not available.*\ntrue true\n2 false true\n\[\{[^{]*"Mine"[^{]*\]\ntrue 216`},
	}, {
		name: "errors are told", page: `<button onclick="null.x">Throw</button><button onclick="fetch('/api?status=500')">Save</button><a href="/?status=404">Gone</a><a href="/?status=204">Stay</a>`,
		script: `for (const name of ["Throw", "Save", "Stay", "Gone"]) await tab.click(await n(name))`,
		want:   []string{`page error: "TypeError: Cannot read`, "got HTTP 500 for GET", "got HTTP 404", "!quiet"},
	}, {
		name: "an observation waits for what an action started",
		page: `<style>#panel { visibility: hidden; transition: visibility 0s .3s } #panel.on { visibility: visible }</style><p id=panel>Slid</p>
			<button onclick="fetch('/api?status=200&delay=800').then(() => fetch('/api?status=200&delay=50')).then(() => this.after('Fetched'))">Fetch</button>
			<button onclick="setTimeout(() => setTimeout(() => this.after('Timed'), 150), 150)">Timer</button><button onclick="panel.className = 'on'">Slide</button>
			<button onclick="setTimeout(() => this.after('Late'), 3500)">Slow</button><button onclick="setTimeout(() => location = '/signup.html?delay=300', 50)">Leave</button>`,
		script: `for (const [button, result] of [["Fetch", "Fetched"], ["Timer", "Timed"], ["Slide", "Slid"]]) { await tab.click(await n("button " + button)); await n("text " + result) }
			await tab.click(await n("Slow")); await page.getByText("Late").waitFor(patient); await tab.click(await n("Leave")); await tab.getAXState()`,
		want: []string{`URL: "$SITE/signup`},
	}, {
		name: "a page's own pulse is not waited for",
		page: `<style>@keyframes spin { to { rotate: 1turn } } p { animation: spin 1s infinite }</style><p>Busy</p><button>Go</button>
			<script>setInterval(() => {}, 20); (function tick() { setTimeout(tick, 30) })(); (function draw() { requestAnimationFrame(draw) })()</script>`,
		script: `await tab.click(await n("Go")); await tab.getAXState()`, want: []string{"!quiet"},
	}, {
		name: "a page that never goes quiet says so, once", page: `<button onclick="fetch('/api?delay=600000')">Go</button>`,
		script: `await tab.click(await n("Go")); await tab.getAXState()`, then: `await tab.getAXState()`,
		want: []string{`did not go quiet in 3s \(requests\)`, `!then:(.*\n)*.*quiet`},
	}})

	w.send(`await tab.getAXState()`)
	must(t, w.command("end-turn").Run())
	w.expect(t, w.say(t, `await tab.getAXState()`), `^\t\d+ button Go`)
}

func TestBrowserDialogs(t *testing.T) {
	const page = `<button onclick="alert('Card declined'); hit('alerted')">Alert</button><button onclick="hit(confirm('Sure?'))">Confirm</button><button onclick="hit(prompt('Name?', 'x'))">Prompt</button>`
	w := newBrowserWorld(t)
	w.write("site/asking.html", casePrelude+page)
	w.runCases(t, []pageCase{{
		name: "a dialog is told, and not answered", page: "<title>Shop</title>" + page,
		script: `await tab.click(await n("Confirm"))`,
		then:   `await tab.getAXState(); await refused(page.getByText("Alert").click()); await refused(tab.screenshot()); await refused(tab.goto("$SITE/signup.html")); await (await tab.getJsDialog()).dismiss(); say(await tab.getJsDialog())`,
		want:   []string{`opened a dialog: JavaScript confirm "Sure\?"`, `Title: "Shop"`, `says\n.*text Sure\?\n.*button Cancel\n.*button OK\n`, `(refused: .*blocked by a dialog.*\n){3}undefined`}, hits: "false",
	}, {
		name: "by index, by key and by method", page: page,
		script: `await tab.click(await n("Alert")); await tab.pressKey(null, "Return"); await tab.click(await n("Confirm")); const ok = await n("button OK"); await tab.click(ok); await refused(tab.click(ok));
			await tab.click(await n("Prompt")); await tab.setValue(await n("Response"), "Ann"); await tab.click(await n("button OK"));
			await page.getByText("Prompt").click(); const dialog = await tab.getJsDialog(); await dialog.accept("Bo"); await refused(dialog.accept("again"))`,
		want: []string{`alert "Card declined"`, "no longer open"}, hits: "alerted true Ann Bo",
	}, {
		name: "in a frame of another process", page: `<iframe src="$OTHER/asking.html"></iframe>`,
		script: `await tab.click(await n("Confirm")); await (await tab.getJsDialog()).accept()`, hits: "true",
	}, {
		name: "two in a row, and one at the load", page: `<script>hit(confirm("First")); hit(confirm("Second"))</script>Loaded`,
		script: `await (await tab.getJsDialog()).accept(); await (await tab.getJsDialog()).dismiss(); await n("Loaded")`, hits: "true false",
	}, {
		name: "before leaving", page: `<a href=/signup.html>Leave</a><script>onbeforeunload = (e) => e.preventDefault()</script>`,
		script: `await tab.click(await n("Leave")); await (await tab.getJsDialog()).dismiss(); say(await tab.url());
			await refused(tab.goto("$SITE/signup.html")); await (await tab.getJsDialog()).accept(); say(await tab.url())`,
		want: []string{`case\d.html\n.*beforeunload.*\n.*signup.html`},
	}, {
		name: "text is not said to be typed behind one", page: `<input onkeydown="event.key === 'b' && alert('No')"><select onfocus="alert('Wait')" onchange="hit('chosen')"><option>a<option>b</select>`,
		script: `await refused(page.locator("input").pressSequentially("abcd")); await (await tab.getJsDialog()).dismiss(); say("holds", await page.locator("input").inputValue())`,
		want:   []string{"^holds ab?$"},
	}, {
		name: "a click is not said to be made behind one", page: `<button onpointerenter="this.onpointerenter = null; alert('Hello')" onclick="hit('clicked')">Go</button>`,
		script: `await tab.click(await n("Go")); await (await tab.getJsDialog()).dismiss(); await tab.getAXState()`, hits: "clicked",
	}, {
		name: "a tab is closed with one open", page: page,
		script: `await tab.click(await n("Confirm")); await tab.close(); await cua.listTabs(); await refused(tab.title())`, want: []string{`^\[\]$`, "was closed"},
	}})
}

func TestBrowserScreenshots(t *testing.T) {
	const page = `<body style="margin:0;height:5000px"><button style="position:absolute;left:600px;top:1300px;width:40px;height:40px;border:0;background:#00f" onclick="hit('blue')"></button>`
	cases := []pageCase{{
		name: "pixels are points, also in the background", page: page,
		script: `await page.evaluate(() => scrollTo(0, 1000)); await cua.createBrowserTab("1", "data:text/html,<body bgcolor=red>", {emit: false});
			const shot = await tab.screenshot(); say(await pixel(shot), await pixel(shot, 620, 320), await pixel(shot, 590, 320)); await tab.click([620, 320])`,
		want: []string{"^1280x720 blue white$"}, hits: "blue",
	}, {
		name: "a tab that has never been in front", page: `<a href="?behind">Open</a><body bgcolor=blue>`,
		script: `await page.getByRole("link").click({button: "middle"})`,
		then:   `const behind = await cua.getTab((await cua.listTabs({emit: false})).at(-1).id); say(behind.id !== tab.id, await pixel(await behind.screenshot(), 600, 300))`,
		want:   []string{"^true blue$"},
	}, {
		name: "never an earlier frame", page: `<body>`,
		script: `for (let i = 0; i < 12; i++) { const colour = ["red", "blue", "yellow"][i % 3];
			await page.evaluate((colour) => document.body.style.background = colour, colour); say(await pixel(await tab.screenshot(), 600, 300) === colour ? "fresh" : "stale") }`,
		want: []string{"fresh", "!stale"},
	}, {
		name: "whole, clipped and annotated", page: page,
		script: `const clip = await tab.screenshot({clip: {x: 600, y: 1300, width: 80, height: 40}}); say(await pixel(await tab.screenshot({fullPage: true})), await pixel(clip), await pixel(clip, 20, 20));
			await page.evaluate(() => scrollTo(0, 1000)); say(await pixel(await tab.getScreenshot({annotate: true}), 606, 288) !== "white", await pixel(await tab.screenshot(), 606, 288))`,
		want: []string{"^512x2000 80x40 blue\ntrue white$", "shrunk to 40%", `\[image: `},
	}, {
		name: "a viewport beyond the limit", page: page,
		script: `const viewport = await (await cua.getBrowser()).capabilities.get("viewport"); await viewport.set({width: 4000, height: 2000});
			const shot = await tab.screenshot(); say(await pixel(shot), await pixel(shot, 310, 660)); await tab.click([310, 660]);
			await viewport.reset(); await page.evaluate(() => scrollTo(0, 1000)); await tab.click([620, 320])`,
		want: []string{"^2000x1000 blue$"}, hits: "blue blue",
	}}
	for _, scale := range []string{"1", "2"} {
		t.Run("scale "+scale, func(t *testing.T) {
			w := newBrowserWorld(t)
			w.write("config/config.toml", "[browser]\nargs = ['--force-device-scale-factor="+scale+"']")
			w.runCases(t, cases)
		})
	}
}

func TestBrowserFiles(t *testing.T) {
	const (
		report = `onchange="Promise.all([...this.files].map((file) => file.text())).then((texts) => hit(texts.join('_')))"`
		input  = `<input type=file aria-label=File ` + report + `>`
	)
	w := newBrowserWorld(t)
	w.write("files/a.txt", "alpha")
	w.write("files/b.txt", "beta")
	w.write("private.txt", "private")
	w.write("site/upload.html", casePrelude+input)
	w.write("files/page.html", "<title>Local</title><a href=../private.txt>Up</a>")
	must(t, os.Symlink("../private.txt", w.work+"/files/link.txt"))
	w.runCases(t, []pageCase{{
		name: "uploads", page: input + `<input id=many type=file multiple hidden ` + report + `>`,
		script: `await tab.setInputFiles(await n("File"), "files/a.txt"); await tab.getAXState(); await page.locator("#many").setInputFiles(["$WORK/files/a.txt", "files/b.txt"])`,
		want:   []string{"Value: a.txt"}, hits: "alpha alpha_beta",
	}, {
		name: "an input is emptied", page: input,
		script: `const file = page.locator("input"); await file.setInputFiles("files/a.txt"); await tab.getAXState(); await file.evaluate((el) => el.onchange = null);
			await file.setInputFiles([]); say(await file.evaluate((el) => el.files.length), "files")`,
		want: []string{"^0 files"}, hits: "alpha",
	}, {
		name: "what cannot be uploaded", page: input,
		script: `for (const files of ["files/none.txt", "files", ["files/a.txt", "files/b.txt"], "private.txt", "files/link.txt"]) await refused(page.locator("input").setInputFiles(files))`,
		want:   []string{`no such file.*\n.*not a file\n.*only one file.*\n.*not approved.*\n.*not approved`},
	}, {
		name: "a chooser that a script makes",
		page: `<button onclick="Object.assign(document.createElement('input'), {type: 'file', onchange() { this.files[0].text().then(hit) }}).click()">Pick</button>`,
		script: `const opening = page.waitForEvent("filechooser"); await tab.click(await n("Pick")); const chooser = await opening; say(chooser.isMultiple());
			await chooser.setFiles("files/a.txt"); await refused(chooser.setFiles("files/a.txt")); await tab.setInputFiles(await n("Pick"), "files/b.txt")`,
		then: `await tab.click(await n("Pick"))`, want: []string{"^false$", `then:\n.*opened a file chooser`}, hits: "alpha beta",
	}, {
		name: "in a frame of another process", page: `<iframe src="$OTHER/upload.html"></iframe>`,
		script: `await page.frameLocator("iframe").locator("input").setInputFiles("files/a.txt")`, hits: "alpha",
	}, {
		name: "a download needs approval", page: `<a href="/upload.html?save=report.txt">Get</a>`,
		script: `await tab.click(await n("Get"))`, want: []string{`did not download "report.txt": the download was not approved`},
	}, {
		name:   "a file: page",
		script: `await tab.goto("file://$WORK/files/page.html"); say(await tab.title()); await tab.click(await n("Up")); await tab.getAXState().catch((error) => say(error.message))`,
		want:   []string{"^Local$", "not approved", "!text private"},
	}})
}
