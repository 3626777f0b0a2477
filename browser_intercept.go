package main

import (
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/fetch"
)

// The browser holds each request for a document, and then its answer, until it is told to go on.
// That is for the whole browser, since a tab from a middle click starts its request before it is set up.

// interceptLocked says what to hold. Only a held request can be kept from opening the dialog of HTTP authentication.
func (b *browser) interceptLocked() {
	patterns := []*fetch.RequestPattern{
		{URLPattern: "*", ResourceType: "Document"},
		{URLPattern: "*", ResourceType: "Document", RequestStage: "Response"},
		{URLPattern: "file:*"},
	}
	for origin := range b.accounts {
		patterns = append(patterns, &fetch.RequestPattern{URLPattern: origin + "/*"})
	}
	cdpSend(b.session, fetch.Enable, fetch.EnableParams{Patterns: patterns, HandleAuthRequests: new(true)})
}

// A heldRequest waits for one of proceed and abort.
type heldRequest struct {
	session cdpSession
	fetch.EventRequestPaused
}

func (r heldRequest) proceed() {
	cdpSend(r.session, fetch.ContinueRequest, fetch.ContinueRequestParams{RequestID: r.RequestID})
}

func (r heldRequest) abort() {
	cdpSend(r.session, fetch.FailRequest, fetch.FailRequestParams{RequestID: r.RequestID, ErrorReason: "Aborted"})
}

func (m *tabManager) holdLocked(r heldRequest) {
	t := m.tabOfFrameLocked(r.FrameID)
	isAnswer := r.ResponseStatusCode != 0 || r.ResponseErrorReason != ""
	isTop := t != nil && r.ResourceType == "Document" && r.FrameID == t.frames.top.id
	switch {
	case t != nil && !t.managed:
		r.proceed()
	case strings.HasPrefix(r.Request.URL, "file:") && !isTop && !isAnswer:
		m.checkFileLocked(t, r)
	case t == nil || r.ResourceType != "Document":
		r.proceed()
	case isAnswer:
		t.checkRedirectLocked(r)
	case t.refuseResubmissionLocked(r):
	case isTop:
		t.checkDestinationLocked(r)
	default:
		go t.proceedAfterWrites(r, t.earlierWritesLocked(r.FrameID))
	}
}

// checkDestinationLocked keeps a top-level request back until its site is approved.
// The check sits here and on the document, so it does not matter what started the navigation.
func (t *tab) checkDestinationLocked(r heldRequest) {
	// A request with no network id is a download, and the page stays.
	if r.NetworkID != "" || t.navigation.documents == 0 {
		t.navigation.phase = navigationPending
		t.navigation.destination = r.Request.URL
	}
	writes := t.earlierWritesLocked(r.FrameID)
	go func() {
		err := t.allowNavigation(siteOf(r.Request.URL, ""))
		if err == nil {
			t.proceedAfterWrites(r, writes)
			return
		}
		t.withLock(func() {
			t.navigation.refusal = err
			t.frames.top.request = nil
		})
		t.notef("was kept from leaving its page: %v", err)
		r.abort()
	}()
}

func (t *tab) allowNavigation(site string) error {
	return recovering("approving a navigation", func() error { return t.gate.allowSite(context.Background(), site) })
}

// checkRedirectLocked keeps an answer from sending the browser on to an app.
func (t *tab) checkRedirectLocked(r heldRequest) {
	const redirects = 3
	at := slices.IndexFunc(r.ResponseHeaders, func(h *fetch.HeaderEntry) bool {
		return strings.EqualFold(h.Name, "Location")
	})
	if r.ResponseStatusCode/100 != redirects || at < 0 || !isAppLink(r.ResponseHeaders[at].Value) ||
		t.manager.leavesPromptsToPerson() {
		r.proceed()
		return
	}
	err := errAppLink(t, r.ResponseHeaders[at].Value)
	if r.FrameID == t.frames.top.id {
		t.navigation.refusal = err
	}
	if t.gate.remembers(siteOf(r.Request.URL, "")) {
		t.manager.out.note(err.Error())
	}
	r.abort()
}

// browserSchemes are those that the browser does not hand to another app.
// embed/js/main-world/app-links.js has the same list.
var browserSchemes = []string{
	"http", "https", "data", "blob", "about", "file", "filesystem", "javascript", "chrome", "chrome-extension",
}

func isAppLink(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && parsed.Scheme != "" && !slices.Contains(browserSchemes, parsed.Scheme)
}
