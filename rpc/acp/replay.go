package acp

import (
	"context"
	"encoding/json"
	"path/filepath"
	"slices"

	sdk "github.com/coder/acp-go-sdk"

	"yoi/internal/files"
	"yoi/internal/protocol"
	"yoi/internal/tools"
	"yoi/llm"
)

// replay shows a stored session, each tool call with its final status.
func (s *server) replay(ctx context.Context, v *view, state protocol.GetResult) error {
	turns, err := s.storedTurns(ctx, state.SessionID)
	if err != nil {
		return err
	}
	remarks := &remarks{view: v, turns: turns}
	// A page's last reply waits for the next page, which may have the rest of its results.
	var held []protocol.Message
	err = s.core.Sessions.EachPage(ctx, state.SessionID, func(page []protocol.Message) {
		page = append(held, page...)
		last := max(len(page)-1, 0)
		for last > 0 && page[last].Role == llm.RoleTool {
			last--
		}
		v.replayMessages(page[:last], remarks)
		held = slices.Clone(page[last:])
	})
	if err != nil {
		return err
	}
	v.replayMessages(held, remarks)
	remarks.end(len(remarks.turns))
	if len(state.Plan) > 0 {
		v.plan(state.Plan)
	}
	if state.Title != "" {
		v.title(state.Title)
	}
	v.usage(state.Context, state.Spending)
	return nil
}

func (v *view) replayMessages(messages []protocol.Message, remarks *remarks) {
	results := map[string]protocol.Part{}
	for _, message := range messages {
		for _, part := range message.Content {
			if part.Type == protocol.PartToolResult {
				results[part.ToolCallID] = part
			}
		}
	}
	for _, message := range messages {
		remarks.before(message)
		for _, part := range message.Content {
			switch {
			case part.Synthetic || part.Type == protocol.PartToolResult:
			case part.Type == protocol.PartToolUse:
				v.replayTool(part, results[part.ToolCallID])
			case part.Type == protocol.PartThinking:
				v.send(sdk.UpdateAgentThought(blockOf(part)))
			case message.Role == llm.RoleUser:
				v.send(sdk.UpdateUserMessage(blockOf(part)))
			default:
				v.send(sdk.UpdateAgentMessage(blockOf(part)))
			}
		}
	}
}

func (v *view) replayTool(use, result protocol.Part) {
	call := tools.Describe(use.Name, string(use.Input))
	v.send(sdk.SessionUpdate{ToolCall: &sdk.SessionUpdateToolCall{
		ToolCallId: sdk.ToolCallId(use.ToolCallID), Title: use.Title, Kind: sdk.ToolKind(call.Kind),
		RawInput: json.RawMessage(use.Input), Locations: v.locations(call.Path),
		Status: statusOf(result.IsError != nil && !*result.IsError), Content: resultOf(result.Content, protocol.DiffsOf(result.Diff, nil)...),
	}})
}

func blockOf(part protocol.Part) sdk.ContentBlock {
	switch part.Type {
	case protocol.PartImage:
		return sdk.ImageBlock(part.Data, part.MediaType)
	case protocol.PartFile:
		uri := part.Path
		if filepath.IsAbs(uri) {
			uri = files.URI(uri)
		}
		return sdk.ResourceLinkBlock(filepath.Base(part.Path), uri)
	}
	return sdk.TextBlock(orEmpty(part.Text))
}
