package session

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/google/uuid"

	"yoi/internal/instructions"
	"yoi/internal/protocol"
	"yoi/internal/store"
	"yoi/internal/strictjson"
	"yoi/internal/text"
	"yoi/llm"
	"yoi/worker"
)

// subagentPrompt follows the parent's system prompt.
const subagentPrompt = "You are a subagent: another agent has given you one piece of work. It sees only your last message, so make that a complete, brief report. " +
	"Other agents may be working in the same folder, so change only what you were asked to."

// A subagent is what makes a session the child of a turn. It lasts as long as its one turn.
type subagent struct {
	parent *turn
	agent  instructions.Agent
	model  string
	// call is the parent's task call.
	call  worker.ToolCall
	edits edits
}

// delegated is what one turn's subagents have done.
type delegated struct {
	mu      sync.Mutex
	started int
	calls   []protocol.Call
}

// admit counts a subagent, unless the turn has had all that it may.
func (d *delegated) admit(limit int) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.started++
	return d.started <= limit
}

func (d *delegated) add(id string, calls []protocol.Call) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, call := range calls {
		call.SubagentID = id
		d.calls = append(d.calls, call)
	}
}

// root returns the session whose rights, caps and undo apply: the parent of a running subagent, and otherwise itself.
func (s *session) root() *session {
	if s.subagent != nil {
		return s.subagent.parent.session
	}
	return s
}

func errSubagent(id string) error {
	return strictjson.Mistakef("sessionId", "%q is a subagent's, which can only be read, cancelled or forked; it is deleted with its parent", id)
}

// Delegate implements tools.Host. The child's turn is an ordinary one, under the parent's configuration.
func (s *session) Delegate(ctx context.Context, call worker.ToolCall, agent instructions.Agent, task string) (worker.ToolResult, error) {
	parent := s.turn.Load()
	model, err := parent.modelFor(ctx, agent)
	if err != nil {
		parent.warnOfFailure(ctx, agent, err)
		return worker.ToolResult{}, err
	}
	if limit := parent.prompt.setup.Agents.MaxPerTurn; !parent.delegated.admit(limit) {
		s.journal.WarnOnce("agents "+parent.id, "agent_limit", fmt.Sprintf("the model asked for more than %d subagents in one turn, which is the limit of agents.max_per_turn", limit))
		return worker.TextResult(worker.ToolDenied, fmt.Sprintf("Not started: a turn may have %d subagents. Do the rest yourself.", limit)), nil
	}
	child := &subagent{parent: parent, agent: agent, model: model, call: call}
	p, err := parent.spawn(child, task)
	if err != nil {
		return worker.ToolResult{}, err
	}
	defer parent.dismiss(p.session)
	t := p.newTurn()
	outcome, err := t.play(ctx, protocol.SendParams{Content: protocol.Content{protocol.TextPart(task)}})
	parent.delegated.add(p.session.id, outcome.Calls)

	// The report may be in an answer that a Stop hook objected to, and not in the last.
	answer := joinSections(append(t.objectedTo, outcome.Text)...)
	result := worker.ToolResult{Status: worker.ToolError, Content: p.toolbox.workspace.Report(answer), Diffs: child.edits.net()}
	ending := fmt.Sprintf("[The subagent did not finish: it stopped with %s.]", outcome.StopReason)
	switch {
	case err != nil:
		parent.warnOfFailure(ctx, agent, err)
		ending = "[The subagent failed: " + text.Head(err.Error(), 2000) + "]"
	case outcome.StopReason == worker.StopCancelled:
		result.Status, ending = worker.ToolCancelled, "[The user cancelled the subagent.]"
	case outcome.StopReason == worker.StopDone && strings.TrimSpace(answer) == "":
		ending = "[The subagent gave no answer.]"
	case outcome.StopReason == worker.StopDone:
		result.Status = worker.ToolOK
		return result, nil
	}
	result.Content = append(result.Content, llm.Note(ending))
	return result, nil
}

// warnOfFailure tells the user, because the parent may now do the work itself, on a dearer model.
func (t *turn) warnOfFailure(ctx context.Context, agent instructions.Agent, err error) {
	if message := "the subagent " + agent.Name + " failed: " + text.Head(err.Error(), 2000); ctx.Err() == nil {
		t.journal.WarnOnce(t.id+message, "agent_failed", message)
	}
}

// spawn stores and holds a child session, and returns the prompt for its turn.
func (t *turn) spawn(a *subagent, task string) (*prompt, error) {
	s, kit, settings := t.session, t.prompt.kit.narrowed(a.agent), t.prompt.settings
	if !s.client.Capabilities().Subagents {
		kit.client = nil // such a client would be asked to run a call whose start it was never sent
	}
	if unknown := t.prompt.kit.unknownNames(a.agent); len(unknown) > 0 {
		message := fmt.Sprintf("%s names tools that this session does not have: %.500s", a.agent.Path, strings.Join(unknown, ", "))
		t.journal.WarnOnce(message, "agent_tools_unknown", message)
	}
	if a.model != settings.Model {
		// A cheap model's outage must not lead to the parent's paid fallback, and the rest was chosen for another model.
		settings.Fallback, settings.Reasoning, settings.Temperature = []string{}, nil, nil
	}
	settings.Model, settings.Title = a.model, text.OneLine(a.agent.Name+": "+task, 60)
	settings.System = joinSections(settings.System, subagentPrompt, a.agent.Prompt)
	settings.MaxSteps = min(settings.MaxSteps, cmp.Or(a.agent.MaxSteps, settings.MaxSteps))
	settings.BuiltinTools, settings.Tools, settings.MCPServers = append([]string{}, kit.builtin...), kit.client, nil

	stored := &store.Session{ID: NewID(), UUID: uuid.NewString(), Cwd: s.cwd, Settings: settings, ParentID: s.id}
	if err := s.manager.add(stored, nil, s.store == s.manager.memory, a); err != nil {
		return nil, err
	}
	child := s.manager.lookup(stored.ID)
	box := &toolbox{workspace: t.prompt.toolbox.workspace.ForSubagent(child)}
	return &prompt{session: child, turnID: NewID(), setup: t.prompt.setup, settings: settings, toolbox: box, kit: &kit}, nil
}

// dismiss lets go of a child that has ended. That of an ephemeral session is forgotten.
func (t *turn) dismiss(child *session) {
	m := child.manager
	free := child.store.Unlock
	if child.store == m.memory {
		free = child.store.Hide // which is swept with the parent
	}
	// If that fails, the child only stays locked until this process ends.
	_ = m.release(child, func(key int64) error { _ = free(key); return nil })
	if !m.client.Capabilities().Subagents {
		m.sequences.Delete(child.id) // the client has seen none of its numbers
	}
}
