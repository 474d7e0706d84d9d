package tools

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"yoi/internal/files"
	"yoi/internal/protocol"
	"yoi/internal/text"
	"yoi/internal/tools/egress"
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
func askAboutPath(call worker.ToolCall, t target, reason, scope string, options ...Option) (ruling, error) {
	verb := strings.ToUpper(call.Name[:1]) + call.Name[1:]
	q := &question{
		Approval: Approval{Title: verb + " " + t.shown, Reason: askingMode, Similar: similar(call.Name + " " + scope), Options: options},
		recheck: func() error {
			if now, err := files.Real(t.named); err != nil || now != t.Path {
				return fmt.Errorf("a link in %s changed while the user was asked; try again", t.named)
			}
			return nil
		},
	}
	if reason != "" {
		q.Title, q.Reason = q.Title+" ("+reason+")", t.shown+": "+reason
	}
	return ruling{question: q}, nil
}

// askAboutProtected asks about a file that only the user can open to the model, and only by its own name.
func askAboutProtected(call worker.ToolCall, t target, reason string) (ruling, error) {
	r, err := askAboutPath(call, t, reason, "file "+t.Path)
	r.question.forUserOnly = true
	return r, err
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
	open := t.inside || places.rules.AllowsReading(t.Path)
	switch {
	case t.is(places.rules.Denies):
		return ruling{}, deniedByRule(t)
	case mode == protocol.ModeFull, open && !secret, g.offeredToModel(t):
		return ruling{}, nil
	case mode == protocol.ModeReadOnly && !open:
		return ruling{}, deniedByMode("read outside the workspace")
	case secret:
		return askAboutProtected(call, t, "may hold secrets")
	}
	return askAboutPath(call, t, "outside the workspace", "in "+a.folder, folderOptions(a.folder)...)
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
		return askAboutProtected(call, t, "may hold secrets")
	case t.is(places.guarded):
		return askAboutProtected(call, t, "configures git or this server")
	case places.rules.Allows(t.Path), t.inside && mode == protocol.ModeWorkspace:
		return ruling{}, nil
	case t.inside:
		return askAboutPath(call, t, "", folder, editsOption(places.cwd))
	}
	return askAboutPath(call, t, "outside the workspace", folder)
}

// patchAccess changes several files, under one question.
type patchAccess struct {
	targets []target
	text    string
}

func (a patchAccess) judge(g *Gate, _ protocol.PermissionMode, call worker.ToolCall) (ruling, error) {
	call.Name = "patch" // whether it came as a tool or through the shell
	var questions []*question
	var names []string
	for _, t := range a.targets {
		one, err := g.judge(call, writeAccess{t})
		if err != nil {
			return ruling{}, err
		}
		name := t.shown
		if q := one.question; q != nil {
			questions, name = append(questions, q), strings.TrimPrefix(q.Title, "Patch ")
		}
		names = append(names, name)
	}
	title := "Patch " + strings.Join(names, ", ")
	if len(names) > 1 { // a client that can show only one diff would otherwise show none of it
		title += "\n" + a.text
	}
	return ruling{question: joinQuestions(title, questions)}, nil
}

// commandAccess runs a shell command.
type commandAccess struct {
	command string
	script  permit.Script
	// unsandboxed says that the model asked to leave the sandbox.
	unsandboxed bool
	background  bool
}

func (a commandAccess) judge(g *Gate, mode protocol.PermissionMode, _ worker.ToolCall) (ruling, error) {
	if mode == protocol.ModeReadOnly {
		return ruling{}, deniedByMode("run commands")
	}
	rules := g.currentRules()
	verdict, err := g.verdict(rules, a.script)
	if err != nil {
		return ruling{}, err
	}
	terms := Terms{Sandboxed: mode == protocol.ModeWorkspace && !a.unsandboxed && sandbox.Available()}
	if verdict != permit.Unclear && (verdict == permit.Allowed || mode == protocol.ModeFull || terms.Sandboxed) {
		return ruling{Terms: terms}, nil
	}
	grant := similar(fmt.Sprintf("shell sandboxed=%t %s", terms.Sandboxed, a.command))
	q := Approval{Title: "Run", Reason: askingMode, Similar: grant, Options: prefixOptions(rules.Prefixes(a.script))}
	switch {
	case verdict == permit.Unclear:
		q.Title, q.Reason, q.Options = "Run (cannot be checked against deny_commands)", "only running it would show whether a deny rule applies", nil
	case mode == protocol.ModeWorkspace && a.unsandboxed:
		q.Title, q.Reason = "Run without a sandbox", "the model asked to leave the sandbox"
	case mode == protocol.ModeWorkspace:
		q.Title, q.Reason = "Run without a sandbox", "this system has no sandbox"
	}
	if lines := strings.Count(strings.TrimSpace(a.command), "\n") + 1; lines > 1 {
		q.Title += fmt.Sprintf(" (%d lines)", lines)
	}
	if a.background {
		q.Title += " in the background"
	}
	q.Title += ": " + a.command
	return ruling{terms, &question{Approval: q, forUserOnly: verdict == permit.Unclear || mode == protocol.ModeWorkspace && a.unsandboxed}}, nil
}

// hostAccess connects to a host, for the fetch tool or for a command in the sandbox.
type hostAccess struct {
	host permit.Host
	// by says who wants it.
	by string
}

func (a hostAccess) judge(g *Gate, mode protocol.PermissionMode, _ worker.ToolCall) (ruling, error) {
	if g.currentRules().AllowsHost(a.host) {
		return ruling{}, nil
	}
	name, where := a.host.String(), ""
	if address, literal := a.host.Address(); literal {
		switch permit.ReachOf(address, egress.OwnAddresses()) {
		case permit.Reserved:
			return ruling{}, denial{fmt.Errorf("%s is a reserved address, which only sandbox.allow_hosts in config.toml can allow", name)}
		case permit.Local:
			where = ", a service on this machine,"
		}
	}
	if mode == protocol.ModeFull {
		return ruling{}, nil
	}
	grants := []Grant{{Kind: permit.GrantHost, Rule: name}}
	return ruling{question: &question{Approval: Approval{
		Title: "Connect to " + name + where + " for the rest of the session", Reason: "it is needed by " + text.OneLine(a.by, 200),
		Similar: grants, Lasting: true, Options: []Option{{protocol.OptionHost, "Allow " + name, grants}},
	}}}, nil
}

// openAccess touches nothing, or only what the model has been allowed before, such as a job that it started.
type openAccess struct{}

func (openAccess) judge(*Gate, protocol.PermissionMode, worker.ToolCall) (ruling, error) {
	return ruling{}, nil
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
	return ruling{question: &question{Approval: Approval{
		Title: fmt.Sprintf("Use %s of MCP server %s: %s", a.Tool, a.Server, call.Input), Reason: "MCP servers run outside the sandbox", Similar: similar(call.Name),
	}}}, nil
}
