package main

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
)

// A locator is a list of steps, which embed/js/page/locate.js resolves anew at each use.
// The operations in this file only build such lists.

type step struct {
	Kind  stepKind `json:"kind"`
	Value string   `json:"value,omitempty"`
	Match *pattern `json:"match,omitempty"`
	Steps []step   `json:"steps,omitempty"`
	// Chains are those of a CSS selector's alternatives that have a combinator, as compounds and combinators by turns.
	Chains [][]string  `json:"chains,omitempty"`
	States *roleStates `json:"states,omitempty"`
	N      int         `json:"n,omitempty"`
	Not    bool        `json:"not,omitempty"`
}

type stepKind string

// The steps that search within each element found so far.
const (
	stepCSS       stepKind = "css"
	stepXPath     stepKind = "xpath"
	stepRole      stepKind = "role"
	stepText      stepKind = "text"
	stepLabel     stepKind = "label"
	stepAttribute stepKind = "attribute"
	stepAny       stepKind = "any"
	stepFrame     stepKind = "frame"
)

// The steps that change the list of elements found so far.
const (
	stepNth     stepKind = "nth"
	stepVisible stepKind = "visible"
	stepHas     stepKind = "has"
	stepHasText stepKind = "hasText"
	stepOwnText stepKind = "ownText"
	stepAnd     stepKind = "and"
	stepOr      stepKind = "or"
)

// describeSteps names a locator in an error.
func describeSteps(steps []step) string {
	parts := make([]string, len(steps))
	for i, s := range steps {
		words := []string{string(s.Kind), s.Value, describeSteps(s.Steps)}
		if s.Match != nil {
			words = append(words, s.Match.String())
		} else if s.Kind == stepNth {
			words = append(words, strconv.Itoa(s.N))
		}
		parts[i] = strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), " ")
	}
	return strings.Join(parts, " >> ")
}

// followedBy returns the locator that goes on from self with more steps.
func followedBy(self reference, more ...step) (handle, error) {
	kind := kindOfLocator
	steps := slices.Concat(self.Steps, more)
	if steps[len(steps)-1].Kind == stepFrame {
		kind = kindOfFrameLocator
	}
	return handle{Kind: kind, Ref: reference{Tab: self.Tab, Steps: steps}}, nil
}

// A locatorArgument is another locator.
type locatorArgument struct{ steps []step }

func (l *locatorArgument) decodeArgument(name string, raw json.RawMessage) error {
	object, ok := referenceOf(raw, kindOfLocator)
	if !ok {
		return wrongType(name, "a locator", raw)
	}
	l.steps = object.Steps
	return nil
}

// A selectorArgument is a selector, or a locator.
type selectorArgument struct{ steps []step }

func (s *selectorArgument) decodeArgument(name string, raw json.RawMessage) error {
	if object, ok := referenceOf(raw, kindOfLocator); ok {
		s.steps = object.Steps
		return nil
	}
	var selector string
	err := decodeInto(&selector, name, raw)
	if err == nil {
		s.steps, err = parseSelector(selector)
	}
	return err
}

type filterOptions struct {
	Has        *locatorArgument `json:"has"`
	HasNot     *locatorArgument `json:"hasNot"`
	HasText    *pattern         `json:"hasText"`
	HasNotText *pattern         `json:"hasNotText"`
	Visible    *bool            `json:"visible"`
}

func (f filterOptions) steps() []step {
	var steps []step
	if f.Has != nil {
		steps = append(steps, step{Kind: stepHas, Steps: f.Has.steps})
	}
	if f.HasNot != nil {
		steps = append(steps, step{Kind: stepHas, Steps: f.HasNot.steps, Not: true})
	}
	if f.HasText != nil {
		steps = append(steps, step{Kind: stepHasText, Match: f.HasText})
	}
	if f.HasNotText != nil {
		steps = append(steps, step{Kind: stepHasText, Match: f.HasNotText, Not: true})
	}
	if f.Visible != nil {
		steps = append(steps, step{Kind: stepVisible, Not: !*f.Visible})
	}
	return steps
}

func filterLocator(_ *call, self reference, f filterOptions) (handle, error) {
	return followedBy(self, f.steps()...)
}

type selectorArguments struct {
	Selector selectorArgument `json:"selector"`
	filterOptions
}

func bySelector(_ *call, self reference, a selectorArguments) (handle, error) {
	return followedBy(self, slices.Concat(a.Selector.steps, a.steps())...)
}

func frameBySelector(_ *call, self reference, a selectorArguments) (handle, error) {
	return followedBy(self, append(a.Selector.steps, step{Kind: stepFrame})...)
}

