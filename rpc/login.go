package rpc

import (
	"context"

	"yoi/internal/jsonrpc"
	"yoi/internal/protocol"
	"yoi/internal/queue"
)

// logins is the part of the table that signs in and out.
func (s *server) logins() map[string]func(*jsonrpc.Request) {
	return map[string]func(*jsonrpc.Request){
		"mcp/login": queued(s, in[protocol.MCPLoginParams](queue.Work), s.loginMCP),
	}
}

func (s *server) loginMCP(ctx context.Context, p protocol.MCPLoginParams) (protocol.MCPResult, error) {
	return s.core.Sessions.LoginMCP(ctx, p, func(url string) { s.announce(protocol.AuthOpen{URL: url, MCPServer: p.Name}) })
}
