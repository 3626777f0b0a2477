package main

import (
	"os"
	"strings"
	"testing"
)

func TestBrowserIsFound(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	m := machine{root: t.TempDir(), home: t.TempDir()}
	if _, err := m.findBrowser(""); err == nil || !strings.Contains(err.Error(), "install one") {
		t.Errorf("with no browser: %v", err)
	}
	for _, path := range []string{
		m.home + "/Applications/Brave Browser.app/Contents/MacOS/Brave Browser",
		m.root + "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
		os.Getenv("PATH") + "/microsoft-edge",
	} {
		must(t, writeAtomic(path, nil, 0o700))
		if found, err := m.findBrowser(""); found != path {
			t.Errorf("found %q, %v; want %s", found, err, path)
		}
	}
}
