package tools

import (
	"context"

	"yoi/worker"
)

// A Tool is one whose calls have still to be put through a Workspace's hooks and gate.
type Tool struct {
	// Tool has no Run.
	worker.Tool
	// Plan turns a call into an action. It must not act, or read a file's content.
	Plan func(context.Context, worker.ToolCall) (Action, error)

	common common
}

// Bind returns a tool that a turn can run. Built-in tools, MCP tools and the client's own all act through it, so a
// step that is added here or to the gate applies to all of them.
func (w *Workspace) Bind(tool Tool) worker.Tool {
	bound := tool.Tool
	bound.Run = func(ctx context.Context, call worker.ToolCall) worker.ToolResult {
		defer func() {
			if len(w.jobs.Running()) > 0 {
				w.gate.recorder.noteJobs()
			}
		}()
		verdict, err := w.beforeCall(ctx, tool, &call)
		var action Action
		if err == nil {
			action, err = tool.Plan(ctx, call)
		}
		if err != nil {
			return failure(ctx, err)
		}
		result := w.gate.run(ctx, call, action, verdict)
		result.Content = append(result.Content, HookNotes(append(verdict.Context, w.afterCall(ctx, tool, call, action, result)...))...)
		return result
	}
	return bound
}

// Unrestricted returns the Plan of a tool that needs no permission of ours, such as one that the client runs.
func Unrestricted(run func(context.Context, worker.ToolCall) worker.ToolResult) func(context.Context, worker.ToolCall) (Action, error) {
	return func(ctx context.Context, call worker.ToolCall) (Action, error) {
		return Action{Access: openAccess{}, Run: func() (worker.ToolResult, error) { return run(ctx, call), nil }}, nil
	}
}
