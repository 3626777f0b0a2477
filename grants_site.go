package main

import (
	"cmp"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	whatwg "github.com/nlnwa/whatwg-url/url"
	"golang.org/x/net/idna"
)

// A site is what a page needs approval for: an http(s) origin as a browser spells it, or the URL of a local file.

// noSite stands for a data: or blank page that uploads or downloads.
const noSite = "about:blank"

// A webOrigin is the part of an http(s) address that a grant names.
type webOrigin struct {
	scheme string
	host   string // in lower-case ASCII; an IPv6 address has no brackets
	port   int
}

// defaultPortOf reports false for a scheme that is not http or https.
func defaultPortOf(scheme string) (port int, ok bool) {
	switch scheme {
	case "http":
		return 80, true
	case "https":
		return 443, true
	}
	return 0, false
}

// parseOrigin reads the origin of an http(s) address.
//
// It does not use the WHATWG parser, because whatwg-url 0.6.2 differs from Chromium on hosts. It refuses
// a_b.xn--bcher-kva.example, which Chromium accepts, so a grant of that site would not hold. Its lax mode reads
// xn--example-.com as example.com, so one site would get the grant of another.
func parseOrigin(address string) (webOrigin, bool) {
	// Only the start is parsed, as a browser takes paths and queries that url.Parse refuses.
	scheme, authority, _ := strings.Cut(address, "://")
	if end := strings.IndexAny(authority, `/\?#`); end >= 0 {
		authority = authority[:end]
	}
	parsed, err := url.Parse(scheme + "://" + authority)
	if err != nil {
		return webOrigin{}, false
	}
	port, isWeb := defaultPortOf(parsed.Scheme)
	if !isWeb {
		return webOrigin{}, false
	}
	host, err := idna.Punycode.ToASCII(strings.ToLower(parsed.Hostname()))
	if err != nil || host == "" || strings.Contains(host, "*") {
		return webOrigin{}, false
	}
	if parsed.Port() != "" {
		written, err := strconv.ParseUint(parsed.Port(), 10, 16)
		if err != nil {
			return webOrigin{}, false
		}
		port = int(written)
	}
	return webOrigin{scheme: parsed.Scheme, host: host, port: port}, true
}

// String spells the origin as a browser does, which leaves out a default port.
func (o webOrigin) String() string {
	authority := o.host
	if strings.Contains(o.host, ":") {
		authority = "[" + o.host + "]"
	}
	if defaultPort, _ := defaultPortOf(o.scheme); o.port != defaultPort {
		authority += ":" + strconv.Itoa(o.port)
	}
	return o.scheme + "://" + authority
}

// hostname names the origin's machine. A final dot makes another origin, but not another machine.
func (o webOrigin) hostname() string { return strings.TrimSuffix(o.host, ".") }

// originOf returns the origin of an http(s) address, or "".
func originOf(address string) string {
	origin, ok := parseOrigin(address)
	if !ok {
		return ""
	}
	return origin.String()
}

// hostAndPort returns where an http(s) address leads. For any other address it returns "" and 0.
func hostAndPort(address string) (host string, port int) {
	origin, _ := parseOrigin(address)
	return origin.hostname(), origin.port
}

// guessOrigin returns the origin that a person probably meant, or "". It adds a scheme and drops wildcards.
func guessOrigin(typed string) string {
	typed = strings.TrimSpace(typed)
	if !strings.Contains(typed, "://") {
		scheme := "https://"
		if host, _ := hostAndPort(scheme + typed); isLoopback(host) {
			scheme = "http://"
		}
		typed = scheme + typed
	}
	withoutWildcards := strings.NewReplacer("*://", "https://", "*.", "", ":*", "").Replace(typed)
	return originOf(withoutWildcards)
}

// suggestOrigin is guessOrigin for a message. If there is no guess, it shows the form of an origin.
func suggestOrigin(typed string) string { return cmp.Or(guessOrigin(typed), "https://HOST") }

func isSite(address string) bool {
	_, isFile := pathOfFileURL(address)
	return isFile || originOf(address) != ""
}

// siteOf says whose approval a document needs. A document with no address of its own counts as its maker's,
// whose site is inherited. The empty site needs no approval. An address of any other scheme comes back as it is,
// and since that is no site, it is refused.
func siteOf(address, inherited string) string {
	if path, isFile := pathOfFileURL(address); isFile {
		return fileURL(path)
	}
	scheme, rest, _ := strings.Cut(address, ":")
	switch scheme {
	case "chrome-error":
		return ""
	case "about", "data", "":
		return inherited
	case "blob":
		return cmp.Or(originOf(rest), inherited)
	}
	return cmp.Or(originOf(address), address)
}

// pageAddress completes and checks an address as a person would type it.
func pageAddress(typed string) (string, error) {
	const maxShownMalformed, maxShownRefused = 200, 100 // in bytes
	typed = strings.TrimSpace(typed)
	if lacksScheme(typed) {
		if guess, ok := parseOrigin(guessOrigin(typed)); ok {
			typed = guess.scheme + "://" + typed
		}
	}
	parsed, err := whatwg.Parse(typed)
	if err != nil {
		cause := fmt.Errorf("%q is not a URL", shortLine(typed, maxShownMalformed))
		return "", withFix(cause, "write it like https://example.com/ or file:///path/page.html")
	}
	const withFragment, withoutFragment = false, true
	address := parsed.Href(withFragment)
	if isSite(address) || parsed.Scheme() == "data" || parsed.Href(withoutFragment) == "about:blank" {
		return address, nil
	}
	const allowed = "cuad opens only http, https, file, data and blank pages"
	return "", fmt.Errorf("%s is refused: %s", shortLine(typed, maxShownRefused), allowed)
}

// lacksScheme reports whether an address starts with its host. That includes localhost:3000,
// which the parser takes for the scheme localhost.
func lacksScheme(typed string) bool {
	if strings.Contains(typed, "://") {
		return false
	}
	parsed, err := whatwg.Parse(typed)
	if err != nil {
		return true
	}
	_, afterColon, _ := strings.Cut(typed, ":")
	return parsed.OpaquePath() && parsed.Scheme() != "data" && startsWithDigit(afterColon)
}

func startsWithDigit(s string) bool { return s != "" && '0' <= s[0] && s[0] <= '9' }
