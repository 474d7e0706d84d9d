// Package egress is the way out to other hosts, for sandboxed commands and for the fetch tool.
package egress

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"time"

	"golang.org/x/net/http/httpproxy"

	"yoi/internal/tools/permit"
)

// dialTime is short enough that a host's next address is tried before a client gives up.
const dialTime = 5 * time.Second

// A Client opens connections under the user's rules. If the server's environment names a proxy, it goes through that.
type Client struct {
	// Permit returns nil if the host may be reached. It may wait for the user.
	Permit func(context.Context, permit.Host) error
	// Inside, if set, connects to the sandbox's own loopback. A server there comes before one of this machine.
	Inside func(port int) (net.Conn, error)
}

// A Refusal is an error that means "not allowed", where any other means "did not work".
type Refusal struct{ error }

func (r Refusal) Unwrap() error { return r.error }

// open returns a connection to the host, or else the proxy through which to reach it.
func (c Client) open(ctx context.Context, scheme string, host permit.Host) (net.Conn, *url.URL, error) {
	if host.IsLoopback() && c.Inside != nil {
		if conn, err := c.Inside(host.Port); err == nil {
			return conn, nil, nil
		}
	}
	if err := c.Permit(ctx, host); err != nil {
		return nil, nil, Refusal{err}
	}
	proxy, err := httpproxy.FromEnvironment().ProxyFunc()(&url.URL{Scheme: scheme, Host: host.Authority()})
	if err != nil || proxy != nil {
		return nil, proxy, err
	}
	conn, err := dial(ctx, host)
	return conn, nil, err
}

// dial looks a name up once and connects to the very address that passed, so the name cannot change in between.
func dial(ctx context.Context, host permit.Host) (conn net.Conn, err error) {
	address, literal := host.Address()
	addresses := []netip.Addr{address}
	if !literal {
		if addresses, err = net.DefaultResolver.LookupNetIP(ctx, "ip", host.Name); err != nil {
			return nil, err
		}
		if addresses, err = outside(host, addresses, OwnAddresses()); err != nil {
			return nil, err
		}
	}
	for _, address := range addresses {
		dialer := net.Dialer{Timeout: dialTime}
		if conn, err = dialer.DialContext(ctx, "tcp", netip.AddrPortFrom(address, uint16(host.Port)).String()); err == nil {
			break
		}
	}
	return conn, err
}

// outside keeps the addresses that a name may lead to.
func outside(host permit.Host, addresses, own []netip.Addr) ([]netip.Addr, error) {
	kept := slices.DeleteFunc(slices.Clone(addresses), func(a netip.Addr) bool { return permit.ReachOf(a, own) != permit.Outside })
	if len(kept) == 0 {
		return nil, Refusal{fmt.Errorf("%s leads to %v, on this machine or reserved, and no name may lead there", host.Name, addresses)}
	}
	return kept, nil
}

// OwnAddresses lists those of this machine.
func OwnAddresses() (own []netip.Addr) {
	addresses, _ := net.InterfaceAddrs()
	for _, address := range addresses {
		if prefix, err := netip.ParsePrefix(address.String()); err == nil {
			own = append(own, prefix.Addr())
		}
	}
	return own
}

// RoundTrip implements http.RoundTripper. Each request has a connection of its own, so each is checked.
func (c Client) RoundTrip(request *http.Request) (*http.Response, error) {
	host, err := permit.HostOf(request.URL)
	if err != nil {
		return nil, Refusal{err}
	}
	conn, proxy, err := c.open(request.Context(), request.URL.Scheme, host)
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{Proxy: http.ProxyURL(proxy), DisableKeepAlives: true, DisableCompression: true}
	if conn != nil {
		transport.DialContext = func(context.Context, string, string) (net.Conn, error) { return conn, nil }
	}
	response, err := transport.RoundTrip(request)
	if err != nil && conn != nil {
		conn.Close()
	}
	return response, err
}

// tunnel returns a connection that leads to the host.
func (c Client) tunnel(ctx context.Context, host permit.Host) (net.Conn, error) {
	conn, proxy, err := c.open(ctx, "https", host)
	if proxy == nil {
		return conn, err
	}
	switch proxy.Scheme {
	case "http":
		conn, err = new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(proxy.Hostname(), cmp.Or(proxy.Port(), "80")))
	case "https":
		conn, err = new(tls.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(proxy.Hostname(), cmp.Or(proxy.Port(), "443")))
	default:
		err = fmt.Errorf("HTTPS_PROXY names a %s proxy, and only http and https ones can be used", proxy.Scheme)
	}
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	if err := connectThrough(conn, proxy.User, host); err != nil {
		conn.Close()
		return nil, fmt.Errorf("the proxy %s: %w", proxy.Host, err)
	}
	return conn, nil
}

func connectThrough(conn net.Conn, user *url.Userinfo, host permit.Host) error {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: host.Authority()}, Host: host.Authority(), Header: http.Header{}}
	if password, _ := user.Password(); user != nil {
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if err := request.Write(conn); err != nil {
		return err
	}
	response, err := http.ReadResponse(bufio.NewReader(byteAtATime{conn}), request) //nolint:bodyclose // the body is the tunnel
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("it answered %s", response.Status)
	}
	return err
}

// byteAtATime keeps a buffered reader from taking what the host says first.
type byteAtATime struct{ conn net.Conn }

func (r byteAtATime) Read(p []byte) (int, error) { return r.conn.Read(p[:1]) }
