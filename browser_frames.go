package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	cdptarget "github.com/chromedp/cdproto/target"
)

// A frameTree has a tab's frames. The manager's mutex guards it, but for top, which never changes.
type frameTree struct {
	tab      *tab
	top      *frame
	byID     map[cdp.FrameID]*frame
	sessions []cdpSession // the tab's own, and then those of frames in other processes
	// openerSite is the site of the page that opened the tab. A blank top document counts as that site's.
	openerSite string
	makers     map[madeAddress]string // the site that asked for each address that names none
}

// A frame is a place for a document. Its fields but id change whenever it gets another.
type frame struct {
	id     cdp.FrameID
	parent *frame
	url    string
	site   string // whose approval its document needs

	isErrorPage bool               // the browser shows a page of its own in place of url
	isReloading bool               // the latest navigation that it began is a reload
	request     *navigationRequest // nil unless a page has asked for its next document

	main     world // the page's own
	isolated world // cuad's, which the page cannot reach
	// attaching is set while a frame in another process is being set up. It may have loaded before it has worlds.
	attaching bool

	reported *reportedNodes // what the isolated world has been told of the document
	walk     *documentWalk  // the document's last walk, which the operation whose turn it is owns
}

// A world is one of a document's JavaScript contexts.
// Commands name it by its unique id, so none can land in a later document that was never approved.
type world struct {
	session cdpSession
	id      runtime.ExecutionContextID
	unique  string
}

func (w world) exists() bool { return w.unique != "" }

func (w world) is(s cdpSession, id runtime.ExecutionContextID) bool {
	return w.session == s && w.id == id
}

const isolatedWorldName = "cuad"

// instrument sets up a tab's session, or that of a frame in another process. It does not wait.
func (ft *frameTree) instrument(s cdpSession) {
	cdpSend(s, page.Enable, page.EnableParams{})
	s.post(page.GetFrameTree.Method, cdp.Empty{}, func(reply *cdproto.Message) {
		if existing, err := decodeReply[page.GetFrameTreeResult](reply); err == nil {
			ft.tab.withLock(func() { ft.addExistingLocked(existing.FrameTree) })
		}
	})
	cdpSend(s, runtime.Enable, cdp.Empty{})
	addBindings(s)
	cdpSend(s, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{
		Source:         mainWorldScript(),
		RunImmediately: new(true),
	})
	cdpSend(s, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{
		Source:         isolatedScript(),
		WorldName:      isolatedWorldName,
		RunImmediately: new(true),
	})
	cdpSend(s, network.Enable, withoutBodies())
	cdpSend(s, page.SetInterceptFileChooserDialog, page.SetInterceptFileChooserDialogParams{Enabled: true})
	// The browser holds workers whether or not they are asked for, and only who attaches to one can let it go.
	cdpSend(s, cdptarget.SetAutoAttach, autoAttach("iframe", "worker", "worklet"))
}

// childAttachedLocked sets up a worker, or a frame in another process, and lets it run.
func (ft *frameTree) childAttachedLocked(s cdpSession, child *cdptarget.Info) {
	f := ft.byID[cdp.FrameID(child.TargetID)]
	if isWorker(child) {
		// A worker from a blob or a data: address is its maker's.
		site := siteOf(child.URL, ft.siteLocked(child.ParentFrameID))
		ft.tab.manager.addWorkerLocked(&worker{session: s, site: site, tab: ft.tab})
	}
	if child.Type == "iframe" {
		ft.sessions = append(ft.sessions, s)
		ft.instrument(s)
		if f != nil {
			f.attaching = true
		}
	}
	s.post(runtime.RunIfWaitingForDebugger.Method, cdp.Empty{}, func(*cdproto.Message) {
		if f == nil {
			return
		}
		ft.tab.withLock(func() {
			f.attaching = false
			ft.tab.manager.changed.notifyLocked()
		})
	})
}

func (ft *frameTree) addExistingLocked(existing *page.FrameTree) {
	if ft.getLocked(existing.Frame.ID).url == "" {
		ft.commitLocked(existing.Frame)
		if existing.Frame.ID == ft.top.id {
			ft.tab.navigation.checkArrivalLocked() // a tab from a middle click may have loaded before it was set up
		}
	}
	for _, child := range existing.ChildFrames {
		ft.addExistingLocked(child)
	}
}

// getLocked returns a frame, which it adds if it is not known yet.
func (ft *frameTree) getLocked(id cdp.FrameID) *frame {
	if ft.byID[id] == nil {
		ft.byID[id] = &frame{id: id}
	}
	return ft.byID[id]
}

// siteLocked returns a frame's site, or the top frame's if that frame is not known.
func (ft *frameTree) siteLocked(id cdp.FrameID) string { return cmp.Or(ft.byID[id], ft.top).site }

func (ft *frameTree) childrenLocked(parent *frame) []*frame {
	var children []*frame
	for _, f := range ft.byID {
		if f.parent != nil && f.parent.id == parent.id {
			children = append(children, f)
		}
	}
	return children
}

// withWorldLocked returns the frame that has a world with an id, or nil.
func (ft *frameTree) withWorldLocked(s cdpSession, id runtime.ExecutionContextID) *frame {
	for _, f := range ft.byID {
		if f.main.is(s, id) || f.isolated.is(s, id) {
			return f
		}
	}
	return nil
}

