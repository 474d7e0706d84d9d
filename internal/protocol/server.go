package protocol

import (
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"yoi/llm"
)

// Empty has no members.
type Empty struct{}

// InitializeParams introduce a client. Unknown members are ignored.
type InitializeParams struct {
	ClientInfo   *ProgramInfo `json:"clientInfo,omitzero"`
	Capabilities Capabilities `json:"capabilities,omitzero"`
}

// ProgramInfo names a program.
type ProgramInfo struct {
	Name    string `json:"name"`
	Version string `json:"version,omitzero"`
}

// Capabilities are what a client can take, beside tool/call and the notifications of its own sessions.
type Capabilities struct {
	// Approvals asks for tool/approve. Without it, any call that needs approval is denied.
	Approvals bool `json:"approvals,omitzero"`
	// FS asks for fs/read and fs/write.
	FS bool `json:"fs,omitzero"`
	// Questions asks for user/ask. Without it, the model has no question tool, and MCP servers cannot ask either.
	Questions bool `json:"questions,omitzero"`
	// Subagents asks for the notifications of subagents' own sessions, and for those sessions in session/list. It also lets subagents use the client's tools.
	Subagents bool `json:"subagents,omitzero"`
}

// InitializeResult introduces the server.
type InitializeResult struct {
	ProtocolVersion int         `json:"protocolVersion"`
	ServerInfo      ProgramInfo `json:"serverInfo"`
	// Features names every method that this server has, and every param, as "session/send.responseFormat".
	Features []string `json:"features"`
	Limits   Limits   `json:"limits"`
}

// Limits are the sizes past which input is refused.
type Limits struct {
	// MessageBytes limits one message from the client.
	MessageBytes int `json:"messageBytes"`
	// NestingDepth limits the nesting of its JSON.
	NestingDepth int `json:"nestingDepth"`
	BatchLength  int `json:"batchLength"`
	// Values limits the JSON values in one message from the client, at any depth.
	Values int `json:"values"`
	// Messages limits the history that one request imports.
	Messages int `json:"messages"`
	// Parts limits the content parts of one request or answer, in all of its messages and tool results together.
	Parts int `json:"parts"`
	// Tools limits the client's tools in one request.
	Tools int `json:"tools"`
	// SchemaValues limits the JSON values of one schema.
	SchemaValues int `json:"schemaValues"`
	// MCPServers limits the MCP servers in one request.
	MCPServers int `json:"mcpServers"`
	// ListItems limits the entries of fallback, builtinTools, args, env and headers in one request, together.
	ListItems int `json:"listItems"`
	// QueuedRequests limits the requests that are not yet answered.
	QueuedRequests int `json:"queuedRequests"`
	// QueuedBytes limits their total size.
	QueuedBytes int `json:"queuedBytes"`
	// EventBytes limits one event of a provider's stream.
	EventBytes int `json:"eventBytes"`
	// ReplyBytes limits the text of one call's reply.
	ReplyBytes int `json:"replyBytes"`
	// ImageBytes limits one image, before base64.
	ImageBytes int `json:"imageBytes"`
	// ImageSide limits its width and height, in pixels.
	ImageSide int `json:"imageSide"`
	// Images limits the images of one message, and of one call: older ones are replaced by a note.
	Images int `json:"images"`
}

// CancelRequestParams name a request that is no longer wanted.
type CancelRequestParams struct {
	// ID is the id of that request.
	ID jsontext.Value `json:"id" types:"string number"`
}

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

// UsageParams choose a period.
type UsageParams struct {
	// Since is a date, such as 2026-12-01, or a time on that date. The default is the first of this month.
	Since string `json:"since,omitzero"`
	// Pool limits the rows to the calls of the sessions that named it as budget.pool.
	Pool string `json:"pool,omitzero"`
}

// UsageResult is what all sessions and processes have used.
type UsageResult struct {
	// Rows are newest first.
	Rows []UsageRow `json:"rows"`
	// Budgets has an entry for each cap of the configuration.
	Budgets []BudgetState `json:"budgets"`
	// Quotas has an entry for each subscription that has reported one.
	Quotas []ProviderQuota `json:"quotas"`
}

// A UsageRow totals the calls to one model on one local day.
type UsageRow struct {
	Day   string    `json:"day"`
	Model string    `json:"model"`
	Calls int       `json:"calls"`
	Usage llm.Usage `json:"usage"`
	// CostUSD is null if a call's price is unknown.
	CostUSD *float64 `json:"costUsd"`
	// EstimatedCalls counts the calls whose tokens the provider did not report in full.
	EstimatedCalls int `json:"estimatedCalls"`
}

// A BudgetState is a cap and what is left of it.
type BudgetState struct {
	Period   string  `json:"period" enum:"day month"`
	LimitUSD float64 `json:"limitUsd"`
	// SpentUSD includes what running calls have reserved.
	SpentUSD     float64   `json:"spentUsd"`
	RemainingUSD float64   `json:"remainingUsd"`
	ResetsAt     time.Time `json:"resetsAt"`
}

// A ProviderQuota is a subscription's quota.
type ProviderQuota struct {
	Provider string `json:"provider"`
	llm.Quota
}
