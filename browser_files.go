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
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/page"
	"golang.org/x/sys/unix"
)

// Uploads and downloads each need an approval of their own.

type chooser struct {
	ID       string `json:"id"`
	Multiple bool   `json:"multiple"`

	opened time.Time
	frame  *frame
	node   cdp.BackendNodeID
}

func (t *tab) chooserOpened(e page.EventFileChooserOpened) {
	t.chooser = &chooser{newID(), e.Mode == "selectMultiple", time.Now(), t.frame(e.FrameID), e.BackendNodeID}
}

func (t *tab) waitForChooser(c *call, a aim) (found *chooser, err error) {
	err = t.until(c, a.timeout(waitLimit), func() bool {
		found = t.chooser
		return found != nil && found.opened.After(c.began)
	})
	if errors.Is(err, errWaitOver) {
		return nil, fmt.Errorf("no file chooser opened in tab %s; start waitForEvent before the click, or use setInputFiles", t.id)
	}
	return found, err
}

type uploadAction struct {
	aim
	ID    string   `json:"id,omitempty"`
	Files []string `json:"files,omitempty"`
	Count int      `json:"count"`
}

// uploadable returns real paths: the browser would take a missing file for an empty one.
func (t *tab) uploadable(files []string) ([]string, error) {
	paths := []string{}
	for _, file := range files {
		path := t.builtin.resolve(file)
		if info, err := os.Stat(path); err != nil {
			return nil, fmt.Errorf("cannot upload: %w", err)
		} else if !info.Mode().IsRegular() {
			return nil, fmt.Errorf("cannot upload %s: it is not a file", path)
		} else if err := unix.Access(path, unix.R_OK); err != nil {
			return nil, fmt.Errorf("cannot upload %s: %w", path, err)
		}
		paths = append(paths, realPath(path))
	}
	return paths, nil
}

func (t *tab) upload(c *call, to *chooser, files []string) error {
	paths, err := t.uploadable(files)
	if err != nil {
		return err
	} else if len(paths) > 1 && !to.Multiple {
		return errors.New("this file chooser takes only one file")
	}
	f, err := t.enter(c, to.frame)
	if err == nil && len(paths) > 0 {
		err = t.gate.transfer(c, kindUpload, f.site, paths...)
	}
	if err != nil {
		return err
	}
	// By a handle of the document that was approved, which no later one can inherit.
	group, release := objectGroup(f.agent)
	defer release()
	inputs, err := t.resolve(c, f.agent, group, []cdp.BackendNodeID{to.node})
	var now world
	if t.locked(func() { now = to.frame.agent }); err != nil || len(inputs) == 0 || now != f.agent {
		return cmp.Or(err, errors.New("the file input is no longer on the page"))
	}
	t.stir(f)
	if _, err = do(c, t, f.agent.session, dom.SetFileInputFiles, dom.SetFileInputFilesParams{Files: paths, ObjectID: inputs[0].ObjectID}); errors.Is(err, errDialog) {
		return nil
	}
	return err
}

func (t *tab) setFiles(c *call, a uploadAction) error {
	var open *chooser
	t.locked(func() { open = t.chooser })
	if open == nil || open.ID != a.ID {
		return errors.New("that file chooser is no longer open")
	}
	if err := t.upload(c, open, a.Files); err != nil {
		return err
	}
	t.locked(func() { t.chooser = nil })
	return nil
}

// setInputFiles takes a file input, or anything that opens a chooser when clicked.
func (t *tab) setInputFiles(c *call, a uploadAction) error {
	if len(a.Files) == 0 { // the browser would ignore an empty list
		_, _, err := change[any](c, t, a.aim, "clearFiles", justAim)
		return err
	} else if _, err := t.uploadable(a.Files); err != nil {
		return err
	}
	isInput, f, err := askAt[bool](c, t, a.aim, "collectFileInput", func(local aim) any { return uploadAction{aim: local, Count: len(a.Files)} })
	if err != nil {
		return err
	}
	if isInput {
		nodes, err := t.picked(c, f)
		if err != nil || len(nodes) == 0 {
			return cmp.Or(err, errors.New("the file input is no longer on the page"))
		}
		to := &chooser{Multiple: true, node: nodes[0]}
		t.locked(func() { to.frame = t.frame(f.id) })
		return t.upload(c, to, a.Files)
	}
	if err := t.click(c, clickAction{aim: a.aim}); err != nil {
		return err
	}
	opened, err := t.waitForChooser(c, aim{Timeout: new(milliseconds(a.timeout(locatorLimit)))})
	if err != nil {
		return errors.New("that is no file input; it was clicked, but opened no file chooser")
	}
	return t.setFiles(c, uploadAction{ID: opened.ID, Files: a.Files})
}

