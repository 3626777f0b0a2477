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
