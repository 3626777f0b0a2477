package main

import (
	"context"
	"slices"
	"time"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/inspector"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	cdptarget "github.com/chromedp/cdproto/target"
)

// A worker's requests count as its page's. A shared worker or a service worker belongs to each tab of its site.

// A worker is a script's own thread. The manager's mutex guards it.
type worker struct {
	session cdpSession
	site    string
	tab     *tab // nil if tabs share it

	// isRunning is set once its script has loaded. To evaluate anything before that crashes its process.
	isRunning bool
	isBusy    bool // it is starting, or has yet to come to the last task that it was given
	isSlow    bool // it has been busy for longer than workerLimit
}

// workerLimit is how long a worker gets to come to its messages. One that computes for longer is not waited for.
const workerLimit = 500 * time.Millisecond

func isWorker(target *cdptarget.Info) bool {
	return slices.Contains([]string{"worker", "shared_worker", "service_worker"}, target.Type)
}

// addWorkerLocked sets up a worker that is held at its start.
func (m *tabManager) addWorkerLocked(w *worker) {
	m.workers[w.session] = w
	w.isBusy = true
	cdpSend(w.session, network.Enable, withoutBodies())
	if w.tab != nil {
		cdpSend(w.session, cdptarget.SetAutoAttach, autoAttach("worker"))
	}
}

// sharedWorkerAttachedLocked lets a worker that belongs to no one tab run. It follows only those of approved sites.
func (m *tabManager) sharedWorkerAttachedLocked(b *browser, e cdptarget.EventAttachedToTarget) {
	w := &worker{session: cdpSession{b.session.conn, e.SessionID}, site: siteOf(e.TargetInfo.URL, "")}
	isFollowed := b.process != nil || m.gate.remembers(w.site)
	if isFollowed {
		m.addWorkerLocked(w)
	}
	cdpSend(w.session, runtime.RunIfWaitingForDebugger, cdp.Empty{})
	if !isFollowed {
		cdpSend(b.session, cdptarget.DetachFromTarget, cdptarget.DetachFromTargetParams{SessionID: e.SessionID})
	}
}

func (w *worker) servesLocked(t *tab) bool {
	return w.tab == t || w.tab == nil && t.managed && w.site == t.frames.top.site
}

func (m *tabManager) handleWorkerEventLocked(w *worker, event *cdproto.Message) {
	onEvent(event, cdptarget.AttachedToTarget, func(e cdptarget.EventAttachedToTarget) {
		nested := &worker{session: cdpSession{w.session.conn, e.SessionID}, site: w.site, tab: w.tab}
		m.addWorkerLocked(nested)
		cdpSend(nested.session, runtime.RunIfWaitingForDebugger, cdp.Empty{})
	})
	onEvent(event, inspector.WorkerScriptLoaded, func(inspector.EventWorkerScriptLoaded) {
		w.isRunning = true
		m.queueTaskLocked(w)
	})
	// These two say that a service worker has gone to sleep, and that it is held again as it wakes.
	onEvent(event, inspector.TargetCrashed, func(inspector.EventTargetCrashed) { w.isRunning = false })
	onEvent(event, inspector.TargetReloadedAfterCrash, func(inspector.EventTargetReloadedAfterCrash) {
		cdpSend(w.session, runtime.RunIfWaitingForDebugger, cdp.Empty{})
	})
	for _, t := range m.tabs {
		if w.servesLocked(t) {
			t.network.handleEventLocked(w, event)
		}
	}
}

func (m *tabManager) dropWorkerLocked(s cdpSession) {
	w := m.workers[s]
	if w == nil {
		return
	}
	delete(m.workers, s)
	w.isBusy = false
	for _, t := range m.tabs {
		t.network.forgetLocked(func(r *webRequest) bool { return r.worker == w })
	}
}

// waitForWorkers waits until a tab's workers have come to the messages that they had, and begun their requests.
func (t *tab) waitForWorkers(ctx context.Context) {
	var asked []*worker
	t.withLock(func() {
		for _, w := range t.manager.workers {
			if !w.servesLocked(t) || w.isSlow || !t.gate.remembers(w.site) {
				continue
			}
			asked = append(asked, w)
			if w.isRunning && !w.isBusy {
				t.manager.queueTaskLocked(w)
			}
		}
	})
	isBusy := func(w *worker) bool { return w.isBusy }
	if t.waitUntil(ctx, workerLimit, func() bool { return !slices.ContainsFunc(asked, isBusy) }) == nil {
		return
	}
	t.withLock(func() {
		for _, w := range asked {
			w.isSlow = w.isBusy
		}
	})
}

func (m *tabManager) queueTaskLocked(w *worker) {
	w.isBusy = true
	task := runtime.EvaluateParams{Expression: "new Promise((done) => setTimeout(done))", AwaitPromise: new(true)}
	w.session.post(runtime.Evaluate.Method, task, func(*cdproto.Message) {
		m.withLock(func() {
			w.isBusy = false
			w.isSlow = false
			m.changed.notifyLocked()
		})
	})
}
