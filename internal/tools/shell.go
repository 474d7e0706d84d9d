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
	run := func(terms Terms) (worker.ToolResult, error) { return w.runCommand(ctx, call, in, terms.Sandboxed) }
	return Action{Access: commandAccess{in.Command, script, in.Unsandboxed}, Run: run}, err
}

func (w *Workspace) runCommand(ctx context.Context, call worker.ToolCall, in shellInput, sandboxed bool) (result worker.ToolResult, err error) {
	if _, err := os.Stat(w.cwd); err != nil {
		return result, fmt.Errorf("the workspace is gone: %w", err)
	}
	command := proc.Command{
		Argv: w.shell().argv(in.Command),
		Dir:  w.cwd,
		// Nobody is there to type.
		Env: append(w.config.Environ(), "PWD="+w.cwd, "GIT_TERMINAL_PROMPT=0", "GIT_EDITOR=true", "PAGER=cat", "NO_COLOR=1"),
	}
	if sandboxed {
		cleanUp, err := w.confine(&command)
		defer cleanUp()
		if err != nil {
			return result, fmt.Errorf("cannot start the sandbox: %w", err)
		}
	}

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
	case sandboxed:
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
