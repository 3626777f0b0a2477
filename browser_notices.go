package main

import (
	"slices"
	"strings"
)

// A page's own messages, such as an alert or a toast, reach the agent even if no observation showed them.
// embed/js/page/notices.js finds them.

// A notice is one message of a page's.
type notice struct {
	ID     int      `json:"id"` // within its document
	Kind   string   `json:"kind"`
	Lines  []string `json:"lines"`
	AtLoad bool     `json:"atLoad"` // it came with the document

	world       world
	printedFrom int  // how long the reply's text was when it appeared
	isFixture   bool // it came with a page that no action led to, so it matters only if it passes
	isAnswer    bool // it appeared while the page responded to an action
	hasPassed   bool
}

// A noticeLog has the notices that the agent has not been shown. The manager's mutex guards it.
type noticeLog struct {
	tab     *tab
	untold  []*notice
	banners []string // the texts of the last fixtures, which other pages of the site are likely to have too
}

const (
	alertNotice  = "alert"
	statusNotice = "status"

	maxKeptNotices = 100
	// maxToldNotices is how many of a tab's notices one reply has. Alerts are kept before others, and then the latest.
	maxToldNotices = 5
	maxShownNotice = 400
)

func (n *notice) text() string { return strings.Join(n.Lines, " ") }

// isDue reports whether a notice is worth a note. A status that is still there will be in the next observation.
func (n *notice) isDue() bool { return n.hasPassed || n.Kind == alertNotice && !n.isFixture }

func (l *noticeLog) appearedLocked(f *frame, n *notice) {
	t := l.tab
	if !t.gate.remembers(f.site) {
		return
	}
	n.world = f.isolated
	n.printedFrom = t.manager.out.printedLength()
	n.isAnswer = t.activity.causeLocked() != 0
	if n.AtLoad {
		isBanner := slices.Contains(l.banners, n.text())
		n.isFixture = isBanner || !t.activity.documentIsByAction
		if n.isFixture && !isBanner {
			l.banners = appendBounded(l.banners, n.text(), maxKeptNotices)
		}
	}
	// Texts that are only being watched must not push an alert out.
	if len(l.untold) >= maxKeptNotices {
		oldest := max(0, slices.IndexFunc(l.untold, func(other *notice) bool { return !other.isDue() }))
		l.untold = slices.Delete(l.untold, oldest, oldest+1)
	}
	l.untold = append(l.untold, n)
}

func (l *noticeLog) passedLocked(f *frame, id int) {
	for _, n := range l.untold {
		if n.ID == id && n.world == f.isolated {
			n.hasPassed = true
		}
	}
}

// pageLeftLocked has the statuses told that answered an action, since no observation can show them any more.
func (l *noticeLog) pageLeftLocked() {
	for _, n := range l.untold {
		if n.Kind == statusNotice && n.isAnswer {
			n.hasPassed = true
		}
	}
}

// tellLocked adds a note for each notice that is due, unless the reply's text has it.
func (l *noticeLog) tellLocked() {
	t := l.tab
	var alerts, others []string
	l.untold = slices.DeleteFunc(l.untold, func(n *notice) bool {
		if t.manager.out.hasPrinted(n.Lines, n.printedFrom) {
			return true
		}
		n.printedFrom = 0 // for the next reply
		switch {
		case !n.isDue():
			return false
		case n.Kind == alertNotice:
			alerts = append(alerts, n.describe())
		default:
			others = append(others, n.describe())
		}
		return true
	})

	due := slices.Compact(slices.Concat(others, alerts))
	if extra := len(due) - maxToldNotices; extra > 0 {
		t.notef("showed %d earlier messages, which are left out", extra)
		due = due[extra:]
	}
	for _, description := range due {
		t.notef("%s", description)
	}
}

func (n *notice) describe() string {
	quoted := jsonString(n.text(), maxShownNotice)
	if n.hasPassed {
		return "showed a message that has gone again: " + quoted
	}
	return "showed a message: " + quoted
}
