package main

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/chromedp/cdproto"
	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	cdptarget "github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"
)

// A tabManager has the runtime's browser and its tabs.
// Each use first makes sure of a browser, so starting one and recovering from its death are one path.
type tabManager struct {
	settings builtinSettings
	gate     *gate
	out      *transcript
	starting actionQueue // lets one call at a time start a browser

	// mu guards the rest, and all that the browser's events change in any tab. Nobody waits while holding it.
	mu        sync.Mutex
	changed   broadcast // after every event
	browser   *browser
	tabs      []*tab
	lastTabID int
	workers   map[cdpSession]*worker
	viewport  *size // nil unless a script has set one
	visits    []visit
	clipboard []clipboardEntry
	downloads map[string]*download // those under way, by the browser's id
}

// A browser is a connection to one running browser.
type browser struct {
	session cdpSession
	process *browserProcess // nil for one that the runtime attached to
	// accounts has the origins that use HTTP authentication. The manager's mutex guards it.
	accounts map[string]*httpAccount
	// end closes the connection, and ends a browser that the runtime started. It may be called more than once.
	end func()
}

const (
	// browserLimit is how long the browser itself may take to answer. It allows for a start on a loaded machine.
	browserLimit = 30 * time.Second
)

func newTabManager(settings builtinSettings, g *gate, out *transcript) *tabManager {
	return &tabManager{
		settings:  settings,
		gate:      g,
		out:       out,
		workers:   map[cdpSession]*worker{},
		downloads: map[string]*download{},
	}
}

func (m *tabManager) withLock(f func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	f()
}

func (m *tabManager) currentBrowser() *browser {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.browser
}

// ensureBrowser returns a live browser.
func (m *tabManager) ensureBrowser(ctx context.Context) (*browser, error) {
	leave, err := m.starting.enter(ctx)
	if err != nil {
		return nil, err
	}
	defer leave()
	if old := m.currentBrowser(); old != nil {
		if !isClosed(old.session.conn.closed) {
			return old, nil
		}
		old.end()
	}

	b, err := m.connect(ctx)
	if err != nil {
		return nil, err
	}
	err = m.setUp(ctx, b)
	if errors.Is(err, errBrowserGone) && b.process != nil {
		b.end()
		return nil, launchFailure(b.process.cmd, b.process.stderr.String())
	}
	return b, err
}

func (m *tabManager) connect(ctx context.Context) (*browser, error) {
	b := &browser{accounts: map[string]*httpAccount{}}
	var transport chromedp.Transport
	var err error
	if address := m.settings.Browser.CDPURL; address != "" {
		transport, err = dialBrowser(ctx, address)
	} else {
		b.process, transport, err = launchBrowser(ctx, m.settings)
	}
	if err != nil {
		return nil, err
	}
	conn := newCDPConn(transport, m.settings.Browser.Trace)
	b.session = cdpSession{conn: conn}
	b.end = sync.OnceFunc(func() {
		b.endProcess()
		transport.Close()
		<-conn.closed
	})
	m.withLock(func() { m.browser = b })

	go func() {
		conn.serve(func(event *cdproto.Message) { m.handleEvent(b, event) })
		m.dropTabsOf(b)
		b.end()
	}()
	return b, nil
}

func (m *tabManager) setUp(ctx context.Context, b *browser) error {
	// In a user's own browser, downloads go where they always do.
	downloads := cdpbrowser.SetDownloadBehaviorParams{Behavior: "default", EventsEnabled: new(true)}
	if b.process != nil {
		downloads.Behavior = "allowAndName"
		downloads.DownloadPath = m.incomingDir()
	}
	cdpSend(b.session, cdpbrowser.SetDownloadBehavior, downloads)

	m.withLock(b.interceptLocked)

	_, err := callBrowser(ctx, b, cdptarget.SetAutoAttach, autoAttach("page", "shared_worker", "service_worker"))
	return err
}

// autoAttach holds each new target of these kinds until it has been set up.
func autoAttach(kinds ...string) cdptarget.SetAutoAttachParams {
	params := cdptarget.SetAutoAttachParams{AutoAttach: true, WaitForDebuggerOnStart: true, Flatten: new(true)}
	for _, kind := range kinds {
		params.Filter = append(params.Filter, cdptarget.Filter{{Type: kind}}...)
	}
	return params
}

func (b *browser) endProcess() {
	if b.process == nil {
		return
	}
	var grace time.Duration
	if b.process.profile.isKept() {
		b.process.profile.beginRelease()
		cdpSend(b.session, cdpbrowser.Close, cdp.Empty{})
		grace = saveProfileLimit
	}
	b.process.end(grace)
}

// dropTabsOf forgets the tabs of a browser that is gone.
func (m *tabManager) dropTabsOf(b *browser) {
	m.mu.Lock()
	defer m.mu.Unlock()
	maps.DeleteFunc(m.workers, func(s cdpSession, _ *worker) bool { return s.conn == b.session.conn })
	for _, t := range slices.Clone(m.tabs) {
		if t.browser == b {
			m.out.note("the browser ended, and its tabs are lost; variables survived, and the next tab starts it again")
			m.forgetLocked(t, errBrowserGone)
		}
	}
}

// callBrowser sends a command to the browser itself, which has no script to hang in.
// So one that does not answer is ended, and the next call gets a new one.
func callBrowser[P, R any](ctx context.Context, b *browser, command cdp.Command[P, R], params P) (result R, err error) {
	select {
	case reply := <-cdpSend(b.session, command, params):
		return decodeReply[R](reply)
	case <-b.session.conn.closed:
		return result, errBrowserGone
	case <-ctx.Done():
		return result, context.Cause(ctx)
	case <-time.After(browserLimit):
		b.end()
		return result, errors.New("the browser does not answer, and was ended; the next call starts it again")
	}
}

// close ends a browser that the runtime started. In any other it closes only the tabs that the runtime opened.
func (m *tabManager) close() {
	b := m.currentBrowser()
	if b == nil {
		return
	}
	if b.process == nil {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		for _, t := range m.ownTabs() {
			_ = m.closeTab(ctx, t) // the connection may be gone
		}
	}
	b.end()
}

// isUnseen reports whether the browser is one that no person looks at.
func (m *tabManager) isUnseen() bool {
	return m.settings.Browser.Headless && m.settings.Browser.CDPURL == ""
}
