package protocol

import (
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"yoi/llm"
	"yoi/worker"
)

// SessionParams name a session.
type SessionParams struct {
	SessionID string `json:"sessionId"`
}

// Session returns the id, for all the params that embed these.
func (p SessionParams) Session() string { return p.SessionID }

// CreateParams describe a new session.
type CreateParams struct {
	// SessionID is any text of up to 256 bytes. The server makes one if it is absent.
	SessionID string `json:"sessionId,omitzero"`
	// Cwd is the folder to work in. Without it there are no built-in tools and no prompt of the server's.
	Cwd string `json:"cwd,omitzero"`
	// Messages are a history to start from. A leading system message sets the system prompt.
	Messages []Message `json:"messages,omitzero"`
	// Ephemeral keeps the session in memory, until it is closed. What it spends is still counted.
	Ephemeral bool `json:"ephemeral,omitzero"`
	Settings
}

// CreateResult tells which model was chosen, before anything is spent.
type CreateResult struct {
	SessionID string      `json:"sessionId"`
	Model     string      `json:"model"`
	Billing   llm.Billing `json:"billing"`
}

// SendParams start a turn.
type SendParams struct {
	SessionParams
	Content Content `json:"content"`
	// TurnID must be new to the session. The server makes one if it is absent.
	TurnID         string          `json:"turnId,omitzero"`
	ResponseFormat *ResponseFormat `json:"responseFormat,omitzero"`
}

// RetryParams go on after the last turn.
type RetryParams struct {
	SessionParams
	// TurnID must be new to the session. The server makes one if it is absent.
	TurnID string `json:"turnId,omitzero"`
	// Retries is the turn that you mean, which must be the last. It is required after a send that was not stored.
	Retries string `json:"retries,omitzero"`
	// ResponseFormat is not kept from the last turn, so give it again.
	ResponseFormat *ResponseFormat `json:"responseFormat,omitzero"`
}

// An Outcome is the result of a turn.
type Outcome struct {
	StopReason worker.Stop `json:"stopReason"`
	// Text is the text of the last call.
	Text string `json:"text"`
	// Output is the parsed and validated answer, when JSON was asked for and the stop reason is "stop".
	Output jsontext.Value `json:"output,omitzero"`
	Usage  llm.Usage      `json:"usage"`
	// CostUSD is 0 on a subscription or a local model, and null if a price is unknown.
	CostUSD *float64 `json:"costUsd"`
	// Calls are all of the calls, including those that failed and those that wrote a summary. Those of subagents come just before the last.
	Calls []Call `json:"calls"`
}

// SendResult comes at the end of the turn.
type SendResult struct {
	TurnID string `json:"turnId"`
	Outcome
}

// A Call is one request to a model.
type Call struct {
	Model string `json:"model"`
	// ResponseModel is the provider's name for the model that really answered.
	ResponseModel string           `json:"responseModel"`
	FinishReason  llm.FinishReason `json:"finishReason"`
	Usage         llm.Usage        `json:"usage"`
	// CostUSD is 0 on a subscription or a local model, and null if the price is unknown.
	CostUSD *float64 `json:"costUsd"`
	// FirstTokenMs is null if no block came.
	FirstTokenMs *int64 `json:"firstTokenMs"`
	DurationMs   int64  `json:"durationMs"`
	// Estimated says that the provider did not report the tokens in full.
	Estimated bool `json:"estimated,omitzero"`
	// Summary marks a call that compacted the history.
	Summary bool `json:"summary,omitzero"`
	// SubagentID is the child session that made the call, in its parent's list of calls.
	SubagentID string `json:"subagentId,omitzero"`
}

// Context is how full the model's window is.
type Context struct {
	UsedTokens int `json:"usedTokens"`
	// WindowTokens is 0 if unknown.
	WindowTokens int `json:"windowTokens"`
}

// Spending is what a session has cost so far.
type Spending struct {
	// SessionCostUSD totals the calls that have a price, retries and summaries included.
	SessionCostUSD float64 `json:"sessionCostUsd"`
	// UnpricedCalls counts the calls that have no price.
	UnpricedCalls int `json:"unpricedCalls"`
}

// SteerParams add to a running turn.
type SteerParams struct {
	SessionParams
	Content Content `json:"content"`
}

// SteerResult says whether a running turn accepted the content.
type SteerResult struct {
	// Accepted is false when no turn is running in this process.
	Accepted bool `json:"accepted"`
}

// ConfigureParams change settings. A member that is left out keeps its value, and null resets it to the default.
type ConfigureParams struct {
	SessionParams
	Settings
	// Now skips the queue. It is for permissionMode, budget and title.
	Now bool `json:"now,omitzero"`
	// Named lists the members that were sent.
	Named []string `json:"-"`
}

// PreviewResult is the next call, unsent.
type PreviewResult struct {
	URL string `json:"url"`
	// Headers are shown with their secrets masked.
	Headers map[string]string `json:"headers"`
	// Body is the exact text that would be sent.
	Body                 string `json:"body"`
	EstimatedInputTokens int    `json:"estimatedInputTokens"`
	// MaxCostUSD is the most that the call could cost, and null if that is unknown.
	MaxCostUSD *float64 `json:"maxCostUsd"`
	// Model is the one that would be called: a fallback, if the session's own model is out of quota or over budget.
	Model string `json:"model"`
	// CompactsFirst says that a send would summarise the history first, and so send less than this.
	CompactsFirst bool `json:"compactsFirst,omitzero"`
}

