package providers

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"yoi/auth"
	"yoi/catalog"
	"yoi/internal/files"
	"yoi/llm"
)

const (
	// patience is how long a caller waits for a listing. The request goes on, for the next caller's sake.
	patience = time.Second
	// callPatience is that of a call, whose window and price depend on the listing.
	callPatience   = 5 * time.Second
	listingTimeout = 30 * time.Second
	listingLife    = time.Hour
	failureLife    = 30 * time.Second
	maxPages       = 100
)

// A Listing is one provider's models.
type Listing struct {
	Provider *catalog.Provider
	// Ready says that the provider is set up. If not, Err has the fix; if so, Err says why it gave no list.
	Ready  bool
	Err    error
	Models []*Model
}

// List asks one provider, or all, for their models, side by side and for about a second at most.
// A plan that has no models in the catalog gets five.
func (r *Registry) List(ctx context.Context, providerID string, refresh bool) ([]Listing, error) {
	if providerID == "" {
		return listAll(ctx, r.providers, refresh), nil
	}
	p := r.provider(providerID)
	if p == nil {
		return nil, r.unknownProvider(providerID)
	}
	l := Listing{Provider: p.Provider}
	if l.Err = p.check(); p.OptIn {
		l.Err = nil // naming it is mention enough
	}
	p.fill(ctx, &l, refresh)
	return []Listing{l}, nil
}

// Check says which providers are set up. Only those that need no key are asked, to see whether they run.
func (r *Registry) Check(ctx context.Context) []Listing {
	return checkAll(ctx, r.providers)
}

// CheckOne is Check for one provider.
func (r *Registry) CheckOne(ctx context.Context, providerID string) (Listing, error) {
	p := r.provider(providerID)
	if p == nil {
		return Listing{}, r.unknownProvider(providerID)
	}
	return checkAll(ctx, []*provider{p})[0], nil
}

func checkAll(ctx context.Context, providers []*provider) []Listing {
	return listEach(providers, func(p *provider, l *Listing) {
		if l.Ready = l.Err == nil; l.Ready && (p.source == nil || p.KeyOptional) {
			if _, err := p.listed(ctx, true, patience); llm.KindOf(err) == llm.KindNetwork || llm.KindOf(err) == llm.KindTimeout {
				l.Err = err
			}
		}
	})
}

func listAll(ctx context.Context, providers []*provider, refresh bool) []Listing {
	return listEach(providers, func(p *provider, l *Listing) { p.fill(ctx, l, refresh) })
}

func listEach(providers []*provider, visit func(*provider, *Listing)) []Listing {
	listings := make([]Listing, len(providers))
	var group errgroup.Group
	for i, p := range providers {
		group.Go(func() error {
			listings[i] = Listing{Provider: p.Provider, Err: p.check()}
			visit(p, &listings[i])
			return nil
		})
	}
	_ = group.Wait() // each listing has its own error
	return listings
}

func (p *provider) fill(ctx context.Context, l *Listing, refresh bool) {
	if l.Ready = l.Err == nil; l.Ready {
		l.Models, l.Err = p.list(ctx, refresh)
	} else {
		l.Models = p.merge(nil)
	}
}

func (p *provider) list(ctx context.Context, refresh bool) ([]*Model, error) {
	wait := patience
	if p.listsPlan() {
		wait = callPatience
	}
	// What is pulled and loaded changes all the time, and a local daemon answers quickly.
	listed, err := p.listed(ctx, refresh || p.Discovery == catalog.DiscoverOllama, wait)
	return p.merge(listed), err
}

// listsPlan reports whether only the provider's list says which models the user's plan has.
func (p *provider) listsPlan() bool { return p.Auth == catalog.AuthChatGPT }

// mayHide reports whether a plan that the user signed in to may have a model, but cannot say so now. Its
// families tell what kind of id it could have.
func (p *provider) mayHide(l Listing, id string) bool {
	return p.listsPlan() && l.Err != nil && !errors.Is(l.Err, auth.ErrSignedOut) && p.HasFamily(id)
}

// forgetListing is for a new key or account, which may have other models.
func (p *provider) forgetListing() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.listing = nil
}

// merge returns the catalog's models, then those that only the provider lists.
func (p *provider) merge(listed []llm.Listed) []*Model {
	ids, byID := p.ModelIDs(), map[string]*llm.Listed{}
	for i, l := range listed {
		if byID[l.ID] == nil && !slices.Contains(ids, l.ID) {
			ids = append(ids, l.ID)
		}
		byID[l.ID] = &listed[i]
	}
	var models []*Model
	for _, id := range ids {
		if m, err := p.model(id, byID[id]); err == nil {
			models = append(models, m)
		}
	}
	return models
}

// A listing is one attempt to fetch a provider's models.
type listing struct {
	done    chan struct{}
	began   time.Time
	expires time.Time
	// stored is the stamp of the keys and sign-ins with which it was made.
	stored string
	models []llm.Listed
	err    error
}

func (p *provider) listed(ctx context.Context, refresh bool, patience time.Duration) ([]llm.Listed, error) {
	if p.Discovery == catalog.DiscoverNone {
		return nil, nil
	}
	l := p.startListing(ctx, refresh)
	select {
	case <-l.done:
	case <-ctx.Done():
	case <-time.After(patience - time.Since(l.began)):
	}
	select {
	case <-l.done:
		return l.models, l.err
	default:
		return nil, p.attribute(llm.Errorf(llm.KindTimeout, "%s did not list its models within %v", p.BaseURL, patience), "")
	}
}

func (p *provider) startListing(ctx context.Context, refresh bool) *listing {
	// Another process may have signed in since, and to another account.
	stored := files.Stamp(p.options.KeysFile, p.options.LoginsFile)
	p.mu.Lock()
	defer p.mu.Unlock()
	if l := p.listing; l != nil && (l.expires.IsZero() || !refresh && l.stored == stored && time.Now().Before(l.expires)) {
		return l
	}
	l := &listing{done: make(chan struct{}), began: time.Now(), stored: stored}
	p.listing = l
	go func() {
		defer close(l.done)
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), listingTimeout)
		defer cancel()
		life := listingLife
		// A provider that has no listing will not have one in half a minute.
		if l.models, l.err = p.fetchModels(ctx); l.err != nil && asError(l.err, llm.KindNetwork).Status != http.StatusNotFound {
			life = failureLife
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		l.expires = time.Now().Add(life)
	}()
	return l
}

func (p *provider) fetchModels(ctx context.Context) ([]llm.Listed, error) {
	if p.Discovery == catalog.DiscoverOllama {
		return p.ollamaModels(ctx)
	}
	m, err := p.known("")
	if err != nil {
		return nil, err
	}
	var models []llm.Listed
	cursor := ""
	for range maxPages {
		body, err := p.fetch(ctx, p.BaseURL, m.Scheme().ModelsPage(cursor))
		if err != nil {
			return models, err
		}
		page, next, err := m.Scheme().DecodeModels(body)
		if err != nil {
			return models, p.attribute(&llm.Error{Kind: llm.KindRejected, Message: "its list of models is unreadable: " + err.Error()}, "Check base_url.")
		}
		if models = append(models, page...); next == "" || next == cursor {
			return models, nil
		}
		cursor = next
	}
	return models, p.attribute(&llm.Error{Kind: llm.KindRejected, Message: "its list of models has too many pages"}, "")
}

// asError classifies whatever went wrong below a scheme.
func asError(err error, kind llm.ErrorKind) *llm.Error {
	if e, ok := errors.AsType[*llm.Error](err); ok {
		return e
	}
	return llm.Errorf(kind, "%w", err)
}
