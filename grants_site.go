package main

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	whatwg "github.com/nlnwa/whatwg-url/url"
	"golang.org/x/net/idna"
)

// A site is an http(s) origin, as a browser spells it, or the URL of a local file.

var defaultPorts = map[string]string{"http": "80", "https": "443"}

// originOf returns the origin of an http(s) address, or "".
func originOf(address string) string {
	// A browser takes paths and queries that url.Parse refuses.
	scheme, rest, _ := strings.Cut(address, "://")
	if end := strings.IndexAny(rest, `/\?#`); end >= 0 {
		rest = rest[:end]
	}
	u, err := url.Parse(scheme + "://" + rest)
	if err != nil || defaultPorts[u.Scheme] == "" || u.Hostname() == "" {
		return ""
	}
	host, err := idna.Punycode.ToASCII(strings.ToLower(u.Hostname()))
	if err != nil || host == "" || strings.Contains(host, "*") {
		return ""
	}
	if strings.Contains(host, ":") {
		host = "[" + host + "]"
	}
	number, err := strconv.ParseUint(cmp.Or(u.Port(), defaultPorts[u.Scheme]), 10, 16)
	if err != nil {
		return ""
	}
	if port := strconv.FormatUint(number, 10); port != defaultPorts[u.Scheme] {
		host += ":" + port
	}
	return u.Scheme + "://" + host
}

// filePath returns the path that a file: URL names.
func filePath(address string) (string, bool) {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "file" || u.Host != "" && u.Host != "localhost" || !filepath.IsAbs(u.Path) {
		return "", false
	}
	return filepath.Clean(u.Path), true
}

func fileURL(path string) string { return (&url.URL{Scheme: "file", Path: path}).String() }

// noSite stands for a data: or blank page that uploads or downloads.
const noSite = "about:blank"

func isSite(s string) bool {
	_, isFile := filePath(s)
	return isFile || originOf(s) != ""
}

// folderOf is path itself if that is a folder.
func folderOf(path string) string {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return path
	}
	return filepath.Dir(path)
}

// isBelow compares real paths, so that no link leads out of the folder.
func isBelow(path, folder string) bool {
	folder, err := filepath.EvalSymlinks(folder)
	if err != nil {
		return false
	}
	rel, err := filepath.Rel(folder, realPath(path))
	return err == nil && (rel == "." || filepath.IsLocal(rel))
}

// realPath resolves the links in as much of path as exists.
func realPath(path string) string {
	if real, err := filepath.EvalSymlinks(path); err == nil {
		return real
	} else if parent := filepath.Dir(path); parent != path {
		return filepath.Join(realPath(parent), filepath.Base(path))
	}
	return path
}

func hostAndPort(origin string) (host string, port int) {
	u, err := url.Parse(originOf(origin))
	if err != nil {
		return "", 0
	}
	if port, err = strconv.Atoi(u.Port()); err != nil {
		port, _ = strconv.Atoi(defaultPorts[u.Scheme])
	}
	return strings.TrimSuffix(u.Hostname(), "."), port
}

// isLoopback knows the spellings that need no look-up.
func isLoopback(host string) bool {
	addr, err := netip.ParseAddr(host)
	return err == nil && addr.Unmap().IsLoopback() || host == "localhost" || strings.HasSuffix(host, ".localhost")
}

// addressesOf is empty for a host that cannot be shown to be elsewhere: a name
// for loopback, a number in one of its odd forms (0x7f.1), or one that does not resolve.
func addressesOf(host string) []netip.Addr {
	if addr, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{addr}
	}
	last := host[strings.LastIndexByte(host, '.')+1:]
	if isLoopback(host) || last == "" || last[0] <= '9' {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	addrs, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	return addrs
}

// isElsewhere reports whether every address is another machine's.
func isElsewhere(addrs []netip.Addr) bool {
	own, _ := net.InterfaceAddrs()
	return len(addrs) > 0 && !slices.ContainsFunc(addrs, func(addr netip.Addr) bool {
		addr = addr.Unmap()
		return !addr.IsGlobalUnicast() || slices.ContainsFunc(own, func(a net.Addr) bool {
			return strings.HasPrefix(a.String(), addr.String()+"/")
		})
	})
}

// isPublic reports whether every address is on the public internet.
func isPublic(addrs []netip.Addr) bool {
	// Beyond IsPrivate: "this network", and carrier NAT, where VPNs live.
	inside := []netip.Prefix{netip.MustParsePrefix("0.0.0.0/8"), netip.MustParsePrefix("100.64.0.0/10")}
	return isElsewhere(addrs) && !slices.ContainsFunc(addrs, func(addr netip.Addr) bool {
		return addr.IsPrivate() || slices.ContainsFunc(inside, func(p netip.Prefix) bool { return p.Contains(addr.Unmap()) })
	})
}

// siteOf says whose approval a document needs. One with no address of its own
// counts as its maker's; the empty site needs none.
func siteOf(address, inherited string) string {
	path, isFile := filePath(address)
	switch scheme, rest, _ := strings.Cut(address, ":"); {
	case isFile:
		return fileURL(path)
	case scheme == "chrome-error":
		return ""
	case scheme == "blob":
		return cmp.Or(originOf(rest), inherited)
	case scheme == "about", scheme == "data", scheme == "":
		return inherited
	}
	return cmp.Or(originOf(address), address)
}

// pageAddress completes and checks an address as a person would type it.
func pageAddress(typed string) (string, error) {
	typed = strings.TrimSpace(typed)
	_, afterColon, hasColon := strings.Cut(typed, ":")
	if u, err := whatwg.Parse(typed); err != nil || hasColon && u.OpaquePath() && u.Scheme() != "data" && afterColon != "" && afterColon[0] >= '0' && afterColon[0] <= '9' {
		if scheme, _, _ := strings.Cut(guessOrigin(typed), "://"); scheme != "" && !strings.Contains(typed, "://") {
			typed = scheme + "://" + typed
		}
	}
	u, err := whatwg.Parse(typed)
	if err != nil {
		return "", fmt.Errorf("%q is not a URL; write it like https://example.com/ or file:///path/page.html", shortLine(typed, 200))
	}
	if address := u.Href(false); isSite(address) || u.Scheme() == "data" || u.Href(true) == "about:blank" {
		return address, nil
	}
	return "", fmt.Errorf("%s is refused: cuad opens only http, https, file, data and blank pages", shortLine(typed, 100))
}
