package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/target"
)

// What a script can ask of the browser, and the table that leads to a tab's methods.

func (w *web) methods() map[string]method {
	return map[string]method{
		"browser.tabs":          query(w.listTabs),
		"browser.open":          query(w.open),
		"browser.claim":         query(w.claim),
		"browser.finalize":      command(w.finalize),
		"browser.history":       query(w.history),
		"browser.viewport":      command(w.setViewport),
		"browser.visibility":    query(w.visibility),
		"browser.requestAccess": command(w.requestAccess),

		"tab.close":            onTab(w, void((*tab).close)),
		"tab.url":              onTab(w, (*tab).address),
		"tab.title":            onTab(w, (*tab).readTitle),
		"tab.goto":             inTurn(w, void((*tab).navigate)),
		"tab.travel":           inTurn(w, void((*tab).travel)),
		"tab.navigations":      onTab(w, (*tab).countNavigations),
		"tab.waitForURL":       onTab(w, void((*tab).waitForURL)),
		"tab.waitForLoadState": onTab(w, void((*tab).waitForLoadState)),

		"tab.getAXState":    inTurn(w, (*tab).observe),
		"tab.domSnapshot":   inTurn(w, (*tab).snapshot),
		"tab.getScreenshot": inTurn(w, (*tab).screenshot),
		"tab.read":          onTab(w, (*tab).read),
		"tab.boundingBox":   onTab(w, (*tab).boundingBox),
		"tab.waitFor":       onTab(w, void((*tab).waitForElement)),
		"tab.evaluate":      onTab(w, (*tab).evaluate),
		"tab.logs":          onTab(w, (*tab).listLogs),
		"tab.requests":      onTab(w, (*tab).listRequests),

		"tab.click":                  inTurn(w, void((*tab).click)),
		"tab.hover":                  inTurn(w, void((*tab).hover)),
		"tab.drag":                   inTurn(w, void((*tab).drag)),
		"tab.scroll":                 inTurn(w, void((*tab).scroll)),
		"tab.setChecked":             inTurn(w, void((*tab).setChecked)),
		"tab.performSecondaryAction": inTurn(w, void((*tab).secondaryAction)),
		"tab.setValue":               inTurn(w, void((*tab).setValue)),
		"tab.selectOption":           inTurn(w, (*tab).selectOption),
		"tab.selectText":             inTurn(w, void((*tab).selectText)),
		"tab.typeText":               inTurn(w, void((*tab).typeText)),
		"tab.pressKey":               inTurn(w, void((*tab).pressKey)),
		"tab.paste":                  inTurn(w, void((*tab).paste)),

		"tab.getJsDialog":     onTab(w, (*tab).currentDialog),
		"tab.answerDialog":    onTab(w, void((*tab).answerDialog)),
		"tab.readClipboard":   onTab(w, (*tab).readClipboard),
		"tab.writeClipboard":  onTab(w, void((*tab).writeClipboard)),
		"tab.setInputFiles":   inTurn(w, void((*tab).setInputFiles)),
		"tab.waitForChooser":  onTab(w, (*tab).waitForChooser),
		"tab.setFiles":        onTab(w, void((*tab).setFiles)),
		"tab.waitForDownload": onTab(w, (*tab).waitForDownload),
		"tab.downloadMedia":   inTurn(w, (*tab).downloadMedia),
	}
}

// onTab makes a script's method of a tab's.
func onTab[A aimed, R any](w *web, f func(*tab, *call, A) (R, error)) method {
	return query(func(c *call, arguments A) (result R, err error) {
		t, err := w.tab(arguments.surface())
		if err == nil {
			result, err = f(t, c, arguments)
		}
		return result, err
	})
}

// inTurn is onTab for a method that must not overlap another of its kind.
func inTurn[A aimed, R any](w *web, f func(*tab, *call, A) (R, error)) method {
	return onTab(w, func(t *tab, c *call, arguments A) (result R, err error) {
		release, err := acquire(c, t.turn)
		if err != nil {
			return result, err
		}
		defer release()
		return f(t, c, arguments)
	})
}

func (w *web) tab(id string) (*tab, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if i := slices.IndexFunc(w.tabs, func(t *tab) bool { return t.id == id }); i >= 0 {
		return w.tabs[i], nil
	}
	return nil, fmt.Errorf("tab %s was closed, or lost with its browser; see cua.listTabs(), or open a new one", id)
}

