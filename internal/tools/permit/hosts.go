package permit

import (
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// A Host is where a connection goes. Its name has been checked, so it can be matched and shown.
type Host struct {
	// Name is a domain in lower case, or an IP address in its shortest form.
	Name string
	Port int
}

// ParseHost reads "name:port" or, given a default port, "name".
func ParseHost(authority string, defaultPort int) (Host, error) {
	name, port, err := net.SplitHostPort(authority)
	if err != nil {
		name, port = strings.TrimSuffix(strings.TrimPrefix(authority, "["), "]"), strconv.Itoa(defaultPort)
	}
	number, err := strconv.ParseUint(port, 10, 16)
	host := Host{Name: strings.TrimSuffix(strings.Map(lowerASCII, name), "."), Port: int(number)}
	if host.Name == "localhost" {
		host.Name = "127.0.0.1"
	}
	if address, ok := host.Address(); ok {
		host.Name = address.Unmap().String()
	} else if !isDomain(host.Name) {
		return host, fmt.Errorf("%.300q is not a host name; an international name must be in its xn-- form", name)
	}
	if err != nil || number == 0 {
		return host, fmt.Errorf("%.300q has no valid port", authority)
	}
	return host, nil
}

// lowerASCII leaves other letters alone, since some of them would become ASCII.
func lowerASCII(r rune) rune {
	if 'A' <= r && r <= 'Z' {
		return r - 'A' + 'a'
	}
	return r
}

// isDomain refuses a last label that starts with a digit: resolvers read 0x7f.1 and 2130706433 as addresses.
func isDomain(name string) bool {
	labels := strings.Split(name, ".")
	return len(name) <= 253 && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-_.") == "" &&
		!slices.Contains(labels, "") && !strings.ContainsAny(labels[len(labels)-1][:1], "0123456789")
}

// HostOf returns the host of an http or https URL.
func HostOf(u *url.URL) (Host, error) {
	port, ok := map[string]int{"http": 80, "https": 443}[u.Scheme]
	if !ok {
		return Host{}, fmt.Errorf("%.300q is not an http or https URL", u.Redacted())
	}
	return ParseHost(u.Host, port)
}

// Address returns the host's IP address, if it was given as one.
func (h Host) Address() (netip.Addr, bool) {
	address, err := netip.ParseAddr(h.Name)
	return address, err == nil && address.Zone() == ""
}

// IsLoopback reports whether the host was given as a loopback address, or as localhost.
func (h Host) IsLoopback() bool {
	address, ok := h.Address()
	return ok && address.IsLoopback()
}

// Authority returns "name:port".
func (h Host) Authority() string { return net.JoinHostPort(h.Name, strconv.Itoa(h.Port)) }

// String returns the rule that allows the host.
func (h Host) String() string {
	if h.isWeb() && !h.IsLoopback() {
		return h.Name
	}
	return h.Authority()
}

func (h Host) isWeb() bool { return h.Port == 80 || h.Port == 443 }

// A hostRule is one entry of allow_hosts.
type hostRule struct {
	Host
	subdomains, hasPort bool
}

func parseHostRule(text string) (rule hostRule, ok bool) {
	text, rule.subdomains = strings.CutPrefix(strings.TrimSpace(text), "*.")
	_, _, err := net.SplitHostPort(text)
	rule.hasPort = err == nil
	rule.Host, err = ParseHost(text, 443)
	_, literal := rule.Address()
	return rule, err == nil && (!literal || !rule.subdomains) && (rule.hasPort || !rule.IsLoopback())
}

// CheckHostRule reports a rule that could never match.
func CheckHostRule(text string) error {
	if _, ok := parseHostRule(text); !ok {
		return fmt.Errorf(`%q is not a host, such as "example.com", "*.example.com" or "example.com:8443"; one on this machine needs its port, as in "127.0.0.1:8080"`, text)
	}
	return nil
}

// AllowsHost reports whether a rule covers the host. One without a port covers 80 and 443.
func (r Rules) AllowsHost(host Host) bool {
	return slices.ContainsFunc(r.AllowHosts, func(text string) bool {
		rule, ok := parseHostRule(text)
		if !ok || rule.hasPort && rule.Port != host.Port || !rule.hasPort && !host.isWeb() {
			return false
		}
		if rule.subdomains {
			return strings.HasSuffix(host.Name, "."+rule.Name)
		}
		return host.Name == rule.Name
	})
}

// LoopbackHosts lists the services of this machine that the rules allow.
func (r Rules) LoopbackHosts() (hosts []Host) {
	for _, text := range r.AllowHosts {
		if rule, ok := parseHostRule(text); ok && rule.IsLoopback() {
			hosts = append(hosts, rule.Host)
		}
	}
	return hosts
}

// A Reach says how sensitive an address is.
type Reach int

// The reaches.
const (
	// Outside is another machine, on the internet or a private network.
	Outside Reach = iota
	// Local is this machine. It is reached only by its address, never through a name.
	Local
	// Reserved covers link-local addresses and the metadata services of clouds, which hand out credentials.
	// It is reached only if the configuration lists the address.
	Reserved
)

// ReachOf judges an address, given those that this machine has.
func ReachOf(address netip.Addr, own []netip.Addr) Reach {
	address = address.Unmap().WithZone("")
	if bytes := address.As16(); netip.MustParsePrefix("64:ff9b::/96").Contains(address) { // NAT64
		address = netip.AddrFrom4([4]byte(bytes[12:]))
	}
	metadata := []string{"100.100.100.200", "168.63.129.16", "192.0.0.192", "fd00:ec2::254", "fd20:ce::254"}
	switch {
	case address.IsLoopback():
		return Local
	case !address.IsGlobalUnicast(), address.Is4() && address.As4()[0] == 0, slices.Contains(metadata, address.String()):
		return Reserved
	case slices.Contains(own, address):
		return Local
	}
	return Outside
}
