package main

import (
	"bytes"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

const (
	linkBitsPerSecond = 20e6
	linkRoundTrip     = 40 * time.Millisecond
)

// A link is a TCP relay that, once shaped, delays bytes as a slow network would.
type link struct {
	listener net.Listener
	shaped   atomic.Bool
	up, down lane
}

// A lane is one direction of a link. All connections share its bandwidth.
type lane struct {
	bytes atomic.Int64

	mu   sync.Mutex
	free time.Time // when the last byte queued will have left
}

func startLink(target string) (*link, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	l := &link{listener: listener}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go l.relay(client, target)
		}
	}()
	return l, nil
}

func (l *link) relay(client net.Conn, target string) {
	defer client.Close()
	if l.shaped.Load() {
		time.Sleep(linkRoundTrip) // TCP's handshake
	}
	server, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	defer server.Close()
	var both sync.WaitGroup
	both.Go(func() { l.carry(&l.up, client, server) })
	both.Go(func() { l.carry(&l.down, server, client) })
	both.Wait()
}

// carry reads ahead of its writes, so that the delays of successive pieces overlap as on a wire.
func (l *link) carry(way *lane, from, to net.Conn) {
	type piece struct {
		data []byte
		due  time.Time
	}
	inFlight := make(chan piece, 1024)
	go func() {
		defer close(inFlight)
		buf := make([]byte, 16<<10)
		for {
			n, err := from.Read(buf)
			if err != nil {
				return
			}
			way.bytes.Add(int64(n))
			p := piece{data: bytes.Clone(buf[:n])}
			if l.shaped.Load() {
				p.due = way.arrival(n)
			}
			inFlight <- p
		}
	}()
	for p := range inFlight {
		time.Sleep(time.Until(p.due))
		if _, err := to.Write(p.data); err != nil {
			from.Close()
		}
	}
	_ = to.(*net.TCPConn).CloseWrite()
}

// arrival queues n bytes, and says when the last of them reaches the other end.
func (way *lane) arrival(n int) time.Time {
	way.mu.Lock()
	defer way.mu.Unlock()
	if now := time.Now(); way.free.Before(now) {
		way.free = now
	}
	way.free = way.free.Add(time.Duration(n) * 8 * time.Second / linkBitsPerSecond)
	return way.free.Add(linkRoundTrip / 2)
}
