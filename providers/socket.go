package providers

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"

	"yoi/llm"
)

const (
	handshakeTimeout = 10 * time.Second
	// A connection that died in a laptop's sleep would otherwise swallow the next call.
	pingInterval, pingTimeout = 30 * time.Second, 15 * time.Second
	// maxDictionaries is how many sockets compress a message against the one before. That makes the repeated tools
	// and instructions almost free, and takes about a megabyte of memory.
	maxDictionaries = 8
)

var openSockets atomic.Int32

// A socket is one WebSocket. It is read all the time, so that pings are answered and its end is noticed between calls.
type socket struct {
	conn   *websocket.Conn
	thread llm.Thread
	// address is the URL and headers with which it was opened, and so names the account too.
	address string
	opened  time.Time

	// messages is closed after err is set. An empty message stands for a ping.
	messages chan []byte
	err      error
	ended    <-chan struct{}
	close    context.CancelFunc
	// inCall is false between calls, when messages are dropped.
	inCall atomic.Bool
	// activity is odd while a message is being handed on. Then, and while writing, a pong may have to wait.
	activity atomic.Int64
	writing  atomic.Bool
}

// dial opens a socket, and returns the headers of the provider's answer too.
func dial(ctx context.Context, client *http.Client, url string, header http.Header) (*socket, http.Header, error) {
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	s := &socket{opened: time.Now().Round(0), messages: make(chan []byte, 16)}
	options := &websocket.DialOptions{HTTPClient: client, HTTPHeader: header, OnPingReceived: s.notePing, CompressionMode: websocket.CompressionContextTakeover}
	if openSockets.Add(1) > maxDictionaries {
		options.CompressionMode = websocket.CompressionNoContextTakeover
	}
	conn, response, err := websocket.Dial(ctx, url, options) //nolint:bodyclose // the library does
	if err != nil {
		openSockets.Add(-1)
		return nil, nil, err
	}
	conn.SetReadLimit(llm.MaxEventBytes)
	life, end := context.WithCancel(context.WithoutCancel(ctx))
	s.conn, s.ended, s.close = conn, life.Done(), end
	go s.read(life)
	go s.keepAlive(life)
	return s, response.Header, nil
}

func (s *socket) read(ctx context.Context) {
	defer s.conn.CloseNow() //nolint:errcheck // nothing more is wanted from it
	defer openSockets.Add(-1)
	defer close(s.messages)
	defer s.close()
	for {
		var message []byte
		if _, message, s.err = s.conn.Read(ctx); s.err != nil {
			return
		}
		s.activity.Add(1)
		if s.inCall.Load() {
			select {
			case s.messages <- message:
			case <-s.ended:
			}
		}
		s.activity.Add(1)
	}
}

func (s *socket) notePing(context.Context, []byte) (answer bool) {
	if s.inCall.Load() && len(s.messages) == 0 {
		s.messages <- nil // there is room, since only this goroutine sends
	}
	return true
}

// keepAlive closes a socket that is silent and answers no ping.
func (s *socket) keepAlive(ctx context.Context) {
	for {
		before := s.activity.Load()
		select {
		case <-ctx.Done():
			return
		case <-time.After(pingInterval):
		}
		silent := func() bool { return s.activity.Load() == before && before%2 == 0 && !s.writing.Load() }
		if !silent() {
			continue
		}
		limited, cancel := context.WithTimeout(ctx, pingTimeout)
		if s.conn.Ping(limited) != nil && silent() {
			s.close()
		}
		cancel()
	}
}

// write begins a call.
func (s *socket) write(ctx context.Context, frame []byte) error {
	for len(s.messages) > 0 { // they trailed the last reply
		<-s.messages
	}
	s.inCall.Store(true)
	s.writing.Store(true)
	defer s.writing.Store(false)
	return s.conn.Write(ctx, websocket.MessageText, frame)
}

func (s *socket) next(ctx context.Context) ([]byte, error) {
	select {
	case message, open := <-s.messages:
		if !open {
			return nil, s.err
		}
		return message, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// A socketBody shows a reply's messages as server-sent events, so that one decoder reads both transports.
type socketBody struct {
	// next is nil once the call is over.
	next    func() ([]byte, error)
	pending bytes.Buffer
}

func (b *socketBody) add(message []byte) {
	b.pending.WriteString("data: ")
	for i, c := range message {
		if c == '\n' || c == '\r' { // in JSON these can only be white space
			message[i] = ' '
		}
	}
	b.pending.Write(message)
	b.pending.WriteString("\n\n")
}

func (b *socketBody) Read(p []byte) (int, error) {
	if b.pending.Len() == 0 {
		if b.next == nil {
			return 0, io.EOF
		}
		message, err := b.next()
		if err != nil {
			return 0, err
		}
		b.add(message)
	}
	return b.pending.Read(p)
}
