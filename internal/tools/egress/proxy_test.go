package egress

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"

	"yoi/internal/tools/permit"
)

// A script is a listener with one connection, which sends its input and keeps the answer. It uses no socket.
type script struct {
	net.Conn
	input  io.Reader
	answer bytes.Buffer
	taken  bool
	closed chan struct{}
	once   sync.Once
}

func (s *script) Read(p []byte) (int, error)  { return s.input.Read(p) }
func (s *script) Write(p []byte) (int, error) { return s.answer.Write(p) }
func (s *script) Addr() net.Addr              { return s.LocalAddr() }

func (s *script) Close() error {
	s.once.Do(func() { close(s.closed) })
	return nil
}

func (s *script) Accept() (net.Conn, error) {
	if !s.taken {
		s.taken = true
		return s, nil
	}
	<-s.closed
	return nil, net.ErrClosed
}

// Every host is refused, so nothing is ever dialled.
func FuzzProxy(f *testing.F) {
	for _, target := range []string{"CONNECT a.test:443", "CONNECT [2001:db8::1]:22", "CONNECT A.test.", "GET http://user@a.test:80/x", "GET /x", "POST ftp://0x7.test/"} {
		f.Add(target + " HTTP/1.1\r\nHost: b.test\r\nContent-Length: 2\r\n\r\nhi")
	}
	f.Fuzz(func(t *testing.T, input string) {
		refuse := func(_ context.Context, host permit.Host) error {
			// What the user is asked about must be plain text, and mean the same when it is saved as a rule.
			again, err := permit.ParseHost(host.Authority(), 0)
			if err != nil || again != host || strings.ContainsFunc(host.Name, func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune("/@*", r) }) {
				t.Errorf("the user is asked about %#v, which reads back as %#v (%v)", host, again, err)
			}
			return errors.New("refused")
		}
		conn, _ := net.Pipe()
		defer conn.Close()
		s := &script{Conn: conn, input: strings.NewReader(input), closed: make(chan struct{})}
		Proxy{Client: Client{Permit: refuse}, Failed: func(error) {}}.Serve(t.Context(), s)
		answers := bufio.NewReader(&s.answer)
		for {
			response, err := http.ReadResponse(answers, nil)
			if err != nil {
				return
			}
			io.Copy(io.Discard, response.Body)
			response.Body.Close()
			if response.StatusCode/100 == 2 && !strings.Contains(input, "OPTIONS *") { // which net/http answers itself
				t.Fatalf("the proxy answered %s", response.Status)
			}
		}
	})
}
