package session

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"

	"yoi/catalog"
	"yoi/internal/config"
	"yoi/internal/history"
	"yoi/internal/protocol"
	"yoi/internal/tools"
	"yoi/internal/tools/mcp"
	"yoi/llm"
	"yoi/providers"
	"yoi/worker"
)

// A toolbox is a session's tools under one configuration.
type toolbox struct {
	config    tools.Config
	workspace *tools.Workspace
	servers   *mcp.Pool
}

// currentToolbox returns the toolbox. Only a change of its configuration makes it anew, since that restarts the MCP servers.
func (s *session) currentToolbox(setup *config.Setup) *toolbox {
	old := s.toolbox.Load()
	box := &toolbox{config: setup.Tools}
	switch {
	case old == nil:
		box.workspace = tools.Open(s.cwd, setup.Tools, s)
	case reflect.DeepEqual(old.config, setup.Tools):
		return old
	default:
		old.servers.Close()
		box.workspace = old.workspace.Reconfigure(setup.Tools)
	}
	box.servers = mcp.NewPool(s.cwd, setup.Tools, box.workspace.Gate(), s.Warn)
	s.toolbox.Store(box)
	return box
}

func (b *toolbox) close() {
	if b != nil {
		b.servers.Close()
		b.workspace.Close()
	}
}

// offerTools returns a turn's tools in a stable order. A client's tool takes the place of one with its name.
func (s *session) offerTools(ctx context.Context, box *toolbox, setup *config.Setup, settings protocol.Settings) []worker.Tool {
	var offered []worker.Tool
	var servers []protocol.MCPServer
	if s.cwd != "" {
		offered, servers = box.workspace.Tools(settings.BuiltinTools), slices.Clone(setup.MCPServers)
	}
	for _, server := range settings.MCPServers {
		if slices.Contains(slices.Collect(maps.Values(server.Env)), hidden) || slices.Contains(slices.Collect(maps.Values(server.Headers)), hidden) {
			s.journal.WarnOnce("mcp "+server.Name, "mcp_failed",
				"the MCP server "+server.Name+" is left out, because its env and headers are not stored; give them again with session/configure")
			continue
		}
		servers = append(servers, server)
	}
	offered = append(offered, box.servers.Tools(ctx, servers)...)
	for _, tool := range settings.Tools {
		offered = slices.DeleteFunc(offered, func(other worker.Tool) bool { return other.Name == tool.Name })
		schema := string(cmp.Or(tool.InputSchema, `{"type":"object","properties":{}}`))
		offered = append(offered, worker.Tool{Tool: llm.Tool{Name: tool.Name, Description: tool.Description, InputSchema: schema}, Parallel: true, Run: s.callClient})
	}
	if s.cwd != "" {
		for i := range offered {
			offered[i].Run = s.refusingStubs(offered[i].Run)
		}
	}
	return offered
}

// suitedTools returns a function that picks, of a turn's tools, those that a model is told of.
func suitedTools(all []llm.Tool, settings protocol.Settings) func(*providers.Model) []llm.Tool {
	isBuiltin := func(tool llm.Tool) bool {
		return slices.Contains(settings.BuiltinTools, tool.Name) &&
			!slices.ContainsFunc(settings.Tools, func(own protocol.Tool) bool { return own.Name == tool.Name })
	}
	others := slices.DeleteFunc(slices.Clone(all), isBuiltin)
	// A client that brings its own way to edit must not have it bypassed.
	ownEdits := slices.ContainsFunc(others, func(tool llm.Tool) bool { return slices.Contains([]string{"edit", "write", "apply_patch"}, tool.Name) })
	return func(model *providers.Model) []llm.Tool {
		builtin := tools.Offer(settings.BuiltinTools, tools.Model{Window: model.ContextWindow, Patches: model.EditTool == catalog.EditPatch && !ownEdits})
		return append(slices.DeleteFunc(builtin, func(tool llm.Tool) bool { return !isBuiltin(tool) }), others...)
	}
}

// canRecall reports whether a session's model has the server's read tool, which gives back what was pruned.
func canRecall(cwd string, settings protocol.Settings) bool {
	return cwd != "" && slices.Contains(settings.BuiltinTools, "read") &&
		!slices.ContainsFunc(settings.Tools, func(tool protocol.Tool) bool { return tool.Name == "read" })
}

// refusingStubs keeps a stub from being written to a file, or run as half a command.
func (s *session) refusingStubs(run func(context.Context, worker.ToolCall) worker.ToolResult) func(context.Context, worker.ToolCall) worker.ToolResult {
	return func(ctx context.Context, call worker.ToolCall) worker.ToolResult {
		if history.HasStub(call.Input) && s.hasPruned() {
			return worker.TextResult(worker.ToolError, "Nothing was run: an argument holds a stub, which only stands for text that was pruned from this conversation. "+
				"Write out the whole text. If you need the old one, read the path that the stub names.")
		}
		return run(ctx, call)
	}
}

func (s *session) hasPruned() bool {
	log, err := s.journal.Snapshot()
	return err != nil || log.PrunedBefore() > 0
}

func (s *session) callParams(call worker.ToolCall) protocol.ToolCallParams {
	return protocol.ToolCallParams{SessionID: s.id, TurnID: s.journal.TurnID(), ToolCallID: call.ID, Name: call.Name, Input: protocol.Object(call.Input)}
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
