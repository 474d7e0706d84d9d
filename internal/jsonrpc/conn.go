// Package jsonrpc is a JSON-RPC 2.0 connection over a pair of pipes, which no input can break.
package jsonrpc

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/sourcegraph/jsonrpc2"
)

// ErrClosed fails the calls to a client that can no longer answer.
var ErrClosed = errors.New("the client has closed the server's input, so it cannot answer")

// flushGrace is how long a server that was told to stop waits for its last output to be read.
const flushGrace = 2 * time.Second

// idsAfter keeps the ids of our requests apart from the client's, since Vim takes a request for the reply with that id.
const idsAfter = 1_000_000_000

// A Service is what a Conn serves.
type Service interface {
	// Handle gets each request in order of arrival, on the read loop, so it must not wait for anything.
	Handle(*Request)
	// Urgent reports whether a method is still accepted when the queue is full.
	Urgent(method string) bool
	// Stop cancels all work, so that every request is answered soon.
	Stop()
}

// A Conn is one connection.
type Conn struct {
	withdraw Withdrawal
	service  Service
	writer   *writer
	rpc      *jsonrpc2.Conn
	started  chan struct{}
	lastID   atomic.Uint64
	hangUp   context.CancelFunc

	mu          sync.Mutex
	idle        sync.Cond
	queued      int
	queuedBytes int
}

// A Withdrawal is the notification that takes back a request, and its member that holds the id.
type Withdrawal struct{ Method, Member string }

// NewConn returns a connection that is yet to be served.
func NewConn(withdraw Withdrawal) *Conn {
	c := &Conn{withdraw: withdraw, started: make(chan struct{})}
	c.idle.L = &c.mu
	return c
}

// Serve runs until the input has ended and every request is answered. If ctx ends, the output breaks or
// HangUp is called, it stops the service first.
func (c *Conn) Serve(ctx context.Context, in io.Reader, out io.Writer, service Service) {
	ctx, c.hangUp = context.WithCancel(ctx)
	defer c.hangUp()
	c.service, c.writer = service, newWriter(out, c.hangUp)
	s := &stream{conn: c, framer: framer{in: bufio.NewReaderSize(in, 32<<10), limit: MaxMessageBytes}}
	s.framer.onHeaders = func() { c.writer.update(func() { c.writer.headers = true }) }
	logger := jsonrpc2.SetLogger(slog.NewLogLogger(slog.Default().Handler(), slog.LevelDebug))
	c.rpc = jsonrpc2.NewConn(ctx, s, nil, logger)
	close(c.started)

	context.AfterFunc(ctx, func() {
		c.writer.update(func() { c.writer.unbounded = true })
		service.Stop()
	})
	<-c.rpc.DisconnectNotify()
	c.awaitIdle()
	c.writer.update(func() { c.writer.closed = true })
	select {
	case <-c.writer.done:
	case <-ctx.Done():
		select {
		case <-c.writer.done:
		case <-time.After(flushGrace):
		}
	}
}

// HangUp makes Serve stop the service and return. Only a running service may call it.
func (c *Conn) HangUp() { c.hangUp() }

// WhileOpen returns a context that also ends with the input. Other work is finished then, but a wait for the user
// might never be. Only a running service may call it.
func (c *Conn) WhileOpen(ctx context.Context) (context.Context, context.CancelCauseFunc) {
	ctx, end := context.WithCancelCause(ctx)
	go func() {
		select {
		case <-c.rpc.DisconnectNotify():
			end(errors.New("the client closed the server's input"))
		case <-ctx.Done():
		}
	}()
	return ctx, end
}

func (c *Conn) handle(r *Request) {
	<-c.started
	defer r.Recover()
	slog.Debug("request", "method", r.Method, "id", string(r.ID))
	c.service.Handle(r)
	r.Params = nil
}

// Recover, when deferred, turns a panic into the failure of this request alone.
func (r *Request) Recover() {
	if cause := recover(); cause != nil {
		slog.Error("panic", "method", r.Method, "cause", cause, "stack", string(debug.Stack()))
		r.Reply(nil, fmt.Errorf("internal error: %v", cause))
	}
}

// admit counts a request until its Reply, and says whether it is one too many.
func (c *Conn) admit(r *Request) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.queued++
	c.queuedBytes += r.size
	room := 1
	if c.service.Urgent(r.Method) {
		room = 2
	}
	if c.queued > room*MaxQueued || c.queuedBytes > room*MaxQueuedBytes {
		return Errorf(CodeInvalidRequest, "%d requests or %d MiB are already waiting; read some replies first", MaxQueued, MaxQueuedBytes>>20)
	}
	return nil
}

func (c *Conn) release(size int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.queued--
	c.queuedBytes -= size
	c.idle.Broadcast()
}

func (c *Conn) awaitIdle() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.queued > 0 {
		c.idle.Wait()
	}
}

func (c *Conn) respond(b *batch, reply []byte) {
	if b != nil {
		reply = b.add(reply)
	}
	if reply != nil {
		c.writer.reply(reply)
	}
}

// Frequent is implemented by params that are sent too often to be encoded by reflection.
type Frequent interface {
	// QuickJSON returns the same bytes as reflection would give, or nil to leave them to it.
	QuickJSON() []byte
}

// Notify sends a notification. It blocks while the client is not reading.
func (c *Conn) Notify(method string, params any) {
	var encoded []byte
	if p, ok := params.(Frequent); ok {
		encoded = p.QuickJSON()
	}
	if encoded == nil {
		var err error
		if encoded, err = json.Marshal(params, output); err != nil {
			panic(fmt.Sprintf("encoding %s: %v", method, err))
		}
	}
	collectAfter(len(encoded))
	c.writer.send([]byte(`{"jsonrpc":"2.0","method":"`), []byte(method), []byte(`","params":`), showNULs(encoded), []byte("}"))
}

// Call asks the client and waits for its result. If ctx ends first, the request is withdrawn.
func (c *Conn) Call(ctx context.Context, method string, params any) (jsontext.Value, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	encoded, err := json.Marshal(params, output)
	if err != nil {
		return nil, err
	}
	if p, ok := params.(Displayed); ok && p.OnlyDisplayed() {
		encoded = showNULs(encoded)
	}
	id := idsAfter + c.lastID.Add(1)
	var result jsontext.Value
	err = c.rpc.Call(ctx, method, jsontext.Value(encoded), &result, jsonrpc2.PickID(jsonrpc2.ID{Num: id}))
	if failure, ok := errors.AsType[*jsonrpc2.Error](err); ok {
		return nil, &Error{Code: int(failure.Code), Message: failure.Message}
	}
	switch {
	case err != nil && ctx.Err() != nil:
		c.Notify(c.withdraw.Method, map[string]uint64{c.withdraw.Member: id})
		return nil, ctx.Err()
	case errors.Is(err, jsonrpc2.ErrClosed):
		return nil, ErrClosed
	}
	return result, err
}
