package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A page may show a choice in the combobox, beside it, or only in a hidden field. Each counts as reading it back.

// A comboboxState is what a combobox holds.
type comboboxState struct {
	IsGone   bool     `json:"gone"`
	IsOpen   bool     `json:"open"`
	HasFocus bool     `json:"hasFocus"`
	Text     string   `json:"text"`   // of its field
	Shown    []string `json:"shown"`  // the labels that it shows apart from that
	Stored   []string `json:"stored"` // the values of its hidden fields; nil if it has no such field
	// ShownOptions are those of its text and its labels that were also seen in the list.
	ShownOptions []string `json:"shownOptions"`
	// Mentions is how often the page shows the label that was asked about, outside the list.
	Mentions int `json:"mentions"`
}

func (s comboboxState) holdsSameAs(other comboboxState) bool {
	return s.Text == other.Text && slices.Equal(s.Shown, other.Shown) && slices.Equal(s.Stored, other.Stored)
}

// labels returns all that a person sees in the combobox.
func (s comboboxState) labels() []string {
	if s.Text == "" {
		return s.Shown
	}
	return append(slices.Clone(s.Shown), s.Text)
}

func (s comboboxState) shows(o listedOption) bool {
	return slices.ContainsFunc(s.labels(), func(label string) bool { return label == o.Label || label == o.FirstLine })
}

// stores also looks for an option in a hidden field that lists several values.
func (s comboboxState) stores(o listedOption) bool {
	return o.Value != "" && slices.Contains(strings.Split(strings.Join(s.Stored, ","), ","), o.Value)
}

func (s comboboxState) String() string {
	var quoted []string
	for _, label := range s.labels() {
		quoted = append(quoted, quoteOption(label))
	}
	return shortLine(cmp.Or(strings.Join(quoted, ", "), "nothing"), 2*maxQuotedText)
}

// judgeChoice says whether a click on an option has chosen it. If the list stayed open, listed is the option now.
func (b *combobox) judgeChoice(option listedOption, listed *listedOption, before, now comboboxState) error {
	isTicked := listed != nil && listed.IsTicked
	hasLostMark := listed != nil && option.IsMarked && !listed.IsMarked
	hasNewValue := len(now.Stored) > 0 && !slices.Equal(now.Stored, before.Stored)
	label := quoteOption(option.Label)
	isNew := func(shown string) bool { return !slices.Contains(before.labels(), shown) }
	switch {
	case now.shows(option):
		if kept := slices.DeleteFunc(slices.Clone(now.Shown), isNew); len(kept) > 0 && !before.shows(option) {
			b.call.note(fmt.Sprintf("%s was added to what %s had; it now shows %s", label, b.Name, now))
		}
	case now.Mentions > before.Mentions && !hasLostMark, now.stores(option):
	case before.shows(option), before.stores(option), hasLostMark, now.Mentions < before.Mentions && !isTicked:
		return fmt.Errorf("%s had the option %s, and %w", b.Name, label, errTakenOut)
	case isTicked:
	case slices.ContainsFunc(now.labels(), isNew) && !slices.ContainsFunc(now.ShownOptions, isNew):
		// It may show an option in other words, such as a code.
		b.call.note(fmt.Sprintf("the option %s was clicked, and %s now shows %s", label, b.Name, now))
	case option.Value == "" && len(now.labels()) == 0 && hasNewValue:
	default:
		return fmt.Errorf("the option %s was clicked, but %s shows %s; observe to see what it did",
			label, b.Name, now)
	}
	return nil
}
