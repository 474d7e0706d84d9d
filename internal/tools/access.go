package tools

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"yoi/internal/files"
	"yoi/internal/protocol"
	"yoi/internal/tools/permit"
	"yoi/internal/tools/sandbox"
	"yoi/worker"
)

func deniedByRule(t target) error {
	return denial{fmt.Errorf("the user's deny_paths rule covers %s", t.shown)}
}

func deniedByMode(what string) error {
	return denial{errors.New("the session is read-only, so it cannot " + what)}
}

// askAboutPath returns a ruling that asks first. The reason follows the path in the title, and the scope is
// what an answer for the whole session covers.
func askAboutPath(call worker.ToolCall, t target, reason, scope string) (ruling, error) {
	return ruling{question: &question{
		title: strings.ToUpper(call.Name[:1]) + call.Name[1:] + " " + t.shown + reason,
		grant: call.Name + " " + scope,
		recheck: func() error {
			if now, err := files.Real(t.named); err != nil || now != t.Path {
				return fmt.Errorf("a link in %s changed while the user was asked; try again", t.named)
			}
			return nil
		},
	}}, nil
}

// readAccess reads a file, or searches a folder.
type readAccess struct {
	target target
	// folder is what an approval for the whole session covers.
	folder string
}

func (a readAccess) judge(g *Gate, mode protocol.PermissionMode, call worker.ToolCall) (ruling, error) {
	t, places := a.target, g.places()
	secret := t.is(places.secret)
	open := t.inside || places.rules.Allows(t.Path)
	switch {
	case t.is(places.rules.Denies):
		return ruling{}, deniedByRule(t)
	case mode == protocol.ModeFull, open && !secret, g.offeredToModel(t):
		return ruling{}, nil
	case mode == protocol.ModeReadOnly && !open:
		return ruling{}, deniedByMode("read outside the workspace")
	case secret:
		return askAboutPath(call, t, " (may hold secrets)", "file "+t.Path)
	}
	return askAboutPath(call, t, " (outside the workspace)", "in "+a.folder)
}

// offeredToModel reports a path that we ourselves told the model to read: saved output, or part of a skill.
func (g *Gate) offeredToModel(t target) bool {
	places := g.places()
	return !t.is(permit.SecretName) && slices.ContainsFunc(append(places.instructions().SkillDirs(), places.output), func(dir string) bool {
		return files.Within(dir, t.Path) && !slices.ContainsFunc(places.secrets, func(secret string) bool {
			return files.Within(dir, secret) && files.Within(secret, t.Path)
		})
	})
}

// writeAccess creates or changes a file.
type writeAccess struct{ target target }

func (a writeAccess) judge(g *Gate, mode protocol.PermissionMode, call worker.ToolCall) (ruling, error) {
	t, places := a.target, g.places()
	folder := "in " + filepath.Dir(t.Path)
	switch {
	case t.is(places.rules.Denies):
		return ruling{}, deniedByRule(t)
	case mode == protocol.ModeReadOnly:
		return ruling{}, deniedByMode("change files")
	case mode == protocol.ModeFull:
		return ruling{}, nil
	case t.is(places.secret):
		return askAboutPath(call, t, " (may hold secrets)", "file "+t.Path)
	case t.is(places.guarded):
		return askAboutPath(call, t, " (configures git or this server)", "file "+t.Path)
	case places.rules.Allows(t.Path), t.inside && mode == protocol.ModeWorkspace:
		return ruling{}, nil
	case t.inside:
		return askAboutPath(call, t, "", folder)
	}
	return askAboutPath(call, t, " (outside the workspace)", folder)
}

// commandAccess runs a shell command.
type commandAccess struct {
	command string
	script  permit.Script
	// unsandboxed says that the model asked to leave the sandbox.
	unsandboxed bool
}

func (a commandAccess) judge(g *Gate, mode protocol.PermissionMode, _ worker.ToolCall) (ruling, error) {
	if mode == protocol.ModeReadOnly {
		return ruling{}, deniedByMode("run commands")
	}
	verdict, err := g.verdict(g.host.Rules(), a.script)
	if err != nil {
		return ruling{}, err
	}
	terms := Terms{Sandboxed: mode == protocol.ModeWorkspace && !a.unsandboxed && sandbox.Available()}
	title := "Run"
	switch {
	case verdict == permit.Unclear:
		title = "Run (cannot be checked against deny_commands)"
	case verdict == permit.Allowed, mode == protocol.ModeFull, terms.Sandboxed:
		return ruling{Terms: terms}, nil
	case mode == protocol.ModeWorkspace:
		title = "Run without a sandbox"
	}
	if lines := strings.Count(strings.TrimSpace(a.command), "\n") + 1; lines > 1 {
		title += fmt.Sprintf(" (%d lines)", lines)
	}
	return ruling{terms, &question{title: title + ": " + a.command, grant: fmt.Sprintf("shell sandboxed=%t %s", terms.Sandboxed, a.command)}}, nil
}

// MCPAccess calls a tool of an MCP server. Both names are the server's own.
type MCPAccess struct{ Server, Tool string }

func (a MCPAccess) judge(_ *Gate, mode protocol.PermissionMode, call worker.ToolCall) (ruling, error) {
	switch mode {
	case protocol.ModeFull:
		return ruling{}, nil
	case protocol.ModeReadOnly:
		return ruling{}, deniedByMode("use MCP tools")
	}
	return ruling{question: &question{title: fmt.Sprintf("Use %s of MCP server %s: %s", a.Tool, a.Server, call.Input), grant: call.Name}}, nil
}
