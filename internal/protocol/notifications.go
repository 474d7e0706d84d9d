package protocol

import (
	"yoi/llm"
	"yoi/worker"
)

// A Notification is news of a session.
type Notification interface {
	Method() string
	Head() *Envelope
}

// An Envelope starts every notification.
type Envelope struct {
	SessionID string `json:"sessionId"`
	// TurnID is present inside a turn.
	TurnID string `json:"turnId,omitzero"`
	// Seq counts the session's notifications on this connection, from 1 and without gaps.
	Seq int64 `json:"seq"`
}

// Head returns the envelope of the notification that embeds it.
func (e *Envelope) Head() *Envelope { return e }

// TurnStart says that the user's message is stored.
type TurnStart struct {
	Envelope
	Content Content `json:"content"`
	// Retries is present after session/retry, and names the turn that this one goes on from. Then the content is empty.
	Retries string `json:"retries,omitzero"`
	// Parent is present in a subagent's session.
	Parent *Parent `json:"parent,omitzero"`
}

// A Parent is the task call that started a subagent.
type Parent struct {
	SessionID  string `json:"sessionId"`
	ToolCallID string `json:"toolCallId"`
}

// TurnSteered says that a steer has joined the history.
type TurnSteered struct {
	Envelope
	Content Content `json:"content"`
}

// TurnEnd is a turn's last notification. After a failure it has the send's error and the stop reason "error".
type TurnEnd struct {
	Envelope
	Outcome
	Error *Error `json:"error,omitzero"`
	// Unsent are the steers that the model never saw.
	Unsent []Content `json:"unsent"`
}

// CallStart says that a request goes to a model.
type CallStart struct {
	Envelope
	Model string `json:"model"`
}

// BlockStart opens a block. Blocks may interleave.
type BlockStart struct {
	Envelope
	BlockID    string        `json:"blockId"`
	Type       llm.BlockType `json:"type" enum:"text thinking tool_use"`
	ToolCallID string        `json:"toolCallId,omitzero"`
	// Name is the tool of a tool use.
	Name string `json:"name,omitzero"`
}

// BlockDelta adds to a block.
type BlockDelta struct {
	Envelope
	BlockID string        `json:"blockId"`
	Type    llm.DeltaType `json:"type"`
	Delta   string        `json:"delta"`
}

// BlockStop closes a whole block.
type BlockStop struct {
	Envelope
	BlockID string `json:"blockId"`
	// Input is present if a tool use's input was repaired. It replaces what the deltas said.
	Input Object `json:"input,omitzero"`
}

// BlockAbort closes a block that was cut short.
type BlockAbort struct {
	Envelope
	BlockID string           `json:"blockId"`
	Reason  llm.FinishReason `json:"reason" enum:"length content_filter cancelled error"`
}

// CallEnd says that a call is over. Its reply is stored, unless its finish reason is "error".
type CallEnd struct {
	Envelope
	Call
	Context Context `json:"context"`
	Spending
	Quota *llm.Quota `json:"quota,omitzero"`
}

// CallRetry says that the turn continues after a failure, with the same model or a fallback.
type CallRetry struct {
	Envelope
	Reason  llm.ErrorKind `json:"reason"`
	Message string        `json:"message"`
	DelayMs int64         `json:"delayMs"`
	// FailedModel is the one that failed. If it is not the model, this is a fallback.
	FailedModel string `json:"failedModel,omitzero"`
	// Model is the one tried next.
	Model string `json:"model"`
	// DiscardedBlockIDs are all the blocks of the failed call. Take them off the screen.
	DiscardedBlockIDs []string `json:"discardedBlockIds"`
}

// ToolStart says that a tool, now allowed, begins.
type ToolStart struct {
	Envelope
	ToolCallID string `json:"toolCallId"`
	Name       string `json:"name"`
	Input      Object `json:"input"`
	// Title says in one line what the call does.
	Title string `json:"title"`
}

// ToolOutput is a running command's output, or a subagent's progress.
type ToolOutput struct {
	Envelope
	ToolCallID string `json:"toolCallId"`
	Delta      string `json:"delta"`
}

// ToolEnd says that a tool's result is stored. A call that never began has no tool/start before it.
type ToolEnd struct {
	Envelope
	ToolCallID string            `json:"toolCallId"`
	Status     worker.ToolStatus `json:"status"`
	Content    Content           `json:"content"`
	// Diff is present if a file tool changed exactly one file.
	Diff *llm.Diff `json:"diff,omitzero"`
	// Diffs has each file that apply_patch changed, or that a subagent's file tools did.
	Diffs []llm.Diff `json:"diffs,omitzero"`
	// Spending is present after a subagent, whose calls have no call/end in this session.
	Spending *Spending `json:"spending,omitzero"`
}

// SessionUpdated has the settings that changed, with the values that now apply.
type SessionUpdated struct {
	Envelope
	Settings
	// Changed names those settings, including any that are now unset.
	Changed []string `json:"changed"`
}

// SessionCompacted says that the model now sees a summary in place of the older messages.
type SessionCompacted struct {
	Envelope
	Context Context `json:"context"`
	Spending
}

// SessionRewound says that session/rewind has taken turns out of the history, or that session/redo has put them back.
type SessionRewound struct {
	Envelope
	// TurnIDs are those turns, oldest first.
	TurnIDs []string `json:"turnIds"`
	// Redo says that they are back. Read them with session/get.
	Redo bool `json:"redo,omitzero"`
}

// SessionWarning reports something that was changed, dropped or skipped. The work continues.
type SessionWarning struct {
	Envelope
	Code    string `json:"code"`
	Message string `json:"message"`
}

// JobUpdated says that a background job has started or ended, or that its ports have changed. It may come between turns.
type JobUpdated struct {
	Envelope
	Job
}

//revive:disable:exported Each returns its notification's name.

func (*TurnStart) Method() string        { return "turn/start" }
func (*TurnSteered) Method() string      { return "turn/steered" }
func (*TurnEnd) Method() string          { return "turn/end" }
func (*CallStart) Method() string        { return "call/start" }
func (*BlockStart) Method() string       { return "block/start" }
func (*BlockDelta) Method() string       { return "block/delta" }
func (*BlockStop) Method() string        { return "block/stop" }
func (*BlockAbort) Method() string       { return "block/abort" }
func (*CallEnd) Method() string          { return "call/end" }
func (*CallRetry) Method() string        { return "call/retry" }
func (*ToolStart) Method() string        { return "tool/start" }
func (*ToolOutput) Method() string       { return "tool/output" }
func (*ToolEnd) Method() string          { return "tool/end" }
func (*SessionUpdated) Method() string   { return "session/updated" }
func (*SessionCompacted) Method() string { return "session/compacted" }
func (*JobUpdated) Method() string       { return "job/updated" }
func (*PlanUpdated) Method() string      { return "plan/updated" }
func (*SessionRewound) Method() string   { return "session/rewound" }
func (*SessionWarning) Method() string   { return "session/warning" }
