package account

import (
	"context"
	"errors"
	"strings"
	"time"

	"yoi/catalog"
	"yoi/internal/protocol"
	"yoi/internal/quota"
	"yoi/llm"
	"yoi/providers"
)

// Providers says of each provider whether it can be called, and if not, how to fix that.
func (a *Account) Providers(ctx context.Context, _ protocol.Empty) (protocol.ProvidersResult, error) {
	setup, err := a.config.Current()
	if err != nil {
		return protocol.ProvidersResult{}, err
	}
	return protocol.ProvidersResult{Providers: a.states(setup.Registry.Check(ctx)...)}, nil
}

func (a *Account) states(listings ...providers.Listing) (states []protocol.Provider) {
	quotas, _ := a.store.Quotas() // a broken store is reported by what needs it
	watch := quota.NewWatch(a.store)
	for _, l := range listings {
		entry := l.Provider
		p := protocol.Provider{ID: entry.ID, Name: entry.Name, Tier: entry.Tier, Scheme: entry.Scheme, Billing: entry.Billing, Status: protocol.StatusReady, Login: LoginMethods(entry)}
		switch standing, _ := watch.Known(quota.Subject{Provider: p.ID, Billing: p.Billing, AllowCredits: entry.AllowCredits}); {
		case !l.Ready:
			p.Status, p.Hint = protocol.StatusNotConfigured, l.Err.Error()
		case l.Err != nil:
			p.Status, p.Hint = protocol.StatusUnreachable, l.Err.Error()
		case standing.Failure != nil:
			p.Status, p.Hint = protocol.StatusSpent, standing.Failure.Message
		}
		p.Hint = strings.TrimPrefix(p.Hint, p.ID+": ")
		for _, q := range quotas {
			if q.Provider == p.ID {
				p.Quota = &q.Quota
			}
		}
		states = append(states, p)
	}
	return states
}

// Models lists the models of the catalog, and those that the providers which are ready list themselves.
func (a *Account) Models(ctx context.Context, p protocol.ModelsParams) (protocol.ModelsResult, error) {
	var result protocol.ModelsResult
	setup, err := a.config.Current()
	if err != nil {
		return result, err
	}
	listings, err := setup.Registry.List(ctx, p.Provider, p.Refresh)
	if err == nil && p.Refresh {
		err = a.forgetOutages(p.Provider)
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

// forgetOutages lets a provider whose quota is exhausted, or with "" every one, be tried before its reset.
func (a *Account) forgetOutages(provider string) error {
	return a.store.ForgetOutages(strings.ToLower(provider))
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

// CheckModels resolves the default model, each fallback and that of subagents, without calling any. It returns
// those that can be used, and the errors of the others.
func (a *Account) CheckModels(ctx context.Context) (usable []CheckedModel, err error) {
	setup, err := a.config.Current()
	if err != nil {
		return nil, err
	}
	var errs []error
	named := []CheckedModel{{Role: "default model", ID: setup.Model}}
	for _, name := range setup.Fallback {
		named = append(named, CheckedModel{Role: "fallback", ID: name})
	}
	if setup.Agents.Model != "" {
		named = append(named, CheckedModel{Role: "model of subagents", ID: setup.Agents.Model})
	}
	for _, model := range named {
		choice, err := setup.Registry.Choose(ctx, model.ID)
		if err == nil {
			err = setup.Registry.Ready(choice.Provider)
		}
		if err == nil {
			_, err = setup.Registry.Model(ctx, choice.ID, false)
		}
		if errs = append(errs, err); err == nil {
			usable = append(usable, CheckedModel{model.Role, choice.ID, choice.Billing})
		}
	}
	return usable, errors.Join(errs...)
}

// A CheckedModel is one that the configuration names.
type CheckedModel struct {
	Role, ID string
	Billing  llm.Billing
}
