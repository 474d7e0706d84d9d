package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"yoi/internal/caller"
	"yoi/internal/history"
	"yoi/internal/journal"
	"yoi/internal/protocol"
	"yoi/internal/queue"
	"yoi/internal/store"
	"yoi/llm"
	"yoi/worker"
)

// A turn is one send, from storing the user's message to turn/end. It is the worker's Host.
type turn struct {
	id      string
	session *session
	journal *journal.Journal
	prompt  *prompt
	// retry is set if it goes on from the last turn, and has no message of the user's.
	retry *protocol.RetryParams
	// caller is nil until the prompt's prefix is stored.
	caller *caller.Caller
	// cancel ends it as a client's cancel does.
	cancel context.CancelFunc

	delegated delegated
	// objectedTo has the answers after which a Stop hook kept it going.
	objectedTo []string
}

// Send runs a turn. If ctx has ended already, nothing is stored and no notification is sent.
func (m *Manager) Send(ctx context.Context, p protocol.SendParams) (protocol.SendResult, error) {
	return m.runTurn(ctx, p, nil)
}

func (m *Manager) runTurn(ctx context.Context, p protocol.SendParams, retry *protocol.RetryParams) (protocol.SendResult, error) {
	result := protocol.SendResult{TurnID: cmp.Or(p.TurnID, NewID())}
	if ctx.Err() != nil {
		if s := m.lookup(p.SessionID); s != nil && retry == nil {
			s.unsent.Store(true)
		}
		result.StopReason, result.CostUSD = worker.StopCancelled, new(0.0)
		return result, nil
	}
	s, err := m.hold(p.SessionID)
	if err != nil {
		return result, err
	}
	defer s.journal.ScheduleEviction()
	if retry == nil {
		s.unsent.Store(true) // until the turn starts
	}
	prompt, err := s.newPrompt(result.TurnID)
	if err == nil {
		t := prompt.newTurn()
		t.retry = retry
		result.Outcome, err = t.play(ctx, p)
	}
	return result, err
}

func (p *prompt) newTurn() *turn {
	return &turn{id: p.turnID, session: p.session, journal: p.session.journal, prompt: p}
}

// play runs the turn, whether a client or a parent has sent its message.
func (t *turn) play(ctx context.Context, send protocol.SendParams) (protocol.Outcome, error) {
	s := t.session
	ctx, t.cancel = context.WithCancel(ctx)
	defer t.cancel()
	s.turn.Store(t)
	defer s.turn.Store(nil)
	title, err := t.begin(ctx, send)
	if errors.Is(err, errNotBegun) {
		return protocol.Outcome{StopReason: worker.StopCancelled, CostUSD: new(0.0)}, nil
	} else if err != nil {
		return protocol.Outcome{}, err
	}
	s.hadTurn = true
	queue.Started(ctx)
	return t.end(t.run(ctx, title))
}

// errNotBegun says that a turn was cancelled while its message was being checked, so nothing was stored.
var errNotBegun = errors.New("the turn was cancelled before it began")

// begin stores the user's message, and returns the title that it suggests.
func (t *turn) begin(ctx context.Context, p protocol.SendParams) (string, error) {
	log, err := t.journal.Snapshot()
	if err != nil {
		return "", err
	}
	if t.retry != nil {
		return "", t.beginRetry(ctx, p, log)
	}
	record, content, err := t.prompt.opening(ctx, p, log)
	if err != nil {
		return "", err
	}
	started := t.startHooks(ctx, log)
	notes, err := t.promptHooks(ctx, content)
	if ctx.Err() != nil && len(t.session.Hooks().Hooks) > 0 {
		return "", errNotBegun // a message that no hook has passed must not be sent later
	} else if err != nil {
		return "", err
	}
	record.Message.Content = slices.Concat(record.Message.Content, started, notes)
	return titleOf(content), t.start(log, record, content)
}

// start stores the turn's first record, and sends turn/start.
func (t *turn) start(log *history.Log, record history.Record, said []llm.Block) error {
	// The last turn is still open if the store failed at its end.
	records, err := t.journal.Interruption(log, store.Partial{})
	if err != nil {
		return err
	}
	start := &protocol.TurnStart{Envelope: protocol.Envelope{TurnID: t.id}, Content: protocol.ContentOf(said), Retries: record.Retries}
	t.session.unsent.Store(false) // before the client hears of the turn, and may cancel a send behind it
	if err = t.journal.Commit(start, append(records, record)...); err != nil && t.retry == nil {
		t.session.unsent.Store(true)
	}
	return err
}

func (t *turn) run(ctx context.Context, title string) (result worker.Result, err error) {
	defer worker.Recover(&err)
	if t.session.chosen().Title == "" {
		if err := t.session.setTitle(title); err != nil {
			return result, err
		}
	}
	if t.caller, err = t.prompt.newCaller(ctx, t.journal, t.journal); err != nil {
		return result, err
	}
	if f := t.prompt.format; f != nil && f.Unchecked != "" {
		t.journal.WarnOnce("patterns "+f.Unchecked, "pattern_unchecked", fmt.Sprintf("the server cannot check the answer against the pattern %.300s", f.Unchecked))
	}
	loop := worker.Turn{Host: t, Route: t.caller.Route(), Tools: t.prompt.tools, MaxSteps: t.prompt.settings.MaxSteps, Format: t.prompt.format, Review: t.review}
	loop.Verbatim = t.prompt.responseFormat != nil && t.prompt.responseFormat.Type == llm.FormatGrammar
	return loop.Run(ctx)
}

