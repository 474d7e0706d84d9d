package worker

import (
	"context"

	"yoi/llm"
)

// A Tool is something that a model can call.
type Tool struct {
	llm.Tool
	// Parallel says that a call may overlap its parallel neighbours. Any other runs alone, in the model's order.
	Parallel bool
	// Aliases are other names by which a model may call the tool. They are not offered.
	Aliases []string
	// Adapt, unless it is nil, rewrites arguments that a model knows from elsewhere, before they are checked.
	Adapt func(Arguments)
	// Run gets only input that matches the schema. It returns soon after ctx ends.
	Run func(ctx context.Context, call ToolCall) ToolResult
}

// A ToolCall is one use of a Tool.
type ToolCall struct {
	ID, Name string
	// Input is the text of a JSON object. Like Name, it has been repaired.
	Input string
	// Start is called once the call is allowed, just before it acts.
	Start func()
	// Output shows progress, in whole characters. It blocks while the client is not reading.
	Output func(delta string)
}

// ToolStatus says how a tool call ended.
type ToolStatus string

// The tool statuses.
const (
	ToolOK        ToolStatus = "ok"
	ToolError     ToolStatus = "error"
	ToolDenied    ToolStatus = "denied"
	ToolCancelled ToolStatus = "cancelled"
)

// A ToolResult is what the model is told. Content holds text and images, and may be empty.
type ToolResult struct {
	Status  ToolStatus
	Content []llm.Block
	Diff    *llm.Diff
	// Diffs is for a tool that may change several files.
	Diffs []llm.Diff
}

// TextResult returns a result that has only text.
func TextResult(status ToolStatus, text string) ToolResult {
	return ToolResult{Status: status, Content: []llm.Block{llm.Text(text)}}
}
