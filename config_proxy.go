package main

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"
)

// Chromium reads the proxy variables only on Linux, only outside GNOME and KDE, and by rules of its own. So cuad reads
// them as curl does, and gives the browser flags.

var proxyVars = []string{
	"http_proxy", "HTTP_PROXY", "https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY", "no_proxy", "NO_PROXY",
}

// proxySettings are what the proxy variables come to. They hold no account, so they may be shown.
type proxySettings struct {
	HTTP   string `json:"http,omitempty"`
	HTTPS  string `json:"https,omitempty"`
	Bypass string `json:"bypass,omitempty"`
}

func proxyFromEnvironment() proxySettings {
	fallback := firstEnv("all_proxy", "ALL_PROXY")
	settings := proxySettings{
		HTTP:  proxyAddress(cmp.Or(firstEnv("http_proxy", "HTTP_PROXY"), fallback)),
		HTTPS: proxyAddress(cmp.Or(firstEnv("https_proxy", "HTTPS_PROXY"), fallback)),
	}
	if settings.isSet() {
		hosts := strings.Fields(strings.ReplaceAll(firstEnv("no_proxy", "NO_PROXY"), ",", " "))
		settings.Bypass = strings.Join(hosts, ",")
	}
	return settings
}

func (p proxySettings) isSet() bool { return p.HTTP != "" || p.HTTPS != "" }

func (p proxySettings) String() string {
	if !p.isSet() {
		return "none"
	}
	description := cmp.Or(p.HTTP, "none") + " for http, " + cmp.Or(p.HTTPS, "none") + " for https"
	if p.Bypass != "" {
		description += ", except for " + p.Bypass
	}
	return description
}

// proxyAddress returns the scheme, host and port of a proxy, as the browser spells them.
func proxyAddress(value string) string {
	scheme, host, hasScheme := strings.Cut(withoutAccount(strings.TrimSpace(value)), "://")
	if !hasScheme {
		scheme, host = "http", scheme
	}
	host, _, _ = strings.Cut(host, "/")
	if host == "" {
		return ""
	}
	// The browser knows neither suffix. With SOCKS 5 it always leaves names to the proxy, as socks5h asks.
	scheme = strings.NewReplacer("socks5h", "socks5", "socks4a", "socks4").Replace(strings.ToLower(scheme))
	return scheme + "://" + host
}

// withoutAccount does not parse the address, because passwords in these variables are often not escaped.
func withoutAccount(address string) string {
	at := strings.LastIndexByte(address, '@')
	if at < 0 {
		return address
	}
	if scheme, _, found := strings.Cut(address[:at], "://"); found && !strings.Contains(scheme, ":") {
		return scheme + "://" + address[at+1:]
	}
	return address[at+1:]
}

// storableProxyEnv returns NAME=value for each proxy variable that is set, without any account.
func storableProxyEnv() []string {
	env := inheritEnv(proxyVars)
	for i, setting := range env {
		name, value, _ := strings.Cut(setting, "=")
		env[i] = name + "=" + withoutAccount(value)
	}
	return env
}

// browserFlags returns none if the user's own flags name a proxy, or if the system's settings are to apply.
func (p proxySettings) browserFlags(userFlags []string) []string {
	const serverFlag = "--proxy-server="
	namesProxy := func(flag string) bool { return strings.HasPrefix(flag, serverFlag) }
	if !p.isSet() || slices.ContainsFunc(userFlags, namesProxy) {
		return nil
	}
	var servers, rules []string
	if p.HTTP != "" {
		servers = append(servers, "http="+p.HTTP)
	}
	if p.HTTPS != "" {
		servers = append(servers, "https="+p.HTTPS)
	}
	for host := range strings.SplitSeq(p.Bypass, ",") {
		rules = append(rules, bypassRules(host)...)
	}
	return []string{serverFlag + strings.Join(servers, ";"), "--proxy-bypass-list=" + strings.Join(rules, ";")}
}

// bypassRules turns an entry of NO_PROXY into the browser's rules. There a name does not include its subdomains.
func bypassRules(host string) []string {
	if address, err := netip.ParseAddr(host); err == nil && address.Is6() {
		return []string{"[" + host + "]"}
	}
	name := strings.TrimLeft(host, "*.")
	if name == "" || strings.ContainsAny(name, "/[<") {
		return []string{host}
	}
	return []string{name, "*." + name}
}
