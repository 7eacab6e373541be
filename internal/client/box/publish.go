package box

import (
	"fmt"
	"net"
	"strconv"
	"strings"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/sandbox"
)

// Port is one in a box, and where it is on the person's loopback.
type Port struct {
	Outside uint16 `json:"outside"`
	Inside  uint16 `json:"inside"`
}

// ParsePort reads "PORT" or "OUTSIDE:INSIDE".
func ParsePort(text string) (Port, error) {
	first, second, two := strings.Cut(text, ":")
	if !two {
		second = first
	}
	outside, outsideErr := strconv.ParseUint(first, 10, 16)
	inside, insideErr := strconv.ParseUint(second, 10, 16)
	switch {
	case outsideErr != nil || insideErr != nil || outside == 0 || inside == 0:
		return Port{}, fault.Failf("--publish %.40q is not a port", text).
			Hintf("write 3000, or 3001:3000 to have the box's port 3000 at your 3001")
	case inside == proxyPort:
		return Port{}, fault.Failf("--publish: the box's port %d is its proxy", inside).Hintf("use another")
	case outside != inside && !sandbox.OwnNamespaces:
		return Port{}, fault.Failf("--publish %s: here a box shares your ports", text).Hintf("give one port")
	}
	return Port{Outside: uint16(outside), Inside: uint16(inside)}, nil
}

// Address is where the person finds the port.
func (p Port) Address() string { return fmt.Sprint("127.0.0.1:", p.Outside) }

// openInlets listens on the outer end of each port.
func openInlets(ports []Port) ([]sandbox.Inlet, error) {
	var inlets []sandbox.Inlet
	for _, port := range ports {
		inlet := sandbox.Inlet{Port: port.Inside}
		if sandbox.OwnNamespaces {
			var err error
			if inlet.Listener, err = net.Listen("tcp", port.Address()); err != nil {
				closeInlets(inlets)
				return nil, fault.Failf("--publish: %w", err).
					Hintf("choose another port of yours, as in --publish PORT:%d", port.Inside)
			}
		}
		inlets = append(inlets, inlet)
	}
	return inlets, nil
}

func closeInlets(inlets []sandbox.Inlet) {
	for _, inlet := range inlets {
		if inlet.Listener != nil {
			_ = inlet.Listener.Close() // nothing is written to one
		}
	}
}
