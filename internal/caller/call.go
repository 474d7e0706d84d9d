package caller

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"sync/atomic"
	"time"

	"yoi/internal/budget"
	"yoi/internal/history"
	"yoi/internal/protocol"
	"yoi/internal/quota"
	"yoi/internal/store"
	"yoi/llm"
	"yoi/providers"
	"yoi/worker"
)

// A paidCall is a worker.Call that is entered in the ledger. One that writes a summary is not shown, and adds no message.
type paidCall struct {
	*providers.Call
	caller            *Caller
	model             *providers.Model
	estimated, tokens int
	maxTokens         int
	summary           bool
	thinksUnseen      bool

	admission *admission
	// answered says that the first event has come, and served that the first block has.
	answered, served bool
	// standing is the plan's, by the reply's own word.
	standing quota.Standing
	quotaErr error
	charge   store.Charge
	// reservation is nil for a flat-rate model.
	reservation *budget.Reservation
	// outgrewShare says that a limit which was lowered for other calls' sake cut the reply.
	outgrewShare bool
	// shows is odd while the client is being sent an event. showsSeen is its value at the last call of alive.
	shows     atomic.Int64
	showsSeen int64
}

// start waits for a plan's turn, reserves what it may cost, and announces the call.
func (c *Caller) start(ctx context.Context, p *plan, summary bool) (worker.Call, error) {
	if err := cmp.Or(p.overflow(), ctx.Err()); err != nil {
		return nil, err
	}
	name := p.model.Choice().ID
	pc := &paidCall{caller: c, model: p.model, estimated: p.estimated, tokens: p.tokens, summary: summary}
	// A call that waits for the provider holds no money yet, which a crash would turn into a cost.
	var err error
	if pc.admission, err = c.admit(ctx, p.model); err != nil {
		return nil, err
	}
	pc.charge = c.Payer
	pc.charge.Pool, pc.charge.Model, pc.charge.Refused = c.Limits().Caps.Pool, name, true
	c.tally.OutputCapped = false
	if p.model.Billing == llm.BillingMetered {
		err = pc.reserve(ctx, p)
	}
	if err == nil {
		pc.Call, err = p.newCall()
	}
	if err != nil {
		pc.settle()
		return nil, err
	}
	pc.Join(&c.turnState)
	reasoning, asked := p.model.Capability.Reasoning, cmp.Or(p.fitted.Reasoning, &llm.ReasoningControl{})
	pc.maxTokens = p.fitted.MaxTokens
	pc.thinksUnseen = reasoning.Kind != llm.ReasoningNone && reasoning.Output != llm.OutputFull && asked.Effort != llm.EffortNone
	if !summary {
		for _, w := range p.warnings {
			c.Sink.WarnOnce(w.Message, w.Code, w.Message)
		}
		c.Sink.Notify(&protocol.CallStart{Model: name})
	}
	return pc, nil
}

// reserve gets the call's money, and gives the plan the output limit that goes with it.
func (pc *paidCall) reserve(ctx context.Context, p *plan) (err error) {
	c, claim := pc.caller, p.claim()
	claim.Whole = c.needsWholeLimit || pc.summary
	pc.reservation, err = c.Shared.bank.Reserve(ctx, budget.Request{
		Claim: claim, Charge: pc.charge, Alive: pc.alive,
		Caps: func() budget.Caps { return c.Limits().Caps },
		Waiting: func() {
			c.warn("budget_wait", "other running calls have reserved the rest of the budget, so this call waits for them to end")
		},
	})
	if err != nil {
		return err
	}
	maxTokens := pc.reservation.MaxTokens
	if c.tally.OutputCapped = maxTokens != claim.MaxTokens && !pc.reservation.Lowered; c.tally.OutputCapped {
		message := fmt.Sprintf("to stay within the budget, %s may write at most %d tokens", claim.Model, maxTokens)
		c.Sink.WarnOnce(message, "output_limited", message)
	}
	p.limit(maxTokens)
	return nil
}

// alive reports false if the client has not taken one event since the last time. The provider has limits of its own.
func (pc *paidCall) alive() bool {
	before := pc.showsSeen
	pc.showsSeen = pc.shows.Load()
	return pc.showsSeen%2 == 0 || pc.showsSeen != before
}

// settle enters the charge, and makes room for other calls.
func (pc *paidCall) settle() {
	if pc.reservation != nil {
		pc.reservation.Settle(pc.charge)
	} else {
		pc.caller.Shared.ledger.Settle(pc.charge)
	}
	pc.admission.leave()
}

