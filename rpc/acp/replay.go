package acp

import (
	"encoding/json"
	"net/url"
	"path"
	"path/filepath"

	sdk "github.com/coder/acp-go-sdk"

	"yoi/internal/protocol"
	"yoi/internal/tools"
	"yoi/llm"
)

// replay shows a stored session, each tool call with its final status.
func (v *view) replay(state protocol.GetResult) {
	results := map[string]protocol.Part{}
	for _, message := range state.Messages {
		for _, part := range message.Content {
			if part.Type == protocol.PartToolResult {
				results[part.ToolCallID] = part
			}
		}
	}
	for _, message := range state.Messages {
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
	if state.Title != "" {
		v.title(state.Title)
	}
	v.usage(state.Context, state.Spending)
}

func (v *view) replayTool(use, result protocol.Part) {
	call := tools.Describe(use.Name, string(use.Input))
	v.send(sdk.SessionUpdate{ToolCall: &sdk.SessionUpdateToolCall{
		ToolCallId: sdk.ToolCallId(use.ToolCallID), Title: use.Title, Kind: sdk.ToolKind(call.Kind),
		RawInput: json.RawMessage(use.Input), Locations: v.locations(call.Path),
		Status: statusOf(result.IsError != nil && !*result.IsError), Content: resultOf(result.Content, result.Diff),
	}})
}

func blockOf(part protocol.Part) sdk.ContentBlock {
	switch part.Type {
	case protocol.PartImage:
		return sdk.ImageBlock(part.Data, part.MediaType)
	case protocol.PartFile:
		uri := part.Path
		if filepath.IsAbs(uri) {
			uri = (&url.URL{Scheme: "file", Path: path.Join("/", filepath.ToSlash(uri))}).String()
		}
		return sdk.ResourceLinkBlock(filepath.Base(part.Path), uri)
	}
	return sdk.TextBlock(orEmpty(part.Text))
}