func (ft *frameTree) handlePageEventLocked(from cdpSession, event *cdproto.Message) {
	onEvent(event, page.FrameRequestedNavigation, func(e page.EventFrameRequestedNavigation) {
		ft.requestedLocked(from, e)
	})
	onEvent(event, page.FrameAttached, func(e page.EventFrameAttached) {
		f := ft.getLocked(e.FrameID)
		f.parent = ft.getLocked(e.ParentFrameID)
		if f.url == "" {
			f.site = f.parent.site
		}
	})
	onEvent(event, page.FrameDetached, func(e page.EventFrameDetached) {
		// In a swap the frame only moves to another process.
		if f := ft.byID[e.FrameID]; f != nil && e.Reason != "swap" {
			ft.dropLocked(f)
		}
	})
}

// commitLocked records that a frame has a new document.
func (ft *frameTree) commitLocked(about *cdp.Frame) {
	f := ft.getLocked(about.ID)
	if about.ParentID != "" {
		f.parent = ft.getLocked(about.ParentID)
	}
	f.url = cmp.Or(about.UnreachableURL, about.URL+about.URLFragment)
	f.site = ft.siteOfDocumentLocked(f, about)
	f.isErrorPage = about.UnreachableURL != "" || strings.HasPrefix(about.URL, "chrome-error:")
	if about.URL != "" {
		f.request = nil
	}
}

func (ft *frameTree) dropLocked(f *frame) {
	delete(ft.byID, f.id)
	ft.tab.network.forgetLocked(func(r *webRequest) bool { return r.frame == f.id })
	ft.dropChildrenLocked(f)
}

func (ft *frameTree) dropChildrenLocked(f *frame) {
	for _, child := range ft.childrenLocked(f) {
		ft.dropLocked(child)
	}
}

func (ft *frameTree) dropSessionLocked(s cdpSession) {
	ft.sessions = slices.DeleteFunc(ft.sessions, func(other cdpSession) bool { return other == s })
	ft.dropWorldsLocked(func(w world) bool { return w.session == s })
}

func (ft *frameTree) handleRuntimeEventLocked(from cdpSession, event *cdproto.Message) {
	onEvent(event, runtime.ExecutionContextCreated, func(e runtime.EventExecutionContextCreated) {
		ft.worldCreatedLocked(from, e.Context)
	})
	onEvent(event, runtime.ExecutionContextDestroyed, func(e runtime.EventExecutionContextDestroyed) {
		ft.dropWorldsLocked(func(w world) bool { return w.unique == e.ExecutionContextUniqueID })
	})
	onEvent(event, runtime.ExecutionContextsCleared, func(runtime.EventExecutionContextsCleared) {
		ft.dropWorldsLocked(func(w world) bool { return w.session == from })
	})
}

func (ft *frameTree) worldCreatedLocked(s cdpSession, created *runtime.ExecutionContextDescription) {
	var about struct {
		Frame  cdp.FrameID `json:"frameId"`
		IsMain bool        `json:"isDefault"`
	}
	if decodeCDP(created.AuxData, &about) != nil || about.Frame == "" {
		return // it is no document's
	}
	f := ft.getLocked(about.Frame)
	w := world{s, created.ID, created.UniqueID}
	switch {
	case about.IsMain:
		f.main = w
		f.adoptOrigin(created.Origin)
	case created.Name == isolatedWorldName:
		f.isolated = w
		f.reported = &reportedNodes{}
		f.walk = &documentWalk{}
	}
}

func (ft *frameTree) dropWorldsLocked(isGone func(world) bool) {
	for _, f := range ft.byID {
		if isGone(f.main) {
			f.main = world{}
		}
		if isGone(f.isolated) {
			f.isolated = world{}
		}
	}
}

// A document is what one frame held at the moment when it was entered. Its site is approved.
// Commands for it fail once it has been replaced.
type document struct {
	tab    *tab
	frame  *frame
	parent *frame // nil for the top document

	url      string
	site     string
	main     world
	isolated world
	reported *reportedNodes
	walk     *documentWalk
}

// worldLimit is how long a document may take to get its worlds.
const worldLimit = 2 * time.Second

// enter returns a frame's document, if that may be used.
// A person may be asked for the top frame's site. Any other frame's has to be approved already.
func (ft *frameTree) enter(ctx context.Context, f *frame) (*document, error) {
	t := ft.tab
	var d document
	var obstacle, refusal error
	err := t.waitUntil(ctx, worldLimit, func() bool {
		d = document{t, f, f.parent, f.url, f.site, f.main, f.isolated, f.reported, f.walk}
		obstacle = t.obstacleLocked()
		refusal = f.checkActionLocked(t)
		isRemoved := ft.byID[f.id] == nil
		return obstacle != nil || isRemoved || d.main.exists() && d.isolated.exists()
	})
	switch {
	case obstacle != nil:
		return nil, obstacle
	case errors.Is(err, errTimedOut), err == nil && !d.isolated.exists():
		return nil, temporaryRefusal("its document is not there")
	case err != nil:
		return nil, err
	case f == ft.top:
		if err := t.gate.allowSite(ctx, d.site); err != nil {
			return nil, err
		}
	case d.site == unknownMaker:
		return nil, errors.New("that is in a frame with " + unknownMakerHelp)
	case !t.gate.isGranted(ctx, d.site):
		return nil, fmt.Errorf("that is in a frame of %s, which is not approved; ask with: %s",
			d.site, requestAccessCode(d.site))
	}
	if c, isCall := ctx.(*call); isCall && c.op.effect == acts && refusal != nil {
		return nil, refusal
	}
	return &d, nil
}

func requestAccessCode(site string) string { return fmt.Sprintf("await cua.requestAccess(%q)", site) }
