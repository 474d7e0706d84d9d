package session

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

// route returns the models that the user listed, and no others.
func (t *turn) route() *worker.Route {
	models := []string{t.chosen.Model}
	for _, name := range t.chosen.Fallback {
		if !slices.Contains(models, name) && name != "" {
			models = append(models, name)
		}
	}
	return &worker.Route{Models: models, Policy: t.setup.Policy(), Vet: t.vet, Announce: t.announce}
}

func (t *turn) announce(r worker.Retry) {
	if !t.quiet {
		t.emit(&protocol.CallRetry{
			Reason: r.Failure.Kind, Message: r.Failure.Message, DelayMs: r.Delay.Milliseconds(), Model: r.Model, DiscardedBlockIDs: r.Discarded,
		})
	}
}

// vet returns a fallback's full name, or "" if it cannot take the turn.
func (t *turn) vet(ctx context.Context, name string, flatRateOnly bool) string {
	choice, err := t.setup.Registry.Choose(ctx, name)
	if err == nil && flatRateOnly && choice.Billing == llm.BillingMetered {
		err = errors.New("it is metered, and neither a failed login nor a reached budget is a reason to spend")
	}
	if err == nil {
		err = t.setup.Registry.Ready(choice.Provider)
	}
	var model *providers.Model
	if err == nil {
		model, err = t.reach(ctx, choice.ID, false)
	}
	if err == nil {
		err = t.lacks(model.Capability)
	}
	if err == nil {
		return choice.ID
	}
	if !t.quiet && ctx.Err() == nil {
		t.Warn("fallback_skipped", name+" is skipped: "+err.Error())
	}
	return ""
}

func (t *turn) lacks(c llm.ModelCapability) error {
	switch format := cmp.Or(t.base.Format, &llm.ResponseFormat{}); {
	case len(t.base.Tools) > 0 && c.ToolCalling == llm.ToolsNone:
		return errors.New("it cannot call tools")
	case t.needsVision && !c.Vision:
		return errors.New("it cannot see the images of this turn")
	case format.Type == llm.FormatGrammar && !slices.Contains(c.StructuredOutput, llm.FormatGrammar):
		return errors.New("it cannot follow a grammar")
	}
	return nil
}

// reach returns a model, unless some process has found its provider spent.
func (t *turn) reach(ctx context.Context, name string, load bool) (*providers.Model, error) {
	choice, err := t.setup.Registry.Choose(ctx, name)
	if err != nil {
		return nil, err
	}
	switch outage, err := t.disk.Outage(choice.Provider, choice.Billing, choice.ID); {
	case err != nil:
		return nil, err
	case outage == nil:
	case outage.Model == "":
		return nil, &llm.Error{Kind: llm.KindQuota, Provider: choice.Provider, ResetsAt: outage.Until,
			Message: outage.Message + " If it is back sooner, run `yoi-server models --refresh`."}
	case len(t.chosen.Fallback) > 0: // with nowhere else to go, it costs nothing to see whether credit was added
		return nil, &llm.Error{Kind: llm.KindQuota, Provider: choice.Provider, Message: outage.Message}
	}
	return t.setup.Registry.Model(ctx, choice.ID, load)
}

// noteQuota shares with all processes what a call has learnt of its provider's quota.
func (t *turn) noteQuota(model *providers.Model, reply *worker.Reply) error {
	if quota := reply.Report.Quota; quota != nil {
		if err := t.disk.SetQuota(model.Provider, quota); err != nil {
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
	return t.disk.SetOutage(outage)
}
