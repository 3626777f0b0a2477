package main

import "testing"

func TestIsReformatted(t *testing.T) {
	for _, c := range []struct {
		wanted, held string
		want         bool
	}{
		{"2025550147", "(202) 555-0147", true},
		{"gb29nwbk", "GB29 NWBK", true},
		{"12345", "$ 12,345", true},
		{"1,000", "1000", true},
		{"5", "5.00", true},
		{"1.5", "1.50", true},
		{"31012030", "31.01.2030", true},
		{"a\nb\n", "A\nB", true},
		{"2025550147", "+1 (202) 555-0147", true},
		{"5", "05", true},
		{"5", "5 kg", true},
		{"05", "5", false},
		{"5", "15", false},
		{"25", "0.25", false},
		{"Ada", "Ada Lovelace", false},
		{"1.5", "15", false},
		{"1,5", "15", false},
		{"1250", "12,50", false},
		{"50", "5", false},
		{"-5", "5", false},
		{"a@b", "ab", false},
		{"f {", "f {}", false},
		{"a\n  b", "a\nb", false},
		{"-", "", false},
	} {
		if got := isReformatted(c.wanted, c.held); got != c.want {
			t.Errorf("isReformatted(%q, %q) = %v, want %v", c.wanted, c.held, got, c.want)
		}
	}
}
