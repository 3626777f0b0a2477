package main

import (
	"context"
	"net"
	"net/netip"
	"slices"
	"strings"
	"time"
)

// Grants and the guard both ask where a host is: on this machine, on a private network, or on the public internet.
// A host counts as another machine, or as public, only if that can be shown.

// hostLookupTimeout bounds the DNS look-up that a decision waits for.
const hostLookupTimeout = 2 * time.Second

// isLoopback knows the spellings of loopback that need no look-up.
func isLoopback(host string) bool {
	if addr, err := netip.ParseAddr(host); err == nil && addr.Unmap().IsLoopback() {
		return true
	}
	return host == "localhost" || strings.HasSuffix(host, ".localhost")
}

// addressesOf returns nothing for a host that cannot be shown to be elsewhere: a name for loopback,
// a number in one of its odd forms (0x7f.1), or a name that does not resolve.
func addressesOf(host string) []netip.Addr {
	if addr, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{addr}
	}
	lastLabel := host[strings.LastIndexByte(host, '.')+1:]
	mayBeNumber := lastLabel == "" || lastLabel[0] <= '9' // Signs sort before the digits, and letters after them.
	if isLoopback(host) || mayBeNumber {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), hostLookupTimeout)
	defer cancel()
	addrs, err := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	if err != nil {
		return nil
	}
	return addrs
}

// isElsewhere reports whether there are addresses, and each is another machine's.
func isElsewhere(addrs []netip.Addr) bool {
	interfaces, _ := net.InterfaceAddrs() // Without them, loopback is still known by its number.
	for _, addr := range addrs {
		addr = addr.Unmap()
		// An interface's address is written with the length of its prefix, as in 192.0.2.1/24.
		hasAddr := func(own net.Addr) bool { return strings.HasPrefix(own.String(), addr.String()+"/") }
		if !addr.IsGlobalUnicast() || slices.ContainsFunc(interfaces, hasAddr) {
			return false
		}
	}
	return len(addrs) > 0
}

// isPublic reports whether there are addresses, and each is on the public internet.
func isPublic(addrs []netip.Addr) bool {
	return isElsewhere(addrs) && !slices.ContainsFunc(addrs, isReservedAddress)
}

// isReservedAddress reports whether an address is set aside for something other than the public internet.
func isReservedAddress(addr netip.Addr) bool {
	addr = addr.Unmap().WithZone("")
	isIn := func(prefix string) bool { return netip.MustParsePrefix(prefix).Contains(addr) }
	switch {
	case isIn(translatedIPv4):
		return isReservedAddress(netip.AddrFrom4([4]byte(addr.AsSlice()[12:])))
	case addr.Is6() && !isIn(globalIPv6):
		return true
	}
	return !addr.IsGlobalUnicast() || addr.IsPrivate() || slices.ContainsFunc(reservedRanges, isIn)
}

const (
	// globalIPv6 is the only part of IPv6 from which public addresses are given out.
	globalIPv6 = "2000::/3"
	// translatedIPv4 is how a network without IPv4 reaches the IPv4 address in the last four bytes (NAT64).
	translatedIPv4 = "64:ff9b::/96"
)

// reservedRanges are those that netip takes for global, although no public site is in them.
var reservedRanges = []string{
	"0.0.0.0/8",       // this network
	"100.64.0.0/10",   // carriers' NAT, and VPNs
	"192.0.0.0/24",    // protocols' own addresses
	"192.0.2.0/24",    // documentation
	"192.88.99.0/24",  // 6to4 relays
	"198.18.0.0/15",   // benchmarks; proxy tools answer every name, also a private one, with a fake address from here
	"198.51.100.0/24", // documentation
	"203.0.113.0/24",  // documentation
	"240.0.0.0/4",     // future use
	"2001::/23",       // protocols' own addresses, with Teredo and benchmarks
	"2001:db8::/32",   // documentation
	"2002::/16",       // 6to4, which wraps any IPv4 address
	"3fff::/20",       // documentation
}
