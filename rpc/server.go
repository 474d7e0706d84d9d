// Package rpc serves yoi's native protocol, which protocol.md describes.
package rpc

import (
	"context"
	"io"
	"sync"
	"sync/atomic"

	"yoi/internal/core"
	"yoi/internal/jsonrpc"
	"yoi/internal/protocol"
	"yoi/internal/queue"
	"yoi/internal/tools"
)

// Options change a server's defaults.
type Options struct {
	// Model is the default model. It beats the environment and config.toml.
	Model string
}

type server struct {
	conn         *jsonrpc.Conn
	core         *core.Core
	methods      map[string]func(*jsonrpc.Request)
	capabilities atomic.Pointer[protocol.Capabilities]
	shutDown     bool // only the read loop uses it
	// stopEvents ends what the capability serverEvents began. Only the read loop sets it.
	stopEvents func()

	mu      sync.Mutex
	cancels map[*jsonrpc.Request]context.CancelFunc
}

// Serve answers one client until its input ends and the accepted work is done. If ctx ends first, turns
// are cancelled and saved. Commands are supervised by a copy of the running program, so one that serves
// sessions with a cwd must call Init.
func Serve(ctx context.Context, in io.Reader, out io.Writer, options Options) error {
	s := &server{
		conn:       jsonrpc.NewConn(jsonrpc.Withdrawal{Method: "$/cancelRequest", Member: "id"}),
		cancels:    map[*jsonrpc.Request]context.CancelFunc{},
		stopEvents: func() {},
	}
	s.capabilities.Store(&protocol.Capabilities{})
	var err error
	if s.core, err = core.New(options.Model, client{s}); err != nil {
		return err
	}
	s.methods = s.table()
	s.conn.Serve(ctx, in, out, s)
	s.stopEvents()
	s.core.Shutdown()
	return nil
}

// Init is called first in main. It does not return in a process that was started to supervise a command.
func Init() { tools.SandboxMain() }

// Handle implements jsonrpc.Service.
func (s *server) Handle(r *jsonrpc.Request) {
	method := s.methods[r.Method]
	switch {
	case method == nil:
		r.Reply(nil, jsonrpc.Errorf(jsonrpc.CodeMethodNotFound, "there is no method %.100q; initialize lists them under features", r.Method))
	case s.shutDown && r.Method != "exit":
		r.Reply(nil, jsonrpc.Errorf(jsonrpc.CodeInvalidRequest, "the server is shut down; only exit may follow"))
	default:
		method(r)
	}
}

// Urgent implements jsonrpc.Service.
func (*server) Urgent(method string) bool {
	return method == "session/cancel" || method == "$/cancelRequest" || method == "shutdown" || method == "exit"
}

// Stop implements jsonrpc.Service.
func (s *server) Stop() { s.core.Queue.Stop() }

func reply(r *jsonrpc.Request, result any, err error) {
	if err == nil {
		r.Reply(result, nil)
		return
	}
	described := protocol.ErrorOf(err)
	failure := &jsonrpc.Error{Code: described.Code, Message: described.Message}
	if described.Data != nil {
		failure.Data = described.Data
	}
	r.Reply(nil, failure)
}

// decoded returns a handler that runs on the read loop, once the params are known to be good.
func decoded[P any](handle func(*jsonrpc.Request, P)) func(*jsonrpc.Request) {
	return func(r *jsonrpc.Request) {
		var p P
		if err := protocol.Decode(r.Params, &p, r.Method == "initialize"); err != nil {
			reply(r, nil, err)
			return
		}
		handle(r, p)
	}
}

// queued returns a handler that runs in the place which place gives it. Place may complete the params.
func queued[P, R any](s *server, place func(*P) queue.Job, run func(context.Context, P) (R, error)) func(*jsonrpc.Request) {
	return decoded(func(r *jsonrpc.Request, p P) {
		job := place(&p)
		job.Run = func(ctx context.Context) {
			defer r.Recover()
			defer s.forget(r)
			result, err := run(ctx, p)
			reply(r, result, err)
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		if cancel := s.core.Queue.Enqueue(job); job.Order == queue.Work || job.Cancellable {
			s.cancels[r] = cancel
		}
	})
}

func (s *server) forget(r *jsonrpc.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.cancels, r)
}
