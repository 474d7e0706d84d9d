package session

import (
	"cmp"
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"yoi/internal/config"
	"yoi/internal/history"
	"yoi/internal/protocol"
	"yoi/internal/store"
	"yoi/internal/strictjson"
	"yoi/internal/tools"
	"yoi/llm"
	"yoi/worker"
)

// A turn is the worker.Host of one send. A preview and a compaction use one too, for its way to the models.
type turn struct {
	*session
	id     string
	setup  *config.Setup
	chosen protocol.Settings
	box    *toolbox
	// quiet keeps a preview from warning.
	quiet bool

	// base is every request of the turn, less its messages.
	base        llm.Request
	offered     []worker.Tool
	format      *worker.Format
	asked       string
	needsVision bool

	calls []protocol.Call
	sum   store.Sum
	// opened is the model that was last tried.
	opened string
	// capped says that the last call's output limit was lowered for a budget.
	capped bool
	// cramped says that compaction has not made enough room, so it now waits until a call would not fit at all.
	cramped bool
}

func (s *session) newTurn(id string) (*turn, error) {
	setup, err := s.config.Current()
	if err != nil {
		return nil, err
	}
	chosen := inForce(s.currentSettings(), s.cwd, setup)
	return &turn{
		session: s, id: id, setup: setup, chosen: chosen, box: s.tools(setup),
		base: llm.Request{Session: s.uuid, MaxTokens: chosen.MaxTokens, Temperature: chosen.Temperature, Reasoning: chosen.Reasoning},
	}, nil
}

func (t *turn) setFormat(f *protocol.ResponseFormat) (err error) {
	if f == nil {
		return nil
	}
	err = cmp.Or(strictjson.OneOf("type", f.Type, llm.FormatJSONObject, llm.FormatJSONSchema, llm.FormatGrammar),
		require((f.Schema != "") == (f.Type == llm.FormatJSONSchema), "schema", "goes with json_schema, and only with that"),
		require((f.Grammar != "") == (f.Type == llm.FormatGrammar), "grammar", "goes with the type grammar, and only with that"))
	if err != nil {
		return err
	}
	t.base.Format = &llm.ResponseFormat{Type: f.Type, Schema: string(f.Schema), Grammar: f.Grammar}
	t.format, err = worker.NewFormat(t.base.Format)
	return strictjson.Under(err, "schema")
}

// Send runs a turn. If ctx has ended already, nothing is stored or told.
func (m *Manager) Send(ctx context.Context, p protocol.SendParams) (protocol.SendResult, error) {
	result := protocol.SendResult{TurnID: cmp.Or(p.TurnID, NewID())}
	if ctx.Err() != nil {
		result.StopReason, result.CostUSD = worker.StopCancelled, new(0.0)
		return result, nil
	}
	s, err := m.take(p.SessionID)
	if err != nil {
		return result, err
	}
	defer s.rest()
	t, err := s.newTurn(result.TurnID)
	if err != nil {
		return result, err
	}
	title, err := t.begin(ctx, p)
	if err != nil {
		return result, err
	}
	announceStart(ctx)
	result.Outcome, err = t.end(t.play(ctx, title))
	return result, err
}

// begin stores the user's message, and returns the title that it suggests.
func (t *turn) begin(ctx context.Context, p protocol.SendParams) (string, error) {
	log, err := t.snapshot()
	if err != nil {
		return "", err
	}
	record, content, err := t.opening(ctx, p, log)
	if err != nil {
		return "", err
	}
	// The last turn is still open if the store failed at its end.
	records, err := t.interruption(log, nil)
	if err != nil {
		return "", err
	}
	start := &protocol.TurnStart{Envelope: protocol.Envelope{TurnID: t.id}, Content: protocol.ContentOf(content)}
	return titleOf(content), t.commit(start, append(records, record)...)
}