func contentFrame(_ *call, self reference, _ none) (handle, error) {
	return followedBy(self, step{Kind: stepFrame})
}

// roleStates are the states that an element must have. Those that are nil do not matter.
type roleStates struct {
	Checked       *bool `json:"checked,omitempty"`
	Pressed       *bool `json:"pressed,omitempty"`
	Disabled      *bool `json:"disabled,omitempty"`
	Expanded      *bool `json:"expanded,omitempty"`
	Selected      *bool `json:"selected,omitempty"`
	Level         *int  `json:"level,omitempty"`
	IncludeHidden bool  `json:"includeHidden,omitempty"`
}

// ariaRoles are the roles of ARIA 1.2, and the few more that the page's nodes can have.
const ariaRoles = `alert alertdialog application article banner blockquote button caption cell checkbox code
	columnheader combobox complementary contentinfo definition deletion dialog directory document emphasis feed figure
	form generic grid gridcell group heading iframe image img insertion link list listbox listitem log main marquee math
	menu menubar menuitem menuitemcheckbox menuitemradio meter navigation none note option paragraph presentation
	progressbar radio radiogroup region row rowgroup rowheader scrollbar search searchbox separator slider spinbutton
	status strong subscript superscript switch tab table tablist tabpanel term textbox time timer toolbar tooltip tree
	treegrid treeitem video`

// An ariaRole is one of ariaRoles.
type ariaRole string

func (r *ariaRole) decodeArgument(name string, raw json.RawMessage) error {
	if err := decodeInto((*string)(r), name, raw); err != nil {
		return err
	}
	return r.check()
}

func (r ariaRole) check() error {
	roles := strings.Fields(ariaRoles)
	if !slices.Contains(roles, string(r)) {
		return argumentErrorf("unknown role %s (roles are ARIA's, not the words of the tree)%s",
			jsonString(string(r), maxQuotedArgument), didYouMean(string(r), roles))
	}
	return nil
}

type roleArguments struct {
	Role  ariaRole `json:"role"`
	Name  *pattern `json:"name"`
	Exact bool     `json:"exact"`
	roleStates
}

func byRole(_ *call, self reference, a roleArguments) (handle, error) {
	if a.Name != nil {
		a.Name.Exact = a.Exact
	}
	return followedBy(self, step{Kind: stepRole, Value: string(a.Role), Match: a.Name, States: &a.roleStates})
}

type matchArguments struct {
	Text  pattern `json:"text"`
	Exact bool    `json:"exact"`
}

func (a matchArguments) match() *pattern {
	a.Text.Exact = a.Exact
	return &a.Text
}

func byText(_ *call, self reference, a matchArguments) (handle, error) {
	return followedBy(self, step{Kind: stepText, Match: a.match()})
}

func byLabel(_ *call, self reference, a matchArguments) (handle, error) {
	return followedBy(self, step{Kind: stepLabel, Match: a.match()})
}

func byPlaceholder(_ *call, self reference, a matchArguments) (handle, error) {
	return followedBy(self, step{Kind: stepAttribute, Value: "placeholder", Match: a.match()})
}

func byTestID(_ *call, self reference, a matchArguments) (handle, error) {
	a.Exact = true
	return followedBy(self, step{Kind: stepAttribute, Value: "data-testid", Match: a.match()})
}

type nthArguments struct {
	N int `json:"n"`
}

// nthMatch counts from 0, and from the end if n is negative. Of a frame locator it picks among the frames.
func nthMatch(_ *call, self reference, a nthArguments) (handle, error) {
	nth := step{Kind: stepNth, N: a.N}
	if last := len(self.Steps) - 1; self.Steps[last].Kind == stepFrame {
		self.Steps = self.Steps[:last]
		return followedBy(self, nth, step{Kind: stepFrame})
	}
	return followedBy(self, nth)
}

func firstMatch(c *call, self reference, _ none) (handle, error) {
	return nthMatch(c, self, nthArguments{0})
}

func lastMatch(c *call, self reference, _ none) (handle, error) {
	return nthMatch(c, self, nthArguments{-1})
}

type otherLocatorArguments struct {
	Other locatorArgument `json:"other"`
}

func bothLocators(_ *call, self reference, a otherLocatorArguments) (handle, error) {
	return followedBy(self, step{Kind: stepAnd, Steps: a.Other.steps})
}

func eitherLocator(_ *call, self reference, a otherLocatorArguments) (handle, error) {
	return followedBy(self, step{Kind: stepOr, Steps: a.Other.steps})
}
