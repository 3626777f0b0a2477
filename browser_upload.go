package main

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/page"
	"golang.org/x/sys/unix"
)

// Each upload needs an approval of its own.

// A chooserInfo is what a script knows of a file chooser.
type chooserInfo struct {
	ID       string `json:"id"`
	Multiple bool   `json:"multiple"`
}

// A fileChooser is a file input that is waiting for files. The browser shows no window for it.
type fileChooser struct {
	info   chooserInfo
	opened time.Time
	frame  *frame
	input  cdp.BackendNodeID
}

func newFileChooser(e page.EventFileChooserOpened, f *frame) *fileChooser {
	info := chooserInfo{ID: newID(), Multiple: e.Mode == "selectMultiple"}
	return &fileChooser{info: info, opened: time.Now(), frame: f, input: e.BackendNodeID}
}

// isRefused reports whether it is a picker of the File System Access API, which the browser has cancelled at once.
// The picker that opens files is not among them, since embed/js/main-world/ puts a file input in its place.
func (chooser *fileChooser) isRefused() bool { return chooser.input == 0 }

var (
	errInputGone     = errors.New("the file input is no longer on the page")
	errPickerRefused = errors.New("asked for a folder, or for a file to save to, and that kind of picker cannot be " +
		"answered, so it was cancelled; use the page's download or its upload of single files, if it has one")
)

// waitForChooser returns a chooser that opened after the call began.
func waitForChooser(c *call, t *tab, limit time.Duration) (found *fileChooser, err error) {
	err = t.waitUntil(c, limit, func() bool {
		found = t.chooser
		return found != nil && found.opened.After(c.began)
	})
	if err == nil && found.isRefused() {
		return nil, fmt.Errorf("tab %s %w", t.id, errPickerRefused)
	}
	return found, err
}

func chooserIsMultiple(_ *call, self reference, _ none) (bool, error) {
	return self.Chooser.Multiple, nil
}

type filesArguments struct {
	Files []string `json:"files"`
}

// realPaths checks each file, since the browser would take a missing one for an empty one.
func (a filesArguments) realPaths(b *builtin) ([]string, error) {
	paths := []string{}
	for _, file := range a.Files {
		path := b.resolvePath(file)
		info, err := os.Stat(path)
		if err != nil {
			return nil, fmt.Errorf("cannot upload: %w", err)
		}
		if !info.Mode().IsRegular() {
			return nil, fmt.Errorf("cannot upload %s: it is not a file", path)
		}
		if err := unix.Access(path, unix.R_OK); err != nil {
			return nil, fmt.Errorf("cannot upload %s: %w", path, err)
		}
		paths = append(paths, realPath(path))
	}
	return paths, nil
}

func setChooserFiles(c *call, t *tab, a filesArguments) error {
	var open *fileChooser
	t.withLock(func() { open = t.chooser })
	if open == nil || open.info.ID != c.self.Chooser.ID {
		return errors.New("that file chooser is no longer open")
	}
	paths, err := a.realPaths(c.runtime)
	if err != nil {
		return err
	}
	return open.setFiles(c, t, paths)
}

func (chooser *fileChooser) setFiles(c *call, t *tab, paths []string) error {
	if len(paths) > 1 && !chooser.info.Multiple {
		return errors.New("this file chooser takes only one file")
	}
	d, err := t.frames.enter(c, chooser.frame)
	if err != nil {
		return err
	}
	if err := d.upload(c, chooser.input, paths); err != nil {
		return err
	}
	t.withLock(func() {
		if t.chooser == chooser {
			t.chooser = nil
		}
	})
	return nil
}

func (d *document) upload(c *call, fileInput cdp.BackendNodeID, paths []string) error {
	t := d.tab
	if len(paths) > 0 {
		if err := t.gate.allowUpload(c, d.site, paths); err != nil {
			return err
		}
	}
	// The files go to a handle in the document that was approved, which no later document can inherit.
	inputs, release, err := d.resolveNodes(c, d.isolated, []cdp.BackendNodeID{fileInput})
	if err != nil {
		return err
	}
	defer release()
	var isReplaced bool
	t.withLock(func() { isReplaced = d.frame.isolated != d.isolated })
	if len(inputs) == 0 || isReplaced {
		return errInputGone
	}

	t.activity.markActedOn(d.frame)
	params := dom.SetFileInputFilesParams{Files: paths, ObjectID: inputs[0].ObjectID}
	_, err = cdpCall(c, t, d.isolated.session, dom.SetFileInputFiles, params)
	if errors.Is(err, errDialog) {
		return nil
	}
	return err
}

type fileInputArguments struct {
	target
	Count int `json:"count"`
}

const (
	clearFilesRequest pageRequest[target, none] = "clearFiles"
	// collectFileInputRequest returns false for an element that is no file input.
	collectFileInputRequest pageRequest[fileInputArguments, bool] = "collectFileInput"
)

// setInputFiles takes a file input, anything that opens a file chooser when it is clicked, or a zone for drops.
func setInputFiles(c *call, t *tab, a filesArguments) error {
	if len(a.Files) == 0 {
		// The browser would ignore an empty list.
		_, _, err := clearFilesRequest.actAt(c, t, c.target, targetOnly)
		return err
	}
	paths, err := a.realPaths(c.runtime)
	if err != nil {
		return err
	}
	isInput, d, err := collectFileInputRequest.queryAt(c, t, c.target, func(local target) fileInputArguments {
		return fileInputArguments{local, len(paths)}
	})
	if err != nil {
		return err
	}
	if !isInput {
		return uploadThrough(c, d, paths)
	}
	inputs, err := d.takeCollected(c)
	if err != nil {
		return err
	}
	if len(inputs) == 0 {
		return errInputGone
	}
	return d.upload(c, inputs[0], paths)
}

// uploadThrough gives files to an element of d that is no file input: by a click or, if that opens nothing, by a drop.
func uploadThrough(c *call, d *document, paths []string) error {
	t := d.tab
	if err := t.click(c, c.target, plainClick()); err != nil {
		return err
	}
	left := t.gate.countdown(c.timeoutOr(usualLocatorLimit))
	if err := t.settle(c); err != nil {
		return err
	}
	chooser, err := waitForChooser(c, t, 0)
	if errors.Is(err, errTimedOut) {
		dropErr := d.dropFiles(c, paths)
		if dropErr == nil {
			return nil
		}
		// The page may still be on its way to a chooser.
		if chooser, err = waitForChooser(c, t, left()); errors.Is(err, errTimedOut) {
			return fmt.Errorf("that is no file input; it was clicked, but opened no file chooser, "+
				"and a drop failed: %w", dropErr)
		}
	}
	if err != nil {
		return fmt.Errorf("that is no file input; it was clicked, but got no files: %w", err)
	}
	return chooser.setFiles(c, t, paths)
}
