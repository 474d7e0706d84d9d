// Package providers turns a catalog entry, a credential, a scheme and HTTP into a model to call.
package providers

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"yoi/auth"
	"yoi/catalog"
	"yoi/llm"
)

// Options are what a Registry needs beside its catalog.
type Options struct {
	// KeysFile is where auth.SaveKey stored keys.
	KeysFile string
	// LoginsFile is where sign-ins through the browser are stored.
	LoginsFile string
	UserAgent  string
	// FirstByte limits the wait for a reply to begin, and Stall the wait for each later event. Zero is no limit.
	FirstByte, Stall time.Duration
}

// A Registry finds models. It is safe for concurrent use, and touches no network or login until it must.
type Registry struct {
	providers []*provider
}

type provider struct {
	*catalog.Provider
	options Options
	client  *http.Client
	source  auth.Source // nil without authentication
	sockets socketPool

	mu      sync.Mutex
	models  map[string]*Model // those that do not change
	listing *listing
	shown   sync.Map // model id to *ollamaShow
	lessons sync.Map // model id to lesson
	regions sync.Map // account id to region
}

// New returns a registry of the catalog's providers.
func New(c *catalog.Catalog, options Options) *Registry {
	r, client := &Registry{}, newClient()
	for _, entry := range c.Providers {
		p := &provider{Provider: entry, options: options, client: client, models: map[string]*Model{}}
		switch p.Auth {
		case catalog.AuthCodex:
			p.source = auth.NewCodex(client)
		case catalog.AuthChatGPT:
			p.source = &auth.ChatGPT{Provider: p.ID, File: options.LoginsFile, Issuer: p.Issuer, Port: p.LoginPort, Client: client}
		case catalog.AuthKey:
			p.source = &auth.Key{Provider: p.ID, Env: p.APIKeyEnv, BearerEnv: p.BearerEnv, Command: p.APIKeyCommand, File: options.KeysFile, Optional: p.KeyOptional}
		}
		r.providers = append(r.providers, p)
	}
	return r
}

func (r *Registry) provider(id string) *provider {
	for _, p := range r.providers {
		if strings.EqualFold(p.ID, id) {
			return p
		}
	}
	return nil
}

func (r *Registry) unknownProvider(id string) error {
	var ids []string
	for _, p := range r.providers {
		ids = append(ids, p.ID)
	}
	return llm.Errorf(llm.KindModelNotFound, "there is no provider %.80q; the providers are %s, and providers.toml adds more", id, strings.Join(ids, ", "))
}

// A Choice is a model by its full name.
type Choice struct {
	// ID is "provider/id".
	ID, Provider string
	Billing      llm.Billing
	// Window is zero if it is not known yet.
	Window int
}

// Choose completes a model's name. A bare id is looked up in the providers that are ready. No name at all
// gives a flat-rate model of a first-class provider, the subscription before a local one.
func (r *Registry) Choose(ctx context.Context, name string) (Choice, error) {
	name = strings.TrimSpace(name)
	prefix, id, _ := strings.Cut(name, "/")
	if p := r.provider(prefix); p != nil && id != "" {
		return p.choice(ctx, id)
	}
	if name == "" {
		return r.chooseDefault(ctx)
	}
	return r.chooseBare(ctx, name)
}

func (p *provider) choice(ctx context.Context, id string) (Choice, error) {
	m, err := p.known(id)
	if err == nil && m.Billing == llm.BillingLocal && p.Discovery == catalog.DiscoverOllama && p.isRemote(ctx, id) {
		m, err = p.model(id, &llm.Listed{Billing: llm.BillingSubscription})
	}
	if err != nil {
		return Choice{}, err
	}
	return m.Choice(), nil
}

func (r *Registry) chooseDefault(ctx context.Context) (Choice, error) {
	var flat []*provider
	for _, p := range r.providers {
		if p.Tier == "first_class" && p.Billing != llm.BillingMetered && p.check() == nil {
			flat = append(flat, p)
		}
	}
	slices.SortStableFunc(flat, func(a, b *provider) int { return strings.Compare(string(b.Billing), string(a.Billing)) })
	var remote []string
	for _, p := range flat {
		var models []*Model
		if ids := p.ModelIDs(); p.Billing == llm.BillingSubscription && len(ids) > 0 {
			if m, err := p.known(ids[0]); err == nil {
				models = append(models, m)
			}
		} else if listed, err := p.list(ctx, false); err != nil && p.listsPlan() {
			return Choice{}, err // a session would keep a lesser model for good
		} else {
			models = listed
		}
		// A local provider's other models run elsewhere, where calls may cost money.
		models = slices.DeleteFunc(models, func(m *Model) bool {
			if m.Billing == llm.BillingSubscription && p.Billing == llm.BillingLocal {
				remote = append(remote, m.Choice().ID)
				return true
			}
			return m.Billing == llm.BillingMetered
		})
		if len(models) > 0 {
			withTools := slices.IndexFunc(models, func(m *Model) bool { return m.Capability.ToolCalling != llm.ToolsNone })
			return models[max(withTools, 0)].Choice(), nil
		}
	}
	return Choice{}, r.noDefault(remote)
}

