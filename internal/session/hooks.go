package session

import (
	"context"
	"fmt"
	"os"
	"slices"

	"yoi/internal/history"
	"yoi/internal/protocol"
	"yoi/internal/tools"
	"yoi/internal/tools/hooks"
	"yoi/llm"
)

// maxObjections is how often Stop hooks may keep one turn going.
const maxObjections = 3

// Hooks implements tools.Host. A session without a workspace has none.
func (s *session) Hooks() hooks.Set {
	t := s.turn.Load()
	if t == nil || s.cwd == "" || len(t.prompt.setup.Hooks) == 0 {
		return hooks.Set{}
	}
	set := hooks.Set{Hooks: t.prompt.setup.Hooks, SessionID: s.root().id, Mode: string(s.Mode()), Warn: s.Warn, Halt: t.cancel}
	if a := s.subagent; a != nil {
		set.Agent, set.AgentID, set.Halt = a.agent.Name, s.id, a.parent.cancel
	}
	return set
}

// startHooks runs the SessionStart hooks if they are due, and returns their notes for the model.
func (t *turn) startHooks(ctx context.Context, log *history.Log) []llm.Block {
	if !t.session.Hooks().Has(hooks.SessionStart) {
		return nil
	}
	event := hooks.Event{Point: hooks.SessionStart}
	switch last := log.Last(func(r *history.Record) bool { return r.Start }); {
	case last < 0 && t.session.subagent != nil:
		event.Source = "subagent"
	case last < 0:
		event.Source = "startup"
	case !t.session.hadTurn:
		event.Source = "resume"
	case log.Last(func(r *history.Record) bool { return r.Summary != nil }) > last:
		event.Source = "compact"
	default:
		return nil
	}
	verdict := t.prompt.toolbox.workspace.RunHooks(ctx, event)
	if verdict.Blocked || verdict.Halted {
		t.Warn("hook_message", "a SessionStart hook cannot stop a session, but says: "+verdict.Reason)
	}
	return tools.HookNotes(verdict.Context)
}

// promptHooks runs the UserPromptSubmit hooks on a message, and returns their notes for the model.
func (t *turn) promptHooks(ctx context.Context, message []llm.Block) ([]llm.Block, error) {
	if !t.session.Hooks().Has(hooks.UserPromptSubmit) {
		return nil, nil
	}
	written := llm.JoinText(slices.DeleteFunc(slices.Clone(message), func(b llm.Block) bool { return b.Synthetic || b.File != nil }), "\n")
	verdict := t.prompt.toolbox.workspace.RunHooks(ctx, hooks.Event{Point: hooks.UserPromptSubmit, Fields: map[string]any{"prompt": written}})
	if verdict.Blocked || verdict.Halted {
		return nil, llm.Errorf(protocol.KindBlocked, "a hook has blocked this message, so it was not sent: %s", verdict.Reason)
	}
	return tools.HookNotes(verdict.Context), nil
}

// review runs the Stop hooks on an answer, and reports whether they have sent the model back to work.
func (t *turn) review(ctx context.Context, answer string) (goOn bool, err error) {
	if runner := (hooks.Runner{Set: t.session.Hooks()}); !runner.Matches(hooks.Event{Point: hooks.Stop}) {
		return false, nil
	}
	transcript, err := t.writeTranscript()
	if err != nil {
		t.Warn("hook_failed", "the Stop hooks get no transcript: "+err.Error())
	}
	defer os.Remove(transcript)
	fields := map[string]any{"stop_hook_active": len(t.objectedTo) > 0, "last_assistant_message": answer, "transcript_path": transcript}
	switch verdict := t.prompt.toolbox.workspace.RunHooks(ctx, hooks.Event{Point: hooks.Stop, Fields: fields, MayEdit: true}); {
	case verdict.Halted:
		t.Warn("hook_stopped", "a hook has stopped the turn: "+verdict.Reason)
	case verdict.Blocked && len(t.objectedTo) == maxObjections:
		t.Warn("hook_limit", fmt.Sprintf("Stop hooks have kept the turn going %d times, so it ends although one still says: %s", maxObjections, verdict.Reason))
	case verdict.Blocked:
		t.objectedTo = append(t.objectedTo, answer)
		return true, t.Tell("hook_continued", "a Stop hook keeps the turn going: "+verdict.Reason, tools.HookNotes(append(verdict.Context, verdict.Reason))[0].Text)
	}
	return false, nil
}

// writeTranscript saves what the model sees.
func (t *turn) writeTranscript() (path string, err error) {
	log, err := t.journal.Snapshot()
	if err != nil {
		return "", err
	}
	messages, _, err := log.Context("")
	if err != nil {
		return "", err
	}
	return hooks.WriteTranscript(t.prompt.setup.Tools.OutputDir(), messages)
}
