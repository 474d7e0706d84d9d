package session

import (
	"context"
	"slices"

	"yoi/internal/config"
	"yoi/internal/protocol"
	"yoi/internal/queue"
	"yoi/internal/strictjson"
	"yoi/internal/tools/mcp"
)

// mcpEntries returns the session's servers, and with a workspace, those of the configuration.
func mcpEntries(cwd string, settings protocol.Settings, setup *config.Setup) (entries []config.MCPEntry) {
	if cwd != "" {
		entries = setup.MCP
	}
	for _, server := range settings.MCPServers {
		entry := config.MCPEntry{Server: server}
		if slices.Contains(server.Secrets(), hidden) {
			entry.Problem = "the MCP server " + server.Name + " is left out, because its env and headers are not stored; give them again with session/configure"
		}
		entries = config.WithMCP(entries, entry)
	}
	return entries
}

// mcpOffers starts the servers that can be started, and warns of the others.
func (p *prompt) mcpOffers(ctx context.Context) []mcp.Offer {
	entries := mcpEntries(p.session.cwd, p.settings, p.setup)
	for _, entry := range entries {
		if entry.Problem != "" {
			p.session.journal.WarnOnce("mcp "+entry.Server.Name, "mcp_failed", entry.Problem)
		}
	}
	return p.toolbox.servers.Offers(ctx, config.UsableMCP(entries))
}

// ListMCP returns the state of a session's MCP servers in this process.
func (m *Manager) ListMCP(_ context.Context, p protocol.SessionParams) (protocol.MCPResult, error) {
	setup, err := m.config.Current()
	if err != nil {
		return protocol.MCPResult{}, err
	}
	var pool *mcp.Pool
	s := m.lookup(p.SessionID)
	if s == nil {
		stored, err := m.disk.Find(p.SessionID)
		if err != nil {
			return protocol.MCPResult{}, err
		}
		return config.MCPStates(mcpEntries(stored.Cwd, stored.Settings, setup), pool.State), nil
	}
	if box := s.root().toolbox.Load(); box != nil {
		pool = box.servers
	}
	return config.MCPStates(mcpEntries(s.cwd, s.root().chosen(), setup), pool.State), nil
}

// LoginMCP signs in to one of them, in the page that open shows.
func (m *Manager) LoginMCP(ctx context.Context, p protocol.MCPLoginParams, open func(url string)) (protocol.MCPResult, error) {
	if ctx.Err() != nil {
		return m.ListMCP(ctx, p.SessionParams)
	}
	s, err := m.hold(p.SessionID)
	if err != nil {
		return protocol.MCPResult{}, err
	}
	queue.Started(ctx)
	prompt, err := s.newPrompt("")
	if err != nil {
		return protocol.MCPResult{}, err
	}
	server, found, err := config.FindMCP(mcpEntries(s.cwd, prompt.settings, prompt.setup), p.Name)
	switch {
	case !found:
		return protocol.MCPResult{}, strictjson.Mistakef("name", "%.80q is not an MCP server of this session; mcp/list shows them", p.Name)
	case err != nil:
		return protocol.MCPResult{}, strictjson.Mistakef("name", "cannot be used: %v", err)
	}
	err = prompt.toolbox.servers.Login(ctx, server, open)
	if err != nil && ctx.Err() == nil {
		return protocol.MCPResult{}, err
	}
	return m.ListMCP(ctx, p.SessionParams)
}
