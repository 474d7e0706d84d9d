package session

import (
	"context"
	"reflect"

	"yoi/internal/config"
	"yoi/internal/history"
	"yoi/internal/protocol"
	"yoi/internal/tools"
	"yoi/internal/tools/mcp"
	"yoi/llm"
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
	box.servers = mcp.NewPool(s.cwd, setup.Tools, s)
	s.toolbox.Store(box)
	return box
}

func (b *toolbox) close() {
	if b != nil {
		b.servers.Close()
		b.workspace.Close()
	}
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
