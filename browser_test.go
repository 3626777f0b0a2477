package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// A pageCase is one page in a real browser, a script, and what has to come of it.
// The cases of a table share a browser, and each gets a new tab.
type pageCase struct {
	name   string
	page   string   // its scripts report effects with hit(WORD)
	script string   // has tab, page (its playwright), and the helpers below
	then   string   // a second job
	want   []string // patterns in the output and the notes; one that starts with ! must be absent
	hits   string   // all that the servers were told, in order
}

// The request is synchronous, so it is in the log by the time the handler returns.
const casePrelude = `<!doctype html><script>function hit(word) {
	const request = new XMLHttpRequest();
	request.open("GET", "/hit?" + encodeURIComponent(word), false);
	request.send();
}</script>`

const caseHelpers = `
var say = console.log;
var n = async (pattern, nth = 0) => {
	const found = await tab.find(pattern, {emit: false});
	if (!found[nth]) throw new Error("no line matches " + pattern + " in\n" + await tab.getAXState({emit: false, disableDiffing: true}));
	return found[nth].n;
};
var refused = (action) => action.then(() => { throw new Error("that was not refused") }, (error) => say("refused: " + error.message));
var once = {timeoutMs: 0}, patient = {timeoutMs: 30000};
var pixel = (shot, x, y) => page.evaluate(async ([bytes, x, y]) => {
	const image = await createImageBitmap(new Blob([Uint8Array.fromBase64(bytes)]));
	if (x === null) return image.width + "x" + image.height;
	const pen = new OffscreenCanvas(1, 1).getContext("2d");
	pen.drawImage(image, -x, -y);
	const [red, green, blue] = pen.getImageData(0, 0, 1, 1).data;
	return ["black", "blue", "green", "cyan", "red", "magenta", "yellow", "white"][(red >> 7) * 4 + (green >> 7) * 2 + (blue >> 7)];
}, [shot.toBase64(), x ?? null, y]);
var visit = async (url) => {
	await (await cua.getBrowser()).tabs.finalize();
	globalThis.tab = await cua.createBrowserTab("1", url, {emit: false});
	globalThis.page = tab.playwright;
	if (!await tab.getJsDialog()) await page.waitForLoadState(patient);
};`

// newBrowserWorld approves both sites, and has nobody to ask for anything else.
func newBrowserWorld(t *testing.T) *testWorld {
	t.Parallel()
	w := newWorld(t, t.TempDir())
	w.approve(w.site, w.other)
	return w
}

func (w *testWorld) approve(origins ...string) {
	w.write("config/approvals.toml", fmt.Sprintf("policy = \"deny\"\nallowed_origins = %s\nallowed_folders = [%q]\n", jsonLine(origins), w.work+"/files"))
}

func (w *testWorld) withSites(text string) string {
	return strings.NewReplacer("$SITE", w.site, "$OTHER", w.other, "$WORK", w.work).Replace(text)
}

func (w *testWorld) siteLog() string {
	text, err := os.ReadFile(filepath.Join(w.work, "site.log"))
	must(w.t, err)
	return string(text)
}

// say runs a script that has to complete, and returns its output and its notes.
func (w *testWorld) say(t *testing.T, code string) string {
	t.Helper()
	cmd := w.command("send", "--max-bytes=0", "--ms=90000")
	cmd.Dir, cmd.Stdin = w.work, strings.NewReader(w.withSites(code))
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return string(out)
}

func (w *testWorld) expect(t *testing.T, out string, patterns ...string) {
	t.Helper()
	for _, want := range patterns {
		pattern, absent := strings.CutPrefix(w.withSites(want), "!")
		if regexp.MustCompile("(?m)"+pattern).MatchString(out) == absent {
			t.Fatalf("want %s in:\n%s", want, truncate(out, 4000))
		}
	}
}

func (w *testWorld) runCases(t *testing.T, cases []pageCase) {
	w.send(caseHelpers)
	for i, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			name, before := fmt.Sprintf("case%d.html", i), len(w.siteLog())
			w.write("site/"+name, casePrelude+c.page)
			out := w.say(t, `await visit("$SITE/`+name+`");`+c.script)
			if c.then != "" {
				out += "then:\n" + w.say(t, c.then)
			}
			w.expect(t, out, c.want...)
			var hits []string
			waitUntil(func() bool { // a page may first have to read a file
				hits = nil
				for _, found := range regexp.MustCompile(`(?m)^\w+ \w+ /hit\?([^&\s]*)`).FindAllStringSubmatch(w.siteLog()[before:], -1) {
					hits = append(hits, found[1])
				}
				return len(hits) >= len(strings.Fields(c.hits))
			})
			if got := strings.Join(hits, " "); got != c.hits {
				t.Errorf("the servers got %s, want %s; the script said:\n%s", cmp.Or(got, "nothing"), cmp.Or(c.hits, "nothing"), truncate(out, 4000))
			}
		})
	}
}
