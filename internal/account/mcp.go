package account

import (
	"context"
	"errors"
	"os"
	"slices"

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

// Names lists them.
func (s *MCPServers) Names() (names []string) {
	for _, entry := range s.entries {
		names = append(names, entry.Server.Name)
	}
	return names
}

// Login signs in to the one with a name among Names. Open is given the page for the browser.
func (s *MCPServers) Login(ctx context.Context, name string, open func(url string)) (protocol.MCPState, error) {
	entry := s.entries[slices.Index(s.Names(), name)]
	if entry.Problem != "" {
		return protocol.MCPState{}, errors.New(entry.Problem)
	}
	err := s.pool.Login(ctx, entry.Server, open)
	return s.pool.State(entry.Server), err
}

// Logout forgets the sign-in to the one with a name among Names, and reports whether there was one.
func (s *MCPServers) Logout(name string) (bool, error) {
	return s.pool.Logout(s.entries[slices.Index(s.Names(), name)].Server)
}
