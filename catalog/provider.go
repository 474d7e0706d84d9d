package catalog

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/net/http/httpguts"

	"yoi/auth"
	"yoi/internal/strictjson"
	"yoi/internal/tomlfile"
	"yoi/llm"
)

// The ways to be let in.
const (
	AuthNone    = "none"
	AuthKey     = "api_key"
	AuthCodex   = "codex_oauth"
	AuthChatGPT = "chatgpt_oauth"
)

// The ways to learn a provider's models.
const (
	DiscoverNone   = "none"
	DiscoverModels = "models"
	DiscoverOllama = "ollama"
)

// A Provider is one [[provider]] table.
type Provider struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Tier is "first_class" or "secondary".
	Tier       string `json:"tier"`
	Scheme     string `json:"scheme"`
	BaseURL    string `json:"base_url"`
	BaseURLEnv string `json:"base_url_env"`

	Auth      string `json:"auth"`
	APIKeyEnv Names  `json:"api_key_env"`
	// BearerEnv names the variables whose key goes in Authorization, wherever the scheme would put it.
	BearerEnv     Names    `json:"bearer_env"`
	APIKeyCommand []string `json:"api_key_command"`
	KeyOptional   bool     `json:"key_optional"`
	// LaunchToken, given as another provider's key, means that the base URL beside it is this provider's.
	LaunchToken string            `json:"launch_token"`
	Headers     map[string]string `json:"headers"`

	// Issuer is the authorization server for AuthChatGPT, and LoginPort the port that its sign-in prefers.
	Issuer    string `json:"issuer"`
	LoginPort int    `json:"login_port"`
	// KeyPageURL is a page that makes a key in the browser, and KeyExchangeURL turns the code from there into the key.
	// KeyCheckURL is a free request that needs a key, in place of the list of models. All may be relative to BaseURL.
	KeyPageURL     string `json:"key_page_url"`
	KeyExchangeURL string `json:"key_exchange_url"`
	KeyCheckURL    string `json:"key_check_url"`
	// NoKeyCheck stores a key without trying it.
	NoKeyCheck bool `json:"no_key_check"`
	// UsagePage is where a person can see and limit what the plan is used for.
	UsagePage string `json:"usage_page"`

	Billing   llm.Billing `json:"billing"`
	Discovery string      `json:"discovery"`
	// LiteLLMProvider is the provider's name in LiteLLM's table, from which its models get prices and limits.
	LiteLLMProvider string `json:"litellm_provider"`
	// ListsPrices says that the provider's listing has prices, which are worth a wait because they are current.
	ListsPrices bool `json:"lists_prices"`
	// UsageURL is where a plan's quota and credits can be read without calling a model. It may be relative to BaseURL.
	UsageURL string `json:"usage_url"`
	// AccountsURL is where the ChatGPT backend says which region serves an account. It may be relative to BaseURL.
	AccountsURL string `json:"accounts_url"`
	// TurnHeader names a header of a turn's first reply that goes back with the turn's later requests.
	TurnHeader string `json:"turn_header"`
	// Resells is the id of the built-in provider whose model entries describe this one's models too, prices aside.
	Resells string `json:"resells"`
	// Replaceable says that a user's entry with a scheme and a base URL takes this one's place, and inherits nothing.
	// Users had entries with the id before it was built in.
	Replaceable bool `json:"replaceable"`
	// AllowCredits lets calls go on when a plan's quota is exhausted and they draw bought credits.
	AllowCredits bool `json:"allow_credits"`
	// MaxConcurrent limits the calls that one process has running. Zero is no limit.
	MaxConcurrent int `json:"max_concurrent"`
	// OptIn keeps a server's port from being tried until the user has mentioned the provider.
	OptIn bool `json:"opt_in"`
	// Truncates says that a request too large for the window is cut without a word, so we must refuse it.
	Truncates bool `json:"truncates"`
	// Hint says what to do when the provider cannot be reached.
	Hint string `json:"hint"`

	// Options are the scheme's, and Defaults is a model's table. Both hold only what the last file said.
	Options  jsontext.Value `json:"options"`
	Defaults jsontext.Value `json:"defaults"`
	// DirectOptions lie under Options for as long as BaseURL is the one that was in force when they were given.
	DirectOptions jsontext.Value `json:"direct_options"`
	// Families are those of every file, the built-in ones first.
	Families []Family `json:"family"`

	// Configured says that the user's files or environment mention the provider.
	Configured bool `json:"-"`

	options, defaults []jsontext.Value
	directURL         string
	builtinURL        string
	resold            func() []entry
	inherited         int // how many of Families came before the last file
	builtin           func() []entry
	prices            func() priceTables
	user              []entry
}

// Names is a list that a file may give as one string.
type Names []string

// UnmarshalJSONFrom reads either form.
func (n *Names) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if decoder.PeekKind() == '"' {
		*n = Names{""}
		return json.UnmarshalDecode(decoder, &(*n)[0])
	}
	return json.UnmarshalDecode(decoder, (*[]string)(n))
}

