package providers

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"time"

	"github.com/coder/websocket"

	"yoi/llm"
)

// maxFrame keeps a very large request off the WebSocket, where a limit shows only as a lost connection.
const maxFrame = 15 << 20

// errUseHTTP says that the provider has not taken the call over a WebSocket, so sending it again costs nothing.
var errUseHTTP = errors.New("the call must go by HTTP")

// errQuotaUnseen is a socket's failure, not a call's. The provider's next call goes by HTTP, whose headers give the plan's state.
var errQuotaUnseen = llm.Errorf(llm.KindStream, "the reply did not say how much of the plan is used")

// A socketCall is a call's use of a socket.
type socketCall struct {
	provider *provider
	session  string
	// thread is the socket's, or is for one that is yet to be opened.
	thread llm.Thread
	socket *socket
	body   socketBody
	key    string
	began  time.Time
	reused bool
}

// newSocketCall returns nil if the request is to go by HTTP. That is quicker for a lone question, since its
// connections serve all sessions.
func (m *Model) newSocketCall(r *llm.Request) *socketCall {
	threader, ok := m.Scheme().(llm.Threader)
	if !ok || r.Session == "" || len(r.Messages) == 1 && len(r.Tools) == 0 {
		return nil
	}
	if thread := threader.NewThread(); thread != nil {
		return &socketCall{provider: m.provider, session: r.Session, thread: thread}
	}
	return nil
}

// do sends a request, and returns the start of the reply as HTTP would have given it.
func (c *socketCall) do(w *watchdog, base string, scheme llm.Scheme, request llm.Encoded) (exchange, error) {
	p := c.provider
	credential, err := p.credential(w.ctx)
	if err != nil {
		return exchange{}, err
	}
	c.key, c.began = credential.Key, time.Now()
	header, metadata := p.header(scheme, request, credential), map[string]string{}
	if state := header.Get(p.TurnHeader); state != "" {
		metadata[p.TurnHeader] = state
		header.Del(p.TurnHeader)
	}
	c.thread.Handshake(header)
	response := &http.Response{}
	if response.Header, err = c.send(w.ctx, join(base, request.Path), header, request.Body, metadata); err != nil {
		return exchange{}, err
	}
	var message []byte
	for response.StatusCode == 0 && err == nil {
		if message, err = c.socket.next(w.ctx); len(message) > 0 {
			response.StatusCode = c.thread.Preface(message, response.Header)
		}
		w.heard()
	}
	switch status := response.StatusCode; {
	case websocket.CloseStatus(err) == websocket.StatusMessageTooBig:
		return exchange{}, c.giveUp(w.ctx, err)
	case err != nil: // the headers so far may still say that the plan is used up
		response.StatusCode, response.Body = http.StatusOK, io.NopCloser(&c.body)
		c.body.next = func() ([]byte, error) { return nil, err }
	case status == http.StatusOK:
		c.body.add(message)
		c.body.next = func() ([]byte, error) { return c.socket.next(w.ctx) }
		response.Body = io.NopCloser(&c.body)
	case status == http.StatusTooManyRequests || status >= http.StatusInternalServerError:
		response.Body = io.NopCloser(bytes.NewReader(message))
	default:
		// The fault may be the socket's: an expired login, a forgotten reply, or a field that only HTTP takes.
		return exchange{}, c.giveUp(w.ctx, fmt.Errorf("a refusal with the status %d", status))
	}
	return exchange{response, c.key}, nil
}

// send writes the call on the session's socket or a new one, and returns the headers of the reply so far.
func (c *socketCall) send(ctx context.Context, url string, header http.Header, body []byte, metadata map[string]string) (http.Header, error) {
	p, address, answer := c.provider, fmt.Sprint(url, header), http.Header{}
	if c.socket = p.sockets.take(c.session, address); c.socket != nil {
		c.thread, c.reused = c.socket.thread, true
	} else if !p.sockets.mayDial() {
		return nil, errUseHTTP
	}
	frame := c.thread.Frame(body, metadata)
	if len(frame) > maxFrame {
		c.end(nil)
		return nil, errUseHTTP
	}
	var err error
	if c.socket == nil {
		if c.socket, answer, err = dial(ctx, p.client, url, header); err != nil {
			return nil, c.giveUp(ctx, err)
		}
		c.socket.thread, c.socket.address = c.thread, address
	}
	if err := c.socket.write(ctx, frame); err != nil {
		return nil, c.giveUp(ctx, err)
	}
	return answer, nil
}

// giveUp leaves the call to HTTP, unless it has been stopped.
func (c *socketCall) giveUp(ctx context.Context, cause error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	c.end(exchange{key: c.key}.mask(llm.Errorf(llm.KindNetwork, "%v", cause)))
	return errUseHTTP
}

// end keeps the socket for the session's next call, or closes it, which also stops a reply. The failure is nil
// if the call was cancelled.
func (c *socketCall) end(failure error) {
	switch p := c.provider; llm.KindOf(failure) {
	case llm.KindNetwork, llm.KindTimeout, llm.KindStream:
		slog.Info("the WebSocket failed, so HTTP is used for now", "provider", p.ID, "cause", failure)
		p.sockets.failed(c.began)
	default:
	}
	if c.socket != nil && c.thread.Idle() && failure == nil {
		c.provider.sockets.put(c.session, c.socket, c.reused)
	} else if c.socket != nil {
		c.socket.close()
	}
	c.socket, c.body.next = nil, nil
}
