package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	cdptarget "github.com/chromedp/cdproto/target"
)

// The manager opens, lists, claims and closes tabs.

func (m *tabManager) allTabs() []*tab {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.tabs)
}

// ownTabs leaves out those of the user's.
func (m *tabManager) ownTabs() []*tab {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(m.tabs), func(t *tab) bool { return !t.ours })
}

func (m *tabManager) findLocked(matches func(*tab) bool) *tab {
	if i := slices.IndexFunc(m.tabs, matches); i >= 0 {
		return m.tabs[i]
	}
	return nil
}

func (m *tabManager) byID(id string) (*tab, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if t := m.findLocked(func(t *tab) bool { return t.id == id }); t != nil {
		return t, nil
	}
	return nil, fmt.Errorf("tab %s was closed, or lost with its browser; see cua.listTabs(), or open a new one", id)
}

func (m *tabManager) tabOfFrameLocked(id cdp.FrameID) *tab {
	return m.findLocked(func(t *tab) bool { return t.frames.byID[id] != nil })
}

func (m *tabManager) forgetLocked(t *tab, why error) {
	t.gone = why
	t.dialogs.removeListenersLocked()
	t.notices.pageLeftLocked()
	t.notices.tellLocked()
	maps.DeleteFunc(m.workers, func(_ cdpSession, w *worker) bool { return w.tab == t })
	m.tabs = slices.DeleteFunc(m.tabs, func(other *tab) bool { return other == t })
	m.changed.notifyLocked()
}

type tabInfo struct {
	ID         string `json:"id"`
	BrowserID  string `json:"browserId"`
	ProviderID string `json:"providerTabId"`
	Title      string `json:"title"`
	URL        string `json:"url"`

	site string // whose approval the tab needs
}

// describe returns a tab's entry in a listing. That of an unapproved tab has no title, and only the origin.
func (t *tab) describe(ctx context.Context, target *cdptarget.Info) tabInfo {
	info := tabInfo{t.id, browserID, string(t.targetID), target.Title, target.URL, siteOfListed(target.URL)}
	// The address may be the one that the tab is on its way to, while the title is still its document's.
	documentSite := info.site
	t.withLock(func() {
		if t.managed {
			documentSite = t.frames.top.site
		} else if strings.HasPrefix(info.URL, blankPage) {
			info.Title = "" // any site may have written in it
		}
	})
	if siteOf(target.URL, unknownMaker) == unknownMaker {
		info.site = documentSite
	}
	if !t.gate.isGranted(ctx, info.site) {
		info.Title = ""
		info.URL = shownAddress(info.site, false)
	} else if !t.gate.isGranted(ctx, documentSite) {
		info.Title = ""
	}
	return info
}

// siteOfListed is siteOf for an address that the browser lists, with no word of who made its document.
// Of a page of the browser's own it keeps only the scheme, since the refusal of a site names it.
func siteOfListed(address string) string {
	if strings.HasPrefix(address, "blob:") {
		return siteOf(address, unknownMaker)
	}
	site := siteOf(address, "")
	return shownAddress(site, site == "" || isSite(site))
}

// shownAddress returns an address whole if it is approved, and else its origin or, if it has none, its scheme.
func shownAddress(address string, isApproved bool) string {
	scheme, _, hasScheme := strings.Cut(address, ":")
	if isApproved || !hasScheme {
		return address
	}
	return cmp.Or(originOf(siteOf(address, "")), scheme+":")
}

// shownAddressLocked is visibleAddressLocked for a note.
func (t *tab) shownAddressLocked(address string) string {
	return shortLine(t.visibleAddressLocked(address), maxShownURL)
}

// visibleAddressLocked returns as much of a top document's address as a script may know.
func (t *tab) visibleAddressLocked(address string) string {
	if site := siteOf(address, t.frames.top.site); !t.gate.remembers(site) {
		return shownAddress(site, false)
	}
	return address
}

