package tools

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"yoi/internal/strictjson"
	"yoi/internal/text"
	"yoi/internal/tools/output"
	"yoi/llm"
	"yoi/worker"
)

// A Workspace is the built-in tools of one session. It is safe for concurrent use.
type Workspace struct {
	cwd     string
	config  Config
	host    Host
	outputs output.Store
	places  func() *places
	shell   func() shell
	seen    seenLines
	// stale maps a file that we changed on the disk to the checksum of the buffer that missed the change.
	stale sync.Map
}

// Open returns the tools for a folder. It touches nothing until a tool is used.
func Open(cwd string, config Config, host Host) *Workspace {
	return &Workspace{
		cwd: cwd, config: config, host: host,
		outputs: output.Store{Parent: config.OutputDir()},
		places:  sync.OnceValue(func() *places { return findPlaces(cwd, config) }),
		shell:   sync.OnceValue(func() shell { return findShell(config.Shell) }),
	}
}

// Close removes the long outputs that were saved.
func (w *Workspace) Close() { w.outputs.Close() }

// Names lists the built-in tools, in order.
func Names() []string { return []string{"read", "write", "edit", "glob", "grep", "shell"} }

// Tools returns the named tools, always in the order of Names. Nil means all.
func (w *Workspace) Tools(names []string) []worker.Tool {
	all := []worker.Tool{
		{Tool: readTool, Run: handler(w.read), Parallel: true},
		{Tool: writeTool, Run: handler(w.write)},
		{Tool: editTool, Run: handler(w.edit)},
		{Tool: globTool, Run: handler(w.glob), Parallel: true},
		{Tool: grepTool, Run: handler(w.grep), Parallel: true},
		{Tool: shellTool, Run: handler(w.runShell)},
	}
	return slices.DeleteFunc(all, func(tool worker.Tool) bool { return names != nil && !slices.Contains(names, tool.Name) })
}

// A denial is an error that means "not allowed", where any other means "did not work".
type denial struct{ error }

// handler decodes a tool's input, and turns its error into a result.
func handler[Input any](run func(context.Context, worker.ToolCall, Input) (worker.ToolResult, error)) func(context.Context, worker.ToolCall) worker.ToolResult {
	return func(ctx context.Context, call worker.ToolCall) worker.ToolResult {
		var input Input
		var result worker.ToolResult
		err := strictjson.Unmarshal([]byte(call.Input), &input, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
		if err == nil {
			result, err = run(ctx, call, input)
		}
		if err == nil {
			return result
		}
		if ctx.Err() != nil {
			return worker.TextResult(worker.ToolCancelled, "Cancelled.")
		}
		status := worker.ToolError
		if _, denied := errors.AsType[denial](err); denied {
			status = worker.ToolDenied
		}
		return worker.TextResult(status, text.Head(text.Valid(err.Error()), output.Limit))
	}
}

func succeed(message string) (worker.ToolResult, error) {
	return worker.TextResult(worker.ToolOK, text.Valid(message)), nil
}

// The definitions go into every call, so each word counts.
var (
	readTool = llm.Tool{
		Name:        "read",
		Description: "Read a text file, with line numbers, or an image. offset is the first line, limit the number of lines.",
		InputSchema: `{"type":"object","properties":{"path":{"type":"string"},"offset":{"type":"integer"},"limit":{"type":"integer"}},"required":["path"]}`,
	}
	writeTool = llm.Tool{
		Name:        "write",
		Description: "Create a file and its folders, or replace a file that you have read.",
		InputSchema: `{"type":"object","properties":{"path":{"type":"string"},"content":{"type":"string"}},"required":["path","content"]}`,
	}
	editTool = llm.Tool{
		Name:        "edit",
		Description: "Replace old_text in a file. It must match exactly, without line numbers, and only once unless all is true.",
		InputSchema: `{"type":"object","properties":{"path":{"type":"string"},"old_text":{"type":"string"},"new_text":{"type":"string"},"all":{"type":"boolean"}},"required":["path","old_text","new_text"]}`,
	}
	globTool = llm.Tool{
		Name:        "glob",
		Description: "List the files and folders that match a pattern, such as * or src/**/*.go. Skips what git ignores.",
		InputSchema: `{"type":"object","properties":{"pattern":{"type":"string"}},"required":["pattern"]}`,
	}
	grepTool = llm.Tool{
		Name:        "grep",
		Description: "Find lines by RE2 regular expression; (?i) ignores case. path is a file or folder; glob, such as *.go, chooses files. Skips what git ignores.",
		InputSchema: `{"type":"object","properties":{"pattern":{"type":"string"},"path":{"type":"string"},"glob":{"type":"string"}},"required":["pattern"]}`,
	}
	shellTool = llm.Tool{
		Name: "shell",
		Description: "Run a command in a new shell in the workspace, with no input, for up to timeout_seconds (default 120). Background jobs end with it. " +
			"If a sandbox blocks the network or a write that you need, set unsandboxed to ask the user.",
		InputSchema: `{"type":"object","properties":{"command":{"type":"string"},"timeout_seconds":{"type":"integer"},"unsandboxed":{"type":"boolean"}},"required":["command"]}`,
	}
)
