package acp

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	sdk "github.com/coder/acp-go-sdk"

	"yoi/internal/jsonrpc"
	"yoi/internal/protocol"
	"yoi/llm"
)

// A view is a session as the editor shows it. A session's notifications come one at a time, so it needs no lock.
type view struct {
	conn     *jsonrpc.Conn
	id       sdk.SessionId
	cwd      string
	prompted atomic.Bool
	// tools were announced and have not ended.
	tools []*tool
	// spoke says that the current call has shown some text.
	spoke bool
	// commands are those that the editor was last told of, and context is as of the last call.
	commands []sdk.AvailableCommand
	context  protocol.Context
}

// show opens a session for prompts.
func (s *server) show(state protocol.GetResult) *view {
	v := &view{conn: s.conn, id: sdk.SessionId(state.SessionID), cwd: state.Cwd}
	s.views.Store(state.SessionID, v)
	return v
}

// view returns a session's view. One that is not open can still be configured, and gets a view for that alone.
func (s *server) view(id string) *view {
	if v, open := s.views.Load(id); open {
		return v.(*view)
	}
	return &view{conn: s.conn, id: sdk.SessionId(id)}
}

func (v *view) send(update sdk.SessionUpdate) {
	v.conn.Notify("session/update", standard{sdk.SessionNotification{SessionId: v.id, Update: update}})
}

// note puts the server's own words among the model's, the one place that every editor shows.
func (v *view) note(text string) {
	v.send(sdk.UpdateAgentMessageText("\n\n> **Yoi:** " + strings.Join(strings.Fields(text), " ") + "\n\n"))
}

func (v *view) follow(n protocol.Notification) {
	switch n := n.(type) {
	case *protocol.CallStart:
		v.spoke = false
	case *protocol.BlockStart:
		if n.Type == llm.BlockToolUse {
			v.announceTool(n)
		}
	case *protocol.BlockDelta:
		v.delta(n)
	case *protocol.BlockStop:
		v.describeTool(n)
	case *protocol.ToolStart:
		v.send(sdk.UpdateToolCall(sdk.ToolCallId(n.ToolCallID), sdk.WithUpdateStatus(sdk.ToolCallStatusInProgress)))
	case *protocol.ToolOutput:
		v.toolOutput(n)
	case *protocol.ToolEnd:
		if v.endTool(n); n.Spending != nil {
			v.usage(v.context, *n.Spending)
		}
	case *protocol.PlanUpdated:
		v.plan(n.Steps)
	case *protocol.CallEnd:
		v.usage(n.Context, n.Spending)
	case *protocol.SessionCompacted:
		v.usage(n.Context, n.Spending)
	case *protocol.CallRetry:
		v.abandonTools()
		v.retry(n)
	case *protocol.TurnEnd:
		v.abandonTools()
	case *protocol.SessionWarning:
		v.note(n.Message)
	case *protocol.SessionUpdated:
		if slices.Contains(n.Changed, "title") {
			v.title(n.Title)
		}
		if slices.Contains(n.Changed, "permissionMode") {
			v.send(sdk.SessionUpdate{CurrentModeUpdate: &sdk.SessionCurrentModeUpdate{CurrentModeId: sdk.SessionModeId(n.PermissionMode)}})
		}
	}
}

func (v *view) delta(n *protocol.BlockDelta) {
	switch n.Type {
	case llm.DeltaText:
		v.spoke = true
		v.send(sdk.UpdateAgentMessageText(n.Delta))
	case llm.DeltaThinking:
		v.send(sdk.UpdateAgentThoughtText(n.Delta))
	default:
		v.tool(n.BlockID).input.WriteString(n.Delta)
	}
}

// retry says what became of the failed call's text, since ACP cannot take it off the screen.
func (v *view) retry(n *protocol.CallRetry) {
	text := strings.TrimSuffix(n.Message, ".") + ". "
	if v.spoke {
		text += "The unfinished reply above is discarded. "
	}
	v.spoke = false
	v.note(fmt.Sprintf("%sTrying %s in %.1f s.", text, n.Model, float64(n.DelayMs)/1000))
}

func (v *view) plan(steps []protocol.PlanStep) {
	entries := []sdk.PlanEntry{}
	for _, step := range steps {
		entries = append(entries, sdk.PlanEntry{Content: step.Text, Status: sdk.PlanEntryStatus(step.Status), Priority: sdk.PlanEntryPriorityMedium})
	}
	v.send(sdk.UpdatePlan(entries...))
}

func (v *view) title(title string) {
	v.send(sdk.SessionUpdate{SessionInfoUpdate: &sdk.SessionSessionInfoUpdate{Title: sdk.PatchSet(title)}})
}

// usage leaves out a cost that is not wholly known.
func (v *view) usage(context protocol.Context, spending protocol.Spending) {
	v.context = context
	update := &sdk.SessionUsageUpdate{Used: int64(context.UsedTokens), Size: int64(context.WindowTokens)}
	if spending.UnpricedCalls == 0 {
		update.Cost = &sdk.Cost{Amount: spending.SessionCostUSD, Currency: "USD"}
	}
	v.send(sdk.SessionUpdate{UsageUpdate: update})
}
