// Package account is what belongs to the user and to no session: the state of the providers, keys, usage and
// the saved configuration.
package account

import (
	"context"

	"yoi/catalog"
	"yoi/internal/config"
	"yoi/internal/store"
	"yoi/providers"
)

// An Account is safe for concurrent use.
type Account struct {
	config *config.Loader
	store  *store.Store
}

// New returns an Account that has not yet touched a file.
func New(loader *config.Loader, disk *store.Store) *Account {
	return &Account{config: loader, store: disk}
}

// Dirs returns the folders of the configuration and the state.
func (a *Account) Dirs() config.Dirs { return a.config.Dirs }

// CheckStore opens the store, and returns its path whether or not that works.
func (a *Account) CheckStore() (path string, err error) { return a.store.Path(), a.store.Check() }

// Catalog returns the providers and models, with the user's own.
func (a *Account) Catalog() (*catalog.Catalog, error) {
	setup, err := a.config.Current()
	if err != nil {
		return nil, err
	}
	return setup.Catalog, nil
}

// MakeWindow has Ollama make a model like another, with a context window of so many tokens.
func (a *Account) MakeWindow(ctx context.Context, model string, tokens int) (providers.Choice, error) {
	setup, err := a.config.Current()
	if err != nil {
		return providers.Choice{}, err
	}
	return setup.Registry.MakeWindow(ctx, model, tokens)
}

// SetDefaultModel saves a model in config.toml.
func (a *Account) SetDefaultModel(model string) error { return a.config.Dirs.SetModel(model) }
