package caller

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"yoi/internal/protocol"
	"yoi/llm"
	"yoi/providers"
	"yoi/worker"
)

// Route returns the models that the user listed, and no others.
func (c *Caller) Route() *worker.Route {
	models := []string{c.Model}
	for _, name := range c.Fallback {
		if !slices.Contains(models, name) && name != "" {
			models = append(models, name)
		}
	}
	return &worker.Route{
		Models: models, Policy: c.Setup.Policy(), Vet: c.checkFallback, Announce: c.announce, Billing: c.billing,
		Returned: func(model string) { c.warn("fallback_ended", model+" answers again, so the turn has gone back to it") },
	}
}

func (c *Caller) billing(ctx context.Context, name string) llm.Billing {
	choice, _ := c.Setup.Registry.Choose(ctx, name) // one that cannot be chosen is not called either
	return cmp.Or(choice.Billing, llm.BillingMetered)
}

func (c *Caller) announce(r worker.Retry) {
	c.Sink.Notify(&protocol.CallRetry{
		Reason: r.Failure.Kind, Message: r.Failure.Message, DelayMs: r.Delay.Milliseconds(),
		FailedModel: c.tally.LastModel, Model: r.Model, DiscardedBlockIDs: r.Discarded,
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
	if err == nil && model.Billing == llm.BillingMetered && c.Limits().Caps.Any() {
		err = claimOf(model, 0, 0).Bounded()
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
	model, err := c.Setup.Registry.Model(ctx, choice.ID, load)
	if err != nil {
		return nil, err
	}
	standing, err := c.Shared.quotas.Known(c.subject(model))
	if err == nil && standing.Failure != nil && !standing.Old {
		err = c.heed(standing)
	}
	return model, err
}
