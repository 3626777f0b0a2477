package main

import "testing"

func TestBrowserPointer(t *testing.T) {
	const veil = `<div id=banner style="position:fixed;inset:0" onclick="hit('banner')">Cookies</div>`
	newBrowserWorld(t).runCases(t, []pageCase{{
		name: "far below the fold, and inside a scroller",
		page: `<div style="height:3000px"></div><button onclick="hit(event.isTrusted)">Far</button>
			<div style="height:50px;overflow:auto"><div style="height:900px"></div><button onclick="hit('deep')">Deep</button></div>`,
		script: `await tab.click(await n("Far")); await page.getByText("Deep").click()`, hits: "true deep",
	}, {
		name: "covered", page: `<button onclick="hit('buy')">Buy</button>` + veil,
		script: `await refused(tab.click(await n("Buy"))); await refused(page.getByText("Buy").click(once))`,
		want:   []string{`^refused: <button> "Buy" is covered by <div#banner> "Cookies"$`, `Playwright selector deadline exceeded.*covered by`},
	}, {
		name: "disabled, inert and hidden",
		page: `<button disabled onclick="hit(1)">One</button><fieldset disabled><button onclick="hit(2)">Two</button></fieldset>
			<div role=button aria-disabled=true onclick="hit(3)">Three</div><button hidden onclick="hit(4)">Four</button><div inert><button onclick="hit(5)">Five</button></div>`,
		script: `for (const name of ["One", "Two", "Three", "Four", "Five"]) await refused(page.getByText(name).click(once))`,
		want:   []string{`(.*is disabled.*\n){3}.*is not visible.*\n.*takes no pointer input`},
	}, {
		name: "only the centre is covered",
		page: `<button style="width:200px;height:60px" onclick="hit('buy')">Buy</button><div style="position:absolute;left:50px;top:0;width:120px;height:90px" onclick="hit('cover')"></div>
			<header style="position:fixed;left:300px;top:0;width:300px;height:500px" onclick="hit('header')"></header>
			<p style="margin:600px 0 2000px 320px"><button onclick="hit('under')">Under</button>`,
		script: `await tab.click(await n("Buy")); await page.evaluate(() => scrollTo(0, 400)); await tab.click(await n("Under"))`, hits: "buy under",
	}, {
		name: "a cover that comes with the pointer", page: `<button onpointerenter="banner.hidden = false" onclick="hit('buy')">Buy</button>` + veil + `<script>banner.hidden = true</script>`,
		script: `await refused(tab.click(await n("Buy")))`, want: []string{"banner"},
	}, {
		name: "an element that moves off between press and release", page: `<button onmousedown="this.style.marginTop = '300px'" onclick="hit('buy')">Buy</button>`,
		script: `await refused(tab.click(await n("Buy")))`, want: []string{"got no click"},
	}, {
		name: "a menu that acts on the press", page: `<button onpointerdown="hit('open'); banner.hidden = false">Menu</button>` + veil + `<script>banner.hidden = true</script>`,
		script: `await tab.click(await n("Menu"))`, hits: "open",
	}, {
		name: "a page that stops events at the window", page: `<script>for (const type of ["pointerdown", "click"]) addEventListener(type, (e) => { e.stopImmediatePropagation(); hit(type) }, true)</script><button>Buy</button>`,
		script: `await tab.click(await n("Buy"))`, hits: "pointerdown click",
	}, {
		name: "shadow roots, open and closed",
		page: `<p id=a></p><p id=b>slotted</p><script>a.attachShadow({mode: "open"}).innerHTML = "<button onclick=hit('open')>Open</button>";
			b.attachShadow({mode: "closed"}).innerHTML = "<button onclick=hit('closed')>Closed <slot></slot></button><input aria-label=Inside onchange=hit(this.value)>"</script>`,
		script: `await page.getByRole("button", {name: "Closed slotted"}).click(); await page.locator("#a button").click();
			await tab.click(await n("Open")); await tab.click(await n("Closed")); await tab.setValue(await n("Inside"), "typed"); await tab.pressKey(null, "Return")`,
		hits: "closed open open closed typed",
	}, {
		name: "clickable with no role",
		page: `<span id=a>Yes</span> <span style="cursor:pointer">No</span> <i id=c class=trash style="display:inline-block;width:9px;height:9px"></i>
			<script>a.addEventListener("click", () => hit("yes")); c.onmousedown = () => hit("trash"); onclick = (e) => e.target.textContent === "No" && hit("no")</script>`,
		script: `for (const name of [/clickable.*Yes$/, /clickable.*No$/, /clickable.*trash/]) await tab.click(await n(name))`, hits: "yes no trash",
	}, {
		name: "an index stays with its node", page: `<ul id=list><li><button>A</button><li><button>B</button><li><button>C</button></ul><script>onclick = (e) => hit(e.target.textContent)</script>`,
		script: `const [a, b, c] = [await n("button A"), await n("button B"), await n("button C")];
			await page.evaluate(() => list.insertAdjacentHTML("afterbegin", "<li><button>Z</button>")); await tab.getAXState(); await tab.click(b);
			await page.evaluate(() => { const [, a, b] = list.querySelectorAll("button"); a.replaceWith(a.cloneNode(true)); b.textContent = "Y" });
			await refused(tab.click(a)); await refused(tab.click(b)); await tab.getAXState(); await refused(tab.click(b)); await refused(tab.click(9999));
			await tab.reload(); await refused(tab.click(c)); say(await n("button A") > c); await refused(tab.click(c))`,
		want: []string{"no longer on the page", `it was "B" and is now "Y"`, "9999 is stale or missing", `previous page.*\ntrue\n.*previous page`}, hits: "B",
	}, {
		name: "a row that is reused for another record",
		page: `<table><tr><td id=who>Carol<td><button onclick="hit(who.textContent)">Remove user</button></table>
			<ul><li><input type=checkbox onclick="hit(task.textContent)"><span id=task>Milk</span></ul>`,
		script: `const [remove, done] = [await n("Remove user"), await n("checkbox")];
			await page.evaluate(() => { who.textContent = "Dave"; task.textContent = "Eggs" });
			await refused(tab.click(remove)); await refused(tab.click(done)); await tab.click(await n("Remove user"))`,
		want: []string{`Carol.*Dave`, `Milk.*Eggs`}, hits: "Dave",
	}, {
		name: "rows that start alike are sorted",
		page: `<table id=rows></table><ul><li><div><span>Paid</span> <p id=invoice>Invoice 1001</p><button onclick="hit(invoice.textContent.slice(8))">Void</button></div></ul><script>
			rows.innerHTML = '<tr><td>2027-01-02<td><td><button onclick="hit(this.parentNode.previousSibling.textContent)">Delete</button>'.repeat(2);
			var show = (...names) => names.forEach((name, i) => rows.rows[i].cells[1].textContent = name); show("Ann", "Bob")</script>`,
		script: `const [anns, first] = [await n("Delete"), await n("Void")];
			await page.evaluate(() => { show("Bob", "Ann"); invoice.textContent = "Invoice 1002" });
			await refused(tab.click(anns)); await refused(tab.click(first));
			await tab.getAXState(); await refused(tab.click(anns)); await tab.click(await n("Delete", 1))`,
		want: []string{`its row said "2027-01-02 Ann" and now says "2027-01-02 Bob"`, `now says "Paid Invoice 1002"`}, hits: "Ann",
	}, {
		name: "a row that is itself clicked, and has a list of buttons",
		page: `<table><tr style="cursor:pointer" onclick="hit('opened')"><td id=who>Ann<td><ul><li><button>Delete</button></ul></table>`,
		script: `const known = [await n("row"), await n("Delete")]; await page.evaluate(() => who.textContent = "Bob");
			for (const index of known) await refused(tab.click(index))`,
		want: []string{`(its row said "Ann" and now says "Bob".*\n.*){2}`},
	}, {
		name: "rows that differ only in a small number, a late cell or an added word",
		page: `<table id=rows></table><script>
			const remove = '<td><button onclick="hit(this.parentNode.parentNode.innerText)">Delete</button>';
			var make = (records) => rows.innerHTML = ("<tr>" + "<td>".repeat(7) + remove).repeat(records.length);
			var show = (records) => [...rows.rows].forEach((row, i) => [0, 1, 2, 3, 4, 5, 6].forEach((k) => row.cells[k].textContent = records[i][k] ?? ""))</script>`,
		script: `const late = (word) => [..."abcdef", word];
			for (const [was, is] of [
				[[["Order", 101], ["Order", 102]], [["Order", 103], ["Order", 104]]],
				[[late("Ann"), late("Bob")], [late("Bob"), late("Ann")]],
				[[["Ann"], ["Ann", "admin"]], [["Ann", "admin"], ["Ann"]]],
			]) {
				await page.evaluate((records) => { make(records); show(records) }, was);
				const first = await n("Delete");
				await page.evaluate((records) => show(records), is);
				await refused(tab.click(first)); await tab.getAXState(); await refused(tab.click(first));
			}`,
		want: []string{`now says "Order 103"`, `now says "a b c d e f Bob"`, `now says "Ann admin"`},
	}, {
		name: "a row that opens a menu of its own", page: `<ul><li>Milk <button onclick="menu.hidden = !menu.hidden; hit(menu.hidden)">More</button><p id=menu hidden>Choose one</ul>`,
		script: `const more = await n("More"); await tab.click(more); await tab.getAXState(); await tab.click(more); await tab.click(more)`, hits: "false true false",
	}, {
		name: "a row whose own controls change it", page: `<ul><li>Milk <button onclick="hit(++count.textContent)">More</button> <b id=count>1</b></ul>`,
		script: `const more = await n("More"); await tab.click(more); await tab.click(more); await tab.getAXState(); await tab.click(more)`, hits: "2 3 4",
	}, {
		name: "several matches", page: `<button onclick="hit(1)">Go</button><button onclick="hit(2)">Go</button><a hidden>Stop</a><a onclick="hit('stop')">Stop</a>`,
		script: `await refused(page.getByText("Go").click()); await page.getByText("Go").last().click(); await page.getByText("Stop").click()`,
		want:   []string{`strict mode violation: 2 elements match: 1\) <button> "Go" 2\)`}, hits: "2 stop",
	}, {
		name: "buttons, counts and keys", page: `<button onmouseup="hit([event.button, event.detail, event.shiftKey].join('-'))" oncontextmenu="return false">B</button>`,
		script: `const b = await n("button B"); await tab.click(b, {mouseButton: "r"}); await tab.click(b, {key: "shift"}); await page.locator("button").dblclick();
			await refused(tab.click(b, {mouseButton: "fourth"})); await refused(tab.click([5000, 1])); await refused(tab.click({x: 1, y: 1}))`,
		want: []string{"unknown mouse button", "outside the active tab content viewport", "a target is"}, hits: "2-1-false 0-1-true 0-1-false 0-2-false",
	}, {
		name: "checkboxes",
		page: `<label><input type=checkbox style="display:none" onchange="hit('styled')"><b>Styled</b></label>
			<label><input type=checkbox style="position:absolute;opacity:0;width:1px;height:1px" onchange="hit('tiny')"><b>Tiny</b></label>
			<input type=checkbox aria-label=Stuck onclick="hit('stuck'); return false"><input type=radio aria-label=Only checked onclick="hit('radio')">
			<div role=switch aria-checked=false onclick="setTimeout(() => this.ariaChecked = true, 100); hit('late')">Late</div>`,
		script: `await tab.click(await n("Styled")); await page.getByLabel("Styled").check(); await tab.setValue(await n("Tiny"), 1); await page.getByRole("switch").check();
			await refused(page.getByLabel("Stuck").check()); await refused(page.getByLabel("Only").uncheck()); say(await page.getByLabel("Tiny").isChecked())`,
		want: []string{"still unchecked", "^true$"}, hits: "styled tiny late stuck",
	}, {
		name: "hover, expand, scroll and drag",
		page: `<style>p a { display: none } p:hover a { display: inline }</style><p>Menu <a href=# onclick="hit('item')">Item</a></p>
			<details ontoggle="hit('toggle')"><summary>More</summary>Folded</details>
			<div id=box aria-label=Box style="height:200px;overflow:auto"><div style="height:900px">Long</div></div>
			<div draggable=true ondragstart="event.dataTransfer.setData('text', 'card')">Card</div>
			<div ondragover="return false" ondrop="hit(event.dataTransfer.getData('text'))" style="margin-top:60px">Bin</div><input type=range id=level value=0>`,
		script: `await page.getByText("Menu").hover(); await tab.click(await n("Item"));
			await refused(tab.performSecondaryAction(await n("More"), "Collapse")); await tab.performSecondaryAction(await n("More"), "Expand"); await n("Folded");
			await tab.scroll(await n("Box"), "down"); say("scrolled", await page.evaluate(() => box.scrollTop));
			await tab.drag(await n("Card"), await n("Bin"));
			const {x, y, width} = await page.locator("#level").boundingBox(); await tab.drag([x + 5, y + 8], [x + width, y + 8]); say("level", await page.locator("#level").inputValue())`,
		want: []string{"does not support secondary action", "^scrolled 200$", "^level 100$"}, hits: "item toggle card",
	}, {
		name: "the page is scrolled", page: `<div style="height:5000px;width:5000px">Wide</div>`,
		script: `await tab.scroll(await n("AXWebArea"), "down"); await tab.scroll([100, 100], "r", 0.5); say(await page.evaluate(() => [scrollX, scrollY].join()))`, want: []string{"^640,720$"},
	}, {
		name: "a modal dialog, and an image map",
		page: `<img usemap=#m width=99 height=99 src="data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg'/>" alt=Map><map name=m><area href=# alt=North coords=0,0,40,20 onclick="hit('north')"></map>
			<button onclick="d.showModal()">Show</button><dialog id=d><button onclick="hit('in')">Inside</button></dialog>`,
		script: `await tab.click(await n("North")); const show = await n("Show"); await tab.click(show); await refused(tab.click(show)); await tab.click(await n("Inside"))`,
		want:   []string{"covered by <dialog#d>"}, hits: "north in",
	}})
}

