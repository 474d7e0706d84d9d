// Package toolstest is a stand-in session for the tests of the tools.
package toolstest

import (
	"context"
	"errors"
	"slices"
	"sync"

	"yoi/internal/instructions"
	"yoi/internal/protocol"
	"yoi/internal/tools"
	"yoi/internal/tools/hooks"
	"yoi/llm"
	"yoi/worker"
)

// A Host records what it is told. Its fields are set and read between calls.
type Host struct {
	Is  protocol.PermissionMode
	Has tools.Rules
	// Answer decides an approval; nil denies.
	Answer func(tools.Approval) error
	// Buffers are the files open in the editor, which takes writes to them unless Declines is set.
	Buffers  map[string]string
	Declines bool
	// WindowTokens is what Window returns.
	WindowTokens int
	// CheckpointErr is what Add returns.
	CheckpointErr error

	// Granted is what Grants returns.
	Granted []tools.Grant

	Asked    []tools.Approval
	Stored   []tools.Change
	lastKey  int64
	warnings []string
	mu       sync.Mutex
}

// Allow is an Answer that says yes.
func Allow(tools.Approval) error { return nil }

func (h *Host) Mode() protocol.PermissionMode { return h.Is }

func (h *Host) Rules() tools.Rules { return h.Has }

func (h *Host) Approve(_ context.Context, a tools.Approval) error {
	h.Asked = append(h.Asked, a)
	if h.Answer == nil {
		return errors.New("the user said no")
	}
	err := h.Answer(a)
	if err == nil && a.Lasting {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.Granted = append(h.Granted, a.Similar...)
	}
	return err
}

func (h *Host) Grants() []tools.Grant {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clip(h.Granted)
}

func (*Host) JobUpdated(protocol.Job) {}

func (h *Host) ReadBuffer(_ context.Context, path string) (string, bool, error) {
	text, ok := h.Buffers[path]
	return text, ok, nil
}

func (h *Host) WriteBuffer(_ context.Context, path, text string) (bool, error) {
	if _, ok := h.Buffers[path]; !ok || h.Declines {
		return false, nil
	}
	h.Buffers[path] = text
	return true, nil
}

func (h *Host) Changes() tools.ChangeLog { return h }

func (h *Host) Add(changes ...tools.Change) (keys []int64, err error) {
	for _, change := range changes {
		h.lastKey++
		change.Key = h.lastKey
		h.Stored, keys = append(h.Stored, change), append(keys, change.Key)
	}
	return keys, h.CheckpointErr
}

func (h *Host) Drop(keys []int64) {
	h.Stored = slices.DeleteFunc(h.Stored, func(c tools.Change) bool { return slices.Contains(keys, c.Key) })
}

func (h *Host) Latest(path string) []tools.Change {
	return slices.DeleteFunc(slices.Clone(h.Stored), func(c tools.Change) bool { return c.Real != path })
}

func (*Host) ByOthers(int64) []tools.Change { return nil }

func (*Host) Turn() string { return "turn" }

func (*Host) Recall(string) ([]llm.Block, bool, error) { return nil, false, nil }

func (h *Host) Window() int { return h.WindowTokens }

func (*Host) Hooks() hooks.Set { return hooks.Set{} }

func (*Host) Starting(worker.ToolCall) {}

// errNoSession is the answer of what only a real session can do.
var errNoSession = errors.New("this is tested through a real session")

func (*Host) SetPlan([]protocol.PlanStep) error { return errNoSession }

func (*Host) Ask(context.Context, worker.ToolCall, []protocol.Question) ([]string, error) {
	return nil, errNoSession
}

func (*Host) Delegate(context.Context, worker.ToolCall, instructions.Agent, string) (worker.ToolResult, error) {
	return worker.ToolResult{}, errNoSession
}

func (*Host) CanAsk() bool { return false }

func (*Host) AskFor(context.Context, string, []protocol.Question) ([]string, error) {
	return nil, errNoSession
}

func (*Host) Mark() int { return 0 }

func (*Host) InSight(int) bool { return true }

func (h *Host) Warn(_, message string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.warnings = append(h.warnings, message)
}

// Warnings returns the messages so far.
func (h *Host) Warnings() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.warnings)
}

// Run calls the named tool as the worker would.
func Run(ctx context.Context, among []worker.Tool, name, input string, output func(string)) worker.ToolResult {
	i := slices.IndexFunc(among, func(tool worker.Tool) bool { return tool.Name == name })
	if i < 0 {
		return worker.TextResult(worker.ToolError, "no tool is named "+name)
	}
	if output == nil {
		output = func(string) {}
	}
	return among[i].Run(ctx, worker.ToolCall{ID: "1", Name: name, Input: input, Start: func() {}, Output: output})
}
