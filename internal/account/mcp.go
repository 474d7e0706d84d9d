package account

import (
	"context"
	"net/url"
	"os"

	"yoi/internal/config"
	"yoi/internal/protocol"
	"yoi/internal/tools/mcp"
)

// unattended is the mcp.Host of a pool without a session. Its servers' states say what its warnings would.
type unattended struct{}

func (unattended) Warn(_, _ string) {}

func (unattended) CanAsk() bool { return false }

func (unattended) AskFor(context.Context, string, []protocol.Question) ([]string, error) {
	return nil, nil
}

// MCPServers are those of the configuration, outside any session. They run in the current folder.
type MCPServers struct {
	entries []config.MCPEntry
	pool    *mcp.Pool
}

// MCPServers starts none yet. The caller closes them.
func (a *Account) MCPServers() (*MCPServers, error) {
	setup, err := a.config.Current()
	if err != nil {
		return nil, err
	}
	cwd, err := os.Getwd()
	return &MCPServers{setup.MCP, mcp.NewPool(cwd, setup.Tools, unattended{})}, err
}

// Close stops those that were started.
func (s *MCPServers) Close() { s.pool.Close() }

// Check starts each, and returns how that went.
func (s *MCPServers) Check(ctx context.Context) []protocol.MCPState {
	s.pool.Offers(ctx, config.UsableMCP(s.entries))
	return config.MCPStates(s.entries, s.pool.State).Servers
}

// Count returns how many there are.
func (s *MCPServers) Count() int { return len(s.entries) }

// Find returns the one with a name. A URL stands for a server that only an editor's settings have; sign-ins are kept by URL.
func (s *MCPServers) Find(name string) (server protocol.MCPServer, found bool, err error) {
	if address, err := url.Parse(name); err == nil && address.Host != "" {
		server = protocol.MCPServer{Name: address.Host, URL: name}
		return server, true, server.Validate()
	}
	return config.FindMCP(s.entries, name)
}

// Login signs in to a server. Open is given the page for the browser.
func (s *MCPServers) Login(ctx context.Context, server protocol.MCPServer, open func(url string)) (protocol.MCPState, error) {
	err := s.pool.Login(ctx, server, open)
	return s.pool.State(server), err
}

// Logout forgets the sign-in to a server, and reports whether there was one.
func (s *MCPServers) Logout(server protocol.MCPServer) (bool, error) { return s.pool.Logout(server) }