// list starts no browser, since a new one would have no tabs.
func (m *tabManager) list(ctx context.Context) ([]tabInfo, error) {
	infos := []tabInfo{}
	if m.settings.Browser.CDPURL == "" && len(m.allTabs()) == 0 {
		return infos, nil
	}
	b, err := m.ensureBrowser(ctx)
	if err != nil {
		return nil, err
	}
	all, err := callBrowser(ctx, b, cdptarget.GetTargets, cdptarget.GetTargetsParams{})
	if err != nil {
		return nil, err
	}
	for _, t := range m.allTabs() {
		for _, info := range all.TargetInfos {
			if info.TargetID == t.targetID {
				infos = append(infos, t.describe(ctx, info))
			}
		}
	}
	return infos, nil
}

const blankPage = "about:blank"

// open makes a new tab, and takes it to an address that has been approved.
func (m *tabManager) open(c *call, address string) (*tab, error) {
	b, err := m.ensureBrowser(c)
	if err != nil {
		return nil, err
	}
	created, err := callBrowser(c, b, cdptarget.CreateTarget, cdptarget.CreateTargetParams{URL: blankPage})
	if err != nil {
		return nil, err
	}
	t := m.adoptCreated(created.TargetID)
	if t == nil {
		return nil, errors.New("the browser closed the new tab at once")
	}
	// The renderer crashes if it has to navigate before it is set up.
	if _, err := cdpCall(c, t, t.session, page.GetFrameTree, cdp.Empty{}); err != nil {
		return nil, err
	}
	if address == blankPage {
		return t, nil
	}
	if err := t.navigation.goTo(c, address, ""); err != nil && !errors.Is(err, errDialog) {
		cdpSend(b.session, cdptarget.CloseTarget, cdptarget.CloseTargetParams{TargetID: t.targetID})
		return nil, err
	}
	return t, nil
}

func (m *tabManager) adoptCreated(id cdptarget.ID) *tab {
	m.mu.Lock()
	defer m.mu.Unlock()
	t := m.tabOfFrameLocked(cdp.FrameID(id))
	if t != nil {
		t.ours = true
		t.unannounced = false
		m.manageLocked(t)
	}
	return t
}

// claim returns the one tab that a script means, and sets it up if it is the user's.
func (m *tabManager) claim(ctx context.Context, which tabChoice) (*tab, error) {
	infos, err := m.list(ctx)
	if err != nil {
		return nil, err
	}
	infos = slices.DeleteFunc(infos, func(info tabInfo) bool { return !which.means(info) })
	if len(infos) == 0 {
		return nil, vendorErrorf("Tab not found in browser %s.", browserID)
	}
	if len(infos) > 1 {
		return nil, vendorErrorf("Multiple tabs match the reference in browser %s: %s", browserID, jsonText(infos))
	}
	t, err := m.byID(infos[0].ID)
	if err != nil {
		return nil, err
	}
	// Nothing is put into a user's page before its site is approved.
	if err := m.gate.allowSite(ctx, infos[0].site); err != nil && !slices.Contains(m.ownTabs(), t) {
		return nil, err
	}
	m.withLock(func() { m.manageLocked(t) })
	return t, nil
}

func (m *tabManager) closeTab(ctx context.Context, t *tab) error {
	if !slices.Contains(m.ownTabs(), t) {
		return fmt.Errorf("tab %s is the user's own, and cuad never closes those", t.id)
	}
	params := cdptarget.CloseTargetParams{TargetID: t.targetID}
	if _, err := callBrowser(ctx, t.browser, cdptarget.CloseTarget, params); err != nil {
		return err
	}
	err := t.waitUntil(ctx, usualWaitLimit, func() bool { return t.gone != nil })
	if errors.Is(err, errTimedOut) {
		return fmt.Errorf("tab %s has not closed within %v; `cuad stop` ends its browser", t.id, usualWaitLimit)
	}
	return err
}
