package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestNoKindOfNoteDisplacesAnother(t *testing.T) {
	for flood := plainNote; flood <= noiseNote; flood++ {
		var notes noteList
		var want []string
		for kind := plainNote; kind <= noiseNote; kind++ {
			if kind != flood {
				want = append(want, fmt.Sprint("kind ", kind))
				notes.add(kind, want[len(want)-1])
			}
		}
		for length := range 1000 {
			notes.add(flood, strings.Repeat("x", length))
		}
		limit, name := flood.limit()
		want = append(want, strings.Repeat("x", 999), fmt.Sprintf("%d earlier %s were left out", 1000-limit, name))
		lines := notes.lines()
		for _, line := range want {
			if !slices.Contains(lines, line) {
				t.Errorf("a flood of kind %d leaves no %q", flood, line)
			}
		}
	}
}

func TestNoiseFoldsUnlessItsTabOrStatusDiffers(t *testing.T) {
	var notes noteList
	for _, text := range []string{
		"tab 1 got HTTP 404 for GET /jobs/7?at=a",
		"tab 1 got HTTP 404 for GET /jobs/8f?at=b",
		"tab 1 got HTTP 500 for GET /jobs/9",
		"tab 2 got HTTP 500 for GET /jobs/9",
	} {
		notes.add(noiseNote, text)
	}
	want := []string{
		"tab 1 got HTTP 404 for GET /jobs/8f?at=b (and 1 more like it)",
		"tab 1 got HTTP 500 for GET /jobs/9",
		"tab 2 got HTTP 500 for GET /jobs/9",
	}
	if got := notes.lines(); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
