package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/chromedp/cdproto"
	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"
)

// web is the built-in runtime's browser surface. Each use first makes sure of a
// browser, so starting one and recovering from its death are one path.
type web struct {
	*builtin
	starting chan struct{} // a lock that a call can give up on

	mu        sync.Mutex // guards the rest, and the state of every tab and frame
	changed   beacon
	browser   *browser
	tabs      []*tab
	lastTab   int
	viewport  *size
	visits    []visit
	clipboard []clipboardEntry
	secrets   []string
	masker    *strings.Replacer // of the secrets; nil while there are none
	downloads map[string]*download
}

type browser struct {
	cdpSession
	process *browserProcess // nil for one that was attached to
	end     func()
}

type size struct {
	Width  float64 `json:"width"`
	Height float64 `json:"height"`
}

const browserTimeout = 30 * time.Second // for a start on a loaded machine

func newWeb(b *builtin) *web {
	return &web{builtin: b, starting: make(chan struct{}, 1), downloads: map[string]*download{}}
}

func (w *web) locked(f func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	f()
}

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

// ensure returns a live browser.
func (w *web) ensure(c *call) (*browser, error) {
	release, err := acquire(c, w.starting)
	if err != nil {
		return nil, err
	}
	defer release()
	var b *browser
	w.locked(func() { b = w.browser })
	if b != nil && !b.conn.gone() {
		return b, nil
	} else if b != nil {
		b.end()
	}
	if b, err = w.connect(c); err != nil {
		return nil, err
	}
	downloads := cdpbrowser.SetDownloadBehaviorParams{Behavior: "default", EventsEnabled: new(true)} // the user's own go on as ever
	if b.process != nil {
		downloads.Behavior, downloads.DownloadPath = "allowAndName", w.incoming()
	}
	send(b.cdpSession, cdpbrowser.SetDownloadBehavior, downloads)
	// Not tab by tab: one from a middle click starts its request before it can be set up.
	send(b.cdpSession, fetch.Enable, fetch.EnableParams{Patterns: []*fetch.RequestPattern{{URLPattern: "*", ResourceType: "Document"}}})
	_, err = browserCall(c, b, target.SetAutoAttach, autoAttach("page"))
	if errors.Is(err, errBrowserGone) && b.process != nil {
		b.end()
		return nil, launchFailure(b.process.cmd, b.process.stderr.String())
	}
	return b, err
}

// autoAttach holds each new target of these kinds until it has been set up.
func autoAttach(kinds ...string) target.SetAutoAttachParams {
	params := target.SetAutoAttachParams{AutoAttach: true, WaitForDebuggerOnStart: true, Flatten: new(true)}
	for _, kind := range kinds {
		params.Filter = append(params.Filter, target.Filter{{Type: kind}}...)
	}
	return params
}

func (w *web) connect(c *call) (_ *browser, err error) {
	b := &browser{}
	var transport chromedp.Transport
	if address := w.settings.Browser.CDPURL; address != "" {
		transport, err = dialBrowser(c, address)
	} else {
		b.process, transport, err = launchBrowser(w.settings)
	}
	if err != nil {
		return nil, err
	}
	b.conn = newCDPConn(transport)
	b.end = sync.OnceFunc(func() {
		var grace time.Duration
		if b.process != nil && b.process.profile.lock != nil {
			send(b.cdpSession, cdpbrowser.Close, cdp.Empty{})
			grace = 3 * time.Second
		}
		if b.process != nil {
			b.process.end(grace)
		}
		transport.Close()
		<-b.conn.closed
	})
	w.locked(func() { w.browser = b })
	go func() {
		b.conn.serve(func(m *cdproto.Message) { w.handle(b, m) })
		w.locked(func() { w.mourn(b) })
		b.end()
	}()
	return b, nil
}

// mourn closes the tabs of a browser that is gone.
func (w *web) mourn(b *browser) {
	for _, t := range slices.Clone(w.tabs) {
		if t.browser == b {
			w.out.note("the browser ended, and its tabs are lost; variables survived, and the next tab starts it again")
			t.forget(errBrowserGone)
		}
	}
}

// browserCall is for the browser itself, which has no script to hang on: one that
// does not answer is ended, so that the next call gets a new one.
func browserCall[P, R any](ctx context.Context, b *browser, command cdp.Command[P, R], params P) (result R, err error) {
	select {
	case m := <-send(b.cdpSession, command, params):
		return decodeReply[R](m)
	case <-b.conn.closed:
		return result, errBrowserGone
	case <-ctx.Done():
		return result, context.Cause(ctx)
	case <-time.After(browserTimeout):
		b.end()
		return result, errors.New("the browser does not answer, and was ended; the next call starts it again")
	}
}

// close ends a browser that the runtime started. In any other it closes only
// the tabs that it opened.
func (w *web) close() {
	var b *browser
	w.locked(func() { b = w.browser })
	if b == nil {
		return
	}
	if b.process == nil {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_ = w.finalize(&call{Context: ctx}, keptTabs{}) // the connection may be gone
	}
	b.end()
}

func (w *web) allTabs() []*tab {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.tabs)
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

// unseen reports whether the browser is one that no person looks at.
func (w *web) unseen() bool { return w.settings.Browser.Headless && w.settings.Browser.CDPURL == "" }

func (w *web) visibility(_ *call, wanted struct{ Visible *bool }) (bool, error) {
	visible := !w.unseen()
	if wanted.Visible != nil && *wanted.Visible != visible {
		w.out.note("the browser's visibility is the user's setting, and stays: `headless` under [browser] in config.toml")
	}
	return visible, nil
}

// linger ends a job that has acted: what its last action set off, such as a new
// tab, a download or an error, belongs in this reply and not the next.
func (w *web) linger(ctx context.Context, began time.Time) {
	c := &call{Context: ctx}
	w.settleActed(c)
	for _, t := range w.allTabs() {
		t.announce(c)
		w.locked(func() { t.announceChooser(began) })
	}
	w.settleActed(c) // a new tab may have turned into its opener's download
}

func (w *web) settleActed(c *call) {
	for _, t := range w.allTabs() {
		var acted bool
		w.locked(func() { acted = t.acted != nil })
		if !acted {
			continue
		}
		select {
		case t.turn <- struct{}{}:
			if err := t.settle(c); err != nil && !errors.Is(err, errDialog) && !errors.Is(err, errTabClosed) && c.Err() == nil {
				w.out.note(err.Error())
			}
			<-t.turn
		default: // an action that was not awaited is still at it
		}
	}
}

func (w *web) newTabID() string {
	w.lastTab++
	return strconv.Itoa(w.lastTab)
}
