// Package catalog describes providers and models as data: the built-in entries, with the user's laid over them.
package catalog

import (
	_ "embed"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"yoi/internal/strictjson"
	"yoi/internal/tomlfile"
)

//go:generate go run ./internal/compile

var (
	//go:embed resources/providers/builtin.gen.jsonl
	builtinProviders string
	//go:embed resources/models/builtin.toml
	builtinModels string
)

// A Catalog is immutable and safe for concurrent use.
type Catalog struct {
	// Providers has the first-class ones first.
	Providers []*Provider

	pricesPath string
	prices     func() priceTables
}

// Load reads providers.toml and models.toml in a folder, and applies the environment. Both are optional,
// as is PricesFile, which is read when a model first needs it.
func Load(dir string) (*Catalog, error) {
	c := &Catalog{pricesPath: filepath.Join(dir, PricesFile)}
	c.prices = sync.OnceValue(func() priceTables { return readPriceTables(c.pricesPath) })
	for table := range strings.Lines(builtinProviders) {
		if _, err := c.addProvider(jsontext.Value(table), false); err != nil {
			return nil, err
		}
	}
	user, err := tomlfile.Read(filepath.Join(dir, "providers.toml"), providerNameKeys()...)
	if err != nil {
		return nil, err
	}
	if err := c.addUserProviders(user); err != nil {
		return nil, err
	}
	if user, err = tomlfile.Read(filepath.Join(dir, "models.toml"), modelNameKeys("model")...); err != nil {
		return nil, err
	}
	if err := c.addModels(user); err != nil {
		return nil, err
	}
	slices.SortStableFunc(c.Providers, func(a, b *Provider) int { return strings.Compare(a.Tier, b.Tier) })
	return c, c.applyEnvironment(os.Getenv)
}

// providerNameKeys lists the keys that hold ids, names and URLs, and so are read without stray spaces.
func providerNameKeys() []string {
	return slices.Concat(modelNameKeys("provider.defaults"), modelNameKeys("provider.family.settings"), under("provider", "family.match",
		"id", "name", "tier", "scheme", "base_url", "base_url_env", "usage_url", "accounts_url", "auth", "api_key_env", "launch_token", "headers", "billing", "discovery",
		"litellm_provider", "resells", "bearer_env", "turn_header", "issuer", "key_page_url", "key_exchange_url", "key_check_url", "usage_page",
		"options", "direct_options"))
}

func modelNameKeys(table string) []string {
	return under(table, "provider", "id", "name", "billing", "price", "capability", "options", "default_effort", "verbosity", "edit_tool")
}

func under(table string, keys ...string) []string {
	for i, key := range keys {
		keys[i] = table + "." + key
	}
	return keys
}

// Provider returns the provider with an id, in any letter case, or nil.
func (c *Catalog) Provider(id string) *Provider {
	for _, p := range c.Providers {
		if strings.EqualFold(p.ID, id) {
			return p
		}
	}
	return nil
}

func (c *Catalog) addUserProviders(file *tomlfile.File) error {
	var tables struct {
		Provider []jsontext.Value `json:"provider"`
	}
	if err := file.Decode(&tables); err != nil {
		return err
	}
	var seen []*Provider
	for i, table := range tables.Provider {
		p, err := c.addProvider(table, true)
		if err == nil && slices.Contains(seen, p) {
			err = strictjson.Mistakef("id", "%q is in this file twice", p.ID)
		}
		if err != nil {
			return file.Locate(strictjson.Under(err, "provider", i))
		}
		seen = append(seen, p)
	}
	return nil
}

func (c *Catalog) addProvider(table jsontext.Value, user bool) (*Provider, error) {
	var named struct {
		ID, Scheme string
		BaseURL    string `json:"base_url"`
	}
	_ = json.Unmarshal(table, &named, tomlfile.Loose) // the full decoding below reports what is wrong
	p := c.Provider(named.ID)
	if p != nil && p.Replaceable && named.Scheme != "" && named.BaseURL != "" {
		c.Providers = slices.DeleteFunc(c.Providers, func(other *Provider) bool { return other == p })
		p = nil
	}
	if p == nil {
		p = newProvider()
		p.resold = sync.OnceValue(func() []entry { return builtinEntries(p.Resells) })
		p.builtin = sync.OnceValue(func() []entry { return builtinEntries(p.ID) })
		p.prices = c.prices
		c.Providers = append(c.Providers, p)
	}
	p.Configured = user
	if err := p.overlay(table); err != nil || !user {
		p.builtinURL = p.BaseURL
		return p, err
	}
	return p, p.validate()
}

// An entry is one [[model]] table.
type entry struct {
	id       string
	table    jsontext.Value
	unlisted bool
}

type modelTables struct {
	Model []jsontext.Value `json:"model"`
}

// builtinEntries parses one provider's models alone, because the whole file would take milliseconds of
// every start.
func builtinEntries(provider string) []entry {
	const header = "[[model]]\n"
	var text strings.Builder
	for table := range strings.SplitSeq(builtinModels, header) {
		if strings.HasPrefix(table, `provider = "`+provider+`"`) {
			text.WriteString(header + table)
		}
	}
	var tables modelTables
	file, err := tomlfile.Parse("built-in models", text.String())
	if err == nil {
		err = file.Decode(&tables)
	}
	if err != nil {
		panic(err)
	}
	entries := make([]entry, len(tables.Model))
	for i, table := range tables.Model {
		var named struct {
			ID       string
			Unlisted bool
		}
		_ = json.Unmarshal(table, &named, tomlfile.Loose)
		entries[i] = entry{named.ID, table, named.Unlisted}
	}
	return entries
}

func (c *Catalog) addModels(file *tomlfile.File) error {
	var tables modelTables
	if err := file.Decode(&tables); err != nil {
		return err
	}
	for i, table := range tables.Model {
		if err := c.addModel(table); err != nil {
			return file.Locate(strictjson.Under(err, "model", i))
		}
	}
	return nil
}

func (c *Catalog) addModel(table jsontext.Value) error {
	var named Model
	if err := strictjson.Unmarshal(table, &named, tomlfile.Loose); err != nil {
		return err
	}
	p := c.Provider(named.Provider)
	switch {
	case p == nil:
		return strictjson.Mistakef("provider", "must be a built-in provider or one in providers.toml, not %q", named.Provider)
	case named.ID == "":
		return strictjson.Mistakef("id", "is required")
	case find(p.user, named.ID).table != nil:
		return strictjson.Mistakef("id", "%q is in this file twice", named.ID)
	}
	p.user, p.Configured = append(p.user, entry{named.ID, table, named.Unlisted}), true
	_, err := p.model(named.ID, nil)
	return err
}

// find returns the zero entry if there is none with the id.
func find(entries []entry, id string) entry {
	for _, e := range entries {
		if e.id == id {
			return e
		}
	}
	return entry{}
}
