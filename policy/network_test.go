package policy_test

import (
	"net/netip"
	"strings"
	"testing"

	"lonca.dev/lonca/policy"
)

func TestIsPublic(t *testing.T) {
	for addresses, want := range map[string]bool{
		"1.1.1.1 93.184.216.34 172.32.0.1 100.128.0.1 2606:4700::1111 ::ffff:1.1.1.1 64:ff9b::101:101": true,
		// This machine.
		"127.0.0.1 127.9.9.9 0.0.0.0 0.1.2.3 :: ::1 ::ffff:127.0.0.1 ::127.0.0.1": false,
		// Private networks.
		"10.0.0.1 172.16.0.1 192.168.1.1 100.64.0.1 198.18.0.1 fd00::1 fe80::1 fe80::1%eth0 fec0::1 224.0.0.1 " +
			"255.255.255.255 ff02::1": false,
		// Metadata services, also by way of IPv6.
		"169.254.169.254 169.254.170.2 100.100.100.200 168.63.129.16 192.0.0.192 fd00:ec2::254": false,
		"::ffff:169.254.169.254 64:ff9b::a9fe:a9fe 64:ff9b:1::1 2002:a9fe:a9fe::1 2001::1":      false,
	} {
		for address := range strings.FieldsSeq(addresses) {
			if got := policy.IsPublic(netip.MustParseAddr(address)); got != want {
				t.Errorf("IsPublic(%s) = %t", address, got)
			}
		}
	}
}