// announceChooser tells of a chooser that the job opened and left.
func (t *tab) announceChooser(since time.Time) {
	if t.chooser != nil && t.chooser.opened.After(since) {
		t.out.note(fmt.Sprintf("tab %s opened a file chooser; give it files with CUATAB.setInputFiles(index, paths) on what you clicked", t.id))
	}
}

// A download stays in the runtime's own folder until it is approved.
type download struct {
	Path string `json:"path"`
	Name string `json:"name"`

	began    time.Time
	awaited  bool
	claimed  bool
	finished chan cdpbrowser.EventDownloadProgress
	done     bool
	err      error
}

const downloadLimit = 120 * time.Second

func (w *web) incoming() string { return filepath.Join(w.settings.Dir, "incoming") }

func (w *web) downloadBegan(e cdpbrowser.EventDownloadWillBegin) {
	t := w.tabOf(e.FrameID)
	if t == nil || !t.managed {
		return
	}
	site := cmp.Or(t.frames[e.FrameID].site, siteOf(e.URL, ""))
	if t.documents == 0 && t.opener != nil { // the tab was opened only for this, and closes
		t.forDownload, t = true, t.opener
		t.acted, t.stirred = t.top, true
	} else {
		t.expected--
	}
	name := filepath.Base(filepath.Clean("/" + oneLine(e.SuggestedFilename)))
	d := &download{Name: cmp.Or(strings.Trim(name, "/"), "download"), began: time.Now(), awaited: true, finished: make(chan cdpbrowser.EventDownloadProgress, 1)}
	w.downloads[e.GUID], t.transfers = d, appendBounded(t.transfers, d)
	go func() {
		path, err := t.receive(d, e.GUID, site)
		w.locked(func() {
			d.Path, d.err, d.done, d.awaited = path, err, true, false
			delete(w.downloads, e.GUID)
			if err != nil {
				w.out.note(fmt.Sprintf("tab %s did not download %q: %v", t.id, d.Name, err))
			} else {
				w.out.note(fmt.Sprintf("tab %s downloaded %s", t.id, path))
			}
			w.changed.notify()
		})
	}()
}

func (w *web) downloadProgressed(e cdpbrowser.EventDownloadProgress) {
	if d := w.downloads[e.GUID]; d != nil && e.State != "inProgress" && len(d.finished) == 0 {
		d.finished <- e
	}
}

// receive asks for a download, waits for its end, and returns where it is.
func (t *tab) receive(d *download, guid, site string) (string, error) {
	received := filepath.Join(t.incoming(), guid)
	defer os.Remove(received)
	refusal := t.gate.transfer(context.Background(), kindDownload, site)
	if refusal != nil {
		send(t.browser.cdpSession, cdpbrowser.CancelDownload, cdpbrowser.CancelDownloadParams{GUID: guid})
	}
	select {
	case <-t.browser.conn.closed:
		return "", errBrowserGone
	case end := <-d.finished:
		switch {
		case refusal != nil && end.State == "completed" && t.browser.process == nil:
			return "", fmt.Errorf("%w, but the attached browser had already saved it as %s", refusal, end.FilePath)
		case refusal != nil:
			return "", refusal
		case end.State != "completed":
			return "", errors.New("the browser gave it up")
		case t.browser.process == nil:
			return end.FilePath, nil
		}
	}
	path := filepath.Join(t.settings.State.downloads(), newID(), d.Name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	return path, errors.Join(os.Chmod(received, 0o600), os.Rename(received, path))
}

func (t *tab) waitForDownload(c *call, a aim) (found *download, err error) {
	err = t.until(c, a.timeout(downloadLimit), func() bool {
		if i := slices.IndexFunc(t.transfers, func(d *download) bool { return !d.claimed && d.began.After(c.began) }); i >= 0 && found == nil {
			found, t.transfers[i].claimed = t.transfers[i], true
		}
		return found != nil && found.done
	})
	if errors.Is(err, errWaitOver) {
		return nil, fmt.Errorf("no download finished in tab %s in time; start waitForEvent before the click", t.id)
	} else if err != nil {
		return nil, err
	}
	return found, found.err
}

func (t *tab) downloadMedia(c *call, a aim) (string, error) {
	if _, _, err := change[any](c, t, a, "saveMedia", justAim); err != nil {
		return "", err
	}
	d, err := t.waitForDownload(c, a)
	if err != nil {
		return "", err
	}
	return d.Path, nil
}
