package tools

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"yoi/internal/tools/output"
	"yoi/internal/tools/proc"
	"yoi/worker"
)

const (
	defaultTimeout = 2 * time.Minute
	maxTimeout     = time.Hour
	// maxCommandBytes is below what Linux takes as one argument.
	maxCommandBytes = 100_000
)

type shellInput struct {
	Command        string  `json:"command"`
	TimeoutSeconds float64 `json:"timeout_seconds"`
	Unsandboxed    bool    `json:"unsandboxed"`
}

func (in shellInput) timeout() time.Duration {
	if in.TimeoutSeconds <= 0 {
		return defaultTimeout
	}
	return time.Duration(min(in.TimeoutSeconds, maxTimeout.Seconds()) * float64(time.Second))
}

func (w *Workspace) runShell(ctx context.Context, call worker.ToolCall, in shellInput) (Action, error) {
	script, err := w.shell().check(in.Command)
	c := &shellCommand{workspace: w, input: in}
	run := func() (worker.ToolResult, error) { return c.run(ctx, call) }
	return Action{Access: commandAccess{in.Command, script, in.Unsandboxed}, SetUp: c.setUp, Run: run}, err
}

// A shellCommand is one call of the shell tool.
type shellCommand struct {
	workspace *Workspace
	input     shellInput

	// These are set by setUp.
	command   proc.Command
	sandboxed bool
}

func (c *shellCommand) setUp(terms Terms) (cleanUp func(), err error) {
	w, cleanUp := c.workspace, func() {}
	if _, err := os.Stat(w.cwd); err != nil {
		return cleanUp, fmt.Errorf("the workspace is gone: %w", err)
	}
	c.command = proc.Command{
		Argv: w.shell().argv(c.input.Command),
		Dir:  w.cwd,
		// Nobody is there to type.
		Env: append(w.config.Environ(), "PWD="+w.cwd, "GIT_TERMINAL_PROMPT=0", "GIT_EDITOR=true", "PAGER=cat", "NO_COLOR=1"),
	}
	if c.sandboxed = terms.Sandboxed; c.sandboxed {
		if cleanUp, err = w.confine(&c.command); err != nil {
			return cleanUp, fmt.Errorf("cannot start the sandbox: %w", err)
		}
	}
	return cleanUp, nil
}

func (c *shellCommand) run(ctx context.Context, call worker.ToolCall) (worker.ToolResult, error) {
	w, in, command := c.workspace, c.input, c.command
	capture, stream := w.outputs.Capture(), output.NewStream(call.Output)
	command.Stdout = io.MultiWriter(capture, stream)
	command.Stderr = command.Stdout
	limited, cancel := context.WithTimeout(ctx, in.timeout())
	defer cancel()
	exit, err := proc.Run(limited, command)
	stream.Close()

	var note string
	status := worker.ToolError
	switch {
	case err != nil && ctx.Err() != nil:
		status, note = worker.ToolCancelled, "Cancelled."
	case errors.Is(err, context.DeadlineExceeded):
		note = fmt.Sprintf("Stopped after %v. If it needs longer, raise timeout_seconds.", in.timeout())
	case err != nil:
		note = "Could not run: " + err.Error()
	case exit == 0:
		return succeed(capture.Finish())
	case c.sandboxed:
		note = fmt.Sprintf("Exit status %d. It ran in the sandbox: %s.", exit, w.places().sandboxLimits())
	default:
		note = fmt.Sprintf("Exit status %d.", exit)
	}
	printed := capture.Finish()
	if printed != "" && !strings.HasSuffix(printed, "\n") {
		printed += "\n"
	}
	return worker.TextResult(status, printed+"["+note+"]"), nil
}
