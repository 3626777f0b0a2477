package main

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// A script's own waits, for an address or a state of loading.

func (t *tab) countNavigations(*call, aim) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.navigations, nil
}

type loadWait struct {
	aim
	State     string   `json:"state"`
	WaitUntil string   `json:"waitUntil"`
	URL       *pattern `json:"url"`
	After     *int     `json:"after"` // a count of navigations
}

const (
	waitLimit   = 10 * time.Second
	networkIdle = 500 * time.Millisecond // Playwright's meaning of the word
)

func (t *tab) waitForURL(c *call, w loadWait) error {
	matches := func(string) bool { return true }
	if w.URL != nil {
		pattern, err := w.URL.forURL()
		if err != nil {
			return err
		}
		matches = pattern.MatchString
	}
	var now string
	err := t.until(c, w.timeout(waitLimit), func() bool {
		now = t.top.url
		return matches(now) && (w.After == nil || t.navigations > *w.After)
	})
	if errors.Is(err, errWaitOver) {
		return fmt.Errorf("Timed out waiting for tab %s to navigate; it is at %s", t.id, t.redact(now)) //nolint:staticcheck // the vendor's wording
	} else if err != nil {
		return err
	}
	return t.waitForLoadState(c, w)
}

// forURL reads text as a glob, in which ** crosses slashes and * does not.
func (p pattern) forURL() (*regexp.Regexp, error) {
	if p.Regexp != nil && strings.Contains(p.Flags, "i") {
		return regexp.Compile("(?i)" + *p.Regexp)
	} else if p.Regexp != nil {
		return regexp.Compile(*p.Regexp)
	}
	glob := p.Text
	if originOf(glob) == glob {
		glob += "/"
	}
	glob = regexp.MustCompile(`\\\{.*?\\\}`).ReplaceAllStringFunc(regexp.QuoteMeta(glob), strings.NewReplacer(`\{`, "(", ",", "|", `\}`, ")").Replace)
	return regexp.Compile("^" + strings.NewReplacer(`\*\*`, ".*", `\*`, "[^/]*").Replace(glob) + "$")
}

func (t *tab) waitForLoadState(c *call, w loadWait) error {
	state := cmp.Or(w.State, w.WaitUntil, "load")
	if !slices.Contains([]string{"commit", "domcontentloaded", "load", "networkidle"}, state) {
		return fmt.Errorf("unknown load state %q: use domcontentloaded, load or networkidle", state)
	}
	left := t.gate.limit(w.timeout(waitLimit))
	err := t.arrive(c, left())
	if err == nil && (state == "load" || state == "networkidle") {
		err = t.until(c, left(), func() bool { return t.phase == navIdle })
	}
	for err == nil && state == "networkidle" {
		var traffic int
		if err = t.until(c, left(), func() bool { traffic = t.traffic; return len(t.inFlight) == 0 }); err != nil {
			break
		}
		enough := left() >= networkIdle
		if err = t.until(c, min(left(), networkIdle), func() bool { return t.traffic != traffic }); errors.Is(err, errWaitOver) && enough {
			return nil
		}
	}
	if errors.Is(err, errWaitOver) {
		return fmt.Errorf("Timed out waiting for tab %s to reach the state %q", t.id, state) //nolint:staticcheck // the vendor's wording
	}
	return err
}
