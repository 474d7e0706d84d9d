package tools

import (
	"context"
	"errors"
	"strings"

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
