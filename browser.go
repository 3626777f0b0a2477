package main

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/chromedp/cdproto"
	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"
)

// web is the built-in runtime's browser surface. Each use first makes sure of a
// browser, so starting one and recovering from its death are one path.
type web struct {
	*builtin
	starting chan struct{} // a lock that a call can give up on

	mu        sync.Mutex // guards the rest, and the state of every tab and frame
	changed   broadcast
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

// unseen reports whether the browser is one that no person looks at.
func (w *web) unseen() bool { return w.settings.Browser.Headless && w.settings.Browser.CDPURL == "" }

func (w *web) newTabID() string {
	w.lastTab++
	return strconv.Itoa(w.lastTab)
}
