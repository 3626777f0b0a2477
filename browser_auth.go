package main

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/fetch"
)

// HTTP authentication is answered with the account that a script gave in an address, and else cancelled.
// The browser's own dialog for it would keep all input from the tab.

// An httpAccount is what is known of a site that wants one. The manager's mutex guards it.
type httpAccount struct {
	user  *url.Userinfo // nil if the script has given none
	tried []fetch.RequestID
}

// withoutAccount keeps the account in an address for its origin, and returns the rest.
// In the page's own address, the account would be in every link, and would make each fetch of a path fail.
func (t *tab) withoutAccount(address string) string {
	parsed, err := url.Parse(address)
	if err != nil || parsed.User == nil {
		return address
	}
	t.withLock(func() { t.browser.setAccountLocked(originOf(address), parsed.User) })
	// The address has been normalised, so its first @ ends the account.
	_, rest, _ := strings.Cut(address, "@")
	return parsed.Scheme + "://" + rest
}

func (b *browser) setAccountLocked(origin string, user *url.Userinfo) {
	b.accounts[origin] = &httpAccount{user: user}
	b.interceptLocked()
}

func (m *tabManager) answerChallengeLocked(b *browser, e fetch.EventAuthRequired) {
	answer := &fetch.AuthChallengeResponse{Response: "Default"}
	if t := m.tabOfFrameLocked(e.FrameID); t != nil && t.managed {
		answer = t.answerToChallengeLocked(e)
	}
	params := fetch.ContinueWithAuthParams{RequestID: e.RequestID, AuthChallengeResponse: answer}
	cdpSend(b.session, fetch.ContinueWithAuth, params)
}

func (t *tab) answerToChallengeLocked(e fetch.EventAuthRequired) *fetch.AuthChallengeResponse {
	const maxTried = 100
	origin := originOf(e.Request.URL)
	isProxy := e.AuthChallenge.Source == "Proxy"
	account := t.browser.accounts[origin]
	hasAccount := !isProxy && account != nil && account.user != nil
	if hasAccount && !slices.Contains(account.tried, e.RequestID) {
		account.tried = appendBounded(account.tried, e.RequestID, maxTried)
		password, _ := account.user.Password()
		return &fetch.AuthChallengeResponse{
			Response: "ProvideCredentials", Username: account.user.Username(), Password: password,
		}
	}
	if t.manager.leavesPromptsToPerson() || isProxy && !t.manager.isUnseen() {
		return &fetch.AuthChallengeResponse{Response: "Default"}
	}

	err := errWantsAccount(t, origin)
	switch {
	case isProxy:
		err = fmt.Errorf("tab %s is behind a proxy that wants a user name and password, which cuad cannot give; "+
			"use a proxy that needs none, or set browser.headless = false so that the user can type them", t.id)
	case hasAccount:
		account.user = nil // each further try could count towards locking it
		err = fmt.Errorf("tab %s gave %s the user name and password from its address, and they were refused",
			t.id, origin)
	}
	if e.ResourceType == "Document" && e.FrameID == t.frames.top.id {
		t.navigation.challenge = err
	}
	if t.gate.remembers(origin) {
		t.manager.out.note(err.Error())
	}
	return &fetch.AuthChallengeResponse{Response: "CancelAuth"}
}

func errWantsAccount(t *tab, origin string) error {
	_, host, _ := strings.Cut(origin, "://")
	return fmt.Errorf("tab %s was asked for a user name and password by %s (HTTP authentication); "+
		"goto() the page once with USER:PASSWORD@%s as its host", t.id, origin, host)
}
