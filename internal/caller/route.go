package caller

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"yoi/internal/protocol"
	"yoi/internal/store"
	"yoi/llm"
	"yoi/providers"
	"yoi/worker"
)

// guessedOutage is how long a model is passed over whose provider gave no reset time.
const guessedOutage = 5 * time.Minute

// Route returns the models that the user listed, and no others.
func (c *Caller) Route() *worker.Route {
	models := []string{c.Model}
	for _, name := range c.Fallback {
		if !slices.Contains(models, name) && name != "" {
			models = append(models, name)
		}
	}
	return &worker.Route{Models: models, Policy: c.Setup.Policy(), Vet: c.checkFallback, Announce: c.announce}
}

func (c *Caller) announce(r worker.Retry) {
	c.Sink.Notify(&protocol.CallRetry{
		Reason: r.Failure.Kind, Message: r.Failure.Message, DelayMs: r.Delay.Milliseconds(), Model: r.Model, DiscardedBlockIDs: r.Discarded,
	})
}

// checkFallback returns a fallback's full name, or "" if it cannot take the turn.
func (c *Caller) checkFallback(ctx context.Context, name string, flatRateOnly bool) string {
	choice, err := c.Setup.Registry.Choose(ctx, name)
	if err == nil && flatRateOnly && choice.Billing == llm.BillingMetered {
		err = errors.New("it is metered, and the server does not switch to a paid model because a login failed or a budget was reached")
	}
	if err == nil {
		err = c.Setup.Registry.Ready(choice.Provider)
	}
	var model *providers.Model
	if err == nil {
		model, err = c.resolveModel(ctx, choice.ID, false)
	}
	if err == nil {
		err = c.checkCapability(model.Capability)
	}
	if err == nil {
		return choice.ID
	}
	if ctx.Err() == nil {
		c.warn("fallback_skipped", name+" is skipped: "+err.Error())
	}
	return ""
}

func (c *Caller) checkCapability(can llm.ModelCapability) error {
	switch format := cmp.Or(c.Base.Format, &llm.ResponseFormat{}); {
	case len(c.Base.Tools) > 0 && can.ToolCalling == llm.ToolsNone:
		return errors.New("it cannot call tools")
	case c.NeedsVision && !can.Vision:
		return errors.New("it cannot see the images of this turn")
	case format.Type == llm.FormatGrammar && !slices.Contains(can.StructuredOutput, llm.FormatGrammar):
		return errors.New("it cannot follow a grammar")
	}
	return nil
}

// resolveModel returns a model, unless some process has found its quota exhausted.
func (c *Caller) resolveModel(ctx context.Context, name string, load bool) (*providers.Model, error) {
	choice, err := c.Setup.Registry.Choose(ctx, name)
	if err != nil {
		return nil, err
	}
	switch outage, err := c.Ledger.Outage(choice.Provider, choice.Billing, choice.ID); {
	case err != nil:
		return nil, err
	case outage == nil:
	case outage.Model == "":
		return nil, &llm.Error{Kind: llm.KindQuota, Provider: choice.Provider, ResetsAt: outage.Until,
			Message: outage.Message + " If the quota resets earlier, run `yoi-server models --refresh`."}
	case len(c.Fallback) > 0: // with nowhere else to go, it costs nothing to see whether credit was added
		return nil, &llm.Error{Kind: llm.KindQuota, Provider: choice.Provider, Message: outage.Message}
	}
	return c.Setup.Registry.Model(ctx, choice.ID, load)
}

// noteQuota shares with all processes what a call has learnt of its provider's quota.
func (c *Caller) noteQuota(model *providers.Model, reply *worker.Reply) error {
	if quota := reply.Report.Quota; quota != nil {
		if err := c.Ledger.SetQuota(model.Provider, quota); err != nil {
			return err
		}
	}
	failure := reply.Failure
	if failure == nil || failure.Kind != llm.KindQuota {
		return nil
	}
	outage := store.Outage{Provider: model.Provider, Billing: model.Billing, Until: failure.ResetsAt, Message: failure.Message}
	if outage.Until.IsZero() {
		outage.Until, outage.Model = time.Now().Add(guessedOutage), model.Choice().ID
	}
	return c.Ledger.SetOutage(outage)
}
