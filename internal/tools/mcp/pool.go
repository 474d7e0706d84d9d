// Package mcp is the client of Model Context Protocol servers: their tools and prompts, their questions, and signing in.
package mcp

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"yoi/internal/protocol"
	"yoi/internal/tools"
	"yoi/internal/tools/output"
)

// A Host is the session that servers work for.
type Host interface {
	Warn(code, message string)
	// CanAsk reports whether there is a user to answer AskFor, which returns nil if they decline.
	CanAsk() bool
	AskFor(ctx context.Context, title string, questions []protocol.Question) ([]string, error)
}

// A Pool is the MCP servers of one session. It is safe for concurrent use.
type Pool struct {
	cwd     string
	config  tools.Config
	host    Host
	vault   vault
	outputs output.Store

	startTimeout, callTimeout time.Duration

	mu      sync.Mutex
	clients map[string]*client
	closed  bool
}

// NewPool returns an empty pool, whose servers will run in cwd.
func NewPool(cwd string, config tools.Config, host Host) *Pool {
	return &Pool{
		cwd: cwd, config: config, host: host, vault: vault{dir: config.LoginDir()}, clients: map[string]*client{},
		outputs:      output.Store{Parent: config.OutputDir()},
		startTimeout: 30 * time.Second,
		callTimeout:  10 * time.Minute,
	}
}

// Offers returns what the given servers have, sorted by their names. It starts those that are new and stops any other.
func (p *Pool) Offers(ctx context.Context, servers []protocol.MCPServer) []Offer {
	var group sync.WaitGroup
	for _, client := range p.keep(servers) {
		group.Go(func() { client.updateOffer(ctx) })
	}
	group.Wait()
	return p.Known(servers)
}

// Known is like Offers, but only for those that have been started.
func (p *Pool) Known(servers []protocol.MCPServer) (offers []Offer) {
	for _, server := range servers {
		if c := p.find(server); c != nil && c.known.Load() != nil {
			offers = append(offers, *c.known.Load())
		}
	}
	slices.SortFunc(offers, func(a, b Offer) int { return strings.Compare(a.Server, b.Server) })
	return offers
}

// State returns a server's, without starting it.
func (p *Pool) State(server protocol.MCPServer) protocol.MCPState {
	if c := p.find(server); c != nil {
		return c.state()
	}
	return protocol.MCPState{Name: server.Name, Status: protocol.MCPIdle}
}

// find returns nil unless the pool has a client with exactly these settings. A nil Pool has none.
func (p *Pool) find(server protocol.MCPServer) *client {
	if p == nil {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if c := p.clients[server.Name]; c != nil && reflect.DeepEqual(c.server, server) {
		return c
	}
	return nil
}

// client returns that of one server, and keeps the others.
func (p *Pool) client(server protocol.MCPServer) *client {
	var servers []protocol.MCPServer
	p.mu.Lock()
	for _, c := range p.clients {
		servers = append(servers, c.server)
	}
	p.mu.Unlock()
	p.keep(append(servers, server))
	return p.find(server)
}

// keep leaves the pool with a client for each of the servers, and no other. Of two with one name, the later counts.
func (p *Pool) keep(servers []protocol.MCPServer) []*client {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		servers = nil
	}
	wanted := map[string]*client{}
	for _, server := range servers {
		known := p.clients[server.Name]
		if known == nil || !reflect.DeepEqual(known.server, server) {
			known = newClient(p, server)
		}
		wanted[server.Name] = known
	}
	var group sync.WaitGroup
	for name, client := range p.clients {
		if wanted[name] != client {
			group.Go(client.close)
		}
	}
	group.Wait()
	p.clients = wanted
	return slices.Collect(maps.Values(wanted))
}

// Close stops every server, and returns once their processes have ended.
func (p *Pool) Close() {
	p.mu.Lock()
	p.closed = true
	p.mu.Unlock()
	p.keep(nil)
	p.vault.wait()
	p.outputs.Close()
}
