// Package acp serves version 1 of the Agent Client Protocol, as a translation over the same sessions as package rpc.
package acp

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	sdk "github.com/coder/acp-go-sdk"

	"yoi/internal/core"
	"yoi/internal/jsonrpc"
	"yoi/internal/protocol"
	"yoi/internal/queue"
	"yoi/llm"
	"yoi/rpc"
)

// ACP's own error codes. The first is the one that the native protocol gives to every failure.
const (
	codeLoginNeeded = -32000
	codeNotFound    = -32002
)

type server struct {
	conn    *jsonrpc.Conn
	core    *core.Core
	methods map[string]handler
	fs      atomic.Pointer[sdk.FileSystemCapabilities]
	// showsForms says that the editor can put questions to the user.
	showsForms atomic.Bool
	// opensPages says that it can send the user to a web page.
	opensPages atomic.Bool
	views      sync.Map // the id of an open session to its *view
	// signInID is that of the latest request to sign in. Only the read loop uses it.
	signInID string
}

type handler = func(*jsonrpc.Request)

// Serve answers one editor until its input ends and the accepted work is done. If ctx ends first, turns
// are cancelled and saved. The program must have called rpc.Init.
func Serve(ctx context.Context, in io.Reader, out io.Writer, options rpc.Options) error {
	s := &server{conn: jsonrpc.NewConn(jsonrpc.Withdrawal{Method: "$/cancel_request", Member: "requestId"})}
	s.fs.Store(&sdk.FileSystemCapabilities{})
	var err error
	if s.core, err = core.New(options.Model, editor{s}); err != nil {
		return err
	}
	s.methods = s.table()
	s.conn.Serve(ctx, in, out, s)
	s.core.Shutdown()
	return nil
}

func (s *server) table() map[string]handler {
	return map[string]handler{
		"initialize":                decoded(s.initialize),
		"authenticate":              decoded(s.authenticate),
		"$/cancel_request":          decoded(s.cancelRequest),
		"session/new":               decoded(s.create),
		"session/load":              decoded(s.load),
		"session/resume":            decoded(s.resume),
		"session/list":              decoded(s.list),
		"session/close":             decoded(s.close),
		"session/delete":            decoded(s.delete),
		"session/prompt":            decoded(s.prompt),
		"session/cancel":            decoded(s.cancel),
		"session/set_config_option": decoded(s.setOption),
		"session/set_mode":          decoded(s.setMode),
	}
}

// Handle implements jsonrpc.Service.
func (s *server) Handle(r *jsonrpc.Request) {
	if method := s.methods[r.Method]; method != nil {
		method(r)
	} else {
		r.Reply(nil, jsonrpc.Errorf(jsonrpc.CodeMethodNotFound, "there is no method %.100q", r.Method))
	}
}

// Urgent implements jsonrpc.Service.
func (*server) Urgent(method string) bool { return method == "session/cancel" }

// Stop implements jsonrpc.Service.
func (s *server) Stop() { s.core.Queue.Stop() }

// decoded returns a handler that runs on the read loop, once the params have their types.
func decoded[P any](handle func(*jsonrpc.Request, P)) handler {
	return func(r *jsonrpc.Request) {
		var p P
		if len(r.Params) > 0 {
			if err := protocol.CheckCounts(r.Params); err != nil {
				reply(r, nil, err)
				return
			}
			if err := json.Unmarshal(r.Params, &p); err != nil {
				reply(r, nil, invalid("%v", err))
				return
			}
		}
		handle(r, p)
	}
}

// enqueue answers a request from its place among those of its session.
func (s *server) enqueue(r *jsonrpc.Request, id sdk.SessionId, order queue.Order, run func(context.Context) (any, error)) {
	s.core.Queue.Enqueue(queue.Job{Session: string(id), Order: order, Run: func(ctx context.Context) {
		defer r.Recover()
		result, err := run(ctx)
		reply(r, result, err)
	}})
}

func reply(r *jsonrpc.Request, result any, err error) {
	if err != nil {
		r.Reply(nil, failure(err))
		return
	}
	r.Reply(standard{result}, nil)
}

func failure(err error) error {
	if direct, ok := err.(*jsonrpc.Error); ok { //nolint:errorlint // a wrapped one is the editor's, and its code is not ours
		return direct
	}
	described := protocol.ErrorOf(err)
	if described.Data == nil {
		return &jsonrpc.Error{Code: described.Code, Message: described.Message}
	}
	// The native messages name methods that ACP lacks.
	code := jsonrpc.CodeInternal
	switch described.Data.Kind {
	case llm.KindAuth:
		code = codeLoginNeeded
	case protocol.KindSessionNotFound:
		code, described.Message = codeNotFound, "there is no such session; create one with session/new, or see session/list"
	case protocol.KindSessionInUse:
		described.Message = "another yoi-server is using this session; close it there, or begin a new one"
	}
	return &jsonrpc.Error{Code: code, Message: described.Message, Data: described.Data}
}

func invalid(format string, args ...any) error {
	return jsonrpc.Errorf(jsonrpc.CodeInvalidParams, "invalid params: %s", fmt.Sprintf(format, args...))
}

// standard encodes a value with encoding/json, for whose rules the SDK's tags are written.
type standard struct{ value any }

// MarshalJSON implements json.Marshaler.
func (s standard) MarshalJSON() ([]byte, error) { return json.Marshal(s.value) }