func (r *Registry) noDefault(remote []string) error {
	const missing = "no model is set, and there is no ChatGPT sign-in (`yoi-server login chatgpt`), Codex login or local Ollama model (`ollama pull qwen3`) to use by default"
	ready := remote[:min(len(remote), 4)]
	for _, p := range r.providers {
		if ids := p.ModelIDs(); len(ids) > 0 && p.check() == nil && p.Discovery != catalog.DiscoverOllama {
			for _, id := range ids[:min(len(ids), 4)] {
				ready = append(ready, p.ID+"/"+id)
			}
		}
	}
	if len(ready) == 0 {
		return llm.Errorf(llm.KindModelNotFound, "%s. To use an API key, run `yoi-server login`", missing)
	}
	return llm.Errorf(llm.KindModelNotFound, "%s. A metered or cloud model is used only if you name it. Ready: %s. To choose one, put this line in config.toml: model = %q",
		missing, strings.Join(ready, ", "), ready[0])
}

func (r *Registry) chooseBare(ctx context.Context, name string) (Choice, error) {
	var metered []string
	var found Choice
	var unready *llm.Error // why a flat-rate provider that has the model, or may have it, cannot serve it
	var hidden bool
	for i, l := range listAll(ctx, r.providers, false) {
		p := r.providers[i]
		has := slices.ContainsFunc(l.Models, func(m *Model) bool { return m.ID == name || m.ID == name+":latest" })
		if has && !l.Ready && p.Billing != llm.BillingMetered || p.mayHide(l, name) {
			unready = p.attribute(asError(l.Err, llm.KindAuth), "")
			hidden = p.mayHide(l, name)
		}
		forwards := p.Discovery == catalog.DiscoverOllama && p.Tier == "first_class" && p.isCloud(name) && l.Err == nil
		if !l.Ready || !has && !forwards {
			continue
		}
		choice, err := p.choice(ctx, name)
		if err != nil || choice.Billing != llm.BillingMetered {
			return choice, err
		}
		found, metered = choice, append(metered, choice.ID)
	}
	if len(metered) == 0 {
		found, metered = r.unlisted(ctx, name)
	}
	switch prefix, _, slash := strings.Cut(name, "/"); {
	case len(metered) > 0 && unready != nil:
		return Choice{}, r.provider(unready.Provider).attribute(unready, "To pay for the model instead, write its name as "+metered[0]+".")
	case hidden:
		return Choice{}, unready
	case len(metered) == 1:
		return found, nil
	case len(metered) > 1:
		return Choice{}, llm.Errorf(llm.KindModelNotFound, "several metered providers have %q; name one of %s", name, strings.Join(metered, ", "))
	case slash && r.provider(prefix) == nil:
		return Choice{}, r.unknownProvider(prefix)
	}
	return Choice{}, llm.Errorf(llm.KindModelNotFound, "no provider that is ready has a model %.80q; write it as provider/id, or see `yoi-server models`", name)
}

// Model returns the model with a full name, after asking its provider for what the catalog lacks.
// With load, a local model is loaded, which is the only way to learn its real window.
func (r *Registry) Model(ctx context.Context, name string, load bool) (*Model, error) {
	prefix, id, _ := strings.Cut(name, "/")
	p := r.provider(prefix)
	if p == nil {
		return nil, r.unknownProvider(prefix)
	}
	if p.Discovery == catalog.DiscoverOllama {
		return p.ollamaModel(ctx, id, load)
	}
	m, err := p.known(id)
	if err != nil || !m.needsListing() {
		return m, err
	}
	listed, _ := p.listed(ctx, false, callPatience) // without a listing, the provider's defaults serve
	if i := slices.IndexFunc(listed, func(l llm.Listed) bool { return l.ID == id }); i >= 0 {
		return p.model(id, &listed[i])
	}
	return m, nil
}

// Ready reports whether a provider has its key or login, without using the network.
func (r *Registry) Ready(providerID string) error {
	if p := r.provider(providerID); p != nil && p.source != nil {
		return cmp.Or(p.checkAddress(), p.source.Check())
	}
	return nil
}

// known returns a model as the catalog alone describes it.
func (p *provider) known(id string) (*Model, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if m := p.models[id]; m != nil {
		return m, nil
	}
	var listed *llm.Listed
	if p.Discovery == catalog.DiscoverOllama && p.isCloud(id) {
		listed = &llm.Listed{Billing: llm.BillingSubscription}
	}
	m, err := p.model(id, listed)
	if err == nil {
		p.models[id] = m
	}
	return m, err
}

// check reports whether the provider is set up, without using the network.
func (p *provider) check() error {
	if p.OptIn && !p.Configured {
		required := auth.Key{Provider: p.ID, Env: p.APIKeyEnv, File: p.options.KeysFile}
		if required.Check() != nil {
			return llm.Errorf(llm.KindConfig, "%s is not used until you enable it: add [[provider]] with id = %q to providers.toml, or set %s",
				p.Name, p.ID, cmp.Or(p.BaseURLEnv, "its key"))
		}
	}
	if err := p.checkAddress(); err != nil || p.source == nil {
		return err
	}
	return p.source.Check()
}

func (p *provider) checkAddress() error {
	if p.BaseURL == "" {
		return llm.Errorf(llm.KindConfig, "%s needs its address; set %s, or base_url in providers.toml", p.ID, p.BaseURLEnv)
	}
	return nil
}

// attribute marks an error as this provider's, without changing one that may be shared.
func (p *provider) attribute(e *llm.Error, fix string) *llm.Error {
	attributed := *e
	attributed.Provider = p.ID
	if !strings.HasPrefix(e.Message, p.ID+": ") {
		attributed.Message = fmt.Sprintf("%s: %s", p.ID, e.Message)
	}
	if fix != "" {
		attributed.Message = strings.TrimRight(attributed.Message, ". ") + ". " + fix
	}
	return &attributed
}
