package protocol

import "yoi/llm"

// ProvidersResult lists the providers, first-class ones first.
type ProvidersResult struct {
	Providers []Provider `json:"providers"`
}

// ProviderStatus says whether a provider can be called.
type ProviderStatus string

// The provider statuses.
const (
	StatusReady         ProviderStatus = "ready"
	StatusNotConfigured ProviderStatus = "not_configured"
	StatusUnreachable   ProviderStatus = "unreachable"
	StatusSpent         ProviderStatus = "spent"
)

// A Provider is a service that runs models.
type Provider struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Tier string `json:"tier" enum:"first_class secondary"`
	// Scheme is the wire format.
	Scheme  string         `json:"scheme" enum:"anthropic openai_chat openai_responses gemini"`
	Billing llm.Billing    `json:"billing"`
	Status  ProviderStatus `json:"status"`
	// Hint says how to fix the provider, if it is not ready.
	Hint string `json:"hint,omitzero"`
	// Login lists the ways in which auth/login can sign in to it.
	Login []LoginMethod `json:"login,omitzero"`
	// Quota is what the provider reported in the last call by any process.
	Quota *llm.Quota `json:"quota,omitzero"`
}

// ModelsParams narrow a list of models.
type ModelsParams struct {
	Provider string `json:"provider,omitzero"`
	// Refresh asks the providers again, and forgets that any quota was exhausted.
	Refresh bool `json:"refresh,omitzero"`
}

// ModelsResult lists models, those of first-class providers first.
type ModelsResult struct {
	Models []Model `json:"models"`
	// Problems names the providers that could not be asked.
	Problems []Problem `json:"problems"`
}

// A Problem is a provider's failure to list its models.
type Problem struct {
	Provider string        `json:"provider"`
	Kind     llm.ErrorKind `json:"kind"`
	Message  string        `json:"message"`
}

// A Model is one that a session may name.
type Model struct {
	// ID is "provider/id".
	ID       string      `json:"id"`
	Provider string      `json:"provider"`
	Name     string      `json:"name"`
	Billing  llm.Billing `json:"billing"`
	// Available says that its provider is set up.
	Available bool `json:"available"`
	// ContextWindow is in tokens, and 0 if unknown.
	ContextWindow int `json:"contextWindow"`
	// MaxOutputTokens is 0 if unknown.
	MaxOutputTokens int                 `json:"maxOutputTokens"`
	Capability      llm.ModelCapability `json:"capability"`
	// Price is null if unknown, and on a model that is not metered.
	Price *Price `json:"price"`
}

// A Price is in US dollars per million tokens.
type Price struct {
	llm.Rates
	// Tiers are the rates of larger requests.
	Tiers []PriceTier `json:"tiers,omitzero"`
	// Date is the day on which the price was looked up.
	Date string `json:"date,omitzero"`
}

// A PriceTier prices the whole of a request with more input tokens than `above`.
type PriceTier struct {
	Above int `json:"above"`
	llm.Rates
}
