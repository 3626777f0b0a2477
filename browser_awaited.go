package main

import (
	"hash/fnv"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/cdproto/network"
)

// Settling waits for a request only as long as the page itself may be waiting for it.
// So it does not wait for a long poll, for a body that nobody reads, or for the end of a feed.

const (
	// A long poll is a request that lasted longPollTime, and whose like begins within renewalTime of its end.
	longPollTime = time.Second
	renewalTime  = 100 * time.Millisecond
	// timesForPolling is how often a page has to send the very same request unprompted for that to count as polling.
	timesForPolling = 2
	// streamLimit is how long a body that the page reads as a stream is waited for. It may be a feed.
	streamLimit = time.Second
	// maxRememberedEndpoints bounds what is known of a tab's earlier requests.
	maxRememberedEndpoints = 200
)

// feedTypes are the media types of answers that go on for as long as the page stays.
var feedTypes = []string{"text/event-stream", "multipart/x-mixed-replace"}

// An endpoint is what a page's scripts call again and again: a method, and an address without its query.
type endpoint struct{ method, address string }

func (r *webRequest) endpoint() endpoint {
	address, _, _ := strings.Cut(r.URL, "?")
	return endpoint{r.Method, address}
}

func (e endpoint) String() string { return e.method + " " + shortLine(e.address, maxShownURL) }

// An endpointHistory is how the last request to an endpoint went.
type endpointHistory struct {
	isSlow bool      // it outlasted a whole wait
	polled time.Time // when it ended, if it was long and the page's own
}

func (r *webRequest) isByScript() bool { return r.Type == "fetch" || r.Type == "xhr" }

// classifyLocked decides whether a request that has just begun is waited for, and whether an action set it off.
func (l *networkLog) classifyLocked(r *webRequest, sent *network.Request) {
	t := l.tab
	history := l.history[r.endpoint()]
	r.isRenewal = r.began.Sub(history.polled) < renewalTime
	isApproved := t.gate.remembers(r.site)
	if r.isRenewal || r.Type != documentRequest && !isApproved {
		return
	}
	r.awaited = !history.isSlow
	r.isUntold = history.isSlow
	switch {
	case l.isTopDocument(r) && t.opener != nil && t.navigation.documents == 0 && isApproved:
		r.action = t.opener.activity.actions // a form that is sent to a new tab
	case l.isPollingLocked(r, sent):
	case isApproved || l.isTopDocument(r):
		r.action = t.activity.causeLocked()
	}
}

// isPollingLocked reports whether a request is one that the page keeps sending by itself, and counts it if it may be.
// Pages also poll by POST, and at the address that takes their writes, so the body has to be the same too.
func (l *networkLog) isPollingLocked(r *webRequest, sent *network.Request) bool {
	isBodyKnown := !sent.HasPostData || len(sent.PostDataEntries) == 1 && len(sent.PostDataEntries[0].Bytes) > 0
	if !r.isByScript() || r.Method != http.MethodPost || !isBodyKnown {
		return false
	}
	hash := fnv.New64a()
	hash.Write([]byte(sent.URL))
	for _, entry := range sent.PostDataEntries {
		hash.Write(entry.Bytes)
	}
	fingerprint := hash.Sum64()
	if l.tab.activity.causeLocked() == 0 {
		if len(l.unprompted) >= maxRememberedEndpoints {
			clear(l.unprompted)
		}
		l.unprompted[fingerprint]++
	}
	return l.unprompted[fingerprint] >= timesForPolling
}

// rememberLocked records how a script's request went, once it is answered or has been given up on.
func (l *networkLog) rememberLocked(r *webRequest, isSlow bool) {
	if !r.isByScript() {
		return
	}
	history := endpointHistory{isSlow: isSlow}
	// A poll that an action happened to begin looks like a write at first. One that has news is answered at once.
	wasLong := !r.awaited && (!r.isWrite() || r.wasReported) && time.Since(r.began) >= longPollTime
	if r.Status != 0 && (wasLong || r.isRenewal) {
		history.polled = time.Now()
	}
	if len(l.history) >= maxRememberedEndpoints {
		clear(l.history)
	}
	if history == (endpointHistory{}) {
		delete(l.history, r.endpoint())
	} else {
		l.history[r.endpoint()] = history
	}
}

// answeredLocked decides whether the body of an answer is waited for.
func (l *networkLog) answeredLocked(r *webRequest, response *network.Response) {
	l.rememberLocked(r, time.Since(r.began) >= settleLimit)
	r.isUntold = false
	if slices.Contains(feedTypes, response.MimeType) {
		l.endedLocked(r.id, "")
		return
	}
	// The browser never reports the end of an unread body that it may not store. A page says which bodies it reads.
	// A worker does not, so it is taken to read all that will end either way.
	mayBeUnread := r.worker == nil || strings.Contains(headerOf(response.Headers, "Cache-Control"), "no-store")
	if r.Type == "fetch" && r.awaited && mayBeUnread {
		r.awaited = false
		r.awaitsReader = true
		l.changes++
	}
}

// An openedBody is an answer that a page has begun to read.
type openedBody struct {
	URL        string `json:"url"`
	IsStreamed bool   `json:"streamed"`
}

// bodyOpenedLocked has the rest of an answer waited for.
func (l *networkLog) bodyOpenedLocked(body openedBody) {
	for _, r := range l.inFlight {
		if !r.awaitsReader || r.URL != cutTo(body.URL, maxKeptURL) {
			continue
		}
		r.awaitsReader = false
		r.awaited = true
		if body.IsStreamed {
			time.AfterFunc(streamLimit, func() { l.giveUpOnStream(r) })
		}
	}
}

func (l *networkLog) giveUpOnStream(r *webRequest) {
	l.tab.withLock(func() {
		r.isUntold = r.awaited
		r.awaited = false
		l.tab.manager.changed.notifyLocked()
	})
}

func (l *networkLog) isAwaitingLocked() bool {
	return l.findLocked(func(r *webRequest) bool { return r.awaited }) != nil
}

// giveUpLocked stops the wait for the requests that have outlasted it, and for their like from now on.
func (l *networkLog) giveUpLocked() {
	for _, r := range l.inFlight {
		if r.awaited && r.Status == 0 && time.Since(r.began) >= settleLimit/2 {
			l.rememberLocked(r, true)
		}
	}
	l.stopAwaitingLocked()
}

func (l *networkLog) stopAwaitingLocked() {
	for _, r := range l.inFlight {
		r.awaited = false
		r.awaitsReader = false
	}
}

// tellUnawaitedLocked tells of the requests that settling would have waited for, had they not looked endless.
func (l *networkLog) tellUnawaitedLocked() {
	for _, r := range l.inFlight {
		if r.isUntold {
			r.isUntold = false
			l.tab.notef("is still loading %s, so it may still change", r.endpoint())
		}
	}
}

// isWrite reports whether an action made the page send something that changes the server.
func (r *webRequest) isWrite() bool {
	isSafe := r.Method == http.MethodGet || r.Method == http.MethodHead || r.Method == http.MethodOptions
	return r.action != 0 && !isSafe
}