// end stores how the turn ended and sends turn/end. It sends that even if the store fails.
func (t *turn) end(result worker.Result, err error) (protocol.Outcome, error) {
	var tally caller.Tally
	if t.caller != nil {
		tally = t.caller.Tally()
	}
	// Clients take the last call for the one that answered.
	tally.Calls = slices.Insert(tally.Calls, max(len(tally.Calls)-1, 0), t.delegated.calls...)
	for _, call := range t.delegated.calls {
		tally.Sum.Add(call.Usage, call.CostUSD)
	}
	end := &protocol.TurnEnd{Unsent: t.journal.RefuseSteers(), Outcome: protocol.Outcome{
		StopReason: result.Stop, Text: result.Text, Usage: tally.Sum.Usage, CostUSD: tally.Sum.Cost(), Calls: tally.Calls,
	}}
	if result.Output != "" {
		end.Output = jsontext.Value(result.Output)
	}
	if result.Stop == worker.StopLength && tally.OutputCapped {
		end.StopReason = worker.StopBudget
	}
	fail := func() { end.StopReason, end.Error, end.Output = worker.StopError, protocol.ErrorOf(err), nil }
	if err != nil {
		fail()
	}
	var records []history.Record
	last := history.Record{Turn: t.id, End: &history.End{StopReason: end.StopReason, Error: end.Error, CostUSD: end.CostUSD}}
	if log, logErr := t.journal.Snapshot(); logErr == nil {
		records = log.Unanswered()
		// What a fallback could not take, the session's own model may.
		if tally.LastModel == t.prompt.settings.Model {
			last.Withhold = log.Culprit(err)
		}
	}
	if last.Withhold != "" {
		t.Warn("withheld", "the "+string(last.Withhold)+" that failed this turn will not be sent to a model again, so that later turns can succeed")
	}
	if storeErr := t.journal.Commit(end, append(records, last)...); storeErr != nil {
		err = cmp.Or(err, storeErr)
		fail()
		t.journal.Notify(end)
	}
	return end.Outcome, err
}

// Open implements worker.Host.
func (t *turn) Open(ctx context.Context, model string) (worker.Call, error) {
	return t.caller.Open(ctx, model)
}

// Mend implements worker.Host.
func (t *turn) Mend(ctx context.Context, model string, failure *llm.Error) error {
	return t.caller.Repair(ctx, model, failure)
}

// TakeSteers implements worker.Host.
func (t *turn) TakeSteers() error { return t.journal.CommitSteers() }

// MayEnd implements worker.Host.
func (t *turn) MayEnd() bool { return t.journal.RefuseSteersIfNone() }

// Warn implements worker.Host.
func (t *turn) Warn(code, message string) { t.journal.Warn(code, message) }

// Tell implements worker.Host.
func (t *turn) Tell(code, warning, note string) error {
	return t.journal.Commit(&protocol.SessionWarning{Code: code, Message: warning}, history.Said(t.id, llm.RoleUser, llm.Note(note)))
}

// ToolStart implements worker.Host.
func (t *turn) ToolStart(call worker.ToolCall) { t.session.Starting(call) }

// ToolOutput implements worker.Host.
func (t *turn) ToolOutput(call worker.ToolCall, delta string) {
	t.journal.Notify(&protocol.ToolOutput{ToolCallID: call.ID, Delta: delta})
}

// ToolEnd implements worker.Host.
func (t *turn) ToolEnd(call worker.ToolCall, r worker.ToolResult) error {
	block := llm.Block{Type: llm.BlockToolResult, ToolCallID: call.ID, Content: r.Content, IsError: r.Status != worker.ToolOK, Status: string(r.Status)}
	// A diff is the whole file twice, which for a large one would soon outweigh all the rest of the session.
	const largestKept = 64 << 10
	if d := r.Diff; d != nil && max(len(*cmp.Or(d.OldText, new(""))), len(d.NewText)) <= largestKept {
		block.Diff = d
	}
	end := &protocol.ToolEnd{ToolCallID: call.ID, Status: r.Status, Content: protocol.ContentOf(r.Content), Diff: r.Diff, Diffs: r.Diffs}
	if call.Name == "task" && t.prompt.has("task") {
		end.Spending = new(t.journal.Spending())
	}
	err := t.journal.Commit(end, history.Said(t.id, llm.RoleTool, block))
	if err != nil {
		t.journal.Notify(&protocol.ToolEnd{ToolCallID: call.ID, Status: worker.ToolError, Content: protocol.Content{protocol.TextPart(err.Error())}})
	}
	return err
}
