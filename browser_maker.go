package main

import (
	"cmp"
	"crypto/sha256"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
)

// A document whose address names no site, such as a data: one, belongs to whoever navigated its frame there.
// The browser tells only which process asked. So of the frames there that could have, an unapproved one is blamed.

// unknownMaker stands for the site of a document that nobody was seen to ask for. It cannot be approved.
const unknownMaker = "a document of unknown origin"

const unknownMakerHelp = unknownMaker + ", which cuad does not read; reload() the tab to have it made again"

// A madeAddress identifies an address that names no site. It is a hash, since a data: address can be huge.
type madeAddress [sha256.Size]byte

// madeAddressOf tells blank pages apart by their frame. Any other such address always has the same content.
func madeAddressOf(f *frame, address string) madeAddress {
	address, _, _ = strings.Cut(address, "#")
	if strings.HasPrefix(address, "about:") {
		address += " " + string(f.id)
	}
	return sha256.Sum256([]byte(address))
}

// A navigationRequest is a page's wish to navigate a frame, until the frame has its next document.
type navigationRequest struct {
	by string // the site that asked
	to string // the site that it asked for
}

// requestedLocked records who has asked to navigate a frame.
func (ft *frameTree) requestedLocked(from cdpSession, e page.EventFrameRequestedNavigation) {
	f := ft.getLocked(e.FrameID)
	by := ft.requesterLocked(from, f)
	if e.Reason == "initialFrameNavigation" && f.parent != nil {
		by = f.parent.site
	}
	if e.Disposition == "currentTab" {
		f.request = &navigationRequest{by: by, to: siteOf(e.URL, by)}
	}
	if siteOf(e.URL, unknownMaker) == unknownMaker {
		ft.recordMakerLocked(f, e.URL, by)
	}
}

// recordMakerLocked keeps the maker for as long as the tab lasts, since history may bring the document back.
func (ft *frameTree) recordMakerLocked(f *frame, address, site string) {
	if len(ft.makers) >= keptEntries {
		clear(ft.makers)
	}
	ft.makers[madeAddressOf(f, address)] = site
}

// requesterLocked returns the site in a process that has navigated a frame.
// As a rule only the frame itself and its ancestors may do that.
func (ft *frameTree) requesterLocked(from cdpSession, f *frame) string {
	isElsewhere := func(other *frame) bool { return other.main.exists() && other.main.session != from }
	suspects := slices.DeleteFunc(f.withAncestors(), isElsewhere)
	if len(suspects) == 0 {
		for _, other := range ft.byID {
			if other.main.session == from {
				suspects = append(suspects, other)
			}
		}
	}
	return ft.leastTrustedLocked(suspects)
}

func (f *frame) withAncestors() []*frame {
	var chain []*frame
	for ; f != nil; f = f.parent {
		chain = append(chain, f)
	}
	return chain
}

func (ft *frameTree) leastTrustedLocked(suspects []*frame) string {
	if len(suspects) == 0 {
		return unknownMaker
	}
	at := slices.IndexFunc(suspects, func(f *frame) bool { return !ft.tab.gate.remembers(f.site) })
	return suspects[max(at, 0)].site
}

// siteOfDocumentLocked says whose approval a frame's new document needs.
func (ft *frameTree) siteOfDocumentLocked(f *frame, about *cdp.Frame) string {
	if failed := siteOf(about.UnreachableURL, ""); isSite(failed) {
		return failed // an error page names the address that it stands for
	}
	if site := siteOf(about.URL, unknownMaker); site != unknownMaker {
		return site
	}
	maker, isKnown := ft.makers[madeAddressOf(f, about.URL)]
	switch {
	case f == ft.top && strings.HasPrefix(about.URL, "data:"):
		return "" // no page may take a tab there
	case strings.HasPrefix(about.URL, "about:srcdoc") && f.parent != nil:
		return f.parent.site
	case isKnown:
		return maker
	case f == ft.top && ft.openerSite != "":
		return ft.openerSite
	case about.URL == "" || strings.HasPrefix(about.URL, "about:"):
		return ft.leastTrustedLocked(f.withAncestors())
	}
	return unknownMaker
}

// adoptOrigin takes the browser's word for whose a blank document is. It has the origin of whoever can write in it.
func (f *frame) adoptOrigin(origin string) {
	if site := originOf(origin); site != "" && strings.HasPrefix(cmp.Or(f.url, blankPage), "about:") {
		f.site = site
	}
}

// downloaderLocked returns the site that has started a download in a frame.
func (ft *frameTree) downloaderLocked(id cdp.FrameID) string {
	f := cmp.Or(ft.byID[id], ft.top)
	request := f.request
	f.request = nil
	switch {
	case request == nil || !ft.tab.gate.remembers(f.site):
		return f.site
	case f != ft.top && ft.tab.gate.remembers(request.by):
		return request.to // a page that embeds another site does not answer for what that site sends
	}
	return request.by
}
