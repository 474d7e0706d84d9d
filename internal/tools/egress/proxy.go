package egress

import (
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"os"
	"time"

	"golang.org/x/net/netutil"

	"yoi/internal/tools/permit"
)

// maxConnections keeps a command from using up the server's descriptors.
const maxConnections = 256

// A Proxy is an HTTP proxy for one command.
type Proxy struct {
	Client Client
	// Failed is told of each request that was refused or could not connect.
	Failed func(error)
}

// Serve answers on the listener until ctx ends, and then closes it and every connection.
func (p Proxy) Serve(ctx context.Context, listener net.Listener) {
	quiet := log.New(io.Discard, "", 0)
	plain := &httputil.ReverseProxy{
		Rewrite: func(*httputil.ProxyRequest) {}, Transport: p.Client, FlushInterval: -1, ErrorLog: quiet,
		ErrorHandler: p.fail,
	}
	server := &http.Server{
		BaseContext: func(net.Listener) context.Context { return ctx }, ReadHeaderTimeout: time.Minute, ErrorLog: quiet,
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method != http.MethodConnect {
				plain.ServeHTTP(w, r)
			} else if err := p.connect(ctx, w, r); err != nil {
				p.fail(w, r, err)
			}
		}),
	}
	context.AfterFunc(ctx, func() { server.Close() })
	_ = server.Serve(netutil.LimitListener(listener, maxConnections)) // it ends only by being closed
}

// fail answers a refusal with 403, which package managers do not retry.
func (p Proxy) fail(w http.ResponseWriter, r *http.Request, err error) {
	status := http.StatusBadGateway
	if _, refused := errors.AsType[Refusal](err); refused {
		status = http.StatusForbidden
	}
	if r.Context().Err() == nil {
		p.Failed(err)
	}
	http.Error(w, "yoi-server's sandbox: "+err.Error(), status)
}

func (p Proxy) connect(ctx context.Context, w http.ResponseWriter, r *http.Request) error {
	host, err := permit.ParseHost(r.URL.Host, 443)
	if err != nil {
		return Refusal{err}
	}
	remote, err := p.Client.tunnel(r.Context(), host)
	if err != nil {
		return err
	}
	local, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		remote.Close()
		return err
	}
	_, _ = io.WriteString(local, "HTTP/1.1 200 OK\r\n\r\n") // a failure shows in join
	_, _ = io.CopyN(remote, buffered, int64(buffered.Reader.Buffered()))
	join(ctx, local, remote)
	return nil
}

// Environment returns the variables that lead programs to a proxy at an address. The sandbox's own loopback is
// reached directly.
func Environment(address net.Addr) []string {
	url := "http://" + address.String()
	host, port, _ := net.SplitHostPort(address.String())
	var env []string
	for _, name := range []string{
		"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "http_proxy", "https_proxy", "all_proxy",
		// These override a proxy in the program's own settings, which cannot be reached from here.
		"npm_config_proxy", "npm_config_https_proxy", "YARN_HTTP_PROXY", "YARN_HTTPS_PROXY", "PIP_PROXY", "CARGO_HTTP_PROXY",
	} {
		env = append(env, name+"="+url)
	}
	const direct = "localhost,127.0.0.1,::1,0.0.0.0"
	// The JVM ignores the usual variables.
	java := " -Dhttp.proxyHost=" + host + " -Dhttp.proxyPort=" + port + " -Dhttps.proxyHost=" + host + " -Dhttps.proxyPort=" + port
	return append(env, "NO_PROXY="+direct, "no_proxy="+direct, "NODE_USE_ENV_PROXY=1",
		"GRADLE_OPTS="+os.Getenv("GRADLE_OPTS")+java, "MAVEN_OPTS="+os.Getenv("MAVEN_OPTS")+java+" -Daether.connector.http.useSystemProperties=true")
}
