package main

import "testing"

func TestNearestName(t *testing.T) {
	for _, c := range []struct {
		name  string
		known []string
		want  string
	}{
		{"lable", []string{"index", "label", "value"}, "label"},
		{"TIMEOUTMS", []string{"TIMEOUT", "timeoutMs"}, "timeoutMs"},
		{"cat", []string{"car", "cap"}, "car"},
		{"nothing like it", []string{"x"}, "x"},
		{"anything", nil, ""},
	} {
		if got := nearestName(c.name, c.known); got != c.want {
			t.Errorf("nearestName(%q, %q) = %q, want %q", c.name, c.known, got, c.want)
		}
	}
}

func TestOnlyALikelySlipGetsASuggestion(t *testing.T) {
	known := []string{"clickCount", "force", "timeout", "label"}
	for name, want := range map[string]string{
		"lable":          `; did you mean "label"?`,
		"count":          `; did you mean "clickCount"?`,
		"timeoutSeconds": `; did you mean "timeout"?`,
		"trial":          "",
		"noWaitAfter":    "",
	} {
		if got := didYouMean(name, known); got != want {
			t.Errorf("didYouMean(%q) = %q, want %q", name, got, want)
		}
	}
}
