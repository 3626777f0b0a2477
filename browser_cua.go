package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// These are the operations on the browser as a whole, in the shapes of the vendor's API.

// browserID is that of the one browser that the built-in runtime has.
const browserID = "1"

// browserAliases are the names by which public scripts ask for a browser.
var browserAliases = []string{
	browserID, "iab", "extension", "cdp", "chrome", "chromium", "edge", "brave", "opera", "vivaldi",
}

type browserInfo struct {
	ID     string `json:"id"`
	Name   string `json:"name"`
	Type   string `json:"type"`
	Family string `json:"family"`
}

func theBrowser() browserInfo {
	return browserInfo{browserID, "cuad built-in browser", "cdp", "chrome"}
}

// A browserName is any name of the one browser. There is nothing to keep of it.
type browserName struct{}

func (*browserName) decodeArgument(name string, raw json.RawMessage) error {
	var given looseText
	if err := decodeInto(&given, name, raw); err != nil || isNull(raw) {
		return err
	}
	if !slices.Contains(browserAliases, strings.ToLower(string(given))) {
		return vendorErrorf("Browser is not available: %s", shortLine(string(given), maxQuotedArgument))
	}
	return nil
}

// A browserChoice has the vendor's ways to choose among browsers. Here they all lead to the same one.
type browserChoice struct {
	ID        browserName `json:"id"`
	URL       string      `json:"url"`
	Extension string      `json:"extensionInstanceId"`
}

func getBrowser(*call, *builtin, browserChoice) (handle, error) {
	type fields struct {
		ID string `json:"browserId"`
	}
	return handle{Kind: kindOfBrowser, Fields: fields{browserID}}, nil
}

func listBrowsers(*call, *builtin, none) ([]browserInfo, error) {
	return []browserInfo{theBrowser()}, nil
}

func printBrowsers(c *call, _ *builtin, option emitOption) ([]browserInfo, error) {
	return listed(c, option, []browserInfo{theBrowser()}, nil)
}

func listTabs(c *call, b *builtin, _ none) ([]tabInfo, error) { return b.tabs.list(c) }

type listTabsArguments struct {
	emitOption
	Browser browserName `json:"browser"`
}

func printTabs(c *call, b *builtin, a listTabsArguments) ([]tabInfo, error) {
	tabs, err := b.tabs.list(c)
	return listed(c, a.emitOption, tabs, err)
}

type createTabArguments struct {
	emitOption
	Browser browserName `json:"browserId"`
	URL     *string     `json:"url"`
	Visible *bool       `json:"visible"`
	sessionName
}

// A sessionName is the vendor's label for a group of tabs. The built-in browser has no groups to show it on.
type sessionName struct {
	SessionName string `json:"sessionName"`
	Name        string `json:"name"`
}

func nameSession(*call, *builtin, sessionName) error { return nil }

func createBrowserTab(c *call, b *builtin, a createTabArguments) (handle, error) {
	address := blankPage
	if a.URL != nil {
		// This comes first, so that no browser is started for nothing.
		var err error
		if address, err = approveAddress(c, *a.URL); err != nil {
			return handle{}, err
		}
	}
	if a.Visible != nil {
		noteVisibility(c, *a.Visible)
	}
	t, err := b.tabs.open(c, address)
	if err != nil {
		return handle{}, err
	}
	return t.handle(), introduce(c, t, a.emitOption)
}

func newBlankTab(c *call, b *builtin, _ none) (handle, error) {
	return createBrowserTab(c, b, createTabArguments{emitOption: emitOption{new(false)}})
}

// A tabChoice is a tab, its id, its address, or an entry of a listing of tabs.
type tabChoice struct {
	ID         looseText `json:"id"`
	ProviderID string    `json:"providerTabId"`
	URL        *string   `json:"url"`
	Mention    string    `json:"mention"` // the vendor's, which names no tab here

	// The rest of a listing's entry only repeats what the id says.
	Browser browserName `json:"browserId"`
	Title   string      `json:"title"`
	Opened  looseText   `json:"lastOpened"`
}

func (choice *tabChoice) decodeArgument(name string, raw json.RawMessage) error {
	if object, ok := referenceOf(raw, kindOfTab); ok {
		choice.ID = looseText(object.Tab)
		return nil
	}
	if isPlainObject(raw) {
		type fields tabChoice
		return decodeInto((*fields)(choice), name, raw)
	}
	return decodeInto(&choice.ID, name, raw)
}

func (choice tabChoice) means(info tabInfo) bool {
	if id := cmp.Or(string(choice.ID), choice.ProviderID); id != "" {
		return id == info.ID || id == info.ProviderID
	}
	return choice.URL != nil && *choice.URL == info.URL
}

type getTabArguments struct {
	emitOption
	Tab     tabChoice   `json:"tab"`
	Browser browserName `json:"browser"`
}

func claimTab(c *call, b *builtin, a getTabArguments) (handle, error) {
	t, err := b.tabs.claim(c, a.Tab)
	if err != nil {
		return handle{}, err
	}
	return t.handle(), nil
}

func getTab(c *call, b *builtin, a getTabArguments) (handle, error) {
	t, err := b.tabs.claim(c, a.Tab)
	if err != nil {
		return handle{}, err
	}
	return t.handle(), introduce(c, t, a.emitOption)
}

// selectedTab is the tab that was last used, or else the newest.
func selectedTab(c *call, b *builtin, _ none) (any, error) {
	if last, isTab := c.lastUsed().(*tab); isTab {
		return last.handle(), nil
	}
	tabs, err := b.tabs.list(c)
	if err != nil || len(tabs) == 0 {
		return nil, err
	}
	return claimTab(c, b, getTabArguments{Tab: tabChoice{ID: looseText(tabs[len(tabs)-1].ID)}})
}

