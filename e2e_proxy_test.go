package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// serveProxy starts a proxy that forwards nothing. It answers each request with its own name.
func serveProxy(t *testing.T, name string) (host string) {
	server := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(rw, "%s got %s", name, r.URL)
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func TestBrowserUsesTheProxy(t *testing.T) {
	w := newBrowserWorld(t)
	w.approve("http://shop.test", "http://www.inside.test")
	// This browser resolves no name either, but it may use a proxy.
	w.write("browser.sh", strings.Replace(readFile(t, offlineBrowser()), "--no-proxy-server", "", 1))
	w.env = append(w.env, "CUAD_BROWSER="+w.work+"/browser.sh")
	first, second := serveProxy(t, "first"), serveProxy(t, "second")

	// On this desktop, Chromium by itself would take no notice of the variables.
	env := []string{"ALL_PROXY=http://ada:mock/pass@" + first + "/", "no_proxy=inside.test", "XDG_CURRENT_DESKTOP=KDE"}
	said := w.mustRun(t, env, "cuad", "open", "http://shop.test/a")
	w.expect(t, said, "first got http://shop.test/a", "!not applied")
	said, _ = w.run(env, "cuad", "open", "http://www.inside.test/")
	w.expect(t, said, "ERR_NAME_NOT_RESOLVED")

	// The variable for the scheme comes before the one for all.
	env = []string{"all_proxy=" + first, "HTTP_PROXY=ada:mock-pass@" + second}
	said = w.mustRun(t, env, "cuad", "open", "http://shop.test/b")
	w.expect(t, said, "first got", "!mock",
		second+" for http.* is not applied: the daemon was started with http://"+first)
	w.succeeds(t, "stop", "--all")
	w.expect(t, w.mustRun(t, env, "cuad", "open", "http://shop.test/c"), "second got", "!not applied")

	w.write("stub/systemctl", "#!/bin/sh\n")
	env = append(env, strings.Replace(w.env[0], "PATH=", "PATH="+w.work+"/stub:", 1))
	said = w.mustRun(t, env, "cuad", "install", "--host=claude", "--service")
	w.expect(t, said, "--env HTTP_PROXY="+second, "without its user name and password", "!mock")
	w.expect(t, w.read("home/.config/systemd/user/cuad.service"), "all_proxy="+first, "!mock")
}
