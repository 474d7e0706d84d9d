package rpc

import (
	"context"
	"strings"

	"yoi/internal/jsonrpc"
	"yoi/internal/protocol"
	"yoi/internal/queue"
)

// logins is the part of the table that signs in and out.
func (s *server) logins() map[string]func(*jsonrpc.Request) {
	return map[string]func(*jsonrpc.Request){
		"auth/login": queued(s, func(p *protocol.LoginParams) queue.Job {
			switch {
			case !s.core.Account.CanLogin(*p):
				return queue.Job{Order: queue.Global}
			case p.APIKey == nil:
				return s.replaceSignIn(p.Provider, queue.Work)
			}
			job := s.replaceSignIn(p.Provider, queue.Change)
			job.Cancellable = true
			return job
		}, s.login),
		"auth/logout": queued(s, func(p *protocol.LogoutParams) queue.Job { return s.replaceSignIn(p.Provider, queue.Change) }, s.core.Account.Logout),
		// On the read loop, it counts even if the input ends right after it.
		"auth/complete": decoded(func(r *jsonrpc.Request, p protocol.CompleteParams) {
			reply(r, protocol.Empty{}, s.core.Account.Complete(p))
		}),
		"mcp/login": queued(s, in[protocol.MCPLoginParams](queue.Work), s.loginMCP),
	}
}

// replaceSignIn ends a provider's waiting sign-in, and returns the place behind it. Each provider has a lane
// that no session can name.
func (s *server) replaceSignIn(provider string, order queue.Order) queue.Job {
	lane := "\x00" + strings.ToLower(strings.TrimSpace(provider))
	s.core.Queue.Cancel(lane)
	return queue.Job{Session: lane, Order: order}
}

func (s *server) login(ctx context.Context, p protocol.LoginParams) (protocol.AuthResult, error) {
	if p.APIKey == nil {
		var end context.CancelCauseFunc
		ctx, end = s.conn.WhileOpen(ctx)
		defer end(nil)
	}
	return s.core.Account.Login(ctx, p, func(page protocol.AuthOpen) { s.announce(page) })
}

func (s *server) loginMCP(ctx context.Context, p protocol.MCPLoginParams) (protocol.MCPResult, error) {
	ctx, end := s.conn.WhileOpen(ctx)
	defer end(nil)
	return s.core.Sessions.LoginMCP(ctx, p, func(url string) { s.announce(protocol.AuthOpen{URL: url, MCPServer: p.Name}) })
}
