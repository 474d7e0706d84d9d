package providers

import (
	"bytes"
	"context"
	"fmt"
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

	inbox *inbox
	// life ends with the connection, and has the reason as its cause.
	life context.Context
	end  context.CancelCauseFunc
	// activity is odd while a message is being handed on. Then, and while writing, a pong may have to wait.
	activity atomic.Int64
	writing  atomic.Bool
}

// dial opens a socket, and returns the headers of the provider's answer too.
func dial(ctx context.Context, client *http.Client, url string, header http.Header) (*socket, http.Header, error) {
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	s := &socket{opened: time.Now().Round(0), inbox: newInbox()}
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
	s.conn = conn
	s.life, s.end = context.WithCancelCause(context.WithoutCancel(ctx))
	go s.read()
	go s.keepAlive()
	return s, response.Header, nil
}

func (s *socket) close() { s.end(nil) }

func (s *socket) read() {
	defer s.conn.CloseNow() //nolint:errcheck // nothing more is wanted from it
	defer openSockets.Add(-1)
	for {
		_, message, err := s.conn.Read(s.life)
		if err != nil {
			s.end(err)
			return
		}
		s.activity.Add(1)
		s.inbox.put(s.life, message)
		s.activity.Add(1)
	}
}

// notePing passes a ping on as an empty message, since it is a sign of life.
func (s *socket) notePing(context.Context, []byte) (answer bool) {
	s.inbox.put(s.life, nil)
	return true
}

// keepAlive closes a socket that is silent and answers no ping.
func (s *socket) keepAlive() {
	for {
		before := s.activity.Load()
		select {
		case <-s.life.Done():
			return
		case <-time.After(pingInterval):
		}
		silent := func() bool { return s.activity.Load() == before && before%2 == 0 && !s.writing.Load() }
		if !silent() {
			continue
		}
		limited, cancel := context.WithTimeout(s.life, pingTimeout)
		if s.conn.Ping(limited) != nil && silent() {
			s.end(fmt.Errorf("the WebSocket answered no ping within %v", pingTimeout))
		}
		cancel()
	}
}

// write begins a call.
func (s *socket) write(ctx context.Context, frame []byte) error {
	s.inbox.reset(true)
	s.writing.Store(true)
	defer s.writing.Store(false)
	return s.conn.Write(ctx, websocket.MessageText, frame)
}

// next returns a message of the reply. Those that came before the connection's end are not lost.
func (s *socket) next(ctx context.Context) ([]byte, error) {
	for {
		ended := context.Cause(s.life)
		if message, ok := s.inbox.take(); ok {
			return message, nil
		} else if ended != nil {
			return nil, ended
		}
		select {
		case <-s.inbox.filled:
		case <-s.life.Done():
		case <-ctx.Done():
			return nil, ctx.Err()
		}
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
