package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// serveSites starts $SITE and $OTHER, which a browser puts in different processes.
// Both serve site/ and testdata/pages/, with those two names filled in, and write
// each request to site.log: that is where tests look for effects.
func (w *testWorld) serveSites() {
	log, err := os.OpenFile(filepath.Join(w.work, "site.log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	must(w.t, err)
	pages, _ := filepath.Abs("testdata/pages")
	serve := func(name string) string {
		server := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			fmt.Fprintln(log, strings.TrimSpace(fmt.Sprintf("%s %s %s %s", name, r.Method, r.URL.RequestURI(), body)))
			w.respond(rw, r, firstExisting(filepath.Join(w.work, "site", r.URL.Path), filepath.Join(pages, r.URL.Path)))
		}))
		w.t.Cleanup(func() { server.CloseClientConnections(); server.Close() })
		return server.URL
	}
	w.t.Cleanup(func() { log.Close() })
	w.site, w.other = serve("site"), strings.Replace(serve("other"), "127.0.0.1", "localhost", 1)
}

// respond obeys the query: delay=MS, status=N, to=URL (a redirect), save=NAME (a download).
func (w *testWorld) respond(rw http.ResponseWriter, r *http.Request, file string) {
	query := r.URL.Query()
	ms, _ := strconv.Atoi(query.Get("delay"))
	sleep(r.Context(), time.Duration(ms)*time.Millisecond)
	if name := query.Get("save"); name != "" {
		rw.Header().Set("Content-Disposition", "attachment; filename="+name)
	}
	status, _ := strconv.Atoi(query.Get("status"))
	switch {
	case query.Has("to"):
		http.Redirect(rw, r, query.Get("to"), http.StatusFound)
	case status != 0:
		http.Error(rw, http.StatusText(status), status)
	case r.URL.Path == "/hit":
		fmt.Fprint(rw, "ok")
	case !exists(file):
		http.NotFound(rw, r)
	case strings.HasSuffix(file, ".html"):
		page, _ := os.ReadFile(file)
		rw.Header().Set("Content-Type", "text/html; charset=utf-8")
		fmt.Fprint(rw, strings.NewReplacer("$SITE", w.site, "$OTHER", w.other).Replace(string(page)))
	default:
		http.ServeFile(rw, r, file)
	}
}
