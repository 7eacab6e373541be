package policy

import (
	"net/netip"
	"slices"

	"github.com/cedar-policy/cedar-go"

	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/policy/settings"
)

// TrustedHosts returns the hosts that the session reaches without being tainted.
func (s *State) TrustedHosts(id oplog.SessionID) settings.Hosts {
	hosts := slices.Concat(s.Policy.Settings.Network.Trusted, s.Policy.Settings.Observation.AgentHosts)
	if session := s.Sessions[id]; session != nil {
		hosts = append(hosts, s.root(session).Box.Hosts...)
	}
	return hosts
}

// connect never names the host in a reason, since reasons are public.
func (j *judgement) connect(op *oplog.Connect) {
	t, ok := readPayload[oplog.Target](j, op.Target)
	trusted := j.TrustedHosts(j.session.ID)
	network := j.Policy.Settings.Network
	if !ok || op.Trusted != trusted.Match(t.Host, t.Port) {
		j.deny("bad_target", "").sayf("the connection's target is missing, or does not match its entry")
		return
	}
	private := network.Private.Match(t.Host, t.Port)
	if !op.Trusted && !private && network.Others != settings.Taint {
		j.deny("host_denied", "").sayf("%s is not a host that the policy lists (network.others)", t.Host).
			hintf("a person can add it to network.trusted")
	}
	// A trusted name says nothing of where it leads: whoever runs its domain chooses that.
	listed := slices.Concat(trusted, network.Private)
	for _, address := range t.Addresses {
		if !IsPublic(address) && !private && !listed.MatchAddress(address, t.Port) {
			j.deny("private_address", "").sayf("%s leads to %s, which is not a public address", t.Host, address).
				hintf("a person can add it to network.private")
		}
	}
	j.checkSecrets(op.Secrets)
	j.applySessionRules(j.session, "", "connect", cedar.NewEntityUID("Host", cedar.String(t.Host)), cedar.RecordMap{
		"host":    cedar.String(t.Host),
		"port":    cedar.Long(t.Port),
		"url":     cedar.String(t.URL),
		"trusted": cedar.Boolean(op.Trusted),
	})
}

func (s *State) connect(e *oplog.Entry, op *oplog.Connect) {
	if e.Decision.Verdict == oplog.Allow && !op.Trusted {
		s.taint(s.Sessions[e.By.Session], "network")
	}
}

// IsPublic reports whether address belongs to the Internet at large, and not
// to this machine, a private network or a cloud's metadata service.
func IsPublic(address netip.Addr) bool {
	address = address.Unmap()
	within := func(prefix string) bool { return netip.MustParsePrefix(prefix).Contains(address) }
	raw := address.As16()
	if within("64:ff9b::/96") { // NAT64 leads to the IPv4 address in the last four bytes
		return IsPublic(netip.AddrFrom4([4]byte(raw[12:])))
	}
	if address.Is6() {
		// The excluded ranges are for protocols, documentation, and tunnels that can lead to any IPv4 address.
		return within("2000::/3") &&
			!slices.ContainsFunc([]string{"2001::/23", "2001:db8::/32", "2002::/16", "3fff::/20"}, within)
	}
	return address.IsGlobalUnicast() && !address.IsPrivate() && !slices.ContainsFunc([]string{
		"0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "192.0.2.0/24", "198.18.0.0/15",
		"198.51.100.0/24", "203.0.113.0/24", "240.0.0.0/4",
		"168.63.129.16/32", // Azure's host agent
	}, within)
}