func TestBrowserKeyboard(t *testing.T) {
	newBrowserWorld(t).runCases(t, []pageCase{{
		name: "what cannot be filled",
		page: `<input id=a readonly value=kept><button id=b>B</button><input id=c type=number><input id=d maxlength=3><input id=e disabled><input id=f type=date>
			<select id=g><option>Small<option disabled>Huge</select><input id=h hidden><script>oninput = (e) => hit(e.target.id)</script>`,
		script: `for (const id of "abcdefgh") await refused(page.locator("#" + id).fill("abcd", once));
			await refused(page.locator("#g").selectOption("Huge", once)); await refused(page.locator("#b").type("x")); say(await page.locator("#a").inputValue())`,
		want: []string{`read-only.*\n.*no settable value.*\n.*takes a number.*\n.*at most 3.*\n.*disabled.*\n.*like 2030-01-31.*\n.*offers "Small", "Huge".*\n.*not visible.*\n.*"Huge" is disabled.*\n.*takes no text.*\nkept`},
	}, {
		name: "what is filled reaches the server",
		page: `<form onsubmit="hit([tracked, day.value, rich.innerText, size.value, note.value.length, qty.value, empty.value, level.value, many.selectedOptions.length].join('_')); return false">
			<input id=react aria-label=Name value=old><input id=day type=date aria-label=Day><div id=rich contenteditable aria-label=Rich><b>old</b></div>
			<select id=size aria-label=Size><option value=s>Small<option value=l>Large</select><textarea id=note aria-label=Note>old</textarea><input id=qty type=number step=any value=7>
			<input id=empty value=old><input id=level type=range><select id=many multiple><option>a<option>b<option>c</select><button>Send</button></form>
			<script>var tracked; react.addEventListener("input", (e) => e.isTrusted && (tracked = react.value))</script>`,
		script: `await tab.setValue(await n("Name"), "new"); await tab.setValue(await n("Day"), "2031-02-03"); await tab.setValue(await n("Rich"), "new");
			await tab.setValue(await n("Size"), "Large"); await page.getByLabel("Note").fill("a\n😀"); await page.locator("#qty").fill("-1.5"); await page.locator("#empty").fill("");
			await page.locator("#level").fill("70"); await page.locator("#many").selectOption(["a", {index: 2}]); await tab.click(await n("Send"))`,
		hits: "new_2031-02-03_new_l_4_-1.5__70_2",
	}, {
		name: "a page that changes the value",
		page: `<input id=a oninput="this.value = this.value.slice(0, 2)"><input id=b oninput="this.value = this.value.toUpperCase()"><input id=c onbeforeinput="return false">
			<select id=d onchange="this.selectedIndex = 0"><option>x<option>y</select><input id=e onkeydown="return false"><input id=f oninput="this.value = ''">
			<input id=g oninput="Promise.resolve().then(() => { this.value = this.value.replace('.', '') })">`,
		script: `await refused(page.locator("#a").fill("abcd")); await page.locator("#b").fill("abcd"); await refused(page.locator("#c").fill("abcd")); await refused(page.locator("#c").type("abcd"));
			await refused(page.locator("#d").selectOption("y")); await refused(page.locator("#e").pressSequentially("abcd")); await refused(page.locator("#g").fill("1.5"));
			await tab.typeText(await n(/text field.* f$/), "abcd")`,
		want: []string{`now holds "ab"`, `reformatted the value: .*"ABCD"`, `set <select#d>.* back to "x"`, `changed what was typed: <input#f> now holds ""`},
	}, {
		name: "a form that the browser holds back", page: `<form action=/hit><input id=mail type=email required><button>Send</button></form>`,
		script: `await tab.click(await n("Send"))`, then: `await page.locator("input").fill("ann"); await tab.pressKey("Return")`,
		want: []string{`invalid field, <input#mail>: Please fill`, `then:\n.*invalid field.*'@'`},
	}, {
		name: "a code with a box for each digit", page: `<input id=a maxlength=1 oninput="b.focus()"><input id=b maxlength=1 oninput="hit(a.value + b.value)"><input id=c maxlength=2>`,
		script: `await page.locator("#a").pressSequentially("12"); await refused(page.locator("#c").pressSequentially("123"))`,
		want:   []string{"cut at 2 characters", "!changed"}, hits: "12",
	}, {
		name: "such a code by typeText", page: `<input id=a maxlength=1 oninput="b.focus()"><input id=b maxlength=1 oninput="hit(a.value + b.value)"><input id=c maxlength=1>`,
		script: `await tab.typeText(await n("text field"), "12"); await refused(tab.typeText(await n("text field", 2), "34"))`,
		want:   []string{"cut at 1 char"}, hits: "12",
	}, {
		name: "typing goes on after lines of rich text", page: `<div contenteditable id=ed><p>old</p></div>`,
		script: `const editor = await n("text entry"); await tab.setValue(editor, "one\ntwo\nthree"); await tab.typeText(editor, "X\nfour\n"); await tab.typeText(editor, "Y");
			await tab.selectText(editor, "tw", {selectionType: "cursor_after"}); for (const text of ["a\nb", "c\n", "d"]) await tab.typeText(null, text);
			await page.evaluate(() => hit([...ed.children].map((line) => line.textContent).join("-")))`,
		hits: "one-twa-bc-do-threeX-four-Y",
	}, {
		name: "a control that is drawn by its label", page: `<label><input type=checkbox hidden onchange="hit(this.checked)"> Gift wrap</label>`,
		script: `await page.getByRole("checkbox", {name: "Gift wrap"}).check()`, hits: "true",
	}, {
		name: "a field that hands the focus on", page: `<input id=a onfocus="b.focus()"><input id=b oninput="hit('wrong')">`,
		script: `await refused(page.locator("#a").fill("x", once)); await refused(page.locator("#a").type("x", once))`, want: []string{"does not take the focus"},
	}, {
		name: "typing appends, with or without an index", page: `<input aria-label=Word value=a onkeydown="event.key === 'Enter' && hit(this.value)"><input type=email value=a@b onchange="hit(this.value.slice(2))">`,
		script: `const word = await n("Word"); await tab.typeText(word, "b"); await tab.typeText(null, "c"); await tab.typeText("d"); await page.getByLabel("Word").pressSequentially("E-f");
			await tab.pressKey("BackSpace"); await tab.pressKey(word, "shift+g"); await tab.pressKey(null, "KP_0"); await tab.pressKey("Return");
			await tab.pressKey("ctrl+a"); await tab.pressKey("z"); await page.getByLabel("Word").press("Enter"); await refused(tab.pressKey("Frobnicate"));
			await page.locator("[type=email]").type(".c"); await tab.pressKey("Tab")`,
		want: []string{`Unknown key: "Frobnicate"`}, hits: "abcdE-G0 z b.c",
	}, {
		name: "selection and the clipboard",
		page: `<input aria-label=From value="one two one"><input aria-label=To oninput="hit(this.value)"><div contenteditable aria-label=Rich oninput="hit(this.querySelector('b').textContent)"></div>
			<button onclick="navigator.clipboard.writeText('copied')">Copy</button><button onclick="navigator.clipboard.readText().then(hit)">Read</button>`,
		script: `const from = await n("From"); await refused(tab.selectText(from, "one")); await tab.selectText(from, "two"); await tab.pressKey(null, "ctrl+x");
			await tab.pressKey(await n(/ To$/), "ctrl+v"); await tab.selectText(from, "one", {prefix: " ", selectionType: "cursor_before"}); await tab.paste(null, "3");
			say(await page.getByLabel("From").inputValue()); await tab.paste(await n("Rich"), "<b>bold</b>", {format: "html"});
			await tab.click(await n("Copy")); say(await tab.clipboard.readText()); await tab.clipboard.writeText("given"); await tab.click(await n("Read"))`,
		want: []string{"2 times", "^one  3one\ncopied$"}, hits: "two bold given",
	}, {
		name: "an option is chosen by its index", page: `<select onchange="hit(this.value)"><option>Small<optgroup label=Big><option>Large</select>`,
		script: `await tab.click(await n("pop up button")); await tab.click(await n(/\d Large/)); await tab.getAXState(); await tab.screenshot()`,
		want:   []string{`\(selected\) Large`}, hits: "Large",
	}, {
		name: "a change that navigates is made once", page: `<select onchange="hit('changed'); location = '/signup.html'"><option>a<option>b</select>`,
		script: `await page.locator("select").selectOption("b"); say(await tab.url())`, want: []string{"signup.html"}, hits: "changed",
	}, {
		name:   "a change that removes its frame is made once",
		page:   `<div id=slot></div><script>function again() { slot.innerHTML = '<iframe srcdoc="<select onchange=top.hit(1);top.again()><option>a<option>b</select>"></iframe>' } again()</script>`,
		script: `const inner = page.frameLocator("iframe"); await refused(inner.locator("select").selectOption("b")); await refused(inner.locator("option").last().click())`,
		want:   []string{"may have taken effect"}, hits: "1 1",
	}, {
		name: "secrets",
		page: `<form action=/signup.html><label>Password <input id=p name=p type=password oninput="console.log('typed', this.value)"></label><input id=o autocomplete=one-time-code aria-label=Code value=424242>
			<input type=password value=prefilled-sentinel><textarea style="-webkit-text-security:disc">masked-sentinel</textarea>
			<button type=button onclick="p.type = 'text'">Show</button><button>Send</button></form>`,
		script: `await tab.getAXState(); await tab.setValue(await n("Password"), "typed sentinel!"); await tab.getAXState(); await tab.click(await n("Show"));
			await tab.getAXState({disableDiffing: true}); say(await page.domSnapshot()); await tab.click(await n("Send")); await tab.getAXState();
			say(await tab.dev.logs(), await tab.dev.requests(), await cua.listTabs(), await (await cua.getBrowser()).history({limit: 1}))`,
		want: []string{"!sentinel", "!424242", `^~.*Password, Value: ••••`},
	}})
}
