package caller

import (
	"context"

	"yoi/internal/protocol"
	"yoi/llm"
	"yoi/worker"
)

// Preview returns the call that Open would make, with the first model of the route that could take it.
// It calls no model, and does not change the ledger.
func (c *Caller) Preview(ctx context.Context) (result protocol.PreviewResult, err error) {
	route := c.Route()
	route.Policy = worker.Policy{Attempts: 1}
	err = route.Do(ctx, func(name string) (_ []string, err error) {
		result, err = c.preview(ctx, name)
		return nil, err
	})
	return result, err
}

func (c *Caller) preview(ctx context.Context, name string) (result protocol.PreviewResult, err error) {
	model, err := c.resolveModel(ctx, name, true)
	if err != nil {
		return result, err
	}
	p, err := c.planPruned(model)
	if err != nil {
		return result, err
	}
	compacts := p.nearlyFull() && len(p.wanted.Messages) > 1
	if err := p.overflow(); err != nil && !compacts {
		return result, err
	}
	if model.Billing == llm.BillingMetered {
		caps := c.Limits().Caps
		spent, err := c.Shared.ledger.Spent(c.Payer.Session, caps.Pool)
		if err != nil {
			return result, err
		}
		maxTokens, err := caps.Allow(p.claim(), spent)
		if err != nil {
			return result, err
		}
		p.limit(maxTokens)
	}
	call, err := p.newCall()
	if err != nil {
		return result, err
	}
	url, headers, body := call.Preview()
	return protocol.PreviewResult{
		URL: url, Headers: headers, Body: string(body), EstimatedInputTokens: p.tokens,
		MaxCostUSD: p.claim().WorstCost(p.claim().MaxTokens), Model: name, CompactsFirst: compacts,
	}, nil
}
