package main

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/chromedp/cdproto/cdp/jsonv2"
)

// These operations read the elements that a locator finds.

type readArguments struct {
	target
	What  string `json:"what,omitempty"`
	Text  string `json:"text,omitempty"`
	State string `json:"state,omitempty"`
}

const (
	readRequest            pageRequest[readArguments, jsonv2.Value] = "read"
	checkStateRequest      pageRequest[readArguments, none]         = "checkState"
	boundingCornersRequest pageRequest[target, hit]                 = "boundingCorners"
)

type attributeArguments struct {
	Name string `json:"name"`
}

// readElement serves each method that has a reader of the same name in embed/js/page/requests.js.
func readElement(c *call, t *tab, a attributeArguments) (pageValue, error) {
	return readFromPage(c, t, c.op.name, a.Name)
}

func readFromPage(c *call, t *tab, reader, argument string) (pageValue, error) {
	arguments := func(local target) readArguments { return readArguments{target: local, What: reader, Text: argument} }
	value, d, err := readRequest.queryAt(c, t, c.target, arguments)
	if err != nil {
		return nil, err
	}
	// These readers do not fail when nothing matches, so nothing has yet looked into closed shadow roots for them.
	foundNothing := slices.Contains([]string{"0", "[]", "false"}, string(value))
	if !foundNothing || d.reported.searchedRoots.Load() {
		return pageValue(value), nil
	}
	if err := d.reportHiddenNodes(c); err != nil {
		return nil, err
	}
	value, _, err = readRequest.queryAt(c, t, c.target, arguments)
	return pageValue(value), err
}

func allMatches(c *call, t *tab, _ none) (handles, error) {
	counted, err := readFromPage(c, t, "count", "")
	if err != nil {
		return nil, err
	}
	var count int
	if err := json.Unmarshal(counted, &count); err != nil {
		return nil, err
	}
	all := make(handles, count)
	for n := range all {
		if all[n], err = nthMatch(c, c.self, nthArguments{n}); err != nil {
			return nil, err
		}
	}
	return all, nil
}

type elementStateArguments struct {
	State string `json:"state" enum:"attached detached visible hidden"`
}

func waitForElement(c *call, t *tab, a elementStateArguments) error {
	_, _, err := checkStateRequest.queryAt(c, t, c.target, func(local target) readArguments {
		return readArguments{target: local, State: cmp.Or(a.State, "visible")}
	})
	return err
}

// boundingBox returns nil for an element that is not visible.
func boundingBox(c *call, t *tab, _ none) (*box, error) {
	corners, d, err := boundingCornersRequest.queryAt(c, t, c.target, targetOnly)
	if err != nil || len(corners.Points) == 0 {
		return nil, err
	}
	if corners, err = d.mapToTop(c, corners, forMeasuring, true); err != nil {
		return nil, err
	}
	from, to := corners.Points[0], corners.Points[1]
	return &box{from[0], from[1], size{to[0] - from[0], to[1] - from[1]}}, nil
}
