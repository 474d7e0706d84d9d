package tools

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"yoi/internal/text"
	"yoi/internal/tools/jobs"
	"yoi/internal/tools/patch"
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
	Background     bool    `json:"background"`
}

func (in shellInput) timeout() time.Duration {
	if in.TimeoutSeconds <= 0 {
		return defaultTimeout
	}
	return seconds(in.TimeoutSeconds)
}

func seconds(n float64) time.Duration {
	return time.Duration(min(max(n, 0), maxTimeout.Seconds()) * float64(time.Second))
}

func (w *Workspace) runShell(ctx context.Context, call worker.ToolCall, in shellInput) (Action, error) {
	if input, dir, isPatch, err := patch.FromCommand(in.Command); err != nil {
		return Action{}, err
	} else if isPatch {
		return w.planPatch(ctx, input, dir)
	}
	script, err := w.shell().check(in.Command)
	if err == nil && in.Background {
		err = w.jobs.CheckRoom()
	}
	c := &shellCommand{workspace: w, input: in}
	run := c.run
	if in.Background {
		run = c.runJob
	}
	return Action{
		Access: commandAccess{in.Command, script, in.Unsandboxed, in.Background}, SetUp: c.setUp, commands: true,
		Run: func() (worker.ToolResult, error) { return run(ctx, call) },
	}, err
}

// A shellCommand is one call of the shell tool.
type shellCommand struct {
	workspace *Workspace
	input     shellInput

	// These are set by setUp.
	command proc.Command
	sandbox *confinement
	// started says that the process will release the sandbox.
	started bool
}

func (c *shellCommand) setUp(terms Terms) (cleanUp func(), err error) {
	w := c.workspace
	cleanUp = func() {
		if !c.started {
			c.sandbox.release()
		}
	}
	if _, err := os.Stat(w.cwd); err != nil {
		return cleanUp, fmt.Errorf("the workspace is gone: %w", err)
	}
	c.command = proc.Command{
		Argv: w.shell().argv(c.input.Command),
		Dir:  w.cwd,
		// Nobody is there to type.
		Env: append(w.config.Environ(), "PWD="+w.cwd, "GIT_TERMINAL_PROMPT=0", "GIT_EDITOR=true", "PAGER=cat", "NO_COLOR=1"),
	}
	if c.input.Background {
		c.command.Env = append(c.command.Env, "PYTHONUNBUFFERED=1") // or a server's first lines would never come
	}
	if terms.Sandboxed {
		if c.sandbox, err = w.confine(&c.command, c.input.Command); err != nil {
			return cleanUp, fmt.Errorf("cannot start the sandbox: %w", err)
		}
	}
	return cleanUp, nil
}

// start shows the output to the client until unfollow is called.
func (c *shellCommand) start(call worker.ToolCall) (process *jobs.Process, unfollow func()) {
	process, c.started = jobs.NewProcess(c.workspace.outputs), true
	unfollow = process.Follow(call.Output)
	process.Start(c.command, c.sandbox.release)
	return process, unfollow
}

func (c *shellCommand) run(ctx context.Context, call worker.ToolCall) (worker.ToolResult, error) {
	process, unfollow := c.start(call)
	c.workspace.await(ctx, call, process, waiting{limit: c.input.timeout()})
	ended := process.Ended()
	process.Stop()
	unfollow()

	printed := process.Take()
	switch {
	case !ended && ctx.Err() != nil:
		return withNotes(worker.ToolCancelled, printed, "Cancelled."), nil
	case !ended:
		const advice = "If it needs longer, raise timeout_seconds; if it never ends, as a server does, set background."
		notes := c.sandbox.explain(printed, true, true)
		return withNotes(worker.ToolError, printed, slices.Concat([]string{fmt.Sprintf("Stopped after %v.", c.input.timeout())}, notes, []string{advice})...), nil
	}
	exit, err := process.Wait()
	status, notes := describeExit(exit, err)
	return withNotes(status, printed, append(notes, c.sandbox.explain(printed, status != worker.ToolOK, false)...)...), nil
}

// describeExit has nothing to say of a plain success.
func describeExit(exit proc.Exit, err error) (status worker.ToolStatus, notes []string) {
	status = worker.ToolError
	switch {
	case err != nil:
		notes = []string{"Could not run: " + err.Error()}
	case exit.Status != 0:
		notes = []string{fmt.Sprintf("Exit status %d.", exit.Status)}
	default:
		status = worker.ToolOK
	}
	if len(exit.Killed) > 0 {
		slices.Sort(exit.Killed)
		notes = append(notes, "What it left running was killed: "+text.OneLine(strings.Join(slices.Compact(exit.Killed), ", "), 200)+
			". To keep a program running, set background and leave out the &.")
	}
	return status, notes
}

func withNotes(status worker.ToolStatus, printed string, notes ...string) worker.ToolResult {
	if len(notes) > 0 && printed != "" && !strings.HasSuffix(printed, "\n") {
		printed += "\n"
	}
	if len(notes) > 0 {
		printed += "[" + strings.Join(notes, " ") + "]"
	}
	return worker.TextResult(status, text.Valid(printed))
}
