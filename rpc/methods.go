package rpc

import (
	"cmp"
	"context"
	"maps"
	"reflect"

	"yoi/internal/jsonrpc"
	"yoi/internal/protocol"
	"yoi/internal/queue"
	"yoi/internal/session"
	"yoi/internal/strictjson"
	"yoi/internal/version"
	"yoi/llm"
	"yoi/worker"
)

// table gives each method its place in its session's queue, and its work.
func (s *server) table() map[string]func(*jsonrpc.Request) {
	m, account := s.core.Sessions, s.core.Account
	table := map[string]func(*jsonrpc.Request){
		"initialize":      decoded(s.initialize),
		"$/cancelRequest": decoded(s.cancelRequest),
		"shutdown":        decoded(s.shutdown),
		"exit":            decoded(s.exit),

		"providers/list": queued(s, global[protocol.Empty], account.Providers),
		"models/list":    queued(s, global[protocol.ModelsParams], account.Models),
		"usage/get":      queued(s, global[protocol.UsageParams], account.Usage),
		"session/list":   queued(s, global[protocol.ListParams], m.List),
		"files/search":   queued(s, searching, m.SearchFiles),
		"config/get":     queued(s, global[protocol.Empty], account.Config),
		"config/set":     queued(s, func(*protocol.ConfigParams) queue.Job { return queue.Job{Order: queue.Setup} }, account.SetConfig),

		"session/send":    queued(s, in[protocol.SendParams](queue.Work), m.Send),
		"session/retry":   queued(s, in[protocol.RetryParams](queue.Work), m.Retry),
		"session/compact": queued(s, in[protocol.SessionParams](queue.Work), m.Compact),
		"session/steer":   queued(s, in[protocol.SteerParams](queue.Steer), m.Steer),
		"session/preview": queued(s, in[protocol.SendParams](queue.Change), m.Preview),
		"session/rewind":  queued(s, in[protocol.RewindParams](queue.Change), m.Rewind),
		"session/redo":    queued(s, in[protocol.SessionParams](queue.Change), m.Redo),
		"session/changes": queued(s, in[protocol.ChangesParams](queue.Read), m.Changes),
		"jobs/list":       queued(s, in[protocol.SessionParams](queue.Read), m.Jobs),
		"jobs/stop":       queued(s, in[protocol.JobParams](queue.Read), m.StopJob),
		"commands/list":   queued(s, in[protocol.SessionParams](queue.Change), m.Commands),
		"mcp/list":        queued(s, in[protocol.SessionParams](queue.Read), m.ListMCP),
		"session/close":   queued(s, ending, byID(m.Close)),
		"session/delete":  queued(s, ending, byID(m.Delete)),

		"session/create": queued(s, func(p *protocol.CreateParams) queue.Job {
			p.SessionID = cmp.Or(p.SessionID, session.NewID())
			return queue.Job{Session: p.SessionID, Order: queue.Change, Creates: p.SessionID}
		}, m.Create),
		"session/fork": queued(s, func(p *protocol.ForkParams) queue.Job {
			return queue.Job{Session: p.SessionID, Order: queue.Change, Creates: p.NewSessionID}
		}, m.Fork),
		"session/cancel": queued(s, func(p *protocol.SessionParams) queue.Job {
			s.core.Queue.Cancel(p.SessionID)
			return queue.Job{Session: p.SessionID, Order: queue.Read}
		}, byID(m.Cancel)),
		"session/configure": queued(s, func(p *protocol.ConfigureParams) queue.Job {
			if p.Now {
				return queue.Job{Session: p.SessionID, Order: queue.Now}
			}
			return queue.Job{Session: p.SessionID, Order: queue.Change}
		}, m.Configure),
		"session/get": queued(s, func(p *protocol.GetParams) queue.Job {
			if p.Wait {
				return queue.Job{Session: p.SessionID, Order: queue.Change}
			}
			return queue.Job{Session: p.SessionID, Order: queue.Read}
		}, m.Get),
	}
	maps.Copy(table, s.logins())
	return table
}

func global[P any](*P) queue.Job { return queue.Job{Order: queue.Global} }

// searching puts file searches in a lane that no session can name. As reads, they would hold up all others while an index is made.
func searching(*protocol.FilesParams) queue.Job {
	return queue.Job{Session: "\x00\x00files", Order: queue.Change, Cancellable: true}
}

func in[P interface{ Session() string }](order queue.Order) func(*P) queue.Job {
	return func(p *P) queue.Job { return queue.Job{Session: (*p).Session(), Order: order} }
}

func ending(p *protocol.SessionParams) queue.Job {
	return queue.Job{Session: p.SessionID, Order: queue.Change, Ends: true}
}

func byID(act func(id string) error) func(context.Context, protocol.SessionParams) (protocol.Empty, error) {
	return func(_ context.Context, p protocol.SessionParams) (protocol.Empty, error) {
		return protocol.Empty{}, act(p.SessionID)
	}
}

func (s *server) initialize(r *jsonrpc.Request, p protocol.InitializeParams) {
	s.capabilities.Store(&p.Capabilities)
	if s.stopEvents(); p.Capabilities.ServerEvents {
		s.stopEvents = s.watch()
	}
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
			Values: jsonrpc.MaxValues, Messages: protocol.MaxMessages, Parts: protocol.MaxParts, Tools: protocol.MaxTools,
			SchemaValues: protocol.MaxSchemaValues, MCPServers: protocol.MaxMCPServers, ListItems: protocol.MaxListItems,
			QueuedRequests: jsonrpc.MaxQueued, QueuedBytes: jsonrpc.MaxQueuedBytes,
			EventBytes: llm.MaxEventBytes, ReplyBytes: worker.MaxReplyBytes,
			ImageBytes: llm.MaxImageBytes, ImageSide: llm.MaxImageSide, Images: llm.MaxImages,
		},
	}, nil)
}

func (s *server) cancelRequest(r *jsonrpc.Request, p protocol.CancelRequestParams) {
	s.mu.Lock()
	for pending, cancel := range s.cancels {
		if strictjson.Equal(pending.ID, p.ID) {
			cancel()
		}
	}
	s.mu.Unlock()
	r.Reply(protocol.Empty{}, nil)
}

func (s *server) shutdown(r *jsonrpc.Request, _ protocol.Empty) {
	s.shutDown = true
	s.stopEvents()
	s.core.Queue.Stop()
	go func() {
		s.core.Shutdown()
		r.Reply(protocol.Empty{}, nil)
	}()
}

func (s *server) exit(r *jsonrpc.Request, _ protocol.Empty) {
	r.Reply(protocol.Empty{}, nil)
	s.conn.HangUp()
}
