package boxes

import (
	"net"
	"net/netip"
	"slices"
	"strconv"
	"sync"

	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/wire"
	"lonca.dev/lonca/policy"
)

// maxRefused is how many hosts are remembered of one session, so that it cannot crowd out the others'.
const maxRefused = 32

// refusals are the hosts that sessions were refused for being on no list, oldest first. They are only
// a convenience: after a restart, each is here again once its agent has tried again.
type refusals struct {
	mu  sync.Mutex
	all []refusal
}

type refusal struct {
	session oplog.SessionID
	host    string
	port    uint16
}

func (r *refusals) add(one refusal) {
	r.mu.Lock()
	defer r.mu.Unlock()
	count := 0
	for _, other := range r.all {
		if other == one {
			return
		}
		if other.session == one.session {
			count++
		}
	}
	if count < maxRefused {
		r.all = append(r.all, one)
	}
}

// describe returns the entry that admits the connection, and little else.
func (r refusal) describe() wire.RefusedHost {
	const http, https = 80, 443
	address, err := netip.ParseAddr(r.host)
	described := wire.RefusedHost{Host: r.host, Private: r.host == "localhost" ||
		err == nil && !policy.IsPublic(address)}
	if r.port != http && r.port != https || described.Private {
		described.Host = net.JoinHostPort(r.host, strconv.Itoa(int(r.port)))
	}
	return described
}

// Refused returns the hosts that live sessions have asked for, and would still be refused.
func (svc *Service) Refused() []wire.RefusedHost {
	r := &svc.refusals
	r.mu.Lock()
	defer r.mu.Unlock()
	var hosts []wire.RefusedHost
	svc.ledger.Peek(func(s *policy.State) {
		r.all = slices.DeleteFunc(r.all, func(one refusal) bool {
			session := s.Sessions[one.session]
			return session == nil || session.Ended != "" || s.MayReach(one.session, one.host, one.port)
		})
		for _, one := range r.all {
			described := one.describe()
			i := slices.IndexFunc(hosts, func(h wire.RefusedHost) bool { return h.Host == described.Host })
			if i < 0 {
				i = len(hosts)
				hosts = append(hosts, described)
			}
			if !slices.Contains(hosts[i].Sessions, one.session) {
				hosts[i].Sessions = append(hosts[i].Sessions, one.session)
				hosts[i].Agents = append(hosts[i].Agents, s.Sessions[one.session].Agent)
			}
		}
	})
	return hosts
}
