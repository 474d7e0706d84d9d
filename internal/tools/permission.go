package tools

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"yoi/internal/files"
	"yoi/internal/protocol"
	"yoi/internal/tools/permit"
	"yoi/internal/tools/sandbox"
	"yoi/llm"
	"yoi/worker"
)

// A question is what the user must be asked about a path.
type question struct {
	// reason follows the title, and scope is what an answer for the session covers.
	reason, scope string
}

func deniedByRule(t target) error {
	return denial{fmt.Errorf("the user's deny_paths rule covers %s", t.shown)}
}

func deniedByMode(what string) error {
	return denial{errors.New("the session is read-only, so it cannot " + what)}
}

// mayRead returns nil, nil if reading needs no approval. Folder is what an approval for the session covers.
func (w *Workspace) mayRead(t target, folder string) (*question, error) {
	places, mode := w.places(), w.host.Mode()
	secret := t.is(places.secret)
	open := t.inside || places.rules.Allows(t.Path)
	switch {
	case t.is(places.rules.Denies):
		return nil, deniedByRule(t)
	case mode == protocol.ModeFull, open && !secret, w.offered(t):
		return nil, nil
	case mode == protocol.ModeReadOnly && !open:
		return nil, deniedByMode("read outside the workspace")
	case secret:
		return &question{" (may hold secrets)", "file " + t.Path}, nil
	}
	return &question{" (outside the workspace)", "in " + folder}, nil
}

// offered reports a path that we ourselves told the model to read: saved output, or part of a skill.
func (w *Workspace) offered(t target) bool {
	places := w.places()
	return !t.is(permit.SecretName) && slices.ContainsFunc(append(w.sources().SkillDirs(), places.output), func(dir string) bool {
		return files.Within(dir, t.Path) && !slices.ContainsFunc(places.secrets, func(secret string) bool {
			return files.Within(dir, secret) && files.Within(secret, t.Path)
		})
	})
}

// mayWrite returns nil, nil if writing needs no approval.
func (w *Workspace) mayWrite(t target) (*question, error) {
	places, mode := w.places(), w.host.Mode()
	folder := "in " + filepath.Dir(t.Path)
	switch {
	case t.is(places.rules.Denies):
		return nil, deniedByRule(t)
	case mode == protocol.ModeReadOnly:
		return nil, deniedByMode("change files")
	case mode == protocol.ModeFull:
		return nil, nil
	case t.is(places.secret):
		return &question{" (may hold secrets)", "file " + t.Path}, nil
	case t.is(places.guarded):
		return &question{" (configures git or this server)", "file " + t.Path}, nil
	case places.rules.Allows(t.Path), t.inside && mode == protocol.ModeWorkspace:
		return nil, nil
	case t.inside:
		return &question{"", folder}, nil
	}
	return &question{" (outside the workspace)", folder}, nil
}

// ask puts the question, if there is one, and checks that the path still leads where the user was told.
func (w *Workspace) ask(ctx context.Context, call worker.ToolCall, t target, q *question, diff *llm.Diff) error {
	if q == nil {
		return nil
	}
	title := strings.ToUpper(call.Name[:1]) + call.Name[1:] + " " + t.shown + q.reason
	if err := w.host.Approve(ctx, Approval{Call: call, Title: title, Diff: diff, Grant: call.Name + " " + q.scope}); err != nil {
		return denial{err}
	}
	if now, err := files.Real(t.named); err != nil || now != t.Path {
		return fmt.Errorf("a link in %s changed while the user was asked; try again", t.named)
	}
	return nil
}

// startReading returns once the call may read the target.
func (w *Workspace) startReading(ctx context.Context, call worker.ToolCall, t target, folder string) error {
	q, err := w.mayRead(t, folder)
	if err == nil {
		err = w.ask(ctx, call, t, q, nil)
	}
	if err == nil {
		call.Start()
	}
	return err
}

// permitCommand returns once the command may run, and says whether it is to be sandboxed.
func (w *Workspace) permitCommand(ctx context.Context, call worker.ToolCall, in shellInput, script permit.Script) (sandboxed bool, err error) {
	mode, verdict := w.host.Mode(), w.config.Rules.Command(script)
	if mode == protocol.ModeReadOnly {
		return false, deniedByMode("run commands")
	}
	if verdict == permit.Denied {
		return false, denial{errors.New("the user's deny_commands rule covers this command")}
	}
	for _, argument := range script.Arguments() {
		switch t, err := w.resolve(argument); {
		case err != nil: // not a path
		case t.is(w.places().rules.Denies):
			return false, deniedByRule(t)
		case verdict == permit.Allowed && t.is(w.places().secret):
			verdict = permit.Unmatched
		}
	}

	sandboxed = mode == protocol.ModeWorkspace && !in.Unsandboxed && sandbox.Available()
	title := "Run"
	switch {
	case verdict == permit.Unclear:
		title = "Run (cannot be checked against deny_commands)"
	case verdict == permit.Allowed, mode == protocol.ModeFull, sandboxed:
		return sandboxed, nil
	case mode == protocol.ModeWorkspace:
		title = "Run without a sandbox"
	}
	if lines := strings.Count(strings.TrimSpace(in.Command), "\n") + 1; lines > 1 {
		title += fmt.Sprintf(" (%d lines)", lines)
	}
	approval := Approval{Call: call, Title: title + ": " + in.Command, Grant: fmt.Sprintf("shell sandboxed=%t %s", sandboxed, in.Command)}
	if err := w.host.Approve(ctx, approval); err != nil {
		return false, denial{err}
	}
	return sandboxed, nil
}
