package acp

import (
	"cmp"
	"context"
	"path/filepath"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"yoi/internal/jsonrpc"
	"yoi/internal/protocol"
	"yoi/internal/queue"
	"yoi/internal/session"
)

func (s *server) create(r *jsonrpc.Request, p sdk.NewSessionRequest) {
	id := sdk.SessionId(session.NewID())
	s.open(r, id, p.Cwd, p.McpServers, func(ctx context.Context, settings protocol.Settings) (any, error) {
		if _, err := s.core.Sessions.Create(ctx, protocol.CreateParams{SessionID: string(id), Cwd: p.Cwd, Settings: settings}); err != nil {
			return nil, orLoginNeeded(err)
		}
		state, err := s.state(ctx, id)
		if err != nil {
			return nil, err
		}
		s.show(state)
		return sdk.NewSessionResponse{SessionId: id, ConfigOptions: s.options(ctx, state.Settings), Modes: modes(state.Settings)}, nil
	})
}

func (s *server) load(r *jsonrpc.Request, p sdk.LoadSessionRequest) {
	s.reopen(r, p.SessionId, p.Cwd, p.McpServers, true)
}

func (s *server) resume(r *jsonrpc.Request, p sdk.ResumeSessionRequest) {
	s.reopen(r, p.SessionId, p.Cwd, p.McpServers, false)
}

func (s *server) reopen(r *jsonrpc.Request, id sdk.SessionId, cwd string, servers []sdk.McpServer, replay bool) {
	s.open(r, id, cwd, servers, func(ctx context.Context, settings protocol.Settings) (any, error) {
		if _, err := s.configure(ctx, id, "mcpServers", settings); err != nil {
			return nil, err
		}
		state, err := s.state(ctx, id)
		if err != nil {
			return nil, err
		}
		v := s.show(state)
		if replay {
			if err := s.replay(ctx, v, state); err != nil {
				return nil, err
			}
		}
		if state.Cwd == "" {
			v.note("This session has no working folder, so it has no tools.")
		} else if state.Cwd != filepath.Clean(cwd) {
			v.note("This session works in " + state.Cwd + ".")
		}
		return sdk.LoadSessionResponse{ConfigOptions: s.options(ctx, state.Settings), Modes: modes(state.Settings)}, nil
	})
}

// open runs what new, load and resume share. The commands follow the reply, or editors would drop them.
func (s *server) open(r *jsonrpc.Request, id sdk.SessionId, cwd string, servers []sdk.McpServer, run func(context.Context, protocol.Settings) (any, error)) {
	mcp, err := mcpServers(servers)
	if !filepath.IsAbs(cwd) {
		err = invalid("cwd must be an absolute path")
	}
	if err != nil {
		reply(r, nil, err)
		return
	}
	s.core.Queue.Enqueue(queue.Job{Session: string(id), Order: queue.Change, Run: func(ctx context.Context) {
		defer r.Recover()
		result, err := run(ctx, protocol.Settings{MCPServers: mcp})
		if reply(r, result, err); err == nil {
			s.offerFirstCommands(ctx, s.view(string(id)))
		}
	}})
}

func mcpServers(given []sdk.McpServer) ([]protocol.MCPServer, error) {
	var servers []protocol.MCPServer
	for i, server := range given {
		values := map[string]string{}
		remote := func(name, transport, url string, headers []sdk.HttpHeader) {
			for _, header := range headers {
				values[header.Name] = header.Value
			}
			servers = append(servers, protocol.MCPServer{Name: name, Type: transport, URL: url, Headers: values})
		}
		switch stdio, http, sse := server.Stdio, server.Http, server.Sse; {
		case stdio != nil:
			for _, variable := range stdio.Env {
				values[variable.Name] = variable.Value
			}
			servers = append(servers, protocol.MCPServer{Name: stdio.Name, Command: stdio.Command, Args: stdio.Args, Env: values})
		case http != nil:
			remote(http.Name, protocol.MCPHTTP, http.Url, http.Headers)
		case sse != nil:
			remote(sse.Name, protocol.MCPSSE, sse.Url, sse.Headers)
		default:
			return nil, invalid("mcpServers[%d] must use stdio, http or sse", i)
		}
	}
	return servers, nil
}

// state reads a session with as little of its history as can be.
func (s *server) state(ctx context.Context, id sdk.SessionId) (protocol.GetResult, error) {
	return s.core.Sessions.Get(ctx, protocol.GetParams{SessionParams: named(id), Limit: 1})
}

func named(id sdk.SessionId) protocol.SessionParams {
	return protocol.SessionParams{SessionID: string(id)}
}

func (s *server) list(r *jsonrpc.Request, p sdk.ListSessionsRequest) {
	s.enqueue(r, "", queue.Global, func(ctx context.Context) (any, error) {
		page, err := s.core.Sessions.List(ctx, protocol.ListParams{Cwd: orEmpty(p.Cwd), Cursor: orEmpty(p.Cursor)})
		result := sdk.ListSessionsResponse{Sessions: []sdk.SessionInfo{}}
		if page.NextCursor != "" {
			result.NextCursor = &page.NextCursor
		}
		for _, info := range page.Sessions {
			// ACP cannot describe a session without a folder.
			if info.Cwd != "" {
				result.Sessions = append(result.Sessions, sdk.SessionInfo{
					SessionId: sdk.SessionId(info.SessionID), Cwd: info.Cwd, Title: &info.Title, UpdatedAt: new(info.UpdatedAt.Format(time.RFC3339)),
				})
			}
		}
		return result, err
	})
}

func orEmpty(text *string) string { return *cmp.Or(text, new("")) }

func (s *server) close(r *jsonrpc.Request, p sdk.CloseSessionRequest) {
	s.end(r, p.SessionId, s.core.Sessions.Close)
}

func (s *server) delete(r *jsonrpc.Request, p sdk.DeleteSessionRequest) {
	s.end(r, p.SessionId, s.core.Sessions.Delete)
}

func (s *server) end(r *jsonrpc.Request, id sdk.SessionId, free func(id string) error) {
	s.core.Queue.Cancel(string(id))
	s.enqueue(r, id, queue.Change, func(context.Context) (any, error) {
		err := free(string(id))
		if err == nil {
			s.views.Delete(string(id))
		}
		return protocol.Empty{}, err
	})
}
