package main

import (
	"cmp"
	"time"
)

// These open, search, scroll and close the list of a combobox. Each waits for what its input has set off.

const (
	// scrollOptionsLimit ends the search through a list that loads more for ever.
	scrollOptionsLimit = 15 * time.Second
	// lateOptionsEvery is how often a list is looked at while a late answer to a search is waited for.
	lateOptionsEvery = 50 * time.Millisecond
)

// A listedOption is an option of an open list.
type listedOption struct {
	Label      string `json:"label"`
	FirstLine  string `json:"firstLine"`
	Value      string `json:"value"`
	IsDisabled bool   `json:"disabled"`
	IsMarked   bool   `json:"marked"` // it is chosen, or only has the highlight
	IsTicked   bool   `json:"ticked"` // it is chosen
	IsLink     bool   `json:"link"`
}

// An optionsView is what is drawn of a list.
type optionsView struct {
	IsOpen       bool          `json:"open"`
	Count        int           `json:"count"`
	IsSearchable bool          `json:"searchable"`
	Match        *listedOption `json:"match"`

	isPartial bool // the end of the list was not reached
}

type scrollOptionsArguments struct {
	ToStart bool `json:"toStart"`
}

type labelArguments struct {
	Label string `json:"label"`
}

const (
	aimAtComboboxRequest    pageRequest[none, hit]                     = "aimAtCombobox"
	aimAtOptionRequest      pageRequest[optionChoice, hit]             = "aimAtOption"
	focusSearchFieldRequest pageRequest[textArguments, string]         = "focusSearchField"
	viewOptionsRequest      pageRequest[optionChoice, optionsView]     = "viewOptions"
	scrollOptionsRequest    pageRequest[scrollOptionsArguments, bool]  = "scrollOptions"
	seenOptionsRequest      pageRequest[none, string]                  = "seenOptions"
	leaveComboboxRequest    pageRequest[none, none]                    = "leaveCombobox"
	waitForTextToGoRequest  pageRequest[textArguments, none]           = "waitForTextToGo"
	forgetHiddenListRequest pageRequest[none, bool]                    = "forgetHiddenList"
	returnToComboboxRequest pageRequest[none, none]                    = "returnToCombobox"
	comboboxStateRequest    pageRequest[labelArguments, comboboxState] = "comboboxState"
)

func (b *combobox) settle() error { return b.document.tab.activity.settle(b.call) }

func (b *combobox) state(label string) (comboboxState, error) {
	if err := b.settle(); err != nil {
		return comboboxState{}, err
	}
	return comboboxStateRequest.query(b.call, b.document, labelArguments{label})
}

func (b *combobox) view(wanted optionChoice) (optionsView, error) {
	if err := b.settle(); err != nil {
		return optionsView{}, err
	}
	return viewOptionsRequest.query(b.call, b.document, wanted)
}

// replaceText types into the field that narrows the list.
func (b *combobox) replaceText(text string) error {
	b.document.tab.activity.markActedOn(b.document.frame)
	held, err := focusSearchFieldRequest.query(b.call, b.document, textArguments{Text: looseText(text)})
	if err != nil || held == "" && text == "" {
		return err
	}
	if held == text {
		// A page that compares the texts would see no change, and would not search.
		if err := b.document.replaceSelection(b.call, ""); err != nil {
			return err
		}
	}
	return b.document.replaceSelection(b.call, text)
}

func (b *combobox) search(text string, wanted optionChoice) (optionsView, error) {
	if err := b.replaceText(text); err != nil {
		return optionsView{}, err
	}
	return b.view(wanted)
}

// browse opens the list, and looks for an option in all the ways that the list has.
func (b *combobox) browse(wanted optionChoice, isFoundBySearch bool) (optionsView, error) {
	if isFoundBySearch {
		return b.searchPatiently(wanted)
	}
	view, err := b.open(wanted)
	if err != nil || view.Match != nil {
		return view, err
	}
	if view.IsSearchable && !b.IsEditable {
		if view, err = b.search(wanted.words(), wanted); err != nil || view.Match != nil {
			return view, err
		}
		if view, err = b.search("", wanted); err != nil {
			return view, err
		}
	}
	// A list that is empty, or has only a hint in it, until there is a search may get its options from a server.
	if view.IsSearchable && view.Count <= 1 {
		return b.searchPatiently(wanted)
	}
	return b.scrollThrough(wanted)
}

