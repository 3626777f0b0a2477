package main

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
)

// A networkLog has a tab's requests: the latest for a script to list, and those in flight for settling to wait on.
// The manager's mutex guards it.
type networkLog struct {
	tab        *tab
	requests   []*webRequest
	inFlight   map[network.RequestID]*webRequest
	changes    int  // counts each time that a request began or ended
	isWatching bool // for the dialog of HTTP authentication
	history    map[endpoint]endpointHistory
	submitting map[cdp.FrameID]bool // the frames that have asked to send a form whose request has yet to begin
	unprompted map[uint64]int       // by fingerprint, how often the page has sent a request with no action before it
}

type webRequest struct {
	Method string `json:"method"`
	URL    string `json:"url"`
	Type   string `json:"type"`
	Status int64  `json:"status,omitempty"`
	Error  string `json:"error,omitempty"`

	id        network.RequestID
	site      string // of the frame or the worker that made it
	chosenBy  string // the site that chose its address, by a redirect or by navigating its frame
	frame     cdp.FrameID
	loader    cdp.LoaderID
	worker    *worker // that made it, if one did
	began     time.Time
	ageAtLook time.Duration // when the tab was last checked for a dialog that this request may have opened
	action    int           // the number of the action that set it off, or 0

	isRenewal    bool // it carries a long poll on
	awaited      bool // settling waits for it
	awaitsReader bool // settling will wait for its body if the page reads that
	isUntold     bool // it is not waited for though it matters, and no note has said so
	wasReported  bool // the agent was told that this write has no answer
}

const (
	documentRequest = "document"
	maxKeptURL      = 2000
)

// untrackedRequestTypes are those that may never end, or that no page waits for.
var untrackedRequestTypes = []string{"eventsource", "websocket", "media", "ping", "other", "prefetch"}

// withoutBodies keeps the browser from holding on to what it has loaded, and from sending what a page uploads.
func withoutBodies() network.EnableParams {
	const maxSentBody = 4 << 10 // enough to know a poll again
	return network.EnableParams{
		MaxTotalBufferSize:    new(int64(0)),
		MaxResourceBufferSize: new(int64(0)),
		MaxPostDataSize:       new(int64(maxSentBody)),
	}
}

// handleEventLocked takes an event of a worker's, or with nil of a document's.
func (l *networkLog) handleEventLocked(from *worker, event *cdproto.Message) {
	onEvent(event, network.RequestWillBeSent, func(e network.EventRequestWillBeSent) { l.beganLocked(from, e) })
	onEvent(event, network.ResponseReceived, l.respondedLocked)
	onEvent(event, network.LoadingFinished, func(e network.EventLoadingFinished) { l.endedLocked(e.RequestID, "") })
	onEvent(event, network.LoadingFailed, func(e network.EventLoadingFailed) {
		l.endedLocked(e.RequestID, e.ErrorText)
	})
}

func (l *networkLog) beganLocked(from *worker, e network.EventRequestWillBeSent) {
	if redirected := l.inFlight[e.RequestID]; redirected != nil && e.RedirectResponse != nil {
		redirected.Status = e.RedirectResponse.Status
	}
	r := &webRequest{
		Method: e.Request.Method,
		URL:    cutTo(e.Request.URL, maxKeptURL),
		Type:   strings.ToLower(string(e.Type)),
		id:     e.RequestID,
		site:   l.tab.frames.siteLocked(e.FrameID),
		frame:  e.FrameID,
		loader: e.LoaderID,
		worker: from,
		began:  time.Now(),
	}
	if from != nil {
		r.site = from.site
	}
	if f := l.tab.frames.byID[r.frame]; r.Type == documentRequest && f != nil && f.request != nil {
		r.chosenBy = f.request.by
	}
	if e.RedirectResponse != nil {
		r.chosenBy = siteOf(e.RedirectResponse.URL, "")
		if r.Type == documentRequest && !l.isTopDocument(r) {
			r.site = r.chosenBy
		}
	}
	l.requests = appendBounded(l.requests, r, keptEntries)
	if r.Type == documentRequest {
		delete(l.submitting, r.frame)
	}

	if slices.Contains(untrackedRequestTypes, r.Type) {
		return
	}
	l.classifyLocked(r, e.Request)
	l.watchForAuthDialogLocked()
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
	isApprovedScript := r.isByScript() && l.tab.gate.remembers(r.site)
	if r.Status >= http.StatusBadRequest && (l.isTopDocument(r) || isApprovedScript) {
		kind := noiseNote
		if l.isTopDocument(r) || r.isWrite() {
			kind = plainNote
		}
		l.tab.noteAs(kind, "got HTTP %d for %s %s", r.Status, r.Method, l.shownAddressLocked(r))
	}
	l.answeredLocked(r, e.Response)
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
		l.tab.notef("could not load %s: %s", l.shownAddressLocked(r), failure)
	}
}

// shownAddressLocked leaves out the path and the query of an address that an unapproved site chose or holds.
func (l *networkLog) shownAddressLocked(r *webRequest) string {
	if l.isTopDocument(r) {
		return l.tab.shownAddressLocked(r.URL)
	}
	return shortLine(shownAddress(r.URL, l.tab.gate.remembers(r.chosenBy)), maxShownURL)
}

// forgetLocked stops tracking requests whose end the browser will not report.
func (l *networkLog) forgetLocked(matches requestFilter) {
	maps.DeleteFunc(l.inFlight, func(_ network.RequestID, r *webRequest) bool { return matches(r) })
}

// findLocked returns a request in flight that matches, or nil.
func (l *networkLog) findLocked(matches requestFilter) *webRequest {
	for _, r := range l.inFlight {
		if matches(r) {
			return r
		}
	}
	return nil
}

// headerOf returns a header's value. Its name may be in any case, as HTTP/1 leaves that to the server.
func headerOf(headers network.Headers, name string) string {
	for key, value := range headers {
		if text, isText := value.(string); isText && strings.EqualFold(key, name) {
			return text
		}
	}
	return ""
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
	all := resultLimit(keptEntries)
	requests = newestApproved(c, t.gate, requests, &all, func(r webRequest) string { return r.chosenBy })
	return newestApproved(c, t.gate, requests, a.Limit, func(r webRequest) string { return r.site }), nil
}
