package main

import (
	"errors"

	"github.com/chromedp/cdproto/input"
)

// Files are dropped as from the desktop's file manager. The drop itself is sent only where the page has asked for it,
// since the browser opens a file that is dropped anywhere else.

// A fileDropOutcome is what a document has made of files that are dragged over it.
type fileDropOutcome struct {
	IsWanted  bool `json:"wanted"`  // the last dragover was accepted
	IsDropped bool `json:"dropped"` // it got the drop
	IsRead    bool `json:"read"`    // it asked for the files
}

const (
	watchFileDropRequest   pageRequest[none, none]            = "watchFileDrop"
	fileDropOutcomeRequest pageRequest[none, fileDropOutcome] = "fileDropOutcome"
	endFileDropRequest     pageRequest[none, none]            = "endFileDrop"

	// copyOperation is the protocol's bit for a drag that copies.
	copyOperation = 1
)

var errDropRefused = errors.New("the page does not take files that are dropped there")

// dropFiles drops files on the call's target, which has to be in the document d.
func (d *document) dropFiles(c *call, paths []string) error {
	t := d.tab
	if err := t.gate.allowUpload(c, d.site, paths); err != nil {
		return err
	}
	found, err := reach(c, t, c.target)
	if err != nil {
		return err
	}
	if found.receiver.isolated != d.isolated {
		return errDropRefused // The approval is not for the document that would get them.
	}
	if _, err := watchFileDropRequest.query(c, d, none{}); err != nil {
		return err
	}
	defer endFileDropRequest.send(d, none{})
	g, err := d.beginGesture(c)
	if err != nil {
		return err
	}
	at := found.Points[0]
	files := &input.DragData{Items: []*input.DragDataItem{}, Files: paths, DragOperationsMask: copyOperation}
	send := func(kind input.DispatchDragEventType) error {
		if kind != "dragCancel" && !g.mayBegin("the drop of the files", &at) {
			return g.wait(c)
		}
		event := input.DispatchDragEventParams{Type: kind, X: at[0], Y: at[1], Data: files}
		g.sent = append(g.sent, cdpSend(t.session, input.DispatchDragEvent, event))
		return g.wait(c)
	}

	if err := d.hoverWithFiles(c, send); err != nil {
		return errors.Join(err, send("dragCancel"))
	}
	if err := send("drop"); err != nil {
		return err
	}
	outcome, err := fileDropOutcomeRequest.verify(c, d, none{})
	if outcome != nil && (!outcome.IsDropped || !outcome.IsRead) {
		return errDropRefused
	}
	return err
}

// hoverWithFiles fails unless the page asks for the drop. A page may first lay a zone over the target.
func (d *document) hoverWithFiles(c *call, send func(input.DispatchDragEventType) error) error {
	// The first event over an element is a dragenter, and only the next a dragover.
	for _, kind := range []input.DispatchDragEventType{"dragEnter", "dragOver", "dragOver"} {
		if err := d.tab.activity.settle(c); err != nil {
			return err
		}
		d.tab.activity.markActedOn(d.frame)
		if err := send(kind); err != nil {
			return err
		}
	}
	outcome, err := fileDropOutcomeRequest.query(c, d, none{})
	if err == nil && !outcome.IsWanted {
		return errDropRefused
	}
	return err
}
