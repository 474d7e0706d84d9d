package rpc

import (
	"bytes"
	"cmp"
	"context"
	"reflect"

	"github.com/go-json-experiment/json/jsontext"

	"yoi/internal/jsonrpc"
	"yoi/internal/protocol"
	"yoi/internal/session"
	"yoi/internal/strictjson"
	"yoi/internal/version"
	"yoi/llm"
	"yoi/worker"
)

// table gives each method its place in its session's queue, and its work.
func (s *server) table() map[string]func(*jsonrpc.Request) {
	m := s.sessions
	return map[string]func(*jsonrpc.Request){
		"initialize":      decoded(s.initialize),
		"$/cancelRequest": decoded(s.cancelRequest),
		"shutdown":        decoded(s.shutdown),
		"exit":            decoded(s.exit),

		"providers/list": queued(s, survey[protocol.Empty], m.Providers),
		"models/list":    queued(s, survey[protocol.ModelsParams], m.Models),
		"usage/get":      queued(s, survey[protocol.UsageParams], m.Usage),
		"session/list":   queued(s, survey[protocol.ListParams], m.List),

		"session/send":    queued(s, in[protocol.SendParams](session.Work), m.Send),
		"session/compact": queued(s, in[protocol.SessionParams](session.Work), m.Compact),
		"session/steer":   queued(s, in[protocol.SteerParams](session.Steer), m.Steer),
		"session/preview": queued(s, in[protocol.SendParams](session.Change), m.Preview),
		"session/rewind":  queued(s, in[protocol.RewindParams](session.Change), m.Rewind),
		"session/close":   queued(s, ending, byID(m.Close)),
		"session/delete":  queued(s, ending, byID(m.Delete)),

		"session/create": queued(s, func(p *protocol.CreateParams) session.Job {
			p.SessionID = cmp.Or(p.SessionID, session.NewID())
			return session.Job{Session: p.SessionID, Order: session.Change, Creates: p.SessionID}
		}, m.Create),
		"session/fork": queued(s, func(p *protocol.ForkParams) session.Job {
			return session.Job{Session: p.SessionID, Order: session.Change, Creates: p.NewSessionID}
		}, m.Fork),
		"session/cancel": queued(s, func(p *protocol.SessionParams) session.Job {
			m.Cancel(p.SessionID)
			return session.Job{Session: p.SessionID, Order: session.Read}
		}, byID(m.Find)),
		"session/configure": queued(s, func(p *protocol.ConfigureParams) session.Job {
			if p.Now {
				return session.Job{Session: p.SessionID, Order: session.Now}
			}
			return session.Job{Session: p.SessionID, Order: session.Change}
		}, m.Configure),
		"session/get": queued(s, func(p *protocol.GetParams) session.Job {
			if p.Wait {
				return session.Job{Session: p.SessionID, Order: session.Change}
			}
			return session.Job{Session: p.SessionID, Order: session.Read}
		}, m.Get),
	}
}

func survey[P any](*P) session.Job { return session.Job{Order: session.Survey} }

func in[P interface{ Session() string }](order session.Order) func(*P) session.Job {
	return func(p *P) session.Job { return session.Job{Session: (*p).Session(), Order: order} }
}

func ending(p *protocol.SessionParams) session.Job {
	return session.Job{Session: p.SessionID, Order: session.Change, Ends: true}
}

func byID(act func(id string) error) func(context.Context, protocol.SessionParams) (protocol.Empty, error) {
	return func(_ context.Context, p protocol.SessionParams) (protocol.Empty, error) {
		return protocol.Empty{}, act(p.SessionID)
	}
}

func (s *server) initialize(r *jsonrpc.Request, p protocol.InitializeParams) {
	s.capabilities.Store(&p.Capabilities)
	var features []string
	for _, method := range protocol.Methods() {
		features = append(features, method.Name)
		for _, param := range strictjson.Names(reflect.TypeOf(method.Params)) {
			features = append(features, method.Name+"."+param)
		}
	}
	r.Reply(protocol.InitializeResult{
		ProtocolVersion: protocol.Version,
		ServerInfo:      protocol.ProgramInfo{Name: "yoi-server", Version: version.Number},
		Features:        features,
		Limits: protocol.Limits{
			MessageBytes: jsonrpc.MaxMessageBytes, NestingDepth: jsonrpc.MaxDepth, BatchLength: jsonrpc.MaxBatch,
			QueuedRequests: jsonrpc.MaxQueued, QueuedBytes: jsonrpc.MaxQueuedBytes,
			EventBytes: llm.MaxEventBytes, ReplyBytes: worker.MaxReplyBytes,
			ImageBytes: llm.MaxImageBytes, ImageSide: llm.MaxImageSide, Images: llm.MaxImages,
		},
	}, nil)
}

func (s *server) cancelRequest(r *jsonrpc.Request, p protocol.CancelRequestParams) {
	s.mu.Lock()
	for pending, cancel := range s.cancels {
		if sameID(pending.ID, p.ID) {
			cancel()
		}
	}
	s.mu.Unlock()
	r.Reply(protocol.Empty{}, nil)
}

// sameID compares ids by value, however they are spelt.
func sameID(a, b jsontext.Value) bool {
	a, b = a.Clone(), b.Clone()
	exact := jsontext.CanonicalizeRawInts(false)
	return a.Canonicalize(exact) == nil && b.Canonicalize(exact) == nil && bytes.Equal(a, b)
}

func (s *server) shutdown(r *jsonrpc.Request, _ protocol.Empty) {
	s.shutDown = true
	s.sessions.Stop()
	go func() {
		s.sessions.Shutdown()
		r.Reply(protocol.Empty{}, nil)
	}()
}

func (s *server) exit(r *jsonrpc.Request, _ protocol.Empty) {
	r.Reply(protocol.Empty{}, nil)
	s.conn.HangUp()
}
