package main

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"
)

// These are the paths of the two sites that do more than serve a file. testdata/browser/README.md lists them.

// recordWrite logs the item of a POST to /write as a hit, unless the browser gave the request up.
func recordWrite(log io.Writer, r *http.Request, body []byte) {
	form, _ := url.ParseQuery(string(body))
	if r.URL.Path == "/write" && r.Context().Err() == nil {
		fmt.Fprintf(log, "site POST /hit?%s\n", form.Get("item"))
	}
}

// serveFeed sends a number of chunks, one after the other, in an answer that the browser may not store.
func serveFeed(rw http.ResponseWriter, r *http.Request) {
	rw.Header().Set("Content-Type", cmp.Or(r.URL.Query().Get("type"), "application/json"))
	rw.Header().Set("Cache-Control", "no-store")
	chunks, _ := strconv.Atoi(r.URL.Query().Get("chunks"))
	for ; chunks > 0 && r.Context().Err() == nil; chunks-- {
		fmt.Fprint(rw, "data: x\n\n")
		_ = http.NewResponseController(rw).Flush() // the browser may have gone
		sleep(r.Context(), 20*time.Millisecond)
	}
}

// servePrivate answers only the account demo:demo-pass-1.
func servePrivate(rw http.ResponseWriter, r *http.Request) {
	if user, password, _ := r.BasicAuth(); user != "demo" || password != "demo-pass-1" {
		rw.Header().Set("WWW-Authenticate", `Basic realm="Staging"`)
		http.Error(rw, "Who are you?", http.StatusUnauthorized)
		return
	}
	rw.Header().Set("Content-Type", "text/html")
	fmt.Fprint(rw, `<title>Private</title><a href="/private?second">Second</a>`)
}