func (b *combobox) open(wanted optionChoice) (optionsView, error) {
	view, err := b.view(wanted)
	if err != nil || view.IsOpen {
		return view, err
	}
	if err := b.clickCombobox(); err != nil {
		return view, err
	}
	if view, err = b.view(wanted); err != nil || view.IsOpen {
		return view, err
	}
	if b.IsEditable {
		err = b.press("ArrowDown")
	} else {
		err = b.clickIfThatClosedIt()
	}
	if err != nil {
		return view, err
	}
	return b.view(wanted)
}

// clickIfThatClosedIt clicks again if the first click has hidden a list, which was then open without saying so.
func (b *combobox) clickIfThatClosedIt() error {
	hasClosed, err := forgetHiddenListRequest.query(b.call, b.document, none{})
	if err != nil || !hasClosed {
		return err
	}
	return b.clickCombobox()
}

// searchPatiently also waits for options that come later than a tab is waited for.
func (b *combobox) searchPatiently(wanted optionChoice) (optionsView, error) {
	left := b.document.tab.gate.countdown(b.call.timeoutOr(usualLocatorLimit))
	view, err := b.search(wanted.words(), wanted)
	for err == nil && view.Match == nil && view.Count <= 1 && left() > 0 {
		sleep(b.call, lateOptionsEvery)
		view, err = b.view(wanted)
	}
	if err != nil || view.Match != nil || view.Count == 0 {
		return view, err
	}
	return b.scrollThrough(wanted)
}

// scrollThrough goes through a list from its start, since a virtual one draws only the options that are in view.
func (b *combobox) scrollThrough(wanted optionChoice) (optionsView, error) {
	left := b.document.tab.gate.countdown(scrollOptionsLimit)
	for toStart := true; ; toStart = false {
		// A list may load more when it is scrolled to its end, and that is then waited for.
		b.document.tab.activity.markActedOn(b.document.frame)
		moved, err := scrollOptionsRequest.query(b.call, b.document, scrollOptionsArguments{toStart})
		if err != nil {
			return optionsView{}, err
		}
		view, err := b.view(wanted)
		view.isPartial = left() <= 0
		if err != nil || view.Match != nil || view.isPartial || !moved && !toStart {
			return view, err
		}
	}
}

func (b *combobox) clickCombobox() error { return b.retrying(b.tryClickOnCombobox) }

func (b *combobox) tryClickOnCombobox() error {
	return b.click(aimAtComboboxRequest.query(b.call, b.document, none{}))
}

func (b *combobox) clickOption(wanted optionChoice) error {
	err := b.retrying(func() error { return b.click(aimAtOptionRequest.query(b.call, b.document, wanted)) })
	b.hasClicked = err == nil
	return err
}

// retrying tries again for as long as for any target, since a list may still be on its way.
func (b *combobox) retrying(try func() error) error {
	return withTarget(b.call, b.document.tab, target{}, func(*document, target) error { return try() })
}

// click takes the answer of a request that aims.
func (b *combobox) click(found hit, err error) error {
	if err == nil {
		found, err = b.document.completeHit(b.call, found, forPressing, false)
	}
	if err == nil {
		err = sendClick(b.call, found, plainClick())
	}
	if err == nil {
		_, err = checkClickLanded(b.call, found, target{})
	}
	return err
}

// press sends a key only while the combobox has the focus, so that nothing else can get it.
func (b *combobox) press(key keyName) error {
	now, err := b.state("")
	if err != nil || !now.HasFocus {
		return err
	}
	g, err := b.document.beginGesture(b.call)
	if err != nil {
		return err
	}
	g.press(key)
	return g.wait(b.call)
}

func (b *combobox) blur() error {
	b.document.tab.activity.markActedOn(b.document.frame)
	_, err := leaveComboboxRequest.query(b.call, b.document, none{})
	return err
}

// leave takes the focus away from a field with a text in it, and says what the combobox holds then.
func (b *combobox) leave(text string) (comboboxState, error) {
	err := b.blur()
	if err == nil {
		_, err = waitForTextToGoRequest.query(b.call, b.document, textArguments{Text: looseText(text)})
	}
	if err != nil {
		return comboboxState{}, err
	}
	return b.state("")
}

// close takes the focus away and closes the list. Escape comes last, since it may also close a dialog around it.
func (b *combobox) close(label string) (now comboboxState, err error) {
	toggle := func() error {
		if err := b.tryClickOnCombobox(); !isTemporary(err) || hasMovedOn(err) {
			return err
		}
		return nil // The list may cover its combobox.
	}
	escape := func() error { return cmp.Or(b.press("Escape"), b.blur()) }
	for _, step := range []func() error{b.blur, toggle, escape} {
		if err := step(); err != nil {
			return now, err
		}
		if now, err = b.state(label); err != nil || !now.IsOpen || now.IsGone {
			break
		}
	}
	return now, err
}
