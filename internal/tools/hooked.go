package tools

import (
	"context"
	"errors"
	"strings"

	"github.com/go-json-experiment/json"

	"yoi/internal/tools/hooks"
	"yoi/internal/tools/patch"
	"yoi/llm"
	"yoi/worker"
)

// RunHooks runs those of the user's hooks that match an event.
func (w *Workspace) RunHooks(ctx context.Context, event hooks.Event) (verdict hooks.Verdict) {
	set := w.host.Hooks()
	runner := hooks.Runner{Set: set, Dir: w.cwd, Env: w.config.Environ(), Argv: w.shell().argv}
	if !runner.Matches(event) {
		return verdict
	}
	run := func() (worker.ToolResult, error) {
		verdict = runner.Run(ctx, event)
		return worker.ToolResult{}, nil
	}
	if !event.MayEdit {
		_, _ = run()
	} else if _, err := w.gate.recorder.around(ctx, nil, run); err != nil && ctx.Err() == nil {
		set.Warn("hook_failed", "the "+string(event.Point)+" hooks failed: "+err.Error())
	}
	if verdict.Halted && event.Call != nil {
		set.Warn("hook_stopped", "a hook has stopped the turn: "+verdict.Reason)
		set.Halt()
	}
	return verdict
}

// shownToHooks describes a call to them.
func (t Tool) shownToHooks(call worker.ToolCall) *hooks.Call {
	shown := &hooks.Call{ID: call.ID, Name: call.Name, Input: call.Input, CommonName: t.common.name, CommonArguments: t.common.arguments}
	if t.common.patches {
		shown.Patch = func(input string) (text, dir string) {
			a := argumentsOf(input)
			if a.Command == "" {
				return a.Input, ""
			}
			text, dir, _, _ = patch.FromCommand(a.Command) // any other command has no text
			return text, dir
		}
	}
	return shown
}

// beforeCall runs the PreToolUse hooks, which may refuse a call or change its input.
func (w *Workspace) beforeCall(ctx context.Context, tool Tool, call *worker.ToolCall) (hooks.Verdict, error) {
	if !w.host.Hooks().Has(hooks.PreToolUse) {
		return hooks.Verdict{}, nil
	}
	verdict := w.RunHooks(ctx, hooks.Event{Point: hooks.PreToolUse, Call: tool.shownToHooks(*call)})
	switch {
	case ctx.Err() != nil:
		return verdict, ctx.Err()
	case verdict.Blocked:
		return verdict, denial{errors.New("a hook of the user's denied this: " + verdict.Reason)}
	case verdict.Input == "" || verdict.Input == call.Input:
		return verdict, nil
	}
	var input worker.Arguments
	if err := json.Unmarshal([]byte(verdict.Input), &input); err != nil {
		return verdict, err
	}
	if tool.Adapt != nil {
		tool.Adapt(input)
	}
	encoded, err := json.Marshal(input, json.Deterministic(true))
	call.Input = string(encoded)
	changed := *call
	call.Start = func() { w.host.Starting(changed) }
	return verdict, err
}

// afterCall runs the PostToolUse hooks, and returns what they have to tell the model.
func (w *Workspace) afterCall(ctx context.Context, tool Tool, call worker.ToolCall, action Action, result worker.ToolResult) []string {
	if result.Status != worker.ToolOK || !w.host.Hooks().Has(hooks.PostToolUse) {
		return nil
	}
	output := llm.JoinText(result.Content, "\n")
	response := map[string]any{"success": true, "output": output}
	if _, isCommand := action.Access.(commandAccess); isCommand {
		response["stdout"], response["stderr"] = output, ""
	}
	if result.Diff != nil {
		response["filePath"] = result.Diff.Path
	}
	event := hooks.Event{Point: hooks.PostToolUse, Call: tool.shownToHooks(call), Fields: map[string]any{"tool_response": response}}
	event.MayEdit = action.changes != nil || action.commands
	verdict := w.RunHooks(ctx, event)
	if verdict.Blocked {
		return append(verdict.Context, verdict.Reason)
	}
	return verdict.Context
}

// HookNotes turns what hooks have to tell the model into blocks.
func HookNotes(texts []string) []llm.Block {
	if len(texts) == 0 {
		return nil
	}
	return []llm.Block{llm.Note("A hook of the user's says:\n" + strings.Join(texts, "\n\n"))}
}

// overruled applies a hook's decision to a ruling.
func (r ruling) overruled(by hooks.Verdict, call worker.ToolCall) ruling {
	switch {
	case by.Ask && r.question == nil:
		r.question = &question{Approval: Approval{Title: "Use " + call.Name + ": " + call.Input, Reason: "a hook asks: " + by.Reason}}
	case by.Ask:
		r.question.Reason += "; a hook asks: " + by.Reason
	case by.Allow && r.question != nil && !r.question.forUserOnly:
		r.question = nil
	}
	return r
}
