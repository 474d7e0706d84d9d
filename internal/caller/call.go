package caller

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"yoi/internal/budget"
	"yoi/internal/history"
	"yoi/internal/protocol"
	"yoi/internal/store"
	"yoi/llm"
	"yoi/providers"
	"yoi/worker"
)

// unseenTokensPerSecond is taken for reasoning that a model hides. It is faster than such models write.
const unseenTokensPerSecond = 300

// A paidCall is a worker.Call that is entered in the ledger. One that writes a summary is not shown, and adds no message.
type paidCall struct {
	*providers.Call
	caller            *Caller
	model             *providers.Model
	estimated, tokens int
	maxTokens         int
	charge            store.Charge
	summary           bool
	thinksUnseen      bool
}

// start reserves what a plan may cost, and announces the call.
func (c *Caller) start(ctx context.Context, p *plan, summary bool) (worker.Call, error) {
	if err := cmp.Or(p.overflow(), ctx.Err()); err != nil {
		return nil, err
	}
	name := p.model.Choice().ID
	pc := &paidCall{caller: c, model: p.model, estimated: p.estimated, tokens: p.tokens, summary: summary}
	pc.charge = store.Charge{Session: c.Session, Turn: c.Turn, Model: name}
	c.tally.OutputCapped = false
	if p.model.Billing == llm.BillingMetered {
		waiting := func() {
			c.warn("budget_wait", "other running calls have reserved the rest of the budget, so this call waits for them to end")
		}
		maxTokens, err := budget.Reserve(ctx, c.Ledger, c.Caps(), p.claim(), &pc.charge, waiting)
		if err != nil {
			return nil, err
		}
		if c.tally.OutputCapped = maxTokens < p.claim().MaxTokens || p.claim().MaxTokens == 0 && maxTokens > 0; c.tally.OutputCapped {
			message := fmt.Sprintf("to stay within the budget, %s may write at most %d tokens", name, maxTokens)
			c.Sink.WarnOnce(message, "output_limited", message)
		}
		p.limit(maxTokens)
	}
	var err error
	reasoning, asked := p.model.Capability.Reasoning, cmp.Or(p.fitted.Reasoning, &llm.ReasoningControl{})
	pc.maxTokens = p.fitted.MaxTokens
	pc.thinksUnseen = reasoning.Kind != llm.ReasoningNone && reasoning.Output != llm.OutputFull && asked.Effort != llm.EffortNone
	if pc.Call, err = p.model.NewCall(p.fitted); err != nil {
		pc.charge.Usage, pc.charge.Cost = llm.Usage{}, new(0.0)
		return nil, cmp.Or(c.Ledger.Settle(pc.charge), err)
	}
	if !summary {
		for _, w := range p.warnings {
			c.Sink.WarnOnce(w.Message, w.Code, w.Message)
		}
		c.Sink.Notify(&protocol.CallStart{Model: name})
	}
	return pc, nil
}

// Show implements worker.Call.
func (pc *paidCall) Show(event llm.Event, id string, block *llm.Block) {
	if pc.summary {
		return
	}
	switch e := event.(type) {
	case llm.BlockStart:
		pc.caller.Sink.Notify(&protocol.BlockStart{BlockID: id, Type: block.Type, ToolCallID: block.ToolCallID, Name: block.Name})
	case llm.BlockDelta:
		pc.caller.Sink.Notify(&protocol.BlockDelta{BlockID: id, Type: e.Type, Delta: e.Delta})
	case llm.BlockStop:
		pc.caller.Sink.Notify(&protocol.BlockStop{BlockID: id})
	case llm.BlockAbort:
		pc.caller.Sink.Notify(&protocol.BlockAbort{BlockID: id, Reason: e.Reason})
	}
}