type tabInfo struct {
	ID       string `json:"id"`
	Browser  string `json:"browserId"`
	Provider string `json:"providerTabId"`
	Title    string `json:"title"`
	URL      string `json:"url"`
}

// listTabs starts no browser, which would have none.
func (w *web) listTabs(c *call, _ struct{}) ([]tabInfo, error) {
	infos := []tabInfo{}
	if w.settings.Browser.CDPURL == "" && len(w.allTabs()) == 0 {
		return infos, nil
	}
	b, err := w.ensure(c)
	if err != nil {
		return nil, err
	}
	all, err := browserCall(c, b, target.GetTargets, target.GetTargetsParams{})
	for _, t := range w.allTabs() {
		if i := slices.IndexFunc(all.TargetInfos, func(info *target.Info) bool { return info.TargetID == t.target }); i >= 0 {
			infos = append(infos, tabInfo{t.id, "1", string(t.target), w.redact(all.TargetInfos[i].Title), w.redact(all.TargetInfos[i].URL)})
		}
	}
	return infos, err
}

type tabRef struct {
	ID  string  `json:"id"`
	URL *string `json:"url"`
}

func (w *web) open(c *call, ref tabRef) (id string, err error) {
	var address string
	if ref.URL != nil {
		if address, err = w.permit(c, *ref.URL); err != nil { // before a browser is started for nothing
			return "", err
		}
	}
	b, err := w.ensure(c)
	if err != nil {
		return "", err
	}
	created, err := browserCall(c, b, target.CreateTarget, target.CreateTargetParams{URL: "about:blank"})
	if err != nil {
		return "", err
	}
	var t *tab
	w.locked(func() {
		if t = w.tabOf(cdp.FrameID(created.TargetID)); t != nil {
			t.ours, t.unannounced = true, false
			t.manage()
		}
	})
	if t == nil {
		return "", errors.New("the browser closed the new tab at once")
	}
	// The renderer crashes if it has to navigate before it is set up.
	if _, err := do(c, t, t.session, page.GetFrameTree, cdp.Empty{}); err != nil {
		return "", err
	}
	if address != "" && address != "about:blank" {
		if err := t.navigate(c, navigation{URL: address}); err != nil && !errors.Is(err, errDialog) {
			send(b.cdpSession, target.CloseTarget, target.CloseTargetParams{TargetID: t.target})
			return "", err
		}
	}
	return t.id, nil
}

func (w *web) claim(c *call, ref tabRef) (string, error) {
	infos, err := w.listTabs(c, struct{}{})
	if err != nil {
		return "", err
	}
	infos = slices.DeleteFunc(infos, func(info tabInfo) bool {
		return info.ID != ref.ID && info.Provider != ref.ID && (ref.URL == nil || info.URL != *ref.URL)
	})
	//nolint:staticcheck // the vendor's wording
	if len(infos) == 0 {
		return "", errors.New("Tab not found in browser 1.")
	} else if len(infos) > 1 {
		return "", fmt.Errorf("Multiple tabs match the reference in browser 1: %s", jsonLine(infos))
	}
	t, err := w.tab(infos[0].ID)
	if err != nil {
		return "", err
	}
	if err := w.gate.allow(c, siteOf(infos[0].URL, "")); err != nil && !t.ours { // nothing is put into a user's page before that
		return "", err
	}
	w.locked(t.manage)
	return t.id, nil
}

type keptTabs struct {
	Keep []string `json:"keep"`
}

func (w *web) finalize(c *call, kept keptTabs) (err error) {
	for _, t := range w.allTabs() {
		if t.ours && !slices.Contains(kept.Keep, t.id) {
			err = errors.Join(err, t.close(c, aim{}))
		}
	}
	return err
}

func (w *web) requestAccess(c *call, ref tabRef) error {
	_, err := w.permit(c, *ref.URL)
	return err
}

func (w *web) visibility(_ *call, wanted struct{ Visible *bool }) (bool, error) {
	visible := !w.unseen()
	if wanted.Visible != nil && *wanted.Visible != visible {
		w.out.note("the browser's visibility is the user's setting, and stays: `headless` under [browser] in config.toml")
	}
	return visible, nil
}
