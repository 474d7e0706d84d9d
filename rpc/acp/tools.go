package acp

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"yoi/internal/markdown"
	"yoi/internal/protocol"
	"yoi/internal/tools"
	"yoi/llm"
	"yoi/worker"
)

// liveOutputBytes is how much of a running command's output is shown. Each update repeats all of it.
const liveOutputBytes = 4 << 10

// A tool is a tool call from the start of its block to its result.
type tool struct {
	id            sdk.ToolCallId
	blockID, name string
	input         strings.Builder
	output        string
}

// tool finds a call by its own id or its block's. For any other block it returns a blank one.
func (v *view) tool(id string) *tool {
	for _, t := range v.tools {
		if t.blockID == id || string(t.id) == id {
			return t
		}
	}
	return &tool{}
}

func (v *view) announceTool(n *protocol.BlockStart) {
	t := &tool{id: sdk.ToolCallId(n.ToolCallID), blockID: n.BlockID, name: n.Name}
	v.tools = append(v.tools, t)
	v.send(sdk.StartToolCall(t.id, t.name, sdk.WithStartKind(kindOf(t.name)), sdk.WithStartStatus(sdk.ToolCallStatusPending)))
}

func (v *view) describeTool(n *protocol.BlockStop) {
	t := v.tool(n.BlockID)
	if input := cmp.Or(string(n.Input), t.input.String()); json.Valid([]byte(input)) {
		call := tools.Describe(t.name, input)
		v.send(sdk.UpdateToolCall(t.id, sdk.WithUpdateTitle(call.Title),
			sdk.WithUpdateRawInput(json.RawMessage(input)), sdk.WithUpdateLocations(v.locations(call.Path))))
	}
}

func (v *view) toolOutput(n *protocol.ToolOutput) {
	t := v.tool(n.ToolCallID)
	t.output += n.Delta
	t.output = strings.ToValidUTF8(t.output[max(len(t.output)-liveOutputBytes, 0):], "")
	v.send(sdk.UpdateToolCall(t.id, sdk.WithUpdateContent(resultOf(protocol.Content{protocol.TextPart(t.output)}))))
}

func (v *view) endTool(n *protocol.ToolEnd) {
	id := sdk.ToolCallId(n.ToolCallID)
	v.tools = slices.DeleteFunc(v.tools, func(t *tool) bool { return t.id == id })
	v.send(sdk.UpdateToolCall(id, sdk.WithUpdateStatus(statusOf(n.Status == worker.ToolOK)), sdk.WithUpdateContent(resultOf(n.Content, protocol.DiffsOf(n.Diff, n.Diffs)...))))
}

// abandonTools ends the calls of a reply that was cut short, which would otherwise spin for ever.
func (v *view) abandonTools() {
	for _, t := range v.tools {
		v.send(sdk.UpdateToolCall(t.id, sdk.WithUpdateStatus(sdk.ToolCallStatusFailed)))
	}
	v.tools = nil
}

func kindOf(name string) sdk.ToolKind { return sdk.ToolKind(tools.Describe(name, "").Kind) }

func statusOf(ok bool) sdk.ToolCallStatus {
	if ok {
		return sdk.ToolCallStatusCompleted
	}
	return sdk.ToolCallStatusFailed
}

// locations lets the editor follow a call to its file.
func (v *view) locations(path string) []sdk.ToolCallLocation {
	if path == "" || v.cwd == "" {
		return nil
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(v.cwd, path)
	}
	return []sdk.ToolCallLocation{{Path: path}}
}

// resultOf shows the diffs if there are any. Text is fenced, because editors take it for Markdown.
func resultOf(content protocol.Content, diffs ...llm.Diff) (shown []sdk.ToolCallContent) {
	for _, diff := range diffs {
		shown = append(shown, sdk.ToolCallContent{Diff: &sdk.ToolCallContentDiff{Path: diff.Path, OldText: diff.OldText, NewText: diff.NewText}})
	}
	if shown != nil {
		return shown
	}
	for _, part := range content {
		if part.Text != nil {
			part = protocol.TextPart(markdown.Fenced(*part.Text))
		}
		shown = append(shown, sdk.ToolContent(blockOf(part)))
	}
	return shown
}
