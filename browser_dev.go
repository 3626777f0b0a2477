package main

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
)

// What a tab logged and fetched. Each list is bounded, shows nothing of a frame
// that is not approved, and nothing that was typed into a password field.

const keptEntries = 1000

func appendBounded[T any](list []T, entry T) []T {
	return append(list[max(0, len(list)+1-keptEntries):], entry)
}

// minSecret spares short values, which would mask ordinary words and numbers.
const minSecret = 6

func (w *web) keepSecret(secret string) {
	if len(secret) < minSecret {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if !slices.Contains(w.secrets, secret) {
		w.secrets = appendBounded(w.secrets, secret)
	}
	var pairs []string
	for _, s := range slices.SortedFunc(slices.Values(w.secrets), func(a, b string) int { return len(b) - len(a) }) {
		query := url.QueryEscape(s)
		form := strings.NewReplacer("%2A", "*", "~", "%7E").Replace(query)
		script := strings.NewReplacer("+", "%20", "%21", "!", "%2A", "*", "%27", "'", "%28", "(", "%29", ")").Replace(query)
		for _, spelling := range []string{s, query, form, script} {
			pairs = append(pairs, spelling, "••••")
		}
	}
	w.masker = strings.NewReplacer(pairs...)
}

// mask hides secrets, under the mutex.
func (w *web) mask(text string) string {
	if w.masker == nil {
		return text
	}
	return w.masker.Replace(text)
}

func (w *web) redact(text string) string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.mask(text)
}

type logEntry struct {
	Level   string    `json:"level"`
	Message string    `json:"message"`
	Time    time.Time `json:"timestamp"`
	URL     string    `json:"url,omitempty"`
	site    string
}

func (t *tab) log(f *frame, level, message string) {
	t.logs = appendBounded(t.logs, logEntry{level, truncate(t.mask(message), 10_000), time.Now().UTC().Truncate(time.Millisecond), f.url, f.site})
}

func (t *tab) logged(f *frame, e runtime.EventConsoleAPICalled) {
	if f == nil {
		return
	}
	words := make([]string, len(e.Args))
	for i, argument := range e.Args {
		words[i] = objectText(argument)
	}
	levels := map[string]string{"debug": "debug", "info": "info", "warning": "warn", "error": "error", "assert": "error"}
	t.log(f, cmp.Or(levels[string(e.Type)], "log"), strings.Join(words, " "))
}

func (t *tab) threw(f *frame, details *runtime.ExceptionDetails) {
	if f == nil {
		return
	}
	t.log(f, "error", "Uncaught "+exceptionText(details))
	if t.gate.knows(f.site) {
		t.out.note(fmt.Sprintf("tab %s had a page error: %s", t.id, jsonString(t.mask(exceptionText(details)), 300)))
	}
}

type listing struct {
	aim
	Levels []string `json:"levels"`
	Filter string   `json:"filter"`
	Limit  int      `json:"limit"`
}

// newest keeps the last entries that are wanted, and of an approved site.
func newest[T any](c *call, t *tab, l listing, entries []T, about func(T) (site, text string)) []T {
	granted := map[string]bool{}
	entries = slices.DeleteFunc(entries, func(entry T) bool {
		site, text := about(entry)
		if _, asked := granted[site]; !asked {
			granted[site] = t.gate.granted(c, site)
		}
		return !granted[site] || !strings.Contains(text, l.Filter)
	})
	return append([]T{}, entries[max(0, len(entries)-cmp.Or(max(0, l.Limit), 100)):]...)
}

func (t *tab) listLogs(c *call, l listing) ([]logEntry, error) {
	if err := t.settleOrDialog(c); err != nil {
		return nil, err
	}
	var entries []logEntry
	t.locked(func() {
		for _, e := range t.logs {
			if len(l.Levels) == 0 || slices.Contains(l.Levels, e.Level) || slices.Contains(l.Levels, e.Level+"ing") {
				e.Message, e.URL = t.mask(e.Message), t.mask(e.URL)
				entries = append(entries, e)
			}
		}
	})
	return newest(c, t, l, entries, func(e logEntry) (string, string) { return e.site, e.Message }), nil
}

