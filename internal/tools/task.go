package tools

import (
	"context"
	"errors"
	"slices"
	"strings"

	"yoi/internal/instructions"
	"yoi/internal/text"
	"yoi/llm"
	"yoi/worker"
)

type taskInput struct {
	Prompt string `json:"prompt"`
	Agent  string `json:"agent"`
}

func (w *Workspace) task(ctx context.Context, call worker.ToolCall, in taskInput) (Action, error) {
	if strings.TrimSpace(in.Prompt) == "" {
		return Action{}, errors.New("the prompt is empty; a subagent knows only what the prompt tells it")
	}
	agent, err := w.Sources().Agent(in.Agent)
	return Action{Access: openAccess{}, Run: func() (worker.ToolResult, error) { return w.host.Delegate(ctx, call, agent, in.Prompt) }}, err
}

// ForSubagent returns the tools of a subagent. It shares this Workspace's jobs, network and undo, but has read
// nothing yet. It needs no Close.
func (w *Workspace) ForSubagent(host Host) *Workspace {
	child := w.under(w.config, host)
	child.shell, child.gate.folders, child.gate.recorder = w.shell, w.gate.folders, w.gate.recorder
	child.gate.author = w.gate.recorder.newAuthor()
	return child
}

// Report returns a subagent's answer as its parent is given it, with the files that it changed.
func (w *Workspace) Report(answer string) (content []llm.Block) {
	if answer != "" {
		content = append(content, llm.Text(w.outputs.Clip(answer)))
	}
	changed, shared := w.gate.recorder.changedBy(w.gate.author)
	if len(changed) > 0 {
		content = append(content, llm.Note("[It changed: "+listPaths(changed)+"]"))
	}
	if len(shared) > 0 {
		content = append(content, llm.Note("[It may have changed these after another subagent did, so check them: "+listPaths(shared)+"]"))
	}
	return content
}

func listPaths(paths []string) string { return text.OneLine(strings.Join(paths, ", "), 1000) }

// Allows reports whether an agent may use a tool that its parent has. The server is that of an MCP tool.
func Allows(agent instructions.Agent, name, server string) bool {
	switch name {
	case "task", "plan":
		return false
	case "apply_patch":
		if Allows(agent, "edit", "") && Allows(agent, "write", "") {
			name = "edit" // a patch does no more than those two
		} else if slices.ContainsFunc(agent.Denied, func(denied string) bool { return means(denied, "edit", "") || means(denied, "write", "") }) {
			return false
		}
	case "job":
		name = "shell"
	}
	// A rule for some of a tool's uses, such as Bash(git diff:*), cannot be kept to. So it allows none, and denies all.
	denies := func(rule string) bool {
		whole, _, _ := strings.Cut(rule, "(")
		return means(whole, name, server)
	}
	return !slices.ContainsFunc(agent.Denied, denies) &&
		(agent.Tools == nil || slices.ContainsFunc(agent.Tools, func(rule string) bool { return means(rule, name, server) }))
}

// means reports whether a name in an agent's file stands for a tool.
func means(written, name, server string) bool {
	if tool := findBuiltin(name); tool != nil && strings.EqualFold(written, tool.common.name) && written != "" {
		return true
	}
	return written == "*" || strings.EqualFold(written, name) || server != "" && strings.TrimSuffix(written, "__*") == "mcp__"+server
}
