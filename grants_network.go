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
	return isElsewhere(addrs) && !slices.ContainsFunc(addrs, isPrivateAddress)
}

// isPrivateAddress adds two ranges to those that netip counts as private.
func isPrivateAddress(addr netip.Addr) bool {
	thisNetwork := netip.MustParsePrefix("0.0.0.0/8")
	carrierNAT := netip.MustParsePrefix("100.64.0.0/10") // VPNs use it too.
	addr = addr.Unmap()
	return addr.IsPrivate() || thisNetwork.Contains(addr) || carrierNAT.Contains(addr)
}
