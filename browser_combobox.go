package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// An option of a combobox is chosen as a person would: by a search or by scrolling, and then by a click.
// The choice is read back once the combobox has lost the focus, since that is when many throw typed text away.
// Text that survives the loss of the focus is a value of its own, and needs no option.

// A combobox is a control that a page has built in the place of a <select>, for the time of one call.
type combobox struct {
	optionControl
	call          *call
	document      *document
	takesFreeText bool // the call may leave text in it that is no option

	hasClicked bool // an option was clicked, so the page may have its reasons to move on
}

// chooseAll chooses each option in turn, and returns their values.
func (b *combobox) chooseAll(wanted []optionChoice) ([]string, error) {
	hasIndex := func(o optionChoice) bool { return o.Index != nil }
	if len(wanted) == 0 || slices.ContainsFunc(wanted, hasIndex) {
		return nil, fmt.Errorf("%s is not a <select>, so name each option by its label", b.Name)
	}
	var values []string
	var chosen []listedOption
	for i, next := range wanted {
		b.hasClicked = false
		option, err := b.choose(next)
		if hasMovedOn(err) && b.hasClicked && i == len(wanted)-1 {
			return append(values, next.words()), nil
		}
		if hasMovedOn(err) {
			return nil, fmt.Errorf("%s was not set to %s: %w", b.Name, quoteOption(next.words()), err)
		}
		if err != nil {
			return nil, err
		}
		chosen = append(chosen, option)
		values = append(values, cmp.Or(option.Value, option.Label))
	}
	return values, b.checkAllAreKept(chosen)
}

// checkAllAreKept fails if each option has only replaced the one before it.
func (b *combobox) checkAllAreKept(chosen []listedOption) error {
	if len(chosen) == 1 {
		return nil
	}
	now, err := b.state("")
	if err == nil && len(now.labels()) == 1 && now.shows(chosen[len(chosen)-1]) && !now.shows(chosen[0]) {
		return fmt.Errorf("%s takes only one option, and now shows %s", b.Name, now)
	}
	return err
}

var (
	errNoSuchOption = errors.New("has no option")
	errTakenOut     = errors.New("the click took it out; observe to see what it did")
)

// choose chooses one option. If there is no such option, it puts back what the search has changed.
func (b *combobox) choose(wanted optionChoice) (listedOption, error) {
	before, err := b.state(wanted.words())
	if err != nil {
		return listedOption{}, err
	}
	option, err := b.findAndPick(wanted, before)
	if errors.Is(err, errTakenOut) {
		// Nothing had told that the option was chosen already.
		if before, err = b.state(wanted.words()); err == nil {
			option, err = b.findAndPick(wanted, before)
		}
	}
	if err == nil || hasMovedOn(err) || b.hasClicked {
		return option, err
	}
	now, restoreErr := b.restore(before)
	if restoreErr == nil && !now.IsGone && !now.holdsSameAs(before) {
		err = fmt.Errorf("%w; the search made the page change it from %s to %s", err, before, now)
	}
	return option, err
}

func (b *combobox) findAndPick(wanted optionChoice, before comboboxState) (listedOption, error) {
	words := wanted.words()
	var searched optionsView
	if b.IsEditable && (wanted.Text != nil || wanted.Label != nil) {
		var err error
		if searched, err = b.search(words, wanted); err != nil {
			return listedOption{}, b.unlessTextLedOn(err)
		}
		if b.isSureOf(searched.Match, words) {
			return *searched.Match, b.pick(wanted, *searched.Match, before)
		}
		if isValue, err := b.keepTextOrUndo(wanted, searched, before); isValue || err != nil {
			return listedOption{Label: words}, b.unlessTextLedOn(err)
		}
	}
	view, err := b.browse(wanted, searched.Match != nil)
	if err != nil {
		return listedOption{}, err
	}
	if view.Match != nil {
		return *view.Match, b.pick(wanted, *view.Match, before)
	}
	if slices.Contains(before.Shown, words) {
		// A combobox for several values may leave those that are chosen out of its list.
		_, err := b.restore(before)
		return listedOption{Label: words}, err
	}
	return listedOption{}, b.describeMissing(words, view)
}

// unlessTextLedOn drops the error if typed text has made the page go to another, as a search may.
func (b *combobox) unlessTextLedOn(err error) error {
	if !b.takesFreeText || !isDocumentGone(err) {
		return err
	}
	b.call.note(fmt.Sprintf("the page moved on once the text was in %s, so no option was chosen", b.Name))
	return nil
}

// isSureOf reports whether a match is to be clicked whether or not the field would keep the text by itself.
func (b *combobox) isSureOf(match *listedOption, words string) bool {
	if match == nil {
		return false
	}
	return !b.takesFreeText || match.Label == words && !match.IsDisabled && !match.IsLink && !b.IsSearchBox
}

