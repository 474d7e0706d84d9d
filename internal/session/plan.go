package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"yoi/internal/budget"
	"yoi/internal/compact"
	"yoi/internal/history"
	"yoi/internal/protocol"
	"yoi/llm"
	"yoi/providers"
	"yoi/worker"
)

// A plan is a call that is not yet made. A send and a preview make it in the same way.
type plan struct {
	model    *providers.Model
	wanted   llm.Request
	fitted   *llm.Request
	warnings []providers.Warning
	// estimated is our own count of the input, and tokens the best that we have.
	estimated, tokens int
}

func newPlan(model *providers.Model, request llm.Request, last history.Measure) (p *plan, err error) {
	p = &plan{model: model, wanted: request}
	if p.fitted, p.warnings, err = model.Fit(request); err != nil {
		return nil, err
	}
	p.estimated = p.fitted.Tokens()
	p.tokens = compact.Count(last, model.Choice().ID, p.estimated)
	// Some providers count the output limit against the window.
	if room := max(model.ContextWindow-p.tokens, compact.MinAnswer); model.ContextWindow > 0 && room < p.fitted.MaxTokens {
		p.limit(room)
	}
	return p, nil
}

func (t *turn) planFrom(model *providers.Model, log *history.Log) (*plan, error) {
	request := t.base
	request.Messages, _ = log.Context(model.Choice().ID)
	return newPlan(model, request, log.Measure())
}

// limit sets the output limit, on which the thinking budget may depend.
func (p *plan) limit(maxTokens int) {
	if maxTokens != p.fitted.MaxTokens && !p.model.NoOutputLimit {
		p.wanted.MaxTokens = maxTokens
		p.fitted, p.warnings, _ = p.model.Fit(p.wanted) // it has fitted before
	}
}

func (p *plan) crowded() bool {
	return p.model.ContextWindow > 0 && p.tokens > compact.Threshold(p.model.ContextWindow)
}

func (p *plan) fits() bool {
	return p.model.ContextWindow == 0 || p.tokens+compact.MinAnswer <= p.model.ContextWindow
}

// overflow refuses what would be cut without a word. Other providers count better than we do, and may judge.
func (p *plan) overflow() error {
	if p.model.Truncates() && !p.fits() {
		return p.model.Overflow(p.tokens)
	}
	return nil
}

func (p *plan) claim() budget.Claim {
	claim := budget.Claim{Model: p.model.Choice().ID, InputTokens: p.tokens, MaxTokens: p.fitted.MaxTokens, Rates: p.model.Rates}
	if p.model.NoOutputLimit {
		claim.MaxTokens, claim.Fixed = p.model.MaxOutputTokens, true
	}
	return claim
}

// caps are read at each call, so that a change holds inside a turn too.
func (t *turn) caps() budget.Caps {
	setup, err := t.config.Current()
	if err != nil {
		setup = t.setup // a file that is being edited lifts no cap
	}
	session := cmp.Or(t.currentSettings().Budget, &protocol.Budget{})
	return budget.Caps{Session: session.MaxUSD, Day: setup.Budget.Daily, Month: setup.Budget.Monthly}
}

// Open implements worker.Host.
func (t *turn) Open(ctx context.Context, name string) (worker.Call, error) {
	t.opened = name
	model, err := t.reach(ctx, name, true)
	if err != nil {
		return nil, err
	}
	p, err := t.planNext(model)
	if err == nil && p.crowded() && (!t.cramped || !p.fits()) {
		p, err = t.makeRoom(ctx, model)
	}
	if err != nil {
		return nil, err
	}
	return t.start(ctx, p, false)
}

func (t *turn) planNext(model *providers.Model) (*plan, error) {
	log, err := t.snapshot()
	if err != nil {
		return nil, err
	}
	return t.planFrom(model, log)
}

// makeRoom compacts ahead of need. If no summary helps, the call may still fit.
func (t *turn) makeRoom(ctx context.Context, model *providers.Model) (*plan, error) {
	switch err := t.compact(ctx, model, false); llm.KindOf(err) {
	case llm.KindContextOverflow, llm.KindInvalidOutput, llm.KindRejected:
		t.Warn("compaction_failed", err.Error())
	default:
		if err != nil && !errors.Is(err, compact.ErrNothing) {
			return nil, err
		}
	}
	p, err := t.planNext(model)
	if t.cramped = err == nil && p.crowded(); t.cramped && p.fits() {
		t.warnOnce("cramped "+model.ID, "window_small", model.Overflow(p.tokens).Message)
	}
	return p, err
}

// Mend implements worker.Host.
func (t *turn) Mend(ctx context.Context, name string, failure *llm.Error) error {
	if failure.BadReasoning {
		return t.commit(nil, history.Record{Turn: t.id, ResetReasoning: true})
	}
	model, err := t.reach(ctx, name, true)
	if err == nil {
		err = t.compact(ctx, model, false)
	}
	if errors.Is(err, compact.ErrNothing) {
		return fmt.Errorf("%w. No summary would help: send less, or name a model with a larger window", failure)
	}
	return err
}
