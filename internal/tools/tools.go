// Package tools gives a session its built-in tools, and decides what they may do without asking.
package tools

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"yoi/internal/instructions"
	"yoi/internal/protocol"
	"yoi/internal/tools/hooks"
	"yoi/internal/tools/permit"
	"yoi/internal/tools/proc"
	"yoi/internal/tools/sandbox"
	"yoi/internal/tools/snapshot"
	"yoi/llm"
	"yoi/worker"
)

// Rules is the [permissions] table of config.toml.
type Rules = permit.Rules

// Config is what the user set, and what the server keeps from its tools.
type Config struct {
	// SandboxWritable lists further folders that a sandboxed command may change.
	SandboxWritable []string
	// Shell overrides the program that runs commands.
	Shell               string
	ConfigDir, StateDir string
	// Secrets lists the files and folders that hold our keys and the Codex login.
	Secrets []string
	// SecretEnv lists the variables that no child inherits.
	SecretEnv []string
}

// Environ returns our environment, less SecretEnv.
func (c Config) Environ() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.ContainsFunc(c.SecretEnv, func(secret string) bool { return strings.EqualFold(secret, name) })
	})
}

// OutputDir returns the folder for output that is too long for a result. Reading there needs no approval.
func (c Config) OutputDir() string {
	return filepath.Join(cmp.Or(c.StateDir, os.TempDir()), "tool-output")
}

// LoginDir returns the folder for the sign-ins to MCP servers.
func (c Config) LoginDir() string { return filepath.Join(c.StateDir, "mcp-logins") }

// A Change is what one tool call did to one path, with what is needed to undo it.
type Change = snapshot.Change

// A ChangeLog keeps the changes of a session.
type ChangeLog interface {
	// Add stores changes and returns their keys. Those of the file tools are stored before the write.
	Add(...Change) ([]int64, error)
	// Drop forgets changes that did not take place.
	Drop(keys []int64)
	// Latest returns the last few changes to a path without links, oldest first.
	Latest(resolved string) []Change
	// ByOthers returns what the file tools of other sessions have changed since the change with a key.
	ByOthers(since int64) []Change
}

// A Host is the session that the tools work for. It is called from several goroutines.
type Host interface {
	// Mode and Rules may change during a turn.
	Mode() protocol.PermissionMode
	Rules() Rules
	// Grants returns what the user has allowed for the whole session.
	Grants() []Grant
	// Approve returns nil if the user allows it, and has then kept any grants that the answer gave. An error's text is for the model.
	Approve(ctx context.Context, a Approval) error
	// ReadBuffer returns the editor's text of a file. If ok is false, the disk is used.
	ReadBuffer(ctx context.Context, path string) (text string, ok bool, err error)
	// WriteBuffer offers a write to the editor. If written is false, it goes to the disk.
	WriteBuffer(ctx context.Context, path, text string) (written bool, err error)
	Changes() ChangeLog
	// Turn returns the id of the running turn.
	Turn() string
	JobUpdated(protocol.Job)
	// Recall returns what a stub in the history stands for, if the path is one that stubs give.
	Recall(path string) (content []llm.Block, isStub bool, err error)
	// Mark names this point in the conversation. InSight reports whether the model still sees all that came since.
	Mark() int
	InSight(mark int) bool
	// Window is the context window of the model that was last called, in tokens, or 0 if it is unknown.
	Window() int
	Warn(code, message string)

	// Hooks returns those of the running turn.
	Hooks() hooks.Set
	// Starting takes the place of a call's Start, if a hook has changed its input.
	Starting(call worker.ToolCall)
	// SetPlan stores the model's plan, and shows it.
	SetPlan(steps []protocol.PlanStep) error
	// Ask returns an answer to each question, or nil if the user declines.
	Ask(ctx context.Context, call worker.ToolCall, questions []protocol.Question) ([]string, error)
	// Delegate runs a subagent to its end.
	Delegate(ctx context.Context, call worker.ToolCall, agent instructions.Agent, prompt string) (worker.ToolResult, error)
}

// SandboxMain returns at once, unless this process is a copy that was started to supervise or confine a
// command. Every program that runs tools calls it first, in main or TestMain.
func SandboxMain() {
	proc.Main()
	sandbox.Main()
}

// DescribeSandbox says in a sentence or two what the sandbox can do on this machine, and how to get the rest.
func DescribeSandbox() string {
	if !sandbox.Available() {
		return "none, so commands need approval in workspace mode. It needs Linux 6.2 or later with Landlock enabled, on amd64 or arm64"
	}
	namespace, err := sandbox.NewNamespace()
	if err != nil {
		return "ready, but commands get no network, not even localhost, and can change .git/hooks and .git/config: " + err.Error()
	}
	namespace.Close()
	return "ready, with a private network for each session"
}
