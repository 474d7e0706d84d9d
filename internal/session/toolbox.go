package session

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"

	"yoi/internal/config"
	"yoi/internal/protocol"
	"yoi/internal/tools"
	"yoi/internal/tools/mcp"
	"yoi/llm"
	"yoi/worker"
)

// A toolbox is a session's tools under one configuration.
type toolbox struct {
	setup     *config.Setup
	workspace *tools.Workspace
	servers   *mcp.Pool
}

// tools returns the toolbox, which is made anew when the configuration's rules may have changed.
func (s *session) tools(setup *config.Setup) *toolbox {
	var box, old *toolbox
	s.update(func() {
		if s.toolbox == nil || s.toolbox.setup != setup {
			old, s.toolbox = s.toolbox, &toolbox{setup, tools.Open(s.cwd, setup.Tools, s), mcp.NewPool(s.cwd, setup.Tools, s)}
		}
		box = s.toolbox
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
func (s *session) offer(ctx context.Context, box *toolbox, settings protocol.Settings) []worker.Tool {
	var offered []worker.Tool
	var servers []mcp.Server
	if s.cwd != "" {
		offered, servers = box.workspace.Tools(settings.BuiltinTools), slices.Clone(box.setup.MCPServers)
	}
	for _, server := range settings.MCPServers {
		if slices.Contains(slices.Collect(maps.Values(server.Env)), hidden) || slices.Contains(slices.Collect(maps.Values(server.Headers)), hidden) {
			s.warnOnce("mcp "+server.Name, "mcp_failed",
				"the MCP server "+server.Name+" is left out, because its env and headers are not stored; give them again with session/configure")
			continue
		}
		servers = append(servers, mcp.Server(server))
	}
	offered = append(offered, box.servers.Tools(ctx, servers)...)
	for _, tool := range settings.Tools {
		offered = slices.DeleteFunc(offered, func(other worker.Tool) bool { return other.Name == tool.Name })
		schema := string(cmp.Or(tool.InputSchema, `{"type":"object","properties":{}}`))
		offered = append(offered, worker.Tool{Tool: llm.Tool{Name: tool.Name, Description: tool.Description, InputSchema: schema}, Parallel: true, Run: s.callClient})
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

// ToolTitle says in one line what a tool call does.
func ToolTitle(name string, input protocol.Object) string {
	var subject struct{ Command, Pattern, Path string }
	_ = json.Unmarshal([]byte(input), &subject, json.MatchCaseInsensitiveNames(true)) // the name alone will do
	return oneLine(name+" "+cmp.Or(subject.Command, subject.Pattern, subject.Path), 120)
}

// Mode implements tools.Host.
func (s *session) Mode() (mode tools.Mode) {
	s.update(func() { mode = tools.Mode(cmp.Or(s.settings.PermissionMode, s.toolbox.setup.PermissionMode)) })
	return mode
}

// Approve implements tools.Host.
func (s *session) Approve(ctx context.Context, a tools.Approval) error {
	granted := false
	if s.update(func() { granted = s.grants[a.Grant] }); granted {
		return nil
	}
	answer, err := protocol.ApproveResult{}, errors.New("this client takes no approvals; declare that capability, or set another permissionMode")
	if s.client.Capabilities().Approvals {
		answer, err = s.client.Approve(ctx, protocol.ApproveParams{ToolCallParams: s.callParams(a.Call), Title: a.Title, Diff: a.Diff})
	}
	switch {
	case ctx.Err() != nil:
		return errors.New("the turn was cancelled before the user answered")
	case err != nil:
		s.Warn("approval_denied", "denied without asking: "+a.Title+": "+err.Error())
		return errors.New("denied: this needs the user's approval, and the user cannot be asked")
	case answer.Decision == protocol.AllowSession:
		s.update(func() { s.grants[a.Grant] = a.Grant != "" })
	case answer.Decision != protocol.Allow && answer.Message != "":
		return errors.New("the user denied this, and says: " + answer.Message)
	case answer.Decision != protocol.Allow:
		return errors.New("the user denied this")
	}
	if answer.Message != "" {
		s.steer([]llm.Block{llm.Text(answer.Message)})
	}
	return nil
}

// ReadBuffer implements tools.Host.
func (s *session) ReadBuffer(ctx context.Context, path string) (string, bool, error) {
	if !s.client.Capabilities().FS {
		return "", false, nil
	}
	answer, err := s.client.ReadFile(ctx, protocol.ReadParams{SessionID: s.id, Path: path})
	return *cmp.Or(answer.Text, new("")), answer.Text != nil, err
}

// WriteBuffer implements tools.Host.
func (s *session) WriteBuffer(ctx context.Context, path, text string) (bool, error) {
	if !s.client.Capabilities().FS {
		return false, nil
	}
	answer, err := s.client.WriteFile(ctx, protocol.WriteParams{SessionID: s.id, Path: path, Text: text})
	return answer.Written, err
}

// Checkpoint implements tools.Host.
func (s *session) Checkpoint(change tools.Change) error {
	log, err := s.snapshot()
	if err != nil {
		return err
	}
	return s.store.AddChange(s.key, log.Length, change)
}