// A keptTab is a tabChoice, or the vendor's {tab, status}.
type keptTab struct {
	Tab    tabChoice `json:"tab"`
	Status string    `json:"status"` // why it is kept, which makes no difference here
}

func (kept *keptTab) decodeArgument(name string, raw json.RawMessage) error {
	var wrapper struct{ Tab json.RawMessage }
	if isPlainObject(raw) && json.Unmarshal(raw, &wrapper) == nil && wrapper.Tab != nil {
		type fields keptTab
		return decodeInto((*fields)(kept), name, raw)
	}
	return decodeInto(&kept.Tab, name, raw)
}

type finalizeArguments struct {
	Keep []keptTab `json:"keep"`
}

// checkKept refuses an entry that names no tab, since the tab that it was meant for would be closed.
func (a finalizeArguments) checkKept(c *call, tabs *tabManager) error {
	if len(a.Keep) == 0 {
		return nil
	}
	open, err := tabs.list(c)
	if err != nil {
		return err
	}
	for i, kept := range a.Keep {
		if !slices.ContainsFunc(open, kept.Tab.means) {
			return argumentErrorf("entry %d of keep names no open tab; see cua.listTabs()", i+1)
		}
	}
	return nil
}

// finalizeTabs closes the runtime's own tabs, but for those to keep.
func finalizeTabs(c *call, b *builtin, a finalizeArguments) error {
	if err := a.checkKept(c, b.tabs); err != nil {
		return err
	}
	var failures []error
	for _, t := range b.tabs.ownTabs() {
		info := tabInfo{ID: t.id, ProviderID: string(t.targetID)}
		t.withLock(func() { info.URL = shownAddress(t.frames.top.url, t.gate.remembers(t.frames.top.site)) })
		if slices.ContainsFunc(a.Keep, func(kept keptTab) bool { return kept.Tab.means(info) }) {
			continue
		}
		leave, err := t.actions.enter(c)
		if err != nil {
			return err
		}
		if err = t.prepareToLeave(c); err == nil {
			err = b.tabs.closeTab(c, t)
		}
		failures = append(failures, err)
		leave()
	}
	return errors.Join(failures...)
}

func closeTab(c *call, t *tab, _ none) error { return t.manager.closeTab(c, t) }

// markTab has nothing to do but to find the tab there, since the built-in runtime closes none at a turn's end.
func markTab(*call, *tab, none) error { return nil }

type addressArguments struct {
	URL string `json:"url"`
}

func requestAccess(c *call, _ *builtin, a addressArguments) error {
	_, err := approveAddress(c, a.URL)
	return err
}

type capabilityInfo struct {
	ID objectKind `json:"id"`
}

func listCapabilities(*call, *builtin, none) ([]capabilityInfo, error) {
	return []capabilityInfo{{kindOfViewport}, {kindOfVisibility}}, nil
}

func getCapability(_ *call, _ *builtin, wanted capabilityInfo) (handle, error) {
	if wanted.ID != kindOfViewport && wanted.ID != kindOfVisibility {
		return handle{}, errNoCapability(wanted)
	}
	return handle{Kind: wanted.ID}, nil
}

func listTabCapabilities(*call, *tab, none) ([]capabilityInfo, error) { return []capabilityInfo{}, nil }

func getTabCapability(_ *call, _ *tab, wanted capabilityInfo) error { return errNoCapability(wanted) }

func errNoCapability(wanted capabilityInfo) error {
	return fmt.Errorf(`the built-in runtime has no capability %s here; a browser has "viewport" and "visibility"`,
		jsonString(string(wanted.ID), maxQuotedArgument))
}

func getVisibility(_ *call, b *builtin, _ none) (bool, error) { return !b.tabs.isUnseen(), nil }

type visibilityArguments struct {
	Visible bool `json:"visible"`
}

// setVisibility returns the visibility as it stays.
func setVisibility(c *call, b *builtin, a visibilityArguments) (bool, error) {
	noteVisibility(c, a.Visible)
	return !b.tabs.isUnseen(), nil
}

func noteVisibility(c *call, wanted bool) {
	if wanted == c.runtime.tabs.isUnseen() {
		c.note("the browser's visibility is the user's setting, and stays: `headless` under [browser] in config.toml")
	}
}

type visit struct {
	URL  string    `json:"url"`
	Time time.Time `json:"dateVisited"`

	site string
}

type historyArguments struct {
	From    *moment      `json:"from"`
	To      *moment      `json:"to"`
	Queries []string     `json:"queries"`
	Limit   *resultLimit `json:"limit"`
}

func (a historyArguments) matches(v visit) bool {
	if a.From != nil && v.Time.Before(a.From.Time) || a.To != nil && v.Time.After(a.To.Time) {
		return false
	}
	inAddress := func(query string) bool { return strings.Contains(v.URL, query) }
	return len(a.Queries) == 0 || slices.ContainsFunc(a.Queries, inAddress)
}

// listVisits has only what this session's tabs visited, newest first.
func listVisits(c *call, b *builtin, a historyArguments) ([]visit, error) {
	var visits []visit
	b.tabs.withLock(func() { visits = slices.Clone(b.tabs.visits) })
	found := []visit{}
	for _, v := range slices.Backward(visits) {
		if len(found) == a.Limit.or(usualListLimit) {
			break
		}
		v.URL = shownAddress(v.URL, b.tabs.gate.isGranted(c, v.site))
		if a.matches(v) {
			found = append(found, v)
		}
	}
	return found, nil
}