// GetParams choose a page of a session.
type GetParams struct {
	SessionParams
	// Wait queues the read behind the session's earlier requests.
	Wait bool `json:"wait,omitzero"`
	// Cursor is the nextCursor of the page before.
	Cursor string `json:"cursor,omitzero"`
	// Limit is the most messages on the page. The default is 200, and a page ends early at about 16 MiB.
	Limit int `json:"limit,omitzero"`
}

// GetResult is a session, with the newest page of its history first.
type GetResult struct {
	SessionID string `json:"sessionId"`
	Cwd       string `json:"cwd,omitzero"`
	// ParentID is present for a subagent's session.
	ParentID string `json:"parentId,omitzero"`
	Settings
	// Messages are in order from oldest to newest.
	Messages []Message `json:"messages"`
	// Turns are the ended turns of this page.
	Turns   []Turn   `json:"turns"`
	Running *Running `json:"running,omitzero"`
	// Plan is the model's latest plan, if it has one.
	Plan []PlanStep `json:"plan,omitzero"`
	// Seq is the number of the last notification which this result reflects.
	Seq   int64     `json:"seq"`
	Usage llm.Usage `json:"usage"`
	// CostUSD is null if a call's price is unknown.
	CostUSD *float64 `json:"costUsd"`
	Spending
	Context Context `json:"context"`
	// NextCursor leads to older messages.
	NextCursor string `json:"nextCursor,omitzero"`
}

// A Turn is all that followed one user message.
type Turn struct {
	TurnID     string      `json:"turnId"`
	StopReason worker.Stop `json:"stopReason"`
	Error      *Error      `json:"error,omitzero"`
	// CostUSD is null if a call's price is unknown.
	CostUSD *float64 `json:"costUsd"`
	// Retries names the turn that this one went on from, after session/retry.
	Retries string `json:"retries,omitzero"`
	// Notices are its retries, fallbacks and warnings, oldest first.
	Notices []Notice `json:"notices,omitzero"`
}

// A Notice is a stored call/retry or session/warning.
type Notice struct {
	Type string `json:"type" enum:"retry fallback warning"`
	// Code is the reason of a retry or a fallback, or the code of a warning.
	Code    string `json:"code"`
	Message string `json:"message"`
	// Model is the one that was tried next.
	Model     string    `json:"model,omitzero"`
	CreatedAt time.Time `json:"createdAt"`
}

// Running is a turn in progress.
type Running struct {
	TurnID string `json:"turnId"`
	// Notices are its retries, fallbacks and warnings so far.
	Notices []Notice `json:"notices,omitzero"`
	// Blocks are the blocks of the call in flight, which are not yet among the messages.
	Blocks []RunningBlock `json:"blocks"`
}

// A RunningBlock is a block as far as it has streamed.
type RunningBlock struct {
	BlockID string        `json:"blockId"`
	Type    llm.BlockType `json:"type" enum:"text thinking tool_use"`
	// Text is its deltas joined.
	Text       string `json:"text"`
	ToolCallID string `json:"toolCallId,omitzero"`
	Name       string `json:"name,omitzero"`
	// Done says that it has stopped or was aborted.
	Done bool `json:"done"`
	// Aborted says that it was cut short.
	Aborted bool `json:"aborted,omitzero"`
}

// ListParams choose a page of sessions.
type ListParams struct {
	// Cwd lists only the sessions of this folder.
	Cwd string `json:"cwd,omitzero"`
	// ParentID lists only the subagents of this session. Otherwise subagents are listed only with the capability subagents.
	ParentID string `json:"parentId,omitzero"`
	// Query lists only the sessions whose title or messages contain all of its words, in any letter case.
	Query string `json:"query,omitzero"`
	// Cursor is the nextCursor of the page before.
	Cursor string `json:"cursor,omitzero"`
	// Limit is the most sessions on the page. The default is 50.
	Limit int `json:"limit,omitzero"`
}

// ListResult is a page of stored sessions, newest first.
type ListResult struct {
	Sessions   []SessionInfo `json:"sessions"`
	NextCursor string        `json:"nextCursor,omitzero"`
}

// SessionState is running during a turn in this process, and in_use while another process has the session locked.
type SessionState string

// The states of a session.
const (
	StateIdle    SessionState = "idle"
	StateRunning SessionState = "running"
	StateInUse   SessionState = "in_use"
)

// SessionInfo is a session in a list.
type SessionInfo struct {
	SessionID string `json:"sessionId"`
	Title     string `json:"title"`
	Model     string `json:"model"`
	// Cwd is empty for a session without one.
	Cwd       string       `json:"cwd"`
	UpdatedAt time.Time    `json:"updatedAt"`
	State     SessionState `json:"state,omitzero"`
	// ParentID is present for a subagent's session.
	ParentID string `json:"parentId,omitzero"`
}

// ForkParams copy a session.
type ForkParams struct {
	SessionParams
	// TurnID is the last turn to copy. The default is all of them.
	TurnID       string `json:"turnId,omitzero"`
	NewSessionID string `json:"newSessionId,omitzero"`
}

// ForkResult names the copy.
type ForkResult struct {
	SessionID string `json:"sessionId"`
}

// CompactResult is the session after compaction.
type CompactResult struct {
	// Compacted is false if there was nothing to summarise, or the request was cancelled.
	Compacted bool    `json:"compacted"`
	Context   Context `json:"context"`
}
