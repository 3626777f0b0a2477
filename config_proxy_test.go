package main

import (
	"slices"
	"testing"
)

func TestProxyAddress(t *testing.T) {
	for value, want := range map[string]string{
		"":                            "",
		"proxy:3128":                  "http://proxy:3128",
		"SOCKS5H://ada:p@ss@proxy:1/": "socks5://proxy:1",
		"ada:pa://ss@proxy":           "http://proxy",
		"https://[::1]:8443":          "https://[::1]:8443",
	} {
		if got := proxyAddress(value); got != want {
			t.Errorf("%q: got %q, want %q", value, got, want)
		}
	}
}

func TestProxyFlags(t *testing.T) {
	settings := proxySettings{HTTPS: "socks5://proxy:1", Bypass: ".a.test,::1,10.0.0.0/8,*"}
	want := []string{"--proxy-server=https=socks5://proxy:1", "--proxy-bypass-list=a.test;*.a.test;[::1];10.0.0.0/8;*"}
	if got := settings.browserFlags(nil); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	if got := settings.browserFlags([]string{"--proxy-server=mine"}); got != nil {
		t.Errorf("the user's own proxy was joined by %q", got)
	}
}
