package settings

import (
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// Hosts is a list of "host", "*.domain", addresses and ranges such as
// "10.0.0.0/8". All but a range may end in ":port"; IPv6 then takes brackets.
type Hosts []string

// hostPattern has either a name or a range. Its port is zero for any.
type hostPattern struct {
	name      string
	addresses netip.Prefix
	port      uint16
}

func parseHostPattern(text string) (p hostPattern, ok bool) {
	if addresses, err := netip.ParsePrefix(text); err == nil {
		return hostPattern{addresses: addresses}, true
	}
	if _, err := netip.ParseAddr(text); err != nil {
		if i := strings.LastIndexByte(text, ':'); i > strings.LastIndexByte(text, ']') {
			port, err := strconv.ParseUint(text[i+1:], 10, 16)
			if err != nil || port == 0 {
				return p, false
			}
			text = text[:i]
			p.port = uint16(port)
		}
	}
	if address, err := netip.ParseAddr(strings.Trim(text, "[]")); err == nil {
		p.addresses = netip.PrefixFrom(address.Unmap(), address.Unmap().BitLen())
		return p, true
	}
	p.name = strings.TrimSuffix(strings.ToLower(text), ".")
	return p, IsHostName(strings.TrimPrefix(p.name, "*."))
}

// IsHostName reports whether name is one in lower-case ASCII, with no final dot.
func IsHostName(name string) bool {
	const longest = 253
	return len(name) <= longest && !slices.Contains(strings.Split(name, "."), "") &&
		strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789.-_") == ""
}

// Validate returns an error for the first entry of the setting key that is malformed.
func (h Hosts) Validate(key string) error {
	for _, text := range h {
		if _, ok := parseHostPattern(text); !ok {
			return fmt.Errorf(`%s: write %q like "example.com", "*.example.com", "localhost:8080" or "10.0.0.0/8"`,
				key, text)
		}
	}
	return nil
}

func (h Hosts) contains(port uint16, matches func(hostPattern) bool) bool {
	return slices.ContainsFunc(h, func(text string) bool {
		p, ok := parseHostPattern(text)
		return ok && (p.port == 0 || p.port == port) && matches(p)
	})
}

// Match reports whether host, a name in lower case or an address, is listed for port.
func (h Hosts) Match(host string, port uint16) bool {
	if address, err := netip.ParseAddr(host); err == nil {
		return h.MatchAddress(address, port)
	}
	return h.contains(port, func(p hostPattern) bool {
		domain, wild := strings.CutPrefix(p.name, "*")
		return p.name != "" && p.name == host || wild && strings.HasSuffix(host, domain)
	})
}

// MatchAddress reports whether address is listed for port. Of names, only "localhost" lists any.
func (h Hosts) MatchAddress(address netip.Addr, port uint16) bool {
	return h.contains(port, func(p hostPattern) bool {
		return p.addresses.Contains(address.Unmap()) || p.name == "localhost" && address.IsLoopback()
	})
}

// HasLoopback reports whether any entry leads to this machine's loopback.
func (h Hosts) HasLoopback() bool {
	return slices.ContainsFunc(h, func(text string) bool {
		p, _ := parseHostPattern(text)
		return p.name == "localhost" || p.addresses.Addr().IsLoopback()
	})
}
