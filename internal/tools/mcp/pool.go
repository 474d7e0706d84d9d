// Package mcp offers the tools of Model Context Protocol servers, over stdio and streamable HTTP.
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
	"yoi/worker"
)

// A Pool is the MCP servers of one session. It is safe for concurrent use.
type Pool struct {
	cwd     string
	config  tools.Config
	gate    *tools.Gate
	warn    func(code, message string)
	outputs output.Store

	startTimeout, callTimeout time.Duration

	mu      sync.Mutex
	clients map[string]*client
	closed  bool
}

// NewPool returns an empty pool, whose servers will run in cwd.
func NewPool(cwd string, config tools.Config, gate *tools.Gate, warn func(code, message string)) *Pool {
	return &Pool{
		cwd: cwd, config: config, gate: gate, warn: warn,
		outputs:      output.Store{Parent: config.OutputDir()},
		startTimeout: 30 * time.Second,
		callTimeout:  10 * time.Minute,
	}
}

// Tools returns the tools of the given servers, sorted by name. It starts those that are new and stops any
// other. Of two servers with one name, the later counts.
func (p *Pool) Tools(ctx context.Context, servers []protocol.MCPServer) []worker.Tool {
	clients := p.keep(servers)
	lists := make([][]worker.Tool, len(clients))
	var group sync.WaitGroup
	for i, client := range clients {
		group.Go(func() { lists[i] = client.tools(ctx) })
	}
	group.Wait()
	all := slices.Concat(lists...)
	slices.SortStableFunc(all, func(a, b worker.Tool) int { return strings.Compare(a.Name, b.Name) })
	return slices.CompactFunc(all, func(a, b worker.Tool) bool { return a.Name == b.Name })
}

// keep leaves the pool with a client for each of the servers, and no other.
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
	p.outputs.Close()
}
