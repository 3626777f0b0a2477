package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	cdpbrowser "github.com/chromedp/cdproto/browser"
)

// Each download needs an approval of its own. Until it has that, the file stays in the runtime's own folder.

// A downloadInfo is what a script knows of a finished download.
type downloadInfo struct {
	Path string `json:"path"`
	Name string `json:"name"`
}

// A download is one file on its way. The manager's mutex guards the fields that change.
type download struct {
	id    string // the browser's
	site  string // whose approval it needs
	began time.Time
	ended chan cdpbrowser.EventDownloadProgress

	info    downloadInfo
	awaited bool // settling waits for it
	// claimedBy has the jobs in which a wait has taken it. A wait that a failed job left takes none from the retry.
	claimedBy []*scriptScope
	decided   bool // its approval was given or refused
	refusal   error
	done      bool
	err       error
}

// A downloadList has a tab's latest downloads. The manager's mutex guards it.
type downloadList struct {
	tab    *tab
	latest []*download
	// expected counts those that the page has asked for, and that have yet to begin.
	// The browser reports a download only once its first bytes are there.
	expected int
	// actor is the running job, once that has acted in the tab.
	actor *scriptScope
}

const usualDownloadLimit = 120 * time.Second

func (m *tabManager) incomingDir() string { return incomingDir(m.settings.Dir) }

func (m *tabManager) downloadBeganLocked(e cdpbrowser.EventDownloadWillBegin) {
	t := m.tabOfFrameLocked(e.FrameID)
	if t == nil || !t.managed {
		return
	}
	name := strings.Trim(filepath.Base(filepath.Clean("/"+oneLine(e.SuggestedFilename))), "/")
	d := &download{
		id:      e.GUID,
		site:    cmp.Or(t.frames.downloaderLocked(e.FrameID), siteOf(e.URL, "")),
		began:   time.Now(),
		ended:   make(chan cdpbrowser.EventDownloadProgress, 1),
		info:    downloadInfo{Name: cmp.Or(name, "download")},
		awaited: true,
	}
	if t.navigation.documents == 0 && t.opener != nil {
		// The tab was opened only for this, and is about to close.
		t.onlyDownloaded = true
		t = t.opener
		t.activity.actedOn = t.frames.top
		t.activity.dirty = true
	} else {
		t.downloads.expected--
	}
	// What a frame of an unapproved site downloads is no action's doing.
	if t.downloads.actor != nil && m.gate.remembers(d.site) {
		t.downloads.actor.downloads = append(t.downloads.actor.downloads, d)
	}
	m.downloads[d.id] = d
	t.downloads.latest = appendBounded(t.downloads.latest, d, keptEntries)
	go t.downloads.follow(d)
}

func (m *tabManager) downloadProgressedLocked(e cdpbrowser.EventDownloadProgress) {
	if d := m.downloads[e.GUID]; d != nil && e.State != "inProgress" && len(d.ended) == 0 {
		d.ended <- e
	}
}

// follow sees a download through to its end, and tells how that went.
func (l *downloadList) follow(d *download) {
	t := l.tab
	var path string
	err := recovering("a download", func() (err error) {
		path, err = l.receive(d)
		return err
	})
	t.withLock(func() {
		d.info.Path = path
		d.err = err
		d.done = true
		d.awaited = false
		delete(t.manager.downloads, d.id)
		switch {
		case d.refusal != nil && !t.gate.remembers(d.site): // the name is that site's words
			t.noteAs(lostDownloadNote, "did not download a file: %v", err)
		case err != nil:
			t.noteAs(lostDownloadNote, "did not download %q: %v", d.info.Name, err)
		default:
			t.noteAs(downloadNote, "downloaded %s", path)
		}
		t.manager.changed.notifyLocked()
	})
}

// receive asks for a download's approval, waits for its end, and returns where the file is.
func (l *downloadList) receive(d *download) (string, error) {
	m, b := l.tab.manager, l.tab.browser
	incoming := filepath.Join(m.incomingDir(), d.id)
	defer os.Remove(incoming)
	refusal := m.gate.allowDownload(context.Background(), d.site)
	m.withLock(func() {
		d.decided = true
		d.refusal = refusal
		m.changed.notifyLocked()
	})
	if refusal != nil {
		cdpSend(b.session, cdpbrowser.CancelDownload, cdpbrowser.CancelDownloadParams{GUID: d.id})
	}

	var end cdpbrowser.EventDownloadProgress
	select {
	case end = <-d.ended:
	case <-b.session.conn.closed:
		return "", errBrowserGone
	}
	isComplete := end.State == "completed"
	isAttached := b.process == nil
	switch {
	case refusal != nil && isComplete && isAttached:
		return "", fmt.Errorf("%w, but the attached browser had already saved it as %s", refusal, end.FilePath)
	case refusal != nil:
		return "", refusal
	case !isComplete:
		return "", errors.New("the browser gave it up")
	case isAttached:
		return end.FilePath, nil
	}

	path := filepath.Join(m.settings.State.downloads(), newID(), shortFileName(d.info.Name))
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	return path, errors.Join(os.Chmod(incoming, 0o600), os.Rename(incoming, path))
}

// shortFileName cuts a name to what file systems take, and keeps its extension.
func shortFileName(name string) string {
	const maxName, maxExtension = 255, 20 // in bytes
	if len(name) <= maxName {
		return name
	}
	extension := filepath.Ext(name)
	if len(extension) > maxExtension {
		extension = ""
	}
	if strings.HasSuffix(name, ".tar"+extension) {
		extension = ".tar" + extension
	}
	return truncate(name, maxName-len(extension)) + extension
}

func (l *downloadList) isAwaitingLocked() bool {
	return l.expected > 0 || slices.ContainsFunc(l.latest, func(d *download) bool { return d.awaited })
}

func (l *downloadList) stopAwaitingLocked() {
	for _, d := range l.latest {
		d.awaited = false
	}
	l.expected = 0
}

// waitForNext returns the first download that began after the call did, once it has ended.
func (l *downloadList) waitForNext(c *call) (downloadInfo, error) {
	var found *download
	err := l.tab.waitUntil(c, c.timeoutOr(usualDownloadLimit), func() bool {
		for _, d := range l.latest {
			if found == nil && !slices.Contains(d.claimedBy, c.owner) && d.began.After(c.began) {
				found = d
				d.claimedBy = append(d.claimedBy, c.owner)
			}
		}
		return found != nil && found.done
	})
	if errors.Is(err, errTimedOut) {
		err = fmt.Errorf("no download finished in tab %s in time; start waitForEvent before the click", l.tab.id)
	}
	if err != nil {
		return downloadInfo{}, err
	}
	return found.info, found.err
}

func downloadPath(_ *call, self reference, _ none) (promisedText, error) {
	return promisedText(self.Download.Path), nil
}

func downloadName(_ *call, self reference, _ none) (string, error) { return self.Download.Name, nil }

const saveMediaRequest pageRequest[target, none] = "saveMedia"

func downloadMedia(c *call, t *tab, _ none) (string, error) {
	if _, _, err := saveMediaRequest.actAt(c, t, c.target, targetOnly); err != nil {
		return "", err
	}
	info, err := t.downloads.waitForNext(c)
	return info.Path, err
}
