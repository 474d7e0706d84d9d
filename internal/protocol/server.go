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
	// ServerEvents asks for sessions/changed and providers/changed.
	ServerEvents bool `json:"serverEvents,omitzero"`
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
