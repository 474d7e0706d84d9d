package session

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"

	"yoi/internal/config"
	"yoi/internal/protocol"
	"yoi/internal/tools"
	"yoi/internal/tools/mcp"
	"yoi/llm"
	"yoi/worker"
)

// A toolbox is a session's tools under one set of rules.
type toolbox struct {
	rules     tools.Config
	workspace *tools.Workspace
	servers   *mcp.Pool
}

// tools returns the toolbox. Only a change of its rules makes it anew, since that restarts the MCP servers.
func (s *session) tools(setup *config.Setup) *toolbox {
	var box, old *toolbox
	s.update(func() {
		if s.toolbox == nil || !reflect.DeepEqual(s.toolbox.rules, setup.Tools) {
			workspace := tools.Open(s.cwd, setup.Tools, s)
			old, s.toolbox = s.toolbox, &toolbox{setup.Tools, workspace, mcp.NewPool(s.cwd, setup.Tools, workspace.Gate(), s.Warn)}
		}
		box, s.defaultMode = s.toolbox, setup.PermissionMode
	})
	old.close()
	return box
}

func (b *toolbox) close() {
	if b != nil {
		b.servers.Close()
		b.workspace.Close()
	}
}

// offer returns a turn's tools in a stable order. A client's tool takes the place of one with its name.
func (t *turn) offer(ctx context.Context) []worker.Tool {
	var offered []worker.Tool
	var servers []protocol.MCPServer
	if t.cwd != "" {
		offered, servers = t.box.workspace.Tools(t.chosen.BuiltinTools), slices.Clone(t.setup.MCPServers)
	}
	for _, server := range t.chosen.MCPServers {
		if slices.Contains(slices.Collect(maps.Values(server.Env)), hidden) || slices.Contains(slices.Collect(maps.Values(server.Headers)), hidden) {
			t.warnOnce("mcp "+server.Name, "mcp_failed",
				"the MCP server "+server.Name+" is left out, because its env and headers are not stored; give them again with session/configure")
			continue
		}
		servers = append(servers, server)
	}
	offered = append(offered, t.box.servers.Tools(ctx, servers)...)
	for _, tool := range t.chosen.Tools {
		offered = slices.DeleteFunc(offered, func(other worker.Tool) bool { return other.Name == tool.Name })
		schema := string(cmp.Or(tool.InputSchema, `{"type":"object","properties":{}}`))
		offered = append(offered, worker.Tool{Tool: llm.Tool{Name: tool.Name, Description: tool.Description, InputSchema: schema}, Parallel: true, Run: t.callClient})
	}
	return offered
}

func (s *session) callParams(call worker.ToolCall) protocol.ToolCallParams {
	p := protocol.ToolCallParams{SessionID: s.id, ToolCallID: call.ID, Name: call.Name, Input: protocol.Object(call.Input)}
	s.update(func() { p.TurnID = s.live.turnID })
	return p
}

func (s *session) callClient(ctx context.Context, call worker.ToolCall) worker.ToolResult {
	call.Start()
	answer, err := s.client.CallTool(ctx, s.callParams(call))
	var blocks []llm.Block
	if err == nil {
		blocks, err = blocksOf(ctx, answer.Content, noFiles, protocol.PartText, protocol.PartImage, protocol.PartFile)
	}
	switch {
	case err != nil && ctx.Err() != nil:
		return worker.TextResult(worker.ToolCancelled, "The call was cancelled while it ran.")
	case err != nil:
		return worker.TextResult(worker.ToolError, err.Error())
	case answer.IsError:
		return worker.ToolResult{Status: worker.ToolError, Content: blocks}
	}
	return worker.ToolResult{Status: worker.ToolOK, Content: blocks}
}