func (t *turn) play(ctx context.Context, title string) (result worker.Result, err error) {
	defer worker.Recover(&err)
	if t.currentSettings().Title == "" {
		if _, err := t.change(t.setup, protocol.Settings{Title: title}, []string{"title"}); err != nil {
			return result, err
		}
	}
	if err := t.commitPrefix(ctx); err != nil {
		return result, err
	}
	run := worker.Turn{Host: t, Route: t.route(), Tools: t.offered, MaxSteps: t.chosen.MaxSteps, Format: t.format}
	return run.Run(ctx)
}

func (t *turn) commitPrefix(ctx context.Context) error {
	log, err := t.snapshot()
	if err != nil {
		return err
	}
	if records := t.settlePrefix(ctx, log); records != nil {
		return t.commit(nil, records...)
	}
	return nil
}

// end stores and tells how the turn ended. It tells it even if the store fails.
func (t *turn) end(result worker.Result, err error) (protocol.Outcome, error) {
	end := &protocol.TurnEnd{Outcome: protocol.Outcome{
		StopReason: result.Stop, Text: result.Text, Usage: t.sum.Usage, CostUSD: t.sum.Cost(), Calls: t.calls,
	}}
	if result.Output != "" {
		end.Output = jsontext.Value(result.Output)
	}
	if result.Stop == worker.StopLength && t.capped {
		end.StopReason = worker.StopBudget
	}
	fail := func() { end.StopReason, end.Error, end.Output = worker.StopError, protocol.ErrorOf(err), nil }
	if err != nil {
		fail()
	}
	var records []history.Record
	var withhold history.Withheld
	t.update(func() {
		if t.live.closed = true; t.log != nil {
			records, withhold = t.log.Unanswered(), t.log.Culprit(err)
		}
		for _, steer := range t.live.steers {
			end.Unsent = append(end.Unsent, protocol.ContentOf(steer))
		}
	})
	if t.opened != t.chosen.Model {
		withhold = "" // what a fallback could not take, the session's own model may
	}
	if withhold != "" {
		t.Warn("withheld", "the "+string(withhold)+" that failed this turn will not be sent to a model again, so that later turns can succeed")
	}
	records = append(records, history.Record{
		Turn: t.id, End: &history.End{StopReason: end.StopReason, Error: end.Error, CostUSD: end.CostUSD},
		Withhold: withhold,
	})
	if storeErr := t.commit(end, records...); storeErr != nil {
		err = cmp.Or(err, storeErr)
		fail()
		t.emit(end)
	}
	return end.Outcome, err
}

// Tell implements worker.Host.
func (t *turn) Tell(code, warning, note string) error {
	return t.commit(&protocol.SessionWarning{Code: code, Message: warning}, history.Said(t.id, llm.RoleUser, llm.Note(note)))
}

// ToolStart implements worker.Host.
func (t *turn) ToolStart(call worker.ToolCall) {
	input := protocol.Object(call.Input)
	t.emit(&protocol.ToolStart{ToolCallID: call.ID, Name: call.Name, Input: input, Title: tools.Describe(call.Name, call.Input).Title})
}

// ToolOutput implements worker.Host.
func (t *turn) ToolOutput(call worker.ToolCall, delta string) {
	t.emit(&protocol.ToolOutput{ToolCallID: call.ID, Delta: delta})
}

// ToolEnd implements worker.Host.
func (t *turn) ToolEnd(call worker.ToolCall, r worker.ToolResult) error {
	block := llm.Block{Type: llm.BlockToolResult, ToolCallID: call.ID, Content: r.Content, IsError: r.Status != worker.ToolOK, Status: string(r.Status)}
	// A diff is the whole file twice, which for a large one would soon outweigh all the rest of the session.
	const largestKept = 64 << 10
	if d := r.Diff; d != nil && max(len(*cmp.Or(d.OldText, new(""))), len(d.NewText)) <= largestKept {
		block.Diff = d
	}
	end := &protocol.ToolEnd{ToolCallID: call.ID, Status: r.Status, Content: protocol.ContentOf(r.Content), Diff: r.Diff}
	err := t.commit(end, history.Said(t.id, llm.RoleTool, block))
	if err != nil {
		t.emit(&protocol.ToolEnd{ToolCallID: call.ID, Status: worker.ToolError, Content: protocol.Content{protocol.TextPart(err.Error())}})
	}
	return err
}
