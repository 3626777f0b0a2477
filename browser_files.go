package main

import (
	"context"
	"slices"

	"github.com/chromedp/cdproto/fetch"
)

// The browser lets a file: page load any file as a script, a style or an image. So each such request is held.
// It may have a file that is granted, or one in the folder of the approved page. Links are resolved first.

// checkFileLocked decides on a request for a file that is not for a tab's top document. t is nil if it is not known.
func (m *tabManager) checkFileLocked(t *tab, r heldRequest) {
	pages := m.filePagesLocked(t)
	if t == nil && len(pages) == 0 {
		r.proceed() // it is for a frame in one of the user's own tabs
		return
	}
	go func() {
		site := r.Request.URL
		path, isLocal := pathOfFileURL(site)
		if isLocal {
			site = fileURL(realPath(path))
		}
		isBeside := func(page string) bool { return isBesidePage(path, page) }
		if isLocal && (slices.ContainsFunc(pages, isBeside) || m.gate.isGranted(context.Background(), site)) {
			r.proceed()
			return
		}
		if t != nil {
			site = shortLine(site, maxShownURL)
			t.notef("did not load %s, which is outside the granted folders; ask with %s, and reload",
				site, requestAccessCode(site))
		}
		refusal := fetch.FailRequestParams{RequestID: r.RequestID, ErrorReason: "AccessDenied"}
		cdpSend(r.session, fetch.FailRequest, refusal)
	}()
}

// filePagesLocked returns the paths of the approved file: pages that a tab is on or is loading. Nil means any tab.
func (m *tabManager) filePagesLocked(only *tab) []string {
	var pages []string
	for _, t := range m.tabs {
		if only != nil && t != only {
			continue
		}
		for _, site := range []string{t.frames.top.site, siteOf(t.navigation.destination, "")} {
			if path, isFile := pathOfFileURL(site); isFile && m.gate.remembers(site) {
				pages = append(pages, path)
			}
		}
	}
	return pages
}

// isBesidePage reports whether a file is in a page's folder or below it. A yes to one page does not open the home
// folder, or any folder above that.
func isBesidePage(path, page string) bool {
	folder := folderOf(realPath(page))
	return isBelow(path, folder) && !isBelow(expandHome("~"), folder)
}
