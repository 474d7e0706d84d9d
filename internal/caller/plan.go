package caller

import (
	"yoi/internal/budget"
	"yoi/internal/compact"
	"yoi/internal/history"
	"yoi/llm"
	"yoi/providers"
)

// A plan is a call that is not yet made. A send and a preview make it in the same way.
type plan struct {
	model    *providers.Model
	wanted   llm.Request
	fitted   *llm.Request
	warnings []providers.Warning
	// estimated is our own count of the input, and tokens the best that we have.
	estimated, tokens int
	// log is what the messages come from, and entries has the index of each. A summary's plan has neither.
	log     *history.Log
	entries []int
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

// planNext plans a call on the history as it stands.
func (c *Caller) planNext(model *providers.Model) (*plan, error) {
	log, err := c.Log.Snapshot()
	if err != nil {
		return nil, err
	}
	request := c.request(model)
	var entries []int
	if request.Messages, entries, err = log.Context(model.Choice().ID); err != nil {
		return nil, err
	}
	p, err := newPlan(model, request, log.Measure())
	if err == nil {
		p.log, p.entries = log, entries
	}
	return p, err
}

// newCall encodes the request. Only now are the images that it has kept read from the store.
func (p *plan) newCall() (_ *providers.Call, err error) {
	for i := range p.fitted.Messages {
		m := &p.fitted.Messages[i]
		if m.Content, err = llm.Filled(m.Content, llm.AnyValue); err != nil {
			return nil, err
		}
	}
	return p.model.NewCall(p.fitted)
}

// limit sets the output limit, on which the thinking budget may depend.
func (p *plan) limit(maxTokens int) {
	if maxTokens != p.fitted.MaxTokens && !p.model.NoOutputLimit {
		p.wanted.MaxTokens = maxTokens
		p.fitted, p.warnings, _ = p.model.Fit(p.wanted) // it has fitted before
	}
}

// nearlyFull reports that it is time to compact.
func (p *plan) nearlyFull() bool {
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
	claim := claimOf(p.model, p.tokens, p.fitted.MaxTokens)
	if p.fitted.Reasoning != nil {
		claim.ThinkingTokens = p.fitted.Reasoning.BudgetTokens
	}
	return claim
}

func claimOf(model *providers.Model, inputTokens, maxTokens int) budget.Claim {
	claim := budget.Claim{Model: model.Choice().ID, InputTokens: inputTokens, MaxTokens: maxTokens, Rates: model.Rates}
	if model.NoOutputLimit {
		claim.MaxTokens, claim.Fixed = model.MaxOutputTokens, true
	}
	return claim
}
