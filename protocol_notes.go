package main

import (
	"fmt"
	"regexp"
	"slices"
	"sync"
)

// A reply has room for only so many notes, and a page can cause any number. So each kind of note has room of its own,
// and no note displaces one of another kind.

// A noteKind says what a note tells of.
type noteKind int

const (
	plainNote noteKind = iota
	dialogNote
	newTabNote
	downloadNote
	lostDownloadNote
	refusalNote
	refusedDownloadNote
	// noiseNote is for what a page can repeat by itself for as long as it is open, such as a poll that fails.
	noiseNote
)

const (
	maxNoiseNotes = 10
	// maxDownloadNotes is generous, since nothing else tells where a file is.
	maxDownloadNotes = 200
)

// limit returns how many notes of the kind a reply has at most, and what to call those beyond that.
func (k noteKind) limit() (count int, name string) {
	switch k {
	case dialogNote:
		return maxNotes, "notes of dialogs"
	case newTabNote:
		return maxNotes, "notes of new tabs"
	case downloadNote:
		return maxDownloadNotes, "notes of downloads"
	case lostDownloadNote, refusedDownloadNote:
		return maxNotes, "notes of downloads that failed"
	case refusalNote:
		return maxNotes, "refusals"
	case noiseNote:
		return maxNoiseNotes, "notes of pages' own errors"
	}
	return maxNotes, "notes"
}

// A noteList collects the notes of one reply. Its zero value is ready for use.
type noteList struct {
	notes   []*foldedNote // the oldest first
	dropped [noiseNote + 1]int
}

// A foldedNote is the latest of some notes that are alike.
type foldedNote struct {
	kind     noteKind
	text     string
	likeness string
	count    int
}

// add folds a note into one like it, or else appends it. If its kind has no room, the oldest of that kind gives way,
// so that what a page did between jobs never hides what the job caused.
func (l *noteList) add(kind noteKind, text string) {
	added := &foldedNote{kind: kind, text: text, likeness: text, count: 1}
	if kind == noiseNote {
		added.likeness = withoutVaryingParts(text)
	}
	var ofKind []int
	for i, n := range l.notes {
		if n.kind != kind {
			continue
		}
		if n.likeness == added.likeness {
			n.text = text
			n.count++
			if kind == noiseNote {
				l.notes = append(slices.Delete(l.notes, i, i+1), n) // What keeps coming is the last to give way.
			}
			return
		}
		ofKind = append(ofKind, i)
	}
	if limit, _ := kind.limit(); len(ofKind) == limit {
		oldest := ofKind[0]
		l.dropped[kind] += l.notes[oldest].count
		l.notes = slices.Delete(l.notes, oldest, oldest+1)
	}
	l.notes = append(l.notes, added)
}

// withoutVaryingParts takes out what differs between two polls: a query, and any word with a digit in it.
// A tab's number and a status stay.
func withoutVaryingParts(text string) string {
	return varyingParts().ReplaceAllString(text, "${kept}")
}

var varyingParts = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?P<kept>^tab \d+|HTTP \d+)|\?\S*|\w*\d\w*`)
})

// lines returns the notes in the order in which they came, but with the noise last.
func (l *noteList) lines() []string {
	var told, noise []string
	for _, n := range l.notes {
		if n.kind == noiseNote {
			noise = append(noise, n.String())
		} else {
			told = append(told, n.String())
		}
	}
	told = append(told, noise...)
	for kind, count := range l.dropped {
		if _, name := noteKind(kind).limit(); count > 0 {
			told = append(told, fmt.Sprintf("%d earlier %s were left out", count, name))
		}
	}
	return told
}

// String gives a count only for events. Any other note states a fact, which is no truer for being repeated.
func (n *foldedNote) String() string {
	if n.count == 1 || n.kind == plainNote || n.kind == refusalNote || n.kind == refusedDownloadNote {
		return n.text
	}
	return fmt.Sprintf("%s (and %d more like it)", n.text, n.count-1)
}
