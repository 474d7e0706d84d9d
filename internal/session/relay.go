package session

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"yoi/internal/protocol"
	"yoi/llm"
)

// A relay is the Client of a subagent. The real one may know nothing of child sessions, so all that needs an
// answer reaches it under the parent's id.
type relay struct {
	// Client is the parent's.
	Client
	subagent *subagent
	// asking keeps to one question at a time, since they all carry the id of the task call.
	asking sync.Mutex
}

// Notify shows the child's progress as the output of the task call.
func (r *relay) Notify(n protocol.Notification) {
	a := r.subagent
	if start, ok := n.(*protocol.TurnStart); ok {
		start.Parent = &protocol.Parent{SessionID: a.parent.session.id, ToolCallID: a.call.ID}
	}
	if r.Capabilities().Subagents {
		r.Client.Notify(n)
	}
	switch n := n.(type) {
	case *protocol.ToolStart:
		a.call.Output(n.Title + "\n")
	case *protocol.ToolEnd:
		a.edits.add(protocol.DiffsOf(n.Diff, n.Diffs))
	case *protocol.SessionWarning:
		a.parent.journal.WarnOnce(a.parent.id+n.Message, n.Code, "in the subagent "+a.agent.Name+": "+n.Message)
	case *protocol.CallRetry:
		a.call.Output(fmt.Sprintf("%s; trying %s\n", n.Message, n.Model))
	case *protocol.CallStart:
		if n.Model != a.model {
			a.parent.journal.WarnOnce(a.parent.id+n.Model, "agent_fallback", "a subagent has gone from "+a.model+" to the fallback "+n.Model)
		}
	}
}

// edits adds up a subagent's diffs, to one for each file.
type edits struct {
	mu    sync.Mutex
	diffs []llm.Diff
}

func (e *edits) add(diffs []llm.Diff) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, diff := range diffs {
		if i := slices.IndexFunc(e.diffs, func(d llm.Diff) bool { return d.Path == diff.Path }); i >= 0 {
			diff.OldText = e.diffs[i].OldText
			e.diffs[i] = diff
		} else {
			e.diffs = append(e.diffs, diff)
		}
	}
}

// net leaves out a file that it made and then deleted.
func (e *edits) net() []llm.Diff {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(e.diffs), func(d llm.Diff) bool { return d.Deleted && d.OldText == nil })
}

// fromParent returns the parent's ids in place of the child's, and says who really asks.
func (r *relay) fromParent(sessionID, toolCallID string) (string, string, *protocol.Subagent) {
	a := r.subagent
	return a.parent.session.id, a.parent.id, &protocol.Subagent{SessionID: sessionID, Agent: a.agent.Name, ToolCallID: toolCallID}
}

func (r *relay) CallTool(ctx context.Context, p protocol.ToolCallParams) (protocol.ToolCallResult, error) {
	p.SessionID, p.TurnID, p.Subagent = r.fromParent(p.SessionID, p.ToolCallID)
	return r.Client.CallTool(ctx, p)
}

func (r *relay) Approve(ctx context.Context, p protocol.ApproveParams) (protocol.ApproveResult, error) {
	r.asking.Lock()
	defer r.asking.Unlock()
	p.SessionID, p.TurnID, p.Subagent = r.fromParent(p.SessionID, p.ToolCallID)
	p.ToolCallID, p.Title = r.subagent.call.ID, "Subagent "+r.subagent.agent.Name+": "+p.Title
	return r.Client.Approve(ctx, p)
}

func (r *relay) Ask(ctx context.Context, p protocol.AskParams) (protocol.AskResult, error) {
	r.asking.Lock()
	defer r.asking.Unlock()
	p.SessionID, p.TurnID, p.Subagent = r.fromParent(p.SessionID, p.ToolCallID)
	p.ToolCallID, p.Title = r.subagent.call.ID, "The subagent "+r.subagent.agent.Name+" asks"
	return r.Client.Ask(ctx, p)
}