type webRequest struct {
	Method string `json:"method"`
	URL    string `json:"url"`
	Type   string `json:"type"`
	Status int64  `json:"status,omitempty"`
	Error  string `json:"error,omitempty"`

	site    string
	frame   cdp.FrameID
	loader  cdp.LoaderID
	awaited bool // an observation waits for it
}

func (t *tab) requestBegan(e network.EventRequestWillBeSent) {
	if earlier := t.inFlight[e.RequestID]; earlier != nil && e.RedirectResponse != nil {
		earlier.Status = e.RedirectResponse.Status
	}
	r := &webRequest{
		Method: e.Request.Method, URL: truncate(t.mask(e.Request.URL), 2000), Type: strings.ToLower(string(e.Type)),
		site: cmp.Or(t.frames[e.FrameID], t.top).site, frame: e.FrameID, loader: e.LoaderID,
	}
	t.requests = appendBounded(t.requests, r)
	// Streams never end, and a worker's script ends where it cannot be seen.
	if e.LoaderID == "" || slices.Contains([]string{"eventsource", "websocket", "media", "ping", "other", "prefetch"}, r.Type) {
		return
	}
	r.awaited = r.Type == "document" || t.gate.knows(r.site)
	t.inFlight[e.RequestID] = r
	t.traffic++
}

func (t *tab) responded(e network.EventResponseReceived) {
	r := t.inFlight[e.RequestID]
	if r == nil {
		return
	}
	r.Status = e.Response.Status
	isPage := r.Type == "document" && r.frame == t.top.id
	if r.Status >= 400 && (isPage || (r.Type == "fetch" || r.Type == "xhr") && t.gate.knows(r.site)) {
		t.out.note(fmt.Sprintf("tab %s got HTTP %d for %s %s", t.id, r.Status, r.Method, shortLine(t.mask(r.URL), 200)))
	}
	if e.Response.MimeType == "text/event-stream" {
		t.requestEnded(e.RequestID, "")
	}
}

func (t *tab) requestEnded(id network.RequestID, failure string) {
	r := t.inFlight[id]
	if r == nil {
		return
	}
	delete(t.inFlight, id)
	t.traffic++
	if r.Error = failure; failure == "" || r.Type != "document" || r.frame != t.top.id {
		return
	}
	if failure != "net::ERR_ABORTED" {
		t.out.note(fmt.Sprintf("tab %s could not load %s: %s", t.id, shortLine(t.mask(r.URL), 200), failure))
	} else if t.phase == navPending && cmp.Or(t.loader, r.loader) == r.loader {
		if t.phase, t.destination = navIdle, ""; r.Status == 200 { // what is not shown is saved
			t.expected++
		}
	}
}

func (t *tab) listRequests(c *call, l listing) ([]webRequest, error) {
	if err := t.settleOrDialog(c); err != nil {
		return nil, err
	}
	var requests []webRequest
	t.locked(func() {
		for _, r := range t.requests {
			requests = append(requests, *r)
			requests[len(requests)-1].URL = t.mask(r.URL)
		}
	})
	return newest(c, t, l, requests, func(r webRequest) (string, string) { return r.site, r.URL }), nil
}

type visit struct {
	URL  string    `json:"url"`
	Time time.Time `json:"dateVisited"`
}

// history has only what this session's tabs visited, newest first.
func (w *web) history(_ *call, q struct {
	From, To *time.Time
	Queries  []string
	Limit    int
},
) ([]visit, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	found := []visit{}
	for _, v := range slices.Backward(w.visits) {
		v.URL = w.mask(v.URL)
		wanted := len(q.Queries) == 0 || slices.ContainsFunc(q.Queries, func(part string) bool { return strings.Contains(v.URL, part) })
		if wanted && (q.From == nil || !v.Time.Before(*q.From)) && (q.To == nil || !v.Time.After(*q.To)) && len(found) < cmp.Or(q.Limit, 100) {
			found = append(found, v)
		}
	}
	return found, nil
}