func newProvider() *Provider {
	return &Provider{Tier: "secondary", Billing: llm.BillingMetered, Discovery: DiscoverModels}
}

// overlay changes the fields that a table names.
func (p *Provider) overlay(table jsontext.Value) error {
	scheme, families, direct := p.Scheme, p.Families, p.DirectOptions
	p.Options, p.Defaults, p.Families, p.DirectOptions = nil, nil, nil, nil
	if err := strictjson.Unmarshal(table, p, tomlfile.Loose); err != nil {
		return err
	}
	lower(&p.ID, &p.Tier, &p.Scheme, &p.Auth, &p.Discovery, &p.LiteLLMProvider, &p.Resells, (*string)(&p.Billing))
	if p.Scheme != scheme {
		p.options, direct = nil, nil
	}
	p.options, p.defaults = append(p.options, p.Options), append(p.defaults, p.Defaults)
	p.Families, p.inherited = append(families, p.Families...), len(families)
	p.BaseURL, p.Issuer = trimURL(p.BaseURL), trimURL(p.Issuer)
	if p.DirectOptions != nil {
		p.directURL = p.BaseURL
	} else {
		p.DirectOptions = direct
	}
	if len(p.APIKeyCommand) > 0 {
		p.APIKeyCommand[0] = strings.TrimSpace(p.APIKeyCommand[0]) // the program; its arguments stay as they are
	}
	if p.Name == "" {
		p.Name = p.ID
	}
	if p.Auth == "" {
		// An entry that says nothing of keys works without one, and with one that was stored for it.
		p.Auth = AuthKey
		p.KeyOptional = p.KeyOptional || len(p.APIKeyEnv)+len(p.APIKeyCommand) == 0
	}
	return nil
}

// schemeOptions returns the tables of options that apply at the provider's present address.
func (p *Provider) schemeOptions() []jsontext.Value {
	if p.BaseURL != p.directURL {
		return slices.Clone(p.options)
	}
	return append([]jsontext.Value{p.DirectOptions}, p.options...)
}

func lower(values ...*string) {
	for _, value := range values {
		*value = strings.ToLower(*value)
	}
}

func (p *Provider) validate() error {
	if p.ID == "" || strings.ContainsAny(p.ID, "/ ") {
		return strictjson.Mistakef("id", "is required, and must not contain a slash or a space")
	}
	for _, err := range []error{
		strictjson.OneOf("scheme", p.Scheme, slices.Sorted(maps.Keys(schemes))...),
		strictjson.Under(p.checkBaseURL(), "base_url"),
		strictjson.OneOf("auth", p.Auth, AuthNone, AuthKey, AuthCodex, AuthChatGPT),
		strictjson.OneOf("tier", p.Tier, "first_class", "secondary"),
		strictjson.OneOf("discovery", p.Discovery, DiscoverNone, DiscoverModels, DiscoverOllama),
		checkBilling(p.Billing),
		strictjson.Under(p.checkReference(p.UsageURL), "usage_url"),
		strictjson.Under(p.checkReference(p.AccountsURL), "accounts_url"),
		checkLimit("max_concurrent", p.MaxConcurrent),
		p.checkSecrets(),
		p.checkLogin(),
	} {
		if err != nil {
			return err
		}
	}
	if _, err := schemes[p.Scheme].build([]jsontext.Value{p.DirectOptions}); err != nil {
		if mistake, ok := errors.AsType[*strictjson.Mistake](err); ok {
			mistake.Path[0] = "direct_options"
		}
		return err
	}
	if _, err := schemes[p.Scheme].build(p.options); err != nil {
		return err
	}
	if err := p.checkTables(p.defaults...); err != nil {
		return strictjson.Under(err, "defaults")
	}
	return p.checkFamilies()
}

// checkTables reports whether tables of a model's keys make a valid model of the provider.
func (p *Provider) checkTables(tables ...jsontext.Value) error {
	m := newModel(p)
	if err := m.overlay(tables...); err != nil {
		return err
	}
	return m.complete(p)
}

func (p *Provider) checkSecrets() error {
	for _, name := range p.APIKeyEnv {
		if strings.ContainsAny(name, "-$= ") {
			return strictjson.Mistakef("api_key_env", "must be a variable's name, not a key; `yoi-server login %s` stores a key", p.ID)
		}
	}
	for name, value := range p.Headers {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return strictjson.Mistakef("headers/"+name, "is not a valid HTTP header")
		}
		if err := auth.RefuseSubscriptionToken(value); err != nil {
			return strictjson.Under(err, "headers", name)
		}
	}
	return nil
}

func checkBilling(billing llm.Billing) error {
	return strictjson.OneOf("billing", billing, llm.BillingMetered, llm.BillingSubscription, llm.BillingLocal)
}
