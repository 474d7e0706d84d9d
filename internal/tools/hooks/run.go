package hooks

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"yoi/internal/text"
	"yoi/internal/tools/proc"
)

// maxOutputBytes bounds what is kept of each of a hook's two streams. An updated input may hold a whole file.
const maxOutputBytes = 16 << 20

// mainAgent is what a match calls a session that is not a subagent.
const mainAgent = "main"

// An Event is one occasion to run hooks.
type Event struct {
	Point Point
	// Fields go into each hook's input, beside those that every event has.
	Fields map[string]any
	// Source is why a session starts.
	Source string
	// Call is set for the two points of a tool call.
	Call *Call
	// MayEdit says that what its hooks do to the workspace is recorded, so that it can be undone.
	MayEdit bool
}

// A Runner runs the hooks of a Set in a workspace.
type Runner struct {
	Set Set
	Dir string
	Env []string
	// Argv returns the arguments with which the shell runs a command.
	Argv func(command string) []string
}

// Matches reports whether Run would run any hook.
func (r Runner) Matches(event Event) bool {
	return slices.ContainsFunc(r.Set.Hooks, func(hook Hook) bool { return len(r.inputs(hook, event)) > 0 })
}

// Run runs the hooks that match, in the order of the configuration, until one blocks. A hook that fails is
// reported and otherwise ignored.
func (r Runner) Run(ctx context.Context, event Event) (verdict Verdict) {
	allowedFiles := map[int]bool{}
	for _, hook := range r.Set.Hooks {
		for _, input := range r.inputs(hook, event) {
			said, err := r.run(ctx, hook, input.fields)
			if ctx.Err() != nil {
				return verdict
			}
			if err != nil {
				r.Set.Warn("hook_failed", fmt.Sprintf("the %s hook %q failed, and the turn goes on without it: %v", hook.Event, text.OneLine(hook.Command, 80), err))
				continue
			}
			if said.message != "" {
				r.Set.Warn("hook_message", said.message)
			}
			if event.Point == PreToolUse && !said.Blocked && input.differsFrom(said.updatedInput) {
				if verdict.Input, err = event.Call.update(input, said.updatedInput); err != nil {
					said.Blocked, said.Reason = true, err.Error()
				}
				clear(allowedFiles)
			}
			if said.Allow && input.file > 0 { // a patch is allowed only when each of its files is
				allowedFiles[input.file] = true
				said.Allow = len(allowedFiles) == input.files
			}
			if verdict.add(said.Verdict); verdict.Blocked || verdict.Halted {
				return verdict
			}
		}
	}
	return verdict
}

// An input is what one run of a hook is given.
type input struct {
	fields map[string]any
	// file says which of a patch's files it shows, counting from 1. It is 0 for a whole call.
	file, files int
}

// inputs has one item for each time that a hook is to run for an event.
func (r Runner) inputs(hook Hook, event Event) (inputs []input) {
	if hook.Event != event.Point {
		return nil
	}
	modes := map[string]string{"read_only": "plan", "ask": "default", "workspace": "acceptEdits", "full": "bypassPermissions"}
	common := map[string]any{
		"session_id": r.Set.SessionID, "cwd": r.Dir, "hook_event_name": event.Point, "transcript_path": "", "permission_mode": modes[r.Set.Mode],
	}
	if r.Set.Agent != "" {
		common["agent_type"], common["agent_id"] = r.Set.Agent, r.Set.AgentID
	}
	maps.Copy(common, event.Fields)
	if event.Call == nil {
		names := []string{cmp.Or(r.Set.Agent, mainAgent)}
		if event.Source != "" {
			names, common["source"] = append(names, event.Source), event.Source
		}
		if _, ok := hook.matching(names); ok {
			return []input{{fields: common}}
		}
		return nil
	}
	views := event.Call.views(r.Dir)
	for i, view := range views {
		if name, ok := hook.matching(view.names); ok {
			fields := maps.Clone(common)
			fields["tool_name"], fields["tool_input"], fields["tool_use_id"] = name, view.input, event.Call.ID
			inputs = append(inputs, input{fields, i, len(views) - 1})
		}
	}
	return inputs
}

func (r Runner) run(ctx context.Context, hook Hook, fields map[string]any) (answer, error) {
	stdin, err := json.Marshal(fields, json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	if err != nil {
		return answer{}, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, hook.timeout(), fmt.Errorf("it did not end within %v; raise its timeout_seconds if it needs longer", hook.timeout()))
	defer cancel()
	var stdout, stderr bounded
	exit, err := proc.Run(ctx, proc.Command{
		Argv: r.Argv(hook.Command), Dir: r.Dir, Env: append(slices.Clip(r.Env), "PWD="+r.Dir, "YOI_PROJECT_DIR="+r.Dir, "CLAUDE_PROJECT_DIR="+r.Dir),
		Stdin: bytes.NewReader(append(stdin, '\n')), Stdout: &stdout, Stderr: &stderr,
	})
	switch said := stderr.text(); {
	case err != nil:
		return answer{}, err
	case exit.Status == 2:
		return answer{Verdict: Verdict{Blocked: true, Reason: clip(said)}}, nil
	case exit.Status != 0:
		return answer{}, fmt.Errorf("exit status %d; it printed: %s", exit.Status, cmp.Or(text.Tail(said, 500), "nothing"))
	}
	return parseAnswer(hook.Event, stdout.text())
}

// bounded keeps the start of a stream, and drops the rest so that its writer can finish.
type bounded struct{ data []byte }

func (b *bounded) Write(p []byte) (int, error) {
	b.data = append(b.data, p[:min(len(p), maxOutputBytes-len(b.data))]...)
	return len(p), nil
}

func (b *bounded) text() string {
	decoded, _ := text.Decode(b.data)
	return strings.TrimSpace(text.Valid(decoded))
}
