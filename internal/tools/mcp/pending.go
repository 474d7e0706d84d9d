package mcp

import (
	"context"

	"yoi/internal/tools"
	"yoi/worker"
)

type Server struct {
	Name    string            `json:"name"`
	Command string            `json:"command,omitzero"`
	Args    []string          `json:"args,omitzero"`
	Env     map[string]string `json:"env,omitzero"`
	URL     string            `json:"url,omitzero"`
	Headers map[string]string `json:"headers,omitzero"`
}

func (Server) Validate() error { return nil }

type Pool struct{}

func NewPool(cwd string, config tools.Config, host tools.Host) *Pool    { return &Pool{} }
func (*Pool) Tools(ctx context.Context, servers []Server) []worker.Tool { return nil }
func (*Pool) Close()                                                    {}
