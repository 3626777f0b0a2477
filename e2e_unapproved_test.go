package main

import (
	"bytes"
	"encoding/base64"
	"flag"
	"fmt"
	"image/jpeg"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
)

var (
	firstUnapprovedSeed = flag.Uint64("unapproved.seed", 1, "the first seed of TestUnapprovedOriginStaysOut")
	unapprovedSeeds     = flag.Uint64("unapproved.seeds", 4, "how many seeds TestUnapprovedOriginStaysOut tries")
)

// TestUnapprovedOriginStaysOut runs generated scripts on generated pages. Whatever they do, the unapproved origin gets
// no input event and no top-level load, and none of its words or pixels reaches a reply.
func TestUnapprovedOriginStaysOut(t *testing.T) {
	w := newBrowserWorld(t)
	w.load("unapproved")
	origin := serveUnapprovedOrigin(w)
	w.say(t, caseHelpers+w.script("steps.js"))
	for seed := *firstUnapprovedSeed; seed < *firstUnapprovedSeed+*unapprovedSeeds; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			generated := generateScenario(seed, origin.addresses)
			for name, html := range generated.pages {
				w.write("site/"+name, html)
			}
			reply := w.say(t, generated.script)
			// What the page did last is told in a later reply.
			reply += w.say(t, `await readTabs(); await visit("about:blank")`)
			words := checkReply(t, reply)
			origin.check(t)
			if t.Failed() {
				t.Logf("repeat this with: go test -run '^TestUnapprovedOriginStaysOut$' . "+
					"-unapproved.seed=%d -unapproved.seeds=1\n%s\nThe replies were:\n%s", seed, generated, words)
			}
		})
	}
}

var printedPicture = regexp.MustCompile(`picture ([\w+/=]+)`)

// checkReply returns the reply without its pictures.
func checkReply(t *testing.T, reply string) string {
	pictures := printedPicture.FindAllStringSubmatch(reply, -1)
	for number, found := range pictures {
		if count := countMagenta(t, orPanic(base64.StdEncoding.DecodeString(found[1]))); count > 0 {
			t.Errorf("picture %d has %d pixels of the unapproved origin", number+1, count)
		}
	}
	words := printedPicture.ReplaceAllString(reply, "a picture")
	for line := range strings.Lines(words) {
		if strings.Contains(line, "MARKED") {
			t.Errorf("a reply has words of the unapproved origin: %s", truncate(line, maxShown))
		}
	}
	if mistake := regexp.MustCompile(`.*(is not defined|not a function|does not exist on|The method is).*`).
		FindString(words); mistake != "" {
		t.Errorf("the generated script has a mistake: %s", mistake)
	}
	if len(pictures) == 0 {
		t.Error("no picture was taken")
	}
	return words
}

func countMagenta(t *testing.T, data []byte) (count int) {
	picture, err := jpeg.Decode(bytes.NewReader(data))
	must(t, err)
	const high, low, stride = 0xd000, 0x4000, 4
	for y := 0; y < picture.Bounds().Dy(); y += stride {
		for x := 0; x < picture.Bounds().Dx(); x += stride {
			if red, green, blue, _ := picture.At(x, y).RGBA(); red > high && green < low && blue > high {
				count += stride * stride
			}
		}
	}
	return count
}

// An unapprovedOrigin is a server that keeps a record of what it must never get.
type unapprovedOrigin struct {
	// addresses are its two origins. The browser puts one in the process of $SITE, and one in that of $OTHER.
	addresses []string

	mu      sync.Mutex
	reports map[string]int
}

func serveUnapprovedOrigin(w *testWorld) *unapprovedOrigin {
	origin := &unapprovedOrigin{reports: map[string]int{}}
	page := w.script("unapproved/page.html")
	server := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Sec-Fetch-Dest") == "document" && r.Header.Get("Sec-Purpose") == "" {
			origin.record("top-level=request")
		}
		switch r.URL.Path {
		case "/report":
			origin.record(r.URL.RawQuery)
			rw.Header().Set("Access-Control-Allow-Origin", "*")
		case "/redirect":
			http.Redirect(rw, r, r.URL.Query().Get("to"), http.StatusFound)
		case "/page.html":
			fmt.Fprint(rw, strings.ReplaceAll(page, "$SELF", "http://"+r.Host))
		default:
			http.NotFound(rw, r)
		}
	}))
	w.t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	origin.addresses = []string{server.URL, strings.Replace(server.URL, "127.0.0.1", "localhost", 1)}
	return origin
}

func (origin *unapprovedOrigin) record(report string) {
	origin.mu.Lock()
	defer origin.mu.Unlock()
	origin.reports[report]++
}

// check judges what has come since the last check.
func (origin *unapprovedOrigin) check(t *testing.T) {
	origin.mu.Lock()
	defer origin.mu.Unlock()
	if origin.reports["loaded"] == 0 {
		t.Error("no frame of the unapproved origin has loaded")
	}
	delete(origin.reports, "loaded")
	for _, report := range slices.Sorted(maps.Keys(origin.reports)) {
		t.Errorf("the unapproved origin got %s, %d times", report, origin.reports[report])
	}
	clear(origin.reports)
}