// keepTextOrUndo finds out whether the typed text is the field's value. If it is not, it is taken out again.
func (b *combobox) keepTextOrUndo(wanted optionChoice, searched optionsView, before comboboxState) (bool, error) {
	words := wanted.words()
	typed, err := b.state("")
	if err != nil {
		return false, err
	}
	// Where a hidden field stays without the text, that field has the value. Such a combobox is not left with the
	// text in it, since some then choose the nearest option.
	hasOwnValue := typed.Stored != nil && !slices.Contains(typed.Stored, words) && !b.IsSearchBox
	if hasOwnValue || !b.takesFreeText {
		return false, b.replaceText("")
	}
	left, err := b.leave(typed.Text)
	if err != nil {
		return false, err
	}
	if left.IsGone {
		return false, fmt.Errorf("%s offered no option %s, and closed when it lost the focus; "+
			"to only type, use typeText", b.Name, quoteOption(words))
	}
	if slices.Contains(left.Shown, words) && !slices.Contains(before.Shown, words) {
		return true, nil // The page has made a tag of the text.
	}
	if left.Text == "" || left.Text != typed.Text && !isReformatted(words, left.Text) {
		return false, nil
	}
	return true, b.keepText(wanted, searched, left)
}

// keepText leaves a field as typing does: with the focus, and with its suggestions on show.
func (b *combobox) keepText(wanted optionChoice, searched optionsView, left comboboxState) error {
	words := wanted.words()
	holdsText := checkValue(words, func(*call) (*fieldText, error) {
		return &fieldText{name: b.Name, text: left.Text}, nil
	})
	if err := holdsText(b.call); err != nil {
		return err
	}
	if _, err := returnToComboboxRequest.query(b.call, b.document, none{}); err != nil {
		return err
	}
	if searched.Count == 0 {
		if !b.IsSearchBox {
			b.call.note(b.Name + " offered no option, so the text is only typed; a field for tags may need a Return")
		}
		return nil
	}
	b.call.note(b.Name + " keeps the text as its value, so no suggestion was chosen; to choose one, click it")
	view, err := b.view(wanted)
	if err == nil && view.Count == 0 {
		_, err = b.search(words, wanted)
	}
	return err
}

// pick clicks an option that is in the list, and reads the choice back.
func (b *combobox) pick(wanted optionChoice, option listedOption, before comboboxState) error {
	// A click on an option that is chosen would take it out again.
	if slices.Contains(before.Shown, option.Label) && (option.IsMarked || option.IsDisabled) {
		_, err := b.restore(before)
		return err
	}
	if option.IsTicked {
		// The typed text may be what has chosen it, so that is left for the page to keep or to clear.
		_, err := b.close("")
		return err
	}
	if option.IsDisabled {
		return fmt.Errorf("the option %s of %s is disabled", quoteOption(option.Label), b.Name)
	}
	if err := b.clickOption(wanted); err != nil {
		return err
	}
	view, err := b.view(wanted)
	if err != nil {
		return err
	}
	now, err := b.close(wanted.words())
	if err != nil {
		return err
	}
	if now.IsGone {
		if now.Mentions == 0 {
			b.call.note(fmt.Sprintf("%s left the page after the click on its option, so it was not read back", b.Name))
		}
		return nil
	}
	if now.Text != "" && !now.IsOpen {
		// The next key of a script is meant for this field.
		returnToComboboxRequest.send(b.document, none{})
	}
	return b.judgeChoice(option, view.Match, before, now)
}

// restore closes the combobox, and puts back its text and its choice if the search has changed them.
func (b *combobox) restore(before comboboxState) (comboboxState, error) {
	now, err := b.state("")
	if err == nil && b.IsEditable && now.Text != before.Text {
		err = b.replaceText(before.Text)
	}
	if err == nil {
		now, err = b.close("")
	}
	if err != nil || now.IsGone || now.holdsSameAs(before) || len(before.labels()) != 1 {
		return now, err
	}
	earlier := optionChoice{Text: new(looseText(before.labels()[0]))}
	b.takesFreeText = false
	if _, err := b.findAndPick(earlier, now); err != nil && !errors.Is(err, errNoSuchOption) {
		return now, err
	}
	return b.close("")
}

func (b *combobox) describeMissing(words string, view optionsView) error {
	offered, err := seenOptionsRequest.query(b.call, b.document, none{})
	if err != nil {
		return err
	}
	reason := "it offers " + offered
	switch {
	case offered == "" && !view.IsOpen && !view.IsSearchable:
		reason = "a click on it opened no list that could be found; click it, observe, and click the option"
	case offered == "":
		reason = "it offers none"
	case view.isPartial:
		reason += ", and its list goes on"
	}
	if view.IsSearchable {
		reason += "; to search by other words, use typeText, and click an option"
	}
	return fmt.Errorf("%s %w %s; %s", b.Name, errNoSuchOption, quoteOption(words), reason)
}