// Events implements worker.Call. A reply that only a lowered limit cut is a failure, after which it is asked for whole.
func (pc *paidCall) Events(ctx context.Context) iter.Seq2[llm.Event, error] {
	return func(yield func(llm.Event, error) bool) {
		for event, err := range pc.Call.Events(ctx) {
			if report, _ := event.(llm.Report); err == nil && (!pc.answered || report.Quota != nil) {
				pc.noteAnswer(report.Quota)
			}
			if finish, ok := event.(llm.Finish); ok && finish.Reason == llm.FinishLength && pc.reservation != nil && pc.reservation.Lowered {
				pc.outgrewShare, pc.caller.needsWholeLimit = true, true
				event, err = nil, &llm.Error{Kind: llm.KindBudget, Again: true, Message: fmt.Sprintf(
					"the reply needs more than the %d tokens that it was given while other calls share the budget, so it is asked for again with more", pc.maxTokens)}
			}
			if !yield(event, err) {
				return
			}
		}
	}
}

// noteAnswer shares what the reply's start says of a plan, since other calls may be waiting to know.
func (pc *paidCall) noteAnswer(state *llm.Quota) {
	if pc.answered = true; state != nil || pc.model.HasPlanUsage() {
		standing, err := pc.caller.Shared.quotas.Answered(pc.caller.subject(pc.model), pc.admission.at, state)
		if pc.quotaErr = cmp.Or(pc.quotaErr, err); !pc.standing.DrawsCredits {
			pc.standing = standing
		}
	}
}

func (pc *paidCall) noteServed() {
	if !pc.served {
		pc.served, pc.caller.refusals = true, 0
		pc.admission.model.Served()
	}
}

// Show implements worker.Call.
func (pc *paidCall) Show(event llm.Event, id string, block *llm.Block) {
	if pc.noteServed(); pc.summary {
		return
	}
	pc.shows.Add(1)
	defer pc.shows.Add(1)
	switch e := event.(type) {
	case llm.BlockStart:
		pc.caller.Sink.Notify(&protocol.BlockStart{BlockID: id, Type: block.Type, ToolCallID: block.ToolCallID, Name: block.Name})
	case llm.BlockDelta:
		pc.caller.Sink.Notify(&protocol.BlockDelta{BlockID: id, Type: e.Type, Delta: e.Delta})
	case llm.BlockStop:
		pc.caller.Sink.Notify(&protocol.BlockStop{BlockID: id, Input: protocol.Object(block.Input)})
	case llm.BlockAbort:
		pc.caller.Sink.Notify(&protocol.BlockAbort{BlockID: id, Reason: e.Reason})
	}
}

// End implements worker.Call.
func (pc *paidCall) End(reply *worker.Reply) error {
	c := pc.caller
	call, taken := pc.account(reply)
	if taken && !pc.answered {
		pc.noteAnswer(nil)
	}
	if taken && (pc.standing.DrawsCredits || pc.admission.drawsCredits) {
		call.CostUSD = nil      // money has moved, and we cannot tell how much
		_ = c.heed(pc.standing) // its failure is for the next call
	}
	err := pc.quotaErr
	switch failure := reply.Failure; {
	case failure == nil:
	case failure.Kind == llm.KindQuota:
		err = cmp.Or(err, c.Shared.quotas.Refused(c.subject(pc.model), failure, reply.Report.Quota))
	case failure.Kind == llm.KindRateLimit && failure.Passing():
		c.throttled(pc.admission, call.Model, failure)
	}
	pc.charge.Usage, pc.charge.Cost, pc.charge.Estimated, pc.charge.Refused = call.Usage, call.CostUSD, call.Estimated, !taken
	pc.settle()

	c.tally.Calls = append(c.tally.Calls, call)
	c.tally.Sum.Add(call.Usage, call.CostUSD)
	c.spending = c.Log.AddCost(call.Usage, call.CostUSD)
	if !pc.summary {
		err = cmp.Or(pc.save(reply, &protocol.CallEnd{Call: call, Quota: reply.Report.Quota, Spending: c.spending}), err)
	}
	if err == nil && taken && pc.reservation != nil {
		err = c.warnOfNearCaps()
	}
	return err
}

func (c *Caller) warnOfNearCaps() error {
	caps := c.Limits().Caps
	if !caps.Any() {
		return nil
	}
	spent, err := c.Shared.ledger.Spent(c.Payer.Session, caps.Pool)
	for _, w := range caps.Warnings(spent, time.Now()) {
		c.Sink.WarnOnce(w.Key, "budget_near", w.Message)
	}
	return err
}

// save stores the reply and ends the call. If the store fails, the call has failed.
func (pc *paidCall) save(reply *worker.Reply, end *protocol.CallEnd) error {
	c := pc.caller
	end.Context = protocol.Context{UsedTokens: pc.tokens, WindowTokens: pc.model.ContextWindow}
	record := history.Record{Turn: c.Turn}
	if reply.Finish != llm.FinishError {
		end.Context.UsedTokens = cmp.Or(end.Usage.TotalTokens, pc.tokens)
		record.Measure = &history.Measure{Model: end.Model, Estimated: pc.estimated, Context: end.Context, At: time.Now().UTC().Truncate(time.Second)}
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
