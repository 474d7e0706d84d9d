package session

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

// A call is a worker.Call that is paid for. One that writes a summary is not shown, and adds no message.
type call struct {
	*providers.Call
	turn              *turn
	model             *providers.Model
	estimated, tokens int
	maxTokens         int
	charge            store.Charge
	summary           bool
	thinksUnseen      bool
}

// start reserves what a plan may cost, and announces the call.
func (t *turn) start(ctx context.Context, p *plan, summary bool) (worker.Call, error) {
	if err := cmp.Or(p.overflow(), ctx.Err()); err != nil {
		return nil, err
	}
	name := p.model.Choice().ID
	c := &call{turn: t, model: p.model, estimated: p.estimated, tokens: p.tokens, summary: summary}
	c.charge = store.Charge{Session: t.uuid, Turn: t.id, Model: name}
	t.capped = false
	if p.model.Billing == llm.BillingMetered {
		waiting := func() {
			t.Warn("budget_wait", "running calls hold what is left of the budget, so this one waits for them")
		}
		maxTokens, err := budget.Reserve(ctx, t.disk, t.caps(), p.claim(), &c.charge, waiting)
		if err != nil {
			return nil, err
		}
		if t.capped = maxTokens < p.claim().MaxTokens || p.claim().MaxTokens == 0 && maxTokens > 0; t.capped {
			message := fmt.Sprintf("under the budget, %s may write %d tokens", name, maxTokens)
			t.warnOnce(message, "output_limited", message)
		}
		p.limit(maxTokens)
	}
	var err error
	reasoning, asked := p.model.Capability.Reasoning, cmp.Or(p.fitted.Reasoning, &llm.ReasoningControl{})
	c.maxTokens = p.fitted.MaxTokens
	c.thinksUnseen = reasoning.Kind != llm.ReasoningNone && reasoning.Output != llm.OutputFull && asked.Effort != llm.EffortNone
	if c.Call, err = p.model.NewCall(p.fitted); err != nil {
		c.charge.Usage, c.charge.Cost = llm.Usage{}, new(0.0)
		return nil, cmp.Or(t.disk.Settle(c.charge), err)
	}
	if !summary {
		for _, w := range p.warnings {
			t.warnOnce(w.Message, w.Code, w.Message)
		}
		t.emit(&protocol.CallStart{Model: name})
	}
	return c, nil
}

// Show implements worker.Call.
func (c *call) Show(event llm.Event, id string, block *llm.Block) {
	if c.summary {
		return
	}
	switch e := event.(type) {
	case llm.BlockStart:
		c.turn.emit(&protocol.BlockStart{BlockID: id, Type: block.Type, ToolCallID: block.ToolCallID, Name: block.Name})
	case llm.BlockDelta:
		c.turn.emit(&protocol.BlockDelta{BlockID: id, Type: e.Type, Delta: e.Delta})
	case llm.BlockStop:
		c.turn.emit(&protocol.BlockStop{BlockID: id})
	case llm.BlockAbort:
		c.turn.emit(&protocol.BlockAbort{BlockID: id, Reason: e.Reason})
	}
}

// End implements worker.Call.
func (c *call) End(reply *worker.Reply) error {
	t := c.turn
	end := &protocol.CallEnd{Call: c.account(reply), Quota: reply.Report.Quota}
	t.calls = append(t.calls, end.Call)
	t.sum.Add(end.Usage, end.CostUSD)
	t.update(func() {
		t.spent.Add(end.Usage, end.CostUSD)
		end.Spending = t.spent.Spending
	})
	c.charge.Usage, c.charge.Cost, c.charge.Estimated = end.Usage, end.CostUSD, end.Estimated
	err := cmp.Or(t.disk.Settle(c.charge), t.noteQuota(c.model, reply))
	if !c.summary {
		err = cmp.Or(c.save(reply, end), err)
	}
	if caps := t.caps(); err == nil && caps.Any() && c.model.Billing == llm.BillingMetered {
		var spent store.Spent
		spent, err = t.disk.Spent(t.uuid)
		for _, w := range caps.Warnings(spent, time.Now()) {
			t.warnOnce(w.Key, "budget_near", w.Message)
		}
	}
	return err
}

// account counts a call's tokens and cost. Providers bill a call that was cut, but seldom say for what.
func (c *call) account(reply *worker.Reply) protocol.Call {
	result := protocol.Call{
		Model: c.charge.Model, ResponseModel: cmp.Or(reply.Report.Model, c.model.ID), FinishReason: reply.Finish,
		DurationMs: reply.Duration.Milliseconds(), Summary: c.summary, CostUSD: new(0.0),
	}
	if reply.FirstBlock > 0 {
		result.FirstTokenMs = new(reply.FirstBlock.Milliseconds())
	}
	cut := reply.Finish == llm.FinishError || reply.Finish == llm.FinishCancelled
	refused := reply.Failure != nil && !reply.Failure.Passing() && len(reply.BlockIDs) == 0
	if reply.Report.Usage == nil && cut && (refused || !c.Accepted()) {
		return result
	}
	usage := *cmp.Or(reply.Report.Usage, &llm.Usage{})
	if result.Estimated = cut || usage.InputTokens <= 0; result.Estimated {
		usage.InputTokens = cmp.Or(max(usage.InputTokens, 0), c.tokens)
		written := reply.Received
		if c.thinksUnseen {
			written += int(reply.Duration.Seconds() * unseenTokensPerSecond)
		}
		usage.OutputTokens = max(usage.OutputTokens, min(written, cmp.Or(c.maxTokens, written)))
	}
	for _, count := range []*int{&usage.InputTokens, &usage.OutputTokens, &usage.CacheReadTokens, &usage.CacheWriteTokens, &usage.ReasoningTokens} {
		*count = min(max(*count, 0), 1<<40) // a garbled count must not refund a budget
	}
	usage.TotalTokens = usage.InputTokens + usage.OutputTokens
	result.Usage, result.CostUSD = usage, c.model.Cost(reply.Report, usage)
	return result
}

// save stores the reply and ends the call. If the store fails, the call has failed.
func (c *call) save(reply *worker.Reply, end *protocol.CallEnd) error {
	t := c.turn
	end.Context = protocol.Context{UsedTokens: c.tokens, WindowTokens: c.model.ContextWindow}
	record := history.Record{Turn: t.id}
	if reply.Finish != llm.FinishError {
		end.Context.UsedTokens = cmp.Or(end.Usage.TotalTokens, c.tokens)
		record.Measure = &history.Measure{Model: end.Model, Estimated: c.estimated, Context: end.Context}
		if !end.Estimated {
			record.Measure.Actual = end.Usage.InputTokens
			c.suspectTruncation(end.Usage.InputTokens)
		}
		if len(reply.Content) > 0 {
			record.Message = &llm.Message{Role: llm.RoleAssistant, Content: reply.Content, Issuer: end.Model}
		}
	}
	err := t.commit(end, record)
	if err != nil {
		end.FinishReason = llm.FinishError
		t.emit(end)
	}
	return err
}

// suspectTruncation warns of the one sign that whole messages were dropped: a count far below ours.
func (c *call) suspectTruncation(counted int) {
	if c.model.Truncates() && c.tokens > c.model.ContextWindow/2 && counted < c.tokens/2 {
		c.turn.warnOnce("truncated "+c.model.ID, "context_truncated",
			fmt.Sprintf("the model read only %d tokens, so older messages may have been dropped: %v", counted, c.model.Overflow(c.tokens)))
	}
}
