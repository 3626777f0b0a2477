package main

import (
	"errors"
	"fmt"
	"testing"
)

func TestAFindingTakesItsFixFromTheErrorsValue(t *testing.T) {
	cause := errors.New("/a; b is gone")
	for _, c := range []struct {
		errs        []error
		detail, fix string
	}{
		{[]error{cause}, "/a; b is gone", ""},
		{[]error{withFix(cause, "make it; try again")}, "/a; b is gone", "make it; try again"},
		{[]error{fmt.Errorf("line 2: %w", withFix(cause, "make it"))}, "line 2: /a; b is gone", "make it"},
		{[]error{withFix(cause, "make it"), withFix(cause, "link it")}, "/a; b is gone", "make it; link it"},
	} {
		if got, want := errorFinding(c.errs...), failFinding(c.detail, c.fix); got != want {
			t.Errorf("%v: got %+v, want %+v", c.errs, got, want)
		}
	}
}
