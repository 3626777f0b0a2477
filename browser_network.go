package main

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
)

// A networkLog has a tab's requests: the latest for a script to list, and those in flight for settling to wait on.
// The manager's mutex guards it.
type networkLog struct {
	tab      *tab
	requests []*webRequest
	inFlight map[network.RequestID]*webRequest
	changes  int // counts each time that a request began or ended
}

type webRequest struct {
	Method string `json:"method"`
	URL    string `json:"url"`
	Type   string `json:"type"`
	Status int64  `json:"status,omitempty"`
	Error  string `json:"error,omitempty"`

	site    string // of the frame that made it
	frame   cdp.FrameID
	loader  cdp.LoaderID
	awaited bool // settling waits for it
}

const (
	documentRequest = "document"
	maxKeptURL      = 2000
)

// untrackedRequestTypes are those that may never end, or that no page waits for.
var untrackedRequestTypes = []string{"eventsource", "websocket", "media", "ping", "other", "prefetch"}

func (l *networkLog) handleEventLocked(event *cdproto.Message) {
	onEvent(event, network.RequestWillBeSent, l.beganLocked)
	onEvent(event, network.ResponseReceived, l.respondedLocked)
	onEvent(event, network.LoadingFinished, func(e network.EventLoadingFinished) { l.endedLocked(e.RequestID, "") })
	onEvent(event, network.LoadingFailed, func(e network.EventLoadingFailed) {
		l.endedLocked(e.RequestID, e.ErrorText)
	})
}

func (l *networkLog) beganLocked(e network.EventRequestWillBeSent) {
	if redirected := l.inFlight[e.RequestID]; redirected != nil && e.RedirectResponse != nil {
		redirected.Status = e.RedirectResponse.Status
	}
	r := &webRequest{
		Method: e.Request.Method,
		URL:    cutTo(e.Request.URL, maxKeptURL),
		Type:   strings.ToLower(string(e.Type)),
		site:   l.tab.frames.siteLocked(e.FrameID),
		frame:  e.FrameID,
		loader: e.LoaderID,
	}
	l.requests = appendBounded(l.requests, r, keptEntries)

	// A worker's script has no loader, and its request ends where the tab's session cannot see it.
	if e.LoaderID == "" || slices.Contains(untrackedRequestTypes, r.Type) {
		return
	}
	r.awaited = r.Type == documentRequest || l.tab.gate.remembers(r.site)
	l.inFlight[e.RequestID] = r
	l.changes++
}

func (l *networkLog) isTopDocument(r *webRequest) bool {
	return r.Type == documentRequest && r.frame == l.tab.frames.top.id
}

func (l *networkLog) respondedLocked(e network.EventResponseReceived) {
	r := l.inFlight[e.RequestID]
	if r == nil {
		return
	}
	r.Status = e.Response.Status
	isApprovedScript := (r.Type == "fetch" || r.Type == "xhr") && l.tab.gate.remembers(r.site)
	if r.Status >= http.StatusBadRequest && (l.isTopDocument(r) || isApprovedScript) {
		l.tab.notef("got HTTP %d for %s %s", r.Status, r.Method, shortLine(r.URL, maxShownURL))
	}
	if e.Response.MimeType == "text/event-stream" {
		l.endedLocked(e.RequestID, "")
	}
}

func (l *networkLog) endedLocked(id network.RequestID, failure string) {
	r := l.inFlight[id]
	if r == nil {
		return
	}
	delete(l.inFlight, id)
	l.changes++
	r.Error = failure
	if failure == "" || !l.isTopDocument(r) {
		return
	}
	if failure == "net::ERR_ABORTED" {
		l.tab.navigation.abortedLocked(r)
	} else {
		l.tab.notef("could not load %s: %s", shortLine(r.URL, maxShownURL), failure)
	}
}

// forgetLocked stops tracking requests whose end the browser will not report.
func (l *networkLog) forgetLocked(matches func(*webRequest) bool) {
	maps.DeleteFunc(l.inFlight, func(_ network.RequestID, r *webRequest) bool { return matches(r) })
}

func (l *networkLog) isAwaitingLocked() bool {
	for _, r := range l.inFlight {
		if r.awaited {
			return true
		}
	}
	return false
}

func (l *networkLog) stopAwaitingLocked() {
	for _, r := range l.inFlight {
		r.awaited = false
	}
}

func listRequests(c *call, t *tab, a listArguments) ([]webRequest, error) {
	if err := t.settle(c); err != nil {
		return nil, err
	}
	var requests []webRequest
	t.withLock(func() {
		for _, r := range t.network.requests {
			if strings.Contains(r.URL, a.Filter) {
				requests = append(requests, *r)
			}
		}
	})
	return newestApproved(c, t.gate, requests, a.Limit, func(r webRequest) string { return r.site }), nil
}