// End implements worker.Call.
func (pc *paidCall) End(reply *worker.Reply) error {
	c := pc.caller
	end := &protocol.CallEnd{Call: pc.account(reply), Quota: reply.Report.Quota}
	c.tally.Calls = append(c.tally.Calls, end.Call)
	c.tally.Sum.Add(end.Usage, end.CostUSD)
	c.spending = c.Log.AddCost(end.Usage, end.CostUSD)
	end.Spending = c.spending
	pc.charge.Usage, pc.charge.Cost, pc.charge.Estimated = end.Usage, end.CostUSD, end.Estimated
	err := cmp.Or(c.Ledger.Settle(pc.charge), c.noteQuota(pc.model, reply))
	if !pc.summary {
		err = cmp.Or(pc.save(reply, end), err)
	}
	if caps := c.Caps(); err == nil && caps.Any() && pc.model.Billing == llm.BillingMetered {
		var spent store.Spent
		spent, err = c.Ledger.Spent(c.Session)
		for _, w := range caps.Warnings(spent, time.Now()) {
			c.Sink.WarnOnce(w.Key, "budget_near", w.Message)
		}
	}
	return err
}

// account counts a call's tokens and cost. Providers bill a call that was cut, but seldom say for what.
func (pc *paidCall) account(reply *worker.Reply) protocol.Call {
	result := protocol.Call{
		Model: pc.charge.Model, ResponseModel: cmp.Or(reply.Report.Model, pc.model.ID), FinishReason: reply.Finish,
		DurationMs: reply.Duration.Milliseconds(), Summary: pc.summary, CostUSD: new(0.0),
	}
	if reply.FirstBlock > 0 {
		result.FirstTokenMs = new(reply.FirstBlock.Milliseconds())
	}
	cut := reply.Finish == llm.FinishError || reply.Finish == llm.FinishCancelled
	refused := reply.Failure != nil && !reply.Failure.Passing() && len(reply.BlockIDs) == 0
	if reply.Report.Usage == nil && cut && (refused || !pc.Accepted()) {
		return result
	}
	usage := *cmp.Or(reply.Report.Usage, &llm.Usage{})
	if result.Estimated = cut || usage.InputTokens <= 0; result.Estimated {
		usage.InputTokens = cmp.Or(max(usage.InputTokens, 0), pc.tokens)
		written := reply.Received
		if pc.thinksUnseen {
			written += int(reply.Duration.Seconds() * unseenTokensPerSecond)
		}
		usage.OutputTokens = max(usage.OutputTokens, min(written, cmp.Or(pc.maxTokens, written)))
	}
	for _, count := range []*int{&usage.InputTokens, &usage.OutputTokens, &usage.CacheReadTokens, &usage.CacheWriteTokens, &usage.ReasoningTokens} {
		*count = min(max(*count, 0), 1<<40) // a garbled count must not refund a budget
	}
	usage.TotalTokens = usage.InputTokens + usage.OutputTokens
	result.Usage, result.CostUSD = usage, pc.model.Cost(reply.Report, usage)
	return result
}

// save stores the reply and ends the call. If the store fails, the call has failed.
func (pc *paidCall) save(reply *worker.Reply, end *protocol.CallEnd) error {
	c := pc.caller
	end.Context = protocol.Context{UsedTokens: pc.tokens, WindowTokens: pc.model.ContextWindow}
	record := history.Record{Turn: c.Turn}
	if reply.Finish != llm.FinishError {
		end.Context.UsedTokens = cmp.Or(end.Usage.TotalTokens, pc.tokens)
		record.Measure = &history.Measure{Model: end.Model, Estimated: pc.estimated, Context: end.Context}
		if !end.Estimated {
			record.Measure.Actual = end.Usage.InputTokens
			pc.suspectTruncation(end.Usage.InputTokens)
		}
		if len(reply.Content) > 0 {
			record.Message = &llm.Message{Role: llm.RoleAssistant, Content: reply.Content, Issuer: end.Model}
		}
	}
	err := c.Log.Commit(end, record)
	if err != nil {
		end.FinishReason = llm.FinishError
		c.Sink.Notify(end)
	}
	return err
}

// suspectTruncation warns of the one sign that whole messages were dropped: a count far below ours.
func (pc *paidCall) suspectTruncation(counted int) {
	if pc.model.Truncates() && pc.tokens > pc.model.ContextWindow/2 && counted < pc.tokens/2 {
		pc.caller.Sink.WarnOnce("truncated "+pc.model.ID, "context_truncated",
			fmt.Sprintf("the model read only %d tokens, so older messages may have been dropped: %v", counted, pc.model.Overflow(pc.tokens)))
	}
}
