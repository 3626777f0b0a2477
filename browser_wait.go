package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
)

// These are a script's own waits: for a state of loading, an address, or an event.

const (
	usualWaitLimit = 10 * time.Second
	// networkIdleTime is how long no request may be in flight for "networkidle". It is Playwright's figure.
	networkIdleTime = 500 * time.Millisecond
)

type loadState string

const (
	loadStateCommit      loadState = "commit"
	loadStateLoad        loadState = "load"
	loadStateNetworkIdle loadState = "networkidle"
)

type loadOption struct {
	WaitUntil loadState `json:"waitUntil" enum:"commit domcontentloaded load networkidle"`
}

type loadStateArguments struct {
	State loadState `json:"state" enum:"commit domcontentloaded load networkidle"`
}

func waitForLoadState(c *call, t *tab, a loadStateArguments) error {
	return t.navigation.waitForState(c, cmp.Or(a.State, loadStateLoad), c.timeoutOr(usualWaitLimit))
}

func (n *navigation) waitForState(ctx context.Context, state loadState, limit time.Duration) error {
	t := n.tab
	left := t.gate.countdown(limit)
	var err error
	if state == loadStateCommit {
		err = t.waitUntil(ctx, left(), func() bool { return n.phase != navigationPending })
	} else {
		err = n.waitForDocument(ctx, left())
	}
	if err == nil && (state == loadStateLoad || state == loadStateNetworkIdle) {
		err = t.waitUntil(ctx, left(), func() bool { return n.phase == navigationIdle })
	}
	if err == nil && state == loadStateNetworkIdle {
		err = t.network.waitForIdle(ctx, left)
	}
	if errors.Is(err, errTimedOut) {
		return vendorErrorf("Timed out waiting for tab %s to reach the state %q", t.id, state)
	}
	return err
}

func (l *networkLog) waitForIdle(ctx context.Context, left func() time.Duration) error {
	for {
		var changes int
		err := l.tab.waitUntil(ctx, left(), func() bool {
			changes = l.changes
			return len(l.inFlight) == 0
		})
		if err != nil {
			return err
		}
		quietFor := min(left(), networkIdleTime)
		err = l.tab.waitUntil(ctx, quietFor, func() bool { return l.changes != changes })
		if errors.Is(err, errTimedOut) && quietFor == networkIdleTime {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// A urlMatcher is a glob, a RegExp, or a function that takes a URL.
type urlMatcher struct {
	pattern   pattern
	predicate *callback
}

func (m *urlMatcher) decodeArgument(name string, raw json.RawMessage) error {
	if tagged, ok := asTagged(raw); ok && tagged.Tag == tagFunction {
		return decodeInto(&m.predicate, name, raw)
	}
	return decodeInto(&m.pattern, name, raw)
}

func (m *urlMatcher) matches(c *call, address string) (bool, error) {
	switch {
	case m.predicate != nil:
		matched, err := c.invoke(*m.predicate, scriptURL(address))
		if errors.Is(err, errCallbackThrew) {
			err = fmt.Errorf("the function given to %s %w", c.op, err)
		}
		return matched, err
	case m.pattern.Regexp != nil:
		found, err := c.matchLines(&m.pattern, address)
		return len(found) > 0, err
	}
	return regexp.MatchString(globExpression(m.pattern.Text), address)
}

// globExpression translates a glob, in which ** crosses slashes, * does not, and {a,b} is a choice.
func globExpression(glob string) string {
	if originOf(glob) == glob {
		glob += "/"
	}
	choices := regexp.MustCompile(`\\\{.*?\\\}`)
	asAlternatives := strings.NewReplacer(`\{`, "(", ",", "|", `\}`, ")").Replace
	expression := choices.ReplaceAllStringFunc(regexp.QuoteMeta(glob), asAlternatives)
	return "^" + strings.NewReplacer(`\*\*`, ".*", `\*`, "[^/]*").Replace(expression) + "$"
}

type urlArguments struct {
	URL *urlMatcher `json:"url"`
	loadOption
}

func waitForURL(c *call, t *tab, a urlArguments) error {
	const includingThePresent = -1
	return t.navigation.waitForAddress(c, a, includingThePresent)
}

// waitForAddress waits until the tab has a matching address that it got after a count of navigations.
func (n *navigation) waitForAddress(c *call, a urlArguments, after int) error {
	t := n.tab
	left := t.gate.countdown(c.timeoutOr(usualWaitLimit))
	for matched := false; !matched; {
		var address string
		err := t.waitUntil(c, left(), func() bool {
			address = t.visibleAddressLocked(cmp.Or(t.frames.top.url, blankPage))
			if n.count <= after {
				return false
			}
			after = n.count
			return true
		})
		if errors.Is(err, errTimedOut) {
			return vendorErrorf("Timed out waiting for tab %s to navigate; it is at %s", t.id, address)
		}
		if err != nil {
			return err
		}
		matched = true
		if a.URL != nil {
			if matched, err = a.URL.matches(c, address); err != nil {
				return err
			}
		}
	}
	return n.waitForState(c, cmp.Or(a.WaitUntil, loadStateLoad), left())
}

type expectNavigationArguments struct {
	Action callback `json:"action"`
	urlArguments
}

// expectNavigation runs an action, waits for the navigation that it causes, and returns what the action did.
func expectNavigation(c *call, t *tab, a expectNavigationArguments) (callbackOutcome, error) {
	var before int
	t.withLock(func() { before = t.navigation.count })
	_, err := c.invoke(a.Action)
	if errors.Is(err, errCallbackThrew) {
		return callbackOutcome{}, nil // which throws the action's own error
	}
	if err != nil {
		return callbackOutcome{}, err
	}
	return callbackOutcome{}, t.navigation.waitForAddress(c, a.urlArguments, before)
}

type timeoutArguments struct {
	Milliseconds float64 `json:"ms" range:"0 1e15"`
}

func waitForTimeout(c *call, _ reference, a timeoutArguments) error {
	sleep(c, fromMilliseconds(a.Milliseconds))
	return context.Cause(c)
}

type eventArguments struct {
	Event string `json:"event" enum:"download filechooser"`
}

func waitForEvent(c *call, t *tab, a eventArguments) (handle, error) {
	if a.Event == "download" {
		info, err := t.downloads.waitForNext(c)
		return handle{Kind: kindOfDownload, Ref: reference{Tab: t.id, Download: &info}}, err
	}
	chooser, err := waitForChooser(c, t, c.timeoutOr(usualWaitLimit))
	if errors.Is(err, errTimedOut) {
		err = fmt.Errorf("no file chooser opened in tab %s; start waitForEvent before the click, or use setInputFiles",
			t.id)
	}
	if err != nil {
		return handle{}, err
	}
	return handle{Kind: kindOfFileChooser, Ref: reference{Tab: t.id, Chooser: &chooser.info}}, nil
}
