// Package loopback receives the redirect with which a browser ends a sign-in.
package loopback

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"yoi/internal/text"
)

// patience is how long the user has to finish in the browser.
const patience = 10 * time.Minute

// waiting holds each *Listener that is in Await. Like their ports, they belong to the whole process.
var waiting sync.Map

// A Listener takes one redirect on 127.0.0.1.
type Listener struct {
	socket      net.Listener
	path, state string
	back        chan url.Values
}

// Listen opens a port, or with 0 any that is free.
func Listen(port int, path string) (*Listener, error) {
	socket, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port))
	if err != nil {
		return nil, err
	}
	return &Listener{socket: socket, path: path, back: make(chan url.Values, 1)}, nil
}

// URL returns the address to which the browser is to be sent back.
func (l *Listener) URL() string { return "http://" + l.socket.Addr().String() + l.path }

// Close frees the port.
func (l *Listener) Close() { _ = l.socket.Close() }

// Await gives open the sign-in page, and returns the query that the browser brings back, which has a code.
// The redirect must repeat the page's state. If the page has none, the Listener's path must be unguessable.
func (l *Listener) Await(ctx context.Context, page string, open func(url string)) (url.Values, error) {
	address, err := url.Parse(page)
	if err != nil || address.Scheme != "https" && address.Scheme != "http" {
		return nil, errors.New("its sign-in page is not a web address")
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("it was not finished within %v", patience))
	defer cancel()
	l.state = address.Query().Get("state")
	waiting.Store(l, nil)
	defer waiting.Delete(l)
	server := &http.Server{ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(l.serve)}
	go func() { _ = server.Serve(l.socket) }()
	// This also closes the browser's spare connections, which would swallow the next sign-in's redirect.
	defer server.Close()
	open(page)

	var query url.Values
	select {
	case query = <-l.back:
	case <-ctx.Done():
		if len(l.back) == 0 {
			return nil, context.Cause(ctx)
		}
		query = <-l.back // it came first
	}
	if query.Has("error") {
		return nil, errors.New("it was refused: " + text.OneLine(query.Get("error")+" "+query.Get("error_description"), 300))
	}
	return query, nil
}

func (l *Listener) serve(w http.ResponseWriter, r *http.Request) {
	if !l.expects(r.URL) {
		http.Error(w, "This is not the sign-in that yoi-server is waiting for.", http.StatusBadRequest)
		return
	}
	const done = "You can close this page, and go back to where you began the sign-in.\n"
	w.Header().Set("Content-Length", strconv.Itoa(len(done)))
	_, _ = io.WriteString(w, done)
	_ = http.NewResponseController(w).Flush() // before the server is closed
	l.deliver(r.URL)
}

func (l *Listener) expects(address *url.URL) bool {
	query := address.Query()
	return address.Path == l.path && query.Get("state") == l.state && (query.Get("code") != "" || query.Has("error"))
}

func (l *Listener) deliver(address *url.URL) {
	select {
	case l.back <- address.Query():
	default:
	}
}

// Complete ends a waiting sign-in with the address that a browser on another machine could not load. It fetches
// nothing and never waits. Its errors complete the sentence "The address ...", and do not quote it.
func Complete(pasted string) error {
	pasted = strings.Trim(pasted, " \t\r\n\"'<>")
	if strings.HasPrefix(pasted, "127.0.0.1") { // some address bars hide the scheme
		pasted = "http://" + pasted
	}
	address, err := url.Parse(pasted)
	if err != nil || address.Host == "" {
		return errors.New("must be the whole address from the browser, which starts with http://127.0.0.1")
	}
	err = errors.New("is of no use, because no sign-in is waiting in this process; start one again")
	for key := range waiting.Range {
		if l := key.(*Listener); l.expects(address) {
			l.deliver(address)
			return nil
		}
		err = errors.New("is not the end of a sign-in that is waiting; finish in the browser, then copy all of its last address")
	}
	return err
}
