package session

import (
	"cmp"
	"context"

	"yoi/internal/history"
	"yoi/internal/protocol"
	"yoi/llm"
	"yoi/worker"
)

// Preview returns the call that a send would begin with. It calls no model and stores nothing.
func (m *Manager) Preview(ctx context.Context, p protocol.SendParams) (result protocol.PreviewResult, err error) {
	s, done, err := m.peek(p.SessionID)
	if err != nil {
		return result, err
	}
	defer done()
	t, err := s.newTurn(cmp.Or(p.TurnID, NewID()))
	if err != nil {
		return result, err
	}
	log, err := s.snapshot()
	if err != nil {
		return result, err
	}
	record, _, err := t.opening(ctx, p, log)
	if err != nil {
		return result, err
	}
	log.Add(record)
	log.Add(t.settlePrefix(ctx, log)...)
	t.quiet = true
	route := t.route()
	route.Policy = worker.Policy{Attempts: 1}
	err = route.Do(ctx, func(name string) (_ []string, err error) {
		result, err = t.preview(ctx, name, log)
		return nil, err
	})
	return result, err
}

func (t *turn) preview(ctx context.Context, name string, log *history.Log) (result protocol.PreviewResult, err error) {
	model, err := t.reach(ctx, name, true)
	if err != nil {
		return result, err
	}
	p, err := t.planFrom(model, log)
	if err != nil {
		return result, err
	}
	compacts := p.crowded() && len(p.wanted.Messages) > 1
	if err := p.overflow(); err != nil && !compacts {
		return result, err
	}
	if model.Billing == llm.BillingMetered {
		spent, err := t.disk.Spent(t.uuid)
		if err != nil {
			return result, err
		}
		maxTokens, err := t.caps().Allow(p.claim(), spent)
		if err != nil {
			return result, err
		}
		p.limit(maxTokens)
	}
	call, err := model.NewCall(p.fitted)
	if err != nil {
		return result, err
	}
	url, headers, body := call.Preview()
	return protocol.PreviewResult{
		URL: url, Headers: headers, Body: string(body), EstimatedInputTokens: p.tokens,
		MaxCostUSD: p.claim().WorstCost(p.claim().MaxTokens), Model: name, CompactsFirst: compacts,
	}, nil
}
