package providers

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/coder/websocket"
)

// A pipeListener takes connections that are only in memory, so that time can be faked.
type pipeListener chan net.Conn

func (l pipeListener) Addr() net.Addr { return &net.TCPAddr{} }
func (l pipeListener) Close() error   { close(l); return nil }

func (l pipeListener) Accept() (net.Conn, error) {
	if conn, open := <-l; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

// connect returns both ends of a WebSocket.
func connect(t *testing.T) (*socket, *websocket.Conn) {
	listener, peers := make(pipeListener), make(chan *websocket.Conn, 1)
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		peer, _ := websocket.Accept(w, r, nil)
		peers <- peer
	})}
	go server.Serve(listener)
	defer server.Close()
	client := &http.Client{Transport: &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) {
		near, far := net.Pipe()
		listener <- far
		return near, nil
	}}}
	s, _, err := dial(t.Context(), client, "http://provider.invalid", nil)
	if err != nil {
		t.Fatal(err)
	}
	peer := <-peers
	t.Cleanup(func() { s.close(); peer.CloseNow() })
	return s, peer
}

func TestOnlyASocketThatAnswersNoPingIsGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		alive, peer := connect(t)
		peer.CloseRead(t.Context()) // which answers pings
		dead, _ := connect(t)
		time.Sleep(time.Hour)
		if _, err := dead.next(t.Context()); err == nil || alive.life.Err() != nil {
			t.Errorf("the dead one gives %v, and the other %v", err, alive.life.Err())
		}
	})
}

func TestPingsAreAnsweredWhileAClientPauses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, peer := connect(t)
		peer.CloseRead(t.Context())
		peer.Write(t.Context(), websocket.MessageText, []byte("between calls"))
		synctest.Wait()
		s.inbox.reset(true)
		if err := peer.Ping(t.Context()); err != nil {
			t.Fatal(err)
		}
		for i := range 2000 {
			peer.Write(t.Context(), websocket.MessageText, fmt.Append(nil, i))
		}
		if err := peer.Ping(t.Context()); err != nil {
			t.Fatal(err)
		}
		// More than the inbox takes must wait, and not pass for a dead connection.
		go func() {
			for range 3 {
				peer.Write(t.Context(), websocket.MessageText, []byte(strings.Repeat("x", maxInbox)))
			}
			peer.CloseNow()
		}()
		time.Sleep(time.Hour)
		var sizes []int
		for message, err := s.next(t.Context()); err == nil; message, err = s.next(t.Context()) {
			sizes = append(sizes, len(message))
		}
		if len(sizes) != 2004 || sizes[0] != 0 || sizes[1] != 1 || sizes[2003] != maxInbox {
			t.Errorf("%d messages came", len(sizes))
		}
	})
}

func TestThePoolBoundsTheNumberAndAgeOfSockets(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var pool socketPool
		var all []*socket
		for i := range maxIdleSockets + 1 {
			s := &socket{opened: time.Now(), inbox: newInbox()}
			s.life, s.end = context.WithCancelCause(t.Context())
			pool.put(fmt.Sprint(i), s, false)
			all = append(all, s)
		}
		if all[0].life.Err() == nil || all[1].life.Err() != nil {
			t.Error("the oldest alone should be closed")
		}
		for s := pool.take("1", ""); s != nil && time.Since(s.opened) < 2*socketLife; s = pool.take("1", "") {
			pool.put("1", s, true)
			time.Sleep(time.Minute)
		}
		if age := time.Since(all[1].opened); age != socketLife || all[1].life.Err() == nil || all[2].life.Err() == nil {
			t.Errorf("a busy socket lasted %v, and an idle one has ended with %v", age, all[2].life.Err())
		}
	})
}

func TestSocketsThatFailTogetherCountOnce(t *testing.T) {
	var pool socketPool
	began := time.Now().Add(-time.Second)
	for range 3 {
		pool.failed(began)
	}
	skipped := 0
	for !pool.mayDial() {
		skipped++
	}
	if skipped != 3 {
		t.Errorf("%d calls went by HTTP", skipped)
	}
}
