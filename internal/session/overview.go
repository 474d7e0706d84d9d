package session

import (
	"cmp"
	"context"
	"strings"
	"time"

	"yoi/catalog"
	"yoi/internal/budget"
	"yoi/internal/protocol"
	"yoi/internal/strictjson"
	"yoi/llm"
	"yoi/providers"
)

// Providers says of each provider whether it can be called, and if not, the cure.
func (m *Manager) Providers(ctx context.Context, _ protocol.Empty) (protocol.ProvidersResult, error) {
	var result protocol.ProvidersResult
	setup, err := m.config.Current()
	if err != nil {
		return result, err
	}
	quotas, _ := m.disk.Quotas() // a broken store is reported by what needs it
	for _, l := range setup.Registry.Check(ctx) {
		entry := l.Provider
		p := protocol.Provider{ID: entry.ID, Name: entry.Name, Tier: entry.Tier, Scheme: entry.Scheme, Billing: entry.Billing, Status: protocol.StatusReady}
		switch outage, _ := m.disk.Outage(p.ID, p.Billing, ""); {
		case !l.Ready:
			p.Status, p.Hint = protocol.StatusNotConfigured, l.Err.Error()
		case l.Err != nil:
			p.Status, p.Hint = protocol.StatusUnreachable, l.Err.Error()
		case outage != nil:
			p.Status, p.Hint = protocol.StatusSpent, outage.Message
		}
		p.Hint = strings.TrimPrefix(p.Hint, p.ID+": ")
		for _, q := range quotas {
			if q.Provider == p.ID {
				p.Quota = &q.Quota
			}
		}
		result.Providers = append(result.Providers, p)
	}
	return result, nil
}

// Models lists the models of the catalog, and those that the providers which are ready list themselves.
func (m *Manager) Models(ctx context.Context, p protocol.ModelsParams) (protocol.ModelsResult, error) {
	var result protocol.ModelsResult
	setup, err := m.config.Current()
	if err != nil {
		return result, err
	}
	listings, err := setup.Registry.List(ctx, p.Provider, p.Refresh)
	if err == nil && p.Refresh {
		err = m.ForgetOutages(p.Provider)
	}
	for _, l := range listings {
		if l.Err != nil && (l.Ready || p.Provider != "") {
			result.Problems = append(result.Problems, protocol.Problem{Provider: l.Provider.ID, Kind: llm.KindOf(l.Err), Message: l.Err.Error()})
		}
		available := l.Ready && llm.KindOf(l.Err) != llm.KindNetwork
		for _, model := range l.Models {
			result.Models = append(result.Models, describe(model, available))
		}
	}
	return result, err
}

// ForgetOutages lets a spent provider, or with "" every one, be tried before its reset.
func (m *Manager) ForgetOutages(provider string) error {
	return m.disk.ForgetOutages(strings.ToLower(provider))
}

func describe(m *providers.Model, available bool) protocol.Model {
	described := protocol.Model{
		ID: m.Choice().ID, Provider: m.Provider, Name: m.Name, Billing: m.Billing, Available: available,
		ContextWindow: m.ContextWindow, MaxOutputTokens: m.MaxOutputTokens, Capability: m.Capability,
	}
	if m.Price != nil && m.Billing == llm.BillingMetered {
		described.Price = priceOf(m.Price, time.Now())
	}
	return described
}

func priceOf(p *catalog.Price, now time.Time) *protocol.Price {
	price := &protocol.Price{Rates: p.At(0, now), Date: string(p.Date)}
	for _, tier := range p.Tiers {
		if tier.Above > 0 {
			price.Tiers = append(price.Tiers, protocol.PriceTier{Above: tier.Above, Rates: p.At(tier.Above+1, now)})
		}
	}
	return price
}

// Usage returns what all processes have used, and what is left.
func (m *Manager) Usage(_ context.Context, p protocol.UsageParams) (protocol.UsageResult, error) {
	setup, err := m.config.Current()
	if err != nil {
		return protocol.UsageResult{}, err
	}
	now := time.Now()
	since, err := time.ParseInLocation(time.DateOnly, cmp.Or(p.Since, now.Format("2006-01")+"-01"), time.Local)
	if err != nil {
		if since, err = time.Parse(time.RFC3339, p.Since); err != nil {
			return protocol.UsageResult{}, strictjson.Mistakef("since", "must be a day, as 2026-12-01, or an RFC 3339 time")
		}
	}
	rows, rowsErr := m.disk.Usage(since)
	spent, spentErr := m.disk.Spent("")
	quotas, quotasErr := m.disk.Quotas()
	caps := budget.Caps{Day: setup.Budget.Daily, Month: setup.Budget.Monthly}
	return protocol.UsageResult{Rows: rows, Budgets: caps.States(spent, now), Quotas: quotas}, cmp.Or(rowsErr, spentErr, quotasErr)
}
